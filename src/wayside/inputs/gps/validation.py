"""Validation of decoded positions against the speed and the course that the receiver stored with them.

Cameras with the same record layout encode angles differently, and a wrong decoding is still a smooth track. Its scale
or its direction is wrong, however, at any speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wayside.core.arrays import Array, LatLons
from wayside.core.geodesy import WGS84, step_lengths
from wayside.inputs.gps.sifting import TOP_SPEED_M_S
from wayside.inputs.gps.track import LAT_LON, LOCKED, SPEED, UTC_S

KNOT_M_S, KM_H_M_S, MPH_M_S = 1852 / 3600, 1000 / 3600, 0.44704
MIN_SPEED_M_S = 0.8  # A stationary receiver reports less.
MAX_STEP_S = 5  # Speed is not integrated over longer intervals.
MIN_DISTANCE_M, MAX_WINDOW_M = 30, 60
MAX_COURSE_ERROR_DEG = 20
MIN_VALID_FRACTION = 0.8


class Hypothesis(NamedTuple):
    """One decoding of the stored angles."""

    lat_lon: LatLons
    is_default: bool = True  # Whether the format implies it. Any other needs motion to confirm it.
    is_descrambled: bool = False  # Then its offset is assumed, and motion cannot confirm an offset.
    tolerance: float = 0.25  # The maximum absolute logarithm of displacement over integrated speed.


class Selection(NamedTuple):
    fixes: Array  # In degrees and metres per second.
    is_confirmed: bool


class Agreement(NamedTuple):
    distance_ratio: float  # Displacement over integrated speed.
    course_error_deg: float  # 0 if no course is stored.


def select_hypothesis(fixes: Array, hypotheses: Sequence[Hypothesis], speed_units: Sequence[float]) -> Selection | None:
    """Return `fixes` under the first of `hypotheses` that their motion supports, or None if there is none.

    `fixes` has a row for each `Fix`, with the stored speed. `speed_units` are its possible units in metres per second,
    the likeliest first. With less than `MIN_DISTANCE_M` of motion, the default hypothesis is returned unconfirmed.
    """
    has_position = (fixes[:, LOCKED] > 0) & np.isfinite(fixes[:, LAT_LON]).all(1) & fixes[:, LAT_LON].any(1)
    for hypothesis in hypotheses:
        is_valid = has_position & (np.abs(hypothesis.lat_lon) <= (90, 180)).all(1)
        if is_valid.sum() < MIN_VALID_FRACTION * has_position.sum():
            continue
        decoded = fixes.copy()
        decoded[:, LAT_LON], decoded[:, SPEED] = hypothesis.lat_lon, np.abs(fixes[:, SPEED]) * speed_units[0]
        agreement = _measure_agreement(decoded[is_valid])
        if agreement is None:
            if hypothesis.is_default:
                return Selection(decoded, is_confirmed=False)
        elif hypothesis.is_default or agreement.course_error_deg < MAX_COURSE_ERROR_DEG:
            for factor in np.divide(speed_units, speed_units[0]):
                if np.exp(-hypothesis.tolerance) < agreement.distance_ratio / factor < np.exp(hypothesis.tolerance):
                    decoded[:, SPEED] *= factor
                    return Selection(decoded, is_confirmed=not hypothesis.is_descrambled)
    return None


def _measure_agreement(fixes: Array) -> Agreement | None:
    """Compare the displacements in `fixes` with their speed and course. Return None if there is too little motion."""
    # Records may be more frequent than updates of the position, or of the time.
    is_update = np.diff(fixes[:, LAT_LON], axis=0, prepend=np.nan).any(1)
    fixes = fixes[is_update & (np.diff(fixes[:, UTC_S], prepend=np.nan) != 0)]
    time_s, lat, lon, utc, _, _, speed, course = fixes.T
    step_s = np.diff(utc if np.isfinite(utc).all() else time_s)
    is_continuous = (step_s >= 0) & (step_s <= MAX_STEP_S)
    if is_continuous.any() and np.median(step_lengths(fixes[:, LAT_LON])[is_continuous]) > MAX_STEP_S * TOP_SPEED_M_S:
        return Agreement(np.inf, 0)
    speed = np.where((speed > MIN_SPEED_M_S) & (speed < 10 * TOP_SPEED_M_S), speed, 0)
    odometer_m = np.r_[0, np.cumsum(np.where(is_continuous, step_s, 0) * (speed[1:] + speed[:-1]) / 2)]
    if odometer_m[-1] < MIN_DISTANCE_M:
        return None
    # Overlapping windows of equal distance, so that quantisation and noise average out at any speed.
    starts = np.flatnonzero(np.diff(odometer_m) > 0)
    ends = np.searchsorted(odometer_m, odometer_m[starts] + min(odometer_m[-1] / 2, MAX_WINDOW_M))
    segments = np.r_[0, np.cumsum(~is_continuous), -1]
    is_complete = segments[starts] == segments[ends]
    if not is_complete.any():
        return None
    starts, ends = starts[is_complete], ends[is_complete]
    azimuth, _, distance_m = WGS84.inv(*(angle[rows].tolist() for rows in (starts, ends) for angle in (lon, lat)))
    ratio = float(np.median(distance_m / (odometer_m[ends] - odometer_m[starts])))
    course = course[(starts + ends) // 2]
    if not (course.any() and (np.abs(course) <= 360).all()):
        return Agreement(ratio, 0)
    return Agreement(ratio, float(np.median(np.abs((azimuth - course + 180) % 360 - 180))))
