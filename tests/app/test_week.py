"""Two weeks' work in the browser: from an empty directory to a printed work list and a verified repair."""

import json
import os
import re

import numpy as np
import pytest
from browsing import choose_path, click, require_usable, shows
from playwright.sync_api import expect
from staged_cards import start_audit, write_card
from staging import post, staged_road

import wayside
from wayside.core.geodesy import to_lat_lon
from wayside.core.tables import write_csv
from wayside.inventory.opening import open_survey, read_survey

POSTS = [post(4, 30), post(4, 45), post(-4, 38), post(-4, 52)]
POLL_INTERVAL_MS = 100
REPORTED_DONE = "Reported done, not yet verified"


def to_lon_lat(points):
    return to_lat_lon(np.array(points, float), staged_road(*POSTS).origin)[:, ::-1].tolist()


@pytest.fixture
def card(tmp_path):
    """Two weeks' recordings and a broken one; and beside the card, a route and a register with odd columns."""
    directory = write_card(tmp_path / "card", {0: POSTS, 1: POSTS[1:]})
    (directory / "cut short.mp4").write_bytes(b"no video")
    line = {"type": "LineString", "coordinates": to_lon_lat([(0, 0), (0, 70)])}
    feature = {"type": "Feature", "geometry": line, "properties": {"Trasse": "N-340", "from_km": 12}}
    (tmp_path / "route.geojson").write_text(json.dumps(feature))
    positions = to_lon_lat([(each.east, each.north) for each in POSTS])
    rows = [(f"<b>H{index}", "delineator", *position) for index, position in enumerate(positions)]
    write_csv(tmp_path / "register.csv", ("Schluessel", "type", "Ost", "Nord"), rows)
    return directory


def give_route_and_register(page, directory):
    click(page, "Paperwork", "link")
    choose_path(page, "Choose the route…", directory / "route.geojson")
    page.get_by_role("combobox", name="Road").select_option("Trasse")
    expect(page.get_by_label("The roads, as understood")).to_contain_text("N-34012+000")
    click(page, "Use this route")
    shows(page, "The survey has N-340.")
    choose_path(page, "Choose the register…", directory / "register.csv")
    shows(page, "It holds no rows with coordinates or kilometres. Choose its columns.")
    for role, column in (("Id", "Schluessel"), ("Longitude or easting", "Ost"), ("Latitude or northing", "Nord")):
        page.get_by_role("combobox", name=re.compile(f"^{role}")).select_option(column)
    shows(page, "4 of 4 rows placed")
    expect(page.get_by_label("The first rows, as understood")).to_contain_text("<b>H0delineatorN-340")
    expect(page.locator(".notice")).to_have_count(0)
    require_usable(page)
    click(page, "Use this register")
    shows(page, "The survey has the register.")


def audit_two_weeks(page, address, card):
    click(page, "Drives", "link")
    choose_path(page, "Choose a card or a folder…", card)
    expected = re.compile(r"day02025-05-05 \d\d:\d\d\d\d m.*day12025-05-12")
    expect(page.get_by_label("Recordings")).to_contain_text(expected)
    expect(page.locator(".notice")).to_contain_text("cut short.mp4: It ")
    require_usable(page)
    for name in ("day0.pause", "day1.pause"):
        (card / name).touch()
    page.get_by_label("day1", exact=True).uncheck()
    click(page, re.compile("Audit 1 recording"))
    shows(page, re.compile(r"Reading the drives: [\d.]+ of 0\.0\d km"))
    assert page.request.post(f"{address}api/surveys/demo").status == 400  # The audit would go out of sight.
    click(page, "Stop")
    shows(page, "The audit of card has not finished")
    shows(page, "Nothing of it had been saved yet")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Field of view").fill("95")
    (card / "day0.pause").unlink()
    click(page, "Go on")
    shows(page, "The audit of card has finished")
    expect(page.locator("#last-audit .notice")).to_contain_text("cut short.mp4")

    choose_path(page, "Choose a card or a folder…", card)
    shows(page, "The survey has it already")
    click(page, re.compile("Audit 2 recordings"))
    shows(page, "Reading the drives")
    click(page, "Assets", "link")
    page.get_by_label("Tick all 4").check()
    click(page, "Confirm 4 ticked")
    shows(page, "4 assets confirmed")
    expect(page.locator(".aside")).to_contain_text("Auditing")
    (card / "day1.pause").unlink()
    expect(page.locator("#title")).to_contain_text("<b>H0 delineator missing")

    click(page, "Drives", "link")
    shows(page, "The audit of card has finished")
    click(page, "Rename day1")
    page.keyboard.insert_text("second week")
    page.keyboard.press("Enter")
    shows(page, "day1 is now second week.")


def print_work_list(page):
    click(page, "Export", "link")
    page.get_by_label("Mark these jobs as ordered").check()
    click(page, "Make it")
    shows(page, "has 1 job, now marked as ordered")
    require_usable(page)
    page.context.add_init_script("window.print = () => { document.title = 'printed'; }")
    with page.expect_popup() as opened:
        click(page, re.compile("Print work-list"))
    expect(printed := opened.value).to_have_title("printed")
    shows(printed, re.compile(r"<b>H0\s*Replace the missing delineator"))
    expect(printed.locator("article img").first).to_have_js_property("naturalWidth", 560)
    assert printed.pdf().startswith(b"%PDF")
    printed.set_viewport_size({"width": 360, "height": 740})
    require_usable(printed)
    assert printed.locator("article > div").first.bounding_box()["width"] > 300


@pytest.mark.slow
@pytest.mark.usefixtures("serve")
def test_from_an_empty_directory_to_a_verified_repair(page, app_address, app_home, card, tmp_path):
    page.goto(f"{app_address}#/start")
    click(page, "Put a shortcut on the desktop")
    shows(page, "The shortcut is on the desktop")
    require_usable(page)
    page.get_by_label("Name").fill("North")
    click(page, "Start")
    shows(page, "This survey has no drives yet")
    give_route_and_register(page, tmp_path)
    audit_two_weeks(page, app_address, card)
    click(page, "Overview", "link")
    expect(page.get_by_label("Open defects")).to_contain_text(re.compile(r"<b>H0.*N-340 12\+030.*not ordered"))
    print_work_list(page)
    survey = app_home / "wayside-surveys" / "North"
    assets = wayside.open(survey).assets
    assert [row["register_id"] for row in assets if row["job"] == "ordered"] == ["<b>H0"]
    assert sum(row["review"] == "confirmed" for row in assets) == 3
    with read_survey(survey) as store:
        assert json.loads(store.drives.by_name["day0"].options)["field_of_view_deg"] == 95

    (crew_list := tmp_path / "list.csv").write_text("defect_id,done,date\n<b>H0/2025-05-12,yes,2025-05-14\n")
    click(page, "Paperwork", "link")
    choose_path(page, "Choose the crew's list…", crew_list)
    shows(page, "1 defect updated.")
    click(page, "Overview", "link")
    expect(page.get_by_label("Open defects")).to_contain_text(REPORTED_DONE)
    page.locator(".card", has_text=f"1 {REPORTED_DONE.lower()}").click()
    for selector in ("#queue li", "#facts", "#summary", "#defects"):
        expect(page.locator(selector)).to_contain_text(REPORTED_DONE)
    expect(page.get_by_label("Show")).not_to_contain_text("Ordered")

    start_audit(app_address, write_card(tmp_path / "third week", {2: POSTS}))
    page.goto(f"{app_address}#/assets?show=all&asset=A00001")
    expect(page.locator("#defects")).to_contain_text(re.compile("missing, verified.*verified 2025-05-19", re.S))
    expect(page.locator("#facts")).to_contain_text("repaired")
    click(page, "Overview", "link")
    shows(page, "No defect is open.")


def test_an_unfinished_audit_of_a_card_with_an_undecodable_name_is_described_and_dismissed(page, serve, tmp_path):
    card = write_card(tmp_path / os.fsdecode(b"Ca\xf1\xf3n"), {0: POSTS, 1: POSTS})
    (card / "day1.pause").touch()
    with open_survey(survey := tmp_path / "survey"):
        pass
    page.goto(f"{serve(survey)}#/drives")
    page.wait_for_function("() => board")
    page.evaluate("path => { lastFolders.set('', path); }", str(tmp_path))
    click(page, "Choose a card or a folder…")
    click(page, "Ca??n")
    shows(page, "day0.mp4")
    click(page, "Choose this folder")
    click(page, re.compile("Audit 2 recordings"))
    while not any(survey.glob("digests/[!.]*.zip")):
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
        page.wait_for_timeout(POLL_INTERVAL_MS)
    click(page, "Stop")
    shows(page, "Part of it is saved, and is not read again.")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Field of view").fill("95")
    page.keyboard.press("Tab")
    shows(page, "is read again wherever the changed options apply")
    click(page, "Dismiss")
    shows(page, "Add drives")
    page.goto(f"{page.url.partition('#')[0]}#/overview")
    page.reload()
    expect(page.locator(".sheet")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("has not finished")
