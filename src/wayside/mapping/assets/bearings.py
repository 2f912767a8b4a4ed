"""Detections as directions in the scene."""

from dataclasses import dataclass, fields

import numpy as np

from wayside.core.arrays import Array, Pixels, unit
from wayside.core.keyframes import Scene
from wayside.mapping.assets.detect import Detection


@dataclass(frozen=True)
class Bearings:
    """A row for each detection. Multiplied by the distance on the ground, `low`, `high` and `width` are metres."""

    view: Array
    origin: Array  # (D, 3), the camera.
    direction: Array  # (D, 2), on the ground.
    low: Array
    high: Array
    width: Array
    score: Array
    box: Array  # (D, 4)
    whole: Array  # Whether its top and bottom are the thing's own. Those of a pole rarely are.
    aimed: Array  # The height, as `low` is one, at which `direction` was taken.
    tilt: Array  # To the left, for each metre up.

    @classmethod
    def of(cls, detections: list[list[Detection]], scene: Scene, *, signs: bool) -> Bearings:
        """A pole's direction is taken at eye level: if it leans, that is the same spot whichever part is in view."""
        view = np.repeat(np.arange(len(detections)), [len(part) for part in detections])
        flat = [detection for part in detections for detection in part]
        ends = np.array([(each.bottom, each.top) for each in flat]).reshape(-1, 2, 2)
        half_width = np.array([(each.width / 2, 0) for each in flat]).reshape(-1, 2)

        def rays(pixels: Pixels) -> Array:
            world = np.einsum("dij,dj->di", scene.rotations[view], scene.camera.rays(pixels))
            return world / np.linalg.norm(world[:, :2], axis=1, keepdims=True)

        bottom, top, middle = rays(ends[:, 0]), rays(ends[:, 1]), ends.mean(1)
        left, right = rays(middle - half_width)[:, :2], rays(middle + half_width)[:, :2]
        share = np.clip(bottom[:, 2:] / np.minimum(bottom[:, 2:] - top[:, 2:], -1e-6), 0.15, 0.85)
        direction = unit(left + right if signs else (bottom + share * (top - bottom))[:, :2])
        scores, boxes = np.array([each.score for each in flat]), np.array([each.box for each in flat]).reshape(-1, 4)
        widths = np.linalg.norm(right - left, axis=1)
        whole = signs & scene.camera.contains(ends[:, 1], 1.5)
        low, high = bottom[:, 2], top[:, 2]
        tilt = (bottom[:, 0] * top[:, 1] - bottom[:, 1] * top[:, 0]) / np.maximum(high - low, 1e-6)
        aimed = low + share[:, 0] * (high - low)
        bearings = cls(view, scene.centres[view], direction, low, high, widths, scores, boxes, whole, aimed, tilt)
        # The middle of something that the picture's side cuts is not its middle.
        return bearings[scene.camera.clears(boxes, 1.5)] if signs else bearings

    def __getitem__(self, rows: Array) -> Bearings:
        return Bearings(*(getattr(self, field.name)[rows] for field in fields(self)))

    def towards(self, places: Array) -> tuple[Array, Array]:
        """How far along each bearing, and how far beside it, a place (2,) or a place for each (D, 2) lies."""
        offset = places - self.origin[:, :2]
        beside = self.direction[:, 0] * offset[:, 1] - self.direction[:, 1] * offset[:, 0]
        return (offset * self.direction).sum(1), beside

    def extent(self, distance: Array) -> tuple[Array, Array, Array]:
        """Lowest z, highest z and width of each detection, if it is that far away."""
        return self.origin[:, 2] + self.low * distance, self.origin[:, 2] + self.high * distance, self.width * distance
