"""Reported faults, clock stops and working days, with expected values calculated by hand.

The scripted drives are on the Mondays 5, 12 and 19 May and 2 and 9 June 2025. Today is 30 June 2025.
"""

from datetime import date

import pytest
import time_machine
from samples import read_table
from scripted_surveys import SPACING_M, create_survey, get_post_position, select_columns
from staging import post
from typer.testing import CliRunner

import wayside
from wayside import InputError, Layer, Selection, Settings
from wayside.cli.main import app


@pytest.fixture(autouse=True)
def fixed_today():
    with time_machine.travel("2025-06-30 12:00"):
        yield


def read_defects(survey, *names, as_of=None):
    """Return the columns `names`, with dates as MM-DD."""
    rows = select_columns(wayside.open(survey, as_of=as_of).defects, *names)
    return [tuple(f"{value:%m-%d}" if isinstance(value, date) else value for value in row) for row in rows]


def read_indicators(survey, *names, as_of=None):
    return select_columns(wayside.open(survey, as_of=as_of).indicators, *names)


def write_table(survey, text):
    (path := survey.parent / "list.csv").write_text(text, encoding="utf-8")
    return path


def report_done(survey, defect_id, day):
    return wayside.record_done(survey, write_table(survey, f"defect_id,done\n{defect_id},{day}\n"))


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def set_terms(survey, *rules, **settings):
    wayside.audit([], survey, settings=Settings(days_allowed=rules, **settings))


def test_a_reported_fault_is_due_from_its_own_date_and_is_verified_by_a_later_pass(tmp_path):
    survey = create_survey(tmp_path / "survey", "pphhp", "ppppp")
    output = run_command("defect", survey, "a00001", "--fault", "Missing", "--found", "14/05/2025")
    assert "A00001/2025-05-14" in output
    # Due 14 + 14 = 28 May. 9 June is 3 + 9 days later.
    columns = "found", "due", "verified", "days_late", "source", "verified_by"
    assert read_defects(survey, *columns) == [("05-14", "05-28", "06-09", 12, "reported", "camera")]
    assert read_defects(survey, "state", "days_late", as_of=date(2025, 5, 31)) == [("open", 3)]
    assert read_defects(survey, "state", as_of=date(2025, 5, 13)) == []
    assert read_indicators(survey, "in_place", "defects_overdue") == [(1, 1), (2, 1)]


def test_a_report_before_the_camera_moves_the_defect_and_its_withdrawal_moves_it_back(tmp_path):
    survey = create_survey(tmp_path / "survey", "ppmm")
    report_done(survey, "A00001/2025-05-19", "2025-06-04")
    wayside.report_fault(survey, "A00001", "missing", date(2025, 5, 13), reporter="Police")
    columns = "defect_id", "due", "done", "days_late", "source"
    assert read_defects(survey, *columns) == [("A00001/2025-05-13", "05-27", "06-04", 8, "reported")]
    assert "withdrawn on 2025-06-30" in run_command("events", survey, "--withdraw", 1)
    assert read_defects(survey, *columns) == [("A00001/2025-05-19", "06-02", "06-04", 2, "camera")]
    with pytest.raises(InputError, match="withdrawn already"):
        wayside.withdraw_event(survey, 1)


def test_a_report_joins_an_open_defect_unless_a_crew_has_repaired_that(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmhhp")
    assert wayside.report_fault(survey, "A00001", "leaning", "2025-05-13") == ["A00001/2025-05-12"]
    report_done(survey, "A00001/2025-05-12", "2025-05-15")
    assert wayside.report_fault(survey, "A00001", "missing", "2025-05-20") == ["A00001/2025-05-20"]
    assert read_defects(survey, "fault", "source", "due", "done", "verified", "days_late") == [
        ("missing", "camera", "05-26", "05-15", "06-09", 0),
        ("missing", "reported", "06-03", None, "06-09", 6),
    ]
    assert read_indicators(survey, "in_place") == [(0,), (1,)]


def test_damage_that_the_camera_does_not_see_stays_a_job_until_a_crew_repairs_it(tmp_path):
    survey = create_survey(tmp_path / "survey", "ppppp")
    wayside.report_fault(survey, "A00001", "damaged", "2025-05-06", remark="=No reflector")
    wayside.export(survey, jobs := tmp_path / "jobs.csv", Selection(layer=Layer.JOBS), order=True)
    wayside.export(survey, tmp_path / "jobs.html")
    ((task, note),) = select_columns(read_table(jobs), "task", "note")
    assert task.startswith("Replace the damaged") and note == "Reported damaged on 2025-05-06: =No reflector"
    assert read_defects(survey, "state", "days_late") == [("ordered", 41)]  # From 20 May: 11 + 30.
    report_done(survey, "A00001/2025-05-06", "2025-05-22")
    assert read_defects(survey, "state", "verified", "days_late") == [("verified", "06-02", 2)]


def test_a_repair_that_the_crew_found_is_withdrawn_with_its_date(tmp_path):
    survey = create_survey(tmp_path / "survey", "pppp", "pmhh")
    for asset_id in ("A00001", "A00002", "A00002"):
        wayside.report_fault(survey, asset_id, "damaged", "2025-05-14", done="2025-05-14", reporter="Crew 2")
    assert read_defects(survey, "state", "done", "verified", "days_open") == [
        ("verified", "05-14", "05-19", 0),
        ("done", "05-14", None, 2),
    ]
    assert len(wayside.list_events(survey)) == 2
    wayside.withdraw_event(survey, 2)
    assert read_defects(survey, "state", "done")[1] == ("open", None)


def test_a_verified_repair_is_in_place_from_the_crews_date(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmmp", "pmmp", "pmmm", "pmmh")
    for asset_id, day in {"A00001": "05-28", "A00002": "06-01", "A00003": "05-28", "A00004": "05-28"}.items():
        report_done(survey, asset_id, f"2025-{day}")
    # In May only the first counts: the others are repaired in June, refuted, and unverified.
    assert read_indicators(survey, "in_place", "not_seen") == [(1, 0), (2, 0)]
    assert read_indicators(survey, "in_place", as_of=date(2025, 5, 31)) == [(1,)]
    assert read_indicators(survey, "in_place", as_of=date(2025, 5, 27)) == [(0,)]


def test_a_register_row_without_an_asset_takes_a_report(tmp_path):
    survey = create_survey(tmp_path / "survey", "ppp", "ppp")
    rows = [f"H-{index},{lat},{lon}\n" for index in (0, 1, 9) for lat, lon in [get_post_position(index)]]
    set_terms(survey, register=write_table(survey, "id,lat,lon\n" + "".join(rows)))
    for register_id in ("h-1", "H-9"):
        wayside.report_fault(survey, register_id, "leaning", "2025-05-20")
    assert read_defects(survey, "defect_id", "asset_id", "due") == [
        ("H-1/2025-05-20", "A00002", "06-19"),
        ("H-9/2025-05-20", None, "06-19"),
    ]
    indicators = read_indicators(survey, "month", "required", "in_place", "not_seen")
    assert [sum(row[index] for row in indicators if row[0] == "2025-05") for index in (1, 2, 3)] == [3, 1, 0]
    wayside.export(survey, tmp_path / "all.xlsx")
    assert report_done(survey, "H-9/2025-05-20", "2025-05-21") == ["H-9/2025-05-20"]


@pytest.mark.parametrize(
    ("periods", "due", "days_late"),
    [
        ([("05-10", "05-14")], "05-28", 33),  # Only 13 and 14 May follow the finding.
        ([("05-20", "05-24"), ("05-23", "05-26")], "06-02", 28),  # 7 distinct days.
        ([("05-20", "05-21"), ("05-28", "05-30")], "05-31", 30),  # The first extends the time into the second.
        ([("05-27", "05-30")], "05-30", 31),  # It begins on the first late day.
        ([("06-01", "06-10")], "05-26", 25),  # Already late: 35 days less 10.
    ],
)
def test_stopped_days_count_neither_towards_the_deadline_nor_as_late(tmp_path, periods, due, days_late):
    survey = create_survey(tmp_path / "survey", "pm")  # Found 12 May, due 26 May.
    for first_day, last_day in periods:
        wayside.stop_clock(survey, f"2025-{first_day}", f"2025-{last_day}", "Snow")
    assert read_defects(survey, "due", "days_late") == [(due, days_late)]


def test_a_stop_applies_only_within_its_scope_and_from_its_first_day(tmp_path):
    survey = create_survey(tmp_path / "survey", "pm", "pm", "pm")
    road, km = wayside.open(survey).assets[0]["road"], SPACING_M / 1000
    period = "--from", "2025-05-20", "--to", "2025-05-22", "--reason", "Road works"
    run_command("stop-clock", survey, *period, "--road", road, "--from-km", km / 2, "--to-km", 1.5 * km)
    number = wayside.stop_clock(survey, "2025-05-20", "2025-05-20", "Flood", id="A00003")
    assert read_defects(survey, "due") == [("05-26",), ("05-29",), ("05-27",)]
    assert read_defects(survey, "due", as_of=date(2025, 5, 19)) == [("05-26",)] * 3
    wayside.withdraw_event(survey, number)
    assert read_defects(survey, "due") == [("05-26",), ("05-29",), ("05-26",)]


def test_working_days_skip_weekends_holidays_and_stops(tmp_path):
    survey = create_survey(tmp_path / "survey", "pm")  # Found on Monday 12 May.
    set_terms(survey, "missing=5wd")
    assert read_defects(survey, "due") == [("05-19",)]
    run_command("holidays", survey, "ca-on")  # 19 May is Victoria Day.
    assert read_defects(survey, "due") == [("05-20",)]
    wayside.set_holidays(survey, days=["2025-05-15"])
    wayside.stop_clock(survey, "2025-05-16", "2025-05-18", "Snow")  # One working day.
    assert read_defects(survey, "due") == [("05-22",)]  # 13, 14, 20, 21 and 22 May.
    wayside.set_holidays(survey, "ES-AN")  # From today, so the past is unchanged.
    assert read_defects(survey, "due") == [("05-22",)]


def test_the_earlier_deadline_counts_among_rules_in_different_units(tmp_path):
    survey = create_survey(tmp_path / "survey", "pm")
    set_terms(survey, "missing=5 working days", "post=6")
    assert read_defects(survey, "due") == [("05-18",)]


def test_a_list_of_faults_is_read_in_one_date_order_and_only_once(tmp_path):
    survey = create_survey(tmp_path / "survey", "pp", "pp")
    text = "Police, June\n\nID;Fault;Date;Done;Reported by\nA00001;Dañado;05/06/25;-;Ana\n;;;;\n"
    path = write_table(survey, text + "A00002; gone ;20/05/25;2 June 2025;\n")
    for _ in range(2):
        assert wayside.report_faults(survey, path) == ["A00001/2025-06-05", "A00002/2025-05-20"]
    assert read_defects(survey, "fault", "done") == [("damaged", None), ("missing", "06-02")]
    assert len(wayside.list_events(survey)) == 2


def test_a_list_with_an_invalid_row_is_refused_whole(tmp_path):
    survey = create_survey(tmp_path / "survey", "pp")
    causes = {
        "A00009,missing,2025-05-14,": "'A00009' is no asset or register id",
        "A00001,ugly,2025-05-14,": "'ugly' is not a fault",
        "A00001,missing,,": "found is empty",
        "A00001,missing,14 May,": "'14 May' is not a whole date",
        "A00001,missing,2025-02-30,": "'2025-02-30' is not a whole date",
        "A00001,missing,2025-14-05,": "'2025-14-05' is not a whole date",
        "A00001,missing,05/06/2025,": "05/06/2025 may be 2025-05-06 or 2025-06-05",
        "A00001,missing,2025-07-14,": "2025-07-14 lies in the future",
        "A00001,missing,2025-05-14,2025-05-13": "done, 2025-05-13, is before found",
        "A00001,missing,2024-05-14,": "2024-05-14 is 363 days from the latest drive",
    }
    for row, cause in causes.items():
        with pytest.raises(InputError, match=f"list.csv: line 3: {cause}"):
            wayside.report_faults(
                survey, write_table(survey, f"id,fault,found,done\nA00001,missing,2025-05-13,\n{row}")
            )
    assert wayside.list_events(survey) == []
    wayside.report_faults(survey, survey.parent / "list.csv", confirm=True)
    assert [event.day for event in wayside.list_events(survey)] == [date(2025, 5, 13), date(2024, 5, 14)]


def test_invalid_stops_and_regions_are_refused(tmp_path):
    survey = create_survey(tmp_path / "survey", "pm")
    valid = {"first_day": "2025-05-20", "last_day": "2025-05-22", "reason": "Snow"}
    causes = {
        "is before its first": {"last_day": "2025-05-19"},
        "367 days from its first day": {"last_day": "2026-05-22"},
        "has no reason": {"reason": " "},
        "no road": {"from_km": 1},
        "is not a range": {"road": "N-1", "from_km": 2, "to_km": 1},
        "is not in this survey": {"road": "N-1"},
    }
    for cause, arguments in causes.items():
        with pytest.raises(InputError, match=cause):
            wayside.stop_clock(survey, **valid | arguments)
    for region, cause in {"Spain": "not a known country", "ES-XX": "ES-AN"}.items():
        with pytest.raises(InputError, match=cause):
            wayside.set_holidays(survey, region, days=["2025-05-15"])
    assert wayside.list_events(survey) == []


def test_a_date_far_from_the_others_in_a_crews_list_is_queried(tmp_path):
    survey = create_survey(tmp_path / "survey", "pm", "pm", "pm")
    path = write_table(survey, "asset_id,done\nA00001,2025-05-14\nA00002,2026-05-15\nA00003,2025-05-15\n")
    with time_machine.travel("2026-06-01"):
        with pytest.raises(InputError, match="line 3: 2026-05-15 is 365 days from the list's other dates"):
            wayside.record_done(survey, path)
        assert read_defects(survey, "done") == [(None,)] * 3
        assert "Updated defects: 3" in run_command("done", survey, path, "--confirm")


def test_a_report_survives_the_removal_of_a_drive(staged_drives, tmp_path):
    first, second = post(4, 30), post(-4, 40)
    wayside.audit(staged_drives([first, second], [second]), survey := tmp_path / "survey")
    wayside.report_fault(survey, "A00001", "missing", "2025-05-08")
    assert wayside.preview_removal(survey, ["day1"]).defects == ()
    wayside.change_drives(survey, remove=["day1"])
    assert read_defects(survey, "found", "state") == [("05-08", "open")]


def test_work_on_a_sound_asset_never_dates_an_earlier_defect(tmp_path, caplog):
    survey = create_survey(tmp_path / "survey", "pmp", "ppp", "ppm")
    report_done(survey, "A00001/2025-05-12", "2025-05-14")
    rows = "".join(f",Check the post,A0000{number},2025-06-20\n" for number in (1, 2, 3))
    path = write_table(survey, f"defect_id,task,asset_id,done\n{rows}")
    assert wayside.record_done(survey, path) == ["A00003/2025-05-19"]
    assert "line 2, line 3: not recorded" in caplog.text
    assert read_defects(survey, "done") == [("05-14",), ("06-20",)]
    with pytest.raises(InputError, match="a repair that the crew found itself"):
        report_done(survey, "A00002", "2025-06-20")
