import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bags import Bag
from pypcd4 import Encoding, PointCloud
from samples import NOON, greys

from wayside import Calibration, InputError, Settings, read_calibration
from wayside.inputs.fingerprints import laser_fingerprint
from wayside.inputs.opening import open_drive
from wayside.inputs.scans import read_scan

MATRIX = [[50, 0, 32], [0, 50, 24], [0, 0, 1]]
MOUNT = np.array([[0, -1, 0, 0.1], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
SCAN = np.random.default_rng(0).uniform((8, -2, -2, 0), (12, 2, 2, 1), (100, 4)).astype(np.float32)
PLY = "ply\nformat {} 1.0\nelement vertex 100\n{}end_header\n"
PLY_FIELDS = "".join(f"property float {name}\n" for name in ("x", "y", "z", "scalar_Intensity"))


def write_scan(path, form):
    if path.suffix == ".pcd":
        PointCloud.from_xyzi_points(SCAN).save(path, Encoding(form))
    elif form == "ascii":
        path.write_text(PLY.format(form, PLY_FIELDS) + "".join(" ".join(map(str, row)) + "\n" for row in SCAN))
    else:
        path.write_bytes(
            PLY.format(form, PLY_FIELDS).encode() + SCAN.astype(">f4" if "big" in form else "<f4").tobytes()
        )


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.pcd", each) for each in ("ascii", "binary", "binary_compressed")]
    + [("a.PLY", each) for each in ("ascii", "binary_little_endian", "binary_big_endian")],
)
def test_scans_are_read_in_every_form_and_a_damaged_one_is_named(tmp_path, caplog, name, form):
    write_scan(path := tmp_path / name, form)
    assert read_scan(path) == pytest.approx(SCAN, abs=1e-5)
    path.write_bytes(path.read_bytes()[:30])
    assert read_scan(path) is None and name in caplog.text


def test_a_bin_of_five_fields_is_not_misread(tmp_path, caplog):
    np.c_[SCAN, SCAN[:, 3]].tofile(tmp_path / "a.bin")
    assert read_scan(tmp_path / "a.bin") is None and "are not x, y, z and reflectance" in caplog.text


@pytest.fixture
def folder(tmp_path):
    """Three pictures named by their time. The second has lost its scan."""
    for name in ("images", "lidar"):
        (tmp_path / name).mkdir()
    for number, picture in enumerate(greys(3)):
        cv2.imwrite(str(tmp_path / f"images/17.{number}00.png"), picture)
    for name in ("17.010", "17.190", "17.290"):
        SCAN.tofile(tmp_path / f"lidar/{name}.bin")
    (tmp_path / "map.pcd").touch()
    (tmp_path / "calibration.json").write_text(json.dumps({"camera_matrix": MATRIX, "laser_to_camera": MOUNT.tolist()}))
    return tmp_path


def test_a_dropped_scan_is_not_made_up_for_by_another(folder):
    drive = open_drive(folder)
    assert [frame.scan() is not None for frame in drive.footage.frames()] == [True, False, True]
    assert (drive.camera.focal, open_drive(folder, Settings(laser=False)).calibration) == (50, None)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"laser_to_camera": (np.diag([-1, 1, -1, 1]) @ MOUNT).tolist()}, "puts no laser point in the picture"),
        ({"laser_to_camera": (2 * MOUNT[:3]).tolist()}, "does not hold a rotation"),
        ({"laser_to_camera": np.c_[MOUNT[:3, :3], (0, 80, 270)].tolist()}, "282 m from the camera"),
        ({"laser_to_camera": MOUNT.T.tolist()}, "may be transposed"),
        ({"distortion": [-0.3, 0, 0, 0]}, "unknown entry distortion"),
        ({"camera_matrix": [1, 2]}, "camera_matrix is not 9 numbers"),
        ({"camera_matrix": "1,5"}, "camera_matrix is not a list of numbers"),
        ({"image_width": 100, "image_height": 100}, "is for pictures of 100 by 100"),
        ({"distortion_model": "mei"}, "unknown distortion model"),
    ],
)
def test_a_wrong_calibration_is_named(folder, entries, cause):
    path = folder / "calibration.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | entries))
    with pytest.raises(InputError, match=rf"calibration\.json: .*{cause}"):
        open_drive(folder)


def test_scans_without_a_calibration_are_not_passed_over_in_silence(folder):
    (folder / "calibration.json").unlink()
    with pytest.raises(InputError, match="has laser scans but no calibration"):
        open_drive(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_ros_camera_file_with_a_mount_added_is_a_calibration(tmp_path, encoding):
    text = f"""image_width: 128
image_height: 96
camera_matrix:
  rows: 3
  data: {np.ravel(MATRIX).tolist()}
distortion_coefficients: {{data: [-1e-1, 0, 0, 0, 0]}}\nlaser_to_camera: {MOUNT.tolist()}"""
    (tmp_path / "rig.yaml").write_text(text, encoding=encoding, newline="\r\n")
    rig = read_calibration(tmp_path / "rig.yaml").for_size((64, 48))
    assert (rig.camera_matrix[0].tolist(), rig.distortion[0]) == ([25, 0, 15.75], -0.1)


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_lens_bends_points_as_in_opencv_and_does_not_fold_them_back(fisheye):
    distortion = np.array([-0.3, 0.02, 0.003, -0.002])
    rig = Calibration(MATRIX, MOUNT, distortion, fisheye)
    rows, points, pixels = rig.in_picture(np.r_[SCAN, [[1, 2.2, 0, 0]]], (64, 48))
    pose = np.zeros(3), np.zeros(3), rig.camera_matrix, distortion
    expected = (cv2.fisheye if fisheye else cv2).projectPoints(points[None], *pose)[0]
    assert rows.tolist() == list(range(100)) and pixels == pytest.approx(expected.reshape(-1, 2))
    assert rig.camera((64, 48)).project(points) == pytest.approx(pixels, abs=1)


def write_bag(path, storage="mcap", *, topics=("/camera/image",), mounted=True):
    """Scans reach the log a frame and a half late, and the third is lost."""
    with Bag(path, storage) as bag:
        bag.camera_info([[100, 0, 64.5], [0, 100, 48.5], [0, 0, 1]], (128, 96))  # The pictures are binned.
        if mounted:
            bag.mount(MOUNT)
        for number, picture in enumerate(greys(6)):
            for topic in topics:
                bag.image(number / 10, picture, topic)
            if number != 2:
                bag.scan(number / 10 + 0.02, SCAN[number:], late_s=0.15)
            bag.fix(number / 10, 50 + number / 1e5, 8, status=-(number == 1))
            bag.odometry(number / 5, 2 * number, 0)
    return path


@pytest.mark.parametrize(
    ("name", "storage", "topic", "opened"),
    [
        ("a.bag", "bag", "/camera/image", "a.bag"),
        ("a", "sqlite3", "/camera/image/compressed", "a"),
        ("a", "mcap", "/camera/image", "a"),
        ("a", "mcap", "/camera/image/compressed", "a/*.mcap"),
    ],
)
def test_a_bag_is_paired_by_header_time(tmp_path, name, storage, topic, opened):
    write_bag(tmp_path / name, storage, topics=[topic])
    drive = open_drive(next(tmp_path.glob(opened)))
    frames = [(each.index, each.picture((64, 48)).mean(), each.scan()) for each in drive.footage.frames(1, 5)]
    np.testing.assert_equal(frames, [(n, 4 * n, None if n == 2 else SCAN[n:]) for n in range(1, 5)])
    assert drive.calibration.laser_to_camera == pytest.approx(MOUNT)
    assert (drive.recorded, drive.track.time_s.tolist()) == (NOON, [0, 0.2, 0.3, 0.4, 0.5])
    assert drive.odometry[:, 0] == pytest.approx(range(6))


def test_of_two_cameras_one_must_be_named(tmp_path):
    path = write_bag(tmp_path / "a", topics=["/camera/image", "/camera/image/compressed", "/camera/depth", "/rear"])
    with pytest.raises(InputError, match=r"several topics of pictures: /camera/image, /rear\. Name one"):
        open_drive(path)
    with pytest.raises(InputError, match="has no topic /front"):
        open_drive(path, Settings(topics=("/front",)))
    assert open_drive(path, Settings(topics=("camera/image",))).calibration


def test_a_bag_without_its_mount_or_its_end_says_so(tmp_path):
    path = write_bag(tmp_path / "a.bag", "bag", mounted=False)
    with pytest.raises(InputError, match="no transform from the laser's frame 'laser' to the camera's 'optical'"):
        open_drive(path)
    assert open_drive(path, Settings(laser=False)).camera.focal == 50
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"a\.bag: cannot be read as a ROS bag"):
        open_drive(path)


@pytest.mark.parametrize(
    ("encoding", "stored", "bgr"),
    [
        ("rgb8", np.uint8([[(200, 100, 0)]]), (0, 100, 200)),
        ("bgra8", np.uint8([[(200, 100, 0, 255)]]), (200, 100, 0)),
        ("mono16", np.uint16([[(0xC80,)]]), (200, 200, 200)),
        ("bayer_rggb8", np.uint8([[(200,), (100,)], [(100,), (0,)]]), (0, 100, 200)),
    ],
)
def test_raw_pictures_keep_their_colours(tmp_path, encoding, stored, bgr):
    with Bag(tmp_path / "a.bag", "bag") as bag:
        bag.image(0, np.tile(stored, (8, 8, 1)), encoding=encoding)
    assert tuple(next(open_drive(tmp_path / "a.bag").footage.frames()).picture((8, 8))[4, 4]) == bgr


def test_a_lens_corrected_to_fisheye_is_not_taken_for_the_one_already_read(folder):
    drive = open_drive(folder)
    lenses = [Calibration(MATRIX, MOUNT, (0.1, 0, 0, 0), fisheye) for fisheye in (False, False, True)]
    plain, again, fisheye = (laser_fingerprint(replace(drive, calibration=lens)) for lens in lenses)
    assert plain == again != fisheye
