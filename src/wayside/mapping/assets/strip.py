"""Where an upright shape lies in a view, and what the maps say there."""

from dataclasses import dataclass

import numpy as np

from wayside.core.arrays import Array, unit
from wayside.core.digest import AssetShape
from wayside.core.keyframes import Scene

SAMPLES = 16
LEAST_IN_FRAME = 0.3


@dataclass(frozen=True)
class Strip:
    view: int
    distance: float  # On the ground.
    axis: Array  # (S, 2) pixels up the shape, where they are in the picture.
    heights: Array  # (S,) their shares of its height.
    half_width: float  # In pixels.
    doubt: float  # Standard deviation of its place across the picture, in pixels.
    box: Array  # (4,)

    def pixels(self, reach: float, count: int) -> Array:
        """(S, count, 2) pixels across the axis, out to `reach` on both sides."""
        return self.axis[:, None] + np.outer(np.linspace(-reach, reach, count), (1, 0))

    def read(self, half_size_map: Array, reach: float) -> Array:
        """(S, columns) of a map's values across the strip."""
        x, y = np.moveaxis((self.pixels(reach, int(reach) + 2) + 0.5) // 2, -1, 0).astype(int)
        return half_size_map[y.clip(0, half_size_map.shape[0] - 1), x.clip(0, half_size_map.shape[1] - 1)]


def strips(shape: AssetShape, scene: Scene, within_m: float) -> list[Strip]:
    """The shape in every view that has enough of it in the picture, no further off than `within_m`."""
    camera = scene.camera
    heights = (np.arange(SAMPLES) + 0.5) / SAMPLES
    axis = shape.axis(np.r_[heights, 0, 1])
    offsets = shape.foot[:2] - scene.centres[:, :2]
    distances = np.linalg.norm(offsets, axis=1)
    found = []
    for view in np.flatnonzero(distances <= within_m).tolist():
        seen = scene.in_view(view, axis)
        inside = camera.sees(seen[:SAMPLES], margin=3)
        if inside.mean() < LEAST_IN_FRAME:
            continue
        pixels, across = camera.project(seen), unit(offsets[view])[::-1] * (1, -1)
        beside = camera.project(scene.in_view(view, axis[:SAMPLES][inside] + np.r_[across * 0.01, 0]))
        px_per_m = float(np.linalg.norm(beside - pixels[:SAMPLES][inside], axis=1).mean() / 0.01)
        half_width = shape.width / 2 * px_per_m
        box = np.r_[pixels[SAMPLES:].min(0) - (half_width, 0), pixels[SAMPLES:].max(0) + np.array([half_width, 0])]
        box = box.clip(0, (camera.width - 1, camera.height - 1) * 2)
        doubt = float(np.sqrt(across @ shape.covariance @ across) * px_per_m)
        found.append(
            Strip(view, float(distances[view]), pixels[:SAMPLES][inside], heights[inside], half_width, doubt, box)
        )
    return found
