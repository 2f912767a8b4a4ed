"""Passes in opposite directions, and on other roads."""

from dataclasses import replace

import pytest
from staging import Thing, back, findings, post, staged, turned

from wayside import Label, Status, Verdict

POSTS = [post(east, north) for east, norths in ((3, (15, 27, 39)), (-6, (18, 30, 42))) for north in norths]
SIGN = [Thing(Label.POLE, 4.5, 33, 0, 2.6, 0.12), Thing(Label.SIGN, 4.5, 32.9, 2.2, 3, 0.8)]


@pytest.fixture(scope="module")
def out():
    return staged(POSTS + SIGN)


@pytest.mark.parametrize("gps_error", [(0, 0), (3, -3), (8, 0), (-2, 9)])
def test_an_asset_seen_from_both_directions_has_one_id(out, gps_error):
    """In the last case GPS puts each post nearer to its neighbour, and only the sign tells."""
    found = findings(out, back(POSTS + SIGN, gps_error))
    assert [asset.status for asset in found.assets] == [Status.OK] * 8
    assert [seen.verdict for seen in found.observations] == [Verdict.PRESENT] * 16


def test_one_verge_is_not_taken_for_the_other():
    assert len(findings(staged(POSTS[:3]), back(POSTS[3:])).assets) == 6


def test_what_only_the_way_back_sees_lies_along_the_first_pass(out):
    found = findings(out, back([*POSTS, *SIGN, post(-9, 24)], (2, 2)))
    (new,) = [asset for asset in found.assets if asset.status == Status.NEW]
    assert (new.road, new.side, new.chainage_m, new.offset_m) == pytest.approx(("day0", "left", 24, 9), abs=0.3)


def test_the_other_direction_calls_missing_only_what_it_has_seen_itself(out):
    bereft = back(POSTS[1:] + SIGN)
    assert [asset.status for asset in findings(out, out, bereft).assets] == [Status.OK] * 8
    assert [asset.status for asset in findings(out, back(POSTS + SIGN), bereft).assets][:2] == [
        Status.MISSING,
        Status.OK,
    ]


@pytest.mark.parametrize(("degrees", "shift"), [(0, (20, 0)), (-90, (-25, 30)), (180, (25, 57))])
def test_a_pass_on_a_road_nearby_says_nothing(out, degrees, shift):
    found = findings(out, turned(staged([post(-4, 50)]), degrees, shift), score=0)
    assert [(asset.road, asset.status) for asset in found.assets] == [("day0", "new")] * 8 + [("day1", "new")]
    assert len(found.observations) == 9


def test_a_pass_that_ends_short_of_an_asset_leaves_its_status_alone():
    whole = staged([post(4, 20), post(4, 57)])
    scene = replace(whole.scene, rotations=whole.scene.rotations[:9], centres=whole.scene.centres[:9])
    found = findings(
        whole, whole, replace(whole, keyframes=whole.keyframes[:9], scene=scene, sightings=whole.sightings[:1])
    )
    assert [asset.status for asset in found.assets] == [Status.OK] * 2
    assert {seen.verdict for seen in found.observations} == {"present"}
