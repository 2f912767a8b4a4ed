"""The whole job on a simulated road, with the shipped weights."""

import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import cycle
from unittest.mock import patch

import numpy as np
import pyogrio
import pytest
import shapely
from samples import read_table, read_video, write_video

import wayside
from wayside.core.tables import write_csv
from wayside.inputs.opening import open_drive
from wayside.jobs import align, workers
from wayside.lab.evaluation.verdicts import score_simulated
from wayside.lab.simulation.day import plan_days
from wayside.lab.simulation.film import simulate
from wayside.lab.simulation.recorders import Dashcam
from wayside.lab.simulation.road import Road
from wayside.mapping import stretches
from wayside.mapping.store import DigestStore
from wayside.mapping.turns import Turn
from wayside.registration import registrar
from wayside.segmentation import layout

OTHER_FRAME_RATE = 10
ASSET_COLUMNS = (
    "asset_id kind status lat lon position_error_m road chainage_m side offset_m height_m support_id "
    "first_seen last_seen last_checked missing_since review job note register_id type sign"
)
OBSERVATION_COLUMNS = (
    "asset_id drive pass verdict reason condition confidence source_file frame time_s x0 y0 x1 y1"
    " recorded picture register_id"
)


@pytest.fixture
def survey(audited, tmp_path, monkeypatch):
    """A copy of the survey. Its drives are digested already, so doing that again fails the test."""
    monkeypatch.setattr(workers, "map_stretch", lambda *_: pytest.fail("a drive was digested twice"))
    return shutil.copytree(audited.report.parent, tmp_path / "survey")


def assert_all_right(result, truth):
    score = score_simulated(result.assets, result.observations, truth)
    assert len(score.errors_m) == score.staged
    assert (score.extra, score.wrong_kind) == (0, 0)
    assert [case for case in score.cases if case.true not in (case.given, "unclear")] == []
    assert score.of("missing")[0] >= 1 and score.of("hidden")[0] >= 1
    assert np.median(score.errors_m) < 3


def test_every_asset_is_found_once_and_judged_rightly(audited, road):
    assert_all_right(audited, road[1])


def test_evaluate_audit_sets_the_baselines_beside_it(audited, road, tmp_path):
    """GPS alone takes a lorry for a loss."""
    shutil.copytree(road[1], shutil.copytree(road[0][0].parent, tmp_path / "road") / "truth")
    shutil.copytree(audited.report.parent / "digests", tmp_path / "out" / "1-road-digests")  # Only to save time.
    subprocess.run(
        [sys.executable, "-m", "wayside", "evaluate", "audit", "road", "-o", "out"], cwd=tmp_path, check=True
    )
    figures = {row["figure"]: row for row in read_table(tmp_path / "out" / "audit.csv")}
    assert [figures[name]["wayside"] for name in ("found", "removed_called_missing", "false_missing_per_km")] == [
        "1.0",
        "1.0",
        "0.0",
    ]
    assert (
        float(figures["standing_called_missing"]["gps-alone"]) > 0 and float(figures["found"]["one-best-frame"]) > 0.8
    )
    assert {row["share_right"] for row in read_table(tmp_path / "out" / "confidence.csv")} == {"1.0"}


def test_posts_are_delineators_and_measured_in_metres(audited):
    assert {asset.type for asset in audited.assets if asset.kind == "post"} == {"delineator"}
    posts = [asset for asset in audited.assets if asset.kind == "post" and asset.side == "right"]
    assert np.diff([post.chainage_m for post in posts]) == pytest.approx(25, abs=1.5)
    assert [post.offset_m for post in posts] == pytest.approx([2.85] * len(posts), abs=0.6)
    errors_m = np.abs([post.height_m - 1.05 for post in posts])
    assert np.median(errors_m) <= 0.26 and errors_m.max() <= 0.36  # The lens is 10% off.


def test_the_files_keep_the_contract(audited):
    folder = audited.report.parent
    assets, observations = read_table(folder / "assets.csv"), read_table(folder / "observations.csv")
    assert (" ".join(assets[0]), " ".join(observations[0])) == (ASSET_COLUMNS, OBSERVATION_COLUMNS)
    assert len(observations) == 2 * len(assets)
    layer, _, points, _ = pyogrio.raw.read(folder / "assets.gpkg", layer="assets")
    assert (layer["crs"], " ".join(layer["fields"])) == ("EPSG:4326", f"{ASSET_COLUMNS} picture")
    assert shapely.get_coordinates(shapely.from_wkb(points)).tolist() == [
        [float(a["lon"]), float(a["lat"])] for a in assets
    ]


def test_the_same_command_again_changes_nothing(audited, road, survey):
    again = wayside.audit([*road[0][::-1], road[0][0]], survey)
    assert (again.assets, again.observations) == (audited.assets, audited.observations)


def test_a_video_given_again_without_its_log_keeps_its_positions(audited, road, survey, tmp_path):
    assert wayside.audit([shutil.copy(road[0][0], tmp_path / "copy.mp4")], survey).assets == audited.assets


def test_an_earlier_drive_can_be_added_once_the_later_video_is_gone(audited, road, tmp_path):
    shutil.copytree(audited.report.parent / "digests", tmp_path / "survey" / "digests")  # Only to save time.
    later = shutil.copytree(road[0][1].parent, tmp_path / "card") / road[0][1].name
    first = wayside.audit([later], tmp_path / "survey")
    shutil.rmtree(tmp_path / "card")
    both = wayside.audit([road[0][0]], tmp_path / "survey")
    assert_all_right(both, road[1])
    places = {asset.asset_id: (asset.kind == "sign", pytest.approx(asset.lat, abs=2e-5)) for asset in both.assets}
    assert [(asset.kind == "sign", asset.lat) for asset in first.assets] == [places[a.asset_id] for a in first.assets]


@pytest.mark.slow
def test_a_new_drive_is_compared_with_digests_whose_features_are_of_an_older_release(audited, road, survey):
    """Here they are noise."""
    digests, random = DigestStore(survey / "digests"), np.random.default_rng(0)
    digest = digests.digest(audited.passes[0].stretches[0])
    views = [replace(view, packed_features=random.integers(-9, 9, (31, 55, 64), np.int8)) for view in digest.keyframes]
    digests.keep(replace(digest, keyframes=views, features_version=3))
    wayside.change_drives(survey, remove=["day2"])
    shutil.copy(audited.report.parent / "digests" / f"{audited.passes[1].stretches[0]}.zip", survey / "digests")
    known_ids = {row["asset_id"] for row in wayside.open(survey).assets}
    result = wayside.audit(road[0][1:], survey)
    assert_all_right(result, road[1])
    assert known_ids <= {asset.asset_id for asset in result.assets}


def test_a_bad_drive_is_named_and_the_rest_are_audited(road, survey, tmp_path):
    (survey / "report.html").unlink()
    command = [sys.executable, "-m", "wayside", "audit", road[0][0], tmp_path / "gone.mp4", "-o", survey]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, (survey / "report.html").exists()) == (3, True)
    assert "gone.mp4: does not exist" in done.stderr


def test_a_file_that_cannot_be_replaced_does_not_stop_the_others(road, survey):
    for name in ("assets.csv", "observations.csv"):
        (survey / name).unlink()
    (survey / "assets.csv").mkdir()
    with pytest.raises(wayside.InputError, match=r"assets\.csv: cannot be written"):
        wayside.audit(road[0], survey)
    assert read_table(survey / "observations.csv")


@pytest.mark.slow
def test_cutting_a_drive_into_stretches_and_passes_loses_and_doubles_nothing(road, tmp_path, monkeypatch):
    """The first day is taken to meet a junction halfway."""
    junctions = cycle([[Turn(55, 55, leads_in=True)], []])
    monkeypatch.setattr(stretches, "turns", lambda _: next(junctions))
    monkeypatch.setattr(stretches, "STRETCH_M", 55)
    monkeypatch.setattr(stretches, "LEAD_IN_M", 36)
    result = wayside.audit(road[0], tmp_path)
    assert [len(run.stretches) for run in result.passes] == [1, 1, 2]
    assert {asset.road for asset in result.assets} <= {"day1", "day1 pass 2"}
    assert_all_right(result, road[1])


@pytest.fixture(scope="module")
def other_road(build_once):
    def simulate_road(directory):
        with patch.object(Dashcam, "frames_per_s", OTHER_FRAME_RATE):
            return simulate(directory, seed=4, length_m=60, days=1, out_and_back=True)[0]

    return build_once("other", simulate_road)


@pytest.mark.slow
def test_out_and_back_on_a_second_road(audited, other_road, tmp_path):
    result = wayside.audit([other_road], shutil.copytree(audited.report.parent, tmp_path / "survey"))
    assert sorted(run.name for run in result.passes) == ["day1", "day1-2", "day1-2 pass 2", "day2"]
    assert [asset for asset in result.assets if asset.road == "day1"] == list(audited.assets)
    staged = [asset for asset in result.assets if asset.road == "day1-2"]
    score = score_simulated(staged, (), other_road.parent / "truth")
    assert (len(score.errors_m), score.extra) == (score.staged, 0)
    for post in (asset for asset in staged if asset.kind == "post"):
        rows = [(seen.pass_number, seen.verdict) for seen in result.observations if seen.asset_id == post.asset_id]
        assert rows == [(1, "present"), (2, "present")]
        assert post.position_error_m >= 3  # Two passes of one drive do not halve its GPS's error.


@pytest.mark.slow
def test_a_clock_that_is_seconds_off_is_put_right_by_the_turn(other_road, tmp_path):
    true = open_drive(other_road).track
    lat_lon = np.r_[np.linspace(2 * true.lat_lon[0] - true.lat_lon[2], true.lat_lon[0], 3)[:2], true.lat_lon]
    lat_lon = np.r_[lat_lon, lat_lon[-1] + np.outer(np.arange(1, 20), lat_lon[-1] - lat_lon[-2])]
    rows = ((true.utc[0] + second - 5, *place) for second, place in enumerate(lat_lon))
    write_csv(tmp_path / "day.csv", ("time", "lat", "lon"), rows)
    drive = open_drive(other_road, wayside.Settings(gps=tmp_path / "day.csv"))
    assert (drive.recorded - true.started).total_seconds() == pytest.approx(-3, abs=0.3)


@pytest.fixture
def coarse(monkeypatch):
    """Aligning needs no thin posts, and is much quicker on smaller pictures."""
    monkeypatch.setattr(layout, "WORKING_PIXELS", 768 * 432)


@pytest.mark.slow
def test_another_road_of_the_same_look_is_not_taken_for_this_one(road, other_road, tmp_path, coarse):
    """Without GPS, only the pictures can tell."""
    other = write_video(tmp_path / "other.mp4", read_video(other_road)[: 4 * OTHER_FRAME_RATE], rate=OTHER_FRAME_RATE)
    assert {match.reference_frame for match in wayside.align(road[0][0], other)} == {None}


@pytest.mark.slow
def test_without_gps_a_long_drive_is_registered_to_a_few_stretches_each(road, tmp_path, monkeypatch, coarse):
    monkeypatch.setattr(stretches, "STRETCH_M", 22)
    monkeypatch.setattr(stretches, "LEAD_IN_M", 9)
    monkeypatch.setattr(align, "SHORTLIST", 1)
    registered, register = [], registrar.StretchPair
    monkeypatch.setattr(registrar, "StretchPair", lambda *pair: registered.append(pair) or register(*pair))
    matches = wayside.align(*(shutil.copy(video, tmp_path) for video in road[0]))
    first, second = plan_days(Road(3, 110), 2)
    errors = [first.along(m.reference_frame / 15) - second.along(m.frame / 15) for m in matches if m.score]
    assert len(registered) <= 3 * 5 and np.sum(np.abs(errors) < 2) >= 0.7 * len(matches)
