"""Judging a finding from its first screen, and striking out clutter in the grid."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from browsing import PHONE, click, require_usable, shows, wait_for_asset
from playwright.sync_api import expect
from samples import CAMERA, straight_scene
from scipy.spatial.transform import Rotation
from staging import post, staged_road

import wayside
from wayside.app.level_views import Subject, Window, render_window, select_views
from wayside.core.digest import AssetShape
from wayside.inventory.opening import open_survey

POSTS = [post(4, 30), post(4, 45), post(-4, 38)]
POST_SHAPE, POST_WINDOW = AssetShape.at((4, 30, 0, 1.1, 0.13)), Window((4, 30, 0.55), 3, 3)


def blur_keyframes(digest, first_view):
    mask = cv2.imencode(".png", np.ones((CAMERA.height // 2, CAMERA.width // 2), np.uint8))[1].tobytes()
    keyframes = [replace(each, packed_private=mask) if each.frame >= first_view else each for each in digest.keyframes]
    return replace(digest, keyframes=keyframes)


def create_subject(digest, view):
    return Subject(digest, view, POST_SHAPE, POST_WINDOW, is_present=True, is_view_fixed=False)


@pytest.mark.parametrize(
    ("view", "roll_pitch_deg", "camera"),
    [(7, (0, 0), CAMERA), (5, (8, -6), replace(CAMERA, focal=1000)), (7, (-3, 5), replace(CAMERA, distortion=-0.4))],
)
def test_a_level_view_shows_a_post_upright_and_to_scale(view, roll_pitch_deg, camera):
    scene = straight_scene()
    mount = Rotation.from_euler("zx", roll_pitch_deg, degrees=True).as_matrix()
    scene = replace(scene, camera=camera, rotations=scene.rotations @ mount)
    image = np.zeros((camera.height, camera.width, 3), np.uint8)
    axis = camera.project(scene.in_view(view, POST_SHAPE.axis(np.linspace(0, 1, 20))))
    cv2.polylines(image, [np.rint(axis).astype(np.int32)], False, (255, 255, 255))
    rows, columns = np.nonzero(render_window(scene, view, POST_WINDOW, (300, 300), image)[..., 0] > 100)
    assert (rows.min(), rows.max()) == pytest.approx((95, 205), abs=3)
    assert (columns.min(), columns.max()) == pytest.approx((150, 150), abs=3)


def test_views_are_from_the_same_distance_and_avoid_a_blurred_asset():
    digest = staged_road(*POSTS)
    first, second = select_views([create_subject(digest, 4), create_subject(digest, 8)])
    assert first.view == second.view
    assert select_views([create_subject(blur_keyframes(digest, 6), 7)])[0].view == 5


def test_a_finding_is_judged_from_its_first_screen(tab, serve, staged_drives, tmp_path, run):
    def list_buttons():
        return page.locator("#actions button:visible").evaluate_all("all => all.map(each => each.lastChild.data)")

    wayside.audit(staged_drives(POSTS, [replace(POSTS[1], lean=0.4), POSTS[2]]), survey := tmp_path / "survey")
    (page := tab(height=590)).goto(f"{serve(survey)}#/assets")
    wait_for_asset(page, "A00001")
    expect(page.locator("#summary")).to_have_text("Its place is in clear view, and nothing stands there.")
    expect(page.get_by_text("Resemblance")).to_be_hidden()
    assert list_buttons() == ["It is right", "It is false", "Order it", "Not an asset", "Undo", "More"]
    before, after = (page.locator(f"#{name} .box").bounding_box() for name in ("before", "after"))
    assert (before["y"], before["height"]) == pytest.approx((after["y"], after["height"]), abs=1)
    sources = [page.locator(f"#{name} img").get_attribute("src") for name in ("before", "after")]
    for expected in sources:
        page.keyboard.press("v")
        expect(page.locator("#after img")).to_have_attribute("src", expected)
    page.get_by_text("The numbers behind").click()
    expect(page.get_by_text("Resemblance")).to_be_visible()
    expect(page.locator("#summary")).not_to_be_in_viewport()

    click(page, "Order it")
    shows(page, "A00001 ordered.")
    summary = wayside.explain(survey, "A00003").summary
    assert summary in [f"Leans about {degrees}°; the limit is 11°." for degrees in range(19, 25)]
    assert run("explain", survey, "A00003", out=True)[1].splitlines()[0].endswith(summary)
    expect(page.locator("#summary")).to_have_text(summary)
    expect(page.locator("#after .plumb")).to_have_text(summary.split()[2].rstrip(";"))
    for selector in ("#summary", "#before .pane", "#after .pane", "#passes", "#actions"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    assert page.locator("#after .pane").bounding_box()["height"] > 200
    require_usable(page)
    click(page, "It is false")
    shows(page, "That was the last in this list. Nothing in it is left to review.")
    assert list_buttons() == ["It is right", "Not an asset", "Undo", "More"]
    assert wayside.explain(survey, "A00003").summary == "A reviewer set this pass to present."


def test_a_pass_in_which_the_asset_is_blurred_is_not_the_reference(page, serve, staged_drives, tmp_path):
    wayside.audit(staged_drives(POSTS, blur_keyframes(staged_road(*POSTS), 0), POSTS[1:]), tmp_path / "survey")
    page.goto(f"{serve(tmp_path / 'survey')}#/assets")
    expect(page.locator("#before figcaption")).to_contain_text("day0")
    wait_for_asset(page, "A00001")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#after figcaption")).to_contain_text("blurred for privacy")


def test_the_grid_shows_the_doubtful_first_and_saves_a_page_in_one_step(tab, serve, staged_drives, tmp_path):
    digest = staged_road(*POSTS)
    sightings = [replace(each, looks={"none": 0.2 * index}) for index, each in enumerate(digest.sightings)]
    assets = wayside.audit(staged_drives(replace(digest, sightings=tuple(sightings))), tmp_path / "survey").assets
    names = {round(asset.chainage_m): asset.asset_id for asset in assets}
    expected = [names[round(each.shape.foot[1])] for each in reversed(sightings)]
    (page := tab(**PHONE)).goto(f"{serve(tmp_path / 'survey')}#/clutter")
    expect(page.locator("#grid li")).to_have_text(expected)
    expect(page.locator("#grid img").last).to_have_js_property("naturalWidth", 240)
    click(page, f"Strike out {expected[0]}")
    click(page, expected[1], "link")
    wait_for_asset(page, expected[1])
    page.go_back()
    require_usable(page)
    click(page, "Reject 1, confirm 2")
    shows(page, "No asset is left to check for clutter.")
    reviews = {row["asset_id"]: row["review"] for row in wayside.open(tmp_path / "survey").assets}
    assert reviews == dict.fromkeys(expected[1:], "confirmed")
    with open_survey(tmp_path / "survey") as store:
        assert [name for name, _ in store.corrections.lessons()] == expected[:1]
    click(page, "Undo")
    shows(page, "Undone: 1 asset rejected, and 2 confirmed.")
    expect(page.locator("#grid li")).to_have_text(expected)


def test_fifty_thumbnails_fit_on_a_laptop_and_faults_are_left_out(page, serve, network_survey):
    page.goto(f"{serve(network_survey)}#/clutter")
    expect(page.locator("#grid li")).to_have_count(50)
    expect(page.locator("#grid li").last).to_be_in_viewport(ratio=1)
    assets = wayside.open(network_survey).assets
    count = sum(row["status"] != "missing" and bool(row["register_id"]) for row in assets)
    expect(page.get_by_label("Type")).to_contain_text(f"delineator ({count})")
    shows(page, "Reject 0, confirm 50")
