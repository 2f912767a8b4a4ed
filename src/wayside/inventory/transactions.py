"""Transactions in which a writer that waits for one reader does not block the others.

SQLite refuses new readers as soon as a commit is waiting. So each long reader also holds a shared lock on a second,
empty database, and a writer starts its commit only once it has that lock exclusively. Write-ahead logging would do the
same, but works neither on a network share nor in a read-only directory.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from wayside.core.errors import InputError

READER_LOCK = ".readers"
BUSY_TIMEOUT_S = 600
POLL_INTERVAL_S, LOG_AFTER_S = 0.05, 2


class InUseError(InputError):
    """Another command has locked the survey."""


@contextmanager
def read_transaction(database: sqlite3.Connection, survey_directory: Path) -> Iterator[None]:
    """Show one state of the database. A writer commits only after the block has ended."""
    with ExitStack() as stack:
        if (path := survey_directory / READER_LOCK).exists():  # Otherwise no writer has a transaction open.
            lock = stack.enter_context(closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_S)))
            lock.executescript("BEGIN; SELECT count(*) FROM sqlite_schema;")
        database.executescript("BEGIN; SELECT count(*) FROM sqlite_schema;")
        try:
            yield
        finally:
            database.rollback()


@contextmanager
def write_transaction(database: sqlite3.Connection, survey_directory: Path) -> Iterator[None]:
    """Commit when the block ends, or roll back if it raises. Ctrl+C interrupts the wait for readers, and rolls back."""
    with closing(sqlite3.connect(survey_directory / READER_LOCK)) as lock:
        try:
            if not database.in_transaction:
                # Wait for the readers that do not hold `lock`. Unlike a failed COMMIT, a failed BEGIN retains no lock.
                _execute_when_unlocked(database, "BEGIN EXCLUSIVE", survey_directory)
                database.rollback()
                database.execute("BEGIN")
            yield
            _execute_when_unlocked(lock, "PRAGMA journal_mode = OFF", survey_directory)
            _execute_when_unlocked(lock, "BEGIN EXCLUSIVE", survey_directory)
            _execute_when_unlocked(database, "COMMIT", survey_directory)
        finally:
            database.rollback()


def _execute_when_unlocked(database: sqlite3.Connection, statement: str, survey_directory: Path) -> None:
    """Poll in Python, because SQLite's own busy handler does not return on a signal."""
    start_s, is_logged = time.monotonic(), False
    database.execute("PRAGMA busy_timeout = 0")
    try:
        while (elapsed_s := time.monotonic() - start_s) < BUSY_TIMEOUT_S:
            try:
                database.execute(statement)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            else:
                return
            if elapsed_s > LOG_AFTER_S and not is_logged:
                logging.getLogger("wayside").info("Waiting for an export, or another reader of the survey, to finish.")
                is_logged = True
            time.sleep(POLL_INTERVAL_S)
    finally:
        database.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")
    cause = f"is still being read after {BUSY_TIMEOUT_S} s, so the change was not saved"
    raise InUseError(survey_directory, cause, "Run the same command again when the export has finished.")
