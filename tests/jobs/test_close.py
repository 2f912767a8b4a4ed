"""`close`, its package, and the adjustments to a closed month."""

import json
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import time_machine
from browsing import click, launched, shows
from made_up import on_road
from packages import unpack_package
from samples import read_table
from scripted_surveys import apply_correction, create_survey, select_columns
from staging import post

import wayside
from wayside import InputError, Selection
from wayside.core.tables import write_csv
from wayside.inventory.corrections import Action

MARKUP = '=1+1<img src=x onerror="alert(1)">'
ADJUSTMENT_COLUMNS = ("month", "defect_id", "figure", "before", "after")


def report_repairs(survey, *rows):
    write_csv(path := survey.parent / "crew.csv", ("defect_id", "done", "date", "remark"), rows)
    wayside.record_done(survey, path)


def read_cells(page, table_id):
    rows = page.locator(f"#{table_id} tbody tr").all()
    return [[text.split("\n")[0] for text in row.locator("td").all_inner_texts()] for row in rows]


def test_the_client_can_read_the_package_without_the_survey(staged_drives, tmp_path, page, monkeypatch):
    posts, survey = [post(4, 25), post(4, 35), post(4, 45)], tmp_path / "survey"
    leaning = replace(posts[1], lean=0.4)
    # The last drive is in June: it finds the leaning post gone, and the third one back.
    weeks = posts, [leaning], [posts[0], leaning], [posts[0], leaning], [posts[0], posts[2]]
    wayside.audit(staged_drives(*weeks), survey, settings=wayside.Settings(days_allowed="3"))
    wayside.change_drives(survey, rename={"day1": MARKUP})
    report_repairs(survey, ("A00001/2025-05-12", "yes", "2025-05-17", MARKUP))
    wayside.stop_clock(survey, "2025-05-20", "2025-05-22", MARKUP, id="A00003")
    wayside.report_fault(survey, "A00003", "missing", "2025-05-13", reporter=MARKUP)
    monkeypatch.setattr("wayside.jobs.events.anonymise_photo", Path.read_bytes)
    wayside.add_photo(survey, "A00001", next(survey.glob("whole/*.jpg")), "2025-05-17", remark=MARKUP)
    wayside.close(survey, "2025-05", tmp_path / "may.zip")
    shutil.rmtree(survey)

    package = unpack_package(tmp_path / "may.zip", tmp_path / "client's #1")
    page.goto((package / "report.html").as_uri())
    mended, still_open = read_cells(page, "mended"), read_cells(page, "open")
    assert [(row[0], *row[3:]) for row in mended] == [
        ("A00001/2025-05-12", "2025-05-12", "2025-05-15", "2025-05-17", "2")
    ]
    assert [(row[1].split()[0], row[-1]) for row in still_open] == [("leaning", "16"), ("missing", "13")]
    overdue_counts = page.locator(".figures").first.locator("td:last-child").all_inner_texts()
    assert sum(map(int, overdue_counts)) == len(read_cells(page, "overdue")) == 3
    click(page, "A00001/2025-05-12", "link")
    assert page.inner_text("body").count(MARKUP) == 3
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 7
    page.go_back()
    click(page, "A00003/2025-05-12", "link")
    assert f"Clock stopped up to 2025-05-22: {MARKUP}" in page.inner_text("body")
    assert f"Reported missing by {MARKUP}" in page.inner_text("body")
    assert not list(package.glob("defects/A00003*/after*")) and list(package.glob("defects/A00003*/found.jpg"))
    assert read_table(package / "defects.csv")[0]["remark"] == f"'{MARKUP}"
    with ZipFile(package / "tables.xlsx") as workbook:
        assert b"<f>" not in workbook.read("xl/worksheets/sheet2.xml")


def test_a_late_correction_is_stated_once_as_an_adjustment(tmp_path, page):
    survey = create_survey(tmp_path / "survey", "pmmmm", "ppppp")
    wayside.close(survey, "2025-05", tmp_path / "may.zip")
    may = wayside.open(survey).indicators[0]
    assert (may["in_place"], may["defects_overdue"], wayside.open(survey).adjustments) == (1, 1, [])

    apply_correction(survey, "A00001", Action.VERDICT, "present", "week4")
    expected = [
        ("2025-05", None, "in_place", 1, 2),
        ("2025-05", None, "defects_overdue", 1, 0),
        ("2025-05", "A00001/2025-05-12", "days_late", 5, None),
    ]
    assert wayside.open(survey).indicators[0] == may
    assert select_columns(wayside.open(survey).adjustments, *ADJUSTMENT_COLUMNS) == expected
    wayside.export(survey, report := tmp_path / "june.html", Selection(month="2025-06"))
    page.goto(report.as_uri())
    assert read_cells(page, "adjustments")[2][3:] == ["A00001/2025-05-12", "Days late", "5", "not listed"]

    assert wayside.close(survey, "2025-06", tmp_path / "june.zip").adjustment_count == 3
    assert len(read_table(unpack_package(tmp_path / "june.zip", tmp_path / "june") / "adjustments.csv")) == 3
    assert wayside.open(survey).adjustments == []

    apply_correction(survey, "A00001", Action.VERDICT, "missing", "week4")
    adjustments = select_columns(wayside.open(survey).adjustments, *ADJUSTMENT_COLUMNS)
    assert [row for row in adjustments if row[0] == "2025-05"] == [(*row[:3], row[4], row[3]) for row in expected]


def test_a_closed_month_is_filtered_in_whole_sections(tmp_path):
    survey = create_survey(tmp_path / "survey", "pmm", *["ppp"] * 24)
    wayside.close(survey, "2025-05", tmp_path / "may.zip")
    apply_correction(survey, "A00001", Action.REJECT)
    for options, expected in (
        ({"to_km": 0.2}, [("20", "19")]),
        ({"from_km": 1}, [("5", "5")]),
        ({"kinds": ("sign",)}, []),
    ):
        wayside.export(survey, output := tmp_path / "may.csv", Selection(month="2025-05", **options), overwrite=True)
        assert select_columns(read_table(output), "required", "in_place") == expected


@pytest.mark.parametrize(
    ("month", "name", "message"),
    [
        ("2025-06", "out.zip", "has not ended"),
        ("2025-04", "out.zip", "is before the first drive"),
        ("5/2025", "out.zip", "is not a month"),
        ("", "out.zip", "is empty"),
        ("2025-05", "out.html", "End it in .zip"),
        ("2025-05", "taken.zip", "--overwrite"),
        ("2025-05", "survey/closed/may.zip", "survey's own files"),
        ("2025-05", "taken.zip/out.zip", "cannot be written"),
    ],
)
def test_a_refusal_leaves_the_month_open(tmp_path, month, name, message):
    survey = create_survey(tmp_path / "survey", "pmmp")
    (tmp_path / "taken.zip").write_text("earlier")
    with time_machine.travel(date(2025, 6, 30)), pytest.raises(InputError, match=message):
        wayside.close(survey, month, tmp_path / name)
    assert wayside.open(survey).closed_months == []
    assert list(tmp_path.rglob("*.zip")) == [tmp_path / "taken.zip"]


def test_check_names_a_damaged_package_and_the_clients_copy_restores_it(tmp_path, run):
    survey = create_survey(tmp_path / "survey", "pmmp")
    status, output = run("close", survey, "--month", "2025-05", "-o", "may.zip", out=True)
    assert (status, "Closed 2025-05." in output, wayside.check(survey)) == (0, True, [])
    (stored,) = survey.glob("closed/*")
    stored.write_bytes(stored.read_bytes().replace(b"report", b"REPORT"))
    assert [error.source for error in wayside.check(survey)] == [stored]
    assert run("close", survey, "--month", "2025-05", "-o", "again.zip")[0] == 2
    shutil.copyfile(tmp_path / "may.zip", stored)
    assert "2025-05 was closed on" in run("close", survey, "--month", "2025-05", "-o", "again.zip", out=True)[1]
    assert (tmp_path / "again.zip").read_bytes() == (tmp_path / "may.zip").read_bytes()


@pytest.mark.parametrize(("has_route", "expected"), [(False, "0.5 km</td>"), (True, "0.5 km of 1.5 km</td>")])
def test_a_road_that_is_driven_three_times_is_covered_once(tmp_path, has_route, expected):
    survey = create_survey(tmp_path / "survey", *["ppp"] * 10)
    if has_route:
        line = [position[::-1] for position in on_road(np.linspace(0, 1500, 30))]
        (route := tmp_path / "route.geojson").write_text(json.dumps({"type": "LineString", "coordinates": line}))
        wayside.audit([], survey, settings=wayside.Settings(route=route))
    wayside.export(survey, report := tmp_path / "may.html", Selection(month="2025-05"))
    assert f"<th>Covered</th><td>{expected}" in report.read_text(encoding="utf-8")


def test_a_survey_of_format_5_is_closed_with_its_figures(tmp_path, monkeypatch):
    monkeypatch.setattr("wayside.outputs.writing.blur_queued_pictures", lambda *_: None)
    shutil.unpack_archive(Path(__file__).parents[1] / "inventory/formats/5.zip", survey := tmp_path / "survey")
    expected = wayside.open(survey, as_of=date(2025, 5, 31))
    indicators, defect_ids = expected.indicators, select_columns(expected.defects, "defect_id")
    wayside.close(survey, "2025-05", tmp_path / "may.zip")
    package = unpack_package(tmp_path / "may.zip", tmp_path / "client")
    assert sorted(select_columns(read_table(package / "defects.csv"), "defect_id")) == sorted(defect_ids)
    assert len(list(package.glob("defects/*/found.jpg"))) == len(defect_ids) > 0
    assert (wayside.open(survey).indicators, wayside.check(survey)) == (indicators, [])


def test_a_month_is_closed_in_the_app(tmp_path, page):
    survey = create_survey(tmp_path / "survey", "pmmp", "pppp")
    with launched("app", survey) as address:
        page.goto(address)
        click(page, "Export", "link")
        page.get_by_label("Period to close").select_option(label="2025-05")
        click(page, "Close the month…")
        click(page, "Close it")
        shows(page, "package-2025-05.zip has 1 defect and 0 adjustments.")
        shows(page, "Write its package again")
        with page.expect_download() as download:
            click(page, "Save a copy of package-2025-05.zip", "link")
        unpack_package(download.value.path(), tmp_path / "client")
    assert select_columns(wayside.open(survey).closed_months, "month") == [("2025-05",)]
