"""The printed work list, and its agreement with the crew's list."""

import re
from dataclasses import replace
from html import unescape

import pytest
import time_machine
from samples import read_table
from staging import post

import wayside
from wayside import Layer, Selection, Settings, Status
from wayside.app.state import ReviewState
from wayside.core.tables import write_csv
from wayside.inventory.agency.descriptions import describe_row
from wayside.inventory.agency.register import read_register
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey

POSTS = [post(4, 30), post(-4, 40), post(4, 50), post(-4, 60)]


@pytest.fixture
def survey(staged_drives, tmp_path):
    """On 2025-05-12 A00001 and A00003 are missing and A00002 leans. The sound A00004 is ordered."""
    wayside.audit(staged_drives(POSTS, [replace(POSTS[1], lean=0.4), POSTS[3]]), tmp_path / "survey")
    with open_survey(tmp_path / "survey") as store:
        ReviewState(store).correct("A00004", Action.ORDER, "", None)
    return tmp_path / "survey"


def export_lists(survey, selection):
    """Return the work list's HTML, its jobs as (name, task), and the rows of the crew's list."""
    page_path, table_path = survey.parent / "jobs.html", survey.parent / "jobs.csv"
    for path in (page_path, table_path):
        wayside.export(survey, path, replace(selection, layer=Layer.JOBS), overwrite=True)
    html = page_path.read_text(encoding="utf-8")
    jobs = [tuple(map(unescape, job)) for job in re.findall(r"<h3>\d+\. (.*?)</h3>\s*<p><b>(.*?)</b>", html)]
    return html, jobs, read_table(table_path)


def read_totals(html):
    table = re.search(r'<table id="totals">.*?</table>', html, re.DOTALL)[0]
    return [list(map(unescape, re.findall(r"<t[hd][^>]*>([^<]*)</t[hd]>", row))) for row in table.split("<tr>")[1:]]


@time_machine.travel("2025-06-01")
def test_both_lists_hold_the_same_jobs_and_the_heading_names_the_filters(survey):
    cases = [
        (Selection(), ["A00001", "A00003", "A00004", "A00002"], None),
        (Selection(overdue=True), ["A00001", "A00003"], "overdue only"),
        (Selection((Status.LEANING, Status.OK), to_km=9), ["A00004", "A00002"], "up to km 9.000 · leaning or ok"),
    ]
    for selection, expected_ids, expected_heading in cases:
        html, jobs, rows = export_lists(survey, selection)
        assert [name for name, _ in jobs] == expected_ids
        assert jobs == [(row["asset_id"], row["task"]) for row in rows]
        assert re.search(r"<h1>[^<]*(?:<span>(.*)</span>)?</h1>", html)[1] == expected_heading
    totals = read_totals(export_lists(survey, Selection())[0])
    assert totals == [["Type", "Replace", "Straighten", "Check"], ["post", "2", "1", "1"]]


@time_machine.travel("2025-06-01")
def test_overdue_orders_only_the_overdue_jobs(survey, run):
    assert run("export", survey, "-o", "late.html", "--overdue", "--order")[0] == 0
    states = {row["asset_id"]: row["state"] for row in wayside.open(survey).defects}
    assert states == {"A00001": "ordered", "A00002": "open", "A00003": "ordered"}
    status, error = run("export", survey, "-o", "gaps.csv", "--overdue", "--layer", "gaps")
    assert status == 2 and "--layer jobs" in error


def test_a_sign_has_the_registers_name_as_text(survey, tmp_path):
    legend, asset = '=No Parking <img src=x> "8-18"', wayside.open(survey).assets[0]
    rows = [("S-1", "sign", legend, asset["lat"], asset["lon"])]
    write_csv(tmp_path / "register.csv", ("id", "type", "legend", "lat", "lon"), rows)
    wayside.audit([], survey, settings=Settings(register=tmp_path / "register.csv"))
    wayside.accept(survey, {asset["asset_id"]: "S-1"})
    html, jobs, rows = export_lists(survey, Selection())
    assert dict(jobs)["S-1"] == rows[0]["task"] == f"Replace the missing sign “{legend}”, 1.1 m high"
    assert "<img src=x>" not in html and f"sign “{legend}”" in [row[0] for row in read_totals(html)]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("type", "No Parking", "No Parking"),
        ("type", "Traffic sign", None),
        ("type,MUTCD,Description", "sign,R7-1,No Parking", "R7-1, No Parking"),
        ("type,Description", "delineator,Behind the rail", None),
    ],
)
def test_describe_row(tmp_path, header, cells, expected):
    (tmp_path / "register.csv").write_text(f"id,lat,lon,{header}\nS-1,40.1,-3.1,{cells}\n")
    assert describe_row(read_register(tmp_path / "register.csv", None, {}), 0) == expected
