"""Distances along and beside a driven path."""

from functools import cached_property

import numpy as np

from wayside.core.arrays import Array, interpolate_rows, path_lengths, unit


class RoadPath:
    """A polyline of (N, 2) or (N, 3) points, taken to run straight on beyond both ends."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self.along = path_lengths(points[:, :2])
        self.length = float(self.along[-1])

    @cached_property
    def directions(self) -> Array:
        """Unit direction of travel (N, 2) at each point, over a few metres so that jitter does not turn it."""
        ahead, behind = (interpolate_rows(self.along + reach, self.along, self.points[:, :2]) for reach in (4, -4))
        return unit(ahead - behind)

    def direction_at(self, along: Array | float) -> Array:
        return unit(interpolate_rows(along, self.along, self.directions))

    def station(self, point: Array) -> tuple[float, float]:
        """`locate` for one point."""
        (along,), (offset,) = self.locate(point[None])
        return float(along), float(offset)

    def locate(self, points: Array) -> tuple[Array, Array]:
        """Distance along the path, and offset to the right of it, of (M, 2 or 3) points."""
        offsets = points[:, None, :2] - self.points[:, :2]
        nearest = (offsets**2).sum(-1).argmin(1)
        offset, direction = offsets[np.arange(len(points)), nearest], self.directions[nearest]
        right = offset[:, 0] * direction[:, 1] - offset[:, 1] * direction[:, 0]
        return self.along[nearest] + (offset * direction).sum(1), right
