"""What stays when a drive is removed, and the preview of what does not."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from samples import tables
from staging import post

import wayside
from wayside.app.state import ReviewState
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey

POSTS = FIRST, SECOND, THIRD = [post(4, 22), post(4, 35), post(4, 50)]


@pytest.fixture
def survey(tmp_path):
    return tmp_path / "survey"


def order_and_report(survey, asset_id):
    with open_survey(survey) as store:
        ReviewState(store).correct(asset_id, Action.ORDER, "", None)
    (defect,) = wayside.open(survey).defects
    (crew_list := survey.parent / "list.csv").write_text(f"defect_id,done,date\n{defect['defect_id']},yes,2025-05-14\n")
    wayside.record_done(survey, crew_list)


def test_an_asset_that_the_other_drive_found_present_stays_and_is_still_audited(staged_drives, survey):
    before = wayside.audit(staged_drives(POSTS, [FIRST, replace(SECOND, detected=False), THIRD]), survey)
    assert wayside.change_drives(survey, remove=["day0"]) == []
    expected = [(row.asset_id, "present", row.reason) for row in before.observations if row.drive == "day1"]
    assert [(row.asset_id, row.verdict, row.reason) for row in wayside.audit([], survey).observations] == expected
    assets = wayside.audit(staged_drives(POSTS), survey).assets
    assert [(asset.asset_id, asset.status) for asset in assets] == [(f"A0000{n}", "ok") for n in (1, 2, 3)]
    assert wayside.audit(staged_drives([FIRST, THIRD]), survey).assets[1].status == "missing"


def test_an_order_is_withdrawn_with_the_only_drive_that_showed_its_fault(staged_drives, survey):
    wayside.audit(staged_drives(POSTS, [FIRST, THIRD]), survey)
    with open_survey(survey) as store:
        ReviewState(store).correct("A00002", Action.ORDER, "", None)
    assert wayside.preview_removal(survey, ["day1"]).orders == ("A00002/2025-05-12",)
    wayside.change_drives(survey, remove=["day1"])
    assert [(row["status"], row["job"]) for row in tables(survey)[0]] == [("new", "")] * 3


def test_a_dry_run_states_every_loss_and_changes_nothing(staged_drives, survey, run):
    wayside.audit(staged_drives(POSTS, [FIRST, THIRD]), survey)
    with open_survey(survey) as store:
        ReviewState(store).correct("A00003", Action.VERDICT, "hidden", ("day0", 1))
    order_and_report(survey, "A00002")
    files = {path: path.read_bytes() for path in survey.rglob("*.*") if path.is_file()}
    assert run("drives", survey, "--remove", "day0", "--dry-run", out=True)[1].splitlines() == [
        "Verdicts that are deleted, with their pictures: 3.",
        "Assets that leave: 1 (A00002).",
        "Defects that leave: 1 (A00002/2025-05-12).",
        "Orders that are withdrawn: 1 (A00002/2025-05-12).",
        "Crews' reports that leave: 1 (A00002/2025-05-12).",
        "Corrected verdicts that lapse: 1 (A00003).",
        "Nothing was changed.",
    ]
    assert {path: path.read_bytes() for path in survey.rglob("*.*") if path.is_file()} == files
    assert wayside.change_drives(survey, remove=["day0"]) == ["A00002"] and not wayside.open(survey).defects


def test_a_registered_defect_keeps_its_dates_if_the_other_drive_shows_its_place_empty(staged_drives, survey, tmp_path):
    positions = to_lat_lon(np.array([(each.east, each.north) for each in POSTS], float), (50, 8))
    rows = "".join(f"H{index},post,{lat},{lon}\n" for index, (lat, lon) in enumerate(positions, 1))
    (register := tmp_path / "register.csv").write_text(f"id,kind,lat,lon\n{rows}")
    wayside.audit(staged_drives(POSTS, [FIRST, THIRD]), survey, settings=wayside.Settings(register=register))
    order_and_report(survey, "A00002")
    (before,), pictures = wayside.open(survey).defects, set(survey.rglob("*.jpg"))
    preview = wayside.preview_removal(survey, ["day0"])
    assert (preview.assets, preview.defects, set(survey.rglob("*.jpg"))) == (("A00002",), (), pictures)
    wayside.change_drives(survey, remove=["day0"])
    assert [(row["defect_id"], row["ordered"], row["done"]) for row in wayside.open(survey).defects] == [
        ("H2/2025-05-12", before["ordered"], date(2025, 5, 14))
    ]
