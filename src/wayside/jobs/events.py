"""Recording events from outside the camera, listing them, and withdrawing them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from wayside.core.errors import InputError
from wayside.core.jpeg import write_jpeg
from wayside.core.progress import silent
from wayside.core.tables import legible
from wayside.inventory.calendars import load_holidays
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import OF_A_ROW
from wayside.inventory.crew_photos import PHOTO_DIRECTORY, anonymise_photo
from wayside.inventory.dates import parse_dates, require_near
from wayside.inventory.defects import Defect
from wayside.inventory.events import ContractEvent, EventKind
from wayside.inventory.fault_reports import (
    FaultReport,
    HoldingIndex,
    read_fault_reports,
    record_fault_reports,
    require_recent,
    validate_fault_reports,
)
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import open_survey, read_survey
from wayside.inventory.outdated import is_outdated
from wayside.inventory.store import Survey
from wayside.outputs.writing import write_outputs

type PathArgument = str | PathLike[str]


class EventSummary(NamedTuple):
    number: int
    kind: str
    day: date | None  # None for a region that applies to all the past.
    last_day: date | None
    subject: str  # The id, road or region that it applies to.
    details: str
    withdrawn: date | None


def report_fault(
    survey: PathArgument,
    id: str,
    fault: str,
    found: date | str,
    *,
    done: date | str | None = None,
    reporter: str = "",
    remark: str = "",
    confirm: bool = False,
) -> list[str]:
    """Record a reported fault of the asset or register row `id`, and return its defect's id in a list.

    `done` is the day of a repair that has been made already. `confirm` accepts a date that is far from the others.
    """
    return _apply_reports(survey, [FaultReport("Reported fault", id, fault, found, done, reporter, remark)], confirm)


def report_faults(survey: PathArgument, file: PathArgument, *, confirm: bool = False) -> list[str]:
    """Record all the faults in the table `file`, or none, and return the ids of their defects."""
    return _apply_reports(survey, list(read_fault_reports(Path(file))), confirm)


def _apply_reports(survey: PathArgument, reports: Sequence[FaultReport], confirm: bool) -> list[str]:
    with _update_survey(survey) as store:
        validated = validate_fault_reports(reports, contract := _load_contract(store), confirm=confirm)
        with store.changing():
            numbers = set(record_fault_reports(validated, contract))
        defects = _load_contract(store).defects
        return [each.defect_id for each in defects if any(report.number in numbers for report in each.reports)]


def stop_clock(
    survey: PathArgument,
    first_day: date | str,
    last_day: date | str,
    reason: str,
    *,
    id: str | None = None,
    road: str | None = None,
    from_km: float | None = None,
    to_km: float | None = None,
    confirm: bool = False,
) -> int:
    """Stop the deadlines' clock from `first_day` to `last_day`, both included, and return the event's number.

    It applies to the asset or register row `id`, to a range of `road`, or else to the whole survey.
    """
    label, limits_km = "Clock stop", [km for km in (from_km, to_km) if km is not None]
    first_day, last_day = parse_dates([(label, first_day), (label, last_day)], allow_future=True)
    if last_day < first_day:
        raise InputError(label, f"its last day, {last_day}, is before its first, {first_day}", "Correct the dates.")
    if not (reason := legible(reason).strip()):
        raise InputError(label, "has no reason", "Give one, such as snow or road works.")
    if id is not None and (road is not None or limits_km):
        raise InputError(label, "has both an id and a road", "Give one of them.")
    if limits_km and road is None:
        raise InputError(label, "has kilometres but no road", "Give the road too.")
    if not all(map(isfinite, limits_km)) or limits_km != sorted(limits_km):
        raise InputError(label, f"km {from_km} to {to_km} is not a range", "Give the lower kilometre first.")
    with _update_survey(survey) as store:
        contract = _load_contract(store)
        if not confirm:
            require_recent(contract, label, first_day)
            require_near(label, last_day, [first_day], f"its first day, {first_day}")
        owner = None if id is None else HoldingIndex(contract).find_holding(label, id).owners[0]
        from_m, to_m = (None if km is None else round(1000 * km, 3) for km in (from_km, to_km))
        road = None if road is None else _find_road(contract, road)
        stop = ContractEvent(EventKind.STOP, first_day, last_day, owner, None, road, from_m, to_m, remark=reason)
        return _add_events(store, [stop])[0]


def _find_road(contract: Contract, name: str) -> str:
    items = (item for each in contract.holdings for item in (each.asset, each.row) if item)
    roads = {road for road in (*contract.survey.agency.roads(), *(item.road for item in items)) if road}
    if name in roads:
        return name
    if len(matches := [road for road in roads if road.casefold() == name.strip().casefold()]) != 1:
        raise InputError(f"Road {name!r}", "is not in this survey", f"Its roads are {', '.join(sorted(roads)[:20])}.")
    return matches[0]


def set_holidays(
    survey: PathArgument,
    region: str | None = None,
    *,
    valid_from: date | str | None = None,
    days: Iterable[date | str] = (),
) -> list[int]:
    """Set the days off for deadlines in working days, and return the events' numbers.

    `region` is an ISO 3166 code such as `ES-AN`, and `days` are further days off. By default the first region applies
    to the past too, and a later one from today.
    """
    days = [days] if isinstance(days, date | str) else days
    events = [
        ContractEvent(EventKind.HOLIDAY, day)
        for day in parse_dates([("Day off", each) for each in days], allow_future=True)
    ]
    if not region and (valid_from or not events):
        raise InputError("Holidays", "no region is given", "Give a code such as ES-AN, or only single days off.")
    with _update_survey(survey) as store:
        if region:
            load_holidays(region := "-".join(map(str.upper, region.strip().replace("_", "-").split("-"))))
            calendars = [each for each in store.events.read() if each.kind == EventKind.CALENDAR]
            if valid_from:
                (first_day,) = parse_dates([("--valid-from", valid_from)], allow_future=True)
            elif calendars and calendars[-1].region == region:
                first_day = calendars[-1].day
            else:
                first_day = date.today() if calendars else date.min
            events.insert(0, ContractEvent(EventKind.CALENDAR, first_day, region=region))
        return _add_events(store, events)


def add_photo(
    survey: PathArgument, id: str, file: PathArgument, day: date | str, *, remark: str = "", confirm: bool = False
) -> int:
    """Attach the photo `file`, taken on `day`, to a defect, and return the event's number.

    `id` is the defect's, or that of its asset or register row. Only a blurred copy without metadata is stored.
    """
    (day,) = parse_dates([("Photo", day)])
    with _update_survey(survey) as store:
        defect = _find_defect(_load_contract(store), id, day)
        if not confirm:
            require_near("Photo", day, [defect.found or day, defect.until or day], f"the defect {defect.defect_id}")
        data = anonymise_photo(Path(file))
        name = f"{PHOTO_DIRECTORY}/{hashlib.sha256(data).hexdigest()[:20]}.jpg"
        photo = ContractEvent(
            EventKind.PHOTO, day, owner=defect.holding.owners[0], found=defect.since, file=name,
            remark=legible(remark).strip(),
        )  # fmt: skip
        write_jpeg(store.folder / name, data)
        return _add_events(store, [photo])[0]


def _find_defect(contract: Contract, name: str, day: date) -> Defect:
    """Return the defect that `name` is the id of, or the latest of the item `name` that was found by `day`."""
    index, since = HoldingIndex(contract), None
    item_name, _, suffix = name.strip().rpartition("/")
    if name not in index and item_name in index:
        holding = index.find_holding("Photo", item_name)
        since = contract.book.resolve_since(holding, suffix) or suffix
    else:
        holding = index.find_holding("Photo", name)
    defects = [each for each in contract.book.of(holding) if since in (None, each.since)]
    if not (defects := [each for each in defects if (each.found or day) <= day]):
        remedy = "Correct the id or the date, or report the fault first."
        raise InputError("Photo", f"{name!r} names no defect that was found by {day}", remedy)
    return defects[-1]


def withdraw_event(survey: PathArgument, number: int) -> None:
    """Withdraw the event `number`. A fault's own repair date goes with it, and a photo's file is deleted."""
    with _update_survey(survey) as store:
        events = {each.number: each for each in store.events.read()}
        if not (event := events.pop(number, None)):
            raise InputError(f"Event {number}", "does not exist, or is withdrawn already", "List the events again.")
        with store.changing():
            store.events.withdraw(number, date.today())
            if event.file and all(each.file != event.file for each in events.values()):
                store.database.execute("INSERT OR IGNORE INTO discards VALUES (?)", [event.file])


def list_events(survey: PathArgument) -> list[EventSummary]:
    """Return all events, the withdrawn ones included, in the order of arrival."""
    with read_survey(Path(survey), verify_history=False, reuse_verification=True) as store:
        return [_summarise_event(each) for each in store.events.read(include_withdrawn=True)]


def _summarise_event(event: ContractEvent) -> EventSummary:
    limits_m = {"from": event.from_m, "to": event.to_m}
    limits = [f"{word} km {metres / 1000:.3f}" for word, metres in limits_m.items() if metres is not None]
    subject = (event.owner or "").removeprefix(OF_A_ROW) or event.region or " ".join([event.road or "all", *limits])
    details = ", ".join(filter(None, (event.fault, event.file, event.reporter, event.remark)))
    day = None if event.day == date.min else event.day
    return EventSummary(event.number or 0, str(event.kind), day, event.last_day, subject, details, event.withdrawn)


@contextmanager
def _update_survey(survey: PathArgument) -> Iterator[Survey]:
    """Open `survey` as its writer, and rewrite its outputs if the block has changed it."""
    with open_survey(Path(survey), existing=True) as store:
        yield store
        if is_outdated(store.folder):
            write_outputs(store, silent)


def _load_contract(store: Survey) -> Contract:
    return Contract(Ledger.of(store, only_assets=True))


def _add_events(store: Survey, events: Sequence[ContractEvent]) -> list[int]:
    """Store those of `events` that are not in force yet, in one transaction, and return the numbers of all."""
    numbers = {replace(each, number=None): each.number or 0 for each in store.events.read()}
    with store.changing():
        for event in events:
            if event not in numbers:
                numbers[event] = store.events.add(event)
            store.database.execute("DELETE FROM discards WHERE path = ?", [event.file])
    return [numbers[event] for event in events]
