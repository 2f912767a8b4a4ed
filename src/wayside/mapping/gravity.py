"""Which way is up: most shafts along a road stand upright, whatever the road and the camera do."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from wayside.core.arrays import Array, Pixels, Rotations, interpolate_rows, unit
from wayside.core.camera import Camera
from wayside.mapping.assets.detect import Detection

END_NOISE_PX = 3
# Sound things lean by a degree or so, and do it in each of some ten views.
PLUMB = 0.05
SENSOR_NOISE = 0.1  # Braking and bends pull it aside for seconds on end.
# For one view. Grade and camber stay alike for some thirty views, over which these come to 7% and 5%.
USUAL_GRADE, USUAL_ROLL = 0.4, 0.3


@dataclass(frozen=True)
class Uprights:
    """Each shaft in each view, and the views in which the camera's own sensors tell which way is down."""

    shaft_view: Array
    ends: Pixels  # (S, 2, 2)
    sensed_view: Array
    down: Array  # In the camera's axes.

    @classmethod
    def of(cls, shafts: list[list[Detection]], down: Array | None = None) -> Uprights:
        """Both are by view. `down` is NaN where it was not sensed."""
        ends = np.reshape([(each.bottom, each.top) for part in shafts for each in part], (-1, 2, 2))
        down = np.zeros((0, 3)) if down is None else down
        sensed = np.flatnonzero(np.isfinite(down[:, 0]))
        return cls(np.repeat(np.arange(len(shafts)), [len(part) for part in shafts]), ends, sensed, down[sensed])

    @property
    def view(self) -> Array:
        return np.r_[self.shaft_view, self.sensed_view, self.sensed_view]

    def levels(self, camera: Camera, rotations: Rotations) -> Array:
        """Directions in the scene that should be level, each over its noise: across a shaft, or across `down`."""
        noise = np.hypot(END_NOISE_PX / np.linalg.norm(self.ends[:, 1] - self.ends[:, 0], axis=1), PLUMB)
        across = unit(np.cross(camera.rays(self.ends[:, 0]), camera.rays(self.ends[:, 1]))) / noise[:, None]
        sensed = (unit(np.cross(self.down, axis)) / SENSOR_NOISE for axis in ((1, 0, 0), (0, 0, 1)))
        return np.einsum("mij,mj->mi", rotations[self.view], np.vstack([across, *sensed]))


def sensed_down(gravity: Array, time_s: Array, camera: Camera) -> Array:
    """(views, 3) in a levelled camera's axes, from a drive's `gravity`. NaN where it has none within a second or so."""
    if not len(gravity):
        return np.full((len(time_s), 3), np.nan)
    down = interpolate_rows(time_s, gravity[:, 0], gravity[:, 1:])
    down[:, :2] = down[:, :2] @ camera.to_frame[:, :2]
    return np.where(np.abs(gravity[:, :1] - time_s).min(0)[:, None] < 1.5, down, np.nan)


def righting(uprights: Uprights, camera: Camera, rotations: Rotations, travel: Array) -> Array:
    """The rotation that stands a whole scene upright. Where it has no shafts, the road is taken to be level."""
    level = np.r_[
        uprights.levels(camera, rotations),
        rotations[:, :, 0] / USUAL_ROLL,
        rotations @ travel / USUAL_GRADE,
    ]
    slopes = least_squares(lambda slopes: level @ np.r_[slopes, 1], np.zeros(2), loss="cauchy").x
    return Rotation.align_vectors([0, 0, 1], np.r_[slopes, 1])[0].as_matrix()
