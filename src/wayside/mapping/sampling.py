"""When the camera has moved enough for another look."""

from math import dist, nan

import numpy as np

from wayside.core.arrays import Array
from wayside.mapping.tracker import Tracker

SPREAD_PER_M = 0.009  # How far roadside corners typically fan out, in picture widths.
STANDING_SPREAD = 0.004
TURN = 0.1
FEWEST_SURVIVING = 0.3
BLIND_INTERVAL_S = 0.09
MIN_MOVING_SPREAD = 0.001  # Replaces `STANDING_SPREAD` while the road surface shows a speed.
FALLBACK_SPEED_M_S, MAX_SPEED_M_S = 22, 40
NEAR_SCENERY_PARALLAX_SHARE = 0.75
DUE_SPACING_SHARE = 0.8  # The frame that exceeds this share of the spacing is about the nearest to all of it.
OPEN_ROAD_PARALLAX_SHARE = 0.6  # Below this share of `SPREAD_PER_M`, the speed spaces the keyframes.
LONGEST_STEP_M, LONGEST_STEP_S = 2.1, 0.21  # Over which corners are followed well.


def plan(places: Array, time_s: Array, spacing_m: float) -> tuple[set[int], set[int]]:
    """By GPS alone: the frames to look at, and those to follow corners through. Without GPS, that is every frame."""
    points, views = places.tolist(), [0]
    for frame in range(1, len(points)):
        travelled_m = dist(points[frame], points[views[-1]]) + dist(points[frame], points[frame - 1]) / 2
        if travelled_m >= spacing_m or (np.isnan(points[views[-1]][0]) and np.isfinite(points[frame][0])):
            views.append(frame)
    followed = set(np.flatnonzero(np.isnan(places[:, 0])).tolist())
    for first, last in zip(views, [*views[1:], len(points) - 1], strict=True):
        steps = np.fmax(
            dist(points[last], points[first]) / LONGEST_STEP_M, (time_s[last] - time_s[first]) / LONGEST_STEP_S
        )
        followed.update(np.linspace(first, last, int(np.ceil(steps)) + 1).round().astype(int).tolist())
    return set(views), followed | set(views)


def has_near_scenery(parallax: Array, spacing_m: float) -> bool:
    """Return whether most keyframes were spaced by `parallax`, the corners' spread between consecutive keyframes."""
    return bool(len(parallax) and np.median(parallax) >= NEAR_SCENERY_PARALLAX_SHARE * SPREAD_PER_M * spacing_m)


def is_due(
    tracker: Tracker, elapsed_s: float, travelled_m: float, spacing_m: float, *, planned: bool, speed_m_s: float = nan
) -> bool:
    """Return whether the current frame is a keyframe. `elapsed_s` and `travelled_m` count from the last keyframe.

    Without GPS, `travelled_m` is NaN and `speed_m_s` comes from the road surface. If that is NaN too, a high speed is
    assumed, since distant scenery shows little parallax at any speed.
    """
    turn, spread = tracker.motion()
    tracking = tracker.surviving >= FEWEST_SURVIVING
    if np.isnan(travelled_m):
        lost = not tracking and elapsed_s >= BLIND_INTERVAL_S
        is_moving = spread > (STANDING_SPREAD if np.isnan(speed_m_s) else MIN_MOVING_SPREAD)
        estimated_m = elapsed_s * (FALLBACK_SPEED_M_S if np.isnan(speed_m_s) else min(speed_m_s, MAX_SPEED_M_S))
        is_open = spread < OPEN_ROAD_PARALLAX_SHARE * SPREAD_PER_M * estimated_m
        is_spaced = is_moving and is_open and estimated_m >= DUE_SPACING_SHARE * spacing_m
        return lost or is_spaced or turn > TURN or spread > SPREAD_PER_M * spacing_m
    # GPS wanders while the car stands; the picture does not.
    standing = tracking and spread < STANDING_SPREAD and travelled_m < 3 * spacing_m
    early = (planned or turn > TURN or not tracking) and travelled_m > spacing_m / 4
    return (early or travelled_m > 1.4 * spacing_m) and not standing
