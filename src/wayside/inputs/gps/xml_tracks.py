"""GPX, TCX and KML logs. They are parsed as a stream, so that a bad point or a lost end costs only itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from math import nan
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError, NotALogError
from wayside.core.tables import as_number
from wayside.inputs.gps.track import BY_NETWORK, NO_LOCK, UNREADABLE, Fix

ROOT = re.compile(r"<(?:\w+:)?(gpx|kml|TrainingCenterDatabase)\b")
CHUNK = 1 << 14  # Characters. Their elements stay in the processor's cache.
Point = tuple[str, str, str, bool, str]  # As they are written: time, latitude, longitude, whether it is locked, DOP.


def read_fixes(head: str, rest: Iterable[str], path: Path) -> tuple[Array, str | None]:
    """The fixes, timed by UTC, and a note if the file breaks off. `head` holds the `ROOT`."""
    root = ROOT.search(head)
    assert root
    (form, tags, points_of), reader = FORMS[root[1]], _Reader()
    points = (point for each in _elements(chain([head[root.start() :]], rest), tags) for point in points_of(each))
    fixes = np.fromiter(reader.fixes(points), (float, len(Fix._fields)))
    refusal = NotALogError if form == "KML" else InputError  # Most KML files are routes and registers.
    if reader.error and not len(fixes):
        raise refusal(path, f"is not a readable {form} file ({reader.error})", "Export the track again.")
    if not len(fixes):
        raise refusal(path, "holds no track points", "Export the recorded track, not a route or waypoints.")
    if not reader.timed:
        raise refusal(path, "has no times on its points", "Export the recorded track with its times.")
    return fixes, reader.error and f"{path.name} breaks off after {len(fixes)} points ({reader.error})."


class _Reader:
    def __init__(self) -> None:
        self.timed = False
        self.error: str | None = None

    def fixes(self, points: Iterable[Point]) -> Iterator[tuple[float, ...]]:
        try:
            for point in points:
                self.timed = self.timed or bool(point[0].strip())
                yield _fix(*point)
        except ParseError as error:
            self.error = str(error)


def _elements(pieces: Iterable[str], tags: tuple[str, ...]) -> Iterator[Element]:
    parser: XMLPullParser = XMLPullParser()
    for piece in pieces:
        for start in range(0, len(piece), CHUNK):
            parser.feed(piece[start : start + CHUNK])
            for _, each in parser.read_events():  # type: ignore[misc]
                if each.tag.endswith(tags):  # type: ignore[union-attr]
                    yield each  # type: ignore[misc]
                    each.clear()  # type: ignore[union-attr]
    parser.close()


def _of_gpx(point: Element) -> tuple[Point]:
    space, text = point.tag[: -len("trkpt")], point.findtext
    is_locked = text(space + "fix", "").strip() != "none" and not BY_NETWORK.search(text(space + "src", ""))
    return (
        (text(space + "time", ""), point.get("lat", ""), point.get("lon", ""), is_locked, text(space + "hdop", "")),
    )


def _of_tcx(point: Element) -> tuple[Point]:
    time, lat, lon = (point.findtext(f".//{{*}}{name}", "") for name in ("Time", "LatitudeDegrees", "LongitudeDegrees"))
    return ((time, lat, lon, True, ""),)


def _of_kml(element: Element) -> Iterator[Point]:
    """A track has its times and its places in one order. Some loggers write a placemark for each fix instead."""
    is_track = element.tag.endswith("Track")
    times = element.findall("{*}when" if is_track else "{*}TimeStamp/{*}when")
    places = element.findall("{*}coord" if is_track else "{*}Point/{*}coordinates")
    for time, place in zip(times, places, strict=False):
        lon, lat, *_ = *(place.text or "").replace(",", " ").split(), "", ""
        yield time.text or "", lat, lon, True, ""


def _fix(when: str, lat: str, lon: str, is_locked: bool, dop: str) -> tuple[float, ...]:
    if not is_locked or not (lat or lon):
        return NO_LOCK
    try:
        time = datetime.fromisoformat(when.strip())
        utc = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        return utc, as_number(lat), as_number(lon), utc, True, as_number(dop) if dop.strip() else 0, nan, nan
    except ValueError:
        return UNREADABLE


FORMS: dict[str, tuple[str, tuple[str, ...], Callable[[Element], Iterable[Point]]]] = {
    "gpx": ("GPX", ("trkpt",), _of_gpx),
    "TrainingCenterDatabase": ("TCX", ("Trackpoint",), _of_tcx),
    "kml": ("KML", ("Track", "Placemark"), _of_kml),
}
