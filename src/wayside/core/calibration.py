"""How a laser's points fall into a camera's picture."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from wayside.core.arrays import Array
from wayside.core.camera import Camera
from wayside.core.errors import InputError

NEAREST_M = 0.5
FURTHEST_M = 300
WIDEST_MOUNT_M = 20
FEWEST_POINTS = 30
REMEDY = "Check it against docs/laser.md."


def is_empty(scan: Array) -> bool:
    """Lasers write NaN, infinity or zeros where nothing came back."""
    some = scan[:: max(len(scan) // 4000, 1), :3] if scan.size else np.zeros((0, 3))
    return bool((np.isfinite(some).all(1) & some.any(1)).sum() < FEWEST_POINTS)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The camera's axes are x right, y down, z forward. Lengths are in metres."""

    camera_matrix: Array
    """(3, 3)"""
    laser_to_camera: Array
    """(3, 4) or (4, 4). It takes a point in the laser's axes to the camera's."""
    distortion: tuple[float, ...] = ()
    """OpenCV's k1, k2, p1, p2, k3, k4, k5, k6, or as many as there are; k1 to k4 for a fisheye."""
    fisheye: bool = False
    size: tuple[int, int] | None = None
    """The width and height of the pictures that were calibrated, if others may be given."""
    source: Path | str = "calibration"
    """What messages call it."""

    def __post_init__(self) -> None:
        matrix = self._numbers("camera_matrix", self.camera_matrix, (9,)).reshape(3, 3)
        mount, last_row = np.split(self._numbers("laser_to_camera", self.laser_to_camera, (12, 16)).reshape(-1, 4), [3])
        if not np.allclose(last_row, (0, 0, 0, 1), atol=1e-6):
            raise InputError(self.source, "its laser_to_camera does not end in 0 0 0 1, so may be transposed", REMEDY)
        distortion = self._numbers("distortion", self.distortion, (0, 4) if self.fisheye else (0, 4, 5, 8))
        if min(matrix[0, 0], matrix[1, 1]) <= 0 or not np.allclose(matrix[2], (0, 0, 1)):
            raise InputError(self.source, "its camera_matrix is not fx 0 cx, 0 fy cy, 0 0 1", REMEDY)
        left, stretches, right = np.linalg.svd(mount[:, :3])
        if np.abs(stretches - 1).max() > 0.02 or np.linalg.det(mount[:, :3]) < 0:
            raise InputError(self.source, "its laser_to_camera does not hold a rotation", REMEDY)
        if (gap := np.linalg.norm(mount[:, 3])) > WIDEST_MOUNT_M:
            raise InputError(self.source, f"puts the laser {gap:.0f} m from the camera", "Give the lengths in metres.")
        # Rounded, so that a matrix and a quaternion of one mount label alike.
        rounded_before = np.abs(stretches - 1).max() < 1e-5 and (mount[:, :3].round(6) == mount[:, :3]).all()
        rigid = np.c_[mount[:, :3] if rounded_before else left @ right, mount[:, 3]].round(6)
        mount = np.vstack([rigid, [0, 0, 0, 1]])
        object.__setattr__(self, "camera_matrix", matrix)
        object.__setattr__(self, "laser_to_camera", mount)
        object.__setattr__(self, "distortion", tuple(distortion.tolist()) if distortion.any() or self.fisheye else ())

    def _numbers(self, name: str, values: ArrayLike, counts: tuple[int, ...]) -> Array:
        try:
            numbers = np.array(values, float).ravel()
        except ValueError, TypeError:
            numbers = np.array([np.nan])
        if len(numbers) not in counts or not np.isfinite(numbers).all():
            wanted = " or ".join(str(count) for count in counts if count)
            raise InputError(self.source, f"its {name} is not {wanted} numbers", REMEDY)
        return numbers

    @classmethod
    def from_projection(cls, projection: Array, laser_to_rectified: Array, source: Path | str) -> Calibration:
        """From the (3, 4) matrix of a rectified camera, whose last column holds its place in a stereo rig."""
        rig = cls(projection[:, :3], laser_to_rectified, source=source)
        mount = np.array(laser_to_rectified, float).reshape(-1, 4)
        mount[:3, 3] += np.linalg.solve(rig.camera_matrix, projection[:, 3])
        return replace(rig, laser_to_camera=mount)

    def for_size(self, size: tuple[int, int]) -> Calibration:
        """For pictures that were scaled after the calibration."""
        across, down = np.divide(size, self.size or size)
        if self.size and abs(across / down - 1) > 0.02:
            cause = "is for pictures of {} by {} pixels, not {} by {}".format(*self.size, *size)
            raise InputError(self.source, cause, "Give the calibration of this camera.")
        scaling = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return replace(self, camera_matrix=scaling @ self.camera_matrix, size=size)

    @property
    def laser_origin(self) -> Array:
        return self.laser_to_camera[:3, 3]

    def in_picture(self, scan: Array, size: tuple[int, int]) -> tuple[Array, Array, Array]:
        """The rows of a scan that the camera faces, their points in its axes, and their pixels."""
        with np.errstate(invalid="ignore", over="ignore"):
            points = scan[:, :3].astype(np.float32) @ self.laser_to_camera[:3, :3].T.astype(np.float32)
            x, y, z = points.T
            returned = (x != 0) | (y != 0) | (z != 0)
            rows = np.flatnonzero(
                (z + self.laser_origin[2] > NEAREST_M) & (z < FURTHEST_M) & np.isfinite(x + y) & returned
            )
        points = points.take(rows, 0) + self.laser_origin
        pixels = self._pixels(points[:, :2] / points[:, 2:])
        x, y = np.rint(pixels).T
        inside = np.flatnonzero((x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]))
        return rows[inside], points.take(inside, 0), pixels.take(inside, 0)

    def _pixels(self, rays: Array) -> Array:
        if self.distortion or self.fisheye:
            radii = np.tan(np.linspace(0, 1.5, 300))
            # A lens's polynomial folds back far outside the picture, and would bring points into it again.
            growing = np.diff(self._bent(np.c_[radii, np.zeros_like(radii)])[:, 0], append=-np.inf) > 0
            rays = np.where(np.hypot(*rays.T)[:, None] <= radii[growing.argmin()], self._bent(rays), np.nan)
        return rays @ self.camera_matrix[:2, :2].T + self.camera_matrix[:2, 2]

    def _bent(self, rays: Array) -> Array:
        if self.fisheye:
            return cv2.fisheye.distortPoints(rays[None], np.eye(3), np.array(self.distortion or (0.0,) * 4))[0]
        # cv2.projectPoints would also work out a Jacobian for every point.
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, 0, 0, 0, 0)[:8]
        (x, y), squared = rays.T, (rays**2).sum(1)
        radial = np.polyval((k3, k2, k1, 1), squared) / np.polyval((k6, k5, k4, 1), squared)
        tangential = 2 * (p2 * x + p1 * y)
        return rays * (radial + tangential)[:, None] + np.outer(squared, (p2, p1))

    def camera(self, size: tuple[int, int]) -> Camera:
        """The nearest lens of the kind that the audit works with."""
        (focal, _, cx), (_, _, cy), _ = self.camera_matrix.tolist()
        camera = Camera(*size, focal, cx, cy)
        if not self.distortion and not self.fisheye:
            return camera
        straight = np.linspace(0.05, 3, 200)
        bent = (self._pixels(np.c_[straight, np.zeros_like(straight)])[:, 0] - cx) / focal
        inside = bent * focal < camera.half_diagonal
        squared = (bent[inside] * focal / camera.half_diagonal) ** 2
        return replace(camera, distortion=float(squared @ (bent / straight - 1)[inside] / max(squared @ squared, 1e-9)))

    def misses_the_picture(self) -> InputError:
        remedy = (
            "Check that the scans are in metres, and that it takes them to a camera with x right, y down and z forward."
        )
        return InputError(self.source, "puts no laser point in the picture", remedy)
