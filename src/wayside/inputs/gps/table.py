"""CSV logs, whose columns are known by their names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.tables import Row, Table, as_number
from wayside.inputs.gps import moments
from wayside.inputs.gps.track import BY_NETWORK, fixes_of

NAMES = {
    "lat": r"\b(lat|latitud(e|ine)?|breite(ngrad)?)\b(?! (ref|dir))",
    "lon": r"\b(lon|lng|long|longitud(e|ine)?|l\W?a?e?nge(ngrad)?)\b(?! (ref|dir))",
    "north_south": r"^(n ?s|lat\w* (ref|dir\w*))$",
    "east_west": r"^(e ?w|lon\w* (ref|dir\w*))$",
    "time": r"\b(time|timestamp|datetime|hora|heure|(uhr)?zeit|epoch)\b(?! zone)|^(gps )?utc$|^t( s)?$|^seconds",
    "milliseconds": r"^(ms|milli ?seconds?)$",
    "date": r"\b(date|datum|fecha)\b",
    "fix": r"^(gps )?(valid|fix|status)( (mode|type|quality))?$",
    "dop": r"^(gps )?h?dop$",
    "provider": r"^(location |fix )?(provider|source|src)$",
    "accuracy": r"^(location |gps )?(h ?|horiz\w* )?acc(uracy)?( m| meters| metres)?$",
}
SECONDS = re.compile(r"\b(s|seconds|elapsed)\b")
NO_FIX = re.compile(r"no\W?fix.*|no|none|invalid|void|v|0|false|estimated.*", re.I)
PART = r"(?:[^\d.,]+(\d\d?(?:[.,]\d+)?))?"  # Minutes or seconds.
ANGLE = re.compile(rf"([NSEWO+-]?) ?(\d{{1,5}}(?:[.,]\d+)?){PART}{PART}[^\w+-]*([NSEWO]?)")
PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "--.")
ACCURACY_M = 3  # That a phone states at a DOP of 1.
WORST_SHARE = 0.2  # Of rows that cannot be read. Beyond it the fault is the form's, not the rows'.
ROUNDED = "A spreadsheet has cut off seconds or decimals: use the logger's own file."
FORMS = "Give degrees of latitude and longitude, and times as in 2025-05-05 12:00:07."


def is_header(names: Sequence[str]) -> bool:
    return all(any(re.search(NAMES[role], name) for name in names) for role in ("lat", "lon"))


def counts_seconds(table: Table[Iterable[Row]]) -> bool:
    """Whether its times may be seconds since the logger or the recording was started."""
    return any(SECONDS.search(table.names[column]) for column in _columns(table, "time")[:1])


def counts_from_first_frame(table: Table[Iterable[Row]]) -> bool:
    """As `wayside track` writes it. Any other name, such as `Time (s)`, may count from the logger's own start."""
    return any(table.titles[column].strip().lower() == "time_s" for column in _columns(table, "time")[:1])


def _columns(table: Table[Iterable[Row]], role: str) -> list[int]:
    found = [column for column, name in enumerate(table.names) if re.search(NAMES[role], name)]
    return sorted(found, key=lambda column: _doubt(table.names[column]))


def _doubt(name: str) -> tuple[bool, bool]:
    """`latitude` goes before `lat accel`, and UTC before local time."""
    return bool(re.search(r"\b(local|acc\w*|err\w*|std|sigma|g)\b", name)), "itud" not in name


def read_fixes(table: Table[Iterable[Row]], path: Path) -> list[Array]:
    """The fixes, once for each sense that can be made of the dates."""
    columns = {role: _columns(table, role) for role in NAMES}
    if not (columns["time"] or columns["date"]):
        raise InputError(path, f"has no column of times among {', '.join(table.names)}", "Name one `time`.")
    columns["time"] = columns["time"] or columns["date"]
    columns["date"] = [column for column in columns["date"] if column != columns["time"][0]]
    dates: list[str] = []
    faults: list[tuple[int, str]] = []
    every = np.fromiter(_numbers(table, columns, dates, faults), (float, 5))
    lines, seconds, lat, lon, dop = every[np.isfinite(every[:, 0])].T
    count, readable = len(every), len(lines)
    unreadable = len(faults)
    del every
    lat, lon = _as_degrees(lat, lon)
    dated = sum(map(bool, dates)) > len(dates) / 2
    times = moments.readings(dates, seconds) if dated else [seconds]
    faults += [(int(lines[at]), dates[at]) for at in np.flatnonzero(np.isnan(times[0]))]
    faults += [
        (int(lines[at]), f"{lat[at]:g}, {lon[at]:g}") for at in np.flatnonzero((abs(lat) > 90) | (abs(lon) > 180))
    ]
    if len(faults) > max(WORST_SHARE * count, 1) or (faults and not readable):
        line, cell = min(faults)
        remedy = ROUNDED if re.search(r"(?<![\d:])\d\d?:\d\d(?![\d:])", cell) else FORMS
        raise InputError(path, f"line {line} cannot be read ({cell}), like many others", remedy)
    _refuse_rounded(times[0], np.c_[lat, lon], path)
    skipped = unreadable, count - readable - unreadable
    return [fixes_of((each, lat, lon, each if dated else np.nan, True, dop), *skipped) for each in times]


def _numbers(
    table: Table[Iterable[Row]], columns: dict[str, list[int]], dates: list[str], faults: list[tuple[int, str]]
) -> Iterator[tuple[float, ...]]:
    """Each row's line, seconds, latitude, longitude and DOP, or NaN. Notes its date, or else its fault."""
    width, relative, unread = len(table.names), counts_seconds(table), (np.nan,) * 5
    roles = ("lat", "north_south", "lon", "east_west", "date", "time", "milliseconds", "dop", "provider", "accuracy")
    picked = itemgetter(*(columns[role][0] if columns[role] else -1 for role in roles))
    for line, cells in table.rows:
        cells.append("")  # For the roles that have no column.
        lat, north, lon, east, date, time, milliseconds, dop, provider, accuracy = picked(cells)
        has_no_lock = columns["fix"] and any(NO_FIX.fullmatch(cells[column]) for column in columns["fix"])
        if not (lat or lon) or has_no_lock or (provider and BY_NETWORK.search(provider)):
            yield unread
            continue
        try:
            if any(cells[width:]):
                raise ValueError("more cells than the header names")
            place = _angle(lat + north), _angle(lon + east)
            date, seconds = moments.split(date, time, counts_seconds=relative)
            seconds += as_number(milliseconds) / 1000 if milliseconds and seconds % 1 == 0 else 0
            doubt = as_number(dop.strip("-") or "0") if dop else 0
            yield line, seconds, *place, max(doubt, _stated_m(accuracy) / ACCURACY_M) if accuracy else doubt
            dates.append(date)
        except ValueError as error:
            faults.append((line, str(error)))
            yield unread


def _stated_m(accuracy: str) -> float:
    number = re.match(r"\d{1,9}", accuracy)
    return int(number[0]) if number else 0


def _angle(text: str) -> float:
    """From `-8.5`, `8,5 W`, `W8.5` or `8°30'00"W`."""
    try:
        return as_number(text)
    except ValueError:
        return _written_angle(text)


def _written_angle(text: str) -> float:
    if not (match := ANGLE.fullmatch(text.upper().translate(PLAIN_SIGNS))):
        raise ValueError(text or "an empty cell")
    before, *parts, after = match.groups("")
    degrees = sum(as_number(part or "0") / 60**power for power, part in enumerate(parts))
    if "O" in (before, after):
        raise ValueError(f"the O in {text} may be east or west")
    if parts[1] and re.search(r"\dE[+-]?\d", match[0]):  # An exponent, not minutes.
        return as_number(text)
    return -degrees if {before, after} & set("-SW") else degrees


def _as_degrees(lat: Array, lon: Array) -> tuple[Array, Array]:
    """Some loggers write degrees and minutes run together, as NMEA does."""
    if ((abs(lat) > 90) | (abs(lon) > 180)).sum() <= len(lat) / 2 or (abs(np.r_[lat, lon]) % 100 >= 60).mean() > 0.01:
        return lat, lon
    north, east = (np.trunc(each / 100) + np.fmod(each, 100) / 60 for each in (lat, lon))
    return north, east


def _refuse_rounded(times: Array, places: Array, path: Path) -> None:
    distinct = np.unique(times[np.isfinite(times)])
    if len(distinct) < len(times) / 3 and np.diff(distinct).min(initial=np.inf) >= 10:
        raise InputError(path, "has the same time on row after row", ROUNDED)
    if (places.round(3) == places).all() and 1 < len(np.unique(places, axis=0)) < len(places) / 3:
        raise InputError(path, "has positions with too few decimals", ROUNDED)
