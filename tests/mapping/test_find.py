from types import SimpleNamespace

import numpy as np
import pytest
from staging import Thing, post, staged

from wayside import Kind
from wayside.core.arrays import unit
from wayside.core.keyframes import ClassMaps
from wayside.core.labels import Label
from wayside.mapping.assets.detect import detect
from wayside.mapping.assets.find import _is_motion_blurred
from wayside.mapping.assets.lean import _fitted
from wayside.mapping.assets.strip import Strip


def found(things):
    return [(each.kind, *each.shape.foot[:2]) for each in staged(things).sightings]


def at(kind, east, north, within=0.4):
    return kind, pytest.approx(east, abs=within), pytest.approx(north, abs=within)


def test_a_row_of_like_posts_gives_each_once_and_no_ghosts():
    norths = np.arange(20, 56, 5)
    assert found([post(3, north) for north in norths]) == [at(Kind.POST, 3, north) for north in norths]


def test_a_pole_cut_by_its_sign_is_one_pole():
    digest = staged([Thing(Label.POLE, 4, 40, 0, 6, 0.2), Thing(Label.SIGN, 4, 39.9, 2, 2.9, 0.9)])
    shapes = {each.kind: each.shape for each in digest.sightings}
    assert len(digest.sightings) == 2
    assert (shapes[Kind.POLE].height, shapes[Kind.SIGN].foot[2]) == pytest.approx((6, 2), abs=0.25)


def test_a_sign_straight_overhead_is_placed_by_its_rise():
    assert found([Thing(Label.SIGN, 0, 50, 5.5, 7.5, 3.5)]) == [at(Kind.SIGN, 0, 50, within=1)]


@pytest.mark.parametrize(
    "things",
    [
        [Thing(Label.VEHICLE, 3.5, 20, 0, 3.6, 2.5, pace=0.5), Thing(Label.SIGN, 3.5, 19.9, 1.5, 2.2, 0.7, pace=0.5)],
        [Thing(Label.POLE, 1, 3, 0, 1.4, 0.05, pace=1)],
        [Thing(Label.POLE, 4, 40, 5, 5.8, 0.1)],
        [Thing(Label.POLE, 19, 45, 0, 8, 0.3)],
    ],
    ids=["sign on a lorry", "aerial on the bonnet", "bracket in mid-air", "beyond the corridor"],
)
def test_what_is_no_asset(things):
    assert found(things) == []


def test_passing_in_front_of_a_pole_does_not_weaken_a_post():
    sightings = staged([post(2.9, 33), Thing(Label.POLE, 4.6, 40, 0, 2.2, 0.25)]).sightings
    assert [(each.kind, each.strength > 0.85) for each in sightings] == [(Kind.POST, True), (Kind.POLE, True)]


@pytest.mark.parametrize("rows", [53, 54, 55])
def test_a_shaft_keeps_its_width_whatever_its_length(rows):
    pole = np.zeros((100, 100), np.float32)
    pole[10 : 10 + rows, 40:46] = 1
    (shaft,) = detect(ClassMaps(np.ones(pole.shape, np.uint8), pole, 0 * pole)).shafts
    assert (shaft.width, shaft.length) == pytest.approx((12, 2 * rows))


def test_the_edge_of_a_board_is_no_pole_but_its_leg_is():
    board, edge = Thing(Label.SIGN, 4, 40, 0.7, 2.4, 1.4), Thing(Label.POLE, 4.8, 40, 0.7, 2.4, 0.14)
    assert [kind for kind, *_ in found([board, edge])] == ["sign"]
    assert sorted(kind for kind, *_ in found([board, Thing(Label.POLE, 4.8, 40, 0, 2.4, 0.14)])) == ["pole", "sign"]


def test_a_stack_whose_pole_does_not_show_is_no_shaft():
    sign, pole = np.zeros((2, 90, 40))
    sign[10:70, 12:28], sign[[29, 30, 49, 50]], pole[[29, 30, 49, 50], 12:28] = 1, 0, 1
    detected = detect(ClassMaps(np.ones(sign.shape, np.uint8), pole, sign))
    assert (len(detected.shafts), len(detected.parts)) == (0, 3)


@pytest.mark.parametrize(("slants_deg", "least", "most"), [((9, 11, 8, 0, -1), 0, 5), ((7, 7, 9, 17, 20), 25, 55)])
def test_a_lean_along_the_road_must_show_in_the_nearest_views(slants_deg, least, most):
    distances = np.array([20, 17, 14, 11, 8])
    seen = SimpleNamespace(
        direction=unit(np.c_[np.full(5, 2.5), distances]),
        low=0,
        high=1 / distances,
        tilt=np.tan(np.radians(slants_deg)),
    )
    assert least <= _fitted(seen, 0.001).deg < most


@pytest.mark.parametrize(("segmented_width_px", "expected"), [(0, False), (6, False), (28, True)])
def test_motion_blur_is_recognised_by_segmented_width(segmented_width_px, expected):
    pole = np.zeros((324, 576), np.float32)
    pole[175:200, 400 - segmented_width_px // 4 : 400 + segmented_width_px // 4] = 1
    heights = np.linspace(0, 1, 16)
    strip = Strip(0, 8, np.c_[np.full(16, 800), 400 - 100 * heights], heights, 10, 1, np.array([790, 300, 810, 400]))
    maps = ClassMaps(np.ones(pole.shape, np.uint8), pole, 0 * pole)
    assert _is_motion_blurred(strip, maps) == expected
