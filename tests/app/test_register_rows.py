"""Reviewing a register row that has no asset: by command, in Python and in the browser."""

import json
from datetime import date

import numpy as np
import pytest
from browsing import click, require_usable, shows, wait_for_asset
from playwright.sync_api import expect
from samples import read_table
from staging import post, staged_road

import wayside
from wayside import InputError, Layer, Selection, Settings
from wayside.core.geodesy import to_lat_lon
from wayside.core.tables import write_csv
from wayside.outputs.report import page_data

POSTS = [post(4, 20), post(4, 75), post(-4, 30)]
# The position of EMPTY is in clear view, that of FAR is too far aside, and no pass goes by UNDRIVEN.
EMPTY, FAR, UNDRIVEN = "R-1", "R/2 <b>&#?", "R-3"
ROW_POSITIONS = {EMPTY: (4, 48), FAR: (-13, 50), UNDRIVEN: (4, 900)}
COLUMNS = "defect_id", "state", "verified", "source", "verified_by"


@pytest.fixture
def survey(staged_drives, tmp_path):
    """Driven on 2025-05-05 and 2025-05-12."""
    positions = {f"P-{index}": (each.east, each.north) for index, each in enumerate(POSTS)} | ROW_POSITIONS
    lat_lons = to_lat_lon(np.array(list(positions.values()), float), staged_road(*POSTS).origin).tolist()
    rows = [(name, "delineator", *lat_lon) for name, lat_lon in zip(positions, lat_lons, strict=True)]
    write_csv(tmp_path / "register.csv", ("id", "type", "lat", "lon"), rows)
    wayside.audit(
        staged_drives(POSTS, POSTS), tmp_path / "survey", settings=Settings(register=tmp_path / "register.csv")
    )
    return tmp_path / "survey"


def export_rows(survey, columns, **selection):
    wayside.export(survey, path := survey.parent / "export.csv", Selection(**selection), overwrite=True)
    return [tuple(row[name] for name in columns) for row in read_table(path)]


def list_defects(survey, **selection):
    return export_rows(survey, COLUMNS, layer=Layer.DEFECTS, **selection)


def count_may(survey, **selection):
    """Return required, in_place and not_seen for May 2025."""
    rows = export_rows(survey, ("required", "in_place", "not_seen"), month="2025-05", **selection)
    return np.array(rows, int).sum(0).tolist()


def test_statements_feed_defects_and_indicators(survey, run):
    camera_defect = (f"{EMPTY}/2025-05-05", "open", "", "camera", "")
    assert (list_defects(survey), count_may(survey)) == ([camera_defect], [6, 3, 2])

    assert run("row", survey, UNDRIVEN.lower(), "missing", "--date", "14 May 2025")[0] == 0
    wayside.review_row(survey, FAR, "present", date(2025, 5, 20))
    person_defect = (f"{UNDRIVEN}/2025-05-14", "open", "", "person", "")
    assert (list_defects(survey), count_may(survey)) == ([camera_defect, person_defect], [6, 4, 0])
    assert count_may(survey, as_of=date(2025, 5, 13)) == [6, 3, 2]
    assert sorted(export_rows(survey, ["register_id"], layer=Layer.JOBS)) == [(EMPTY,), (UNDRIVEN,)]

    wayside.review_row(survey, EMPTY, "present", "2025-05-25")
    wayside.review_row(survey, UNDRIVEN, "No such asset", "2025-05-28")
    assert list_defects(survey) == [
        (f"{EMPTY}/2025-05-05", "verified", "2025-05-25", "camera", "person"),
        (f"{UNDRIVEN}/2025-05-14", "retired", "", "person", ""),
    ]
    assert count_may(survey) == [5, 5, 0]
    assert list_defects(survey, as_of=date(2025, 5, 24)) == [camera_defect, person_defect]
    lines = export_rows(survey, ("register_id", "outcome", "status"), layer=Layer.REGISTER)
    assert lines[3:] == [(EMPTY, "matched", "ok"), (FAR, "matched", "ok"), (UNDRIVEN, "not_on_road", "retired")]


def test_present_on_the_day_of_a_pass_withdraws_its_false_fault_but_not_a_later_one(survey, staged_drives):
    wayside.review_row(survey, EMPTY, "present", "2025-05-12")
    assert (list_defects(survey), count_may(survey)) == ([], [6, 4, 2])
    wayside.audit(staged_drives(POSTS), survey)
    assert (list_defects(survey), count_may(survey)) == ([(f"{EMPTY}/2025-05-19", "open", "", "camera", "")], [6, 3, 2])
    wayside.review_row(survey, EMPTY, "unseen", "2025-05-12")
    assert list_defects(survey) == [(f"{EMPTY}/2025-05-05", "open", "", "camera", "")]


def test_statements_hold_once_the_row_has_an_asset(survey, staged_drives):
    wayside.review_row(survey, EMPTY, "present", "2025-05-13")
    wayside.review_row(survey, EMPTY, "missing", "2025-05-15")
    wayside.audit(staged_drives(*[[*POSTS, post(*ROW_POSITIONS[EMPTY])]] * 2), survey)
    assert list_defects(survey) == [
        (f"{EMPTY}/2025-05-05", "verified", "2025-05-13", "camera", "person"),
        (f"{EMPTY}/2025-05-15", "verified", "2025-05-19", "person", "camera"),
    ]


def test_a_statement_about_the_past_leaves_the_finding_in_the_queue(survey):
    for day, expected in (("2025-05-06", True), ("2025-05-12", False)):
        wayside.review_row(survey, EMPTY, "missing", day)
        rows = {row[0]: row for row in json.loads((survey / page_data.BOARD).read_bytes())["assets"]}
        assert rows[f"register:{EMPTY}"][page_data.COLUMNS.index("news")] is expected


def test_an_invalid_statement_is_refused_and_changes_nothing(survey):
    stored = (survey / "survey.sqlite").read_bytes()
    cases = [
        ("R-9", "present", "2025-05-13", "'R-9' is no asset or register id"),
        ("P-0", "missing", "2025-05-13", "is the asset A0000"),
        (EMPTY, "leaning", "2025-05-13", "cannot be 'leaning'"),
        (EMPTY, "present", "06/05/2025", "may be 2025-05-06 or 2025-06-05"),
        (EMPTY, "present", "2095-05-13", "lies in the future"),
        (EMPTY, "present", "2015-05-13", "days from the nearest drive"),
        (EMPTY, "unseen", "2025-05-13", "has no statement of 2025-05-13"),
    ]
    for *arguments, message in cases:
        with pytest.raises(InputError, match=message):
            wayside.review_row(survey, *arguments)
    assert (survey / "survey.sqlite").read_bytes() == stored


def test_a_row_is_found_shown_and_judged_in_the_browser(survey, page, serve):
    def state(key, day, expected_message):
        page.keyboard.press(key)
        expect(page.get_by_label("Date")).to_have_value("2025-05-12")
        page.get_by_label("Date").fill(day)
        page.keyboard.press("Enter")
        shows(page, expected_message)

    address = serve(survey)
    page.goto(f"{address}#/assets")
    expect(page.locator("#queue li")).to_contain_text([f"missing {EMPTY}", f"unconfirmed {FAR}"])
    wait_for_asset(page, EMPTY)
    page.keyboard.press("o")
    shows(page, f"{EMPTY} ordered.")
    page.get_by_label("Find").fill("r/2")
    page.keyboard.press("Enter")
    expect(page.locator("#queue li")).to_have_count(1)
    expect(page.locator("#title")).to_contain_text(FAR)
    expect(page.locator("#passes img").first).to_have_js_property("naturalWidth", 560)
    expect(page.locator("#after img")).to_be_visible()
    state("x", "2015-05-12", "Is this date right?")
    click(page, "Cancel")
    state("1", "2025-05-12", f"{FAR} is present on 2025-05-12.")
    click(page, "Undo")
    expect(page.locator("#title")).to_contain_text("unconfirmed")
    state("3", "2025-05-13", f"{FAR}/2025-05-13: missing, not ordered")
    require_usable(page)
    assert list_defects(survey) == [
        (f"{EMPTY}/2025-05-05", "ordered", "", "camera", ""),
        (f"{FAR}/2025-05-13", "open", "", "person", ""),
    ]
