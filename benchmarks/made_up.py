"""Large inputs for timing. The findings have no pictures or frames: those are loaded one asset at a time."""

import json
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import xor
from pathlib import Path

import numpy as np

from wayside import Kind, Reason
from wayside.change.evidence import Evidence, Sighted, Spot, Views
from wayside.core.findings import EvidenceFrame
from wayside.core.geodesy import step_lengths, to_lat_lon
from wayside.core.tables import write_csv
from wayside.inventory.drives import Reading
from wayside.inventory.opening import open_survey
from wayside.inventory.stretches import StoredStretch
from wayside.jobs.audit import decide_and_record
from wayside.jobs.update import Tools

SPACING_M, WEEKS, ROADS = 24, 6, 10


def on_road(along: np.ndarray, aside: np.ndarray | float = 0) -> list[list[float]]:
    return to_lat_lon(np.c_[5000 * np.sin(along / 2e4) + aside, along], (40, -3)).round(7).tolist()


def make_survey(
    folder: Path, count: int, weeks: int = WEEKS, hidden_share: float = 0, failing_share: float = 0.02
) -> None:
    """Those that fail are gone for three weeks. The first one is gone at the end."""
    random, along, start = np.random.default_rng(0), SPACING_M * np.arange(count), datetime(2025, 1, 6, tzinfo=UTC)
    places, line = on_road(along, 4 - 8 * (np.arange(count) % 2)), json.dumps(on_road(along[::2]))
    empty, covered = Views(usable=8, clear=5, silent=5, resemblance=0), Views(usable=8, occluded={Reason.VEHICLE: 8})
    with open_survey(folder) as survey, survey.changing():
        drives = [
            survey.drives.add(Reading(f"week{week}", None, frozenset(), start + timedelta(weeks=week), True, []))
            for week in range(weeks)
        ]
        stretches = [
            survey.stretches.add(StoredStretch(0, drive, 1, 0, "freed", 0, float(along[-1]), False, None), line, None)
            for drive in drives
        ]
        for number, place in enumerate(places):
            asset, hidden = survey.evidence.new_asset(), np.r_[False, random.random(weeks - 1) < hidden_share]
            gone_from = (
                weeks - 3 if not number else random.integers(3, weeks) if random.random() < failing_share else weeks
            )
            spot = Spot(SPACING_M * number, 4 - 8 * (number % 2), lat_lon=place)
            shown = EvidenceFrame("freed", 0, "GX010001.MP4", number, number, (0, 0, 9, 9))
            for week, (drive, stretch) in enumerate(zip(drives, stretches, strict=True)):
                sighted = (
                    Sighted(0, Kind.POST, 0.9, 1, 1) if not 0 <= week - gone_from < 3 and not hidden[week] else None
                )
                views = None if sighted else covered if hidden[week] else empty
                evidence = Evidence(spot, sighted, views=views, registration_score=0.3)
                survey.evidence.keep(asset, stretch, drive, evidence, shown)
        decide_and_record(survey, survey.evidence.assets(), Tools(None, None))


def write_paperwork(folder: Path, count: int, roads: int = ROADS) -> None:
    """The road's centre line, and a register of a network of so many `roads`. Every other row has only a kilometre."""
    random, along = np.random.default_rng(0), SPACING_M * np.arange(count)
    lines = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": np.flip(on_road(along[::4], 3e4 * road), 1).tolist()},
            "properties": {"road": f"N-{road}", "from_km": 0},
        }
        for road in range(roads)
    ]
    (folder / "route.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": lines}))
    rows = []
    for road in range(roads):
        places = on_road(along + random.normal(0, 2, count), 3e4 * road + 4 - 8 * (np.arange(count) % 2))
        metres = np.r_[0, np.cumsum(step_lengths(np.array(on_road(along, 3e4 * road))))]
        for at, (place, km) in enumerate(zip(places, (metres / 1000).round(3).tolist(), strict=True)):
            side = "left" if at % 2 else "right"
            rows.append((f"R{road}-{at}", "delineator", f"N-{road}", km, side, *(place if at % 4 < 2 else ("", ""))))
    write_csv(folder / "register.csv", ("id", "type", "road", "km", "side", "lat", "lon"), rows)


def write_logs(folder: Path, hours: float) -> None:
    """At ten fixes a second, as `day.gpx`, `day.csv` and `day.nmea`."""
    ticks = np.arange(round(36_000 * hours))
    times = np.datetime_as_string(np.datetime64("2025-01-06T00:00:00.000") + 100 * ticks).tolist()
    fixes = list(zip(times, *np.array(on_road(1.5 * ticks)).T.tolist(), strict=True))
    with (folder / "day.gpx").open("w") as file:
        file.write('<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>\n')
        file.writelines(
            f'<trkpt lat="{lat}" lon="{lon}"><ele>650.0</ele><time>{time}Z</time></trkpt>\n' for time, lat, lon in fixes
        )
        file.write("</trkseg></trk></gpx>\n")
    write_csv(folder / "day.csv", ("time", "lat", "lon"), ((f"{time}Z", lat, lon) for time, lat, lon in fixes))
    with (folder / "day.nmea").open("w") as file:
        for time, lat, lon in fixes:
            clock, place = time[11:22].replace(":", ""), f"{_minutes(lat):09.4f},N,{_minutes(-lon):010.4f},W"
            for body in (
                f"GPRMC,{clock},A,{place},29.2,0.0,060125,,,A",
                f"GPGGA,{clock},{place},1,09,0.9,650.0,M,,M,,",
            ):
                file.write(f"${body}*{reduce(xor, body.encode()):02X}\n")


def _minutes(degrees: float) -> float:
    return 100 * int(degrees) + 60 * (degrees % 1)
