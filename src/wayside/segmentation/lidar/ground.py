"""Which laser points are ground: by RANSAC as in the paper, or by the slope of the terrain."""

import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array, Points3, unit

ON_PLANE_M = 0.2
TRIALS, SAMPLE = 200, 1000
STEEPEST = np.cos(np.radians(35))  # Of the road, as the camera sees it. The largest plane may be a wall.
UP, AHEAD = np.array([0, -1.0, 0]), np.array([0, 0, 1.0])
USUAL_HEIGHT_M = 1.6
CELL_M, NEARBY_M, TERRAIN_SLOPE, ON_TERRAIN_M = 1, 3, 0.15, 0.15
KERB_M, ROAD_BEND = 0.3, 0.04  # How far the ground may lie above the road's plane: at the car, and for each metre on.
DEEPEST_M = 1  # Reflections off a wet road lie below it, and must not pull the terrain down.


def level(points: Points3) -> Array:
    """Points in a camera's axes to x forward, y left, and z above the largest level plane, which RANSAC finds."""
    random = np.random.default_rng(0)
    sample = points[random.integers(len(points), size=SAMPLE)]
    first, second, third = sample[random.integers(SAMPLE, size=(3, TRIALS))]
    normals = unit(np.cross(second - first, third - first))
    normals *= np.sign(normals @ UP)[:, None]
    heights = -(normals * first).sum(1)
    possible = (normals @ UP > STEEPEST) & (heights > 0.1)
    fitting = (np.abs(sample @ normals.T + heights) < ON_PLANE_M / 2) & possible
    up, height = UP, USUAL_HEIGHT_M
    if len(best := sample[fitting[:, fitting.sum(0).argmax()]]) >= 3:
        up = np.linalg.svd(best - best.mean(0), full_matrices=False).Vh[2]
        up = up * np.sign(up @ UP)
        height = -float(best.mean(0) @ up)
    left = unit(np.cross(up, AHEAD))
    return points @ np.array([np.cross(left, up), left, up]).T + (0, 0, height)


def on_plane(points: Points3) -> Array:
    """`points` are from `level`."""
    return points[:, 2] < ON_PLANE_M


def on_terrain(points: Points3) -> Array:
    """A slope-based filter, so that hills, kerbs and verges count too. `points` are from `level`.

    The terrain in a cell is its lowest return, or as high as it can rise from that of any cell nearby.
    """
    _, cell = np.unique(np.floor(points[:, :2] / CELL_M) @ (1, 4096), return_inverse=True)
    order = np.lexsort((points[:, 2], cell))
    lowest = points[order[np.diff(cell[order], prepend=-1) > 0]]
    pairs = KDTree(lowest[:, :2]).query_pairs(NEARBY_M, output_type="ndarray")
    here, there = np.r_[pairs, pairs[:, ::-1]].T
    rise = TERRAIN_SLOPE * np.linalg.norm(lowest[here, :2] - lowest[there, :2], axis=1)
    # A roof with no ground in sight around it is still far above the road.
    terrain = np.minimum(lowest[:, 2], KERB_M + ROAD_BEND * np.hypot(*lowest[:, :2].T))
    np.minimum.at(terrain, here, np.maximum(lowest[there, 2], -DEEPEST_M) + rise)
    return points[:, 2] < terrain[cell] + ON_TERRAIN_M
