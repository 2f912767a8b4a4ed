"""The transform between two scenes over a short window of road."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares

from wayside.core.arrays import Array, Points3
from wayside.core.keyframes import Scene
from wayside.registration.correspondence import Matches

INLIER_PX = 13  # A good half of a feature cell.
MATCH_NOISE_PX = 10
FEWEST_FOR_POSE = 8
NEAR_M = 35


@dataclass(frozen=True, eq=False)
class Fit:
    transform: Array  # (4, 4) affine, from the reference's scene to the other's.
    inliers: int  # Among the near landmarks, which alone fix the place along the road.
    matches: int
    by_chance: float = 0

    @property
    def score(self) -> float:
        """The share of the matches that fit, beyond what would fit anywhere along such a road."""
        return self.inliers / max(self.matches, 1) - self.by_chance


def moved(transform: Array, points: Points3) -> Array:
    return points @ transform[:3, :3].T + transform[:3, 3]


def locate_view(matches: Matches, other: Scene) -> tuple[Array, Array] | None:
    """The rotation and the centre, in the reference's scene, of the one view that `matches` lie in."""
    if len(matches.points) < FEWEST_FOR_POSE:
        return None
    rays = other.camera.rays(matches.pixels)[:, :2].copy()
    tolerance = 1.3 * INLIER_PX * matches.coarseness / other.camera.focal
    found, turn, shift, inliers = cv2.solvePnPRansac(
        matches.points, rays, np.eye(3), None,
        iterationsCount=200, reprojectionError=tolerance, flags=cv2.SOLVEPNP_AP3P,
    )  # fmt: skip
    if not found or len(inliers) < FEWEST_FOR_POSE or not np.isfinite(shift).all():
        return None
    rotation = cv2.Rodrigues(turn)[0].T
    return rotation, -rotation @ shift.ravel()


def transform_of(pose: tuple[Array, Array], other: Scene, view: int, scale: float) -> Array:
    """The transform that puts a located view onto its own pose."""
    transform = np.eye(4)
    transform[:3, :3] = scale * other.rotations[view] @ pose[0].T
    transform[:3, 3] = other.centres[view] - transform[:3, :3] @ pose[1]
    return transform


def _seen(transform: Array, matches: Matches, other: Scene) -> Array:
    offsets = moved(transform, matches.points) - other.centres[matches.views]
    return np.einsum("mi,mij->mj", offsets, other.rotations[matches.views])


def assess(transform: Array, matches: Matches, other: Scene) -> Fit:
    seen = _seen(transform, matches, other)
    fitting = np.linalg.norm(other.camera.project(seen) - matches.pixels, axis=1) < INLIER_PX * matches.coarseness
    near = seen[:, 2] < NEAR_M * matches.coarseness
    return Fit(transform, int((fitting & near).sum()), int(near.sum()))


def refine(transform: Array, matches: Matches, other: Scene, view: int) -> Fit:
    """Fits a turn, a shift and two scales about one view. The scale across the road absorbs a wrong focal length."""
    pivot, ahead = other.centres[view], np.r_[other.path.directions[view], 0]
    along = np.outer(ahead, ahead)
    errors = np.linalg.norm(other.camera.project(_seen(transform, matches, other)) - matches.pixels, axis=1)
    close = errors < 4 * INLIER_PX * matches.coarseness
    kept = Matches(matches.points[close], matches.views[close], matches.pixels[close])

    # In the axes of each match's view, the corrected point is linear in the correction.
    rotations, arms = other.rotations[kept.views], moved(transform, kept.points) - pivot
    basis = np.einsum("mij,mk->jmik", rotations, np.c_[arms, np.ones(len(arms))]).reshape(-1, 12)
    at_pivot = np.einsum("mi,mij->jm", pivot - other.centres[kept.views], rotations)

    def correction(values: Array) -> Array:
        """(3, 4), about the pivot."""
        stretch = np.exp(values[6]) * (along + np.exp(values[7]) * (np.eye(3) - along))
        return np.column_stack([cv2.Rodrigues(values[:3])[0] @ stretch, values[3:6]])

    def residuals(values: Array) -> Array:
        seen = at_pivot + (basis @ correction(values).ravel()).reshape(3, -1)
        misses = other.camera.project(seen.T) - kept.pixels
        return np.concatenate([misses.ravel() / (MATCH_NOISE_PX * matches.coarseness), values[6:] / 0.1])

    values = least_squares(
        residuals, np.zeros(8), loss="cauchy", x_scale=[0.01] * 3 + [0.3] * 3 + [0.02] * 2, ftol=1e-4, max_nfev=25
    ).x
    corrected = np.vstack([correction(values), (0, 0, 0, 1)])
    corrected[:3, 3] += pivot - corrected[:3, :3] @ pivot
    return assess(corrected @ transform, matches, other)
