"""How a route or a register is understood, so that the user can check that before the survey takes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.settings import Settings
from wayside.core.tables import undefused
from wayside.inventory.agency import features, register
from wayside.inventory.agency.columns import is_data_row, named_columns, roles_in
from wayside.inventory.agency.drafts import Sheet
from wayside.inventory.agency.files import read_agency_files
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.inventory.agency.records import CentreLine, RegisterRow, Section
from wayside.inventory.agency.sections import match_roads
from wayside.inventory.agency.sheets import read_sheets
from wayside.inventory.agency.store import Agency
from wayside.inventory.agency.telling import MOST_NAMED, unplaced, why_unplaced

SAMPLE_ROWS = 5
SECTION_ROLES = ("section", "road", "from_km", "to_km")


@dataclass(frozen=True)
class Understanding:
    titles: list[str]
    roles: dict[str, str | None]  # Each one's column, by its title.
    sample: list[list[str]]  # The first rows, as they are written.
    route: Sequence[CentreLine] = ()
    rows: list[RegisterRow] = field(default_factory=list)  # Those that could not be placed have no coordinates.
    notes: Sequence[str] = ()
    unplaced: Sequence[str] = ()  # The first few, each with why.
    sections: Sequence[Section] = ()
    section_roads: dict[str, str | None] = field(default_factory=dict)  # See `match_roads`.
    losses: Sequence[str] = ()  # What the survey would lose by taking it.
    error: InputError | None = None  # The columns are told all the same, since choosing others may mend it.


def understand(settings: Settings, agency: Agency) -> Understanding:
    """The settings' register, or without one their sections, or else their route."""
    choices = (settings.register, register.ROLES), (settings.sections, SECTION_ROLES), (settings.route, features.ROLES)
    paths, roles = next((choice for choice in choices if choice[0]), choices[-1])
    named = named_columns(settings.columns)
    sheets = [sheet for path in paths for sheet in _sheets(path, named, roles)]
    titles = {name: title for sheet in sheets for name, title in zip(sheet.names, sheet.titles, strict=True) if name}
    found = {role: titles[name] for sheet in sheets[::-1] for role, name in roles_in(sheet.names, named, roles).items()}
    firsts = (dict(zip(sheet.names, cells, strict=False)) for sheet in sheets for cells in sheet.cells[:SAMPLE_ROWS])
    sample = [[undefused(row.get(name, "")) for name in titles] for row in firsts]
    columns = Understanding([*titles.values()], {role: found.get(role) for role in roles}, sample[:SAMPLE_ROWS])
    try:
        given = read_agency_files(settings)
        route = given.route or agency.route()
        agency.require_plausible_dates(given)
        read = agency.resolve_register(given)
        losses = agency.describe_losses(given._replace(register=read))
    except InputError as error:
        return replace(columns, error=error)
    columns = replace(columns, losses=losses)
    if given.sections and not read:
        return replace(
            columns,
            sections=given.sections,
            section_roads=match_roads(given.sections, agency.list_known_roads(given)),
            notes=agency.describe_unknown_roads(given),
        )
    if not read:
        used = {role: title for account in given.accounts[::-1] for role, title in account.titles.items()}
        notes = [note for account in given.accounts for note in account.notes]
        return replace(columns, roles={role: used.get(role) for role in roles}, route=route, notes=notes)
    return replace(
        columns,
        roles={role: read.titles.get(role) for role in roles},
        route=route,
        rows=Reconciliation(read.rows, (), route).placed,
        notes=read.notes,
        unplaced=[why_unplaced(read, at, route) for at in unplaced(read, route)[:MOST_NAMED]],
    )


def _sheets(path: Path, named: dict[str, str], roles: Sequence[str]) -> list[Sheet]:
    """A header is a line with two columns that are known, or else the first that has several cells."""
    known = read_sheets(
        path, lambda names: len(roles_in(names, named, roles)) > 1 and not is_data_row(names), geometries=False
    )
    return known or read_sheets(path, bool, geometries=False)
