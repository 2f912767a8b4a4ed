"""`close`: freezing a month's figures, and writing the client's package."""

import shutil
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from wayside.contract.closed_months import get_package_sha256, load_closed_months, save_closed_month
from wayside.contract.records import Statement
from wayside.contract.statement import get_month_bounds, get_statement
from wayside.core.errors import InputError
from wayside.core.files import replacing
from wayside.core.progress import Progress, silent
from wayside.core.selection import Selection
from wayside.inventory.contract import Contract
from wayside.inventory.file_checks import (
    PACKAGE_DIRECTORY,
    PACKAGE_REMEDY,
    find_damaged_files,
    get_package_path,
    hash_file,
)
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import open_survey
from wayside.inventory.outdated import is_outdated, mark_current
from wayside.inventory.store import Survey
from wayside.outputs.package import write_package
from wayside.outputs.writing import write_proof


@dataclass(frozen=True)
class ClosedMonth:
    """What `close` wrote."""

    month: str
    issued: date
    was_closed: bool
    """Whether an earlier call had closed it, so that this one only copied its package."""
    defect_count: int
    adjustment_count: int
    sha256: str
    """Of the package."""


def close(
    survey: str | PathLike[str],
    month: str,
    output: str | PathLike[str],
    *,
    overwrite: bool = False,
    progress: Progress = silent,
) -> ClosedMonth:
    """Freeze the figures of `month`, as in 2025-06, and write the client's package to the ZIP archive `output`.

    For a month that is closed already, `output` is a copy of its first package.
    """
    directory, output_path = Path(survey), Path(output)
    _validate_month(month)
    _validate_output(directory, output_path, overwrite=overwrite)
    # The package is written before the commit, so that an `output` that cannot be written leaves the month open.
    with open_survey(directory, existing=True) as store, replacing(output_path) as temporary_path:
        statement = load_closed_months(store).get(month)
        was_closed = statement is not None
        if statement:
            sha256 = _copy_package(store, month, temporary_path)
        else:
            statement = _write_new_package(store, month, temporary_path, progress)
            sha256 = _commit_month(store, statement, temporary_path)
    return ClosedMonth(month, statement.issued, was_closed, len(statement.defects), len(statement.adjustments), sha256)


def _validate_month(month: str) -> None:
    if not Selection(month=month).month:
        raise InputError("--month", "is empty", "Write it as 2025-06.")
    if (last_day := get_month_bounds(month)[1]) >= date.today():
        remedy = f"Close it after {last_day}. `wayside export --month {month}` writes its report so far."
        raise InputError(f"--month {month}", "has not ended", remedy)


def _validate_output(survey_directory: Path, path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() != ".zip":
        raise InputError(path, "is not the name of a ZIP archive", "End it in .zip.")
    if any(path.resolve().is_relative_to(survey_directory.resolve() / name) for name in (PACKAGE_DIRECTORY, "digests")):
        raise InputError(path, "lies among the survey's own files", "Choose another directory.")
    if path.exists() and not overwrite:
        raise InputError(path, "exists", "Choose another name, or add --overwrite.")


def _copy_package(survey: Survey, month: str, target_path: Path) -> str:
    """Return its SHA-256."""
    path = get_package_path(survey, month, sha256 := get_package_sha256(survey, month))
    if errors := find_damaged_files({path: PACKAGE_REMEDY}, silent):
        raise errors[0]
    shutil.copyfile(path, target_path)
    return sha256


def _write_new_package(survey: Survey, month: str, path: Path, progress: Progress) -> Statement:
    if is_outdated(survey.folder):
        write_proof(survey, progress)
    contract = Contract(Ledger.of(survey, only_assets=True), as_of=get_month_bounds(month)[1])
    statement = replace(get_statement(contract, month, lambda _: True), is_closed=True)
    write_package(statement, contract, path, progress)
    return statement


def _commit_month(survey: Survey, statement: Statement, package_path: Path) -> str:
    """Store `statement` and a copy of its package. Return the package's SHA-256."""
    sha256, was_outdated = hash_file(package_path), is_outdated(survey.folder)
    with replacing(get_package_path(survey, statement.month, sha256)) as temporary_path:
        shutil.copyfile(package_path, temporary_path)
    with survey.changing():
        save_closed_month(survey, statement, sha256)
    if not was_outdated:
        mark_current(survey.folder)  # The report and the tables in the survey's directory do not show closed months.
    survey.save_snapshot()
    return sha256
