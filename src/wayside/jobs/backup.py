"""`backup`: a consistent copy of a survey in one archive."""

import logging
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from wayside.core.errors import InputError
from wayside.core.files import replacing, staging_directory
from wayside.core.progress import Progress, counted, silent
from wayside.core.windows import extend_path, resolve_path
from wayside.inventory import inbox, outdated
from wayside.inventory.file_checks import find_damaged_files, list_referenced_files
from wayside.inventory.opening import DATABASE, OUTPUTS, open_survey
from wayside.inventory.snapshots import copy_database
from wayside.inventory.store import Survey
from wayside.outputs.user_edits import EDITS_DIRECTORY, HASH_FILE
from wayside.outputs.writing import catch_up

# Files and directories. Anything else in the survey's directory, such as footage, is the user's own.
INCLUDED_NAMES = (
    *OUTPUTS, inbox.FOLDER, outdated.NAME, HASH_FILE, EDITS_DIRECTORY, "taught", "app", "exports",
    "closed", "photos",
)  # fmt: skip
COMPRESSED_SUFFIXES = (".jpg", ".zip", ".xlsx")
MAX_WARNING_COUNT = 20
log = logging.getLogger("wayside")


def backup(
    survey: str | PathLike[str], output: str | PathLike[str], *, overwrite: bool = False, progress: Progress = silent
) -> int:
    """Write `survey` to the ZIP archive `output`, and return the number of files in it.

    A damaged database raises `InputError`. Other damaged files are logged as warnings, and the rest is backed up.
    """
    directory, archive_path = extend_path(survey), extend_path(output)
    if archive_path.suffix.lower() != ".zip":
        raise InputError(archive_path, "is not the name of a ZIP archive", "End it in .zip.")
    if archive_path.exists() and not overwrite:
        raise InputError(archive_path, "exists", "Choose another name, or add --overwrite.")
    own_paths = [resolve_path(directory) / name for name in (*INCLUDED_NAMES, "digests")]
    if any(map(resolve_path(archive_path).is_relative_to, own_paths)):
        raise InputError(archive_path, "lies among the survey's own files", "Choose a directory on another disk.")
    catch_up(directory)
    with open_survey(directory, existing=True) as store:  # The lock keeps every file consistent with the database.
        problems = find_damaged_files(list_referenced_files(store), progress)
        for problem in problems[:MAX_WARNING_COUNT]:
            log.warning("%s", problem)
        if problems:
            log.warning("The backup lacks a sound copy of %d files. `wayside check` lists them.", len(problems))
        with (
            replacing(archive_path) as temporary_path,
            ZipFile(temporary_path, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
            staging_directory(archive_path) as temporary_directory,
        ):
            copy_database(store.database, database_copy := temporary_directory / DATABASE)
            archive.write(database_copy, DATABASE)
            for path in counted(sorted(set(_list_files(store))), "Backing up", progress):
                compression = ZIP_STORED if path.suffix in COMPRESSED_SUFFIXES else None
                archive.write(path, path.relative_to(directory).as_posix(), compression)
            return len(archive.namelist())


def _list_files(survey: Survey) -> Iterator[Path]:
    digests = [survey.digests.path(stretch.key) for stretch in survey.stretches.where("has_frames")]
    for path in (*digests, *(survey.folder / name for name in INCLUDED_NAMES)):
        # A name that starts with a dot is a temporary file.
        yield from filter(Path.is_file, path.rglob("[!.]*") if path.is_dir() else [path])
