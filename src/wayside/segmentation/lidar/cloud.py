"""The part of a scan that lies in the picture, and the things that it falls into."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from wayside.core.arrays import Array, Mask, Pixels, Points3
from wayside.core.calibration import FEWEST_POINTS, Calibration
from wayside.segmentation.lidar.crf import membership, symmetric
from wayside.segmentation.lidar.ground import level

TOUCHING_M = 0.35
SQUEEZE = np.array([1, 1, 0.5])  # A laser's rings lie further apart than the points along them.


@dataclass(frozen=True)
class Cloud:
    rows: Array  # (N,) of the scan.
    points: Points3  # (N, 3) x forward, y left, z above the plane of the road.
    pixels: Pixels  # (N, 2) in a picture of `size`.
    size: tuple[int, int]
    focal: float
    brightness: Array  # (N,) from 0 to 1, where 1 is the scan's strongest echo.

    @classmethod
    def of(cls, scan: Array, calibration: Calibration, size: tuple[int, int]) -> Cloud | None:
        """None if too little of the scan is in the picture."""
        rows, points, pixels = calibration.in_picture(scan, size)
        if len(rows) < FEWEST_POINTS:
            return None
        echoes = np.nan_to_num(scan[rows, 3], posinf=0, neginf=0) if scan.shape[1] > 3 else np.zeros(len(rows))
        return cls(rows, level(points), pixels, size, calibration.camera_matrix[0, 0], echoes / max(echoes.max(), 1e-6))

    def cells(self, grid: Array) -> tuple[Array, Array]:
        """The row and column of each point in a map of the picture, of any size."""
        height, width = grid.shape[:2]
        x, y = ((self.pixels + 0.5) * (width / self.size[0], height / self.size[1])).astype(int).T
        return y.clip(0, height - 1), x.clip(0, width - 1)


def voxels(points: Points3, side_m: float, apart: Array | int = 0) -> Array:
    """A number for each point's cube. Points that differ in `apart` never share one."""
    x, y, z = (np.floor(points / side_m).astype(np.int64) & 0xFFF).T
    return np.unique(np.left_shift(apart, 36, dtype=np.int64) | x << 24 | y << 12 | z, return_inverse=True)[1]


def means(group: Array, rows: Array, weights: Array | None = None) -> Array:
    members = membership(group, weights)
    return members @ rows / np.maximum(members.sum(1), 1e-12)[:, None]


def clusters(points: Points3, on_ground: Mask) -> Array:
    """Euclidean clusters, numbered from 1; the ground is 0. They are grown on small cubes, which is far quicker."""
    numbers = np.zeros(len(points), int)
    if not on_ground.all():
        standing = points[~on_ground] * SQUEEZE
        cube = voxels(standing, TOUCHING_M / 2)
        touching = KDTree(means(cube, standing)).query_pairs(TOUCHING_M, output_type="ndarray")
        numbers[~on_ground] = 1 + connected_components(symmetric(touching, cube.max() + 1), directed=False)[1][cube]
    return numbers
