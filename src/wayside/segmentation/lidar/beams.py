"""How a laser's points share out the picture."""

import cv2
import numpy as np

from wayside.core.arrays import Array
from wayside.segmentation.lidar.cloud import Cloud

MOST_PIXELS = 750_000
GAP = 2.0  # Between rings, and between points along a ring, as shares of the mean spacing.
ALONG = 1.0


class Beams:
    def __init__(self, cloud: Cloud) -> None:
        scale = min((MOST_PIXELS / np.prod(cloud.size)) ** 0.5, 1)
        self._blank = np.zeros([max(round(side * scale), 1) for side in cloud.size[::-1]], np.uint8)
        self._cells, self._depths = cloud.cells(self._blank), cloud.points[:, 0].clip(0.1)
        swept = cv2.contourArea(cv2.convexHull(np.column_stack(self._cells).astype(np.int32)))
        self._spacing_px = (swept / len(cloud.rows)) ** 0.5

    def hidden(self) -> Array:
        """The points that the laser sees but the camera cannot, since nearer ones lie all round them."""
        nearness = self._blank.astype(np.float32)
        np.maximum.at(nearness, self._cells, (1 / self._depths).astype(np.float32))
        window = np.ones([2 * round(share * self._spacing_px / 2) + 1 for share in (GAP, ALONG)], np.uint8)
        return 1 / cv2.morphologyEx(nearness, cv2.MORPH_CLOSE, window)[self._cells] < 0.85 * self._depths - 0.5

    def nearest(self, rows: Array) -> Array:
        """For each pixel, the nearest of these points, or -1 where none is near."""
        points = np.full(self._blank.shape, -1, np.int32)
        rows = rows[np.argsort(-self._depths[rows])]  # Of two in one pixel, the nearer is written last.
        points[self._cells[0][rows], self._cells[1][rows]] = rows
        distance, owner = cv2.distanceTransformWithLabels(
            (points < 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        # OpenCV numbers the points from 1, row by row.
        return np.r_[-1, points[points >= 0]][owner * (distance <= self._spacing_px)]
