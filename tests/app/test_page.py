"""Reviewing in a real browser, against the real command."""

import re
from dataclasses import replace

import pytest
from browsing import PHONE, click, launched, press, require_usable, shows
from playwright.sync_api import expect
from samples import read_table
from staging import post

import wayside

NOTE = "=1+1 </textarea><img src=x onerror=alert(1)>'); DROP TABLE assets; -- ñ"
POSTS = [post(4, 30), post(4, 45), post(-4, 38), post(-4, 52)]
UNSEEN = replace(post(6, 56), detected=False)


@pytest.fixture
def survey(network_survey):
    return network_survey


def reviews(survey):
    return {row["asset_id"]: row["review"] for row in wayside.open(survey).assets if row["review"]}


def test_corrections_made_by_keyboard_survive_a_new_drive_and_reach_the_export(page, staged_drives, tmp_path):
    def answer(key, *keys, then, text=""):
        page.keyboard.press(key)
        expect(page.locator("dialog")).to_be_visible()
        page.keyboard.insert_text(text)
        press(page, *keys, "Enter", then=then)

    survey, later = tmp_path / "survey", [*POSTS[1:], UNSEEN]
    wayside.audit(staged_drives([*POSTS, UNSEEN], later), survey)
    # Some Windows registries call all of these plain text.
    registry = "import mimetypes; [mimetypes.add_type('text/plain', each) for each in ('.js', '.css', '.html', '.jpg')]"
    with launched("review", survey, first=registry) as address:
        page.goto(address)
        expect(page.locator("#queue li")).to_have_text([re.compile("missing A00001 post")])
        expect(page.locator("#passes img").first).to_have_js_property("naturalWidth", 560)
        expect(page.locator("#after img")).to_have_js_property("naturalWidth", 1080)
        expect(page.locator(".compare figcaption b")).to_have_text(["present", "missing"])
        expect(page.locator("#why")).to_contain_text(wayside.explain(survey, "A00001").passes[-1].reasoning)
        expect(page.locator("#defects")).to_contain_text("A00001/2025-05-12: missing, not ordered")
        widths = [each.bounding_box()["width"] for each in page.locator(".stage").all()]
        frame = int(re.search(r"\d+", page.locator("#frame-note").inner_text())[0])
        press(page, "+", ",", ",", then=f"Frame {frame - 2} of")
        assert page.locator("#before .stage").bounding_box()["width"] == pytest.approx(1.5 * widths[0], abs=1)
        answer("n", text=NOTE, then="has its note")
        expect(page.locator("#note")).to_have_text(NOTE)
        press(page, "c", then="A00001 confirmed")
        press(page, "o", then="A00001 ordered.")
        expect(page.locator("#defects")).to_contain_text("missing, ordered")

        page.get_by_label("Show").select_option("ok")
        expect(page.locator("#title")).to_contain_text("A00002")
        press(page, "x", "u", then="Undone")
        answer("t", "ArrowDown", then="A00002 pole")
        press(page, "ArrowDown", "5", then="A00003 is leaning in day1")
        press(page, "ArrowDown", "x", then="A00004 rejected")
        page.goto(f"{address}#/assets")
        page.reload()
        shows(page, "Nothing to review here.")
    assert [row["asset_id"] for row in read_table(survey / "assets.csv")] == ["A00001", "A00002", "A00003"]

    wayside.audit(staged_drives([*POSTS[:1], replace(POSTS[1], lean=0.4), *POSTS[2:]]), survey)
    wayside.export(survey, tmp_path / "out.csv")
    rows = {row["asset_id"]: row for row in read_table(tmp_path / "out.csv")}
    assert (rows["A00001"]["job"], rows["A00001"]["note"]) == ("repaired", f"'{NOTE}")
    assert (len(rows), rows["A00002"]["kind"], rows["A00003"]["status"]) == (3, "pole", "leaning")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "touch"])
def test_a_double_click_confirms_once_and_the_buttons_stay_put(tab, survey, device, serve):
    def places():
        return [page.locator(f"#actions .{name}").bounding_box() for name in ("slot-0", "slot-1", "undo", "more")]

    address = serve(survey)
    (page := tab(**device)).goto(f"{address}#/assets?show=all")
    page.locator("#queue a").first.click()
    first, second, third = page.evaluate("queue.assets.slice(0, 3).map(asset => asset.asset_id)")
    expect(page.locator("#facts")).to_contain_text(first)
    at_first, confirm = places(), page.get_by_role("button", name="It is right", exact=True).bounding_box()
    middle = confirm["x"] + 20, confirm["y"] + 10
    if device:
        page.touchscreen.tap(*middle)
        page.touchscreen.tap(*middle)
    else:
        page.mouse.click(*middle)
        expect(page.locator("#facts")).to_contain_text(second)
        page.mouse.down(click_count=2)  # However slow the hand, the browser knows it for a double click.
        page.mouse.up(click_count=2)
    expect(page.locator("#facts")).to_contain_text(second)
    click(page, "Next asset")
    expect(page.locator("#facts")).to_contain_text(third)
    assert reviews(survey) == {first: "confirmed"} and places() == at_first
    page.keyboard.press("n")
    page.get_by_label("Note", exact=True).fill("A long note. " * 100)
    press(page, "Enter", then="has its note")
    assert places() == at_first
    page.goto(f"{address}#/assets?show=ok&asset=A00200")
    expect(page.locator("#facts")).to_contain_text("A00200")
    assert places() == at_first
    require_usable(page)


def test_a_long_queue_is_reached_to_its_end_and_confirmed_at_once(page, survey, network, serve):
    sound = [each for each in network.assets if each.status == "ok"]
    address = serve(survey)
    page.goto(f"{address}#/assets?show=ok")
    page.locator("#queue").hover()
    page.mouse.wheel(0, 1e5)
    page.locator("#queue a", has_text=sound[-1].name).click()
    expect(page.locator("#title")).to_contain_text(sound[-1].name)
    page.get_by_label(f"Tick all {len(sound)}").check()
    page.get_by_label(f"Tick {sound[-1].name}").uncheck()
    click(page, f"Confirm {len(sound) - 1} ticked")
    shows(page, f"{len(sound) - 1} assets confirmed")
    assert len(sound) > 200 and reviews(survey) == {each.asset_id: "confirmed" for each in sound[:-1]}
    press(page, "u", then=f"Undone: {len(sound) - 1} assets")
    page.get_by_label("Show").select_option("missing")
    expect(page.locator("#title")).to_contain_text("missing")
    page.locator("#queue").focus()
    press(page, "Space", "ArrowDown", then="1 ticked")
    expect(page.locator("#queue li").nth(1)).to_have_class("chosen")
    page.locator("#queue input").nth(2).click(modifiers=["Shift"])
    click(page, "Order 3 ticked")
    shows(page, "3 assets ordered")
    assert not reviews(survey) and sum(row["job"] == "ordered" for row in wayside.open(survey).assets) == 3


def test_a_tab_undoes_its_own_and_both_stay_current(tab, survey, serve):
    address = serve(survey)
    (one := tab()).goto(f"{address}#/assets?show=all&asset=A00010")
    (other := tab()).goto(f"{address}#/assets?show=all&asset=A00011")
    for page, name in ((one, "R0-9"), (other, "R0-10")):
        expect(page.locator("#title")).to_contain_text(name)
        press(page, "3", then=f"{name} is missing")
    one.reload()
    expect(one.locator("#title")).to_contain_text("missing")
    expect(one.locator("#queue li", has_text="R0-10 ")).to_contain_text("missing")
    press(one, "u", then="Undone: R0-9")
    press(one, "u", then="This tab has nothing left to undo")
    expect(other.locator("#queue li", has_text="R0-9 ")).not_to_contain_text("missing")
    assert reviews(survey) == {"A00011": "corrected"}
    one.goto(f"{address}#/assets?show=all&asset=A00011")
    expect(one.locator("#title")).to_contain_text("R0-10 delineator missing")
    press(other, "u", then="Undone: R0-10")
    expect(one.locator("#title")).to_contain_text("R0-10 delineator ok")
