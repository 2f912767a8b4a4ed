"""Which fixes are wrong although the receiver vouches for them. `clock` is in real seconds, also in a time-lapse."""

import numpy as np

from wayside.core.arrays import Array, LatLons, Mask
from wayside.core.geodesy import in_space

TOP_SPEED_M_S, JITTER_M = 75, 20
SHORTEST_RUN_S = 3
ANOTHER_DAY_S = 6 * 3600
STRAY_RUN_S, STRAY_M = 30, 2000  # A run that no car could reach is wrong if it is shorter, or further off, than this.
DRIVING_M_S, PULLING_AWAY_M_S2 = 2, 4
RENEWED_WITHIN_S = 2


def stale(lat_lon: LatLons, clock: Array, speed: Array) -> tuple[Mask, Mask]:
    """The fixes that only repeat the one before while the car drives on; and of those, the ones that are frozen.

    A camera may write more often than its receiver renews the position, and in a tunnel the receiver holds the last.
    A car that really stood cannot be far away at the next fix.
    """
    is_new = np.r_[True, np.diff(lat_lon, axis=0).any(1)]
    if is_new.all():
        return ~is_new, ~is_new
    firsts, runs = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    step_m = np.linalg.norm(np.diff(in_space(lat_lon[firsts]), axis=0), axis=1)
    held_s, last_s = np.diff(clock[firsts]), clock[firsts[1:]] - clock[firsts[1:] - 1]
    drove = (step_m > DRIVING_M_S * held_s) & (step_m > PULLING_AWAY_M_S2 / 2 * last_s**2)
    age_s = clock - clock[firsts][runs]
    ends_so = bool(len(held_s) and drove[-1] and age_s[-1] < held_s[-1])  # Nothing follows the last run.
    repeats = ~is_new & (np.r_[drove, ends_so][runs] | (speed > DRIVING_M_S))
    return repeats, repeats & (np.r_[held_s, age_s[-1]][runs] > RENEWED_WITHIN_S)


def in_sound_runs(lat_lon: LatLons, clock: Array) -> Mask:
    """Cuts the track at impossible jumps and at wild dates. Keeps the runs that last, and fit the main one."""
    points, elapsed = in_space(lat_lon), np.abs(np.diff(clock))
    breaks = (np.linalg.norm(np.diff(points, axis=0), axis=1) > JITTER_M + TOP_SPEED_M_S * elapsed) | (
        elapsed > ANOTHER_DAY_S
    )
    runs, firsts = np.r_[0, np.cumsum(breaks)], np.flatnonzero(np.r_[True, breaks])
    lasts, durations = np.r_[firsts[1:] - 1, len(points) - 1], np.bincount(runs, np.r_[0, np.where(breaks, 0, elapsed)])
    kept = durations >= min(SHORTEST_RUN_S, durations.max())
    # A receiver that starts in the wrong place stays there, so the run that gets furthest is the true one.
    extents = np.linalg.norm(np.maximum.reduceat(points, firsts) - np.minimum.reduceat(points, firsts), axis=1)
    lasting = np.flatnonzero(kept)
    main = int((extents + durations)[lasting].argmax())
    for onward, near, far in ((lasting[main:], firsts, lasts), (lasting[main::-1], lasts, firsts)):
        end = far[onward[0]]
        for run in onward[1:].tolist():
            beyond_m = np.linalg.norm(points[near[run]] - points[end]) - TOP_SPEED_M_S * abs(
                clock[near[run]] - clock[end]
            )
            kept[run] = beyond_m <= (JITTER_M if durations[run] < STRAY_RUN_S else STRAY_M)
            end = far[run] if kept[run] else end
    return kept[runs]
