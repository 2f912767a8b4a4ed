"""Checks that a drive's distances are supported by its images.

A time-lapse that is paired with a log at normal speed gets too short a track, which shrinks the whole scene. The camera
then seems to be as low as on a bumper, but unlike there, vehicles and posts are too small as well.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from wayside.core.arrays import Labels
from wayside.core.camera import Camera
from wayside.core.digest import MotionCheck, Sighting
from wayside.core.errors import FootageError
from wayside.core.keyframes import Scene
from wayside.core.labels import AssetType, Label
from wayside.inputs.footage import Footage
from wayside.mapping.assets.find import ground_z
from wayside.mapping.levelling import levelled
from wayside.mapping.observe import Observed
from wayside.mapping.odometry import estimate_relative_pose, find_consistent_direction
from wayside.mapping.reconstruct import scale_to_default_height
from wayside.mapping.road_surface import (
    DEFAULT_CAMERA_HEIGHT_M,
    RoadOdometer,
    RoadView,
    get_focal_ratio,
    is_mostly_measured,
)
from wayside.mapping.sampling import SPREAD_PER_M
from wayside.mapping.stretches import Stretch

# `measure_camera_height` reads one window of frames, spaced by the track, since small shifts are overestimated.
WINDOW_FRAME_COUNT, WINDOW_STEP_M = 48, 0.6
DIRECTION_KEYFRAME_COUNT = 20
MIN_TYPICAL_HEIGHT_M = 0.9  # A camera from this height up needs no further check.
# Lower limits of the median height. Each is about 0.6 of a small specimen's, which allows for a wrong focal length.
MIN_DELINEATOR_HEIGHT_M, MIN_VEHICLE_HEIGHT_M, MIN_LAMP_HEIGHT_M = 0.55, 0.85, 3.0
MIN_VEHICLE_VIEW_COUNT, MIN_ASSET_COUNT = 6, 2
MIN_DEPRESSION = 0.04  # Tangent of the angle below the horizon. Above it, pitch errors dominate a vehicle's height.
MIN_RELATIVE_HEIGHT = 0.5  # In camera heights. A lower region is a fragment, or a part of the bonnet.
MIN_PARALLAX_SHARE = 0.5  # Of the parallax that near scenery shows between keyframes.
MIN_FAILED_SHARE = 0.25


def check_visual_motion(observed: Observed, scene: Scene, spacing_m: float) -> MotionCheck:
    """Check that the road surface or the parallax gives a scale to a stretch without GPS."""
    if not len(scene.landmarks):
        return MotionCheck.INCONCLUSIVE
    has_parallax = np.median(observed.parallax) >= MIN_PARALLAX_SHARE * SPREAD_PER_M * spacing_m
    return MotionCheck.PASSED if has_parallax or is_mostly_measured(observed.road_steps) else MotionCheck.UNMEASURED


def check_track_scale(
    footage: Footage,
    stretch: Stretch,
    observed: Observed,
    scene: Scene,
    extract_sightings: Callable[[Scene], Sequence[Sighting]],
) -> MotionCheck:
    """Check that the scale that GPS gave to `scene` is not far too small."""
    # The default stands in where the road has too few landmarks. Of two estimates, the higher counts.
    height_m = np.nan if scene.ground_m == DEFAULT_CAMERA_HEIGHT_M else scene.ground_m
    if not height_m >= MIN_TYPICAL_HEIGHT_M:
        height_m = float(np.fmax(height_m, measure_camera_height(footage, stretch, observed, scene.camera)))
    if np.isnan(height_m):
        return MotionCheck.INCONCLUSIVE
    if height_m >= MIN_TYPICAL_HEIGHT_M:
        return MotionCheck.PASSED
    # At the track's scale, posts may be below the detector's size limits.
    enlarged = scale_to_default_height(scene, height_m)
    label_maps = (keyframe.maps().labels for keyframe in observed.keyframes)
    vehicle_heights = [height for labels in label_maps for height in measure_vehicle_heights(labels, scene)]
    return check_object_sizes(height_m, vehicle_heights, extract_sightings(enlarged), enlarged)


def check_object_sizes(
    camera_height_m: float, vehicle_heights: Sequence[float], sightings: Sequence[Sighting], scene: Scene
) -> MotionCheck:
    """Compare the most uniform class of objects in view with its minimum height, for a camera at `camera_height_m`.

    `vehicle_heights` are in camera heights. `sightings` are in the units of `scene`.
    """

    def get_asset_heights(asset_type: AssetType) -> list[float]:
        shapes = [sighting.shape for sighting in sightings if sighting.looks.get(asset_type, 0) > 0.5]
        # The foot may be occluded, or lie below the road.
        return [max(shape.height, shape.top_z - ground_z(shape, scene)) / scene.ground_m for shape in shapes]

    for heights, min_count, min_height_m in (
        (get_asset_heights(AssetType.DELINEATOR), MIN_ASSET_COUNT, MIN_DELINEATOR_HEIGHT_M),
        (vehicle_heights, MIN_VEHICLE_VIEW_COUNT, MIN_VEHICLE_HEIGHT_M),
        (get_asset_heights(AssetType.LAMP), MIN_ASSET_COUNT, MIN_LAMP_HEIGHT_M),
    ):
        if len(heights) >= min_count:
            is_too_small = np.median(heights) * camera_height_m < min_height_m
            return MotionCheck.TRACK_TOO_SHORT if is_too_small else MotionCheck.PASSED
    return MotionCheck.INCONCLUSIVE


def measure_vehicle_heights(labels: Labels, scene: Scene) -> Iterator[float]:
    """Yield the height, in camera heights, of each vehicle that is wholly in view and stands on the ground."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats((labels == Label.VEHICLE).view(np.uint8))
    for left, top, width, height, _ in boxes[1:]:
        right, bottom = left + width, top + height
        if min(left, top) == 0 or right == labels.shape[1] or bottom == labels.shape[0]:
            continue
        rays = scene.camera.rays(2.0 * np.array([[left + width / 2, row] for row in (top, bottom)])) @ scene.mount.T
        top_depression, bottom_depression = rays[:, 1] / rays[:, 2]
        is_on_ground = bottom_depression >= MIN_DEPRESSION and (labels[bottom, left:right] == Label.GROUND).mean() > 0.5
        if is_on_ground and (relative_height := 1 - top_depression / bottom_depression) >= MIN_RELATIVE_HEIGHT:
            yield float(relative_height)


def measure_camera_height(footage: Footage, stretch: Stretch, observed: Observed, camera: Camera) -> float:
    """Return the height at which `camera` sees the road move as far as the GPS track does, or NaN."""
    first_view = len(observed.frames) // 3
    views = range(max(first_view - DIRECTION_KEYFRAME_COUNT // 2, 0), len(observed.frames) - 1)
    direction = find_consistent_direction(
        [estimate_relative_pose(observed.tracks, camera, view) for view in views[:DIRECTION_KEYFRAME_COUNT]]
    )
    if direction is None:
        return np.nan
    start = int(observed.frames[first_view])
    track_steps_m = np.linalg.norm(np.diff(stretch.places[start - stretch.lead_in :], axis=0), axis=1)
    _, offsets = np.unique(np.r_[0, np.nancumsum(track_steps_m)] // WINDOW_STEP_M, return_index=True)
    indices = start + offsets[:WINDOW_FRAME_COUNT]
    odometer = RoadOdometer(min_interval_s=1e-6)
    for frame in footage.frames(start, int(indices[-1]) + 1, set(indices.tolist())):
        labels = observed.keyframes[int(np.abs(observed.frames - frame.index).argmin())].maps().labels
        odometer.view = RoadView.from_direction(camera, direction, labels == Label.GROUND)
        odometer.add_frame(levelled(frame.picture((camera.width, camera.height)), camera), frame.time_s)
    track_steps_m = np.linalg.norm(np.diff(stretch.places[indices - stretch.lead_in], axis=0), axis=1)
    heights_m = track_steps_m / odometer.get_distances(footage.time_s[indices]) / get_focal_ratio(camera)
    return float(np.nanmedian(heights_m)) if is_mostly_measured(heights_m) else np.nan


def get_motion_error(path: Path, checks: Sequence[MotionCheck]) -> FootageError | None:
    """Return the error that excludes the drive at `path`, if more of its stretches fail a check than pass."""
    counts = Counter(checks)

    def is_prevalent(failure: MotionCheck) -> bool:
        return counts[failure] > counts[MotionCheck.PASSED] and counts[failure] >= MIN_FAILED_SHARE * len(checks)

    if is_prevalent(MotionCheck.TRACK_TOO_SHORT):
        cause = (
            "moves much faster than its GPS track, as a time-lapse does: at the track's scale, the camera is under "
            f"{MIN_TYPICAL_HEIGHT_M} m high and vehicles or posts are about half their real size or less"
        )
        remedy = "Give the recording at normal speed with its own log, or audit it without the log."
        return FootageError(path, cause, remedy)
    if is_prevalent(MotionCheck.UNMEASURED):
        cause = "has no GPS, and its motion cannot be measured: the road and the roadside show too little texture"
        return FootageError(path, cause, "Give its GPS log with --gps, or record it again in sharper video.")
    return None
