"""Where one pass ends and the next begins. Without a map, a sharp turn is all that tells a junction."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from wayside.core.arrays import Array

STEP_M = 3  # GPS wanders about this much while the car stands.
CHORD_STEPS = 9
JUNCTION_DEG, TURNAROUND_DEG = 60, 135
TURNING_STEPS = 2
MAX_STRAIGHT_RANGE = np.radians(0.3)  # Less than a driver weaves within a lane.


@dataclass(frozen=True)
class Turn:
    """One pass stops before the frame `stop`, and the next starts at `start`."""

    stop: int
    start: int
    leads_in: bool  # Whether the frames before it show the way on.


def turns(places: Array) -> list[Turn]:
    """`places` (frames, 2) are metres, NaN where unknown."""
    frames = _steps(places)
    points = places[frames] @ (1, 1j)
    chords = points[CHORD_STEPS:] - points[:-CHORD_STEPS]
    angles = np.abs(np.angle(chords[CHORD_STEPS:] * np.conj(chords[:-CHORD_STEPS]), deg=True))
    found = []
    sharpest = angles - 1e-9 * np.arange(len(angles))  # Of equals, the first.
    peaks = (angles >= JUNCTION_DEG) & (sharpest == maximum_filter1d(sharpest, 3 * CHORD_STEPS))
    for peak in np.flatnonzero(peaks[1:-1]) + 1:
        # Turning round shows little but the verge sweeping by, and would bend both passes' ends.
        apex, margin = peak + CHORD_STEPS, TURNING_STEPS * int(angles[peak] > TURNAROUND_DEG)
        found.append(Turn(frames[apex - margin], frames[apex + margin], not margin))
    return found


def measure_heading_range(positions: Array) -> float:
    """Return the range, in radians, of the headings of a track's chords. `positions` (N, 2) may hold NaN."""
    points = positions[_steps(positions)] @ (1, 1j)
    chord_steps = min(CHORD_STEPS, len(points) // 2)
    return float(np.ptp(np.unwrap(np.angle(points[chord_steps:] - points[:-chord_steps])))) if chord_steps else 0.0


def is_straight_track(positions: Array) -> bool:
    """Return whether `positions` form a track that turns too little to measure the focal length."""
    return bool(np.isfinite(positions[:, 0]).sum() >= 2 and measure_heading_range(positions) < MAX_STRAIGHT_RANGE)


def _steps(places: Array) -> list[int]:
    """The frames at which the car has got another step away."""
    frames: list[int] = []
    points = (places @ (1, 1j)).tolist()
    for frame in np.flatnonzero(np.isfinite(places[:, 0])).tolist():
        if not frames or abs(points[frame] - points[frames[-1]]) >= STEP_M:
            frames.append(frame)
    return frames
