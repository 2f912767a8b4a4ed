"""Reading a crew's list back: which defects were mended, when, and with what remark."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from wayside.core.errors import InputError, reading
from wayside.core.geodesy import in_space
from wayside.core.tables import as_number, legible, plain_name
from wayside.inputs.gps.moments import ORDERS
from wayside.inventory.agency.sheets import read_sheets
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import OF_A_ROW
from wayside.inventory.crew import Entry, Event
from wayside.inventory.dates import ISO_REMEDY, get_latest_past_day, parse_date_candidates, require_no_outlier
from wayside.inventory.defects import Defect
from wayside.inventory.holdings import Holding

NAMES = {
    "id": ("defect id", "defect", "register id", "asset id", "id"),
    "done": ("done", "hecho", "erledigt", "fait"),
    "date": ("date", "date done", "done on", "fecha", "datum"),
    "remark": ("remark", "remarks", "comment", "comments", "observaciones", "bemerkung"),
}
YES = {"yes", "y", "x", "1", "true", "done", "ok", "si", "s", "hecho", "verdadero", "ja", "j", "wahr", "oui", "vrai"}
NO = {"no", "n", "0", "false", "not done", "falso", "nein", "falsch", "non", "faux"}
TICKS, DASHES = set("✓✔☑☒✅√"), set("-\N{EN DASH}\N{EM DASH}☐")
MAX_DISTANCE_M = 20  # The most by which a register row and its asset differ.
UNKNOWN_ID_REMEDY = "Mend the id, or take the row out."
OWN_REPAIR_REMEDY = "Record a repair that the crew found itself as a reported fault, with the day on which it was done."


class _Row(NamedTuple):
    place: str
    ids: tuple[tuple[str, str], ...]  # The filled id cells, each with its column. The first one names the defect.
    is_done: bool | None
    day: str
    remark: str
    lat_lon: tuple[float, float] | None
    has_task: bool  # Whether it is a job that the export wrote.


class CrewList(NamedTuple):
    entries: list[tuple[Defect, Entry]]
    skipped_rows: list[str]  # The locations of the rows for work on an asset that had no defect.


def read_crew_list(path: Path, contract: Contract, *, confirm: bool = False) -> CrewList:
    """All of it, or else an error that names the first row at fault."""
    rows, finder = list(_rows(path)), _Finder(contract, path)
    with reading(path):
        modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    skipped_rows = [row.place for row in rows if not finder.candidates(row)]
    rows = [row for row in rows if finder.candidates(row)]
    readings = {row: _readings(row, finder, path) for row in rows if row.is_done}
    orders = set(ORDERS).intersection(*readings.values())  # A list writes its dates one way, if that fits.
    entries: dict[Entry, Defect] = {}
    said: dict[str, tuple[str, date | None]] = {}
    for row in rows:
        days = {day for order, day in readings.get(row, {}).items() if order in orders or not orders}
        if len(days) > 1:
            raise InputError(path, f"{row.place}: {row.day} may be {' or '.join(map(str, sorted(days)))}", ISO_REMEDY)
        defect = finder.defect(row, day := min(days, default=None))
        if day and defect.verified and defect.verified < day and finder.is_item_id(*row.ids[0]):
            skipped_rows.append(row.place)  # It must not replace the date of an earlier repair.
            continue
        key = defect.holding.owners[0], defect.since
        if row.is_done is not None:
            if (first := said.setdefault(defect.defect_id, (row.place, day)))[1] != day:
                raise InputError(path, f"{first[0]} and {row.place} differ about {defect.defect_id}", "Keep one.")
            entries[Entry(*key, Event.DONE if row.is_done else Event.NOT_DONE, day, "", modified)] = defect
        if row.remark and row.remark != defect.remark:
            entries[Entry(*key, Event.REMARK, None, row.remark, modified)] = defect
    if not confirm:
        require_no_outlier((f"{path}: {location}", day) for location, day in said.values() if day)
    return CrewList([(defect, entry) for entry, defect in entries.items()], natsorted(skipped_rows))


def _rows(path: Path) -> Iterator[_Row]:
    """Those in which anything is filled in."""

    def is_header(names: Sequence[str]) -> bool:
        return all(set(NAMES[role]) & set(names) for role in ("id", "done"))

    if not (sheets := [each for each in read_sheets(path, is_header, geometries=False) if is_header(each.names)]):
        remedy = "Fill in a list from `wayside export SURVEY -o jobs.xlsx --layer jobs`."
        raise InputError(path, "has no columns defect_id and done", remedy)
    for place, cells in (row for sheet in sheets for row in sheet.rows()):
        *firsts, remarks = (
            [cells[each] for each in names if set(cells.get(each, "")) - DASHES] for names in NAMES.values()
        )
        (_, done, day), remark = (next(iter(own), "") for own in firsts), "\n".join(remarks)
        is_done = True if plain_name(done) in YES or set(done) & TICKS else False if plain_name(done) in NO else None
        if is_done is None and done and not re.search(r"\d", done):
            raise InputError(path, f"{place}: done is {done!r}", "Write yes or no, and the rest under remark.")
        if is_done is None and (done or day):
            is_done, day = True, day or done
        if is_done and not day:
            raise InputError(path, f"{place} is done, but has no date", "Fill in the day on which it was done.")
        if is_done is not None or remark:
            ids = tuple((column, cells[column]) for column in NAMES["id"] if set(cells.get(column, "")) - DASHES)
            yield _Row(place, ids, is_done, day, legible(remark), _parse_lat_lon(cells), bool(cells.get("task")))


def _parse_lat_lon(cells: Mapping[str, str]) -> tuple[float, float] | None:
    """Return the position that the export wrote, unless a spreadsheet has rounded it or dropped its decimal mark."""
    texts = cells.get("lat", ""), cells.get("lon", "")
    if not all(re.fullmatch(r"-?\d{1,3}[.,]\d{4,}", text) for text in texts):
        return None
    return as_number(texts[0]), as_number(texts[1])


def _is_elsewhere(row: _Row, holding: Holding) -> bool:
    """Return whether a row without an asset id lies away from `holding`, as after the register was renumbered."""
    positions = [(each.lat, each.lon) for each in (holding.asset, holding.row) if each and each.lat is not None]
    if not row.lat_lon or not positions or "asset id" in dict(row.ids):
        return False
    points = in_space(np.array([row.lat_lon, *positions]))
    return bool(np.linalg.norm(points[1:] - points[0], axis=1).min() > MAX_DISTANCE_M)


def _readings(row: _Row, finder: _Finder, path: Path) -> dict[str, date]:
    """For each order of day and month, the day that it gives, if the defect can have been mended then."""
    if not (days := parse_date_candidates(row.day)):
        raise InputError(path, f"{row.place}: {row.day!r} is not a whole date", ISO_REMEDY)
    found, latest = finder.candidates(row)[0].found or date.min, get_latest_past_day()
    if not (possible := {order: day for order, day in days.items() if found <= day <= latest}):
        cause = "lies in the future" if min(days.values()) > latest else f"is before the defect was found, on {found}"
        raise InputError(path, f"{row.place}: {row.day} {cause}", "Mend the date.")
    return possible


def _get_current_names(holding: Holding) -> set[str]:
    return {holding.name.casefold(), (holding.row.register_id if holding.row else holding.name).casefold()}


class _Finder:
    def __init__(self, contract: Contract, path: Path) -> None:
        self._book, self._path = contract.book, path
        self._defects_by_holding = defaultdict[str, list[Defect]](list)
        for defect in contract.defects:
            self._defects_by_holding[defect.holding.owners[0]].append(defect)
        self._by_name, self._by_owner = defaultdict[str, list[Holding]](list), dict[str, Holding]()
        for holding in contract.holdings:
            for name in _get_current_names(holding):
                self._by_name[name].append(holding)
            self._by_owner |= {owner.casefold(): holding for owner in holding.owners}
        # A list may have been exported under an earlier register. The current names come first.
        for defect in contract.defects:
            self._add_name(defect.origin.name, defect.holding)
        for name, key in contract.survey.agency.register_history.list_former_names():
            if renamed := self._by_owner.get((OF_A_ROW + key).casefold()):
                self._add_name(name, renamed)

    def _add_name(self, name: str, holding: Holding) -> None:
        if all(each.owners[0] != holding.owners[0] for each in self._by_name[name.casefold()]):
            self._by_name[name.casefold()].append(holding)

    def candidates(self, row: _Row) -> list[Defect]:
        """Return the defect that the row's first id names, or all those of an asset. Its other ids must agree."""
        if not row.ids:
            raise InputError(self._path, f"{row.place}: its defect_id is empty", UNKNOWN_ID_REMEDY)
        (column, value), *other_ids = row.ids
        name, since = value, None
        if not (holdings := self._find_holdings(column, name)):
            name, _, since = (part.strip() for part in value.rpartition("/"))
            holdings = self._find_holdings(column, name)
        for other_column, other_value in other_ids if holdings else ():
            named = self._find_holdings(other_column, other_value)
            # A spreadsheet may turn a register id such as 007 into a number, so an unknown one is no conflict.
            if other_column == "asset id" or (other_column == "register id" and named):
                holdings = [each for each in holdings if any(each.owners[0] in other.owners for other in named)]
            if not holdings:
                first, second = (each.replace(" ", "_") for each in (column, other_column))
                cause = f"{row.place}: {first} {value!r} and {second} {other_value!r} are not the same asset"
                raise InputError(self._path, cause, "If the register has changed, clear the id that is out of date.")
        if since is None:  # Without a date, an id that is in the latest register means its current row.
            holdings = [each for each in holdings if name.casefold() in _get_current_names(each)] or holdings
        matches = [(each, defects) for each in holdings if (defects := self._list_defects(each, since))]
        if not matches:
            is_sound_item = holdings and since is None
            if is_sound_item and row.has_task:  # A sound asset can be ordered too.
                return []
            remedy = f"{UNKNOWN_ID_REMEDY} {OWN_REPAIR_REMEDY}" if is_sound_item else UNKNOWN_ID_REMEDY
            raise InputError(self._path, f"{row.place}: {value!r} is not a defect of this survey", remedy)
        if not (nearby := [defects for holding, defects in matches if not _is_elsewhere(row, holding)]):
            cause = f"{row.place}: {value!r} is over {MAX_DISTANCE_M} m from the row's lat and lon"
            raise InputError(self._path, cause, "If the register has changed, give the row its new id.")
        exact = [defects for defects in nearby if defects[0].defect_id.casefold() == value.casefold()]
        renamed = [defects for defects in nearby if defects[0].origin.name.casefold() != name.casefold()]
        if exact and any(defects[0].holding.name.casefold() != name.casefold() for defects in renamed):
            cause = f"{row.place}: {value!r} names one defect before the register was renumbered, and another since"
            raise InputError(self._path, cause, "Give the row its asset_id, or its lat and lon.")
        return (exact or nearby)[0]

    def _list_defects(self, holding: Holding, since: str | None) -> list[Defect]:
        defects = self._defects_by_holding.get(holding.owners[0], [])
        if since is None:
            return defects
        current_since = self._book.resolve_since(holding, since)
        return [each for each in defects if each.since == current_since]

    def is_item_id(self, column: str, value: str) -> bool:
        """Return whether `value` names an asset or a register row, and not one of its defects."""
        return bool(self._find_holdings(column, value))

    def _find_holdings(self, column: str, value: str) -> list[Holding]:
        """A register's id may look like another asset's id, so `column` decides which is tried first."""
        by_name, owner = self._by_name.get(value.casefold(), []), self._by_owner.get(value.casefold())
        by_owner = [owner] if owner else []
        return (by_owner or by_name) if column == "asset id" else [*by_name, *by_owner]

    def defect(self, row: _Row, day: date | None) -> Defect:
        return [each for each in self.candidates(row) if not (day and each.found) or each.found <= day][-1]
