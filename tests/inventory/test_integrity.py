"""A damaged database is detected before anything is written, and `check` and `backup`."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from samples import tables
from staging import post

import wayside
from wayside.app.state import ReviewState
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey
from wayside.inventory.snapshots import MAX_SNAPSHOT_COUNT, list_snapshots

POSTS = [post(4, 35), post(4, 50)]
SECTOR_BYTES = 512


@pytest.fixture
def survey(staged_drives, tmp_path):
    """A00001 is missing, and has an order, a crew's report and a note that is longer than a database page."""
    rows = "".join(f"H{index},post,{50 + index / 100},8.1\n" for index in range(60))
    (register := tmp_path / "register.csv").write_text(f"id,kind,lat,lon\n{rows}")
    directory = tmp_path / "survey"
    wayside.audit(staged_drives(POSTS, POSTS[1:]), directory, settings=wayside.Settings(register=register))
    with open_survey(directory) as store:
        ReviewState(store).correct("A00001", Action.ORDER, "", None)
        ReviewState(store).correct("A00001", Action.NOTE, "long note " * 2000, None)
    (crew_list := tmp_path / "list.csv").write_text("defect_id,done,date\nA00001/2025-05-12,yes,2025-05-14\n")
    wayside.record_done(directory, crew_list)
    return directory


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("[!.]*") if path.is_file()}


def overwrite_bytes(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def zero_last_sector(path, table):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT rootpage * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
        (page_end,) = database.execute(query, [table]).fetchone()
    overwrite_bytes(path, page_end - SECTOR_BYTES, bytes(SECTOR_BYTES))


@pytest.mark.parametrize("damage", ["corrections", "crew", "register", "evidence", "long text", "one byte", "header"])
def test_damage_stops_every_command_and_the_named_snapshot_restores_the_survey(survey, run, damage):
    path, expected = survey / "survey.sqlite", tables(survey)
    if damage == "long text":
        overwrite_bytes(path, path.read_bytes().index(b"long note " * 200) + 100, bytes(SECTOR_BYTES))
    elif damage == "one byte":
        overwrite_bytes(path, path.read_bytes().index(b"done2025-05-14") + 13, b"9")
    elif damage == "header":
        overwrite_bytes(path, 0, bytes(SECTOR_BYTES))
    else:
        zero_last_sector(path, damage)
    files, snapshot = read_files(survey), list_snapshots(survey)[0]
    for command in (
        ["audit", "-o", survey],
        ["drives", survey, "--rename", "day0=first"],
        ["export", survey, "-o", survey / "out.csv"],
        ["backup", survey, "-o", survey / "out.zip"],
        ["check", survey],
    ):
        status, message = run(*command)
        assert status == 2 and "is damaged" in message and str(snapshot) in message
    assert read_files(survey) == files

    shutil.copyfile(snapshot, path)
    wayside.audit([], survey)
    assert tables(survey) == expected and wayside.open(survey).defects[0]["state"] == "done"


def test_snapshots_rotate_and_a_damaged_one_is_not_recommended(survey):
    for _ in range(MAX_SNAPSHOT_COUNT):
        wayside.audit([], survey)
    newest, previous, *_ = snapshots = list_snapshots(survey)
    assert len(snapshots) == MAX_SNAPSHOT_COUNT
    zero_last_sector(newest, "crew")
    (survey / "survey.sqlite").unlink()
    with pytest.raises(wayside.InputError, match=f"is missing.*{previous.name}"):
        wayside.audit([], survey)


def test_a_change_made_with_sql_is_not_damage(survey):
    with closing(sqlite3.connect(survey / "survey.sqlite")) as database, database:
        database.execute("UPDATE crew SET remark = 'By hand'")
    assert wayside.check(survey) == []


def test_a_damaged_survey_of_an_older_format_is_not_migrated(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "formats" / "5.zip", tmp_path)
    zero_last_sector(tmp_path / "survey.sqlite", "assets")
    files = read_files(tmp_path)
    with pytest.raises(wayside.InputError, match="is damaged"):
        wayside.audit([], tmp_path)
    assert read_files(tmp_path) == files


def test_check_names_each_missing_or_damaged_file_and_changes_nothing(survey, run):
    assert run("check", survey, out=True) == (0, f"{survey} is sound.\n")
    patterns = "digests/*.zip", "evidence/*/*.jpg", "whole/*.jpg", "proof/*/*.jpg"
    missing, damaged = ([sorted(survey.glob(pattern))[index] for pattern in patterns] for index in (0, -1))
    for path in missing:
        path.unlink()
    for path in damaged:
        overwrite_bytes(path, path.stat().st_size // 2, b"\x55" * 64)
    files = read_files(survey)
    expected = dict.fromkeys(missing, "is missing") | dict.fromkeys(damaged, "is damaged")
    assert {problem.source: problem.cause for problem in wayside.check(survey)} == expected
    assert run("check", survey)[0] == 2 and read_files(survey) == files


def test_an_unpacked_backup_finds_a_later_loss(survey, staged_drives, tmp_path, run):
    with open_survey(survey) as store:
        ReviewState(store).correct("A00002", Action.NOTE, "Not yet filed", None)
    (survey / "footage.mp4").write_bytes(b"not part of the survey")
    assert run("backup", survey, "-o", "backup.zip")[0] == 0
    shutil.unpack_archive(tmp_path / "backup.zip", restored := tmp_path / "restored")
    names = {path.relative_to(survey) for path in read_files(survey) if path.parent.name != "snapshots"}
    assert {path.relative_to(restored) for path in read_files(restored)} == names - {Path("footage.mp4")}
    assert wayside.check(restored) == [] and tables(restored) == tables(survey)
    asset = wayside.audit(staged_drives(POSTS[:1]), restored).assets[1]
    assert (asset.status, asset.note) == ("missing", "Not yet filed")


def test_a_backup_overwrites_nothing_unasked_and_needs_the_lock(survey, tmp_path):
    (archive := tmp_path / "backup.zip").write_text("last week's")
    for path, message in ((archive, "exists"), (tmp_path / "a.csv", "ZIP"), (survey / "proof/a.zip", "own files")):
        with pytest.raises(wayside.InputError, match=message):
            wayside.backup(survey, path)
    with open_survey(survey), pytest.raises(wayside.InputError, match="in use"):
        wayside.backup(survey, archive, overwrite=True)
    assert archive.read_text() == "last week's"
    file_count = wayside.backup(survey, archive, overwrite=True)
    with ZipFile(archive) as opened:
        assert len(opened.namelist()) == file_count


def test_frames_kept_counts_only_digests_that_exist(survey):
    first = wayside.audit([], survey).passes[0].stretches[0]
    (survey / "digests" / f"{first}.zip").unlink()
    assert [row["frames_kept"] for row in wayside.open(survey).drives] == [0, 1]
