"""Copying aside a survey's table that a user has edited, before it is overwritten."""

import hashlib
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import DecodeError, json, msgpack

from wayside.core.files import replacing, unwritable, write_bytes
from wayside.inventory.snapshots import copy_database

EDITABLE_FILES = ("assets.csv", "observations.csv", "assets.gpkg")
HASH_FILE, EDITS_DIRECTORY = ".outputs.json", "edited"
BEING_WRITTEN = ""  # In place of a hash, so that a kill does not make the new file look edited.
log = logging.getLogger("wayside")


@contextmanager
def preserving_edits(path: Path) -> Iterator[None]:
    """Wrap the writing of `path`. If it differs from what was last written, it is first copied to `edited/`."""
    if path.name not in EDITABLE_FILES:
        yield
        return
    hashes = _read_hashes(path.parent)
    try:
        actual = _hash_content(path) if path.is_file() else BEING_WRITTEN
        expected = hashes.get(path.name)  # None if an earlier release wrote the file.
        if actual and expected and actual != expected:
            copy_path = path.parent / EDITS_DIRECTORY / f"{path.stem}-{actual[:8]}{path.suffix}"
            _copy_table(path, copy_path)
            log.warning("%s was edited, and is written again. The edited file is kept as %s.", path.name, copy_path)
        elif actual and expected is None and path.suffix == ".gpkg":
            _copy_table(path, copy_path := path.with_name(f"{path.stem}.before-upgrade-{actual[:8]}{path.suffix}"))
            log.info("In case it was edited, the earlier %s is kept as %s.", path.name, copy_path)
        write_bytes(path.parent / HASH_FILE, json.encode(hashes | {path.name: BEING_WRITTEN}))
        try:
            yield
            actual = _hash_content(path)
        finally:  # After a failure the old file is still there, and is probably open in an editor.
            write_bytes(path.parent / HASH_FILE, json.encode(hashes | {path.name: actual}))
    except (OSError, sqlite3.OperationalError) as error:
        raise unwritable(path, error) from error


def list_edited_copies(survey_directory: Path) -> list[Path]:
    return sorted((survey_directory / EDITS_DIRECTORY).glob("[!.]*"))


def _read_hashes(survey_directory: Path) -> dict[str, str]:
    try:
        return json.decode((survey_directory / HASH_FILE).read_bytes(), type=dict[str, str])
    except FileNotFoundError, DecodeError:
        return {}


def _hash_content(path: Path) -> str:
    if path.suffix == ".gpkg" and (rows_hash := _hash_geopackage(path)):
        return rows_hash
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_geopackage(path: Path) -> str | None:
    """Hash the layers' columns and rows, since a GIS changes the file's bytes by opening it. None if it is damaged."""
    query = (
        "SELECT name FROM sqlite_schema WHERE type = 'table'"
        " AND name NOT GLOB 'gpkg_*' AND name NOT GLOB 'rtree_*' AND name NOT GLOB 'sqlite_*' ORDER BY name"
    )
    digest = hashlib.sha256()
    try:
        with closing(sqlite3.connect(path)) as database:
            for (table,) in database.execute(query).fetchall():
                cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                digest.update(msgpack.encode((table, cursor.description, cursor.fetchall())))
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return None
    return digest.hexdigest()


def _copy_table(path: Path, copy_path: Path) -> None:
    with replacing(copy_path) as temporary_path:
        if path.suffix == ".gpkg" and _hash_geopackage(path):  # The edit may still be in its write-ahead log.
            with closing(sqlite3.connect(path)) as database:
                copy_database(database, temporary_path)
        else:
            shutil.copyfile(path, temporary_path)
