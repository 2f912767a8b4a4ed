"""`explain`, `drives` and `wayside.open`."""

from datetime import timedelta

import pytest
from samples import NOON, tables
from staging import post

import wayside
from wayside.app.state import ReviewState
from wayside.core.findings import EvidenceFrame
from wayside.inventory.corrections import Action
from wayside.inventory.drives import Clock, StoredDrive
from wayside.inventory.opening import open_survey


@pytest.fixture
def survey(staged_drives, tmp_path):
    wayside.audit(staged_drives([post(4, 35), post(4, 50)], [post(4, 50)]), tmp_path / "survey")
    return tmp_path / "survey"


def test_explain_gives_each_passs_measurements_and_rule(run, survey):
    with open_survey(survey) as store:
        ReviewState(store).correct("A00001", Action.VERDICT, "leaning", ("day0", 1))
    status, said = run("explain", survey, "a1", out=True)
    assert status == 0 and said.startswith(
        "A00001: post on the right, 35 m along day0. Status: missing since 2025-05-12"
    )
    for text in ("Rule sighted:", "Set to leaning in review.", "Compared with day0: registration 0.50", "silent in 5"):
        assert text in said
    assert f"{survey / tables(survey)[1][1]['picture']}" in said.partition("Rule place_empty:")[2]
    assert run("explain", survey, "A00009") == (
        2,
        "A00009: is not an asset of this survey. Give an asset_id or a register_id from assets.csv.\n",
    )


def test_drives_are_listed_renamed_and_removed(run, survey):
    assert (
        run("drives", survey, "--rename", "day0=km=1 [b]")[0]
        == run("drives", survey, "--rename", "km=1 [b]=N-340")[0]
        == 0
    )
    lines = run("drives", survey, "--remove", "day1", out=True)[1].splitlines()
    assert lines[0] == "Removed day1. Assets that left: 0."
    assert lines[2].split() == ["N-340", "2025-05-05", "12:00", "1", "0.06", "100%"]
    assert [(row["road"], row["status"]) for row in tables(survey)[0]] == [("N-340", "new")] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--remove day0 --remove day9", "day9: is not a drive"),
        ("--rename day0=day1", "is the name of another drive"),
        ("--rename day0=", "cannot be a drive's name"),
        ("--rename day0", "OLD=NEW"),
        ("--remove day0 --rename day0=x", "both removed and renamed"),
    ],
)
def test_a_slip_changes_no_drive(run, survey, options, message):
    before = tables(survey)
    status, said = run("drives", survey, *options.split())
    assert (status, tables(survey)) == (2, before) and message in said and len(wayside.open(survey).drives) == 2


def test_open_gives_the_tables_beside_a_writer_and_changes_nothing(survey):
    with open_survey(survey) as store:
        ReviewState(store).correct("A00002", Action.NOTE, "=By the gate", None)
        before = {path: path.stat().st_mtime_ns for path in survey.rglob("*")}
        opened = wayside.open(survey)
        assert [(row["status"], row["note"]) for row in opened.assets] == [("missing", None), ("ok", "=By the gate")]
        as_text = [
            {name: "" if cell is None else str(cell) for name, cell in row.items()} for row in opened.observations
        ]
        assert as_text == tables(survey)[1] and as_text[1]["recorded"] == "2025-05-12T12:00:01Z"
        assert opened.coverage and opened.gaps == opened.register == opened.withdrawn == []
        assert {path: path.stat().st_mtime_ns for path in survey.rglob("*")} == before
    with pytest.raises(wayside.InputError, match="is not a survey"):
        wayside.open(survey.parent)


def test_the_tables_are_ready_for_pandas_and_geopandas(survey):
    geopandas, opened = pytest.importorskip("geopandas"), wayside.open(survey)
    import pandas

    assets = geopandas.GeoDataFrame.from_features(opened.assets, crs=4326)
    assert assets.geometry.y.tolist() == assets.lat.tolist() == [row["lat"] for row in opened.assets]
    assert pandas.DataFrame(opened.observations).verdict.value_counts().to_dict() == {"present": 3, "missing": 1}


@pytest.mark.parametrize(("clock", "seconds"), [(Clock(), 2), (Clock({"b.mp4": 600}), 602), (Clock(rate=30), 60)])
def test_the_time_of_the_evidence_counts_chapters_and_a_time_lapse(clock, seconds):
    drive = StoredDrive(1, "a", None, NOON, True, (), clock)
    assert drive.time_of(EvidenceFrame("", 0, "b.mp4", 20, 2, (0, 0, 1, 1))) == NOON + timedelta(seconds=seconds)
