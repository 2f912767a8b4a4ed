"""The asset types that are in the contract."""

import json
from dataclasses import replace

import pytest
from staging import post, staged_road

import wayside
from wayside import InputError, Layer, Selection, Settings, Status
from wayside.app.patches import patch
from wayside.app.state import ReviewState
from wayside.core.tables import write_csv
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey
from wayside.outputs.report.page_data import BOARD, COLUMNS

DELINEATOR, CONE, DOUBTFUL, UNTYPED = "A00001", "A00002", "A00003", "A00004"
TYPE_PROBABILITIES = [{"delineator": 0.97}, {"other": 0.97}, {"other": 0.7, "delineator": 0.3}, {}, {}, {}]


@pytest.fixture
def survey(staged_drives, tmp_path):
    """The first four of the posts with `TYPE_PROBABILITIES` are missing in the second week."""
    remaining = [post(4, 52), post(-4, 58)]
    submap = staged_road(post(4, 24), post(-4, 31), post(4, 38), post(-4, 45), *remaining)
    tracks = sorted(submap.sightings, key=lambda track: track.shape.foot[1])
    typed = tuple(replace(track, looks=each) for track, each in zip(tracks, TYPE_PROBABILITIES, strict=True))
    wayside.audit(staged_drives(replace(submap, sightings=typed), remaining), tmp_path / "survey")
    return tmp_path / "survey"


def list_contract_assets(survey):
    """Return the ids of the assets with a defect, which must also be the jobs and the review queue."""
    asset_ids = [row["asset_id"] for row in wayside.open(survey).defects]
    board_rows = json.loads((survey / BOARD).read_text(encoding="utf-8"))["assets"]
    assert [row[0] for row in board_rows if row[COLUMNS.index("news")]] == asset_ids
    selection = Selection((Status.MISSING,), layer=Layer.JOBS)
    assert wayside.export(survey, survey.parent / "jobs.csv", selection, overwrite=True) == len(asset_ids)
    return asset_ids


def test_only_an_asset_that_is_certainly_of_another_type_is_excluded(survey, run):
    assert list_contract_assets(survey) == [DELINEATOR, CONE, DOUBTFUL, UNTYPED]
    status, output = run("audit", "-o", survey, "--types", "delineator,sign", out=True)
    assert status == 0 and "Outside the contract: 1 other (1 with a fault)." in " ".join(output.split())
    assert list_contract_assets(survey) == [DELINEATOR, DOUBTFUL, UNTYPED]
    assert sum(row["required"] for row in wayside.open(survey).indicators) == 5
    with pytest.raises(InputError, match="A00002 is of the type other, which is not in the contract"):
        wayside.report_fault(survey, CONE, "damaged", "2025-05-06")
    with open_survey(survey) as store:
        for asset_id, asset_type in ((CONE, "delineator"), (DOUBTFUL, "other")):
            ReviewState(store).correct(asset_id, Action.TYPE, asset_type, None)
    wayside.audit([], survey)
    assert [row["asset_id"] for row in wayside.open(survey).defects] == [DELINEATOR, CONE, UNTYPED]


def test_the_register_gives_the_default_and_its_type_outranks_the_cameras(survey, tmp_path):
    positions = {row["asset_id"]: (row["lat"], row["lon"]) for row in wayside.open(survey).assets}

    def import_register(*rows, **settings):
        rows = [(f"R-{asset_id}", asset_type, *positions[asset_id]) for asset_id, asset_type in rows]
        write_csv(tmp_path / "register.csv", ("id", "type", "lat", "lon"), rows)
        wayside.audit([], survey, settings=Settings(register=tmp_path / "register.csv", **settings))
        return list_contract_assets(survey)

    assert import_register((DELINEATOR, "delineator")) == [DELINEATOR, DOUBTFUL, UNTYPED]
    with open_survey(survey) as store:
        (row,) = patch(ReviewState(store), [], [CONE], [])["rows"]
    assert row[COLUMNS.index("excluded")]
    rows = (DELINEATOR, "bollard"), (CONE, "delineator")
    assert import_register(*rows) == [DELINEATOR, CONE, DOUBTFUL, UNTYPED]
    assert import_register(*rows, types="delineator") == [CONE, DOUBTFUL, UNTYPED]
