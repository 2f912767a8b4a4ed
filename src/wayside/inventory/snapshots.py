"""Rotating copies of a survey's database, and the error that names the newest sound one."""

import logging
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.files import replacing
from wayside.inventory.integrity import find_database_damage

SNAPSHOT_DIRECTORY = "snapshots"
MAX_SNAPSHOT_COUNT = 3


class DamagedDatabaseError(InputError):
    """The survey's database cannot be used, and has to be restored."""


def list_snapshots(survey_directory: Path) -> list[Path]:
    """Return the snapshots, newest first. They are numbered, so the order does not depend on the clock."""
    return sorted((survey_directory / SNAPSHOT_DIRECTORY).glob(f"survey-{'[0-9]' * 6}.sqlite"), reverse=True)


def save_snapshot(database: sqlite3.Connection, survey_directory: Path) -> None:
    """Copy `database`, then delete the oldest snapshots. A failure is logged, since the survey itself is intact."""
    snapshots = list_snapshots(survey_directory)
    number = int(snapshots[0].stem.removeprefix("survey-")) + 1 if snapshots else 1
    try:
        with replacing(survey_directory / SNAPSHOT_DIRECTORY / f"survey-{number:06}.sqlite") as temporary_path:
            copy_database(database, temporary_path)
        for path in snapshots[MAX_SNAPSHOT_COUNT - 1 :]:
            path.unlink()
    except (InputError, OSError, sqlite3.OperationalError) as error:
        logging.getLogger("wayside").warning("The snapshots of the database were not updated: %s", error)


def copy_database(database: sqlite3.Connection, target_path: Path) -> None:
    with closing(sqlite3.connect(target_path)) as target:
        target.execute("PRAGMA journal_mode = OFF")
        database.backup(target)


def find_snapshot_damage(path: Path) -> str | None:
    try:
        with closing(sqlite3.connect(path)) as database:
            is_empty = database.execute("PRAGMA user_version").fetchone() == (0,)
            return "it has no format number" if is_empty else find_database_damage(database)
    except sqlite3.DatabaseError as error:
        return str(error)


def create_damage_error(database_path: Path, cause: str) -> DamagedDatabaseError:
    snapshot = next((path for path in list_snapshots(database_path.parent) if not find_snapshot_damage(path)), None)
    if not snapshot:
        return DamagedDatabaseError(database_path, cause, "Restore it from a backup, or choose another folder.")
    saved = datetime.fromtimestamp(snapshot.stat().st_mtime)
    remedy = f"The newest sound copy is {snapshot}, of {saved:%Y-%m-%d %H:%M}. Close wayside, and copy it to this name."
    return DamagedDatabaseError(database_path, cause, remedy)
