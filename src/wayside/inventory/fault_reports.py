"""Reported faults: read from a table or from arguments, validated, and recorded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from wayside.core.errors import InputError
from wayside.core.findings import FAULTS, Status
from wayside.core.tables import legible, plain_name
from wayside.inventory.agency.sheets import read_sheets
from wayside.inventory.contract import Contract
from wayside.inventory.crew import Entry, Event
from wayside.inventory.dates import parse_dates, require_near, require_no_outlier
from wayside.inventory.events import ContractEvent, EventKind
from wayside.inventory.holdings import Holding, require_in_contract

COLUMN_NAMES = {
    "id": ("register id", "id", "asset id", "asset"),
    "fault": ("fault", "defect", "defecto", "mangel", "defaut"),
    "found": ("found", "found on", "date found", "reported", "reported on", "date reported", "date", "fecha", "datum"),
    "done": ("done", "date done", "done on", "hecho", "erledigt", "fait"),
    "reporter": ("reporter", "reported by", "by"),
    "remark": ("remark", "remarks", "comment", "comments", "observaciones", "bemerkung"),
}
FAULT_SYNONYMS = {
    Status.MISSING: ("gone", "stolen", "falta", "desaparecido", "fehlt", "manquant"),
    Status.DAMAGED: ("broken", "danado", "roto", "beschadigt", "endommage"),
    Status.LEANING: ("tilted", "inclinado", "schief", "penche"),
    Status.OVERGROWN: ("vegetation", "vegetacion", "zugewachsen"),
}
EMPTY_CELLS = {"", "-", "\N{EN DASH}", "\N{EM DASH}"}


class FaultReport(NamedTuple):
    """One report as it was typed."""

    label: str  # Names it in errors.
    id: str
    fault: str
    found: date | str
    done: date | str | None = None
    reporter: str = ""
    remark: str = ""


class HoldingIndex:
    """Finds an item of the contract by its register id or asset id, in any letter case."""

    def __init__(self, contract: Contract) -> None:
        self._holdings: dict[str, dict[int, Holding]] = defaultdict(dict)
        for holding in contract.holdings:
            for name in (holding.name, *holding.owners, *([holding.row.register_id] if holding.row else ())):
                self._holdings[name.casefold()][id(holding)] = holding

    def __contains__(self, name: str) -> bool:
        return name.strip().casefold() in self._holdings

    def find_holding(self, label: str, name: str) -> Holding:
        holdings = list(self._holdings.get(name.strip().casefold(), {}).values())
        if not holdings:
            raise InputError(label, f"{name!r} is no asset or register id of this survey", "Correct the id.")
        if len(holdings) > 1:
            # The last owner of an item with a row is `register:` and the row's id, which no other item has.
            choices = " or ".join(each.owners[-1] for each in holdings)
            raise InputError(label, f"{name!r} is the id of {len(holdings)} items", f"Give {choices}.")
        return holdings[0]


def read_fault_reports(path: Path) -> Iterator[FaultReport]:
    def is_header(names: Sequence[str]) -> bool:
        return all(set(COLUMN_NAMES[role]) & set(names) for role in ("id", "fault", "found"))

    if not (sheets := [each for each in read_sheets(path, is_header, geometries=False) if is_header(each.names)]):
        raise InputError(path, "has no columns id, fault and found", "Add a header row with these names.")
    for location, cells in (row for sheet in sheets for row in sheet.rows()):
        values = {
            role: next((cells[name] for name in names if cells.get(name, "") not in EMPTY_CELLS), "")
            for role, names in COLUMN_NAMES.items()
        }
        if not any(values.values()):
            continue
        if empty_role := next((role for role in ("id", "fault", "found") if not values[role]), None):
            raise InputError(path, f"{location}: {empty_role} is empty", "Fill it in, or delete the row.")
        yield FaultReport(f"{path}: {location}", **values)


def parse_fault(label: str, text: str) -> Status:
    for fault in FAULTS:
        if plain_name(text) in (fault, *FAULT_SYNONYMS[fault]):
            return fault
    raise InputError(label, f"{text!r} is not a fault", f"Give one of {', '.join(FAULTS)}.")


def require_recent(contract: Contract, label: str, day: date) -> None:
    """Raise `UnconfirmedDateError` if `day` is far from both today and the latest drive."""
    last_drive = max(filter(None, contract.survey.drives.days.values()), default=date.today())
    require_near(label, day, [last_drive, date.today()], "the latest drive or today, whichever is nearer")


def validate_fault_reports(
    reports: Sequence[FaultReport], contract: Contract, *, confirm: bool
) -> list[tuple[ContractEvent, date | None]]:
    """Return the event and the repair date of each of `reports`, or raise for the first that is invalid."""
    index, validated = HoldingIndex(contract), []
    values = [(each.label, value) for each in reports for value in (each.found, *filter(None, [each.done]))]
    days = iter(parse_dates(values))
    for report in reports:
        holding, fault = index.find_holding(report.label, report.id), parse_fault(report.label, report.fault)
        found, done = next(days), next(days) if report.done else None
        if done and done < found:
            raise InputError(report.label, f"done, {done}, is before found, {found}", "Correct the date.")
        require_in_contract(report.label, holding)
        if holding.retired and holding.retired <= found:
            raise InputError(report.label, f"{holding.name} was retired on {holding.retired}", "Restore it first.")
        if not confirm:
            require_recent(contract, report.label, found)
            require_near(report.label, done or found, [found], f"found, {found}")
        reporter, remark = (legible(text).strip() for text in (report.reporter, report.remark))
        event = ContractEvent(
            EventKind.FAULT, found, owner=holding.owners[0], fault=fault, reporter=reporter, remark=remark
        )
        validated.append((event, done))
    if not confirm:
        require_no_outlier((report.label, event.day) for report, (event, _) in zip(reports, validated, strict=True))
    return validated


def record_fault_reports(validated: Sequence[tuple[ContractEvent, date | None]], contract: Contract) -> list[int]:
    """Store what is new in `validated`, and return each one's event number. Call it within a transaction."""
    survey, index, numbers = contract.survey, HoldingIndex(contract), []
    stored = defaultdict(list)
    for event in survey.events.read():
        stored[event.kind, event.day, event.fault, event.reporter, event.remark].append((event.owner, event.number))
    for event, done in validated:
        owners = index.find_holding("", event.owner or "").owners
        duplicates = stored[event.kind, event.day, event.fault, event.reporter, event.remark]
        if not (number := next((number for owner, number in duplicates if owner in owners), None)):
            duplicates.append((event.owner, number := survey.events.add(event)))
        # A list that is given again must not override the answers that came after it.
        if done and (entry := Entry(owners[0], str(event.day), Event.DONE, done, "")) not in survey.crew.of(owners):
            survey.crew.keep(entry, number)
        numbers.append(number)
    return numbers
