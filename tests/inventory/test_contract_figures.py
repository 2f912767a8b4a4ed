"""The figures that end up on an invoice, with expected values worked out by hand."""

import os
import re
from datetime import date, datetime

import pytest
import time_machine
from PIL import Image
from PIL.ExifTags import Base
from playwright.sync_api import expect
from samples import read_table
from scripted_surveys import apply_correction, create_survey, select_columns
from staging import post

import wayside
from wayside import InputError, Layer, Selection
from wayside.inventory.corrections import Action

SHARES = ("month", "required", "in_place", "not_seen", "share_in_place", "share_low", "share_high")
DEFECT_ID = "A00001/2025-05-12"


def return_list(survey, done, day="", name="list.csv"):
    (path := survey.parent / name).write_text(f"defect_id,done,date\n{DEFECT_ID},{done},{day}\n")
    return wayside.record_done(survey, path)


def read_defects(survey, *names, as_of=None):
    return select_columns(wayside.open(survey, as_of=as_of).defects, *names)


def test_open_defects_are_not_in_place_in_a_month_that_does_not_see_them(tmp_path, page):
    survey = create_survey(tmp_path / "survey", *["pmmh"] * 3, *["pppp"] * 5, *["ppph"] * 2)
    # June: 3 are still missing, 5 are seen and 2 are not. 5/8, 5/10 and 7/10.
    assert select_columns(wayside.open(survey).indicators, *SHARES) == [
        ("2025-05", 10, 7, 0, 0.7, 0.7, 0.7),
        ("2025-06", 10, 5, 2, 0.625, 0.5, 0.7),
    ]
    wayside.export(survey, report := tmp_path / "june.html", Selection(month="2025-06"))
    page.goto(report.as_uri())
    assert "Up to 2025-06-30." in page.inner_text("body") and "Still open: 3." in page.inner_text("body")
    assert page.locator(".figures td").all_inner_texts()[2:9] == ["10", "5", "2", "62.5%", "50.0%", "70.0%", "3"]


def test_overgrown_posts_lower_the_share_until_they_are_seen_again(tmp_path):
    survey = create_survey(tmp_path / "survey", "pvvvv", "pvvvp", "ppppp", "ppppp")
    assert select_columns(wayside.open(survey).indicators, *SHARES) == [
        ("2025-05", 4, 2, 0, 0.5, 0.5, 0.5),
        ("2025-06", 4, 3, 0, 0.75, 0.75, 0.75),
    ]


def test_a_reported_repair_is_not_in_place_until_it_is_verified(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmmh", "pppp")
    return_list(survey, "yes", "2025-05-20")
    assert select_columns(wayside.open(survey).indicators, "in_place", "not_seen") == [(1, 0), (1, 0)]


def test_a_month_without_a_drive_has_bounds_and_overdue_defects_but_no_share(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmm", "ppp", "ppp", "ppp")
    wayside.export(survey, output := tmp_path / "july.csv", Selection(month="2025-07"))
    assert select_columns(read_table(output), *SHARES, "defects_overdue") == [
        ("2025-07", "4", "0", "3", "", "0.0", "0.75", "1")
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), ("112", "98")),  # Today is 1 September: 19 + 30 + 31 + 31 + 1 days since 12 May, less 14 allowed.
        (("--as-of", "2025-06-30"), ("49", "35")),
        (("--as-of", "2025-05-26"), ("14", "0")),
        (("--as-of", "2025-05-27"), ("15", "1")),
    ],
)
def test_open_days_count_up_to_the_as_of_date(tmp_path, run, options, expected):
    survey = create_survey(tmp_path / "survey", "pmm")
    with time_machine.travel(datetime(2025, 9, 1, 12)):
        assert run("export", survey, "-o", "defects.csv", "--layer", "defects", *options)[0] == 0
    assert select_columns(read_table(tmp_path / "defects.csv"), "days_open", "days_late") == [expected]


def test_the_report_counts_late_days_up_to_the_day_on_which_it_is_opened(tmp_path, page):
    with time_machine.travel(datetime(2025, 5, 19, 18)):
        report = wayside.audit([], create_survey(tmp_path / "survey", "pmm")).report
    page.clock.set_fixed_time("2025-06-30T12:00:00")
    page.goto(report.as_uri())
    expect(page.locator(".card", has_text="overdue")).to_contain_text(re.compile(r"1 overdue\s*As of 2025-06-30"))
    expect(page.get_by_label("Open defects")).to_contain_text("35 days late")


def test_a_past_as_of_date_excludes_later_events(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmmpp", "ppmmm", "ppphp")
    return_list(survey, "yes", "2025-05-30")
    columns = "state", "done", "verified", "verified_by", "days_open", "days_late"
    assert read_defects(survey, *columns, as_of=date(2025, 5, 15)) == [("open", None, None, None, 3, 0)]
    assert read_defects(survey, *columns, as_of=date(2025, 5, 31)) == [
        ("done", date(2025, 5, 30), None, None, 18, 4),
        ("open", None, None, None, 12, 0),
    ]
    # The first was repaired on 30 May and verified on 2 June, so it is in place in May.
    # On 15 May only the first is missing. On 5 June the third has been hidden in June's only pass so far.
    for as_of, expected in ((date(2025, 5, 15), [(2, 0, 0)]), (date(2025, 6, 5), [(2, 0, 1), (1, 1, 1)])):
        rows = wayside.open(survey, as_of=as_of).indicators
        assert select_columns(rows, "in_place", "not_seen", "defects_overdue") == expected


def test_a_crews_later_date_changes_no_earlier_month(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmm", "pmm")  # Both are due on 26 May.

    def export_may():
        wayside.export(survey, output := tmp_path / "may.csv", Selection(month="2025-05"), overwrite=True)
        return read_table(output)

    before = export_may()
    assert select_columns(before, "defects_overdue") == [("2",)]
    return_list(survey, "yes", "2026-08-20")
    assert export_may() == before
    return_list(survey, "yes", "2025-08-20")
    assert export_may() == before
    # From 26 May: 5 + 30 + 31 + 20 days to 20 August, and 11 more to its end.
    assert read_defects(survey, "days_late", as_of=date(2025, 8, 31)) == [(86,), (97,)]


def test_the_current_month_counts_no_day_that_is_still_to_come(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmm")
    with time_machine.travel(datetime(2025, 5, 20, 12)):
        wayside.export(survey, output := tmp_path / "may.csv", Selection(month="2025-05"))
    assert select_columns(read_table(output), "defects_overdue") == [("0",)]


def test_an_invalid_as_of_date_is_refused():
    with pytest.raises(InputError, match="is not a date"):
        Selection(layer=Layer.DEFECTS, as_of="June")
    with pytest.raises(InputError, match="is before --month 2025-06"):
        Selection(month="2025-06", as_of=date(2025, 5, 31))


@pytest.mark.parametrize("script", ["pmm", "pvvv", "pmhm", "ppmm"])
def test_overruling_the_last_pass_withdraws_a_false_fault(tmp_path, script):
    survey = create_survey(tmp_path / "survey", script)
    wayside.export(survey, tmp_path / "jobs.csv", Selection(layer=Layer.JOBS), order=True)
    apply_correction(survey, "A00001", Action.VERDICT, "present", f"week{len(script) - 1}")
    tables = wayside.open(survey)
    assert tables.defects == [] and select_columns(tables.assets, "status", "job") == [("ok", None)]
    assert set(select_columns(tables.indicators, "share_low", "defects_overdue")) == {(1, 0)}
    assert wayside.export(survey, tmp_path / "jobs.html") == 0


def test_withdrawal_leaves_an_earlier_real_defect(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmpmm")
    apply_correction(survey, "A00001", Action.VERDICT, "present", "week4")
    assert read_defects(survey, "defect_id", "source", "verified_by") == [(DEFECT_ID, "camera", "camera")]


def test_a_person_verifies_a_repair_that_the_camera_could_not_see(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmh")
    apply_correction(survey, "A00001", Action.VERDICT, "present", "week2")
    assert read_defects(survey, "verified", "source", "verified_by") == [(date(2025, 5, 19), "camera", "person")]


@pytest.mark.parametrize("is_list_first", [True, False])
def test_a_fault_that_a_crew_repaired_is_not_withdrawn(tmp_path, is_list_first):
    survey = create_survey(tmp_path / "survey", "pmmm")
    steps = [
        lambda: return_list(survey, "yes", "2025-05-14"),
        lambda: apply_correction(survey, "A00001", Action.VERDICT, "present", "week3"),
    ]
    for step in steps if is_list_first else steps[::-1]:
        step()
    assert read_defects(survey, "done", "verified_by", "days_open") == [(date(2025, 5, 14), "person", 2)]


def test_stamps_name_what_a_person_set_and_go_with_a_withdrawn_fault(staged_drives, tmp_path):
    first, second, third = post(4, 30), post(-4, 40), post(4, 50)
    wayside.audit(
        staged_drives([first, second, third], [second, third], [second, third]), survey := tmp_path / "survey"
    )
    apply_correction(survey, "A00001", Action.VERDICT, "present", "day2")
    apply_correction(survey, "A00002", Action.VERDICT, "damaged", "day1")
    apply_correction(survey, "A00002", Action.VERDICT, "present", "day2")
    wayside.audit([], survey)
    assert read_defects(survey, "asset_id", "source", "verified_by") == [("A00002", "person", "person")]
    headings = {}
    for path in survey.glob("proof/*/*[!e].jpg"):
        with Image.open(path) as image:
            headings[path.parent.name, path.stem] = image.getexif()[Base.ImageDescription].partition(":")[0]
    assert headings == {
        ("A00002_2025-05-12", "found"): "Set to damaged by a person",
        ("A00002_2025-05-12", "after"): "Set to present by a person",
    }


@pytest.mark.parametrize("answers", [("yes", "no", "yes"), ("no", "yes", "no")])
def test_the_last_answer_counts(tmp_path, answers):
    survey = create_survey(tmp_path / "survey", "pm")
    for answer in answers:
        assert return_list(survey, answer, "2025-05-14" if answer == "yes" else "") == [DEFECT_ID]
        assert read_defects(survey, "state") == [("done" if answer == "yes" else "open",)]


def test_a_list_that_is_older_than_the_record_is_named(tmp_path, run):
    survey = create_survey(tmp_path / "survey", "pm")
    (old_list := tmp_path / "old.csv").write_text(f"defect_id,done\n{DEFECT_ID},no\n")
    os.utime(old_list, (1e9, 1e9))
    assert run("done", survey, old_list) == (0, "")
    return_list(survey, "yes", "2025-05-14")
    message = " ".join(run("done", survey, old_list)[1].split())
    assert "old.csv is older than the record" in message
    assert f"{DEFECT_ID} from done on 2025-05-14 to not done" in message


def test_a_date_that_a_later_pass_refutes_is_named(tmp_path, caplog):
    survey = create_survey(tmp_path / "survey", "pmm")
    return_list(survey, "yes", "2025-05-14")
    assert "is reported done on 2025-05-14, but was still faulty on 2025-05-19" in caplog.text
