"""Finding one pass's landmarks in another pass's view, by their descriptors."""

from dataclasses import dataclass

import numpy as np

from wayside.core.arrays import Array, Features, Mask, Pixels, Points3, unit
from wayside.core.camera import Camera
from wayside.core.digest import Digest
from wayside.core.keyframes import Scene, is_moving

ROUND_TRIP_CELLS = 1.6
ROADSIDE_M = 9  # How far ahead of the wider lens the things that matter stand.
SHARED_VIEW_SLACK = 0.2  # In radians.


@dataclass(frozen=True)
class Matches:
    points: Points3  # (M, 3) in the reference's scene.
    views: Array  # (M,) of the other stretch.
    pixels: Pixels  # (M, 2)
    coarseness: float = 1  # So many times less exact, and further off, for a reference with a wider lens.

    @classmethod
    def joined(cls, parts: list[Matches]) -> Matches:
        points, views, pixels = (
            np.concatenate([getattr(each, name) for each in parts]) for name in ("points", "views", "pixels")
        )
        return cls(points, views, pixels, parts[0].coarseness)


def cells_of(pixels: Pixels, features: Features, camera: Camera) -> Array:
    """Pixels to fractional columns and rows of the feature grid."""
    return (pixels + 0.5) / (camera.width, camera.height) * features.shape[1::-1] - 0.5


def features_at(features: Features, cells: Array) -> Array:
    """(h, w, C) sampled at (..., 2) columns and rows."""
    last = np.array(features.shape[1::-1]) - 1
    shares, before = np.modf(cells.clip(0, last).astype(np.float32))
    (left, top), (right, bottom) = (np.moveaxis(np.minimum(before + step, last).astype(int), -1, 0) for step in (0, 1))
    upper, lower = (
        features[row, left] + shares[..., :1] * (features[row, right] - features[row, left]) for row in (top, bottom)
    )
    return upper + shares[..., 1:] * (lower - upper)


def cell_centres(grid: tuple[int, ...], camera: Camera) -> Pixels:
    """(h, w, 2) for a feature grid of (h, w)."""
    cells = np.dstack(np.meshgrid(np.arange(grid[1]), np.arange(grid[0])))
    return (cells + 0.5) / grid[::-1] * (camera.width, camera.height) - 0.5


def _could_see(camera: Camera, points: Points3) -> Mask:
    """`points` are in its axes. From another lane, near things lie in a somewhat different direction."""
    return (points[:, 2] > 0) & camera.contains(camera.project(points), -SHARED_VIEW_SLACK * camera.focal)


def _alike_in_scale(scene: Scene, view: int, focal: float) -> int:
    """The view that shows the roadside as large as a lens of this focal length does from `view`."""
    zoom = scene.camera.focal / focal
    back_m = ROADSIDE_M * (zoom - 1 if zoom > 1 else 1 - 1 / zoom)
    return int(np.abs(scene.path.along - scene.path.along[view] + back_m).argmin())


def match_views(reference: Digest, abreast: int, other: Digest, other_view: int) -> Matches:
    """Mutual nearest features, within what both cameras cover. The reference's view `abreast` is at the same place."""
    scene, camera = reference.scene, other.scene.camera
    view, into_other = _alike_in_scale(scene, abreast, camera.focal), scene.mount.T @ other.scene.mount
    ours, theirs = reference.keyframes[view].features(), other.keyframes[other_view].features()
    points = scene.landmarks_of(view)
    points = points[_could_see(camera, scene.in_view(abreast, points) @ into_other)]
    cells = cells_of(scene.camera.project(scene.in_view(view, points)), ours, scene.camera)
    finer = max(scene.camera.focal / camera.focal, 1) ** 0.5  # So many of our cells still span one of theirs.
    _, one_per_cell = np.unique(np.rint(cells / finer) @ (ours.shape[0] + 2, 1), return_index=True)
    points, cells = points[one_per_cell], cells[one_per_cell]

    rows, columns, width = theirs.shape
    rays = camera.rays(cell_centres((rows, columns), camera)).reshape(-1, 3) @ into_other.T @ scene.rotations[abreast].T
    shared = np.any(
        [
            _could_see(scene.camera, scene.in_view(view, scene.centres[abreast] + depth * rays))
            for depth in (ROADSIDE_M, 8 * ROADSIDE_M)
        ],
        axis=0,
    )
    likeness = unit(features_at(ours, cells)) @ theirs.reshape(-1, width).T
    best = (likeness - np.float32(2) * ~shared).argmax(1)
    back = (theirs.reshape(-1, width)[best] @ ours.reshape(-1, width).T).argmax(1)
    missed_by = np.linalg.norm(np.c_[back % ours.shape[1], back // ours.shape[1]] - cells, axis=1)
    mutual = missed_by < ROUND_TRIP_CELLS * finer
    peaks = _peaks(likeness[mutual].reshape(-1, rows, columns), best[mutual] % columns, best[mutual] // columns)
    pixels = (peaks + 0.5) / (columns, rows) * (camera.width, camera.height) - 0.5
    x, y = (pixels // 2).astype(int).clip(0, (camera.width // 2 - 1, camera.height // 2 - 1)).T
    static = ~is_moving(other.keyframes[other_view].maps().labels[y, x])
    coarseness = max(camera.focal / scene.camera.focal, 1) ** 0.5
    return Matches(points[mutual][static], np.full(static.sum(), other_view), pixels[static], coarseness)


def _peaks(maps: Array, x: Array, y: Array) -> Array:
    """Each map's peak to a fraction of a cell, from a parabola through its neighbours."""
    index, last = np.arange(len(maps)), np.array(maps.shape[1:])[:, None] - 1
    centre = maps[index, y, x]
    shifts = []
    for dx, dy in ((1, 0), (0, 1)):
        mirrored = (last - np.abs(last - np.abs([y + side * dy, x + side * dx])) for side in (-1, 1))
        before, after = (maps[index, row, column] for row, column in mirrored)
        shifts.append(np.clip((after - before) / np.maximum(2 * (2 * centre - before - after), 1e-6), -0.5, 0.5))
    return np.c_[x + shifts[0], y + shifts[1]]
