"""From tracked corners to a scene: the lens, the camera's path, and landmarks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wayside.core.arrays import Array, Mask, unit
from wayside.core.camera import Camera
from wayside.core.keyframes import Scene, Tracks
from wayside.core.path import RoadPath
from wayside.mapping.bundle import NO_UPRIGHTS, Bundle, adjust
from wayside.mapping.gravity import Uprights, righting
from wayside.mapping.odometry import guess_path
from wayside.mapping.road_surface import DEFAULT_CAMERA_HEIGHT_M, get_focal_ratio, is_mostly_measured
from wayside.mapping.scale import camera_height, ranged_nearness
from wayside.mapping.turns import measure_heading_range

USUAL_FIELD_OF_VIEW_DEG = 80
# How far the logarithm of the focal length may stray, and the turn that it takes: with none, any focal length fits.
# Against GPS, a car's own weaving is enough.
FOCAL_WITH_GPS, FOCAL_WITHOUT = (0.3, np.radians(0.8)), (0.05, np.radians(15))
ROAD_ASIDE_M = 4
WORST_ERROR_PX = 3.0
FIXED = 1e-5
ROUGH_CORNERS = 120  # In each view. The first adjustment only has to come near, so it leaves out the rest.


def reconstruct(
    tracks: Tracks,
    on_ground: Mask,
    places: Array,
    time_s: Array,
    camera: Camera,
    *,
    known_focal: bool,
    known_distortion: bool = False,
    spacing_m: float,
    road_steps: Array | None = None,
    returns: Sequence[Array] = (),
    uprights: Uprights = NO_UPRIGHTS,
) -> Scene:
    """`on_ground` flags the rows of `tracks` on the road; `places` (N, 2) are NaN where there is no GPS.

    `returns` are a laser's, by view. `road_steps` (N - 1,) are the distances by `RoadOdometer`, or NaN.
    """
    road_steps = np.full(len(places) - 1, np.nan) if road_steps is None else road_steps
    steps_m = np.nan_to_num(road_steps * DEFAULT_CAMERA_HEIGHT_M * get_focal_ratio(camera), nan=spacing_m)
    moving = ~_stuck_to_camera(tracks, camera)
    ground = np.bincount(tracks.corner[moving], on_ground[moving]) > 1
    tracks = tracks.where(moving)
    followed = np.sum(np.bincount(tracks.corner)[tracks.corner] > 1) // len(places)
    few = tracks.where(tracks.corner % max(followed // ROUGH_CORNERS, 1) == 0)
    rough = Bundle.start(few, camera, *guess_path(tracks, camera, len(places), places, steps_m))
    bending = FIXED if known_distortion else 0.1
    rough = adjust(rough, places, time_s, camera, (FIXED, bending), 12)
    bundle = Bundle.start(tracks, rough.camera, rough.rotations, rough.centres, rough.travel)
    lens = camera if known_focal else _lens_for(camera, bundle.camera.distortion)
    bundle = replace(bundle, camera=replace(bundle.camera, focal=lens.focal), uprights=uprights)
    turn = righting(uprights, bundle.camera, bundle.rotations, bundle.travel)
    bundle = replace(bundle, rotations=turn @ bundle.rotations, centres=bundle.centres @ turn.T).triangulated()
    bundle = replace(bundle, ranged=ranged_nearness(bundle.first, returns, bundle.camera))
    has_places, has_ranges = np.isfinite(places[:, 0]).sum() >= 2, np.isfinite(bundle.ranged).any()
    if has_ranges and not has_places:
        bundle = replace(bundle, centres=bundle.centres * np.nanmedian(bundle.nearness / bundle.ranged)).triangulated()
    turned = np.ptp(np.unwrap(np.arctan2(*bundle.rotations[:, :2, 2].T)))
    if has_places:  # Only a turn that the track has too can be compared with it.
        turned = min(turned, measure_heading_range(places))
    spread, telling_turn = FOCAL_WITH_GPS if has_places else FOCAL_WITHOUT
    free = spread * min(turned / telling_turn, 1) ** 2 + FIXED
    bundle = adjust(bundle, places, time_s, lens, (FIXED if known_focal else free, bending), 20)
    scene = _scene(bundle, ground[np.bincount(tracks.corner) > 1])
    if has_ranges:
        return replace(scene, ground_m=camera_height(scene, returns))
    return scene if has_places else scale_to_default_height(scene, _estimate_camera_height(scene, road_steps))


def _stuck_to_camera(tracks: Tracks, camera: Camera) -> Array:
    """Rows of corners that hold their pixel far from the picture's middle: the bonnet, or burnt-in text."""
    _, first, index, counts = np.unique(tracks.corner, return_index=True, return_inverse=True, return_counts=True)
    drift = np.bincount(index, np.linalg.norm(tracks.pixel - tracks.pixel[first][index], axis=1)) / np.maximum(
        counts - 1, 1
    )
    outlying = np.linalg.norm(tracks.pixel[first] - (camera.cx, camera.cy), axis=1) > 0.3 * camera.half_diagonal
    return ((drift < 0.8) & outlying)[index]


def _lens_for(camera: Camera, distortion: float) -> Camera:
    """A lens that bends lines this much is a wide one. An equidistant lens has k of about -(corner angle)² / 3."""
    widest = camera.half_diagonal / np.sqrt(max(-3 * distortion, 1e-6))
    return replace(camera, focal=float(min(camera.focal, widest)), distortion=distortion)


def _scene(bundle: Bundle, on_ground: Mask) -> Scene:
    later, first = bundle.later, bundle.first
    fitting = bundle.errors_px() < WORST_ERROR_PX * np.sqrt(later.view - first.view[later.corner])
    angles = np.linalg.norm(unit(bundle.rays(later)) - unit(bundle.rays(first))[later.corner], axis=1)
    last, parallax_px = first.view.copy(), np.zeros(len(first.view))
    np.maximum.at(last, later.corner[fitting], later.view[fitting])
    np.maximum.at(parallax_px, later.corner[fitting], angles[fitting] * bundle.camera.focal)
    sound = (bundle.per_landmark(~fitting) <= bundle.per_landmark(fitting) / 3) & (bundle.nearness > -0.002)
    sound &= (parallax_px > 5) | (last - first.view >= 3)
    points = bundle.points()
    path, road = RoadPath(bundle.centres), points[sound & on_ground & (parallax_px > 10)]
    along, offset = path.locate(road)
    drops = (np.interp(along, path.along, bundle.centres[:, 2]) - road[:, 2])[
        (along < path.length) & (np.abs(offset) < ROAD_ASIDE_M)
    ]
    ground_m = float(np.median(drops)) if len(drops) >= 20 and 0.3 < np.median(drops) < 6 else DEFAULT_CAMERA_HEIGHT_M
    return Scene(
        bundle.camera, bundle.rotations, bundle.centres, points[sound], np.c_[first.view, last][sound], ground_m
    )


def _estimate_camera_height(scene: Scene, road_steps: Array) -> float:
    """Return the camera's height in the arbitrary units of a scene without GPS."""
    if is_mostly_measured(road_steps):
        measured = np.isfinite(road_steps)
        return float(np.diff(scene.path.along)[measured].sum() / road_steps[measured].sum()) / get_focal_ratio(
            scene.camera
        )
    # Corners on bare asphalt are unreliable, so their height is limited to near what the keyframe spacing implies.
    return float(np.clip(scene.ground_m, DEFAULT_CAMERA_HEIGHT_M / 1.2, DEFAULT_CAMERA_HEIGHT_M / 0.4))


def scale_to_default_height(scene: Scene, camera_height: float) -> Scene:
    """Scale `scene` so that `camera_height` becomes the default. The result serves for thresholds, never for output."""
    scale = DEFAULT_CAMERA_HEIGHT_M / max(camera_height, 1e-3)
    return replace(
        scene, centres=scene.centres * scale, landmarks=scene.landmarks * scale, ground_m=DEFAULT_CAMERA_HEIGHT_M
    )
