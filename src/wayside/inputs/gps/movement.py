"""How a video turns and stops, to tell which part of a log it shows."""

from dataclasses import dataclass

import cv2
import numpy as np

from wayside.core.arrays import Array
from wayside.core.geodesy import to_metres
from wayside.inputs.footage import Footage
from wayside.inputs.gps.track import Track

WATCHED_S, STEP_S = 60, 0.15
WIDTH_PX = 480
FEWEST_CORNERS = 30
STANDING_FLOW = 0.003  # Picture widths a second.
STANDING_M_S, MOVING_M_S = 0.7, 2.5
FIELD_OF_VIEW_DEG = (45, 130)
STOP_WEIGHT = 10  # Moving while the log stands counts like this many degrees a second.


@dataclass(frozen=True)
class Movement:
    time_s: Array
    turning: Array  # To the right, in picture widths a second.
    moving: Array

    @classmethod
    def of(cls, footage: Footage) -> Movement:
        """Of the first minute. It is empty where no corners can be followed."""
        size = WIDTH_PX, int(np.clip(WIDTH_PX * footage.size[1] / footage.size[0], 32, 2 * WIDTH_PX))
        rows, before, before_s = [], None, -np.inf
        for frame in footage.frames(0, int(np.searchsorted(footage.time_s, WATCHED_S))):
            if (elapsed := frame.time_s - before_s) >= STEP_S:
                grey = cv2.cvtColor(frame.picture(size), cv2.COLOR_BGR2GRAY)
                if before is not None and elapsed < 0.6 and (flow := _flow(before, grey)):
                    rows.append((frame.time_s - elapsed / 2, flow[0] / elapsed, flow[1] / elapsed > STANDING_FLOW))
                before, before_s = grey, frame.time_s
        time_s, turning, moving = np.array(rows).reshape(-1, 3).T
        # The log's turning is taken over some seconds, so this is smoothed alike.
        weights = np.maximum(2 - np.abs(time_s[:, None] - time_s), 0)
        return cls(time_s, weights @ turning / weights.sum(1), moving > 0)

    def misfits(self, log: Track, starts: Array) -> Array:
        """In degrees a second, if the video began at each of these times in UTC."""
        if len(self.time_s) < 10:
            return np.zeros(len(starts))
        east, north = to_metres(log.lat_lon, tuple(log.lat_lon[len(log.utc) // 2])).T
        before, now, after = (
            np.interp(starts[:, None] + self.time_s + step, log.utc, east + 1j * north) for step in (-2, 0, 2)
        )
        speed = np.abs(after - before) / 4
        steady = np.minimum(np.abs(now - before), np.abs(after - now)) > 2 * MOVING_M_S
        turning = np.angle((now - before) * np.conj(after - now), deg=True) / 2
        # What passes on one side of the road looks like a steady turn, so only changes are compared.
        counts = np.maximum(steady.sum(1, keepdims=True), 1)
        logged, seen = (
            steady * (each - (steady * each).sum(1, keepdims=True) / counts) for each in (turning, self.turning)
        )
        lens = ((logged * seen).sum(1) / np.maximum((seen**2).sum(1), 1e-12)).clip(*FIELD_OF_VIEW_DEG)
        wrong = np.where(self.moving, speed < STANDING_M_S, speed > MOVING_M_S)
        return np.sqrt(((logged - lens[:, None] * seen) ** 2).sum(1) / counts[:, 0]) + STOP_WEIGHT * wrong.mean(1)


def _flow(before: Array, after: Array) -> tuple[float, float] | None:
    """In picture widths: the turn to the right, and how far the corners moved apart."""
    corners = cv2.goodFeaturesToTrack(before, 200, 0.01, 8)
    if corners is None:
        return None
    moved, there, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
    returned, back, _ = cv2.calcOpticalFlowPyrLK(after, before, moved, None)
    sound = (there & back).ravel().astype(bool) & (np.linalg.norm(returned - corners, axis=2).ravel() < 0.5)
    if sound.sum() < FEWEST_CORNERS:
        return None
    x, flow = corners[sound, 0, 0] / WIDTH_PX, (moved - corners)[sound, 0] / WIDTH_PX
    ahead = np.abs(x - 0.5) <= np.percentile(np.abs(x - 0.5), 30)  # Travel hardly shifts what lies straight ahead.
    spread = np.percentile(np.linalg.norm(flow - np.median(flow, axis=0), axis=1), 75)
    return -float(np.median(flow[ahead, 0])), float(spread)
