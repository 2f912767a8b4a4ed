"""Opening a survey's folder: one writer at a time, and any format that has been released."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from wayside.core.errors import InputError
from wayside.core.files import replacing, unwritable
from wayside.core.windows import extend_path
from wayside.inventory.integrity import create_checksum_triggers, find_database_damage, update_checksums
from wayside.inventory.location import log_location_warning
from wayside.inventory.migration import add_timelines, copy_tables, migrate, queue_old_pictures
from wayside.inventory.outdated import mark_outdated
from wayside.inventory.snapshots import create_damage_error, list_snapshots
from wayside.inventory.store import Survey
from wayside.inventory.transactions import BUSY_TIMEOUT_S, InUseError, read_transaction
from wayside.inventory.verification import is_verified, remember_verified, write_stamp

FORMAT_VERSION = 6
FIRST_COPYABLE_FORMAT = 4  # Later formats only add tables and columns. `migration.py` converts the earlier ones.
APPLICATION_ID = 0x57415953  # "WAYS"
LOCKED_S = 0.2  # Longer than `is_in_use` holds the lock.
DATABASE, LOCK, MEMORY = "survey.sqlite", ".lock", Path(":memory:")
OUTPUTS = ("report.html", "assets.csv", "assets.gpkg", "observations.csv", "evidence", "whole", "proof")


@contextmanager
def open_survey(folder: Path, *, existing: bool = False, verify_history: bool = True) -> Iterator[Survey]:
    """Open a survey, or start one, as its only writer. A damaged database is refused before anything is written.

    `verify_history=False` skips the tables that grow with every drive, for callers that must answer at once.
    """
    folder = extend_path(folder)
    path, lock = folder / DATABASE, FileLock(folder / LOCK, timeout=LOCKED_S)
    if existing or list_snapshots(folder):
        require_a_survey(folder)
    if not path.exists() and (taken := [name for name in OUTPUTS if (folder / name).exists()]):
        raise InputError(folder, f"is not a survey, and its {taken[0]} would be overwritten", "Choose another folder.")
    if path.exists():
        _format_of(path)  # Before the lock's file is made, so that a refused survey stays as it is.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise InUseError(folder, "is in use by an audit, or its tables are being written", "Wait for that.") from error
    except OSError as error:
        raise unwritable(folder, error) from error
    try:
        log_location_warning(folder)
        is_current = path.exists() and _format_of(path) == FORMAT_VERSION
        is_fully_verified = verify_history or not is_current or is_verified(path)
        if path.exists():
            _verify_database(path, include_history=verify_history or not is_current)
        if not is_current:
            _create(path)
        with _connected(path) as database:
            database.execute("PRAGMA cache_spill = OFF")  # So that exports can read until a drive is committed.
            (survey := Survey(folder, database)).sweep()
            survey.file_corrections()
            yield survey
        if is_fully_verified:
            write_stamp(path)
    finally:
        lock.release()


@contextmanager
def read_survey(
    folder: Path, *, at_one_moment: bool = True, verify_history: bool = True, reuse_verification: bool = False
) -> Iterator[Survey]:
    """Changes nothing, and works beside an audit. An older format is migrated in memory. See `open_survey`.

    `reuse_verification` skips verifying a file that has not been modified since it was last verified. Callers that
    write anything, such as an export, must not set it, since a failing disk does not update a file's times.
    """
    folder = extend_path(folder)
    is_current = _format_of(path := require_a_survey(folder)) == FORMAT_VERSION
    if not (reuse_verification and is_verified(path)):
        _verify_database(path, include_history=verify_history or not is_current)
    with _connected(path if is_current else MEMORY) as database, ExitStack() as stack:
        if not is_current:
            _fill(database, path)
        database.execute("PRAGMA query_only = ON")
        if at_one_moment:
            stack.enter_context(read_transaction(database, folder))
        yield Survey(folder, database)


def is_in_use(folder: Path) -> bool:
    try:
        with FileLock(extend_path(folder) / LOCK, timeout=0):
            return False
    except OSError as error:  # Whoever goes on to open it is told of any other trouble.
        return isinstance(error, Timeout)


def is_of_an_older_format(folder: Path) -> bool:
    return _format_of(require_a_survey(folder)) < FORMAT_VERSION


def require_a_survey(folder: Path) -> Path:
    if not (path := extend_path(folder) / DATABASE).is_file():
        if list_snapshots(folder):
            raise create_damage_error(path, "is missing")
        raise InputError(folder, "is not a survey", "Give the folder that `wayside audit DRIVE -o SURVEY` wrote.")
    return path


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_S)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise unwritable(path, error) from error
    except sqlite3.DatabaseError as error:
        raise create_damage_error(path, f"is damaged ({error})") from error


def _verify_database(path: Path, *, include_history: bool) -> None:
    with _connected(path) as database, read_transaction(database, path.parent):
        damage = find_database_damage(database, include_history=include_history)
        if include_history and not damage:
            remember_verified(path)
    if damage:
        raise create_damage_error(path, f"is damaged ({damage})")


def _create(path: Path) -> None:
    """A new database, or the migrated one in place of the old, of which a copy is kept."""
    if migrating := path.exists():
        with replacing(path.with_name(f"survey.format{_format_of(path)}.sqlite")) as copy:
            shutil.copyfile(path, copy)
        mark_outdated(path.parent)
    with replacing(path) as draft, _connected(draft) as database:
        database.execute("PRAGMA journal_mode = OFF")  # A draft that is cut short is thrown away.
        _fill(database, path)
        with database:
            queue_old_pictures(Survey(path.parent, database))
            create_checksum_triggers(database)
            update_checksums(database, include_history=True)
    if migrating:
        shutil.rmtree(path.parent / "digests" / "links", ignore_errors=True)


def _fill(database: sqlite3.Connection, path: Path) -> None:
    """With the schema, and with what the survey at `path` holds, if there is one."""
    scripts, version = files("wayside.inventory"), _format_of(path) if path.exists() else None
    database.executescript((scripts / "schema.sql").read_text(encoding="utf-8"))
    database.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};")
    if version and version >= FIRST_COPYABLE_FORMAT:
        copy_tables(path, database)
    elif version:
        with _connected(path) as stored, closing(sqlite3.connect(MEMORY)) as old, database:
            stored.backup(old)
            for older in range(version, 3):
                old.executescript((scripts / "migrations" / f"{older}.sql").read_text(encoding="utf-8"))
            migrate(old, Survey(path.parent, database))
    for older in range(version or FORMAT_VERSION, FORMAT_VERSION):
        if older >= FIRST_COPYABLE_FORMAT and (script := scripts / "migrations" / f"{older}.sql").is_file():
            database.executescript(script.read_text(encoding="utf-8"))
    with database:
        add_timelines(Survey(path.parent, database))


def _format_of(path: Path) -> int:
    with _connected(path) as database:
        application, version = database.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != APPLICATION_ID or version < 1:
        raise create_damage_error(path, "is not a wayside survey")
    if version > FORMAT_VERSION:
        raise InputError(
            path, f"has format {version}, and this wayside reads up to {FORMAT_VERSION}", "Upgrade wayside."
        )
    return int(version)
