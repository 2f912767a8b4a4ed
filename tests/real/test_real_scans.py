"""On KITTI's pictures and scans, from the folder that WAYSIDE_DATA names."""

import shutil

import numpy as np
import pytest
from bags import Bag
from PIL import Image
from samples import read_table, read_video

import wayside
from wayside.core.progress import silent
from wayside.inputs.opening import open_drive
from wayside.lab.evaluation.labelled_scans import open_labelled
from wayside.lab.evaluation.segmentation import confusion, evaluate, mean_f1, measures, plan
from wayside.lab.evaluation.segmentation_report import write_results
from wayside.lab.training.datasets import CITYSCAPES_IDS

pytestmark = pytest.mark.slow


def test_fused_beats_the_network_and_learning_does_it_no_harm(data, tmp_path):
    (tmp_path / "dataset/sequences/11/velodyne").mkdir(parents=True)  # As downloaded: test sequences have no labels.
    for sequence in (data / "semantic-kitti").iterdir():
        shutil.copytree(sequence, tmp_path / "dataset/sequences" / sequence.name)
    runs = plan(list(wayside.SegmentMethod), "wayside", [2], change=True)
    write_results(runs, evaluate(open_labelled([tmp_path]), runs, "wayside", None, silent), tmp_path / "out")
    totals = {run.name: run.total for run in runs}
    gains = [row[3] - measures(totals["network"])[label][3] for label, row in measures(totals["fused"]).items()]
    assert np.mean(gains) >= 0.035 and min(gains) >= -0.01
    assert mean_f1(totals["fused"]) >= mean_f1(totals["fused fixed"]) - 0.005  # The road changes every ten frames.
    assert mean_f1(totals["online-ccrf"]) > mean_f1(totals["ccrf"]) + 0.02
    frozen = np.array(next(run for run in runs if run.name == "online-ccrf frozen").parameters)
    assert (frozen[50:] == frozen[50]).all() and (frozen[49] != frozen[50]).any()
    assert float(read_table(tmp_path / "out/scores.csv")[0]["f1"]) == pytest.approx(
        mean_f1(totals["network"]), abs=1e-4
    )
    assert len(list((tmp_path / "out").glob("*.png"))) == 6


def test_fused_does_not_lose_on_poles_where_pixels_are_scored(data):
    folder, table = data / "kitti-raw/2011_09_26/2011_09_26_drive_0005_sync", np.zeros(256, np.uint8)
    for label, ids in CITYSCAPES_IDS.items():
        table[list(ids)] = label
    drive, counts = open_drive(folder), {"network": 0, "fused": 0}
    for truth in (folder / "semantic").glob("*.png"):
        frame, true = next(drive.footage.frames(int(truth.stem))), table[np.asarray(Image.open(truth))]
        for method in counts:
            labeller = wayside.Labeller(drive.calibration, wayside.Model(method))
            given = labeller.label(frame.picture(frame.size), frame.scan()).pixels
            counts[method] += confusion(true.ravel(), given.ravel())
    assert mean_f1(counts["fused"]) >= mean_f1(counts["network"]) - 0.002
    pole = {method: measures(each)[wayside.Label.POLE][3] for method, each in counts.items()}
    assert pole["fused"] >= pole["network"] - 0.01


@pytest.mark.parametrize("kitti2bag", [False, True])
def test_a_bag_has_the_calibration_of_its_kitti_drive(data, tmp_path, kitti2bag):
    drive = open_drive(data / "kitti-raw/2011_09_26/2011_09_26_drive_0005_sync")
    frame, rig = next(drive.footage.frames()), drive.calibration
    baseline, mount = np.array([0.06, 0, 0.003]), rig.laser_to_camera.copy()
    projection = rig.camera_matrix @ np.c_[np.eye(3), baseline]
    camera = "/kitti/camera_color_left" if kitti2bag else "/camera"
    mount[:3, 3] -= 0 if kitti2bag else baseline
    with Bag(tmp_path / "a.bag", "bag") as bag:
        bag.camera_info(np.diag([960, 960, 1]), frame.size, [-0.37, 0.2, 0, 0, 0], projection, f"{camera}/camera_info")
        bag.mount(mount)
        bag.image(0, frame.picture(frame.size), f"{camera}/image_{'raw' if kitti2bag else 'rect'}")
        bag.scan(0, frame.scan())
    read = open_drive(tmp_path / "a.bag").calibration
    assert (read.camera_matrix == rig.camera_matrix).all() and not read.distortion
    assert read.laser_to_camera == pytest.approx(rig.laser_to_camera, abs=2e-6)


def test_a_bag_and_the_stream_give_the_labels_of_the_drive(data, tmp_path):
    later = shutil.ignore_patterns("*[3-9].*")
    folder = shutil.copytree(data / "semantic-kitti/04", tmp_path / "04", ignore=later)
    drive = open_drive(folder)
    rig = wayside.read_calibration(folder / "calib.txt")
    labeller, streamed = wayside.Labeller(rig), []
    with Bag(tmp_path / "bag", "mcap") as bag:
        bag.camera_info(rig.camera_matrix, drive.footage.size)
        bag.mount(rig.laser_to_camera)
        for frame in drive.footage.frames():
            bag.image(frame.time_s, frame.picture(frame.size))
            bag.scan(frame.time_s, frame.scan(), late_s=0.12)
            streamed.append(labeller.label(frame.picture(frame.size), frame.scan()))
    for source, overlay in ((folder, "pictures"), (tmp_path / "bag", "video")):
        written = wayside.segment(source, tmp_path / overlay, overlay=overlay)
        points = [np.load(tmp_path / overlay / "points" / f"{path.stem}.npy") for path in written]
        np.testing.assert_equal([np.asarray(Image.open(path)) for path in written], [each.pixels for each in streamed])
        np.testing.assert_equal(points, [each.points for each in streamed])
    assert len(list(tmp_path.glob("pictures/overlays/*.jpg"))) == len(read_video(tmp_path / "video/overlay.mp4")) == 3
