"""Files that a user has edited or holds open."""

import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from staging import post

import wayside


@pytest.fixture
def survey(staged_drives, tmp_path):
    wayside.audit(staged_drives([post(4, 35), post(4, 50)]), tmp_path / "survey")
    return tmp_path / "survey"


def open_in_gis(path):
    database = sqlite3.connect(path)
    database.execute("PRAGMA journal_mode = wal")
    for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
        database.create_function(name, 1, lambda _: 0)
    return closing(database)


def read_first_asset(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT road, note FROM assets").fetchone()


def fail_replacing(monkeypatch, locked_path):
    """Like Windows, refuse to replace or move a file that another program has open."""
    replace = os.replace

    def replace_unless_locked(source, target):
        if locked_path in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_locked)


@pytest.mark.parametrize("is_still_open", [False, True])
def test_an_edited_geopackage_is_kept_and_the_user_is_told(survey, run, is_still_open):
    with open_in_gis(survey / "assets.gpkg") as database:
        with database:
            database.execute("UPDATE assets SET note = 'mine'")
        if not is_still_open:
            database.close()
        status, message = run("drives", survey, "--rename", "day0=first")
    wayside.audit([], survey)
    (copy_path,) = survey.glob("edited/*")
    assert status == 0 and str(copy_path) in message
    assert (read_first_asset(copy_path), read_first_asset(survey / "assets.gpkg")) == (
        ("day0", "mine"),
        ("first", None),
    )


def test_a_geopackage_that_was_only_opened_is_not_copied(survey):
    with open_in_gis(survey / "assets.gpkg"):
        pass
    wayside.audit([], survey)
    assert list(survey.rglob("*.gpkg")) == [survey / "assets.gpkg"]


def test_a_csv_that_is_saved_after_a_failed_write_is_kept(survey, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(wayside.InputError, match="The drives are changed"):
        fail_replacing(patch, survey / "assets.csv")
        wayside.change_drives(survey, rename={"day0": "first"})
    (survey / "assets.csv").write_text("saved in Excel")
    wayside.audit([], survey)
    assert [path.read_text() for path in survey.glob("edited/*")] == ["saved in Excel"]


@pytest.mark.parametrize("suffix", [".shp", ".dbf", ".qml"])
def test_a_locked_part_of_a_shapefile_leaves_the_old_set(survey, staged_drives, tmp_path, monkeypatch, suffix):
    wayside.export(survey, path := tmp_path / "out" / "assets.shp")
    path.with_suffix(".qix").write_text("index")
    path.with_suffix(".cpg").unlink()
    expected = {part: part.read_bytes() for part in path.parent.iterdir()}
    wayside.audit(staged_drives([post(4, 35), post(4, 50), post(-4, 42)]), survey)
    fail_replacing(monkeypatch, path.with_suffix(suffix))
    with pytest.raises(wayside.InputError, match="cannot be written"):
        wayside.export(survey, path, overwrite=True)
    assert {part: part.read_bytes() for part in path.parent.iterdir()} == expected
