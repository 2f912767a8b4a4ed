"""What is kept of the frames of one stretch, and the geometry that ties them together."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np

from wayside.core.arrays import Array, Features, Image, Labels, Mask, Pixels, Points3, Rotations, unit
from wayside.core.camera import Camera
from wayside.core.labels import MOVING
from wayside.core.path import RoadPath


def is_moving(labels: Labels) -> Mask:
    # Much faster than `np.isin`. Without `int`, NumPy promotes `labels` to int64 to compare it with an enum member.
    return np.logical_or.reduce([labels == int(label) for label in MOVING])


def without_traffic(features: Features, labels: Labels) -> Array:
    """A grid of features (h, w, C), faded out where `labels`, of any size, show people or vehicles."""
    static = (~is_moving(labels)).astype(np.float32)
    return features * cv2.resize(static, features.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None]


def packed_features(features: Features) -> Array:
    return np.rint(features * 16).astype(np.int8)  # It keeps a cosine of 0.99, and packs into half as many bits.


@dataclass(frozen=True)
class ClassMaps:
    """The network's answer for one view, at half the camera's size."""

    labels: Labels
    pole: Array  # Probabilities.
    sign: Array

    @cached_property
    def either(self) -> Array:
        return np.minimum(self.pole + self.sign, 1)

    def packed(self) -> bytes:
        # Sixteen levels are enough to judge by, and pack ten times smaller.
        levels = [np.rint(probability * 15).astype(np.uint8) for probability in (self.pole, self.sign)]
        return cv2.imencode(".png", np.dstack([self.labels, *levels]))[1].tobytes()


@lru_cache(32)  # Registering and judging come back to the same few views.
def _unpacked_maps(packed: bytes) -> ClassMaps:
    labels, pole, sign = cv2.split(cv2.imdecode(np.frombuffer(packed, np.uint8), cv2.IMREAD_COLOR))
    return ClassMaps(labels, pole / np.float32(15), sign / np.float32(15))


@lru_cache(32)
def _decode_grey(jpeg: bytes) -> Image:
    return cv2.cvtColor(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2GRAY)


@dataclass(frozen=True)
class Keyframe:
    """One sampled frame."""

    frame: int  # In the source file, as is the time.
    time_s: float
    source_file: str
    source_size: tuple[int, int]
    jpeg: bytes  # At the camera's size, with people and vehicles blurred.
    packed_maps: bytes
    packed_features: Array  # (h, w, 64) int8
    packed_returns: Array = field(default_factory=lambda: np.zeros((0, 3), np.int16))  # Centimetres.
    packed_private: bytes = b""  # A PNG of what is blurred. Older digests lack it.

    def picture(self) -> Image:
        return cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR)

    def get_grey_image(self) -> Image:
        """The result is cached, and must not be modified."""
        return _decode_grey(self.jpeg)

    def maps(self) -> ClassMaps:
        return _unpacked_maps(self.packed_maps)

    def private(self) -> Mask:
        return cv2.imdecode(np.frombuffer(self.packed_private, np.uint8), cv2.IMREAD_GRAYSCALE) > 0

    def features(self) -> Features:
        return unit(self.packed_features.astype(np.float32, order="C"))

    def returns(self) -> Points3:
        """(M, 3) of the laser's points in the camera's axes, if there is one."""
        return self.packed_returns / 100


@dataclass(frozen=True)
class Tracks:
    """Corners followed from view to view: a row for each corner in each view, in the order of the views."""

    view: Array  # (M,)
    corner: Array  # (M,)
    pixel: Array  # (M, 2)

    def where(self, rows: Array) -> Tracks:
        return Tracks(self.view[rows], self.corner[rows], self.pixel[rows])


@dataclass(frozen=True)
class Scene:
    """Poses and landmarks in metres, z up. With GPS, x is east and y north; without, the metres are a guess."""

    camera: Camera
    rotations: Rotations  # (N, 3, 3), camera to world.
    centres: Points3  # (N, 3)
    landmarks: Points3  # (L, 3)
    seen_in: Array  # (L, 2), the first and the last view of each landmark.
    ground_m: float  # How far the road lies below the camera.

    @cached_property
    def path(self) -> RoadPath:
        return RoadPath(self.centres)

    def in_view(self, view: int, points: Points3) -> Array:
        """World points (..., 3) in one view's camera axes."""
        return (points - self.centres[view]) @ self.rotations[view]

    @cached_property
    def mount(self) -> Array:
        """The rotation from the camera's axes to the car's, which are right, down and forward too."""
        steps = np.einsum("ni,nij->nj", np.diff(self.centres, axis=0), self.rotations[1:] + self.rotations[:-1])
        forward = unit(np.median(unit(steps), axis=0))
        right = unit(np.cross(-np.median(self.rotations[:, 2], axis=0), forward))
        return np.array([right, np.cross(forward, right), forward])

    def headings(self, pixels: Pixels) -> Array:
        """(..., 2) radians to the right of the direction of travel, and below it."""
        right, down, forward = np.moveaxis(self.camera.rays(pixels) @ self.mount.T, -1, 0)
        return np.stack([np.arctan2(right, forward), np.arctan2(down, np.hypot(right, forward))], axis=-1)

    @cached_property
    def breaks(self) -> Array:
        """Where along the path little but the skyline was followed into the next view, so that the step is a guess."""
        steps = np.arange(len(self.centres) - 1)[:, None]
        followed = ((self.seen_in[:, 0] <= steps) & (steps < self.seen_in[:, 1])).sum(1)
        return self.path.along[1:][followed < 0.15 * np.median(followed)]

    def landmarks_of(self, view: int) -> Array:
        return self.landmarks[(self.seen_in[:, 0] <= view) & (view <= self.seen_in[:, 1])]
