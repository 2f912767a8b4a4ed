"""The agency's files that the settings name."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.settings import Settings
from wayside.inventory.agency.columns import named_columns
from wayside.inventory.agency.features import read_features
from wayside.inventory.agency.id_map import read_id_map
from wayside.inventory.agency.records import Account
from wayside.inventory.agency.register import merge_registers, read_register, register_sheets
from wayside.inventory.agency.route import route_of, sections_of
from wayside.inventory.agency.sections import read_sections
from wayside.inventory.agency.sheets import read_sheets
from wayside.inventory.agency.store import Paperwork
from wayside.inventory.agency.terms import parse_valid_from, read_terms
from wayside.inventory.deadlines import read_rules


def read_agency_files(settings: Settings) -> Paperwork:
    named, crs = named_columns(settings.columns), settings.crs
    if any(named.values()):
        _require_columns(named, [*settings.route, *settings.sections, *settings.register])
    accounts = [Account(path) for path in settings.route]
    features = [feature for account in accounts for feature in read_features(account, crs, named)]
    route = route_of(features, accounts[0].path, accounts[0].notes) if accounts else []
    registers = [read_register(path, crs, named, route) for path in settings.register]
    given = Paperwork(
        route,
        sections_of(features, route),
        read_sections(settings.sections, named) if settings.sections else [],
        merge_registers(registers) if registers else None,
        read_rules(settings.days_allowed),
        accounts,
        read_terms(settings),
        parse_valid_from(settings.valid_from),
        read_id_map(settings.id_map) if settings.id_map else None,
        settings.confirm,
    )
    if given.id_map and not given.register:
        raise InputError("--id-map", "has no register to apply to", "Give the renumbered register in the same call.")
    if given.valid_from and not given.list_parts():
        raise InputError("--valid-from", "has nothing to apply to", "Give a register, sections or terms with it.")
    return given


def _require_columns(named: Mapping[str, str], paths: Sequence[Path]) -> None:
    names = {""}
    for path in paths:
        sheets = read_sheets(path, lambda header: bool(names.update(header)), geometries=False)  # type: ignore[func-returns-value]
        names.update(*(sheet.names for sheet in sheets))
    for path in reversed(paths):
        if {*named.values()} - names:  # A header of two rows has names that neither row has.
            names.update(*(sheet.names for sheet in register_sheets(path, named)))
    if absent := [name for name in named.values() if name not in names]:
        raise InputError(paths[-1] if paths else "--column", f"has no column called {absent[0]!r}", "Check --column.")
