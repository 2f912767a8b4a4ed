"""On one simulated frame, with its true labels in place of the network's."""

from dataclasses import replace
from threading import Thread

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from wayside import Calibration, InputError, Label, Labeller, LaserUse, Model
from wayside.lab.simulation.day import CAMERA, plan_days
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.lab.simulation.scanner import LASER_TO_CAMERA, sweep
from wayside.segmentation.lidar.echoes import KINDS, echo_counts, echo_odds
from wayside.segmentation.lidar.methods import CrfBuilder, lidar_frame_of
from wayside.segmentation.network import Segmentation

RIG = Calibration([[CAMERA.focal, 0, CAMERA.cx], [0, CAMERA.focal, CAMERA.cy], [0, 0, 1]], LASER_TO_CAMERA)


@pytest.fixture(scope="module")
def frame():
    """A lorry is close by, and a post 10 m ahead."""
    road = Road(3, 110)
    shot = Renderer(road, plan_days(road, 2)[1]).shoot(3.2)
    return shot, *sweep(road, shot.panels, shot.rotation, shot.centre, np.random.default_rng(0))


def labelled(frame, model, *, labels=None, scan=None, rig=RIG):
    shot, whole, _ = frame
    labels = shot.labels if labels is None else labels
    segmentation = Segmentation(
        cv2.resize(np.eye(9, dtype=np.float32)[labels][..., 1:], (640, 360)) * 0.84 + 0.02, None
    )
    lidar_frame = lidar_frame_of(shot.picture, segmentation, (1280, 720), whole if scan is None else scan, rig)
    problem, use = CrfBuilder(model).build(lidar_frame)
    return lidar_frame, problem, use, *problem.solve(np.ones((3, len(model.labels))))


def test_the_simulated_laser_and_camera_see_one_world(frame):
    lidar_frame, *_ = labelled(frame, Model("network"))
    assert np.mean(lidar_frame.at_points(frame[0].labels) == frame[2][lidar_frame.cloud.rows]) > 0.96


@pytest.mark.parametrize("method", ["ccrf", "fused"])
def test_a_cluster_puts_right_a_patch_that_the_network_got_wrong(frame, method):
    true, wrong = frame[0].labels, frame[0].labels.copy()
    y, x = np.median(np.nonzero(true == Label.VEHICLE), axis=1).astype(int)
    patch = np.s_[y + 20 : y + 40, x : x + 20]
    wrong[patch] = Label.BUILDING
    assert (true[patch] == Label.VEHICLE).all()
    assert (labelled(frame, Model(method), labels=wrong)[3][patch] == Label.VEHICLE).all()


def test_fused_keeps_the_posts_that_the_papers_model_erases(frame):
    posts = frame[0].labels == Label.POLE
    kept = {method: np.mean(labelled(frame, Model(method))[3][posts] == Label.POLE) for method in ("ccrf", "fused")}
    assert kept["fused"] > 0.8 and kept["ccrf"] < 0.5


def test_points_that_the_camera_cannot_see_do_not_show_through(frame):
    lidar_frame, _, _, pixels, points = labelled(frame, Model())
    true = frame[2][lidar_frame.cloud.rows]
    behind = (lidar_frame.at_points(frame[0].labels) == Label.VEHICLE) & (true == Label.VEGETATION)
    assert behind.sum() > 20 and np.mean(points[behind] == Label.VEGETATION) > 0.7
    assert np.mean(pixels[frame[0].labels == Label.VEHICLE] == Label.VEHICLE) > 0.97


def test_an_echo_speaks_for_the_class_that_gives_it_unless_that_was_hardly_seen():
    dull, bright = 0, KINDS - 1
    kinds, classes = np.repeat([dull, bright, bright], [9000, 1000, 3]), np.repeat([0, 1, 2], [9000, 1000, 3])
    odds = echo_odds(echo_counts(kinds, np.eye(3)[classes]))
    assert odds[bright, 1] > 9 and odds[dull, 1] < 0.1 and odds[bright, 0] < 0.1
    assert (odds[:, 2] > 0.9).all() and (odds[:, 2] < 1.6).all()


def test_the_preset_has_the_papers_21_parameters_and_no_poles(frame):
    _, problem, _, pixels, _ = labelled(frame, Model("ccrf", "paper"))
    assert problem.terms.gradient(np.ones((3, 7))).size == 21 and pixels.max() <= Label.PERSON
    with pytest.raises(InputError, match="is not for the method fused"):
        Model(preset="paper")


@pytest.mark.parametrize("method", ["ccrf", "fused"])
def test_points_without_a_return_change_nothing(frame, method):
    holes = np.repeat([[np.nan] * 4, [np.inf, 1, 1, 0], [0] * 4], 50, axis=0)
    with_holes = labelled(frame, Model(method), scan=np.r_[holes, frame[1]].astype(np.float32))
    assert (with_holes[3] == labelled(frame, Model(method))[3]).all()


@pytest.mark.parametrize("part", [Label.GROUND, Label.VEHICLE])
def test_a_scan_of_one_thing_alone_is_enough(frame, part):
    pixels = labelled(frame, Model(), scan=frame[1][frame[2] == part, :3])[3]
    assert np.mean(pixels == frame[0].labels) > 0.95


@pytest.mark.parametrize(
    ("turn", "use"),
    [
        ((0, 4, 0), "misaligned"),
        ((-3, 0, 0), "misaligned"),
        ((0, 0, 180), "misaligned"),
        ((0, 180, 0), "out_of_picture"),
    ],
)
def test_a_wrong_calibration_leaves_the_networks_labels(frame, turn, use):
    rig = replace(RIG, laser_to_camera=Rotation.from_rotvec(turn, degrees=True).as_matrix() @ LASER_TO_CAMERA)
    lidar_frame, problem, given, pixels, _ = labelled(frame, Model(), rig=rig)
    assert (given, problem.terms) == (use, None) and (pixels == lidar_frame.labels).all()


def test_a_stream_learns_at_its_own_rate_and_survives_lost_scans(frame, tmp_path, caplog):
    lidar_frame, scan = labelled(frame, Model())[0], frame[1]
    labeller = Labeller(RIG, Model(learn_every=0))
    labeller.network.segment = lambda _: lidar_frame.segmentation
    results = [labeller.label(lidar_frame.picture, each) for each in (scan, None, scan[:0], scan * np.nan, -scan, scan)]
    assert [each.laser for each in results] == [LaserUse.USED, *[LaserUse.NO_SCAN] * 3, "out_of_picture", "used"]
    assert [len(each.points) for each in results[:4]] == [len(scan), 0, 0, len(scan)]
    assert np.mean((results[0].points == frame[2])[results[0].points > 0]) > 0.97
    assert "calibration: puts no laser point in the picture" in caplog.text
    assert (labeller.parameters == 1).all()
    (thread := Thread(target=labeller.learn)).start()
    thread.join()
    labeller.save(tmp_path / "learned.json")
    assert (labeller.parameters != 1).any()
    assert (Labeller(RIG, parameters=tmp_path / "learned.json").parameters == labeller.parameters).all()
    with pytest.raises(InputError, match="BGR bytes"):
        labeller.label(lidar_frame.picture / 255)
