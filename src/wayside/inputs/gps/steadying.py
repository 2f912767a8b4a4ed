"""A receiver knows its speed, by Doppler shift, far better than its fixes tell it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wayside.core.arrays import unit
from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.inputs.gps.track import Track

LONGEST_STEP_S = 0.25  # A slower log's speed may lag its fixes by more than it could mend.
FIXES_HOLD_AFTER_S = 8
FURTHEST_M = 1.5


def steadied(track: Track) -> Track:
    """Distances over a few seconds follow the speed. Beyond that, the fixes hold."""
    elapsed = np.diff(track.time_s)
    if track.speed is None or len(elapsed) < 2 or np.median(elapsed) > LONGEST_STEP_S:
        return track
    origin = float(track.lat_lon[0, 0]), float(track.lat_lon[0, 1])
    fixes = to_metres(track.lat_lon, origin)
    steps, driven = np.diff(fixes, axis=0), elapsed * (track.speed[1:] + track.speed[:-1]) / 2
    known = np.isfinite(driven) & (elapsed <= LONGEST_STEP_S)
    if not 0.85 < driven[known].sum() / max(np.linalg.norm(steps[known], axis=1).sum(), 1e-9) < 1.15:
        return track  # As in a time-lapse.
    shifts = np.cumsum(np.r_[[(0, 0)], np.where(known[:, None], unit(steps) * driven[:, None] - steps, 0)], axis=0)
    shifts -= gaussian_filter1d(shifts, min(FIXES_HOLD_AFTER_S / np.median(elapsed), 1000), axis=0)
    return replace(track, lat_lon=to_lat_lon(fixes + shifts.clip(-FURTHEST_M, FURTHEST_M), origin))
