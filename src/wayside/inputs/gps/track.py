"""GPS fixes, and which of them to trust."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

import numpy as np

from wayside.core.arrays import Array, LatLons
from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.inputs.gps.sifting import in_sound_runs, stale

WORST_DOP = 10
LONGEST_GAP_S = 12
EARLIEST_UTC, LATEST_UTC = 315_964_800, 4_102_444_800  # 1980 and 2100.
LONGEST_RECORDING_S = 30 * 86400
ROLLOVER_S = 1024 * 7 * 86400  # GPS counts weeks in ten bits, and an old receiver guesses the rest wrongly.
ROLLED_OVER = "The GPS dates are 1,024 weeks early, as an old receiver gives them, and are put right."
BY_NETWORK = re.compile(r"network|nlp|cell|wi\W?fi", re.I)  # What a phone calls the sources that are not satellites.


class Fix(NamedTuple):
    time_s: float  # From the first frame.
    lat: float
    lon: float
    utc: float = np.nan  # Seconds since 1970. In a time-lapse it runs faster than `time_s`.
    locked: bool = True
    dop: float = 0
    speed: float = np.nan  # Metres a second.
    course: float = np.nan  # Degrees clockwise from north.


TIME_S, LAT_LON, UTC_S, LOCKED, DOP, SPEED = 0, slice(1, 3), 3, 4, 5, 6  # Columns of an array of fixes.
UNREADABLE = Fix(np.nan, np.nan, np.nan)  # It is there to be counted.
NO_LOCK = Fix(np.nan, np.nan, np.nan, locked=False)


class Payload(NamedTuple):
    """One packet of a video's telemetry track, timed by that track."""

    start_s: float
    duration_s: float
    data: bytes


@dataclass(frozen=True)
class Track:
    time_s: Array  # (N,), rising.
    lat_lon: LatLons  # (N, 2)
    utc: Array  # (N,), NaN where unknown.
    dropped: int = 0
    speed: Array | None = None  # (N,), NaN where unknown.
    is_confirmed: bool = True  # False if the decoding of its positions rests on an assumption.

    @property
    def started(self) -> datetime | None:
        """When the first frame was taken, by GPS time."""
        known = np.flatnonzero(np.isfinite(self.utc))
        return datetime.fromtimestamp(self.utc[known[0]] - self.time_s[known[0]], UTC) if len(known) else None

    def rolled_over(self, clock: datetime | None) -> Track:
        """With the dates that the camera's clock bears out, if its own are 1,024 weeks early. Else itself."""
        if not clock or not (dates := self.utc[np.isfinite(self.utc)]).size:
            return self
        is_early = np.abs(dates + ROLLOVER_S - clock.timestamp()).min() < 2 * 86400
        return replace(self, utc=self.utc + ROLLOVER_S) if is_early else self

    def shifted(self, seconds: float) -> Track:
        return replace(self, time_s=self.time_s + seconds)

    def rows(self) -> Iterator[list[float]]:
        """Time, latitude and longitude, to a millisecond and a millimetre."""
        table = np.c_[self.time_s.round(3), self.lat_lon.round(8)]
        return chain.from_iterable(part.tolist() for part in np.array_split(table, 100))

    def during(self, start_utc: float, duration_s: float) -> Track:
        """The part of a log that covers a recording, timed from the recording's start."""
        time_s = self.utc - start_utc
        first = max(np.searchsorted(time_s, 0, side="right") - 1, 0)
        part = slice(first, np.searchsorted(time_s, duration_s) + 1)
        return replace(self, time_s=time_s[part], lat_lon=self.lat_lon[part], utc=self.utc[part], speed=None)

    def between(self, first_s: float, last_s: float) -> Track | None:
        """Timed from `first_s`."""
        part = (first_s <= self.time_s) & (self.time_s <= last_s)
        return Track(self.time_s[part] - first_s, self.lat_lon[part], self.utc[part]) if part.any() else None

    def at(self, time_s: Array) -> Array:
        """Latitude and longitude at these times; NaN beyond the track and in its long gaps."""
        after = np.clip(np.searchsorted(self.time_s, time_s), 1, len(self.time_s) - 1)
        before = np.maximum(after - 1, 0)
        gap = np.maximum(self.time_s[after] - self.time_s[before], 1e-9)
        share = (time_s - self.time_s[before]) / gap
        origin = (float(self.lat_lon[0, 0]), float(self.lat_lon[0, 1]))
        metres = to_metres(self.lat_lon, origin)
        places = to_lat_lon(metres[before] + share[:, None] * (metres[after] - metres[before]), origin)
        nearest_s = np.minimum(np.abs(time_s - self.time_s[before]), np.abs(time_s - self.time_s[after]))
        bridged = (share >= 0) & (share <= 1) & (gap <= LONGEST_GAP_S)
        places[~bridged & (nearest_s > np.minimum(gap, 1))] = np.nan
        return places


def fixes_of(columns: Iterable[Array | float], unreadable: int, without_lock: int = 0) -> Array:
    """A row for each fix, from the first fields of `Fix`. A day's log would take a gigabyte as objects."""
    first, *others = columns
    fixes = np.tile(np.array(UNREADABLE), ((count := np.size(first)) + unreadable + without_lock, 1))
    fixes[count + unreadable :] = NO_LOCK
    for at, column in enumerate((first, *others)):
        fixes[:count, at] = column
    return fixes


def is_without_lock(fixes: Sequence[Fix] | Array) -> bool:
    """Return whether the receiver itself reports no usable lock in at least half of `fixes`."""
    table = np.asarray(fixes, float).reshape(-1, len(Fix._fields))
    is_void = (table[:, LOCKED] == 0) | (table[:, DOP] > WORST_DOP) | (np.abs(table[:, LAT_LON]) <= 1e-3).all(1)
    return bool(is_void.sum() >= max(len(table) / 2, 1))


def trusted(fixes: Sequence[Fix] | Array, *, timed: bool = True) -> Track | None:
    """Drops fixes without a lock, with a poor DOP, at 0,0, with a wild or repeated time, stale, or beyond a jump."""
    table = np.asarray(fixes, float).reshape(-1, len(Fix._fields))
    time_s, lat, lon, utc, locked, dop, speed, _ = table.T
    timely = np.where(np.isnan(utc), True, (utc > EARLIEST_UTC) & (utc < LATEST_UTC))
    timely &= (time_s == utc) | (np.abs(time_s) < LONGEST_RECORDING_S)
    on_earth = (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((np.abs(lat) > 1e-3) | (np.abs(lon) > 1e-3))
    rows = np.flatnonzero(on_earth & (locked > 0) & (dop <= WORST_DOP) & timely)
    rows = rows[np.unique(time_s[rows], return_index=True)[1]]
    dropped = len(table) - len(rows)
    if timed and len(rows) > 1:
        dated = rows[np.isfinite(utc[rows])]
        clock = np.interp(time_s[rows], time_s[dated], utc[dated]) if len(dated) > 0.9 * len(rows) else time_s[rows]
        repeats, frozen = stale(table[rows, 1:3], clock, speed[rows])
        sound = in_sound_runs(table[rows[~repeats], 1:3], clock[~repeats])
        rows, dropped = rows[~repeats][sound], dropped + int(frozen.sum() + (~sound).sum())
    if not len(rows):
        return None
    return Track(time_s[rows], table[rows, 1:3], utc[rows], dropped, speed[rows])


def joined(tracks: Sequence[Track]) -> Track:
    """Tracks on one clock as one. Where their times are the same, the earlier track counts."""
    time_s, lat_lon, utc = (
        np.concatenate([getattr(each, name) for each in tracks]) for name in ("time_s", "lat_lon", "utc")
    )
    time_s, rows = np.unique(time_s, return_index=True)
    speed = np.concatenate([each.time_s * np.nan if each.speed is None else each.speed for each in tracks])
    dropped, is_confirmed = sum(track.dropped for track in tracks), any(track.is_confirmed for track in tracks)
    return Track(time_s, lat_lon[rows], utc[rows], dropped, speed[rows], is_confirmed)
