from dataclasses import replace

import numpy as np
import pytest
from samples import CAMERA, write_video
from scipy.spatial.transform import Rotation

from wayside.core.keyframes import Tracks
from wayside.inputs.video import Video
from wayside.lab.simulation.day import LOOKING_NORTH, plan_days
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.mapping.assets.detect import Detection
from wayside.mapping.gravity import Uprights, sensed_down
from wayside.mapping.lens import _sharpest_window
from wayside.mapping.levelling import measure_roll
from wayside.mapping.reconstruct import reconstruct
from wayside.mapping.stretches import Stretch

VIEWS = 25


@pytest.mark.parametrize("by", ["posts", "sensors"])
@pytest.mark.parametrize(("grade", "mount_deg"), [(0.2, (0, 0, 0)), (-0.15, (11, -8, 15)), (0, (6, 12, 0))])
def test_up_is_gravity_on_any_hill_and_from_any_mount(grade, mount_deg, by):
    """One post in five leans by 25°."""
    random, uphill = np.random.default_rng(0), Rotation.from_euler("x", np.arctan(grade)).as_matrix()
    centres = np.outer(3 * np.arange(VIEWS), (0, 1, grade))
    rotation = uphill @ LOOKING_NORTH @ Rotation.from_euler("zxy", mount_deg, degrees=True).as_matrix()
    points = random.uniform((-30, 0, -1.5), (30, 110, 5), (700, 3)) @ uphill.T
    feet = np.c_[np.tile((-5, 3), 10), np.linspace(10, 95, 20), np.full(20, -1.5)] @ uphill.T
    tops = feet + np.where(np.arange(20)[:, None] % 5, (0, 0, 1), (0.47, 0, 1))
    rows, shafts = [], []
    for view, centre in enumerate(centres):
        seen, bottom, top = ((each - centre) @ rotation for each in (points, feet, tops))
        ids = np.flatnonzero(CAMERA.sees(seen) & (seen[:, 2] < 35))
        rows.append(
            np.c_[np.full(len(ids), view), ids, CAMERA.project(seen[ids]) + random.normal(0, 0.4, (len(ids), 2))]
        )
        shown = CAMERA.sees(bottom) & CAMERA.sees(top) & (top[:, 2] < 30) & (by == "posts")
        shafts.append([Detection(*ends, 5, 1) for ends in CAMERA.project(np.stack([bottom, top], 1)[shown])])
    table = np.concatenate(rows)
    scene = reconstruct(
        Tracks(*table[:, :2].T.astype(int), table[:, 2:]), np.zeros(len(table), bool), centres[:, :2],
        np.arange(VIEWS) / 5, CAMERA, known_focal=True, spacing_m=3,
        uprights=Uprights.of(shafts, np.tile(-rotation[2], (VIEWS, 1)) if by == "sensors" else None),
    )  # fmt: skip
    assert np.degrees(np.arccos(scene.rotations[:, 2] @ rotation[2])).max() < 2
    assert np.degrees(np.arccos(scene.mount[2] @ rotation.T @ uphill[:, 1])) < 1


@pytest.mark.parametrize("roll_deg", [0, -7, 19])
def test_a_roll_is_measured_from_the_upright_edges(tmp_path, roll_deg):
    road = Road(3, 110)
    renderer = Renderer(road, replace(plan_days(road, 1)[0], mount=np.radians([-4, 0, roll_deg])))
    video = write_video(tmp_path / "drive.mp4", [renderer.shoot(time_s).picture for time_s in range(6)])
    assert np.degrees(measure_roll(Video(video))) == pytest.approx(roll_deg, abs=1.5)


def test_sensed_gravity_turns_with_the_levelled_picture_and_does_not_reach_far():
    roll = np.radians(12)
    down = sensed_down(np.array([[5, np.sin(roll), np.cos(roll), 0]]), np.array([4.5, 9]), replace(CAMERA, roll=roll))
    assert down[0] == pytest.approx([0, 1, 0]) and np.isnan(down[1]).all()


def test_the_lens_is_fitted_where_the_road_turns():
    headings = np.clip((np.arange(400) - 270) / 40, 0, 1) * 0.7
    places = np.cumsum(np.c_[np.sin(headings), np.cos(headings)], axis=0)
    turn, window = _sharpest_window(Stretch(1000, 1000, 1400, True, places, (50, 8)))
    assert turn == pytest.approx(0.7, abs=0.02) and window.start < 1240 and window.stop > 1340
