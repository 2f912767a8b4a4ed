"""Each layout of embedded GPS, on clips that `camera_formats` builds."""

import base64
import json
import re
import shutil
import struct
import subprocess
from datetime import timedelta

import camera_formats
import numpy as np
import pytest
from camera_files import Telemetry, in_blocks, in_track, make_source, packetize, write_camera_clip
from camera_formats import CAMERAS, get_record_rate, make_points
from samples import NOON, gpx_text
from telemetry import box

from wayside import InputError
from wayside.core.geodesy import in_space
from wayside.inputs.gps.embedded import read_embedded_gps
from wayside.inputs.opening import open_drive, open_track

SOUTH_WEST = (-33.41, -70.62)
# The layouts that ExifTool reads since version 12.57.
READ_BY_EXIFTOOL = [
    "viofo", "viofo a119", "vantrue s1", "vantrue n2s", "akaso", "azdome", "rove", "shifted nmea", "nextbase 512gw",
    "garmin", "garmin table", "garmin with length", "insta360", "ambarella", "blueskysea", "kenwood table",
]  # fmt: skip


def measure_error_m(track, points, rate=1):
    """Return the largest distance between a fix of `track` and the drive of `points` at its time."""
    times, expected = np.arange(len(points)) / rate, np.array([point[1:3] for point in points])
    expected = np.c_[*(np.interp(track.time_s, times, column) for column in expected.T)]
    return np.linalg.norm(in_space(track.lat_lon) - in_space(expected), axis=1).max()


def read_track(telemetry, duration_s=20):
    return read_embedded_gps(make_source(telemetry, duration_s)).track


@pytest.mark.parametrize("name", CAMERAS)
def test_a_clip_with_a_late_lock_gives_its_track(tmp_path, name):
    points = make_points(20, lock_s=4)
    track = open_drive(write_camera_clip(tmp_path / "a", CAMERAS[name](points))).track
    assert track.time_s == pytest.approx(range(4, 20)) and measure_error_m(track, points) < 2.5
    assert track.started in (None, NOON)


@pytest.mark.parametrize("name", CAMERAS)
def test_every_record_of_a_south_western_drive_is_read(name):
    rate = get_record_rate(name)
    points = make_points(130, rate=rate, origin=SOUTH_WEST)
    track = read_track(CAMERAS[name](points), 130)
    assert len(track.time_s) == len(points) and measure_error_m(track, points, rate) < 2.5


@pytest.mark.parametrize("name", [name for name in CAMERAS if not re.fullmatch("ligo.* trailer", name)])
def test_a_clip_without_a_lock_says_so(name):
    result = read_embedded_gps(make_source(CAMERAS[name](make_points(20, lock_s=20)), 20))
    assert result.track is None and "never had a lock" in result.note


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_exiftool_reads_the_same_positions(tmp_path):
    points = make_points(20, origin=SOUTH_WEST)
    paths = [write_camera_clip(tmp_path / name, CAMERAS[name](points)) for name in READ_BY_EXIFTOOL]
    output = subprocess.check_output(["exiftool", "-ee", "-n", "-j", "-G3", "-GPSLatitude", "-GPSLongitude", *paths])
    expected = np.array([point[1:3] for point in points])
    for tags in json.loads(output):
        actual = [[value for key, value in tags.items() if key.endswith(name)] for name in ("Latitude", "Longitude")]
        assert np.transpose(actual) == pytest.approx(expected, abs=2e-5), tags["SourceFile"]


def encode_encrypted_akaso(point):
    return b"YndAkasoCar".ljust(32, b"\0") + camera_formats.encode_header(point) + struct.pack("<4x2d", 13759.1, 2072.5)


@pytest.mark.parametrize(
    ("encode", "expected"),
    [
        (in_blocks(encode_encrypted_akaso), "Akaso is encrypted"),
        (
            in_blocks(lambda _: b"LIGOGPSINFO\0\0\0\0\r\n\0\0\0####;\0\xa04FDF1/D9/E8 D=LGJL98 "),
            "LIGOGPS.* is encrypted",
        ),
        (in_blocks(lambda point: struct.pack(">2d", point.lat, point.lon)), "unknown layout"),
        (in_blocks(lambda point: camera_formats.encode_header(point) + bytes(16)), "Novatek.* cannot be decoded"),
        (in_blocks(lambda point: camera_formats.encode_packed(point, 1.3)), "LIGOGPS.* scrambled"),
        (in_blocks(lambda point: camera_formats.encode_redtiger(point._replace(lat=0, lon=0))), "RedTiger cannot be"),
        (
            in_blocks(lambda point: camera_formats.encode_xor_text(point).replace(b"\xe4", b"\x87")),
            "Azdome.* cannot be",
        ),
        (in_track(lambda point: camera_formats.encode_rove(point)[:-3] + b"\1\2\0"), "Rove cannot be"),
        (lambda _: Telemetry(moov=box(b"gps ", bytes(8) + struct.pack(">2I", 4, 100) * 20)), "unknown layout"),
        (lambda _: camera_formats.encode_insta360([]), "Insta360 recorded no GPS"),
    ],
)
def test_a_clip_that_is_not_understood_names_the_camera_and_the_remedy(tmp_path, encode, expected):
    with pytest.raises(InputError, match=f"{expected}.*separate GPS log.*--gps") as error:
        open_track(write_camera_clip(tmp_path / "a", encode(make_points(20))))
    assert "lock" not in error.value.cause


@pytest.mark.parametrize("listed_count", [0, 2], ids=["outdated", "incomplete"])
def test_blocks_that_the_index_misses_are_found(listed_count):
    points = make_points(20)
    blocks, offsets = CAMERAS["viofo"](points).trailer, [8 + 256 * index for index in range(listed_count)] or [3] * 20
    index = bytes(8) + b"".join(struct.pack(">2I", offset, 256) for offset in offsets)
    track = read_track(Telemetry(box(b"mdat", blocks) + box(b"moov", box(b"gps ", index))))
    assert len(track.time_s) == 20 and measure_error_m(track, points) < 2


def test_a_malformed_date_in_a_table_drops_only_its_record():
    points = make_points(20)
    text = base64.b64decode(CAMERAS["nextbase export"](points).trailer[8:]).replace(b"12:00:07", b"12:00:99")
    track = read_track(Telemetry(box(b"gdat", base64.b64encode(text))))
    assert track.dropped == 1 and len(track.time_s) == 19 and measure_error_m(track, points) < 2


def test_a_scrambling_scale_is_not_guessed_without_motion():
    parked = [point._replace(lat=47.52, lon=9.11) for point in make_points(20)]
    assert read_track(CAMERAS["ligo scale 1"](parked)) is None


def test_a_log_overrides_a_descrambled_track_only_if_they_disagree(tmp_path):
    (tmp_path / "a.gpx").write_text(gpx_text(range(-5, 30)))
    far = open_drive(write_camera_clip(tmp_path / "a", CAMERAS["ligo scale 1"](make_points(20))))
    assert far.track.lat_lon[0] == pytest.approx((50, 8)) and "km from its log" in far.notes[-1]
    points = make_points(20, origin=(50.0001, 8.0001))
    near = open_drive(write_camera_clip(tmp_path / "a", CAMERAS["ligo scale 1"](points)))
    assert measure_error_m(near.track, points) < 1


def test_blocks_that_repeat_with_each_frame_are_one_fix_a_second():
    points = make_points(20)
    track = read_track(CAMERAS["70mai block"]([point for point in points for _ in range(30)]))
    assert len(track.time_s) == 20 and measure_error_m(track, points) < 2


@pytest.mark.parametrize("encode", [camera_formats.encode_innovv, camera_formats.encode_xbht])
def test_the_records_of_one_block_are_spread_over_its_second(encode):
    def encode_group(group):
        records = [bytearray(encode(point)) for point in group]
        for record, point in zip(records, group, strict=True) if encode is camera_formats.encode_xbht else ():
            record[7] = point.time.microsecond // 100_000
        return b"".join(records)

    points = make_points(20, rate=5)
    track = read_track(in_blocks(encode_group)([points[index : index + 5] for index in range(0, 100, 5)]))
    assert len(track.time_s) == 100 and measure_error_m(track, points, 5) < 2


def test_a_private_stream_is_found_on_any_pid(tmp_path):
    points = make_points(20)
    path = write_camera_clip(tmp_path / "a", Telemetry(pes_payloads=(b"",)))
    payloads = CAMERAS["viofo stream"](points).pes_payloads
    path.write_bytes(path.read_bytes()[:-188] + packetize(payloads, pid=0x1234))
    assert measure_error_m(open_drive(path).track, points) < 2


@pytest.mark.parametrize("clock_error_s", [0, 7200, -19_800])
def test_a_table_that_outlasts_its_clip_is_timed_by_the_cameras_clock(tmp_path, clock_error_s):
    points, created = make_points(35), NOON + timedelta(seconds=8 + clock_error_s)
    drive = open_drive(write_camera_clip(tmp_path / "a", CAMERAS["insta360"](points), created=created))
    assert drive.track.at(np.zeros(1))[0] == pytest.approx(points[8][1:3])


def test_a_table_that_the_cameras_clock_does_not_fit_is_not_used(tmp_path):
    telemetry, created = CAMERAS["insta360"](make_points(35)), NOON + timedelta(seconds=200)
    drive = open_drive(write_camera_clip(tmp_path / "a", telemetry, created=created))
    assert drive.track is None and "cannot be synchronised" in drive.notes[0]


@pytest.mark.parametrize(
    "angles",
    [b"aaaEaaaD", b"\x80\xd9\x93E$ScD"],
    ids=["letters, like Base64", "the signature of a Nextbase record"],
)
def test_float_angles_whose_bytes_look_like_text_do_not_select_another_format(angles):
    expected = [angle // 100 + angle % 100 / 60 for angle in struct.unpack("<2f", angles)]
    track = read_track(in_blocks(lambda point: camera_formats.encode_header(point) + angles)(make_points(20)))
    assert track.lat_lon[0] == pytest.approx(expected)
