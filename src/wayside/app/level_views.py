"""Level views of an asset: keyframes resampled onto a vertical plane through it, at a scale that is set in metres.

Two passes then show the asset upright and equally large, whatever their lens, mount and lane.
"""

from collections.abc import Sequence
from itertools import product
from math import log
from typing import NamedTuple

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, unit
from wayside.core.digest import AssetShape, Digest
from wayside.core.keyframes import Keyframe, Scene, is_moving
from wayside.mapping.assets.strip import Strip, strips

MIN_SPAN_M, MAX_SPAN_M, SPAN_PER_HEIGHT = 3.0, 10.0, 2.0
MAX_DISTANCE_M = 60
MAX_EARLIER_VIEW_COUNT, MAX_LATER_VIEW_COUNT = 4, 2
MAX_BLURRED_SHARE = 0.15
GRID_STEP_PX = 6
BACKGROUND_BGR = (48, 42, 35)
# The weights of a candidate view's cost.
CROPPED_WEIGHT, DISTANCE_WEIGHT, BLUR_WEIGHT, UNDETECTED_WEIGHT, MISMATCH_WEIGHT = 2.0, 0.8, 4.0, 0.7, 1.5


class Window(NamedTuple):
    """A vertical rectangle in a scene that faces the camera."""

    centre: tuple[float, float, float]
    width_m: float
    height_m: float


class Subject(NamedTuple):
    """An asset in one pass. `view` is the keyframe of its evidence."""

    digest: Digest
    view: int
    shape: AssetShape
    window: Window
    is_present: bool
    is_view_fixed: bool


class Candidate(NamedTuple):
    view: int
    distance_m: float
    cost: float


def compute_span_m(shape: AssetShape) -> float:
    """Return the height in metres that shows `shape` with enough of its surroundings."""
    return float(np.clip(max(SPAN_PER_HEIGHT * shape.height, shape.width), MIN_SPAN_M, MAX_SPAN_M))


def compute_centre(foot: Array, height_m: float, span_m: float) -> tuple[float, float, float]:
    """Return the middle of an asset of `height_m`. The foot of one that exceeds `span_m` stays in view."""
    x, y, z = foot.tolist()
    return x, y, z + min(height_m, 0.8 * span_m) / 2


def select_views(subjects: Sequence[Subject]) -> tuple[Candidate, ...]:
    """Return an unobstructed view of each of `subjects`, from near by and from about the same distance."""

    def compute_cost(candidates: tuple[Candidate, ...]) -> float:
        distances_m = [candidate.distance_m for candidate in candidates]
        mismatch = log(max(distances_m, default=1) / min(distances_m, default=1))
        return sum(candidate.cost for candidate in candidates) + MISMATCH_WEIGHT * mismatch

    return min(product(*map(_list_candidates, subjects)), key=compute_cost)


def _list_candidates(subject: Subject) -> list[Candidate]:
    scene, candidates = subject.digest.scene, []
    for strip in () if subject.is_view_fixed else strips(subject.shape, scene, MAX_DISTANCE_M):
        if -MAX_EARLIER_VIEW_COUNT <= strip.view - subject.view <= MAX_LATER_VIEW_COUNT:
            keyframe, distance_m = subject.digest.keyframes[strip.view], max(strip.distance, 1)
            points = _sample_window(scene, strip.view, subject.window, (9, 7))
            cost = DISTANCE_WEIGHT * log(distance_m) + CROPPED_WEIGHT * (1 - scene.camera.sees(points).mean())
            cost += BLUR_WEIGHT * _measure_blurred_share(keyframe, strip)
            if subject.is_present:
                cost -= UNDETECTED_WEIGHT * strip.read(keyframe.maps().either, 3 * strip.half_width + 2).max(1).mean()
            candidates.append(Candidate(strip.view, distance_m, float(cost)))
    distance_m = float(np.linalg.norm((subject.shape.foot - scene.centres[subject.view])[:2]))
    return candidates or [Candidate(subject.view, max(distance_m, 1), 0)]


def is_blurred(digest: Digest, view: int, shape: AssetShape) -> bool:
    """Return whether the blurring of people and vehicles covers `shape` in keyframe `view`."""
    matches = (strip for strip in strips(shape, digest.scene, MAX_DISTANCE_M) if strip.view == view)
    return any(_measure_blurred_share(digest.keyframes[view], strip) > MAX_BLURRED_SHARE for strip in matches)


def _measure_blurred_share(keyframe: Keyframe, strip: Strip) -> float:
    mask = keyframe.private() if keyframe.packed_private else is_moving(keyframe.maps().labels)
    return float(strip.read(mask, 2 * strip.half_width + 2).mean())


def _sample_window(scene: Scene, view: int, window: Window, size: tuple[int, int]) -> Array:
    """Return (rows, columns, 3) centres of the cells of `window`, in the camera's axes. `size` is (columns, rows)."""
    forward_x, forward_y = unit(np.subtract(window.centre, scene.centres[view])[:2])
    across, down = np.meshgrid(*((np.arange(count) + 0.5) / count - 0.5 for count in size))
    offsets = np.dstack([across * forward_y, -across * forward_x, -down])
    return scene.in_view(view, window.centre + offsets * (window.width_m, window.width_m, window.height_m))


def render_window(
    scene: Scene, view: int, window: Window, size: tuple[int, int], image: Image, *, is_recorded_frame: bool = False
) -> Image:
    """Return `window` at `size`. `image` is keyframe `view`, or the recorded frame that it was made from."""
    camera = scene.camera
    points = _sample_window(scene, view, window, (size[0] // GRID_STEP_PX, size[1] // GRID_STEP_PX))
    pixels = camera.project(points)
    if is_recorded_frame:
        pixels = (camera.in_frame(pixels) + 0.5) * image.shape[1] / camera.width - 0.5
    pixel_map = cv2.resize(pixels.clip(-1e4, 1e4).astype(np.float32), size, interpolation=cv2.INTER_LINEAR)
    return cv2.remap(image, pixel_map, None, cv2.INTER_CUBIC, borderValue=BACKGROUND_BGR)
