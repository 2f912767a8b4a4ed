"""Detection of a damaged database: SQLite's structural check, and a checksum of each table's rows.

A trigger deletes a table's checksum when SQL changes the table, so only a change that bypasses SQLite is a mismatch.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import msgpack

# These grow with every drive, so their checksums are computed once per command, and not on each commit.
HISTORY_TABLES = frozenset({"evidence", "observations", "outlines", "pictures", "lessons"})
CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
BATCH_ROW_COUNT = 256
MIN_ZERO_RUN_BYTES = 16


def create_checksum_triggers(database: sqlite3.Connection) -> None:
    for table in _list_tables(database, include_history=True):
        for event in ("INSERT", "UPDATE", "DELETE"):
            database.execute(
                f"CREATE TRIGGER {table}_after_{event.lower()} AFTER {event} ON {table}"
                f" BEGIN DELETE FROM checksums WHERE name = '{table}'; END"
            )


def update_checksums(database: sqlite3.Connection, *, include_history: bool) -> None:
    """Store the checksum of each table that has changed. Call it within a transaction."""
    checksums = _read_checksums(database)
    for table in _list_tables(database, include_history=include_history):
        if table not in checksums:
            database.execute("INSERT INTO checksums VALUES (?, ?)", [table, _compute_checksum(database, table)])


def find_database_damage(database: sqlite3.Connection, *, include_history: bool = True) -> str | None:
    """Return a description of the first damage found, or None. Call it within a transaction. Any format is accepted."""
    try:
        tables, checksums = _list_tables(database, include_history=include_history), _read_checksums(database)
        for scope in ["1"] if include_history else [f'"{table}"' for table in tables]:
            if (result := database.execute(f"PRAGMA integrity_check({scope})").fetchone()[0]) != "ok":
                return result.splitlines()[-1]
        for table in tables:
            if table in checksums and checksums[table] != _compute_checksum(database, table):
                return f"the table {table} does not match its checksum"
            if table not in checksums and _contains_zeroed_text(database, table):
                return f"the table {table} contains zeroed text"
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", None)  # It is absent if stored text is not valid UTF-8.
        if code is not None and code & 0xFF not in CORRUPTION_CODES:
            raise
        return str(error)
    return None


def _list_tables(database: sqlite3.Connection, *, include_history: bool) -> list[str]:
    rows = database.execute(
        "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
        " AND name NOT GLOB 'sqlite_*' AND name != 'checksums' ORDER BY name"
    )
    return [name for (name,) in rows if include_history or name not in HISTORY_TABLES]


def _read_checksums(database: sqlite3.Connection) -> dict[str, int]:
    exists = database.execute("SELECT 1 FROM sqlite_schema WHERE name = 'checksums'").fetchone()
    return dict(database.execute("SELECT name, checksum FROM checksums")) if exists else {}


def _compute_checksum(database: sqlite3.Connection, table: str) -> int:
    checksum = 0
    with _undecoded_text(database):
        cursor = database.execute(f'SELECT * FROM "{table}" NOT INDEXED')
        while rows := cursor.fetchmany(BATCH_ROW_COUNT):
            checksum = zlib.crc32(msgpack.encode(rows), checksum)
    return checksum


@contextmanager
def _undecoded_text(database: sqlite3.Connection) -> Iterator[None]:
    database.text_factory = bytes
    try:
        yield
    finally:
        database.text_factory = str


def _contains_zeroed_text(database: sqlite3.Connection, table: str) -> bool:
    """Detect a zeroed sector inside one long value, which leaves the structure of its page valid."""
    conditions = [
        f"""(typeof("{column}") = 'text' AND instr(CAST("{column}" AS BLOB), zeroblob({MIN_ZERO_RUN_BYTES})))"""
        for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])
    ]
    return bool(database.execute(f'SELECT 1 FROM "{table}" WHERE {" OR ".join(conditions)} LIMIT 1').fetchone())
