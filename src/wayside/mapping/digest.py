"""Stage 1: one stretch of one drive to its digest. It depends on nothing but its arguments."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wayside.core.digest import Digest, MotionCheck, Sighting
from wayside.core.keyframes import Scene
from wayside.core.settings import Device, Settings
from wayside.inputs.footage import Drive
from wayside.mapping.assets.find import find_assets
from wayside.mapping.assets.identify import identified
from wayside.mapping.gravity import Uprights, sensed_down
from wayside.mapping.lens import Lens, fit_lens_to_height, measure_lens
from wayside.mapping.motion_check import check_track_scale, check_visual_motion, measure_camera_height
from wayside.mapping.observe import observe
from wayside.mapping.reconstruct import reconstruct
from wayside.mapping.sampling import has_near_scenery
from wayside.mapping.stretches import Stretch
from wayside.mapping.turns import is_straight_track
from wayside.models.weight_files import hash_weights
from wayside.segmentation.network import Network

METHOD_VERSION = 8  # Raise it when the same frames would be digested differently.


@dataclass(frozen=True)
class Order:
    """All that a worker needs to digest one stretch."""

    key: str
    drive: Drive
    stretch: Stretch
    settings: Settings
    taught: Path | None
    lens: Lens | None = None  # It takes a look at the drive, so it is added only to orders that are carried out.

    @property
    def frames(self) -> int:
        return self.stretch.stop - self.stretch.lead_in

    @property
    def keyframes(self) -> float:
        """About how many."""
        return min(
            (self.stretch.lead_in_m + self.stretch.length_m) / self.stretch.spacing_m(self.settings), self.frames
        )

    @property
    def network(self) -> tuple[Path | None, Device, Path | None]:
        """The arguments of its `Network`."""
        return self.settings.weights, self.settings.device, self.taught


def map_stretch(
    order: Order, network: Network, on_frame: Callable[[int], None], turn: AbstractContextManager[object] | None = None
) -> Digest:
    """It reads the footage only when it has its `turn`."""
    drive, stretch, settings = order.drive, order.stretch, order.settings
    lens, spacing_m = order.lens or measure_lens(drive, [stretch], settings), stretch.spacing_m(settings)
    # Read the frames, follow corners through them, and segment the keyframes.
    with turn or nullcontext():
        seen = observe(drive, stretch, lens.camera, network, spacing_m, on_frame)
    # Work out the camera's path, which way is up, and the landmarks.
    places = stretch.places[seen.frames - stretch.lead_in]
    time_s = drive.footage.time_s[seen.frames]
    uprights = Uprights.of([each.shafts for each in seen.detected], sensed_down(drive.gravity, time_s, lens.camera))
    if not lens.known_focal and is_straight_track(stretch.places):
        lens = fit_lens_to_height(lens, measure_camera_height(drive.footage, stretch, seen, lens.camera))
    # Landmarks give a more precise scale than the road surface does, where there are near ones.
    road_steps = None if has_near_scenery(seen.parallax, spacing_m) else seen.road_steps
    scene = reconstruct(
        seen.tracks, seen.on_ground, places, time_s, lens.camera,
        known_focal=lens.known_focal, known_distortion=lens.known_distortion, spacing_m=spacing_m,
        road_steps=road_steps, returns=[view.returns() for view in seen.keyframes], uprights=uprights,
    )  # fmt: skip

    def extract_sightings(scene: Scene) -> tuple[Sighting, ...]:
        # Track and triangulate the assets.
        sightings = find_assets(seen.sharp, scene, settings.corridor_m, seen.detected)
        # Name the signs, and tell the types of post and pole apart.
        return identified(sightings, seen.sharp, seen.close_ups, scene.camera)

    metric = bool(np.isfinite(places[:, 0]).sum() >= 2)
    scanned = any(len(view.packed_returns) for view in seen.keyframes)
    if scanned:
        motion_check = MotionCheck.PASSED
    elif metric:
        motion_check = check_track_scale(drive.footage, stretch, seen, scene, extract_sightings)
    else:
        motion_check = check_visual_motion(seen, scene, spacing_m)
    laser_origin = drive.calibration.laser_origin if drive.calibration and scanned else None
    frame_along = np.interp(seen.between_keyframes, np.arange(len(seen.frames)), scene.path.along)
    lead_in_m = float(frame_along[stretch.start - stretch.lead_in])
    origin = stretch.origin if metric else None
    return Digest(
        order.key, seen.keyframes, scene, extract_sightings(scene), origin, metric, stretch.lead_in, frame_along,
        lead_in_m, stretch.is_last, laser_origin, motion_check=motion_check,
    )  # fmt: skip


def digest_key(content: str, drive: Drive, stretch: Stretch, settings: Settings, taught: Path | None) -> str:
    """Changes with anything that the digest depends on. `content` holds the drive's fingerprints."""
    frames = stretch.lead_in, stretch.start, stretch.stop
    options = (
        settings.field_of_view_deg,
        settings.spacing_m,
        settings.corridor_m,
        hash_weights(settings.weights),
        taught and taught.name,
    )
    text = repr((METHOD_VERSION, content, drive.footage.files[0].name, frames, stretch.origin, drive.camera, options))
    return hashlib.sha256(text.encode() + stretch.places.tobytes()).hexdigest()[:24]
