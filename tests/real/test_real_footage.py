"""On real data, from the folder that WAYSIDE_DATA names."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from samples import read_table, resave

import wayside
from wayside.core.geodesy import to_metres
from wayside.core.labels import Label
from wayside.inputs.opening import open_drive, open_track
from wayside.lab.training.datasets import read_dataset
from wayside.mapping.levelling import measure_roll
from wayside.registration import frames

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "name", ["hero5", "max", "hero11", "hero13-timelapse", "hero7-loses-lock", "camm", "blackvue-late-lock"]
)
def test_embedded_fixes_are_those_that_exiftool_finds(data, name):
    rows = read_table(data / f"gps/video/{name}.expected.csv")
    expected = np.array(
        [(r["t_s"], r["lat"], r["lon"]) for r in rows if r["fix"] != "0" and float(r["dop"] or 0) <= 10], float
    )
    track, _ = open_track(data / f"gps/video/{name}.mp4")
    assert len(track.time_s) >= 0.85 * len(expected)
    same_place = np.abs(track.lat_lon[:, None] - expected[:, 1:]).max(2) < 1e-6
    assert (same_place & (np.abs(track.time_s[:, None] - expected[:, 0]) < 0.6)).any(1).all()


@pytest.mark.parametrize(
    "name", ["iblue747.csv", "v900_advanced_mode.csv", "logger.nmea", "around-visnjan-with-car.gpx"]
)
def test_logged_fixes_are_those_that_gpsbabel_finds(data, name):
    rows = read_table((data / "gps/logs" / name).with_suffix(".expected.csv"))
    expected, given = (
        np.array([(r["lat"], r["lon"]) for r in rows], float),
        open_track(data / "gps/logs" / name)[0].lat_lon,
    )
    assert len(given) >= 0.95 * len(expected) and (np.abs(given[:, None] - expected).max(2).min(1) < 2e-6).all()


def test_a_gopro_without_a_lock_asks_for_a_log(data):
    with pytest.raises(wayside.InputError, match=r"never had a lock.*hero8-no-lock\.gpx"):
        open_track(data / "gps/video/hero8-no-lock.mp4")


def test_a_gopros_sensors_and_its_pictures_agree_on_its_roll(data):
    drive = open_drive(data / "gps/video/hero8-no-lock.mp4")
    _, right, down, _ = drive.gravity.mean(0)
    assert np.degrees([np.arctan2(right, down), measure_roll(drive.footage)]) == pytest.approx(10, abs=2)


def test_photos_give_their_positions(data):
    expected = np.array([(row["lat"], row["lon"]) for row in read_table(data / "gps/photos.expected.csv")], float)
    assert open_track(data / "gps/photos")[0].lat_lon == pytest.approx(expected, abs=1e-7)


def test_kitti_odometry_gives_metres_and_a_camera(data):
    drive = open_drive(data / "semantic-kitti/00")
    assert (drive.track, drive.camera.focal) == (None, 718.856)
    assert drive.odometry[1] == pytest.approx([0, 0.673], abs=0.01)


def test_labels_on_pictures_kept_out_of_training(data, tmp_path):
    folder = data / "kitti-semantics/val"
    given = np.concatenate([np.ravel(Image.open(path)) for path in wayside.segment(folder / "image_2", tmp_path)])
    dataset = read_dataset(folder)
    true = np.concatenate([dataset.read_labels(index).ravel() for index in range(len(dataset.paths))])
    given, true = given[true > 0], true[true > 0]
    iou = {
        label: np.sum((given == label) & (true == label)) / np.sum((given == label) | (true == label))
        for label in Label
        if label
    }
    assert np.mean(list(iou.values())) >= 0.72
    assert iou[Label.POLE] >= 0.38 and iou[Label.SIGN] >= 0.5


@pytest.fixture(scope="module")
def edited(data, tmp_path_factory):
    road = data / "paralane-34"
    return road, wayside.audit([road / "pass1.mp4", road / "pass2-edited.mp4"], tmp_path_factory.mktemp("edited"))


def test_a_clip_as_cameras_save_it_gives_the_same_verdicts(edited, tmp_path):
    """It is upside down, 10-bit HEVC at 720p, of a variable frame rate and in two chapters, all at once."""
    road, plain = edited
    card = resave(
        road / "pass2-edited.mp4",
        tmp_path / "card",
        upside_down=True,
        hevc=True,
        uneven=True,
        chapters=2,
        size=(1280, 720),
    )
    shutil.copy(road / "pass2-edited.gpx", tmp_path / "card.gpx")
    shutil.copytree(plain.report.parent / "digests", tmp_path / "survey/digests")  # Only to save time.
    result = wayside.audit([road / "pass1.mp4", card], tmp_path / "survey")
    assert near_verdicts(result) == near_verdicts(plain)
    assert {seen.evidence.source_file for seen in result.observations} == {"pass1.mp4", "GH010001.MP4", "GH020001.MP4"}


def near_verdicts(result):
    """Of the assets on the near verge, which are those with a known truth."""
    near = {asset.asset_id: asset.kind for asset in result.assets if asset.side == "right" and asset.offset_m < 9}
    return [(near[seen.asset_id], seen.verdict) for seen in result.observations if seen.asset_id in near]


def test_erased_and_covered_assets_from_another_lane(edited):
    road, result = edited
    origin = json.loads((road / "truth/origin.json").read_text())
    places = to_metres(np.array([(asset.lat, asset.lon) for asset in result.assets]), (origin["lat"], origin["lon"]))
    places += (5.62, 28.01) - places[0]  # The GPS's bias is taken out at the first lamp post.
    given = {seen.asset_id: seen.verdict for seen in result.observations if seen.drive == "pass2-edited"}
    true = {row["id"]: row["verdict"] for row in read_table(road / "truth/verdicts.csv") if "edited" in row["video"]}
    matched = set()
    for row in (row for row in read_table(road / "truth/assets.csv") if row["side"] == "right"):
        distances = np.linalg.norm(places - (float(row["x"]), float(row["y"])), axis=1)
        distances[[asset.kind != row["kind"] or asset.asset_id in matched for asset in result.assets]] = np.inf
        matched.add(asset_id := result.assets[distances.argmin()].asset_id)
        assert (row["id"], distances.min() < 3.5, given[asset_id]) == (row["id"], True, true[row["id"]])
    assert "missing" not in [verdict for asset_id, verdict in given.items() if asset_id not in matched]


def test_drives_without_gps_get_verdicts_but_no_metres(data, tmp_path):
    result = wayside.audit([data / f"ithaca-175/{day}.mp4" for day in ("1122", "1201")], tmp_path)
    assert {(a.road, a.lat, a.chainage_m, a.offset_m, a.height_m) for a in result.assets} == {("1122", *[None] * 4)}
    assert sum(asset.status == "ok" for asset in result.assets) >= 2
    assert "missing" not in {seen.verdict for seen in result.observations}


def test_the_camera_alone_places_assets_where_the_laser_does(data, tmp_path):
    drive = data / "kitti-raw/2011_09_26/2011_09_26_drive_0005_sync"
    ranged, by_camera = (
        wayside.audit([drive], tmp_path / str(laser), settings=wayside.Settings(laser=laser)).assets
        for laser in (True, False)
    )
    assert {asset.kind for asset in ranged} == {"post", "pole", "sign"}
    assert {(str(a.first_seen), round(a.lat, 2), round(a.lon, 2)) for a in ranged} == {("2011-09-26", 49.01, 8.42)}
    places = np.array([(asset.lat, asset.lon) for asset in by_camera])
    assert np.median([np.linalg.norm(to_metres(places, (a.lat, a.lon)), axis=1).min() for a in ranged]) <= 0.5


def test_another_day_is_aligned_to_the_frame(data):
    poses = read_table(data / "ithaca-175/truth/poses.csv")
    reference, other = (
        np.array([row["along_m"] for row in poses if row["pass"] == day], float) for day in ("0116", "1201")
    )
    matches = wayside.align(data / "ithaca-175/0116.mp4", data / "ithaca-175/1201.mp4")
    shared = [match for match in matches if reference[0] <= other[match.frame] <= reference[-1]]
    misses = [abs(np.abs(reference - other[m.frame]).argmin() - m.reference_frame) for m in shared if m.score]
    assert len(matches) == 100 and np.sum(np.less_equal(misses, 1)) >= 0.95 * len(shared)


def test_another_street_has_no_counterpart(data):
    matches = wayside.align(data / "ithaca-175/0116.mp4", data / "ithaca-600/0116.mp4")
    assert {match.reference_frame for match in matches} == {None}


def test_night_is_aligned_to_day_where_geometry_cannot_follow(data, monkeypatch):
    monkeypatch.setattr(frames, "_by_geometry", lambda *_: ())
    matches = wayside.align(data / "gardens-point/day_left", data / "gardens-point/night_right")
    assert np.mean([match.score and abs(match.reference_frame - match.frame) <= 5 for match in matches]) >= 0.95
