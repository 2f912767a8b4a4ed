"""The agency's files and terms in `survey.sqlite`, so that they need to be given only once."""

import logging
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import convert, json, to_builtins

from wayside.core.errors import InputError
from wayside.core.findings import pass_name
from wayside.inventory.agency import telling
from wayside.inventory.agency.id_map import IdMap
from wayside.inventory.agency.records import Account, CentreLine, Register, RegisterRow, Section
from wayside.inventory.agency.register_history import RegisterHistory, decode_row
from wayside.inventory.agency.replacement import AgencyRecords, describe_losses
from wayside.inventory.agency.row_ids import inherit_line_ids
from wayside.inventory.agency.sections import Sections, match_roads
from wayside.inventory.agency.terms import Terms
from wayside.inventory.agency.versions import Part, Versions
from wayside.inventory.deadlines import Allowance, DaysAllowed

log = logging.getLogger("wayside")


class Paperwork(NamedTuple):
    """What is empty has not been given."""

    route: Sequence[CentreLine]
    sections_of_route: Sequence[Section]
    sections: Sequence[Section]
    register: Register | None
    days_allowed: DaysAllowed
    accounts: Sequence[Account] = ()  # Of the route's files.
    terms: Terms = Terms()
    valid_from: date | None = None  # None for `Versions.get_default_date`.
    id_map: IdMap | None = None
    confirm: bool = False

    def list_parts(self) -> list[Part]:
        """Return the versioned parts that were given."""
        is_given = {
            Part.REGISTER: self.register,
            Part.SECTIONS: self.sections,
            Part.ROUTE_SECTIONS: self.route,
            Part.DAYS_ALLOWED: self.days_allowed,
            Part.TYPES: self.terms.types,
            Part.DETAILS: to_builtins(self.terms).keys() - {"types", "start"},
        }
        return [part for part, value in is_given.items() if value]


NO_PAPERWORK = Paperwork((), (), (), None, {})


class Agency:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.versions = database, Versions(database)
        self.register_history = RegisterHistory(database, self.versions)

    def keep(self, given: Paperwork, sources: Sequence[Path] = ()) -> None:
        """Store each part of `given` as a version. It first logs how each was understood, and what it lacks.

        `sources` are the register's files.
        """
        self.require_plausible_dates(given)
        route, register = given.route, self.resolve_register(given)
        if route:
            log.info("%s", "\n".join(telling.of_route(route, given.accounts)))
        if register:
            known = route or self.route()
            for part, source in zip_longest(register.parts or [register], sources):
                if not known and all(row.lat is None for row in part.rows):
                    remedy = "Give the roads' centre lines with --route."
                    raise InputError(source or "", "is placed by kilometre", remedy)
                log.info("%s", "\n".join(telling.of_register(part, source, known)))
        resolved = given._replace(register=register)
        for message in (*self.describe_losses(resolved), *self.describe_unknown_roads(resolved)):
            log.warning("%s", message)
        if route:
            points = (np.c_[line.lat_lon.round(8), line.chainage_m.round(2)].tolist() for line in route)
            self._replace("route", [(line.road, _text(each)) for line, each in zip(route, points, strict=True)])
        self.versions.record_initial_versions()
        dates = {part: self.get_valid_from(given, part) for part in given.list_parts()}
        if register:
            self._save_register(given, register, dates.pop(Part.REGISTER))
        if route or register:
            self._replace("looked", [])
        for part, valid_from in dates.items():
            if part in (Part.SECTIONS, Part.ROUTE_SECTIONS):
                self._save_sections(given, part, valid_from)
            else:
                self._save_terms(given, part, valid_from)
        if given.terms.start:
            self._save_term("start", date.min, given.terms.start)

    def get_valid_from(self, given: Paperwork, part: Part) -> date:
        return given.valid_from or self.versions.get_default_date(part)

    def require_plausible_dates(self, given: Paperwork) -> None:
        if given.valid_from and not given.confirm:
            self.versions.require_plausible_date(given.valid_from, given.list_parts())
        if given.terms.start and not given.confirm and given.terms.start != self.get_terms().start:
            self.versions.require_plausible_start(given.terms.start)

    def _match_rows(self, given: Paperwork, rows: Sequence[RegisterRow]) -> dict[int, str] | None:
        """Return the result of `RegisterHistory.match_rows`, or None if the survey already has this version."""
        valid_from, history = self.get_valid_from(given, Part.REGISTER), self.register_history
        # The id map of a dated version always starts from the version before it, so that a call can be repeated.
        is_from_previous = given.id_map and given.valid_from and valid_from > date.min
        is_known_date = given.valid_from in (None, *self.versions.list_dates(Part.REGISTER))
        stored_rows = [row for _, row in history.read_version(valid_from).values()]
        if is_known_date and not is_from_previous and rows == stored_rows:
            return None
        day = valid_from - timedelta(1) if is_from_previous else valid_from
        return history.match_rows(rows, given.route or self.route(), given.id_map, day, confirm=given.confirm)

    def _save_register(self, given: Paperwork, register: Register, valid_from: date) -> None:
        dates = self.versions.list_dates(Part.REGISTER)
        if (old_keys := self._match_rows(given, register.rows)) is not None:
            self.register_history.save_version(register.rows, valid_from, old_keys)
            self._add_version(given, Part.REGISTER, valid_from)
        elif given.id_map:
            log.warning("The survey already has this register, so %s is not applied.", given.id_map.path.name)
        if valid_from >= dates[-1]:
            self._replace("register_cells", [(_text(each),) for each in register.cells])
            self._replace("register_form", [(_text([register.titles, register.crs]),)])

    def _save_sections(self, given: Paperwork, part: Part, valid_from: date) -> None:
        of_route = part == Part.ROUTE_SECTIONS
        sections = given.sections_of_route if of_route else given.sections
        if list(sections) == self._select_sections(part, valid_from) and (not given.valid_from or not sections):
            return
        self.database.execute("DELETE FROM sections WHERE of_route = ? AND valid_from = ?", [of_route, str(valid_from)])
        rows = [(*section, of_route, str(valid_from)) for section in sections]
        self.database.executemany("INSERT INTO sections VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._add_version(given, part, valid_from)

    def _save_terms(self, given: Paperwork, part: Part, valid_from: date) -> None:
        before = self.days_allowed(valid_from), self.get_terms(valid_from)
        if part == Part.DAYS_ALLOWED:
            rules = [(*key, *allowance, str(valid_from)) for key, allowance in given.days_allowed.items()]
            self.database.executemany("INSERT OR REPLACE INTO days_allowed VALUES (?, ?, ?, ?, ?)", rules)
        elif part == Part.TYPES:
            self._save_term("types", valid_from, sorted(given.terms.types))
        else:
            for name, value in to_builtins(given.terms).items():
                if name not in ("types", "start"):
                    self._save_term(name, valid_from, value)
        if given.valid_from or before != (self.days_allowed(valid_from), self.get_terms(valid_from)):
            self._add_version(given, part, valid_from)

    def _save_term(self, name: str, valid_from: date, value: object) -> None:
        self.database.execute("INSERT OR REPLACE INTO terms VALUES (?, ?, ?)", [name, str(valid_from), _text(value)])

    def _add_version(self, given: Paperwork, part: Part, valid_from: date) -> None:
        self.versions.add_version(part, valid_from)
        log.info("%s", self.versions.describe_version(part, valid_from, is_default=not given.valid_from))

    def get_terms(self, day: date = date.max) -> Terms:
        """Return the terms that are in force on `day`, by default the latest."""
        rows = self.database.execute(
            "SELECT name, value FROM terms WHERE valid_from <= ? ORDER BY valid_from", [str(day)]
        )
        return convert({name: json.decode(value) for name, value in rows}, Terms)

    def resolve_register(self, given: Paperwork) -> Register | None:
        """Return the register of `given` as this survey would store it."""
        if not given.register:
            return None
        register = given.register.settled(given.route or self.route())
        return replace(register, rows=inherit_line_ids(register.rows, self.register()), by_route=None)

    def describe_losses(self, given: Paperwork) -> list[str]:
        """Return what `keep` would remove from the survey. The register of `given` must be resolved."""
        if not (given.route or given.register or given.sections):
            return []
        new = AgencyRecords(given.route, given.register.rows if given.register else (), given.sections)
        register_day, sections_day = (self.get_valid_from(given, part) for part in (Part.REGISTER, Part.SECTIONS))
        old_keys = self._match_rows(given, new.rows) if new.rows else None
        new_ids = {key: new.rows[index].register_id for index, key in (old_keys or {}).items()}
        stored = self.register_history.read_version(register_day)
        rows = [row._replace(register_id=new_ids.get(key, row.register_id)) for key, (_, row) in stored.items()]
        return describe_losses(AgencyRecords(self.route(), rows, self._read_sections(sections_day)), new)

    def list_known_roads(self, paperwork: Paperwork = NO_PAPERWORK) -> list[str]:
        """Return the roads that a section can lie on, once the survey has `paperwork`."""
        roads = [line.road for line in paperwork.route] or self.roads()
        if not roads:  # Without a route, each pass is a road.
            query = "SELECT DISTINCT name, pass FROM drives JOIN stretches ON drive = drives.id WHERE name NOT NULL"
            roads = [pass_name(*row) for row in self.database.execute(query)]
        rows = paperwork.register.rows if paperwork.register else self.register()
        return list(dict.fromkeys([*roads, *(row.road for row in rows if row.road)]))

    def describe_unknown_roads(self, paperwork: Paperwork) -> list[str]:
        """Return a message if some sections of `paperwork` are on a road that the survey does not have."""
        roads = self.list_known_roads(paperwork) if paperwork.sections else []
        unknown = [name for name, road in match_roads(paperwork.sections, roads).items() if not road]
        if not (roads and unknown):
            return []
        return [
            f"The sections on {telling.join_limited(unknown)} match nothing, since the survey has no such road."
            f" Its roads are {telling.join_limited(roads)}."
        ]

    def remove_route(self) -> None:
        if any(row.lat is None and row.chainage_m is not None and not row.other_kind for row in self.register()):
            raise InputError("The route", "places the register's rows by kilometre", "Remove the register first.")
        self.versions.record_initial_versions()
        self._replace("route", [])
        self._replace("looked", [])
        self._save_sections(NO_PAPERWORK, Part.ROUTE_SECTIONS, self.versions.get_default_date(Part.ROUTE_SECTIONS))

    def remove_register(self) -> None:
        """Replace the register with an empty one, from the default date."""
        self.versions.record_initial_versions()
        self.register_history.save_version([], valid_from := self.versions.get_default_date(Part.REGISTER), {})
        self._add_version(NO_PAPERWORK, Part.REGISTER, valid_from)
        for table in ("register_cells", "register_form", "looked"):
            self._replace(table, [])

    def remove_sections(self) -> None:
        """Replace the table of sections with an empty one, from the default date."""
        self.versions.record_initial_versions()
        self._save_sections(NO_PAPERWORK, Part.SECTIONS, self.versions.get_default_date(Part.SECTIONS))

    def list_given_sections(self) -> list[Section]:
        return self._select_sections(Part.SECTIONS, date.max)

    def _replace(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        self.database.execute(f"DELETE FROM {table}")
        if rows:
            self.database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def sections(self, day: date = date.max) -> Sections:
        return Sections(self._read_sections(day))

    def _read_sections(self, day: date) -> list[Section]:
        return self._select_sections(Part.SECTIONS, day) or self._select_sections(Part.ROUTE_SECTIONS, day)

    def _select_sections(self, part: Part, day: date) -> list[Section]:
        query = "SELECT name, road, from_m, to_m FROM sections WHERE of_route = ? AND valid_from = ? ORDER BY rowid"
        values = [part == Part.ROUTE_SECTIONS, str(self.versions.get_first_day(part, day))]
        return list(map(Section._make, self.database.execute(query, values)))

    def days_allowed(self, day: date = date.max) -> DaysAllowed:
        """Return the rules that are in force on `day`. Each stays until one for the same fault and type follows."""
        query = "SELECT fault, type, days, is_working FROM days_allowed WHERE valid_from <= ? ORDER BY valid_from"
        rows = self.database.execute(query, [str(day)])
        return {(fault, sort): Allowance(days, bool(is_working)) for fault, sort, days, is_working in rows}

    def as_written(self) -> Register:
        """One that an older format stored has only what was understood of it."""
        rows = self.register()
        if not (form := self.database.execute("SELECT form FROM register_form").fetchone()):
            titles = {"id": "id", "kind": "type", "road": "road", "km": "km", "side": "side", "y": "lat", "x": "lon"}
            kms = (None if row.chainage_m is None else round(row.chainage_m / 1000, 5) for row in rows)
            values = (
                (row[0], row.type or row.kind, row.road, km, row.side, *row[2:4])
                for row, km in zip(rows, kms, strict=True)
            )
            texts = (("" if value is None else str(value) for value in each) for each in values)
            return Register(rows, [dict(zip(titles.values(), each, strict=True)) for each in texts], titles, None)
        cells = self.database.execute("SELECT cells FROM register_cells ORDER BY rowid")
        return Register(rows, [json.decode(text) for (text,) in cells], *json.decode(form[0]))

    def route(self) -> list[CentreLine]:
        stored = self.database.execute("SELECT road, points FROM route ORDER BY rowid")
        return [
            CentreLine(road, points[:, :2], points[:, 2])
            for road, text in stored
            for points in [np.fromiter(chain.from_iterable(json.decode(text)), float).reshape(-1, 3)]
        ]

    def roads(self) -> list[str]:
        return [road for (road,) in self.database.execute("SELECT DISTINCT road FROM route")]

    def has_register(self) -> bool:
        return bool(self.database.execute("SELECT 1 FROM register").fetchone())

    def register(self, ids: Sequence[str] | None = None) -> list[RegisterRow]:
        """All its rows, or those that have these `ids`."""
        chosen = "TRUE" if ids is None else "register_id IN (SELECT value FROM json_each(?))"
        query, values = f"SELECT * FROM register WHERE {chosen} ORDER BY rowid", [] if ids is None else [_text(ids)]
        stored = self.database.execute(query, values)
        return list(map(decode_row, stored))


def _text(value: object) -> str:
    return json.encode(value).decode()
