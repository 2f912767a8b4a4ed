"""One lens for a whole drive. Turns measure it best, so it is fitted where the drive turns most."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from wayside.core.camera import Camera
from wayside.core.cores import lanes
from wayside.core.path import RoadPath
from wayside.core.settings import Settings
from wayside.inputs.footage import Drive
from wayside.mapping.levelling import filmed, levelled, measure_roll
from wayside.mapping.reconstruct import USUAL_FIELD_OF_VIEW_DEG, reconstruct
from wayside.mapping.road_surface import DEFAULT_CAMERA_HEIGHT_M
from wayside.mapping.sampling import is_due, plan
from wayside.mapping.stretches import Stretch
from wayside.mapping.tracker import Tracker
from wayside.mapping.turns import is_straight_track
from wayside.segmentation.layout import working_size

WINDOWS, WINDOW_M, WINDOW_FRAMES = 3, 150, 200  # The frames are for footage without GPS.
FEWEST_KEYFRAMES, FEWEST_LANDMARKS = 10, 300
MIN_FOCAL_CORRECTION = 1.3


@dataclass(frozen=True)
class Lens:
    """What is not known is left for the stretch to fit."""

    camera: Camera
    known_focal: bool
    known_distortion: bool = False


def measure_lens(drive: Drive, stretches: Sequence[Stretch], settings: Settings) -> Lens:
    """`stretches` are all of the drive's. If there is only one, it will fit the lens itself."""
    size = working_size(drive.footage.size)
    if drive.camera and not settings.field_of_view_deg:
        camera = drive.camera.resized(*size)
    else:
        camera = Camera.from_field_of_view(*size, settings.field_of_view_deg or USUAL_FIELD_OF_VIEW_DEG)
    if not drive.calibration:  # That ties the laser to the frames as they are.
        camera = replace(camera, roll=measure_roll(drive.footage))
    lens = Lens(camera, bool(settings.field_of_view_deg or drive.camera))
    windows = sorted(map(_sharpest_window, stretches), key=lambda each: -each[0])[:WINDOWS] if stretches[1:] else []
    windows = [(turn, window) for turn, window in windows if not is_straight_track(window.places)]
    with ThreadPoolExecutor(WINDOWS if lanes() > 1 else 1) as pool:  # Nothing else can start before it.
        cameras = pool.map(lambda each: _fitted(drive, each[1], lens, each[1].spacing_m(settings)), windows)
        fits = [(turn, fit) for (turn, _), fit in zip(windows, cameras, strict=True) if fit]
    if not fits:
        return lens
    weights = [turn**2 + 1e-4 for turn, _ in fits]
    focal, distortion = np.average([(fit.focal, fit.distortion) for _, fit in fits], axis=0, weights=weights).tolist()
    return Lens(replace(camera, focal=focal, distortion=distortion), known_focal=True, known_distortion=True)


def fit_lens_to_height(lens: Lens, camera_height_m: float) -> Lens:
    """Return the lens for a straight track, on which only the product of focal length and camera height is measurable.

    `camera_height_m` is the height that `lens` implies, or NaN. A high value is attributed to a longer focal length.
    A low one is not attributed to a shorter one, since the default lens is already wide.
    """
    if not (ratio := camera_height_m / DEFAULT_CAMERA_HEIGHT_M) > MIN_FOCAL_CORRECTION:
        return lens
    return replace(lens, camera=replace(lens.camera, focal=lens.camera.focal * ratio), known_focal=True)


def _sharpest_window(stretch: Stretch) -> tuple[float, Stretch]:
    """The part of a stretch that turns most by GPS, and by how many radians."""
    known = np.flatnonzero(np.isfinite(stretch.places[:, 0]))
    first, last, turn = 0, min(WINDOW_FRAMES, len(stretch.places)) - 1, 0.0
    if len(known) > 1 and (path := RoadPath(stretch.places[known])).length > WINDOW_M / 3:
        reach = min(WINDOW_M, path.length)
        marks = np.linspace(0, path.length - reach, 20)[:, None] + np.linspace(0, reach, 4)
        rows = known[np.searchsorted(path.along, marks).clip(max=len(known) - 1)]
        legs = np.diff(stretch.places[rows] @ (1, 1j))
        turns = np.abs(np.angle(legs[:, -1] * legs[:, 0].conj()))
        (first, *_, last), turn = rows[turns.argmax()].tolist(), float(turns.max())
    start, stop = stretch.lead_in + first, stretch.lead_in + last + 1
    return turn, replace(stretch, lead_in=start, start=start, stop=stop, places=stretch.places[first : last + 1])


def _fitted(drive: Drive, window: Stretch, lens: Lens, spacing_m: float) -> Camera | None:
    """By corners alone: the network would take five times as long, and traffic falls out as outliers."""
    camera, time_s = lens.camera, drive.footage.time_s[window.start : window.stop]
    (planned, followed), tracker, in_frame = plan(window.places, time_s, spacing_m), Tracker(), filmed(camera)
    views: list[int] = []
    for frame in drive.footage.frames(window.start, window.stop, {window.start + at for at in followed}):
        tracker.follow(levelled(frame.picture((camera.width, camera.height)), camera))
        at = frame.index - window.start
        last = views[-1] if views else at
        travelled_m = float(np.linalg.norm(window.places[at] - window.places[last]))
        if not views or is_due(tracker, time_s[at] - time_s[last], travelled_m, spacing_m, planned=at in planned):
            tracker.mark_keyframe(in_frame)
            views.append(at)
    if len(views) < FEWEST_KEYFRAMES:
        return None
    tracks = tracker.tracks()
    scene = reconstruct(
        tracks, np.zeros(len(tracks.view), bool), window.places[views], time_s[views], camera,
        known_focal=lens.known_focal, spacing_m=spacing_m,
    )  # fmt: skip
    return scene.camera if len(scene.landmarks) >= FEWEST_LANDMARKS else None
