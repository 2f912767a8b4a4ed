"""Dates and times as loggers and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from dateutil import parser

from wayside.core.arrays import Array
from wayside.core.tables import as_number

CLOCK = re.compile(
    r"T?(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?) ?(?:([AP])\.? ?M\.?)? ?(?:Z|UTC|GMT)? ?(?:([+-])(\d\d?):?(\d\d)?)?", re.I
)
SECONDS = re.compile(r":\d\d:([0-5]\d(?:\.\d+)?)(?![\d.,])")
PACKED = re.compile(r"(\d{8})[T _]?(\d\d)(\d\d)(\d\d(?:\.\d+)?.*)")
ORDERS = ("year first", "day first", "month first")
DAY_S = 86400
SPREADSHEET_1970 = 25569  # Spreadsheets count days from 1900.
SPREADSHEET_DAYS = (32874, 73051)  # 1990 to 2100.


def split(date: str, time: str, *, counts_seconds: bool) -> tuple[str, float]:
    """The text of a row's date, if it has one, and the seconds to add to that. Raises ValueError."""
    if parts := SECONDS.search(time):  # Row after row has the same minute.
        day, minute = _split(date, f"{time[: parts.start(1)]}00{time[parts.end() :]}", counts_seconds)
        return day, minute + float(parts[1])
    return _split(date, time, counts_seconds)


@lru_cache(8)
def _split(date: str, time: str, counts_seconds: bool) -> tuple[str, float]:
    if not date and (packed := PACKED.fullmatch(time)) and time[:2] in ("19", "20"):
        time = "{} {}:{}:{}".format(*packed.groups())
    elif date and re.fullmatch(r"\d{1,6}([.,]\d{1,3})?", time):  # hhmmss, whose zeros a spreadsheet may have cut.
        digits = f"{as_number(time):010.3f}"
        time = f"{digits[:2]}:{digits[2:4]}:{digits[4:]}"
    if clock := CLOCK.search(time):
        return (time[: clock.start()] + time[clock.end() :]).strip(" ,_") or date, _seconds(clock)
    number = as_number(time)
    if date and 0 <= number < 1:
        return date, number * DAY_S
    if SPREADSHEET_DAYS[0] < number < SPREADSHEET_DAYS[1] and not counts_seconds:
        return "1970-01-01", (number - SPREADSHEET_1970) * DAY_S
    for per_second in (1, 1e3, 1e6, 1e9):
        if 6e8 < number / per_second < 4e9:
            return "1970-01-01", number / per_second
    if date or not abs(number) < 10 * DAY_S:
        raise ValueError(time)
    return "", number


def _seconds(clock: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.upper() == "P") if half else int(hours)
    if hour > 24 or int(minutes) > 59 or as_number(seconds) >= 61:
        raise ValueError(clock[0])
    zone = int(f"{sign}1") * (3600 * int(zone_hours or 0) + 60 * int(zone_minutes or 0))
    return 3600 * hour + 60 * int(minutes) + as_number(seconds) - zone


def readings(dates: list[str], seconds: Array) -> list[Array]:
    """UTC for each row, NaN where the date is unreadable: once for each sense that can be made of 01/02/03."""
    numbers = {date: number for number, date in enumerate(set(dates))}
    rows = np.fromiter(map(numbers.__getitem__, dates), int)
    options = [seconds + np.array([midnight(date, order) for date in numbers])[rows] for order in ORDERS]
    options = [each for each in options if np.isfinite(each).sum() == np.isfinite(np.array(options)).sum(1).max()]
    spans = [np.ptp(each[np.isfinite(each)]) if np.isfinite(each).any() else 0 for each in options]
    kept: list[Array] = []
    for each, span in zip(options, spans, strict=True):  # The wrong order makes a month of a midnight.
        if span < min(spans) + DAY_S and not any(np.array_equal(each, other, equal_nan=True) for other in kept):
            kept.append(each)
    return kept


def midnight(text: str, order: str) -> float:
    if text.isdecimal() and len(text) == 5:
        if SPREADSHEET_DAYS[0] < int(text) < SPREADSHEET_DAYS[1] and order == "month first":
            return (int(text) - SPREADSHEET_1970) * DAY_S
        text = f"0{text}"
    with suppress(ValueError, ArithmeticError):
        if text.isdecimal() and len(text) == 6:
            pattern = {"year first": "%y%m%d", "day first": "%d%m%y", "month first": "never"}[order]
            return datetime.strptime(text, pattern).replace(tzinfo=UTC).timestamp()
        order = "year first" if re.match(r"(19|20)\d\d", text) else "day first" if "." in text else order
        # A date that lacks a part would take it from the default, and so differ between these two.
        flags = {"dayfirst": order == "day first", "yearfirst": order == "year first", "ignoretz": True}
        first, second = (parser.parse(text[:40], default=datetime(2000 + n, n, n), **flags) for n in (1, 3))
        if first == second:
            return first.replace(tzinfo=UTC).timestamp()
    return np.nan
