"""Pairing a log with footage that runs faster or slower than it was taken."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from wayside.core.arrays import Array
from wayside.inputs.footage import Drive
from wayside.inputs.gps.logs import Log
from wayside.inputs.gps.pairing import Misfits, Pairing, pair

SLOWEST_TIME_LAPSE = 1.5


def real_time(drive: Drive) -> tuple[Array, Array] | None:
    """For a time-lapse or a slow motion: some times of the footage, and the real seconds since its first frame."""
    end_s, track = float(drive.footage.time_s[-1]), drive.track
    if track and (dated := np.isfinite(track.utc)).sum() > 1:
        time_s, real_s = track.time_s[dated], np.maximum.accumulate(track.utc[dated])
        if (pace := np.ptp(real_s) / np.ptp(time_s)) > SLOWEST_TIME_LAPSE:
            real_s = real_s - real_s[0] + pace * time_s[0]
            before_s, after_s = time_s[0] - end_s, time_s[-1] + end_s
            return np.r_[before_s, time_s, after_s], np.r_[real_s[0] - pace * end_s, real_s, real_s[-1] + pace * end_s]
    ends = np.array([-end_s - 1, 2 * end_s + 1])
    return None if drive.pace == 1 else (ends, drive.pace * ends)


def in_a_time_lapse(
    log: Log, drive: Drive, lapse: tuple[Array, Array], duration_s: float, offset_s: float | None, misfits: Misfits
) -> Pairing:
    (time_s, real_s), own = lapse, drive.track
    clock = drive.recorded
    if (
        own and (dated := np.flatnonzero(np.isfinite(own.utc))).size
    ):  # `recorded` takes a late lock at the footage's pace.
        clock = datetime.fromtimestamp(own.utc[dated[0]] - np.interp(own.time_s[dated[0]], time_s, real_s), UTC)
    pairing = pair(log, clock, lasts_s := float(np.interp(duration_s, time_s, real_s)), offset_s, misfits)
    track = pairing.track.between(real_s[0], real_s[-1]) or pairing.track
    note = f"It shows {lasts_s:.0f} s in {duration_s:.0f} s. {pairing.note or ''}".strip()
    return replace(pairing, track=replace(track, time_s=np.interp(track.time_s + real_s[0], real_s, time_s)), note=note)
