"""Writing what users open, from the survey's record."""

import logging
from collections import deque
from collections.abc import Callable, Container, Iterator
from datetime import date
from functools import partial
from pathlib import Path

from wayside.core import tables
from wayside.core.errors import InputError
from wayside.core.progress import Progress, counted, silent
from wayside.core.selection import Layer
from wayside.core.windows import extend_path
from wayside.inventory.contract import Contract
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import is_of_an_older_format, open_survey
from wayside.inventory.outdated import is_outdated, mark_current, mark_outdated
from wayside.inventory.pictures import draw_pictures, recolour_pictures
from wayside.inventory.proof import gather_proof
from wayside.inventory.reblurring import blur_queued_pictures
from wayside.inventory.snapshots import DamagedDatabaseError
from wayside.inventory.store import Survey
from wayside.inventory.transactions import InUseError
from wayside.outputs.formats import write_csv
from wayside.outputs.gis import write_geopackage
from wayside.outputs.layers import OBSERVATION_COLUMNS, Target, observation_row, table_of
from wayside.outputs.news import News, news_of
from wayside.outputs.proofs import write_proofs
from wayside.outputs.report.html import Report
from wayside.outputs.report.page_data import BOARD
from wayside.outputs.user_edits import preserving_edits


def write_outputs(
    survey: Survey, progress: Progress, arrived: Container[int] = (), since: date | None = None
) -> tuple[Ledger, News]:
    """See `gather_proof` for the drives that have `arrived`."""
    mark_outdated(survey.folder)
    filed = survey.file_corrections()
    with survey.changing():
        for stretch in counted(survey.stretches.where("has_frames"), "Saving pictures", progress):
            draw_pictures(survey, stretch.id)
    contract = write_proof(survey, progress, arrived)
    survey.save_snapshot()
    written = write_ledger(contract, since)
    survey.corrections.inbox.delete(filed)
    mark_current(survey.folder)
    return written


def write_proof(survey: Survey, progress: Progress, arrived: Container[int] = ()) -> Contract:
    with survey.changing():
        contract = gather_proof(survey, progress, arrived)
        recolour_pictures(survey, contract.ledger.corrected)
    blur_queued_pictures(survey, progress)
    with survey.changing():
        write_proofs(contract, progress)
    return contract


def catch_up(folder: Path) -> None:
    """Migrates an older survey, and writes what a killed command left unwritten. A running one will do so itself."""
    if is_of_an_older_format(folder) or is_outdated(extend_path(folder)):
        try:
            with open_survey(folder, existing=True) as survey:
                write_outputs(survey, silent)
        except InUseError:
            pass
        except DamagedDatabaseError:
            raise
        except InputError as error:  # Excel holding a table must not keep anyone from the survey.
            logging.getLogger("wayside").warning("%s", error)


def write_ledger(contract: Contract, since: date | None = None) -> tuple[Ledger, News]:
    """A file that Excel or QGIS holds open does not keep the others from being written."""
    ledger, news, folder = contract.ledger.completed(), news_of(contract, since), contract.survey.folder
    assets, report, histories = table_of(ledger, Layer.ASSETS), Report(contract, ledger, news), ledger.histories()
    pictures: list[str | None] = []

    def observations() -> Iterator[tuple[object, ...]]:
        for asset, own in histories:
            report.note(asset, own)
            pictures.append(contract.picture_of(asset, own))
            yield from (observation_row(seen, asset) for seen in own)

    def after_observations(write: Callable[[Path], None]) -> Callable[[Path], None]:
        def then(path: Path) -> None:
            deque(observations(), 0)  # Those that a failure left unread.
            write(path)

        return then

    writers: dict[str, Callable[[Path], None]] = {
        "assets.csv": lambda path: write_csv([assets], Target(path, folder)),
        "observations.csv": partial(tables.write_csv, columns=OBSERVATION_COLUMNS, rows=observations(), for_excel=True),
        BOARD: after_observations(report.write_board),
        "report.html": after_observations(report.write),
        "assets.gpkg": lambda path: write_geopackage([assets.with_column("picture", pictures)], Target(path, folder)),
    }
    failures = []
    for name, write in writers.items():
        try:
            with preserving_edits(folder / name):
                write(folder / name)
        except InputError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return ledger, news
