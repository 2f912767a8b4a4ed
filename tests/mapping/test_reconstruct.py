from dataclasses import replace

import cv2
import numpy as np
import pytest
from samples import CAMERA
from scipy.spatial.transform import Rotation

from wayside.core.keyframes import Tracks
from wayside.core.solver import differences
from wayside.lab.simulation.day import LOOKING_NORTH
from wayside.lab.simulation.sprites import fractal
from wayside.mapping import bundle
from wayside.mapping.odometry import guess_path
from wayside.mapping.reconstruct import reconstruct
from wayside.mapping.sampling import is_due
from wayside.mapping.tracker import Tracker

VIEWS = 30


def scattered(centres, random):
    return random.uniform(centres.min(0) - (40, 0, 1.5), centres.max(0) + np.array([40, 40, 6]), (1200, 3))


def drive(camera, turn_deg=0, stuck=0):
    """Noisy tracks of scattered points, at an uneven speed; and the true places."""
    random = np.random.default_rng(0)
    headings = np.radians(np.linspace(0, turn_deg, VIEWS))
    middles = np.r_[0, (headings[1:] + headings[:-1]) / 2]
    steps = 3 + 0.6 * np.sin(np.arange(VIEWS) / 5)
    centres = np.cumsum(np.c_[np.sin(middles), np.cos(middles), np.zeros(VIEWS)] * steps[:, None], axis=0)
    rotations = Rotation.from_euler("z", -headings[:, None]).as_matrix() @ LOOKING_NORTH
    points = scattered(centres, random)
    rows = []
    for view in range(VIEWS):
        seen = (points - centres[view]) @ rotations[view]
        ids = np.flatnonzero(camera.sees(seen) & (seen[:, 2] < 35))
        rows.append(
            np.c_[np.full(len(ids), view), ids, camera.project(seen[ids]) + random.normal(0, 0.4, (len(ids), 2))]
        )
        rows.append(
            np.c_[np.full(stuck, view), 5000 + np.arange(stuck), np.linspace(50, 1100, stuck), np.full(stuck, 630)]
        )
    table = np.concatenate(rows)
    return Tracks(table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2:]), centres[:, :2]


def scene_of(tracks, places, spacing_m=3, returns=()):
    on_ground, time_s = np.zeros(len(tracks.view), bool), np.arange(VIEWS) * 0.3
    return reconstruct(
        tracks, on_ground, places, time_s, CAMERA, known_focal=False, spacing_m=spacing_m, returns=returns
    )


@pytest.mark.parametrize("stuck", [0, 80], ids=["plain", "bonnet"])
def test_the_path_is_much_better_than_the_gps(stuck):
    tracks, true = drive(CAMERA, 15, stuck)
    scene = scene_of(tracks, true + np.random.default_rng(1).normal(0, 1, true.shape))
    assert np.linalg.norm(scene.centres[:, :2] - true, axis=1).mean() < 0.4


def test_the_reprojections_slopes_are_its_differences():
    (tracks, places), random = drive(camera := replace(CAMERA, distortion=-0.2), 15), np.random.default_rng(0)
    start = bundle.Bundle.start(tracks, camera, *guess_path(tracks, camera, VIEWS, places, 3))
    poses, depths = np.arange(6 * VIEWS).reshape(-1, 6), 6 * VIEWS + 2 + np.arange(len(start.nearness))
    factor = bundle._reprojection(start, poses, 6 * VIEWS + np.arange(2), depths)
    turns = random.normal(0, 0.05, (VIEWS, 3))
    values = np.r_[np.c_[turns, start.centres].ravel(), np.log(camera.focal), -0.2, start.nearness][factor.unknowns.T]
    slopes, wanted = factor.slopes(values), differences(factor.residuals, values)
    # Differences fail for the few landmarks that these turns bring up against the lens.
    assert np.isclose(slopes, wanted, rtol=1e-3, atol=0.02).all((0, 2)).mean() > 0.99


def test_a_gap_in_the_gps_is_bridged():
    tracks, true = drive(CAMERA, 20)
    places = true.copy()
    places[8:22] = np.nan
    assert np.abs(scene_of(tracks, places).centres[:, :2] - true).max() < 0.2


def test_without_gps_the_path_is_right_up_to_its_scale():
    tracks, true = drive(CAMERA)
    ratios = np.diff(scene_of(tracks, np.full_like(true, np.nan)).path.along) / np.diff(true[:, 1])
    assert ratios.std() / ratios.mean() < 0.03


def test_without_gps_a_laser_gives_the_scale_and_the_cameras_height():
    """The sampling suggests 2 m between the views, where there are about 3."""
    tracks, true = drive(CAMERA)
    landmarks, returns = scattered(np.c_[true, np.zeros(VIEWS)], np.random.default_rng(0)), []
    road = np.c_[np.zeros(30), np.full(30, 2.1), np.linspace(5, 11, 30)]
    for view, place in enumerate(true):
        seen = (landmarks[tracks.corner[tracks.view == view]] - np.r_[place, 0]) @ LOOKING_NORTH
        returns.append(np.r_[np.repeat(seen, 4, axis=0), road])
    scene = scene_of(tracks, np.full_like(true, np.nan), spacing_m=2, returns=returns)
    assert (scene.path.length, scene.ground_m) == pytest.approx((np.ptp(true[:, 1]), 2.1), rel=0.02)


def test_a_turn_measures_the_focal_length():
    camera = replace(CAMERA, focal=CAMERA.focal * 1.25)
    assert scene_of(*drive(camera, 70)).camera.focal == pytest.approx(camera.focal, rel=0.03)


def test_an_action_cameras_lens_is_recognised_on_a_straight_road():
    camera = replace(CAMERA, focal=560, distortion=-0.45)
    found = scene_of(*drive(camera)).camera
    assert found.distortion == pytest.approx(-0.45, abs=0.04)
    assert found.focal == pytest.approx(560, rel=0.06)


@pytest.mark.parametrize(
    ("zoom", "travelled_m", "due"),
    [(1, 3.5, False), (1.05, 3.5, True), (1.05, 1, False), (1.02, np.nan, False), (1.15, np.nan, True)],
    ids=["gps wanders at a stop", "far enough", "not yet", "little parallax", "much parallax"],
)
def test_when_a_view_is_due(zoom, travelled_m, due):
    grey = np.clip(128 + 40 * fractal(np.random.default_rng(0), 360, 640, 40), 0, 255).astype(np.uint8)
    picture, tracker = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), Tracker()
    tracker.follow(picture)
    tracker.mark_keyframe(np.ones((9, 16), bool))
    tracker.follow(cv2.warpAffine(picture, cv2.getRotationMatrix2D((320, 180), 0, zoom), (640, 360)))
    assert is_due(tracker, 0.1, travelled_m, 3, planned=travelled_m > 3) == due


def test_travel_keeps_pace_while_the_fastest_corners_leave_the_picture_and_halts_at_a_stop():
    grey = np.clip(128 + 40 * fractal(np.random.default_rng(0), 360, 640, 40), 0, 255).astype(np.uint8)
    picture, tracker, travel = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), Tracker(), []
    tracker.follow(picture)
    tracker.mark_keyframe(np.ones((9, 16), bool))
    steps = np.array([1, 2, 3, 3, 3, 4, 5, 6, 7, 8])
    for step in steps:
        tracker.follow(cv2.warpAffine(picture, cv2.getRotationMatrix2D((320, 180), 0, 1 + 0.06 * step), (640, 360)))
        travel.append(tracker.travel)
    assert tracker.surviving < 0.6 and steps[-1] * np.array(travel) / travel[-1] == pytest.approx(steps, abs=0.2)


def test_straight_track_on_curved_road_keeps_focal_length():
    tracks, positions = drive(CAMERA, 4)
    assert scene_of(tracks, positions * (0, 1)).camera.focal == pytest.approx(CAMERA.focal, rel=0.02)
