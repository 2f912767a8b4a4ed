"""The main job: drives in, survey out, in five stages."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import date
from os import PathLike
from pathlib import Path

from wayside.change.history import decide_history
from wayside.change.measure import measure
from wayside.core.errors import InputError
from wayside.core.findings import Asset, Observation, Pass
from wayside.core.progress import Progress, counted, silent
from wayside.core.settings import SHIPPED_WEIGHTS_NAMES, Settings
from wayside.core.windows import extend_path
from wayside.inventory.additions import adopt, unjudged
from wayside.inventory.agency.files import read_agency_files
from wayside.inventory.agency.records import Gap, Reconciled
from wayside.inventory.drive_options import list_given_options
from wayside.inventory.drives import Reading
from wayside.inventory.opening import DATABASE, open_survey
from wayside.inventory.proof import gather_proof
from wayside.inventory.record import record
from wayside.inventory.retention import KEPT_DRIVES, free, needless
from wayside.inventory.store import Survey
from wayside.jobs.known_drives import open_audit_drives
from wayside.jobs.readings import map_drives, note_known_footage, require_a_drive
from wayside.jobs.update import Task, Tools, Update
from wayside.jobs.workers import one_blas_thread
from wayside.outputs.news import News
from wayside.outputs.writing import write_outputs


@dataclass(frozen=True)
class Audit:
    """The whole survey as it stands after an audit, with its corrections."""

    report: Path
    passes: tuple[Pass, ...]
    assets: tuple[Asset, ...]
    observations: tuple[Observation, ...]
    left_out: tuple[InputError, ...]
    gaps: tuple[Gap, ...] = ()
    register: tuple[Reconciled, ...] = ()
    news: News | None = None
    skipped_km: float = 0  # Of this audit's drives, off the route.


def audit(
    drives: Iterable[str | PathLike[str]],
    survey: str | PathLike[str],
    *,
    settings: Settings | None = None,
    progress: Progress = silent,
    observations: bool = True,
    since: date | None = None,
    without: Collection[Path] = (),
) -> Audit:
    """Adds the drives to a survey, which is started if need be, and writes its tables and report.

    A drive that cannot be used is named in the result's `left_out`. If none can be used, `InputError` is raised.
    Without drives, a survey that exists is decided again from its stored evidence, and only a route or a register
    starts one. Without `observations`, the result has none, which spares the memory that years of them take. The
    report tells what has changed `since` a day, or else in the drives that were added last. The recordings that start
    with the files `without` are passed over. A drive that the survey has keeps its options, apart from those that
    `settings` is given.
    """
    settings, folder = settings or Settings(), extend_path(survey)
    paths = [Path(drives)] if isinstance(drives, str | PathLike) else [Path(drive) for drive in drives]
    given_options = list_given_options(settings)
    if settings.weights in SHIPPED_WEIGHTS_NAMES:
        settings = replace(settings, weights=None)
    if settings.cluster:  # Workers have folders of their own to start from.
        paths = [path.absolute() for path in paths]
        settings = replace(settings, weights=settings.weights and settings.weights.absolute())
    paperwork = read_agency_files(settings)
    may_start = (paths or paperwork.route or paperwork.register) and not paperwork.id_map
    with ExitStack() as stack:
        store = stack.enter_context(open_survey(folder)) if (folder / DATABASE).exists() else None
        opened, left_out = open_audit_drives(
            paths, settings, given_options, store.drives if store else None, progress, without
        )
        require_a_drive(len(opened), left_out)
        tools = Tools.of(settings, progress)
        store = store or stack.enter_context(open_survey(folder, existing=not may_start))  # Bad input starts none.
        stack.enter_context(one_blas_thread())
        if any(paperwork):
            with store.changing():
                store.agency.keep(paperwork, settings.register)
        judge_additions(store, tools)
        note_known_footage(opened, store)
        failed = []
        with closing(map_drives(opened, store, settings, progress)) as readings:  # 1. Map
            for reading in readings:
                if isinstance(reading, Reading):
                    add_reading(store, reading, tools)
                else:
                    failed.append(reading)
        require_a_drive(len(opened) - len(failed), left_out := left_out + failed)
        if not paths:
            with store.changing():
                decide_and_record(store, store.evidence.assets(), tools)
        ledger, news = write_outputs(store, progress, {*store.drives.last_added(), *store.drives.verified_files}, since)
        skipped_km = round(sum(map(store.drives.skipped_m, store.drives.arrived)) / 1000, 2)
        seen = tuple(ledger.observations()) if observations else ()
    return Audit(
        folder / "report.html",
        ledger.passes,
        ledger.assets,
        seen,
        tuple(left_out),
        ledger.gaps,
        ledger.register,
        news,
        skipped_km,
    )


def add_reading(survey: Survey, reading: Reading, tools: Tools) -> None:
    """Stages 2 to 5 for one drive, in one transaction."""
    with survey.changing():
        update = Update.of_reading(survey, reading, tools)
        gather_evidence(update, update.tasks())
        decide_and_record(survey, update.finish(), tools, update.cause)
        freed = list(needless(survey, sorted(update.neighbours), KEPT_DRIVES, tools.limits))
        if any(survey.stretches[each.stretch].drive in survey.drives.arrived for each in freed):
            gather_proof(survey, tools.progress)  # Else that waits for the end of the audit.
        free(survey, freed)


def judge_additions(survey: Survey, tools: Tools) -> None:
    """The same for each asset that was added in review, in the other passes by it."""
    for asset, home in unjudged(survey):
        with survey.changing():
            update = Update(survey, home.drive, tools)
            gather_evidence(update, update.revisits(home, adopt(survey, asset, home, tools.limits), [asset]))
            decide_and_record(survey, [asset], tools)


def gather_evidence(update: Update, tasks: Iterable[Task]) -> None:
    registrar, limits = update.tools.registrar, update.tools.limits
    for task in tasks:
        expected = update.register(task)  # 2. Register
        (stretch, digest, assets, _), sighted = update.associate(task, expected)
        measured = measure(
            assets, digest, expected, sighted, registrar, limits, opens_pass=not stretch.number
        )  # 3. Measure
        update.keep(stretch, measured)


def decide_and_record(survey: Survey, assets: Collection[int], tools: Tools, cause: int | None = None) -> None:
    histories = (
        (asset, decide_history(survey.evidence.visits(asset), tools.limits))  # 4. Decide
        for asset in counted(assets, "Deciding", tools.progress)
    )
    record(survey, histories, tools.limits, cause)  # 5. Record
