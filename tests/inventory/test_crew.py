"""Defects through their life: deadlines, orders, and the lists that crews send back."""

from dataclasses import replace
from datetime import date, datetime

import pytest
import time_machine
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook
from samples import read_table
from staging import post
from xlsxwriter import Workbook

import wayside
from wayside import Layer, Selection, Settings
from wayside.app.state import ReviewState
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey

A, B, C = post(4, 30), post(-4, 40), post(4, 50)
FIRST, SECOND = "A00001/2025-05-12", "A00002/2025-05-12"
HEADER = "defect_id,done,date,remark\n"


@pytest.fixture
def survey(staged_drives, tmp_path):
    """On 12 May the first is missing and the second leans."""
    wayside.audit(staged_drives([A, B, C], [replace(B, lean=0.4), C]), tmp_path / "survey")
    return tmp_path / "survey"


def column(survey, *names):
    return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in wayside.open(survey).defects]


def sent_back(survey, text, encoding="utf-8"):
    (path := survey.parent / "back.csv").write_text(text, encoding)
    return wayside.record_done(survey, path)


@pytest.mark.parametrize(
    ("rules", "days"),
    [
        ((), [14, 30]),
        (("5",), [5, 5]),
        (("Missing = 7", "5"), [7, 5]),
        (("missing=7", "post=9"), [7, 9]),
        (("missing=7", "missing:post=20", "leaning:sign=1"), [20, 30]),
    ],
)
def test_days_allowed_are_kept_and_the_most_exact_rule_counts(survey, rules, days):
    wayside.audit([], survey, settings=Settings(days_allowed=rules))
    wayside.audit([], survey)
    assert [(due - found).days for found, due in column(survey, "found", "due")] == days


@pytest.mark.parametrize("rule", ["missing", "gone=3", "missing:leaning=3", "missing=-1", "missing=2.5"])
def test_a_rule_that_is_not_understood_is_refused(survey, rule):
    with pytest.raises(wayside.InputError, match="missing:sign=2"):
        wayside.audit([], survey, settings=Settings(days_allowed=rule))


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{FIRST},yes,2025-05-14,\n{SECOND},,2025-06-02,\n",
        f"Crew 2, week 20\n\nRemark;Date;Done;Defect ID\n;2.6.25;✓;{SECOND}\n;14.05.2025;Sí;{FIRST.lower()}\n",
        f"{HEADER}{FIRST},X,14/05/2025,\n{SECOND},x,2/6/2025,\n",
        f"{HEADER}{FIRST},TRUE,5/14/25,\n{SECOND},1,6/2/25 15:30,\n",
        f"{HEADER}{FIRST},14 May 2025,,\n{SECOND},y,45810,\n,,,\nSigned,-,,\n",
        "asset_id,done\nA00001,2025-05-14\nA00002,2025-06-02\nA00002,2025-06-02\n",
    ],
)
def test_a_list_is_read_however_it_is_filled_in_and_only_once(survey, text):
    assert sent_back(survey, text) == [FIRST, SECOND]
    assert column(survey, "done", "state") == [(date(2025, 5, 14), "done"), (date(2025, 6, 2), "done")]
    stored = (survey / "survey.sqlite").read_bytes()
    assert sent_back(survey, text) == [] and (survey / "survey.sqlite").read_bytes() == stored


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A00009/2025-05-12,yes,2025-05-14,", "line 3: 'A00009/2025-05-12' is not a defect"),
        ("A00002/2024-01-01,yes,2025-05-14,", "line 3: 'A00002/2024-01-01' is not a defect"),
        (",yes,2025-05-14,", "line 3: its defect_id is empty"),
        (f"{SECOND},yes,,", "line 3 is done, but has no date"),
        (f"{SECOND},partly,2025-05-14,", "line 3: done is 'partly'"),
        (f"{SECOND},yes,14 May,", "line 3: '14 May' is not a whole date"),
        (f"{SECOND},yes,06/07/2025,", "line 3: 06/07/2025 may be 2025-06-07 or 2025-07-06"),
        (f"{SECOND},yes,2025-05-11,", "line 3: 2025-05-11 is before the defect was found"),
        (f"{SECOND},yes,2095-05-14,", "line 3: 2095-05-14 lies in the future"),
        (f"{FIRST},yes,2025-05-15,", "line 2 and line 3 differ"),
    ],
)
def test_a_list_with_a_fault_is_refused_whole(survey, row, message):
    with pytest.raises(wayside.InputError, match=message):
        sent_back(survey, f"{HEADER}{FIRST},yes,2025-05-14,\n{row}\n")
    assert column(survey, "done") == [None, None]


def test_a_workbook_goes_out_and_comes_back_and_a_remark_stays_text(survey, tmp_path, run):
    assert run("export", survey, "-o", "jobs.xlsx", "--layer", "jobs", "--order")[0] == 0
    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "jobs.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert [row[:3] for row in rows] == [
        [FIRST, "Replace the missing post, 1.1 m high", date(2025, 5, 26)],
        [SECOND, "Straighten the post, 1.1 m high", date(2025, 6, 11)],
    ]
    rows[0][3:6], rows[1][3:6] = ("yes", datetime(2025, 5, 14), "=1+1 <b>"), ("no", "", "Road closed")
    with Workbook(tmp_path / "back.xlsx", {"strings_to_formulas": False, "default_date_format": "d/m/yy"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Week 20"], header, *rows[::-1]]):
            sheet.write_row(number, 0, row)
    assert run("done", survey, "back.xlsx", out=True) == (0, f"Updated defects: 2 ({FIRST}, {SECOND}).\n")
    assert column(survey, "state", "remark") == [("done", "=1+1 <b>"), ("ordered", "Road closed")]
    assert wayside.export(survey, tmp_path / "jobs.html") == 1
    wayside.export(survey, tmp_path / "defects.csv", Selection(layer=Layer.DEFECTS))
    assert read_table(tmp_path / "defects.csv")[0]["remark"] == "'=1+1 <b>"
    assert wayside.record_done(survey, tmp_path / "defects.csv") == []


def test_a_later_pass_verifies_or_reopens_but_not_one_on_the_very_day(survey, staged_drives):
    sent_back(survey, f"{HEADER}{FIRST},yes,2025-05-19,\n{SECOND},yes,2025-05-15,\n")
    wayside.audit(staged_drives([B, C]), survey)
    assert column(survey, "state", "verified", "days_open") == [("done", None, 7), ("verified", date(2025, 5, 19), 3)]
    wayside.audit(staged_drives([B, C]), survey)
    with time_machine.travel(datetime(2025, 5, 26, 18)):
        assert column(survey, "state", "done", "reopened", "days_open")[0] == ("reopened", None, date(2025, 5, 26), 14)


def test_a_fault_that_worsens_stays_one_defect_and_is_due_no_later(survey, staged_drives):
    wayside.audit(staged_drives([C]), survey)
    assert column(survey, "defect_id", "fault", "due")[1:] == [(SECOND, "missing", date(2025, 6, 2))]


def test_a_report_outlasts_a_drive_that_moves_the_day_of_finding(survey, staged_drives):
    wayside.audit(staged_drives([B, C]), survey)
    sent_back(survey, text := f"{HEADER}{FIRST},yes,2025-05-20,\n")
    wayside.change_drives(survey, remove=["day1"])
    assert column(survey, "defect_id", "done") == [("A00001/2025-05-19", date(2025, 5, 20))]
    sent_back(survey, text)
    assert column(survey, "done") == [date(2025, 5, 20)]
    assert {path.parent.name for path in survey.glob("proof/*/*")} == {path.name for path in survey.glob("proof/*")}
    assert [path.name for path in survey.glob("proof/*")] == ["A00001_2025-05-19"]


def test_corrections_make_end_and_order_defects(survey, staged_drives):
    def correct(*correction, run=None):
        with open_survey(survey) as store:
            ReviewState(store).correct(*correction, run)

    with time_machine.travel(date(2025, 5, 13)):
        correct("A00001", Action.ORDER, "")
        correct("A00002", Action.RETIRE, "")
    wayside.audit(staged_drives([A, C], [C]), survey)
    correct("A00001", Action.ORDER, "")
    correct("A00001", Action.RESTORE, "")
    correct("A00003", Action.VERDICT, "damaged", run=("day3", 1))
    with time_machine.travel(datetime(2025, 5, 26, 18)):
        defects = column(survey, "asset_id", "fault", "state", "ordered", "days_open")
    assert defects == [
        ("A00001", "missing", "verified", date(2025, 5, 13), 7),
        ("A00001", "missing", "open", None, 0),
        ("A00002", "leaning", "retired", None, 1),
        ("A00003", "damaged", "open", None, 0),
    ]
    assert [(row["required"], row["in_place"]) for row in wayside.open(survey).indicators] == [(2, 0)]


def test_what_changed_closes_the_audit_and_opens_the_report(survey, staged_drives, run, page):
    _, said = run("audit", *staged_drives([A, replace(B, lean=0.4)]), "-o", survey, out=True)
    assert "Changes in the last audit (2025-05-19):\n  1 missing: A00003\n  1 mended: A00001\nOpen defects: 2" in said
    page.goto((survey / "report.html").as_uri())
    page.locator("#news").get_by_text("A00003").click()
    expect(page.locator("#title")).to_have_text("A00003 post missing")
    assert (
        "Since 2025-05-12:\n  1 missing: A00003\n  1 leaning"
        in run("audit", "-o", survey, "--since", "2025-05-12", out=True)[1]
    )
    run("export", survey, "-o", "changes.csv", "--layer", "changes")
    assert [list(row.values())[:4] for row in read_table(survey.parent / "changes.csv")] == [
        ["A00001", "2025-05-19", "missing", "ok"],
        ["A00003", "2025-05-19", "ok", "missing"],
    ]
