"""What the crews and the office add to a survey: the agency's files, `done` and `accept`."""

import logging
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from wayside.core.progress import Progress, silent
from wayside.core.settings import Settings
from wayside.core.tables import legible
from wayside.inventory.agency.accepting import require_acceptable
from wayside.inventory.agency.files import read_agency_files
from wayside.inventory.agency.records import Outcome
from wayside.inventory.agency.telling import join_limited
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.crew_list import OWN_REPAIR_REMEDY, read_crew_list
from wayside.inventory.crew_updates import CrewUpdate, plan_crew_update
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import open_survey
from wayside.inventory.outdated import is_outdated
from wayside.outputs.writing import write_outputs


def give_paperwork(survey: Path, settings: Settings, progress: Progress = silent) -> None:
    """As an audit takes the agency's files, without deciding anything again. It starts the survey if need be."""
    paperwork = read_agency_files(settings)
    with open_survey(survey) as store:
        with store.changing():
            store.agency.keep(paperwork, settings.register)
        write_outputs(store, progress)


def record_done(survey: str | PathLike[str], crew_list: str | PathLike[str], *, confirm: bool = False) -> list[str]:
    """Reads a filled-in list, all of it or none. Gives the ids of the defects about which it says something new.

    `confirm` accepts a date that is far from the list's others.
    """
    update = apply_crew_list(Path(survey), Path(crew_list), confirm=confirm)
    for warning in update.warnings:
        logging.getLogger("wayside").warning("%s", warning)
    return update.defect_ids


def apply_crew_list(survey: Path, crew_list: Path, *, confirm: bool = False) -> CrewUpdate:
    with open_survey(survey, existing=True) as store:
        # A list may have gone out before its fault was withdrawn, and may report that the fault was real.
        contract = Contract(Ledger.of(store, only_assets=True), keep_false_faults=True)
        entries, skipped_rows = read_crew_list(crew_list, contract, confirm=confirm)
        update = plan_crew_update(entries, contract, crew_list)
        if skipped_rows:
            cause = f"{join_limited(skipped_rows, ', ')}: not recorded, since the asset had no defect then"
            update.warnings.append(f"{crew_list.name}: {cause}. {OWN_REPAIR_REMEDY}")
        if update.entries:
            with store.changing():
                for entry in update.entries:
                    store.crew.keep(entry)
        if is_outdated(store.folder):
            write_outputs(store, silent)
        return update


def accept(survey: str | PathLike[str], assets: Mapping[str, str] | Iterable[str] | None = None) -> list[str]:
    """Gives assets a row in the register, under their own ids or the ones that they are mapped to. Gives those.

    By default, all that are `not_in_register`. An empty id takes an acceptance back.
    """
    with open_survey(Path(survey), existing=True) as store:
        ledger = Ledger.of(store)
        if assets is None:
            assets = [each.asset_id or "" for each in ledger.register if each.outcome == Outcome.NOT_IN_REGISTER]
        given = [assets] if isinstance(assets, str) else assets
        names = dict(given) if isinstance(given, Mapping) else {name: name for name in given}
        names = {name.strip(): legible(value).strip() for name, value in names.items()}
        listed = {each.asset_id: each.register_id for each in ledger.assets}
        require_acceptable(names, listed, ledger.corrections, has_register=bool(ledger.register))
        with store.changing():
            for name, own in store.observations(names, evidence=False).items():
                store.corrections.keep(Correction(name, Action.ACCEPT, names[name], own[-1].key, datetime.now(UTC)))
        write_outputs(store, silent)
    return list(names.values())
