from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from samples import NOON, gpx_text, greys, nmea_text, write_video

from wayside import InputError, Settings
from wayside.core.geodesy import to_lat_lon
from wayside.inputs.gps.logs import Log, parse_log
from wayside.inputs.gps.movement import Movement
from wayside.inputs.gps.pairing import pair
from wayside.inputs.gps.track import Track
from wayside.inputs.opening import open_drive, open_drives


def paired(text, clock_s, offset_s=None):
    clock = None if clock_s is None else NOON + timedelta(seconds=clock_s)
    return pair(parse_log([text], Path("a.log")), clock, 60, offset_s, lambda _, starts: np.zeros(len(starts)))


@pytest.mark.parametrize(
    ("log_s", "clock_s", "offset_s", "start_s", "note"),
    [
        (300, 100, None, 100, None),
        (300, 7300, None, 100, "+2 h"),
        (300, 300, None, 240, "the recording's end"),
        (300, 90, 10, 100, None),
        (60, None, None, 0, "start together"),
        (60, 60, None, 0, "start together"),
        (300, -40, None, -40, "covers only 20 s"),
        (9000, 7300, None, 7300, "would also fit if the camera's clock were in local time"),
        (9000, -8, None, -8, "covers only 52 s"),
        (9000, 7300, 0, 7300, None),
    ],
)
def test_a_video_is_paired_with_its_part_of_the_log(log_s, clock_s, offset_s, start_s, note):
    pairing = paired(gpx_text(range(0, log_s + 1, 5)), clock_s, offset_s)
    assert pairing.track.started == NOON + timedelta(seconds=start_s)
    assert note in pairing.note if note else pairing.note is None


@pytest.mark.parametrize(
    ("seconds", "clock_s", "cause"),
    [
        (range(300), None, "runs from 2025-05-05 12:00:00"),
        (range(300), 3 * 86400, "runs from 2025-05-05 12:00:00"),
        ([*range(200), *range(7200, 7400)], 3000, "runs from"),
        (range(0, 9000, 5), 20_000, "could hold the recording at 5 times"),
    ],
    ids=["no clock", "another day", "while the logger was off", "several zones fit"],
)
def test_a_log_that_does_not_fit_is_refused(seconds, clock_s, cause):
    with pytest.raises(InputError, match=cause):
        paired(gpx_text(seconds), clock_s)


def test_the_camera_settles_an_ambiguous_date():
    rows = "".join(f"06/05/2025 12:{second // 60:02}:{second % 60:02},50.1234,8\n" for second in range(200))
    assert paired(f"time,lat,lon\n{rows}", 86400).track.started == NOON + timedelta(days=1)
    assert paired(f"time,lat,lon\n{rows}", 31 * 86400).track.started == NOON + timedelta(days=31)
    with pytest.raises(InputError, match="day and month cannot be told apart"):
        paired(f"time,lat,lon\n{rows}", None)


@pytest.mark.parametrize("error_s", [0, 7200, -3600, 60, 11, 7211])
def test_turns_tell_where_in_a_long_log_the_video_lies(error_s):
    random, time_s = np.random.default_rng(0), np.arange(20_000.0)
    turning = np.convolve(random.normal(0, 6, len(time_s)), np.hanning(11) / 2, "same")
    places = np.cumsum(15 * np.exp(-1j * np.radians(np.cumsum(turning) - turning / 2)))
    noisy = np.c_[places.real, places.imag] + random.normal(0, 0.5, (len(places), 2))
    log = Log(Path("a.gpx"), (Track(time_s, to_lat_lon(noisy, (50, 8)), NOON.timestamp() + time_s),))
    at = np.arange(0, 60, 0.2)
    movement = Movement(at, np.interp(at + 9000.5, time_s, turning) / 80 + 0.01, at >= 0)
    pairing = pair(log, NOON + timedelta(seconds=9000 + error_s), 60, None, movement.misfits)
    assert pairing.track.started.timestamp() - NOON.timestamp() == pytest.approx(9000, abs=0.3)
    assert bool(pairing.note) == bool(error_s)


def test_one_log_covers_many_clips(tmp_path):
    clips = [
        write_video(tmp_path / f"{n}.mp4", greys(21), created=NOON + timedelta(seconds=100 * n)) for n in (1, 2, 9)
    ]
    (tmp_path / "1.csv").write_text("frame,reference_frame,score\n0,0,1\n")
    (tmp_path / "day.nmea").write_text(nmea_text(range(300)))
    drives, _ = open_drives(clips)
    assert [drive.track and round(drive.track.lat_lon[0, 0], 4) for drive in drives] == [50.01, 50.02, None]
    assert "day.nmea lies with it but does not fit" in drives[2].notes[0]
    (tmp_path / "logs").mkdir()
    drives, (error,) = open_drives(clips, Settings(gps=(tmp_path / "day.nmea").rename(tmp_path / "logs/day.nmea")))
    assert [bool(drive.track) for drive in drives] == [True, True] and error.source == clips[2]


def test_a_log_in_the_folder_that_fits_only_by_a_guess_is_named_but_not_used(tmp_path):
    (tmp_path / "day.gpx").write_text(gpx_text(range(-50, 50)))
    drive = open_drive(write_video(tmp_path / "a.mp4", greys(21), created=NOON + timedelta(hours=2)))
    assert drive.track is None and "day.gpx fits it only if the camera's clock is wrong" in drive.notes[0]


def test_what_track_wrote_is_a_log_timed_from_the_first_frame(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,lat,lon\n1.5,50.0001,8\n2.5,50.0002,8\n")
    assert open_drive(write_video(tmp_path / "a.mp4", greys(31))).track.time_s.tolist() == [1.5, 2.5]
