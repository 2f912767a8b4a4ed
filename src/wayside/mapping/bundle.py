"""Bundle adjustment of one stretch, held by GPS, by gravity and by how a car moves."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from wayside.core.arrays import Array, Points3, Rotations
from wayside.core.camera import Camera
from wayside.core.keyframes import Tracks
from wayside.core.solver import Factor, differences, minimise, prior
from wayside.mapping.gravity import USUAL_GRADE, USUAL_ROLL, Uprights

PIXEL_NOISE = 1.2
GPS_NOISE_M = 1.0
RANGE_NOISE = 0.03
FURTHEST_M = 400
NO_UPRIGHTS = Uprights.of([])


@dataclass(frozen=True)
class Bundle:
    """A landmark is its first pixel and an inverse depth: that is how a tracked corner is defined."""

    camera: Camera
    rotations: Rotations  # (N, 3, 3)
    centres: Points3  # (N, 3)
    travel: Array  # The direction of travel in the camera's axes.
    first: Tracks  # Row l is landmark l in its first view.
    later: Tracks  # Its other views; `corner` is l.
    nearness: Array  # (L,) inverse depths.
    ranged: Array  # (L,) the same by a laser; NaN where there is none.
    uprights: Uprights = NO_UPRIGHTS

    @classmethod
    def start(cls, tracks: Tracks, camera: Camera, rotations: Rotations, centres: Points3, travel: Array) -> Bundle:
        followed = np.bincount(tracks.corner)[tracks.corner] > 1
        view, pixel = tracks.view[followed], tracks.pixel[followed]
        _, firsts, landmark = np.unique(tracks.corner[followed], return_index=True, return_inverse=True)
        rest = np.setdiff1d(np.arange(len(view)), firsts)
        first, later = (Tracks(view[rows], landmark[rows], pixel[rows]) for rows in (firsts, rest))
        return cls(
            camera, rotations, centres, travel, first, later, np.zeros(len(firsts)), np.full(len(firsts), np.nan)
        ).triangulated()

    def rays(self, tracks: Tracks) -> Array:
        return np.einsum("mij,mj->mi", self.rotations[tracks.view], self.camera.rays(tracks.pixel))

    def baselines(self) -> Array:
        return self.centres[self.later.view] - self.centres[self.first.view[self.later.corner]]

    def triangulated(self) -> Bundle:
        rays = self.rays(self.later)
        turned, moved = np.cross(rays, self.rays(self.first)[self.later.corner]), np.cross(rays, self.baselines())
        products, squares = (self.per_landmark((moved * other).sum(1)) for other in (turned, moved))
        return replace(self, nearness=np.clip(products / np.maximum(squares, 1e-9), 1 / FURTHEST_M, 0.5))

    def per_landmark(self, values: Array) -> Array:
        return np.bincount(self.later.corner, values, len(self.nearness))

    def errors_px(self) -> Array:
        towards = self.rays(self.first)[self.later.corner] - self.nearness[self.later.corner, None] * self.baselines()
        pixels = self.camera.project(np.einsum("mji,mj->mi", self.rotations[self.later.view], towards))
        return np.linalg.norm(pixels - self.later.pixel, axis=1)

    def points(self) -> Points3:
        return (
            self.centres[self.first.view] + self.rays(self.first) / np.maximum(self.nearness, 1 / FURTHEST_M)[:, None]
        )


def adjust(
    bundle: Bundle, places: Array, time_s: Array, lens: Camera, lens_spread: tuple[float, float], iterations: int
) -> Bundle:
    """`lens_spread` is how far the log of the focal length, and the distortion, may stray from those of `lens`."""
    count = len(bundle.centres)
    poses = np.arange(6 * count).reshape(count, 6)  # A small turn in the world's axes, then the centre.
    optics, travel = 6 * count + np.arange(2), 6 * count + 2 + np.arange(2)
    depths = 6 * count + 4 + np.arange(len(bundle.nearness))
    ranged = np.isfinite(bundle.ranged)
    state = np.r_[
        np.c_[np.zeros((count, 3)), bundle.centres].ravel(),
        np.log(bundle.camera.focal), bundle.camera.distortion,
        np.zeros(2),
        bundle.nearness,
    ]  # fmt: skip
    factors = [
        _reprojection(bundle, poses, optics, depths),
        prior(optics[None], np.array([np.log(lens.focal), lens.distortion]), np.array(lens_spread)),
        prior(depths[:, None], 0.03, 0.3),
        prior(depths[ranged, None], bundle.ranged[ranged, None], RANGE_NOISE * bundle.ranged[ranged, None], 2.0),
        prior(travel[None], 0, 0.1),
        *_driving(bundle, poses, travel, time_s),
        _plumbing(bundle, poses),
        *_anchoring(bundle, poses, places),
    ]
    state = minimise(state, factors, 6 * count + 4, iterations)
    return replace(
        bundle,
        camera=replace(bundle.camera, focal=float(np.exp(state[optics[0]])), distortion=float(state[optics[1]])),
        rotations=Rotation.from_quat(np.c_[state[poses[:, :3]] / 2, np.ones(count)]).as_matrix() @ bundle.rotations,
        centres=state[poses[:, 3:]],
        travel=bundle.travel + np.r_[state[travel], 0],
        nearness=state[depths],
    )


def _cross(a: Array, b: Array) -> Array:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def _turned(turns: Array, vectors: Array) -> Array:
    """Vectors (3, M) rotated by the quaternions (turn / 2, 1), which need no trigonometry."""
    once = _cross(turns, vectors)
    return vectors + (once + _cross(turns, once) / 2) / (1 + (turns**2).sum(0) / 4)


def _reprojection(bundle: Bundle, poses: Array, optics: Array, depths: Array) -> Factor:
    later = bundle.later
    anchor, first_pixels = bundle.first.view[later.corner], bundle.first.pixel[later.corner]
    leaving, arriving = (
        np.ascontiguousarray(bundle.rotations[views].transpose(1, 2, 0)) for views in (anchor, later.view)
    )
    first_pixels, seen = np.asfortranarray(first_pixels), np.ascontiguousarray(later.pixel.T)
    noise = PIXEL_NOISE * np.sqrt(later.view - anchor)  # A tracked corner slides as it grows.

    def lens(values: Array) -> Camera:
        return replace(bundle.camera, focal=np.exp(values[12, 0]), distortion=values[13, 0])

    def ray(values: Array) -> Array:
        return _turned(values[:3], (leaving * lens(values).rays(first_pixels).T).sum(1))

    def in_view(values: Array, towards: Array) -> Array:
        return (arriving * _turned(-values[6:9], towards)[:, None]).sum(0)

    def misses(camera: Camera, points: Array) -> Array:
        return (camera.project(points.T).T - seen) / noise

    def residuals(values: Array) -> Array:
        return misses(lens(values), in_view(values, ray(values) - values[14] * (values[9:12] - values[3:6])))

    def slopes(values: Array) -> Array:
        """By the chain rule, from how each miss changes with the direction to the landmark in the world's axes."""
        first, baseline = ray(values), values[9:12] - values[3:6]
        towards = first - values[14] * baseline
        by_point = differences(partial(misses, lens(values)), in_view(values, towards)).transpose(0, 2, 1)
        rows = []
        for in_camera, by_lens in zip(by_point, differences(residuals, values, (12, 13)), strict=True):
            slope = _turned(values[6:9], (arriving * in_camera).sum(1))
            leave, arrive = _by_turn(values[:3], _cross(first, slope)), _by_turn(values[6:9], _cross(slope, towards))
            shift, by_depth = values[14] * slope, -(slope * baseline).sum(0, keepdims=True)
            rows.append(np.concatenate([leave, shift, arrive, -shift, by_lens.T, by_depth]).T)
        return np.array(rows)

    unknowns = np.c_[poses[anchor], poses[later.view], np.tile(optics, (len(anchor), 1)), depths[later.corner]]
    return Factor(unknowns, residuals, 1.0, slopes)


def _by_turn(turns: Array, slopes: Array) -> Array:
    """Slopes by a further small rotation, as slopes by the turns of `_turned`."""
    return (slopes - _cross(turns, slopes) / 2) / (1 + (turns**2).sum(0) / 4)


def _driving(bundle: Bundle, poses: Array, travel: Array, time_s: Array) -> list[Factor]:
    """A car goes where it points, and tilts and changes speed gently. This carries it through blind spots."""
    rotations = bundle.rotations.transpose(1, 2, 0)
    elapsed = np.maximum(np.diff(time_s), 1e-3)
    pairs, axes = np.c_[poses[:-1], poses[1:]], (np.array([1, 0, 0]), bundle.travel)

    def sideslip(values: Array) -> Array:
        forward = bundle.travel[:, None] + np.r_[values[12:], np.zeros((1, values.shape[1]))]
        pointing = _turned(values[:3], (rotations[..., :-1] * forward).sum(1))
        pointing += _turned(values[6:9], (rotations[..., 1:] * forward).sum(1))
        step = values[9:12] - values[3:6]
        return (step - pointing / np.linalg.norm(pointing, axis=0) * np.linalg.norm(step, axis=0)) / 0.08

    def acceleration(values: Array) -> Array:
        before, after = (np.linalg.norm(values[at + 3 : at + 6] - values[at : at + 3], axis=0) for at in (0, 3))
        return (after * elapsed[:-1] / elapsed[1:] - before)[None] / (0.1 + 2 * elapsed[:-1] * elapsed[1:])

    def attitude(turns: Array, views: slice = np.s_[:]) -> Array:
        """The roll and the grade."""
        return np.array([_turned(turns, (rotations[..., views] * axis[:, None]).sum(1))[2] for axis in axes])

    def tilting(values: Array) -> Array:
        return (attitude(values[3:], np.s_[1:]) - attitude(values[:3], np.s_[:-1])) / 0.02

    return [
        Factor(np.c_[pairs, np.tile(travel, (len(pairs), 1))], sideslip, 3.0),
        Factor(np.c_[poses[:-2, 3:], poses[1:-1, 3:], poses[2:, 3:]], acceleration, 3.0),
        Factor(np.c_[poses[:-1, :3], poses[1:, :3]], tilting, 3.0),
        Factor(poses[:, :3], lambda turns: attitude(turns) / [[USUAL_ROLL], [USUAL_GRADE]]),
        prior(poses[:1, 5:], 0, 1.0),
    ]


def _plumbing(bundle: Bundle, poses: Array) -> Factor:
    levels = bundle.uprights.levels(bundle.camera, bundle.rotations).T
    return Factor(poses[bundle.uprights.view, :3], lambda turns: _turned(turns, levels)[2:], 1.0)


def _anchoring(bundle: Bundle, poses: Array, places: Array) -> list[Factor]:
    """Pictures alone leave place, heading and scale free."""
    known = np.isfinite(places[:, 0])
    if known.sum() >= 2:
        return [prior(poses[known, 3:5], places[known], GPS_NOISE_M, 5.0)]
    steps = np.linalg.norm(np.diff(bundle.centres, axis=0), axis=1)

    def stride(values: Array) -> Array:
        return (np.linalg.norm(values[3:] - values[:3], axis=0) - steps)[None] / 0.7

    return [
        prior(poses[:1, 2:], np.r_[0, bundle.centres[0]], 0.01),
        Factor(np.c_[poses[:-1, 3:], poses[1:, 3:]], stride),
    ]
