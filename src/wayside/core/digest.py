"""Everything that later stages need of one stretch of one drive, once the video is gone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from wayside.core.arrays import Array, Boxes
from wayside.core.geodesy import LatLon
from wayside.core.keyframes import Keyframe, Scene
from wayside.core.labels import NO_ASSET, Kind

COMPASS = np.c_[np.cos(angles := np.radians(np.arange(0, 360, 5))), np.sin(angles)]
FEATURES_VERSION = 4  # Descriptors are comparable only within one version. Raise it when the encoder is retrained.


@dataclass(frozen=True)
class Tilt:
    """Against gravity: east and north for each metre up."""

    slope: Array
    covariance: Array

    def __sub__(self, other: Tilt) -> Tilt:
        return Tilt(self.slope - other.slope, self.covariance + other.covariance)

    @property
    def deg(self) -> float:
        return float(np.degrees(np.arctan(np.linalg.norm(self.slope))))

    @property
    def least_deg(self) -> float:
        """The smallest tilt within a standard deviation. That is far wider along the line of sight than across it."""
        spreads = np.sqrt(np.einsum("di,ij,dj->d", COMPASS, self.covariance, COMPASS))
        return float(np.degrees(np.arctan((COMPASS @ self.slope - spreads).max(initial=0))))


@dataclass(frozen=True)
class AssetShape:
    """An upright strip in a scene, facing whoever looks at it."""

    foot: Array  # (3,), the middle of its lower edge.
    height: float
    width: float
    covariance: Array  # (2, 2), of its place on the ground.
    lean: tuple[float, ...] = (0, 0)  # East and north for each metre up. It is 0 unless it clearly leans.
    tilt: Tilt | None = None  # As measured, however slight.

    @classmethod
    def at(cls, spot: Sequence[float]) -> AssetShape:
        """From the `spot` of some evidence."""
        return cls(np.array(spot[:3]), spot[3], spot[4], np.eye(2))

    def axis(self, shares: Array) -> Array:
        """(S, 3) points at these shares of its height."""
        return self.foot + np.outer(shares * self.height, (*self.lean, 1))

    @property
    def middle(self) -> Array:
        return self.foot + np.array([0, 0, self.height / 2])

    @property
    def top_z(self) -> float:
        return float(self.foot[2] + self.height)

    def shared_height(self, other: AssetShape) -> float:
        return float(min(self.top_z, other.top_z) - max(self.foot[2], other.foot[2]))

    def level_with(self, other: AssetShape) -> bool:
        """Whether their heights overlap. It is all that tells two plates on one pole apart."""
        return self.shared_height(other) > 0.3 * min(self.height, other.height)


@dataclass(frozen=True)
class Sighting:
    """One asset as one stretch saw it."""

    kind: Kind
    shape: AssetShape
    views: Array  # (K,) in which it was detected, rising.
    boxes: Boxes  # (K, 4) x0, y0, x1, y1 in the scene camera's pixels.
    strength: float  # From 0 to 1: how surely and how steadily the detector answered.
    looks: dict[str, float] = field(default_factory=dict)  # The chance of each type that it may be of, by its looks.
    names: dict[str, float] = field(default_factory=dict)  # The same for a sign's names.

    @property
    def worth(self) -> float:
        """Its strength, less the chance that it is a trunk, a fence post or the like."""
        return self.strength * (1 - self.looks.get(NO_ASSET, 0))


class MotionCheck(StrEnum):
    """Whether the images of a stretch support the distances in its scene."""

    PASSED = "passed"
    INCONCLUSIVE = "inconclusive"
    UNMEASURED = "unmeasured"  # There is no GPS, and the images give no distance.
    TRACK_TOO_SHORT = "track_too_short"  # At the scale of the GPS track, objects of known size are too small.


@dataclass(frozen=True, eq=False)
class Digest:
    key: str
    keyframes: Sequence[Keyframe]  # Empty once they are freed or lost.
    scene: Scene
    sightings: tuple[Sighting, ...]
    origin: LatLon | None  # Of the scene, where there is GPS.
    metric: bool  # Whether the scene's metres were measured, by GPS or odometry.
    first_frame: int
    frame_along: Array  # Distance along the scene's path of each frame from `first_frame` on.
    lead_in_m: float  # The path up to here belongs to the stretch before.
    is_last: bool
    laser_origin: Array | None = None  # (3,) in the camera's axes, if any view has returns.
    features_version: int = FEATURES_VERSION
    motion_check: MotionCheck = MotionCheck.INCONCLUSIVE
