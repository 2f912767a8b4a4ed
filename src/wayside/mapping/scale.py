"""What a laser tells of a scene's size. Its returns are given by view, in the camera's axes."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array
from wayside.core.camera import Camera
from wayside.core.keyframes import Scene, Tracks

NEAR_PX = 10
AGREEING = 0.1
FEWEST = 20
ROAD_AHEAD_M, ROAD_ASIDE_M = 12, 1.2


def ranged_nearness(corners: Tracks, returns: Sequence[Array], camera: Camera) -> Array:
    """Each corner's inverse depth, where the returns around it agree; else NaN. Many corners lie on an outline."""
    nearness = np.full(len(corners.view), np.nan)
    for view, points in enumerate(returns):
        if len(points):
            rows = corners.view == view
            _, nearest = KDTree(camera.project(points)).query(corners.pixel[rows], 4, distance_upper_bound=NEAR_PX)
            around = np.r_[1 / points[:, 2], np.nan][nearest]
            nearness[rows] = np.where(np.ptp(around, axis=1) < AGREEING * around[:, 0], around.mean(1), np.nan)
    return nearness if np.isfinite(nearness).sum() >= FEWEST else np.full_like(nearness, np.nan)


def camera_height(scene: Scene, returns: Sequence[Array]) -> float:
    drops = []
    for rotation, points in zip(scene.rotations, returns, strict=True):
        road = points[(np.abs(points[:, 0]) < ROAD_ASIDE_M) & (points[:, 2] < ROAD_AHEAD_M)]
        if len(road) >= FEWEST:
            drops.append(np.percentile(-road @ rotation[2], 75))  # A car ahead stands above the road.
    return float(np.median(drops)) if drops else scene.ground_m
