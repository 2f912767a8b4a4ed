"""`formats/N*.zip` is a small survey of staged scenes, with its tables, as the release of format N wrote it."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from samples import tables
from staging import post

import wayside
from wayside.inventory.opening import FORMAT_VERSION, open_survey

FORMATS = Path(__file__).parent / "formats"
OLDER = ["1", "2", "3", "3-pruned", "4", "5"]


@pytest.fixture(autouse=True)
def skip_blurring(monkeypatch):
    """It would load the network. `test_pictures.py` tests it."""
    monkeypatch.setattr("wayside.outputs.writing.blur_queued_pictures", lambda *_: None)


def unpacked(name, folder):
    shutil.unpack_archive(FORMATS / f"{name}.zip", folder)
    return folder


def as_they_were(survey, before, *left_out):
    """The tables in the columns that they had. Format 3 wrote a person's confidence as 1, and now it is 1.0."""
    return [
        [{name: row[name].removesuffix(".0") for name in old[0] if name not in left_out} for row in rows]
        for rows, old in zip(tables(survey) if isinstance(survey, Path) else survey, before, strict=True)
    ]


def test_every_format_has_a_sample():
    assert {path.stem[0] for path in FORMATS.iterdir()} == {str(each) for each in range(1, FORMAT_VERSION + 1)}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "3-pruned")) for name in [*OLDER, "6"]]
)
def test_a_survey_of_every_format_opens_whole_and_is_decided_alike(tmp_path, name):
    before = tables(survey := unpacked(name, tmp_path / "survey"))
    pictures, stored = set(survey.rglob("*.jpg")), (survey / "survey.sqlite").read_bytes()
    assert [row["asset_id"] for row in wayside.open(survey).assets] == [row["asset_id"] for row in before[0]]
    assert (survey / "survey.sqlite").read_bytes() == stored

    wayside.export(survey, tmp_path / "out.csv")
    assert as_they_were(survey, before) == as_they_were(before, before)
    assert [path.read_bytes() for path in survey.glob("survey.format*")] == [stored] * (name in OLDER)
    assert all((survey / row["picture"]).is_file() for row in tables(survey)[1])
    assert not pictures or all(path.exists() for path in pictures)
    with closing(sqlite3.connect(survey / "survey.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)

    faulty = {row["asset_id"] for row in before[0] if row["status"] in ("missing", "leaning")}
    assert {row["asset_id"] for row in wayside.open(survey).defects if not row["verified"]} == faulty

    wayside.audit([], survey)
    judged = [[row for row in rows if row["asset_id"] != "A00005" or name != "3-pruned"] for rows in tables(survey)]
    waiting = [[row for row in rows if row["asset_id"] != "A00005" or name != "3-pruned"] for rows in before]
    assert as_they_were(judged, before) == as_they_were(waiting, before)


def test_a_migrated_survey_goes_on_with_its_ids_jobs_and_corrections(staged_drives, tmp_path):
    """Its first post is missing and ordered, its second leans, its fourth is rejected, and its fifth was added."""
    survey = unpacked("3-pruned", tmp_path / "survey")
    whole = [post(4, 25), post(4, 35), post(4, 45), post(-4, 52), replace(post(-4, 30), detected=False)]
    wayside.audit([], survey)
    before = tables(survey)
    *_, video = staged_drives(*[whole] * 5)
    assets = wayside.audit([video], survey).assets
    assert [(a.asset_id, a.status, a.job, a.review, a.road, round(a.chainage_m)) for a in assets] == [
        ("A00001", "ok", "repaired", None, "day0", 25),
        ("A00005", "ok", None, "added", "day0", 30),
        ("A00002", "ok", None, None, "day0", 35),
        ("A00003", "ok", None, "corrected", "day0", 45),
    ]
    wayside.change_drives(survey, remove=["day4"])
    assert tables(survey) == before


def test_a_lost_digest_does_not_stop_the_migration(tmp_path):
    before = tables(survey := unpacked("3", tmp_path))
    (survey / "digests" / "day1.zip").write_bytes(b"damaged")
    wayside.audit([], survey)
    assert as_they_were(survey, before) == as_they_were(before, before)


@pytest.mark.parametrize("fate", ["lost", "garbled"])
def test_assets_are_known_again_after_a_migration_without_digests(staged_drives, tmp_path, fate):
    for path in (survey := unpacked("3-pruned", tmp_path / "survey")).glob("digests/*.zip"):
        data = path.read_bytes()
        path.write_bytes(data[: len(data) // 2] + (bytes(64) + data[len(data) // 2 + 64 :]) * (fate == "garbled"))
    *_, video = staged_drives(*[[post(4, 25), post(4, 35), post(4, 45), post(-4, 52), post(-4, 30)]] * 5)
    assets = wayside.audit([video], survey).assets
    assert sorted((a.asset_id, a.status) for a in assets) == [(f"A0000{number}", "ok") for number in (1, 2, 3, 5)]


def test_a_migration_that_fails_leaves_the_survey_as_it_was(tmp_path, monkeypatch):
    stored = (unpacked("3", tmp_path) / "survey.sqlite").read_bytes()
    monkeypatch.setattr("wayside.inventory.migration._migrate_assets", lambda *_: tmp_path.write_text(""))
    with pytest.raises(wayside.InputError, match="cannot be written"), open_survey(tmp_path):
        pass
    assert (tmp_path / "survey.sqlite").read_bytes() == stored


@pytest.mark.parametrize("drive_index", [0, 1])
def test_a_drive_is_removed_from_a_survey_whose_freed_stretches_have_no_outline(tmp_path, drive_index):
    survey = unpacked("3-pruned", tmp_path / "survey")
    names = [row["drive"] for row in wayside.open(survey).drives]
    wayside.change_drives(survey, remove=[names.pop(drive_index)])
    assert [row["drive"] for row in wayside.open(survey).drives] == names
