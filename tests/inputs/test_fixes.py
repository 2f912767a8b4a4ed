"""Loggers' other forms, and fixes that are wrong although the receiver vouches for them."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
from samples import NOON, gpx_text
from telemetry import LOGS, cues, fit_file, gpmf, gps5

from wayside import InputError, Settings
from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.inputs.footage import Drive
from wayside.inputs.gps import gopro
from wayside.inputs.gps.finding import log_named_like
from wayside.inputs.gps.logs import parse_log, read_log
from wayside.inputs.gps.track import Fix, Payload, trusted
from wayside.inputs.placing import placed
from wayside.mapping.stretches import cut

TRUTH = np.c_[np.arange(10), 50 + np.arange(10) * 1e-4, np.full(10, 8)]


def table(log):
    return np.c_[log.readings[0].time_s, log.readings[0].lat_lon]


def track_of(time_s, metres, **more):
    places = to_lat_lon(np.asarray(metres, float), (50, 8))
    return trusted(
        [Fix(time, *place, NOON.timestamp() + time, **more) for time, place in zip(time_s, places, strict=True)]
    )


def north(metres):
    return np.c_[np.zeros(len(metres)), metres]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", LOGS)
def test_every_text_form_gives_the_same_track(form, ending):
    log = parse_log([LOGS[form](range(10)).replace("\n", ending)], Path("a.txt"))
    assert table(log) == pytest.approx(TRUTH) and log.readings[0].started == (None if form == "subtitles" else NOON)


def test_fit_and_kmz_and_a_fit_file_that_is_cut_short(tmp_path):
    (tmp_path / "a.FIT").write_bytes(fit_file(range(10)))
    (tmp_path / "b.fit").write_bytes(fit_file(range(12))[:-20])
    with ZipFile(tmp_path / "c.kmz", "w") as archive:
        archive.writestr("doc.kml", LOGS["kml track"](range(10)))
    for log in map(read_log, sorted(tmp_path.iterdir())):
        assert table(log) == pytest.approx(TRUTH, abs=1e-6) and log.readings[0].started == NOON
        assert bool(log.notes) == (log.path.stem == "b")


@pytest.mark.parametrize(
    "words",
    [
        "HOME(-9.0000,-51.0000) GPS(-8.0000,-{lat:.4f},19) BAROMETER:9",
        "GPS(-{lat:.4f},-8.0000,0.0M)",
        "S{lat:.5f} W008.00000",
        "W:8.00000 S:{lat:.5f}",
        "05.05.2025 14:00:{s:02} {lat:.5f}°S, 8.00000°W 40 km/h",
        "40 km/h -{lat:.5f}, -8.00000",
        "Lat: {lat:.5f} S\nLng: 8.00000 W",
    ],
)
def test_subtitles_word_a_place_in_many_ways(words):
    assert table(parse_log([cues(words, range(10))], Path("a.srt"))) == pytest.approx(TRUTH * (1, -1, -1))


def test_a_films_subtitles_and_a_route_are_no_log_of_the_video_beside_them(tmp_path):
    (tmp_path / "a.srt").write_text(cues("Here the posts end.", range(3)))
    (tmp_path / "a.kml").write_text(
        "<kml><Placemark><LineString><coordinates>8,50 8,51</coordinates></LineString></Placemark></kml>"
    )
    assert log_named_like(tmp_path / "a.mp4") is None
    with pytest.raises(InputError, match="not a route"):
        read_log(tmp_path / "a.kml")


def test_a_gpx_fix_from_the_phone_network_is_dropped():
    text = gpx_text(range(10)).replace("</time>", "</time><src>network</src>", 2)
    assert parse_log([text], Path("a.gpx")).readings[0].dropped == 2


@pytest.mark.parametrize(("wrong_s", "off_m"), [(5, 3e6), (5, 900), (45, 2e4)])
def test_a_wrong_place_at_first_is_dropped(wrong_s, off_m):
    time_s = np.arange(70.0)
    track = track_of(time_s, north(np.where(time_s < wrong_s, -off_m, 15 * time_s)))
    assert (track.time_s[0], track.dropped) == (wrong_s, wrong_s)


def test_a_position_that_is_frozen_is_dropped_but_that_of_a_car_that_stands_is_not():
    time_s = np.arange(60.0)
    frozen = track_of(time_s, north(15 * np.where((time_s > 10) & (time_s < 35), 10, time_s)))
    assert frozen.time_s.tolist() == [*range(11), *range(35, 60)] and frozen.dropped == 24
    assert track_of(time_s, north(15 * time_s.clip(0, 30)), speed=15).time_s[-1] == 30
    pulling_away = 15 * time_s.clip(0, 10) + (time_s - 40).clip(0) ** 2
    assert len(track_of(time_s, north(pulling_away)).time_s) == 60


@pytest.mark.parametrize("rate", [2, 30])
def test_a_position_that_is_renewed_once_a_second_counts_once(rate):
    time_s = np.arange(10 * rate) / rate
    track = track_of(time_s, north(15 * np.floor(time_s)))
    assert track.time_s.tolist() == list(range(10)) and not track.dropped


def test_a_payload_with_an_unreadable_date_is_counted():
    sound = gpmf(b"DEVC", gps5())
    payloads = [Payload(0, 1, sound), Payload(1, 1, sound.replace(b"250505", b"000000"))]
    assert trusted(gopro.read_fixes(payloads)).dropped == 2


def footage_of(seconds):
    return SimpleNamespace(time_s=np.arange(0, seconds, 0.2), files=[Path("a.mp4")])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("turns", [False, True])
def test_wandering_at_the_lights_is_no_turn_and_hides_none(seed, turns):
    time_s, random = np.arange(81.0), np.random.default_rng(seed)
    wander = np.sin(np.outer(time_s, random.uniform(0.1, 0.25, 2)) + random.uniform(0, 6, 2))
    wander *= 10 * np.sin(np.pi * (time_s - 10).clip(0, 60) / 60)[:, None] ** 0.5
    metres = north(10 * time_s.clip(0, 10)) + np.outer(10 * (time_s - 70).clip(0), (1, 0) if turns else (0, 1))
    passes = cut(Drive(Path("a.mp4"), footage_of(80), track=track_of(time_s, metres + np.nan_to_num(wander))))
    assert len(passes) == 1 + turns and sum(each.length_m for run in passes for each in run) < 235


def test_a_walk_is_not_taken_for_a_stop():
    time_s = np.arange(101.0)
    metres = np.c_[1.3 * (time_s - 50).clip(0), 1.3 * time_s.clip(0, 50)]
    assert len(cut(Drive(Path("a.mp4"), footage_of(100), track=track_of(time_s, metres)))) == 2


def test_a_time_warp_follows_the_log_at_the_pace_of_the_cameras_own_gps(tmp_path):
    real_s = np.r_[np.arange(0, 50), np.arange(50, 150, 2)]
    own = replace(track_of(real_s, north(11 * real_s + 40)), time_s=np.arange(100) / 10)
    (tmp_path / "a.gpx").write_text(gpx_text(range(-30, 300)))
    drive = placed(
        Drive(Path("a.mp4"), footage_of(10), own.started, own), Path("a.mp4"), Settings(gps=tmp_path / "a.gpx")
    )
    along_m = to_metres(drive.track.at(np.array([0, 5, 9])), (50, 8))[:, 1]
    assert along_m / 11.123 == pytest.approx([0, 50, 130], abs=0.1)
