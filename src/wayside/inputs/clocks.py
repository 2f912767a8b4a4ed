"""When a video began, by the camera's own clock: from its tags, and from its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

NAMED = (
    re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)"),
    re.compile(r"(?<!\d)([123]\d)(\d\d)(\d\d)[-_](\d\d)(\d\d)(\d\d)(?!\d)"),
)
ZONE_STEP_S, WIDEST_ZONE_S = 900, 15 * 3600
SAME_S = 3


def beside_a_zone(seconds: float) -> float:
    """What is left of a difference between two clocks, if they are in different time zones."""
    return (seconds + ZONE_STEP_S / 2) % ZONE_STEP_S - ZONE_STEP_S / 2


def time_in_name(stem: str) -> datetime | None:
    """It is local time as a rule, and is given as if it were UTC, as dashcams give their tags."""
    for found in filter(None, (pattern.search(stem) for pattern in NAMED)):
        year, month, day, hour, minute, second = map(int, found.groups())
        with suppress(ValueError):
            return datetime(year + 2000 * (year < 100), month, day, hour, minute, second, tzinfo=UTC)
    return None


def start_of(tags: Mapping[str, str], stem: str, duration_s: float) -> tuple[datetime | None, str | None]:
    """And a note, where that rests on an assumption. `duration_s` is in real time."""
    if filmed := _tagged(tags.get("com.apple.quicktime.creationdate", "")):  # An export renews only the other tag.
        return filmed, None
    created, named = _tagged(tags.get("creation_time", "")), time_in_name(stem)
    if not created or (named and (created - named).total_seconds() > WIDEST_ZONE_S + duration_s):
        return named, "Its time is taken from its name." if named else None
    began = created - timedelta(seconds=duration_s)
    if named:
        by_start, by_end = (abs(beside_a_zone((each - named).total_seconds())) for each in (created, began))
        if min(by_start, by_end) <= SAME_S and abs(by_start - by_end) > 1:
            return began if by_end < by_start else created, None
    if "com.android.version" in tags:
        return began, "Its time is taken to be that of its end, as Android stamps it."
    return created, None


def _tagged(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text)
        # A clock that was never set reads 1904 or 1970.
        return None if time.year < 1990 else time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None
