"""An asset's place and height by the laser's range."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array, Points3, unit
from wayside.core.keyframes import Scene
from wayside.mapping.assets.detect import LIKELY
from wayside.mapping.assets.triangulate import TALL_M, Crossing, measured_at

WITHIN_M = 30
SLACK_PX = 6  # For the calibration, and for the time between the sweep and the exposure.
FEWEST_POINTS, FEWEST_VIEWS = 6, 2
ABOVE_GROUND_M = 0.25
RANGE_NOISE_M = 0.05


class Ranger:
    def __init__(self, returns: Sequence[Array], probabilities: Sequence[Array], scene: Scene) -> None:
        """By view: the laser's returns, and the map of poles or of signs."""
        self.scene, self._steepest = scene, -np.inf
        self._echoes = [
            self._on_detections(view, *each) for view, each in enumerate(zip(returns, probabilities, strict=True))
        ]

    def _on_detections(self, view: int, returns: Points3, probability: Array) -> Array:
        returns = returns[self.scene.camera.sees(returns)]
        x, y = (self.scene.camera.project(returns) // 2).astype(int).T
        likely = cv2.dilate((probability >= LIKELY).astype(np.uint8), np.ones((3, 3)))[y, x] > 0
        offsets = returns @ self.scene.rotations[view].T
        self._steepest = (offsets[:, 2] / np.hypot(*offsets[:, :2].T)).max(initial=self._steepest)
        return self.scene.centres[view] + offsets[likely & (offsets[:, 2] > ABOVE_GROUND_M - self.scene.ground_m)]

    def ranged(self, crossing: Crossing, *, is_sign: bool) -> Crossing:
        """The asset's own returns pile up in one place from view to view; those of what lies behind it do not."""
        shape, bearings = crossing.shape, crossing.bearings
        points, views = self._in_boxes(crossing)
        if len(points) < FEWEST_POINTS:
            return crossing
        tree, reach = KDTree(points[:, :2]), 0.2 + (0.7 if is_sign else 0.5) * shape.width
        own = tree.query_ball_point(
            tree.data[tree.query_ball_point(tree.data, reach, return_length=True).argmax()], reach
        )
        middles = np.array([points[own][views[own] == view, :2].mean(0) for view in np.unique(views[own])])
        if len(own) < max(FEWEST_POINTS, 0.4 * len(points)) or len(middles) < FEWEST_VIEWS:
            return crossing
        # The laser meets a pole's near side.
        place = np.median(middles, axis=0) + (0 if is_sign else 0.4 * shape.width) * unit(bearings.direction.mean(0))
        covariance = np.cov(middles.T) / len(middles) + np.eye(2) * (RANGE_NOISE_M + 0.1 * shape.width) ** 2
        shape = measured_at(shape, bearings, place, covariance)
        # In the picture a post runs into the pole behind it. Where beams pass over it, they tell its top.
        swept_z = bearings.origin[:, 2] + self._steepest * bearings.towards(place)[0].clip(0, WITHIN_M / 2)
        if (
            not is_sign
            and shape.height < TALL_M
            and (top := points[own, 2].max() + RANGE_NOISE_M) < swept_z.max() - 0.3
        ):
            shape = replace(shape, height=float(np.clip(top - shape.foot[2], 0.05, shape.height)))
        return Crossing(shape, bearings)

    def _in_boxes(self, crossing: Crossing) -> tuple[Array, Array]:
        """The returns in the crossing's detections that are about as far as the camera has it, and their views."""
        shape, bearings, found = crossing.shape, crossing.bearings, []
        for view, box, distance in zip(bearings.view, bearings.box, bearings.towards(shape.foot[:2])[0], strict=True):
            points = self._echoes[view]
            pixels = self.scene.camera.project(self.scene.in_view(view, points))
            boxed = ((pixels >= box[:2] - SLACK_PX) & (pixels <= box[2:] + SLACK_PX)).all(1)
            gate = 0.5 + 0.15 * distance + 3 * np.sqrt(np.trace(shape.covariance)) + shape.width
            near = np.linalg.norm(points[:, :2] - shape.foot[:2], axis=1) < gate
            found.append(points[boxed & near & (distance < WITHIN_M)])
        return np.concatenate(found), np.repeat(bearings.view, [len(part) for part in found])
