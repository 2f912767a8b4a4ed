"""FIT files, as Garmin's devices and bicycle computers write them."""

from contextlib import suppress
from datetime import datetime
from math import isnan, nan
from pathlib import Path

from fitdecode import CrcCheck, ErrorHandling, FitDataMessage, FitReader

from wayside.core.errors import InputError
from wayside.inputs.gps.records import SEMICIRCLE_DEG
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix

MESSAGE_NAMES = ("record", "gps_metadata", "timestamp_correlation")
FIELD_NAMES = {
    "timestamp", "timestamp_ms", "fractional_timestamp", "utc_timestamp", "position_lat", "position_long",
    "system_timestamp", "system_timestamp_ms", "fractional_system_timestamp",
}  # fmt: skip
Message = dict[str, object]  # The library gives a time as a datetime, or as an int if it counts from power-on.


def read_fixes(data: bytes, path: Path) -> tuple[list[Fix], str | None]:
    """Return the fixes, and a note if the file is truncated. They are timed by UTC, unless the file never states it."""
    messages: dict[str, list[Message]] = {name: [] for name in MESSAGE_NAMES}
    is_complete = False
    with suppress(Exception):  # Damage makes the library raise errors of any type.
        for frame in FitReader(data, check_crc=CrcCheck.DISABLED, error_handling=ErrorHandling.IGNORE):
            if isinstance(frame, FitDataMessage) and frame.name in messages:
                messages[frame.name].append({field.name: field.value for field in frame if field.name in FIELD_NAMES})
        is_complete = True
    # A camera's `gps_metadata` is more frequent than its records. That of a watch has no position.
    points = max(messages["record"], messages["gps_metadata"], key=lambda group: sum(map(_has_position, group)))
    if not points:
        raise InputError(path, "holds no recorded track", "Give the activity's own file, not a course or a workout.")
    power_on_utc = _find_power_on_utc(messages["timestamp_correlation"], messages["gps_metadata"])
    fixes = [_make_fix(point, power_on_utc) for point in points]
    return fixes, None if is_complete else f"{path.name} breaks off after {len(fixes)} points."


def _has_position(message: Message) -> bool:
    return isinstance(message.get("position_lat"), int) and isinstance(message.get("position_long"), int)


def _get_seconds(message: Message, name: str) -> float:
    """Return the time field `name` with its fraction, as Unix time or seconds since power-on. NaN if it is absent."""
    whole, milliseconds, fraction = (message.get(key) for key in (name, f"{name}_ms", f"fractional_{name}"))
    seconds = whole.timestamp() if isinstance(whole, datetime) else whole if isinstance(whole, int) else nan
    if isinstance(milliseconds, int):
        return seconds + milliseconds / 1000
    return seconds + fraction if isinstance(fraction, float) else seconds


def _find_power_on_utc(correlations: list[Message], positions: list[Message]) -> float:
    """Return the Unix time at which the system timestamps are 0, or NaN if no message relates the two."""
    for messages, utc_name, system_name in (
        (correlations, "timestamp", "system_timestamp"),
        (positions, "utc_timestamp", "timestamp"),
    ):
        offsets = [
            _get_seconds(message, utc_name) - _get_seconds(message, system_name)
            for message in messages
            if isinstance(message.get(utc_name), datetime) and isinstance(message.get(system_name), int)
        ]
        if offsets:  # `utc_timestamp` is truncated to seconds, so the true offset is at the top of their range.
            return sorted(offsets)[int(0.95 * len(offsets))]
    return nan


def _make_fix(message: Message, power_on_utc: float) -> Fix:
    lat, lon, time_s = message.get("position_lat"), message.get("position_long"), _get_seconds(message, "timestamp")
    if not (isinstance(lat, int) and isinstance(lon, int)):
        return NO_LOCK
    if isnan(time_s):
        return UNREADABLE
    utc = time_s if isinstance(message["timestamp"], datetime) else time_s + power_on_utc
    return Fix(time_s if isnan(utc) else utc, lat * SEMICIRCLE_DEG, lon * SEMICIRCLE_DEG, utc)
