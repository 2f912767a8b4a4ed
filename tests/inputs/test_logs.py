from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import NOON, gpx_text, nmea_text

from wayside import InputError
from wayside.core import tables
from wayside.inputs.gps.logs import parse_log, read_log

ELEVEN_ROWS = "time,lat,lon,valid" + "".join(f"\n2025-05-05 12:00:{second:02},50.5,8,SPS" for second in range(11))


def track_of(text):
    return parse_log([text], Path("drive.log")).readings[0]


def csv_text(header, row, count=6):
    return "\r\n".join([header, *(row.replace("#", str(second)) for second in range(count))])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0" encoding="UTF-8"?>' + gpx_text(range(5)).replace("<trk>", "<trk><name>Cañón</name>"),
        csv_text("Time;Latitud (°);Longitud (°);Año", "2025-05-05 12:00:0#;50,000#°;8°;ñ", 5),
    ],
    ids=["gpx", "csv"],
)
def test_a_log_reads_alike_in_any_encoding(tmp_path, text, encoding):
    (tmp_path / "drive.txt").write_text(text, encoding=encoding)
    track = read_log(tmp_path / "drive.txt").readings[0]
    assert (track.started, track.lat_lon[4].tolist()) == (NOON, [50.0004, 8])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,lat,lon", "2025-05-05T12:00:0#Z,-33.500#,-70.25"),
        ("sep=;\nMy drive\n\nLatitude;Longitude;Fecha;Hora;", "-33,500#;-70,25;05/05/2025;12:00:0#;"),
        ("lat,lon,timestamp", '"-33,500#","-70,25",2025-05-05 14:00:0#.000+02:00'),
        ("DATE,TIME,LATITUDE,N/S,LONGITUDE,E/W", "2025/05/05,12:00:0#,33.500#,S,70.25,W"),
        ("DATE,TIME,LATITUDE N/S,LONGITUDE E/W", "250505,12000#,33.500#S,070.25W\0\0"),
        ("gpsLatitude\tgpsLongitude\tlatency\tTime (ms)", "-33.500#\t-70.25\t3\t174644640#000"),
        ("LOCAL TIME,UTC DATE,UTC TIME,lat,lng", "9:00:0#,5 May 2025,12:00:0# PM,S33.500#,\N{MINUS SIGN}70.25"),
        ("Time,Lat Accel (g),Long Accel (g),Lat,Long,MS", "2025-05-05 12:00:0#,0.1,0.05,-33.500#,-70.25,0"),
        ("date,time,lat,long", "45782,12:00:0#,-3.3500#E+01,-70° 15' 00\""),
    ],
)
def test_tables_of_many_forms_give_one_track(header, row):
    tracks = parse_log([tables.as_text(csv_text(header, row).encode())], Path("a.csv")).readings
    track = next(track for track in tracks if track.started == NOON)
    assert track.time_s.tolist() == [0, 1, 2, 3, 4, 5]
    assert track.lat_lon == pytest.approx(np.c_[-33.5 - np.arange(6) / 1e4, np.full(6, -70.25)], abs=1e-9)


def test_degrees_and_minutes_run_together_are_recognised():
    track = track_of(csv_text("time,lat,lon", "2025-05-05 12:00:0#,0030.0000N,00815.0000W"))
    assert track.lat_lon[0].tolist() == [0.5, -8.25]


def test_midnight_tells_the_day_from_the_month():
    rows = [f"{NOON + timedelta(days=1, hours=12, seconds=n):%m/%d/%Y %H:%M:%S},50.5,8" for n in range(-3, 3)]
    (track,) = parse_log(["\n".join(["time,lat,lon", *rows])], Path("a.csv")).readings
    assert str(track.started) == "2025-05-06 23:59:57+00:00"


@pytest.mark.parametrize(
    "text",
    [
        gpx_text(range(11)).replace("12:00:05", "noon"),
        gpx_text(range(11)).replace("2025-05-05T12:00:05", "2005-05-05T12:00:05"),
        gpx_text(range(11)).replace("12:00:05", "12:00:04"),
        *(gpx_text(range(11)).replace('"50.0005" lon="8"', wild) for wild in ('"0" lon="0"', '"50.3" lon="8"', '"x"')),
        nmea_text(range(11), kinds=["RMC"]).replace("120005.00,A,50", "120005.00,A,51"),
        *(ELEVEN_ROWS.replace("05,50.5,8,SPS", bad) for bad in ("05,50.5,8,No fix", "05,,,", "05,50.5", "xx,50.5,8,")),
    ],
)
def test_one_bad_fix_is_skipped_and_counted(text):
    track = track_of(text)
    assert (track.started, track.time_s.tolist(), track.dropped) == (NOON, [0, 1, 2, 3, 4, 6, 7, 8, 9, 10], 1)


def test_a_gpx_that_breaks_off_is_used_and_said_to():
    log = parse_log([gpx_text(range(6))[:-40]], Path("a.gpx"))
    assert len(log.readings[0].time_s) == 5 and "breaks off after 5 points" in log.notes[0]


def test_only_short_gaps_are_bridged():
    places = track_of(gpx_text([0, 1, 2, 8, 9, 60, 61])).at(np.array([5, 30, 61.5, 70]))
    assert places[:, 0] == pytest.approx([50.0005, np.nan, 50.00615, np.nan], nan_ok=True, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("name,age\nAda,36", "is not a GPX or NMEA log"),
        ("<gpx><trk>&</gpx>", "not a readable GPX"),
        ('<gpx version="1.1"><wpt lat="1" lon="2"/></gpx>', "no track points"),
        ('<gpx version="1.1"><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "no times"),
        (csv_text("lat,lon", "50.1,8.#"), "no column of times"),
        (csv_text("time,lat,lon", "05/05/2025 12:00,50.1,8.#"), r"line 2 cannot be read \(05/05/2025 12:00\).*cut off"),
        (csv_text("time,lat,lon", "1.74645E+09,50.1,8.000#"), "has the same time on row after row"),
        (csv_text("time,lat,lon", "2025-05-05 12:00:0#,50.12,8.45", 9) + "1", "too few decimals"),
        (csv_text("time,lat,lon", "2025-05-05 12:00:0#,50,123,8,456"), "more cells than the header"),
        (csv_text("time,lat,lon", "2025-05-05 12:00:0#,5412345.5,412399.1"), "line 2 cannot be read"),
        (csv_text("time,lat,lon", "2025-05-05 12:00:0#,50.123.456,8.1"), r"line 2 cannot be read \(50.123.456\)"),
        (csv_text("time,lat,lon", "2025-05-05 12:00:0#,50.1234,8.1-"), r"line 2 cannot be read \(8.1-\)"),
        (nmea_text(range(5), status="V"), "no fix with a GPS lock"),
    ],
)
def test_a_useless_log_names_the_cause(text, cause):
    with pytest.raises(InputError, match=f"drive.log.*{cause}"):
        track_of(text)


def test_a_log_beyond_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.gpx").open("wb") as file:
        file.truncate(tables.LARGEST_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="is larger than 200 MB"):
        read_log(tmp_path / "a.gpx")


@given(st.floats(-80, 80), st.floats(-179, 179), st.integers(-(10**8), 10**8) | st.just(43198))
def test_every_form_gives_back_what_was_written(lat, lon, offset_s):
    """43,198 s after noon, the log runs through midnight."""
    start, lats = NOON + timedelta(seconds=offset_s), [lat + 0.01 + n / 1e4 for n in range(5)]
    rows = (f"{start + timedelta(seconds=n)};{each:.7f};{lon:.7f}".replace(".", ",") for n, each in enumerate(lats))
    options = {"start": start, "lats": lats, "lon": lon}
    for text in (gpx_text(range(5), **options), nmea_text(range(5), **options), "\n".join(["time;lat;lon", *rows])):
        track = track_of(text)
        assert (track.started, track.time_s.tolist()) == (start, [0, 1, 2, 3, 4])
        assert track.lat_lon == pytest.approx(np.c_[lats, [lon] * 5], abs=1e-6)
