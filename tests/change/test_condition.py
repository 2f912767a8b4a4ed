from dataclasses import replace

import cv2
import numpy as np
import pytest
from staging import Thing, findings, post, staged

from wayside.change.relief import is_flanked
from wayside.core.digest import AssetShape, Digest
from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.core.keyframes import Keyframe, Scene
from wayside.core.labels import Label
from wayside.lab.simulation.day import plan_days
from wayside.lab.simulation.mishaps import Mishap, State
from wayside.lab.simulation.plants import bush
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road

POST = post(4, 35)


@pytest.fixture(scope="module")
def whole():
    return staged([POST])


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"lean": 0.07}, "ok"),
        ({"lean": 0.3}, "leaning"),
        ({"lean": -0.7}, "leaning"),
        ({"high": 0.95}, "ok"),
        ({"high": 0.6}, "damaged"),
        ({"high": 0.4}, "damaged"),
    ],
)
def test_a_harmed_post_is_the_same_post_with_a_condition(whole, change, status):
    found = findings(whole, staged([replace(POST, **change)]))
    assert [asset.status for asset in found.assets] == [status]
    assert [seen.condition for seen in found.observations] == [None, None if status == "ok" else status]


def test_a_taller_replacement_does_not_make_the_old_post_damaged(whole):
    assert {seen.condition for seen in findings(staged([replace(POST, high=0.6)]), whole).observations} == {None}


def test_a_pole_that_shows_behind_a_lost_post_does_not_stand_in_for_it():
    behind = Thing(Label.POLE, 6.5, 48, 0, 7, 0.2)
    assert [asset.status for asset in findings(staged([POST, behind]), staged([behind])).assets] == ["missing", "ok"]


def test_a_pole_sighted_a_little_aside_is_not_missing():
    pole = Thing(Label.POLE, 4, 35, 0, 5, 0.2)
    aside = staged([replace(pole, east=5.3)])
    faint = replace(aside, sightings=(replace(aside.sightings[0], strength=0.5),))
    assert [seen.verdict for seen in findings(staged([pole]), faint).observations] == ["present", "unseen"]


def test_confidence_rises_when_passes_agree(whole):
    bereft = staged([])
    once, twice = (findings(whole, *[bereft] * days).observations[1] for days in (1, 2))
    assert once.verdict == twice.verdict == "missing" and 0.8 < once.confidence < twice.confidence < 1
    faint = replace(whole, sightings=(replace(whole.sightings[0], strength=0.6),))
    alone, again = (findings(*[faint] * days).observations[0].confidence for days in (2, 4))
    assert 0.5 < alone < again < 0.9


def test_positions_improve_with_each_pass_and_a_stray_one_counts_little(whole):
    def placed(*errors_m):
        days = [replace(whole, origin=tuple(to_lat_lon(np.array([(east, 0)]), whole.origin)[0])) for east in errors_m]
        (asset,) = findings(*days).assets
        return to_metres(np.array([(asset.lat, asset.lon)]), whole.origin)[0, 0] - POST.east, asset.position_error_m

    (_, alone), (miss, together), (stray, widened) = placed(1), placed(1, -1, 0.5, -0.5), placed(1, -1, 0.5, -0.5, 12)
    assert alone >= 3 and together < 1.5 and abs(miss) < 0.1
    assert abs(stray) < 0.5 and widened > together


@pytest.mark.parametrize("overgrown", [False, True])
def test_a_bush_is_told_from_the_grass_behind_an_empty_place(overgrown):
    road = Road(3, 110)
    asset, (day,) = road.assets[1], plan_days(road, 1)
    leaves = road.facing(replace(bush(np.random.default_rng(0)), width_m=1.8, height_m=1.5), asset.along_m, 4.6)
    renderer = Renderer(road, replace(day, mishaps={asset.name: Mishap(State.OVERGROWN, (leaves,) * overgrown)}))
    shots = [renderer.shoot((asset.along_m - before_m) / day.speed_m_s) for before_m in (14, 11)]
    views = [Keyframe(0, 0, "", (0, 0), cv2.imencode(".jpg", shot.picture)[1].tobytes(), b"", None) for shot in shots]
    poses = (np.array([getattr(shot, name) for shot in shots]) for name in ("rotation", "centre"))
    digest = Digest("", views, Scene(day.camera, *poses, None, None, 1.5), (), None, True, 0, None, 0, True)
    assert is_flanked(AssetShape(np.r_[asset.panel.ends.mean(0), 0], 1.05, 0.13, np.eye(2)), 1, digest) == overgrown
