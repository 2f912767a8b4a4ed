"""A first guess at the camera's path, from each view and the next."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from wayside.core.arrays import Array, Points3, Rotations, unit
from wayside.core.camera import Camera
from wayside.core.keyframes import Tracks

FORWARD = np.array([0.0, 0, 1])
FEWEST_CORNERS = 15
LARGEST_TURN = np.radians(35)
MAX_DIRECTION_ERROR = np.radians(6)

type RelativePose = tuple[Array, Array]


def guess_path(
    tracks: Tracks, camera: Camera, count: int, places: Array, default_steps_m: Array | float
) -> tuple[Array, Array, Array]:
    """Rotations (N, 3, 3), centres (N, 3), and the direction of travel in the camera's axes.

    `places` (N, 2) come from GPS or odometry, with NaN where they are unknown. There, the views are taken to be
    `default_steps_m` (N - 1,) apart.
    """
    moves = [estimate_relative_pose(tracks, camera, view) for view in range(count - 1)]
    travel = get_travel_direction(moves)
    right = unit(np.cross([0, 1, 0], travel))
    rotations = [np.array([right, travel, np.cross(right, travel)])]
    steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
    steps = np.where(np.isnan(steps), default_steps_m, steps)
    centres = [np.zeros(3)]
    for move, step in zip(moves, steps, strict=True):
        rotations.append(rotations[-1] @ (move[0] if move else np.eye(3)))
        centres.append(centres[-1] + step * unit((rotations[-2] + rotations[-1]) @ travel))
    return *_onto_places(np.array(rotations), np.array(centres), places), travel


def get_travel_direction(relative_poses: Iterable[RelativePose | None]) -> Array:
    """Return their median direction, or the optical axis if none is known."""
    directions = [direction for _, direction in filter(None, relative_poses)]
    return unit(np.median(directions, axis=0)) if directions else FORWARD


def find_consistent_direction(relative_poses: Sequence[RelativePose | None]) -> Array | None:
    """Return their median direction, or None if half of them deviate from it by over `MAX_DIRECTION_ERROR`."""
    median = get_travel_direction(relative_poses)
    cosines = [direction @ median for _, direction in filter(None, relative_poses)]
    return median if cosines and np.median(cosines) >= np.cos(MAX_DIRECTION_ERROR) else None


def estimate_relative_pose(tracks: Tracks, camera: Camera, view: int) -> RelativePose | None:
    """The next view's rotation and direction, in this view's axes."""
    here, there = tracks.view == view, tracks.view == view + 1
    _, first, second = np.intersect1d(tracks.corner[here], tracks.corner[there], return_indices=True)
    if len(first) < FEWEST_CORNERS:
        return None
    before, after = (
        camera.rays(pixels)[:, :2].copy() for pixels in (tracks.pixel[here][first], tracks.pixel[there][second])
    )
    essential, inliers = cv2.findEssentialMat(before, after, np.eye(3), cv2.USAC_ACCURATE, 0.999, 1.5 / camera.focal)
    if essential is None or essential.shape != (3, 3):
        return None
    _, rotation, translation, *_ = cv2.recoverPose(
        essential, before, after, np.eye(3), distanceThresh=1e3, mask=inliers
    )
    if Rotation.from_matrix(rotation).magnitude() > LARGEST_TURN:
        return None
    return rotation.T, -rotation.T @ translation.ravel()


def _onto_places(rotations: Rotations, centres: Points3, places: Array) -> tuple[Array, Array]:
    """Turns and shifts the path onto the known places."""
    known = np.isfinite(places[:, 0])
    if known.sum() < 2:
        return rotations, centres
    ours, theirs = centres[known, :2] @ (1, 1j), places[known] @ (1, 1j)
    turn = Rotation.from_euler("z", np.angle(np.vdot(ours - ours.mean(), theirs - theirs.mean()))).as_matrix()
    centres = centres @ turn.T
    return turn @ rotations, centres + np.r_[places[known].mean(0) - centres[known, :2].mean(0), 0]
