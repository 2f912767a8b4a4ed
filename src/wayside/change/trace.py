"""Following the detector's faintest answers through several views. What stands in one place adds up."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from wayside.change.evidence import Lean, Trace
from wayside.change.thresholds import Thresholds
from wayside.change.views import in_boxes, in_traffic
from wayside.core.arrays import Array, Points3
from wayside.core.digest import AssetShape, Digest, Sighting, Tilt
from wayside.mapping.assets.bearings import Bearings
from wayside.mapping.assets.detect import Detection
from wayside.mapping.assets.find import NEAR_ENOUGH_M
from wayside.mapping.assets.lean import measure_tilt
from wayside.mapping.assets.strip import Strip, strips

WITHIN_M, NEAREST_VIEWS = 45, 6
HEIGHTS = np.linspace(0.15, 0.9, 8)
SHIFTS = np.array(list(product(np.linspace(-1, 1, 9), np.linspace(-1, 1, 7))))  # Across and along, of the search.
LEANS = np.tan(np.radians(list(product(range(-40, 41, 8), range(-30, 31, 15)))))
FLANK_M, AROUND_PX = 0.2, 6
FEWEST_ROWS, FEWEST_VIEWS = 5, 3
SHIFT_COST, LEAN_COST = 0.03, 0.06  # In probability, at the edge of the search and at 45°.


def trace(
    shape: AssetShape, digest: Digest, rivals: list[Sighting], limits: Thresholds, *, is_sign: bool
) -> Trace | None:
    """Tries every place within its doubt, and for a post every lean. `rivals` are other assets' sightings."""
    if not (views := [strip.view for strip in open_strips(shape, digest, limits)[:NEAREST_VIEWS]]):
        return None
    ahead = digest.scene.path.direction_at(digest.scene.path.station(shape.foot)[0])
    axes = np.array([np.r_[ahead[::-1] * (1, -1), 0], np.r_[ahead, 0]])
    shifts = SHIFTS * limits.search * np.sqrt(np.diag(axes[:, :2] @ shape.covariance @ axes[:, :2].T)) @ axes
    leans = LEANS if not is_sign and shape.height < limits.short_pole_m else np.zeros((1, 2))
    shafts = (leans @ axes + (0, 0, 1))[:, None] * (shape.height * HEIGHTS)[:, None]

    def answers(points: Points3) -> Array:
        """Of (..., S, 3) axes. By the root, a faint answer all along one beats a strong one on a part of it."""
        return np.sqrt([answers_at(points, view, digest, rivals, is_sign=is_sign) for view in views]).mean((0, -1))

    scores = answers(shape.foot + shifts[:, None, None] + shafts)
    fair = scores - SHIFT_COST * (SHIFTS**2).sum(1)[:, None] - LEAN_COST * np.linalg.norm(leans, axis=1)
    shift, lean = np.unravel_index(fair.argmax(), fair.shape)
    axis = shape.foot + shifts[shift] + shafts[lean]
    # A wall of sign, or a broad trunk behind it, answers beside it too.
    beside = answers(axis + np.outer((-1, 1), axes[0])[:, None] * (shape.width + FLANK_M)).min()
    found = AssetShape(
        shape.foot + shifts[shift], shape.height, shape.width, shape.covariance, tuple(leans[lean] @ axes[:, :2])
    )
    is_telling = leans[lean].any() and shape.height < limits.traced_lean_m
    tilt = _tilt(found, views, digest, rivals) if is_telling else None
    return Trace(len(views), round(float(scores[shift, lean] - beside), 2), tilt_record(tilt, shape.tilt))


def open_strips(shape: AssetShape, digest: Digest, limits: Thresholds) -> list[Strip]:
    """Those that no traffic covers, nearest first."""
    shown = sorted(strips(shape, digest.scene, WITHIN_M), key=lambda strip: strip.distance)
    return [strip for strip in shown if not in_traffic(strip, digest, limits)]


def _tilt(shape: AssetShape, views: Sequence[int], digest: Digest, rivals: list[Sighting]) -> Tilt | None:
    """From a line through the answers around its axis in each view, however faint they are."""
    detections: list[list[Detection]] = [[] for _ in digest.scene.centres]
    for strip in (each for each in strips(shape, digest.scene, NEAR_ENOUGH_M) if each.view in views):
        answers = strip.read(digest.keyframes[strip.view].maps().either, reach := strip.half_width + AROUND_PX)
        pixels = strip.pixels(reach, answers.shape[1])
        weights = np.sqrt(answers) * ~in_boxes(pixels, strip.view, rivals)
        if len(rows := np.flatnonzero(weights.any(1))) >= FEWEST_ROWS:
            x, y = (pixels[rows, :, 0] * weights[rows]).sum(1) / weights[rows].sum(1), strip.axis[rows, 1]
            bottom_x, top_x = np.polyval(np.polyfit(y, x, 1), y[[0, -1]])
            detections[strip.view].append(Detection((bottom_x, y[0]), (top_x, y[-1]), 2 * strip.half_width, 1))
    if sum(map(len, detections)) < FEWEST_VIEWS:
        return None
    return measure_tilt(shape, Bearings.of(detections, digest.scene, signs=False), digest.keyframes, digest.scene)


def tilt_record(tilt: Tilt | None, before: Tilt | None) -> Lean | None:
    """`before` is its reference's, in the same scene."""
    if not tilt:
        return None
    return Lean(round(tilt.deg, 1), round(tilt.least_deg, 1), round((tilt - before).least_deg, 1) if before else 0)


def answers_at(points: Points3, view: int, digest: Digest, rivals: list[Sighting], *, is_sign: bool) -> Array:
    maps, camera = digest.keyframes[view].maps(), digest.scene.camera
    pixels = camera.project(digest.scene.in_view(view, points))
    x, y = np.moveaxis(((pixels + 0.5) // 2).clip(0, np.array(maps.labels.shape[::-1]) - 1).astype(int), -1, 0)
    own = ~in_boxes(pixels.reshape(len(pixels), -1, 2), view, rivals).reshape(x.shape)
    return (maps.sign if is_sign else maps.either)[y, x] * (own & camera.contains(pixels))
