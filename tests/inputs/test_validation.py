"""A record layout that is decoded wrongly never gives a track."""

import struct
from datetime import timedelta

import numpy as np
import pytest
from samples import NOON, gpx_text, greys, write_video
from telemetry import box

from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.inputs.opening import open_drive

ORIGIN = (50, 8)
REXING_BOX = box(b"frea", box(b"ver ", b"3.01.054"))


def encode_minutes(lat_lon):
    return 100 * np.trunc(lat_lon) + 60 * (lat_lon % 1)


def encode_rexing(lat_lon):
    return lat_lon * (3, 2) + (187.982162849635, 2199.19873715495)


def write_clip(path, encode, speed_m_s, *, origin=ORIGIN, speed_factor=3600 / 1852, trailer=b"", created=NOON):
    """Write 20 s on a course of 30 degrees, and return the true positions."""
    expected = to_lat_lon(speed_m_s * np.arange(20)[:, None] * (0.5, 0.75**0.5), origin)
    records = (
        struct.pack("<6I4s4f", 12, 0, second, 25, 5, 5, b"ANE", *angles, speed_m_s * speed_factor, 30)
        for second, angles in enumerate(encode(expected))
    )
    blocks = b"".join(box(b"free", b"GPS " + bytes(36) + record) for record in records)
    path.write_bytes(write_video(path, greys(20), rate=1, created=created).read_bytes() + blocks + trailer)
    return expected


def measure_error_m(track, expected):
    origin = tuple(expected[0])
    actual = to_metres(track.at(np.array([0.0, 10, 18])), origin)
    return np.linalg.norm(actual - to_metres(expected[[0, 10, 18]], origin), axis=1).max()


@pytest.mark.parametrize("speed_m_s", [0, 1, 4, 30])
@pytest.mark.parametrize(
    ("encode", "options"),
    [
        (encode_minutes, {}),
        (encode_minutes, {"speed_factor": 3.6}),
        (np.array, {}),
        (np.array, {"speed_factor": 3.6}),
        (encode_rexing, {"trailer": REXING_BOX}),
    ],
    ids=["minutes", "minutes and km/h", "degrees", "degrees and km/h", "rexing"],
)
def test_documented_angle_encodings_are_decoded_at_any_speed(tmp_path, encode, options, speed_m_s):
    expected = write_clip(tmp_path / "a.mp4", encode, speed_m_s, **options)
    assert measure_error_m(open_drive(tmp_path / "a.mp4").track, expected) < 10


@pytest.mark.parametrize(("encode", "origin"), [(encode_rexing, ORIGIN), (encode_minutes, (2.8, 24.7))])
def test_an_ambiguous_range_is_resolved_by_motion_and_rejected_without_it(tmp_path, encode, origin):
    expected = write_clip(tmp_path / "moving.mp4", encode, 4, origin=origin)
    assert measure_error_m(open_drive(tmp_path / "moving.mp4").track, expected) < 10
    write_clip(tmp_path / "parked.mp4", encode, 0, origin=origin)
    assert open_drive(tmp_path / "parked.mp4").track is None


@pytest.mark.parametrize("speed_m_s", [2, 4, 30])
@pytest.mark.parametrize("scale", [0.1, 3])
def test_an_unknown_scale_is_rejected_and_the_adjacent_log_is_used(tmp_path, scale, speed_m_s):
    write_clip(tmp_path / "a.mp4", lambda lat_lon: (lat_lon - ORIGIN) * 60 * scale + (3010, 2010), speed_m_s)
    assert open_drive(tmp_path / "a.mp4").track is None
    (tmp_path / "a.gpx").write_text(gpx_text(range(-5, 30)))
    assert open_drive(tmp_path / "a.mp4").track.lat_lon[0] == pytest.approx(ORIGIN)


def test_a_parked_clip_is_not_believed_if_the_next_clip_is_misread(tmp_path):
    def scramble(lat_lon):
        return (lat_lon - ORIGIN) * 180 + (3010, 2010)

    write_clip(tmp_path / "1F.mp4", scramble, 0)
    write_clip(tmp_path / "2F.mp4", scramble, 10, created=NOON + timedelta(seconds=20))
    assert open_drive(tmp_path).track is None
