"""What the decoders of cameras' GPS records share: angles, dates, and the time of a record in the video."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from math import fmod, isnan, nan, remainder, trunc
from typing import Any

import numpy as np

from wayside.core.arrays import Array
from wayside.inputs.clocks import WIDEST_ZONE_S, ZONE_STEP_S, beside_a_zone
from wayside.inputs.gps.track import ROLLOVER_S, UNREADABLE, Fix, Payload

SEMICIRCLE_DEG = 180 / 2**31
MIN_ANGLE = 1e-3
MAX_COUNT_ERROR = 2  # Between the records of a table and the seconds of its video.
MAX_CLOCK_ERROR_S = 5
MAX_LOGGED_MARGIN_S = 60  # A table that outlasts its video by more, and by half, is that of a time-lapse.

DECODING_ERRORS = ValueError, OverflowError, struct.error

Decoder = Callable[[Sequence[Payload]], Sequence[Fix] | Array]


def make_fix(
    lat: float, lon: float, hemispheres: bytes = b"", utc: float = nan, speed: float = nan, course: float = nan
) -> Fix:
    """Return a locked fix without a video time. `hemispheres`, such as `b"SW"`, negates the angles that it names.

    A locked record at 0, 0 is `UNREADABLE`: its layout has the position in other fields.
    """
    if not (abs(lat) > MIN_ANGLE or abs(lon) > MIN_ANGLE):
        return UNREADABLE
    lat, lon = -abs(lat) if b"S" in hemispheres else lat, -abs(lon) if b"W" in hemispheres else lon
    return Fix(nan, lat, lon, utc, True, 0, speed, course)


def convert_minutes(angle: float) -> float:
    """Convert NMEA's dddmm.mmmm to degrees. Raise ValueError if `angle` is out of range."""
    if not (abs(angle) <= 18_000 and abs(minutes := fmod(angle, 100)) <= 60):
        raise ValueError(f"{angle} is not an angle in degrees and minutes")
    return trunc(angle / 100) + minutes / 60


def make_utc(year: int, month: int, day: int, hour: int, minute: int, second: float) -> float:
    """Return the Unix time. A `year` below 100 counts from 2000. Raise ValueError if the date is invalid."""
    return datetime(year + 2000 * (year < 100), month, day, hour, minute, tzinfo=UTC).timestamp() + second


def unpack_records(layout: str, data: bytes) -> Iterator[tuple[Any, ...]]:
    """Yield the fields of each whole record of the struct format `layout` in `data`."""
    return struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)])


def decode_records[Record](decode_record: Callable[[Record], Fix], records: Iterable[Record]) -> list[Fix]:
    """Apply `decode_record` to each of `records`. A malformed one is `UNREADABLE`, and does not affect the others."""
    fixes = []
    for record in records:
        try:
            fixes.append(decode_record(record))
        except DECODING_ERRORS:
            fixes.append(UNREADABLE)
    return fixes


def decode_each(decode_payload: Callable[[bytes], list[Fix]]) -> Decoder:
    """Return a decoder that applies `decode_payload` to each payload, and gives its fixes their video times."""

    def decode(payloads: Sequence[Payload]) -> list[Fix]:
        fixes = []
        for payload in payloads:
            try:
                fixes += _time_fixes(decode_payload(payload.data), payload)
            except DECODING_ERRORS:
                fixes.append(UNREADABLE)
        return fixes

    return decode


def _time_fixes(fixes: list[Fix], payload: Payload) -> list[Fix]:
    """Time the `fixes` of one `payload`. Those of a whole video keep NaN if only the camera's clock can time them."""
    start_s, dates = payload.start_s, [fix.utc for fix in fixes if not isnan(fix.utc)]
    step_s = payload.duration_s / max(len(fixes), 1)
    if isnan(start_s):
        if dates and abs(len(fixes) - payload.duration_s) > MAX_COUNT_ERROR:
            return fixes
        start_s, step_s = 0, 1 if dates else step_s
    elif len(dates) > 1:  # A ring buffer repeats the records of earlier payloads.
        cutoff = max(dates) - max(round(payload.duration_s), 1) + 0.01
        first = min(utc for utc in dates if utc > cutoff)
        return [Fix(start_s + fix.utc - first, *fix[1:]) for fix in fixes if fix.utc >= first]
    return [Fix(start_s + index * step_s, *fix[1:]) for index, fix in enumerate(fixes)]


def find_start_utc(utc: Array, clock: datetime | None, duration_s: float) -> float | None:
    """Return the GPS time of a clip's first frame, from the times `utc` of the fixes that were logged for that clip.

    Fixes that span `duration_s` start with the clip. Otherwise the camera's `clock`, in any time zone, must put them
    inside the clip, or the clip inside them. Return None if it does not.
    """
    utc = np.unique(utc)
    span_s = np.ptp(utc) + (min(np.median(np.diff(utc)), 1) if len(utc) > 1 else 1)
    if span_s > 1.5 * duration_s + MAX_LOGGED_MARGIN_S:
        return None
    min_delay_s, max_delay_s = sorted((0, duration_s - span_s))
    difference_s = remainder(utc[0] - clock.timestamp(), ROLLOVER_S) if clock else nan
    if abs(difference_s) < WIDEST_ZONE_S + duration_s:
        delay_s = beside_a_zone(difference_s)
        delay_s += ZONE_STEP_S * (delay_s < min_delay_s - MAX_CLOCK_ERROR_S)
        if min_delay_s - MAX_CLOCK_ERROR_S <= delay_s <= max_delay_s + MAX_CLOCK_ERROR_S:
            return float(utc[0] - np.clip(delay_s, min_delay_s, max_delay_s))
    return float(utc[0]) if max_delay_s - min_delay_s <= MAX_COUNT_ERROR else None
