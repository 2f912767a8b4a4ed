"""The app's paperwork and exports: replacements, warnings about a crew's list, and the as-of date."""

import re

import made_up
import pyogrio
from browsing import choose_path, click, require_usable, shows
from playwright.sync_api import expect
from samples import read_table
from scripted_surveys import create_survey, select_columns

import wayside
from wayside import Settings


def test_replacements_and_outdated_lists_are_stated_and_exports_take_a_date(page, tmp_path, serve):
    survey = create_survey(tmp_path / "survey", "pmm", "ppp")
    (south := tmp_path / "south.csv").write_text("section,from_km,to_km\nSouth,0,0.02\n")
    (north := tmp_path / "north.csv").write_text("section,from_km,to_km\nNorth,0.02,1\n")
    (crew_list := tmp_path / "list.csv").write_text("asset_id,done\nA00001,2025-05-14\n")
    wayside.audit([], survey, settings=Settings(sections=south))
    address = serve(survey)
    page.goto(address)
    click(page, "Paperwork", "link")
    choose_path(page, "Choose the sections…", north)
    expect(page.locator(".notice")).to_contain_text("This replaces the survey's sections, and lacks South.")
    expect(page.get_by_role("button", name="Replace the sections")).to_be_visible()
    require_usable(page)
    choose_path(page, "Add a file…", south)
    click(page, "Use these sections")
    shows(page, "The survey has the sections.")
    choose_path(page, "Choose the crew's list…", crew_list)
    expect(page.locator(".notice")).to_contain_text("list.csv is older than the record")

    click(page, "Export", "link")
    page.get_by_role("combobox", name="What").select_option("defects")
    page.get_by_role("combobox", name="Format").select_option("csv")
    page.get_by_label("As of").fill("2025-06-30")
    click(page, "Make it")
    shows(page, "has 1 row")
    assert select_columns(wayside.open(survey).indicators, "section") == [("South",), ("North",)]
    assert select_columns(read_table(next(survey.glob("exports/*.csv"))), "days_late") == [("35",)]


def test_sections_on_an_unknown_road_are_pointed_out_and_all_paperwork_can_be_removed(page, serve, tmp_path):
    def remove(kind, summary, expected_text):
        page.get_by_text(summary).click()
        expect(page.get_by_label(f"The survey's {kind}")).to_contain_text(expected_text)
        click(page, f"Remove the {kind}…")
        click(page, "Remove")

    made_up.make_survey(survey := tmp_path / "survey", 12)
    made_up.write_paperwork(tmp_path, 12, roads=1)
    files = {"route": tmp_path / "route.geojson", "register": tmp_path / "register.csv"}
    wayside.audit([], survey, settings=Settings(**files, days_allowed="missing=7", target_percent=95))
    (sections := tmp_path / "sections.csv").write_text("section,road,from_km,to_km\nEast,n 0,0,0.1\nWest,N-O,0.1,1\n")
    page.goto(f"{serve(survey)}#/paperwork")
    choose_path(page, "Choose the sections…", sections)
    expect(page.get_by_label("The sections, as understood").locator("tbody tr")).to_have_text(
        ["Eastn 00+0000+1005", "WestN-O no such road0+1001+0000"]
    )
    shows(page, "The sections on N-O match nothing, since the survey has no such road. Its roads are N-0.")
    click(page, "Use these sections anyway")

    remove("sections", "The survey has 2 sections.", "East")
    shows(page, "The survey has no sections now.")
    assert {row["section"] for row in wayside.open(survey).indicators} == {"N-0 km 0"}
    remove("route", "The survey has N-0.", "N-00+000")
    shows(page, "Remove the register first.")
    remove("register", "The survey has one:", "R0-11")
    shows(page, "The survey has no register now.")
    click(page, "Remove the route…")
    click(page, "Remove")
    shows(page, "The survey has no route now.")
    click(page, "Remove: Days allowed for missing")
    click(page, "Remove")
    expect(page.get_by_label("The survey's terms").locator("tbody tr")).to_have_text([re.compile("^Target share")])
    tables = wayside.open(survey)
    assert set(select_columns(tables.assets, "register_id", "road")) == {(None, "week0")}
    assert (
        not tables.register and tables.indicators and (tables.defects[0]["due"] - tables.defects[0]["found"]).days != 7
    )


def test_a_refusal_is_shown_although_its_screen_was_left(page, serve, tmp_path):
    wayside.audit([], survey := create_survey(tmp_path / "survey", "pmm"))
    (crew_list := tmp_path / "list.csv").write_text("asset_id,done\nA09999,2025-05-14\n")
    page.goto(f"{serve(survey)}#/paperwork")
    for leave in (lambda: click(page, "Overview", "link"), page.reload):
        held_routes = []
        page.route(re.compile(r"/jobs/\d+$"), held_routes.append, times=1)
        click(page, "Paperwork", "link")
        with page.expect_request(re.compile(r"/jobs/\d+$")):
            choose_path(page, "Choose the crew's list…", crew_list)
        leave()
        if page.url.endswith("overview"):
            held_routes[0].continue_()
        expect(page.locator(".banner")).to_contain_text(re.compile("Reading the crew's list: .*A09999"))
        click(page, "Dismiss")
        expect(page.locator(".banner")).to_have_count(0)


def test_exports_take_any_name_of_a_system_and_all_can_be_reached(page, serve, tmp_path):
    wayside.audit([], survey := create_survey(tmp_path / "survey", "pmm"))
    (directory := survey / "exports").mkdir()
    for index in range(31):
        (directory / f"old-{index}.csv").touch()
    page.goto(f"{serve(survey)}#/export")
    page.get_by_role("combobox", name="What").select_option("all")
    for count, (text, expected) in enumerate((("WGS 84", "EPSG:4326"), ("25830", "EPSG:25830")), 32):
        page.get_by_label("Coordinate system").fill(text)
        click(page, "Make it")
        shows(page, f"Show all {count}")
        newest = max(directory.glob("*.gpkg"), key=lambda path: len(path.name))
        assert pyogrio.read_info(newest, "assets")["crs"] == expected
    click(page, "Show all 33")
    expect(page.get_by_label("Exports").locator("tbody tr")).to_have_count(33)
    with page.expect_response("**/exports/open"):
        click(page, "Open the folder")
    assert (survey / "opened.txt").read_text() == str(directory)
