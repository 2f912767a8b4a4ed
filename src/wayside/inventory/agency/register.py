"""Reading the agency's register of assets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from wayside.core.errors import InputError
from wayside.core.tables import plain_name, undefused
from wayside.inventory.agency.columns import ALONG, is_data_row, roles_in, unit_in, unit_of, vague_column
from wayside.inventory.agency.drafts import Draft, Sheet
from wayside.inventory.agency.records import CentreLine, Register, RegisterRow
from wayside.inventory.agency.row_ids import assign_position_ids
from wayside.inventory.agency.rows import read_rows
from wayside.inventory.agency.sheets import GIS, read_sheets

ROLES = ("id", "kind", "x", "y", "point", "road", "km", "metres", "miles", "side")
COORDINATE_ROLES = {"x", "y", "point"}
TOTALS = {"total", "totals", "totales", "sum", "suma", "summe"}
POINTS = (shapely.GeometryType.POINT, shapely.GeometryType.MULTIPOINT)
FORMS = "Write coordinates as 40.4165 or 40°24'59\"N, and kilometres as 12.35 or 12+350."


def read_register(path: Path, crs: str | None, named: Mapping[str, str], route: Sequence[CentreLine] = ()) -> Register:
    """The route settles what the file leaves open: which axis is north, and the unit of a distance."""
    return _register(register_sheets(path, named), path, crs, named, route)


def merge_registers(parts: Sequence[Register]) -> Register:
    """Return the registers of several files as one. A row that an earlier file has too is taken once."""
    if len(parts) == 1:
        return parts[0]
    rows, cells, faults, titles = list[RegisterRow](), list[dict[str, str]](), dict[int, str](), dict[str, str]()
    crs = next((part.crs for part in parts if part.titles.keys() & COORDINATE_ROLES), None)
    for part in parts:
        titles = part.titles | titles
        # A role gets one column, so that the master list reads back, unless its unit or system differs.
        renamed = {
            title: titles[role]
            for role, title in part.titles.items()
            if role not in COORDINATE_ROLES or part.crs == crs
            if role not in ALONG or unit_in(role, plain_name(title)) == unit_in(role, plain_name(titles[role]))
            if titles[role] not in part.cells[0]
        }
        earlier_rows = set(rows)
        for index, (row, row_cells) in enumerate(zip(part.rows, part.cells, strict=True)):
            if row not in earlier_rows:
                faults |= {len(rows): part.faults[index]} if index in part.faults else {}
                rows.append(row)
                cells.append({renamed.get(title, title): cell for title, cell in row_cells.items()})

    def settle_parts(route: Sequence[CentreLine]) -> Register:
        return merge_registers([part.settled(route) for part in parts])

    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    by_route = settle_parts if any(part.by_route for part in parts) else None
    return Register(rows, cells, titles, crs, notes, faults, by_route, parts)


def register_sheets(path: Path, named: Mapping[str, str]) -> list[Sheet]:
    def places_rows(names: Sequence[str], *, surely: bool = False) -> bool:
        roles = roles_in(names, named, ROLES)
        if not named.keys() & roles.keys() and is_data_row(names):
            return False
        along = [role for role in ALONG if role in roles]
        if {"x", "y"} <= roles.keys() or any(role in named or unit_of(roles[role]) for role in along):
            return True
        if along or "point" in roles:  # By itself, such a word may be a line of the title.
            return len(roles) > 1 or not surely
        return not surely and bool(roles) and any(vague_column(role, names) for role in ("point", "metres"))

    sheets = read_sheets(path, partial(places_rows, surely=True))
    return [
        sheet
        for sheet in (sheets if sheets or path.suffix.lower() in GIS else read_sheets(path, places_rows))
        if (
            places_rows(sheet.names)
            if sheet.geometries is None
            else np.isin(shapely.get_type_id(sheet.geometries), POINTS).any()
        )
    ]


def _register(
    sheets: list[Sheet], path: Path, crs: str | None, named: Mapping[str, str], route: Sequence[CentreLine]
) -> Register:
    rows, cells, titles, faults = list[RegisterRow](), list[dict[str, str]](), dict[str, str](), dict[int, str]()
    drafts, first_fault, locations = [], "", list[str]()
    for sheet in sheets:
        roles = roles_in(sheet.filled(), named, ROLES)
        roles |= roles_in([name for name in sheet.names if name not in roles.values()], named, {*ROLES} - {*roles})
        if sheet.geometries is None and sheet.cells and plain_name(sheet.column(roles.get("id"))[-1]) in TOTALS:
            sheet = replace(sheet, places=sheet.places[:-1], cells=sheet.cells[:-1])
        own = read_rows(draft := Draft(sheet, path, crs, named, route, roles))
        if sheet.geometries is None and not roles.keys() & {"x", "point", *ALONG}:
            continue
        drafts.append(draft)
        faults |= {len(rows) + at: fault for at, fault in draft.faults.items()}
        first_fault = first_fault or next(
            (f"{sheet.places[at]}: {draft.faults[at]}" for at in sorted(draft.faults)), ""
        )
        rows += own
        locations += sheet.places
        distinct = _distinct(sheet.titles)
        cells += [dict(zip(distinct, map(undefused, each), strict=False)) for each in sheet.cells]
        titles = {role: distinct[sheet.index(roles[role])] for role in ROLES if role in roles} | titles
    if not rows:
        remedy = "Name its columns, as with --column x=ESTE --column y=NORTE, or --column km=PK."
        raise InputError(path, "holds no rows with coordinates or kilometres", remedy)
    if first_fault and all(row.lat is None and row.chainage_m is None for row in rows):
        raise InputError(path, first_fault, FORMS)
    notes = list(dict.fromkeys(note for draft in drafts for note in draft.notes))
    is_open = not route and any(draft.wants_route for draft in drafts)
    by_route = partial(_register, sheets, path, crs, named) if is_open else None
    return Register(assign_position_ids(rows, locations), cells, titles, drafts[0].crs, notes, faults, by_route)


def _distinct(titles: list[str]) -> list[str]:
    """A column without a title, or with another's, is kept too."""
    first = {title.lower(): at for at, title in reversed(list(enumerate(titles)))}
    return [
        title if title and first[title.lower()] == at else f"{title or 'column'} {at + 1}"
        for at, title in enumerate(titles)
    ]
