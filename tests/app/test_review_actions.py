"""Each action in review does what it says, and loses no work."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from browsing import click, list_queue, press, require_usable, shows, wait_for_asset
from playwright.sync_api import expect
from scripted_surveys import apply_correction, create_survey, select_columns
from staged_cards import start_audit, write_card
from staging import Thing, post, staged_road

import wayside
from wayside.app.files_api import PAGE
from wayside.core.digest import AssetShape
from wayside.core.labels import Label
from wayside.inventory.corrections import Action
from wayside.mapping.assets.strip import strips
from wayside.segmentation.naming import sign_names

POSTS = [post(4, 30), post(4, 45), post(-4, 38), post(-4, 52)]
UNDETECTED = replace(post(6, 56), detected=False)


@pytest.fixture
def survey(tmp_path):
    """A00001 to A00004 are missing, and A00005 and A00006 are sound."""
    directory = create_survey(tmp_path / "survey", "pmm", "ppm", "ppm", "ppm", "ppp", "ppp")
    wayside.audit([], directory)
    return directory


def open_asset(page, address, name, show="all"):
    page.goto(f"{address}#/assets?show={show}&asset={name}")
    wait_for_asset(page, name)
    return page


def list_ordered(survey):
    return [row["asset_id"] for row in wayside.open(survey).assets if row["job"] == "ordered"]


def test_what_comes_to_fit_a_list_joins_it(tab, serve, survey):
    page = open_asset(tab(), address := serve(survey), "A00001", "news")
    press(page, "c", then="A00001 confirmed.")
    click(page, "Overview", "link")
    click(page, "Assets", "link")
    wait_for_asset(page, "A00002")
    press(page, "u", then="Undone: A00001 confirmed.")
    assert list_queue(page) == ["A00002", "A00003", "A00004", "A00001"]

    open_asset(page, address, "A00001", "faults")
    press(open_asset(tab(), address, "A00005"), "3", then="A00005 is missing in week2.")
    page.get_by_label("Tick all 5").check()
    press(page, "o", then="5 assets ordered.")
    assert list_ordered(survey) == ["A00001", "A00002", "A00003", "A00004", "A00005"]


def test_the_address_of_the_default_list_opens_that_list_in_the_report(page, serve, survey):
    page.goto(serve(survey))
    click(page, "Assets", "link")
    wait_for_asset(page, "A00001")
    expected, fragment = list_queue(page), page.url.partition("#")[2]
    page.get_by_label("Find").fill("post")
    assert (len(expected), len(list_queue(page))) == (4, 6)
    page.goto(f"{(survey / 'report.html').as_uri()}#{fragment}")
    assert list_queue(page) == expected


def test_a_fault_stays_in_the_queue_until_it_is_judged(page, serve, survey):
    open_asset(page, serve(survey), "A00001", "news")
    press(page, "y", then="is of the type")
    page.get_by_label("bollard").check()
    press(page, "Enter", then="A00001 is now of the type bollard.")
    press(page, "ArrowLeft", "2", then="A00001 is hidden in week1.")
    page.reload()
    shows(page, "To review (4)")
    wait_for_asset(page, "A00001")
    expect(page.locator("#queue li").first).not_to_contain_text("✓")
    press(page, "ArrowLeft", "f", then="A00001 is not missing.")
    wait_for_asset(page, "A00002")
    shows(page, "To review (3)")
    assert wayside.open(survey).assets[0]["status"] == "ok"


def test_a_refused_undo_is_tried_again_and_each_tab_has_its_own(tab, serve, survey):
    page = open_asset(tab(), address := serve(survey), "A00001")
    press(page, "c", then="A00001 confirmed.")
    press(page, "x", then="A00002 rejected.")
    page.reload()
    wait_for_asset(page, "A00003")
    with page.expect_popup() as opened:  # Like a duplicated tab, it gets a copy of `sessionStorage`.
        page.evaluate("void open(location.href)")
    wait_for_asset(duplicate := opened.value, "A00003")
    press(duplicate, "u", then="This tab has nothing left to undo")
    press(open_asset(duplicate, address, "A00002", "unlisted"), "b", then="A00002 restored.")
    for _ in range(2):
        page.evaluate("say('')")
        press(page, "u", then="Not undone: A00002 rejected.")
    assert wayside.open(survey).assets[0]["review"] == "confirmed"
    press(duplicate, "u", then="Undone: A00002 restored.")
    press(page, "u", then="Undone: A00002 rejected.")
    press(page, "u", then="Undone: A00001 confirmed.")
    assert select_columns(wayside.open(survey).assets, "review") == [(None,)] * 6


def test_an_order_is_for_the_ticked_and_asks_about_the_sound(page, serve, survey):
    open_asset(page, serve(survey), "A00005")
    press(page, "o", then="Order A00005 anyway?")
    click(page, "Cancel")
    for name in ("A00001", "A00002"):
        page.get_by_label(f"Tick {name}").check()
    click(page, "Order 2 ticked")
    shows(page, "2 assets ordered.")
    for name in ("A00002", "A00003", "A00006"):
        page.get_by_label(f"Tick {name}").check()
    press(page, "o", then="1 of the ticked has no open defect")
    press(page, "Enter", then="1 asset ordered. 2 not: no open defect, ordered before")
    assert list_ordered(survey) == ["A00001", "A00002", "A00003"]
    press(page, "o", then="Order A00005 anyway?")
    page.locator("dialog").get_by_role("button", name="Order it").click()
    shows(page, "A00005 ordered.")

    click(page, "Export", "link")
    page.get_by_label("Mark these jobs as ordered").check()
    page.get_by_role("combobox", name="Status").select_option("ok")
    click(page, "Make it")
    shows(page, "Order assets that are ok?")
    click(page, "Order them")
    shows(page, "has 2 jobs: 1 now marked as ordered, 1 ordered before.")
    assert list_ordered(survey) == ["A00001", "A00002", "A00003", "A00005", "A00006"]


def test_a_note_outlasts_a_failure_and_another_tabs_note(tab, serve, survey):
    address = serve(survey)
    page, other = (open_asset(tab(), address, "A00001") for _ in range(2))
    for each, text in ((page, "Bent"), (other, "By the gate")):
        each.keyboard.press("n")
        each.get_by_label("Note", exact=True).fill(text)
    page.route("**/corrections*", lambda route: route.abort(), times=1)
    press(page, "Enter", then="Not saved.")
    press(other, "Enter", then="A00001 has its note.")
    press(page, "Enter", then="changed elsewhere meanwhile")
    expect(page.get_by_label("Note", exact=True)).to_have_value("By the gate\nBent")
    press(page, "Enter", then="A00001 has its note.")
    assert wayside.open(survey).assets[0]["note"] == "By the gate\nBent"


def test_only_like_kinds_are_merged_and_a_sign_is_chosen_by_name(page, serve, staged_drives, tmp_path):
    things = [
        post(4, 33),
        Thing(Label.POLE, 4, 40, 0, 3.9, 0.1),
        Thing(Label.SIGN, 4, 39.9, 2.7, 3.3, 0.7),
        post(4, 52),
    ]
    assets = wayside.audit(staged_drives(things), survey := tmp_path / "survey").assets
    (first, second), (pole,), (sign,) = (
        [asset.asset_id for asset in assets if asset.kind == kind] for kind in ("post", "pole", "sign")
    )
    with pytest.raises(wayside.InputError, match="Only like kinds"):
        apply_correction(survey, pole, Action.MERGE, sign)
    open_asset(page, address := serve(survey), pole)
    press(page, "m", then=f"There is no other pole within 30 m to merge {pole} into.")
    press(open_asset(page, address, first), "m", then="is the same as")
    expect(page.locator("dialog label")).to_have_text([re.compile(f"{second} post")])
    press(page, "Enter", then=f"{first} merged into {second} post.")

    open_asset(page, address, sign).keyboard.press("s")
    page.get_by_label("Search the signs").fill("speed 50")
    expect(page.locator(".signs button").first).to_contain_text("speed limit 50")
    require_usable(page)
    click(page, "maximum speed limit 50 regulatory")
    shows(page, f"{sign} now means “maximum speed limit 50”.")
    assert "regulatory--maximum-speed-limit-50" in [row["sign"] for row in wayside.open(survey).assets]


def test_the_picker_has_a_drawing_of_every_sign_that_can_be_named():
    assert json.loads((PAGE / "signs.json").read_text()) == sign_names()


def test_a_sign_that_was_called_a_pole_does_not_become_its_own_support(staged_drives, tmp_path):
    things = [Thing(Label.POLE, 4, 40, 0, 3.9, 0.1), Thing(Label.SIGN, 4, 39.9, 2.7, 3.3, 0.7)]
    sign = next(each for each in wayside.audit(staged_drives(things), tmp_path / "survey").assets if each.support_id)
    apply_correction(tmp_path / "survey", sign.asset_id, Action.KIND, "pole")
    with pytest.raises(wayside.InputError, match="a sign and its support"):
        apply_correction(tmp_path / "survey", sign.support_id, Action.MERGE, sign.asset_id)


def test_an_added_asset_keeps_its_pass_and_its_boxes_and_is_sighted_again(page, serve, staged_drives, tmp_path):
    def draw_box(view, margin):
        while (current := int(re.search(r"\d+", page.locator("#frame-note").inner_text())[0]) - 1) != view:
            press(page, "." if current < view else ",", then=f"Frame {current + 1 + np.sign(view - current)} of")
        stage = page.locator(".wide .stage").bounding_box()
        corners = (boxes[view] + margin).reshape(2, 2) * stage["width"] / 1152 + (stage["x"], stage["y"])
        page.mouse.move(*corners[0])
        page.mouse.down()
        page.mouse.move(*corners[1], steps=3)
        page.mouse.up()

    things = [*POSTS, UNDETECTED]
    wayside.audit(staged_drives(things, things), survey := tmp_path / "survey")
    shown = strips(AssetShape.at((6, 56, 0, 1.1, 0.13)), staged_road(*things).scene, 16)
    boxes, far, near = {each.view: each.box for each in shown}, shown[0].view, shown[-1].view
    page.goto(f"{(address := serve(survey))}#/map")
    page.locator("#map").press("Enter")
    click(page, "Frames here")
    shows(page, "Looking along the road")
    expect(page.locator(".wide figcaption")).to_have_text("2025-05-12 · day1")

    press(open_asset(page, address, "A00004"), "a", then="Boxed in 0")
    press(page, "ArrowLeft", then="Boxed in 1")
    for leave in (page.get_by_label("Previous asset"), page.locator("#queue a").first, page.get_by_text("Overview")):
        leave.click()
        shows(page, "Discard the new asset?")
        page.locator("dialog").get_by_role("button", name="Cancel").click()
        expect(page.locator("#frame-note")).to_contain_text("Boxed in 1")
    assert page.url.endswith("asset=A00004")
    page.locator("#passes button").first.click()
    click(page, "Discard")
    expect(page.locator(".wide figcaption")).to_have_text("2025-05-05 · day0")
    expect(page.locator("#passes [aria-pressed=true]")).to_contain_text("2025-05-05")
    shows(page, "Boxed in 0")

    draw_box(far, 0)
    draw_box(near, np.array([0, -70, 0, 0]))
    press(page, "a", then="the boxes disagree")
    expect(page.get_by_role("button", name="Add it")).to_be_disabled()
    page.keyboard.press("Escape")
    draw_box(near, 0)
    press(page, "a", then=re.compile(r"(5\.[789]|6\.[0-3]) m to the right .* 1\.[012] m tall"))
    expect(page.locator("dialog .box")).to_have_count(2)
    require_usable(page)
    press(page, "Enter", then="A00005 added.")
    added = wayside.open(survey).assets[-1]
    assert (added["review"], round(added["chainage_m"]), round(added["offset_m"])) == ("added", 56, 6)
    assert str(added["first_seen"]) == "2025-05-05"

    start_audit(address, write_card(tmp_path / "card", {2: [*POSTS, replace(UNDETECTED, detected=True)]}))
    expect(page.locator("#title")).to_contain_text("A00005 post ok")
    expect(page.locator("#passes button").last).to_contain_text("present2025-05-19")
