"""Following corners from frame to frame, and noting them in the sampled ones."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Mask, Pixels
from wayside.core.keyframes import Tracks

CORNERS = 700
ROUND_TRIP_PX = 0.7
ZOOMS, ENOUGH_FOUND = (1.12, 1.25, 1.45), 0.6
LUCAS_KANADE = {
    "winSize": (16, 16),  # OpenCV takes eight columns at once, so 15 costs twice as much.
    "maxLevel": 4,
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.03),
}


class Tracker:
    def __init__(self) -> None:
        self._grey = np.zeros((0, 0), np.uint8)
        self._pixels = np.zeros((0, 2), np.float32)
        self._at_last_view = self._pixels
        self._ids = np.zeros(0, int)
        self._next_id = 0
        self._views: list[tuple[Array, Array]] = []
        self._for_the_lost = 1.0

    def follow(self, picture: Image) -> None:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        if len(self._pixels):
            moved, found = _follow(self._grey, grey, self._pixels)
            of_all = self.motion()[1]
            self._keep(found)
            if of_all and (of_the_rest := self.motion()[1]):
                self._for_the_lost *= of_all / of_the_rest
            self._pixels = moved[found]
        self._grey = grey

    @property
    def surviving(self) -> float:
        """The share of the last view's corners that are still followed."""
        return len(self._ids) / max(len(self._views[-1][0]), 1)

    def motion(self) -> tuple[float, float]:
        """Since the last view, in picture widths: the corners' common shift (a turn), and their spread (travel)."""
        if len(self._ids) < 8:
            return 0, 0
        flow = (self._pixels - self._at_last_view) / self._grey.shape[1]
        shift = np.median(flow, axis=0)
        return float(np.linalg.norm(shift)), float(np.percentile(np.linalg.norm(flow - shift, axis=1), 75))

    @property
    def travel(self) -> float:
        """Since the last view, in no unit. The spread alone would level off, since the fastest corners leave first."""
        return self.motion()[1] * self._for_the_lost

    def mark_keyframe(self, static: Mask) -> Pixels:
        """Adds new corners, and notes and gives them all. `static` masks what stands still, at any size."""
        half = cv2.pyrDown(self._grey)  # A corner is followed by its window, so it need not be found exactly.
        mask = cv2.resize(static.astype(np.uint8), half.shape[::-1], interpolation=cv2.INTER_NEAREST)
        x, y = (self._pixels // 2).astype(int).T
        self._keep(mask[y, x] > 0)
        gap = max(round((half.size / CORNERS) ** 0.5 / 2.3), 2)
        for pixel in (self._pixels // 2).astype(int).tolist():
            cv2.circle(mask, pixel, gap, 0, -1)
        fresh = cv2.goodFeaturesToTrack(half, max(CORNERS - len(self._ids), 1), 0.004, gap, mask=mask)
        if fresh is not None:
            self._pixels = np.r_[self._pixels, 2 * fresh[:, 0]]
            self._ids = np.r_[self._ids, self._next_id + np.arange(len(fresh))]
            self._next_id += len(fresh)
        self._at_last_view, self._for_the_lost = self._pixels, 1.0
        self._views.append((self._ids, self._pixels))
        return self._pixels

    def tracks(self) -> Tracks:
        ids, pixels = zip(*self._views, strict=True)
        views = np.repeat(np.arange(len(ids)), [len(part) for part in ids])
        return Tracks(views, np.concatenate(ids), np.concatenate(pixels).astype(float))

    def _keep(self, kept: Array) -> None:
        self._pixels, self._ids, self._at_last_view = self._pixels[kept], self._ids[kept], self._at_last_view[kept]


def _follow(before: Array, after: Array, pixels: Pixels) -> tuple[Array, Array]:
    """Where the pixels went, and which were found."""
    moved, found = _there_and_back(before, after, pixels)
    # Between photos, or at a low frame rate, the scene grows too much for a window that can only shift.
    centre = (np.array(before.shape[::-1], np.float32) - 1) / 2
    for zoom in ZOOMS:
        if found.mean() >= ENOUGH_FOUND:
            break
        zoomed = cv2.warpAffine(before, cv2.getRotationMatrix2D(centre.tolist(), 0, zoom), before.shape[::-1])
        lost = np.flatnonzero(~found)
        moved[lost], found[lost] = _there_and_back(zoomed, after, centre + (pixels[lost] - centre) * zoom)
    return moved, found


def _there_and_back(before: Array, after: Array, pixels: Pixels) -> tuple[Array, Array]:
    moved, there, _ = cv2.calcOpticalFlowPyrLK(before, after, pixels, None, **LUCAS_KANADE)
    returned, back, _ = cv2.calcOpticalFlowPyrLK(after, before, moved, None, **LUCAS_KANADE)
    inside = ((moved >= 2) & (moved < np.array(after.shape[::-1]) - 3)).all(1)
    return moved, inside & (there & back).ravel().astype(bool) & (
        np.linalg.norm(returned - pixels, axis=1) < ROUND_TRIP_PX
    )
