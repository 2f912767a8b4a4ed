import struct
from fractions import Fraction

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import NOON, greys, write_video
from telemetry import GPS9, gpmf, gps5

from wayside.inputs.gps.gopro import Payload, read_fixes
from wayside.inputs.gps.track import trusted
from wayside.inputs.gravity import read_gravity
from wayside.inputs.opening import open_drive


def track_of(streams):
    return trusted(read_fixes([Payload(4, 1, gpmf(b"DEVC", streams))]))


def test_gps5_fixes_are_spread_over_their_payload():
    track = track_of(gps5())
    assert track.time_s.tolist() == [4, 4.5]
    assert track.lat_lon.tolist() == [[50, -8], [50.00005, -8]]
    assert str(track.started) == "2025-05-05 11:59:56+00:00"


def test_gps9_is_preferred():
    track = track_of(gps5() + GPS9)
    assert (track.lat_lon.tolist(), str(track.started)) == ([[51, 9]], "2025-05-05 11:59:56+00:00")


@pytest.mark.parametrize("poor", [{"fix": 0}, {"dop": 9999}])
def test_fixes_without_a_good_lock_are_dropped(poor):
    assert track_of(gps5(**poor)) is None


@given(st.integers(0, 200), st.binary(min_size=1, max_size=8))
def test_a_damaged_payload_does_not_cost_the_next(position, junk):
    whole = gpmf(b"DEVC", GPS9 + gps5())
    damaged = whole[:position] + junk + whole[position + len(junk) :]
    assert read_fixes([Payload(0, 1, damaged), Payload(1, 1, whole)])[-1][:3] == (1, 51, 9)


def sensed(key, *values, more=b""):
    return gpmf(b"STRM", more + gpmf(key, struct.pack(f">{len(values)}h", *values)))


@pytest.mark.parametrize(
    ("streams", "down"),
    [
        (sensed(b"ACCL", 960, 280, 0), (0.28, 0.96, 0)),
        (sensed(b"ACCL", -960, 0, 280, more=gpmf(b"ORIN", b"zxY")) + sensed(b"GRAV", 0, 0, 0), (0, 0.96, 0.28)),
        (sensed(b"ACCL", 990, 0, 0) + sensed(b"GRAV", -280, 960, 0), (-0.28, 0.96, 0)),
        (sensed(b"GRAV", 280, -960, 0), (-0.28, 0.96, 0)),
        (sensed(b"GRAV", 280, 960, 0) + sensed(b"IORI", 990, 0, 0, 140), None),
        (sensed(b"GRAV", 990, 0, 0), None),
        (sensed(b"ACCL", 990, 0) + gps5(), None),
    ],
    ids=["HERO5", "HERO8", "fused", "upside down", "levelled by the camera", "on its side", "damaged"],
)
def test_gravity_in_the_pictures_axes(streams, down):
    assert read_gravity([Payload(4, 1, gpmf(b"DEVC", streams))]).tolist() == (
        [pytest.approx([4.5, *down])] if down else []
    )


@pytest.mark.parametrize("cut_s", [0, 1.1, 2.7])
def test_a_trimmed_clip_keeps_its_gps_in_step(tmp_path, cut_s):
    """The muxer hides what lies before 0 behind an edit list."""
    tenth = Fraction(1, 10)
    with (
        av.open(str(write_video(tmp_path / "whole.mp4", greys(60)))) as whole,
        av.open(str(tmp_path / "a.mp4"), "w") as cut,
    ):
        video, telemetry = cut.add_stream_from_template(whole.streams.video[0]), cut.add_data_stream("bin_data")
        packets = [each for each in whole.demux() if each.size]
        for packet in packets:
            shift = round(cut_s / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, video
        for second in range(6):
            packet = av.Packet(gpmf(b"DEVC", gps5().replace(b"120000", b"12000%d" % second)))
            packet.stream, packet.time_base, packet.duration = telemetry, tenth, 10
            packet.pts = packet.dts = round(10 * (second - cut_s))
            packets.append(packet)
        cut.mux(packets)
    assert (open_drive(tmp_path / "a.mp4").recorded - NOON).total_seconds() == pytest.approx(cut_s, abs=0.01)
