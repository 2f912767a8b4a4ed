"""Logs that are split, archived, or in less common forms. The drive passes 50 N at noon, at 0.0001 degrees a second."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from camera_files import Telemetry, write_camera_clip
from camera_formats import encode_line, make_points
from samples import NOON, gpx_text, nmea_text
from telemetry import make_camera_fit, make_tar

from wayside import InputError, Settings
from wayside.inputs.gps.logs import parse_log, read_log
from wayside.inputs.opening import open_drive, open_drives
from wayside.inputs.views import looking_forwards


def write_clip(path, start_s=0):
    return write_camera_clip(path, Telemetry(), created=NOON + timedelta(seconds=start_s))


def get_drive_seconds(track, *times):
    """Return the seconds after noon at which the drive passes the positions of `track` at `times`."""
    return ((track.at(np.array(times, float))[:, 0] - 50) * 1e4).round(1).tolist()


def parse_track(text):
    return parse_log([text], Path("a.log")).readings[0]


@pytest.mark.parametrize("time_source", ["correlation", "utc_timestamp"])
def test_fit_times_from_power_on_are_converted_to_utc(tmp_path, time_source):
    (tmp_path / "a.fit").write_bytes(make_camera_fit(range(-10, 30), time_source))
    assert get_drive_seconds(open_drive(write_clip(tmp_path / "a")).track, 0, 19) == [0, 19]


def test_a_fit_file_without_utc_is_a_log_without_dates(tmp_path):
    (tmp_path / "a.fit").write_bytes(make_camera_fit(range(20), None))
    assert not (log := read_log(tmp_path / "a.fit")).is_dated and get_drive_seconds(log.readings[0], 0, 19) == [0, 19]


@pytest.mark.parametrize(
    ("template", "good", "bad"),
    [
        ("$GPGLL,{position},{clock},{status}", "A", "V"),
        ("$GPGLL,{position},{clock},A,{status}", "D", "E"),
        ("$GNGNS,{clock},{position},{status},09,0.9,120,,,", "NA", "NN"),
        ("$GNGNS,{clock},{position},AA,09,{status},120,,,", "0.9", "25"),
    ],
)
def test_gll_and_gns_sentences_give_positions_and_lock(template, good, bad):
    lines = ["$GPZDA,120000,05,05,2025,00,00"]
    for second in range(6):
        fields = {"clock": f"1200{second:02}", "position": f"{5000 + 0.006 * second:.3f},S,00800.000,W"}
        lines.append(template.format(**fields, status=bad if second == 2 else good))
    track = parse_track("\n".join(lines))
    assert (track.started, track.time_s.tolist()) == (NOON, [0, 1, 3, 4, 5])
    assert track.lat_lon[-1] == pytest.approx((-50.0005, -8))


def test_checksums_that_never_validate_are_ignored():
    lines = (line[:-2] + f"{int(line[-2:], 16) ^ 0x24:02X}" for line in nmea_text(range(10)).split())
    assert parse_track("\n".join(lines)).time_s.tolist() == list(range(10))


def test_a_ligo_text_file_is_a_log():
    points = make_points(5)
    track = parse_track(b"\r\n".join(map(encode_line, points)).decode())
    assert track.started == NOON and track.lat_lon[-1] == pytest.approx(points[-1][1:3])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$GPRMC,,V,,,,,,,,,,N\n" * 3, "no fix with a GPS lock"),
        ("time,lat,lon,fix\n" + "2025-05-05 12:00:00,50.1234,8.1234,No fix\n" * 3, "no fix with a GPS lock"),
        ("$GPZDA,120000,05,05,2025,00,00\n$PXYZ,50.1,8.1\n", "no position that can be read"),
        ("$GPRMC,120000,A,:985.95194,N,17170.14674,W,29.6,170.6,240822\n", "no position that can be read"),
        (gpx_text(range(3), lats=["N50"] * 3), "no position that can be read"),
    ],
)
def test_only_a_log_that_reports_no_lock_is_said_to_have_none(text, expected):
    with pytest.raises(InputError, match=expected):
        parse_track(text)


@pytest.mark.parametrize("names", ["x.gpx y.gpx z.gpx", "a.gpx a_1.gpx a_2.gpx", "x.gpx a.gpx y.gpx"])
@pytest.mark.parametrize("overlap_s", [0, 2])
def test_a_track_that_is_split_over_several_logs_is_joined(tmp_path, names, overlap_s):
    for name, (first, stop) in zip(names.split(), [(-100, 6), (6, 13), (13, 100)], strict=True):
        (tmp_path / name).write_text(gpx_text(range(first, stop + overlap_s)))
    (tmp_path / "other-vehicle.gpx").write_text(gpx_text(range(8, 16), lon=9))
    track = open_drive(write_clip(tmp_path / "a")).track
    assert get_drive_seconds(track, *range(20)) == list(range(20)) and (track.lat_lon[:, 1] == 8).all()


def test_the_fixes_of_two_simultaneous_logs_are_not_interleaved(tmp_path):
    (tmp_path / "x.gpx").write_text(gpx_text(range(-50, 10)))
    (tmp_path / "y.gpx").write_text(gpx_text([second + 0.5 for second in range(-60, 50)], lon=8.0001))
    track = open_drive(write_clip(tmp_path / "a"), Settings(gps=[tmp_path / "x.gpx", tmp_path / "y.gpx"])).track
    assert np.count_nonzero(np.diff(track.lat_lon[:, 1])) == 1 and track.time_s[-1] >= 19


def make_ddpai_log(start_s, seconds, status="A"):
    """The camera's clock is two hours ahead of UTC. An older clip's sentences follow the end marker."""
    stamp = f"{NOON + timedelta(hours=2, seconds=start_s):%Y%m%d%H%M%S}"
    stale = nmea_text(range(-300, -280))
    return f"$GPSCAMTIME {stamp}\n{nmea_text(seconds, status=status)}$GPSENDTIME {stamp}\n{stale}".encode()


def test_a_ddpai_card_has_its_logs_in_a_directory_and_in_archives(tmp_path):
    stems = [f"20250505140{second // 60}{second % 60:02}_0020" for second in range(0, 80, 20)]
    for index, stem in enumerate(stems):
        write_clip(tmp_path / "DCIM/200video/front" / stem, 7200 + 20 * index)
        write_clip(tmp_path / "DCIM/200video/rear" / f"{stem}_A", 7200 + 20 * index)
    (directory := tmp_path / "DCIM/203gps/tar").mkdir(parents=True)
    members = {
        f"{stems[0]}.gpx": make_ddpai_log(0, range(20), "V"),
        f"{stems[1]}_T.gpx": make_ddpai_log(20, range(27, 40)),
    }
    (directory / "20250505140000_0040.git").write_bytes(make_tar(members))
    (directory.parent / f"{stems[2]}_D.gpx").write_bytes(make_ddpai_log(40, range(40, 60)))
    (directory.parent / f"{stems[3]}.gpx").write_bytes(make_ddpai_log(-3600, range(-3600, -3580)))
    drive = open_drive(tmp_path)
    assert drive.recorded == NOON and drive.track.time_s.tolist() == list(range(27, 60))
    assert get_drive_seconds(drive.track, 27, 59) == [27, 59]


def test_a_view_may_precede_a_mode_in_the_names_on_a_card(tmp_path):
    for start_s, name in ((0, "INF/20250505_120000_INF_{}_N"), (20, "EVENT/20250505_120020_EVT_{}_E")):
        for view in "FIR":
            write_clip(tmp_path / name.format(view), start_s)
    assert [path.stem[-7:] for path in open_drive(tmp_path).footage.files] == ["INF_F_N", "EVT_F_E"]
    drives, _ = open_drives(sorted(tmp_path.glob("*/*.mp4"), reverse=True))
    assert sorted("".join(path.stem[-3] for path in drive.footage.files) for drive in drives) == ["FF", "II", "RR"]


@pytest.mark.parametrize(
    "template",
    ["20250505_1200{}_{}_Nor", "20250505_1200{}_{}_0001", "20250505-1200{}-{}-N", "20250505_1200{}_{}_N_001",
     "{1}_20250505_1200{0}"],
)  # fmt: skip
def test_a_view_may_be_anywhere_in_a_dated_name(template):
    front, rear = Path(template.format("00", "F") + ".mp4"), Path(template.format("01", "R") + ".mp4")
    assert looking_forwards([front, rear]) == [front]


@pytest.mark.parametrize("name", ["B_27_20250505_130000", "Route_I_20250505_130000", "20250505_130000_B_A"])
def test_other_single_letters_are_not_views(name):
    clips = [Path("20250505_120000_F.mp4"), Path(f"{name}.mp4")]
    assert looking_forwards(clips) == clips
