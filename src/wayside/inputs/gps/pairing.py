"""Which part of a log a recording shows. docs/drives.md gives the rules in their order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from math import remainder

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.inputs.gps.logs import Log
from wayside.inputs.gps.track import ROLLED_OVER, ROLLOVER_S, Track

SLACK_S, LONGER_S = 3, 15
MOSTLY = 0.8
SWITCHED_OFF_S = 600
ZONES_H = (*np.arange(-12, 14.5, 0.5), 5.75, 12.75)
SHIFTS_S = np.arange(-30, 30.1, 0.25)
ONE_MOMENT_S = 6
GIVE_OFFSET = "give the camera's error with --clock-offset."

Misfits = Callable[[Track, Array], Array]
"""How badly the recording's movement fits a log, if it began at each of some times."""


@dataclass(frozen=True)
class Pairing:
    track: Track
    note: str | None = None
    by_time: bool = True  # Whether the clock or the movement bears it out, and not only the log's length.


def pair(log: Log, clock: datetime | None, duration_s: float, offset_s: float | None, misfits: Misfits) -> Pairing:
    """`clock` is the camera's time for the first frame. An offset, even of 0, says that it is to be believed."""
    if log.from_first_frame:
        is_longer = log.readings[0].time_s[-1] > duration_s + LONGER_S
        doubt = f"{log.path.name} is longer than the recording. Its times are taken to count from the first frame."
        return Pairing(log.readings[0], doubt if is_longer else None)
    if not log.is_dated and offset_s is not None:
        return Pairing(log.readings[0].shifted(-offset_s))
    if (rolled := log.readings[0].rolled_over(clock)) is not log.readings[0]:
        rest_s = offset_s and remainder(offset_s, ROLLOVER_S)  # The user may have allowed for it.
        pairing = pair(replace(log, readings=(rolled,)), clock, duration_s, rest_s, misfits)
        return replace(pairing, note=f"{ROLLED_OVER} {pairing.note or ''}".strip())
    stated = clock.timestamp() + (offset_s or 0) if clock and log.is_dated else np.nan
    track, name = min(log.readings, key=lambda each: np.abs(each.utc - stated).min()), log.path.name
    if len(log.readings) > 1 and not np.abs(track.utc - stated).min() < 86400:
        raise InputError(log.path, "has dates whose day and month cannot be told apart", "Write them as 2025-05-31.")
    covered = _covered_s(track, np.array([stated]), duration_s)[0]
    fits = covered >= _enough_s(duration_s)
    as_long = abs(track.time_s[-1] - duration_s) <= SLACK_S
    if fits and (offset_s is not None or as_long):
        return Pairing(track.during(stated, duration_s))
    if as_long and not offset_s:
        return Pairing(track, f"{name} is as long as the recording, so both are taken to start together.", False)
    late_lock = not fits and covered > MOSTLY * duration_s
    if (
        np.isfinite(stated)
        and not (offset_s or late_lock)
        and (found := _by_reading(track, log, stated, duration_s, misfits))
    ):
        return found
    if covered > 0:
        note = f"{name} covers only {covered:.0f} s of the recording's {duration_s:.0f} s."
        return Pairing(track.during(stated, duration_s), note)
    if not log.is_dated:
        remedy = "Export it with its dates, or give the log's seconds at the first frame with --clock-offset."
        raise InputError(log.path, "has no dates, and is not as long as the recording", remedy)
    first, last = map(_said, track.utc[[0, -1]])
    begins = f"starts at {_said(stated)}" if clock else "has no start time"
    raise InputError(
        log.path,
        f"runs from {first} to {last}, but the recording {begins} and lasts {duration_s:.0f} s",
        "Check that they belong together, then " + (GIVE_OFFSET if clock else "cut the log to the recording."),
    )


def _by_reading(track: Track, log: Log, stated: float, duration_s: float, misfits: Misfits) -> Pairing | None:
    """Cameras write local time as UTC, stamp the end of the clip, or run some seconds off."""
    readings = {stated - duration_s: "the time at the recording's end"}
    readings |= {stated - 3600 * hours: f"{hours:+g} h from UTC" for hours in ZONES_H}
    starts = np.add.outer(list(readings), SHIFTS_S).ravel()
    starts = starts[_covered_s(track, starts, duration_s) >= _enough_s(duration_s)]
    if not len(starts):
        return None
    covering = [start for start in readings if start in starts]
    scores = misfits(track, starts)
    likely = starts[scores <= 1.5 * scores.min() + 0.5]
    exact, name = [start for start in covering if start in likely], log.path.name
    telling = len(likely) < len(starts) / 2 and np.ptp(likely) <= ONE_MOMENT_S
    if stated in exact:
        doubt = f"{name} would also fit if the camera's clock were in local time. If it is, {GIVE_OFFSET}"
        in_doubt = any(abs(start - stated) > duration_s + 1 for start in exact)
        return Pairing(track.during(stated, duration_s), doubt if in_doubt else None)
    if telling and not exact:
        start = float(starts[scores.argmin()])
        note = f"The video's turns and stops fit {name} with {start - stated:+.1f} s added to its clock."
        return Pairing(track.during(start, duration_s), note)
    if covering == [stated]:
        return Pairing(track.during(stated, duration_s), f"The video moves unlike {name}. If in doubt, {GIVE_OFFSET}")
    chosen = covering if len(covering) == 1 else exact if telling or stated not in covering else []
    if len(chosen) == 1:
        note = f"The camera's clock fits {name} only as {readings[chosen[0]]}, and is read so."
        return Pairing(track.during(chosen[0], duration_s), note, telling)
    if covering:
        cause = f"could hold the recording at {len(covering)} times, and its clock and movement do not settle which"
        raise InputError(log.path, cause, f"If the clock is right, give --clock-offset 0; else {GIVE_OFFSET}")
    return None


def _enough_s(duration_s: float) -> float:
    return max(duration_s - SLACK_S, duration_s / 2)


def _covered_s(track: Track, starts: Array, duration_s: float) -> Array:
    """How much of the recording the logger was switched on for."""
    steps = np.diff(track.utc)
    logged = np.r_[0, np.cumsum(np.where(steps < SWITCHED_OFF_S, steps, 0))]
    return np.interp(starts + duration_s, track.utc, logged) - np.interp(starts, track.utc, logged)


def _said(utc: float) -> str:
    return f"{datetime.fromtimestamp(utc, UTC):%Y-%m-%d %H:%M:%S} UTC"
