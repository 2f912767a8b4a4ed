"""The one reading of a stretch's frames: follow corners through them, and segment the keyframes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Labels, Mask, Points3
from wayside.core.calibration import Calibration
from wayside.core.camera import Camera
from wayside.core.errors import FootageError
from wayside.core.keyframes import ClassMaps, Keyframe, Tracks, is_moving, packed_features
from wayside.core.labelling import LaserUse, Model
from wayside.core.labels import Label
from wayside.inputs.footage import Drive, Footage, Frame, printable
from wayside.mapping.assets.closeups import CloseUp, close_ups
from wayside.mapping.assets.detect import Detections, detect
from wayside.mapping.levelling import filmed
from wayside.mapping.lookahead import looking_ahead
from wayside.mapping.odometry import RelativePose, estimate_relative_pose, find_consistent_direction
from wayside.mapping.road_surface import DEFAULT_CAMERA_HEIGHT_M, RoadOdometer, RoadView
from wayside.mapping.sampling import is_due, plan
from wayside.mapping.stretches import Stretch
from wayside.mapping.tracker import Tracker
from wayside.segmentation.blurring import blurred, blurred_in, private_cells
from wayside.segmentation.lidar.methods import CrfBuilder, lidar_frame_of
from wayside.segmentation.network import Network, Segmentation

JPEG = [cv2.IMWRITE_JPEG_QUALITY, 58, cv2.IMWRITE_JPEG_OPTIMIZE, 1]  # Pictures are two thirds of a digest.
SHARP_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 85]
SHAPE_TOLERANCE = 0.03
NO_RETURNS = np.zeros((0, 3))
FURTHEST_RETURN_M = 150


@dataclass(frozen=True)
class Observed:
    keyframes: list[Keyframe]
    frames: Array  # Of the views, in the drive.
    tracks: Tracks
    on_ground: Mask  # For each row of `tracks`.
    # By keyframe, and never stored. A post that may be a person is blurred, so its edges and looks need the sharp one.
    sharp: list[Keyframe]
    detected: list[Detections]
    close_ups: list[list[CloseUp]]
    between_keyframes: Array  # For each frame, where it lies among the views: 2.5 is halfway from view 2 to view 3.
    # For each keyframe but the first, since the one before it:
    road_steps: Array  # The distance by `RoadOdometer`; NaN where there is GPS, or the road shows no displacement.
    parallax: Array  # `Tracker.travel`.


def observe(
    drive: Drive, stretch: Stretch, camera: Camera, network: Network, spacing_m: float, on_frame: Callable[[int], None]
) -> Observed:
    footage, in_frame = drive.footage, filmed(camera)
    tracker, laser = Tracker(), drive.calibration and _Lidar(drive.calibration)
    keyframes: list[Keyframe] = []
    frames: list[int] = []
    sharp, detected, plates, on_ground = [], [], [], []
    spreads = np.full(stretch.stop - stretch.lead_in, np.nan)
    plans = plan(stretch.places, footage.time_s[stretch.lead_in : stretch.stop], spacing_m)
    planned, followed = ({stretch.lead_in + frame for frame in each} for each in plans)

    def to_follow() -> Iterator[Frame]:
        for frame in footage.frames(stretch.lead_in, stretch.stop, followed):
            on_frame(frame.index)
            _require_same_shape(frame, footage)
            yield frame

    last_place, odometer = stretch.places[0], RoadOdometer()
    relative_poses: list[RelativePose | None] = []
    for pending in looking_ahead(to_follow(), planned, camera, network):
        frame, picture, place = pending.frame, pending.picture, stretch.places[pending.frame.index - stretch.lead_in]
        tracker.follow(picture)
        spreads[frame.index - stretch.lead_in] = tracker.travel
        travelled_m, wanted_m = (
            float(np.linalg.norm(place - last_place)),
            spacing_m / 8 if frame.index == stretch.stop - 1 else spacing_m,
        )
        if lacks_gps := np.isnan(place[0]):
            odometer.add_frame(picture, frame.time_s)
        if not keyframes or is_due(
            tracker, frame.time_s - footage.time_s[frames[-1]], travelled_m, wanted_m, planned=frame.index in planned,
            speed_m_s=odometer.latest_speed * DEFAULT_CAMERA_HEIGHT_M,
        ):  # fmt: skip
            segmentation = pending.segmentation()
            labels, returns = (
                laser.labels_and_returns(frame, picture, segmentation) if laser else (segmentation.labels(), NO_RETURNS)
            )
            labels = labels * in_frame[::2, ::2]
            x, y = (tracker.mark_keyframe(_static(labels)) // 2).astype(int).T
            on_ground.append(labels[y, x] == Label.GROUND)
            keyframes.append(_keyframe(frame, picture, segmentation, labels, returns, in_frame))
            frames.append(frame.index)
            sharp.append(replace(keyframes[-1], jpeg=cv2.imencode(".jpg", picture, SHARP_JPEG)[1].tobytes()))
            detected.append(detect(keyframes[-1].maps()))
            plates.append(close_ups(frame, camera, detected[-1]))
            last_place = place
            if lacks_gps and len(frames) > 1:
                relative_poses.append(estimate_relative_pose(tracker.tracks(), camera, len(frames) - 2))
                if (direction := find_consistent_direction(relative_poses)) is not None:
                    odometer.view = RoadView.from_direction(camera, direction, labels == Label.GROUND)
    if not keyframes:
        raise FootageError(footage.files[0], f"cannot be decoded from frame {stretch.lead_in} on", "Copy it again.")
    tracks = tracker.tracks()
    between_keyframes = _between_keyframes(spreads, [frame - stretch.lead_in for frame in frames])
    return Observed(
        keyframes, np.array(frames), tracks, np.concatenate(on_ground), sharp, detected, plates, between_keyframes,
        odometer.get_distances(footage.time_s[frames]), spreads[np.array(frames)[1:] - stretch.lead_in],
    )  # fmt: skip


class _Lidar:
    def __init__(self, calibration: Calibration) -> None:
        self.calibration, self.builder = calibration, CrfBuilder(Model())

    def labels_and_returns(self, frame: Frame, picture: Image, segmentation: Segmentation) -> tuple[Array, Array]:
        """The CRF's labels, and the scan in the camera's axes. A scan that does not line up is left out."""
        scan = frame.scan()
        problem, use = self.builder.build(lidar_frame_of(picture, segmentation, frame.size, scan, self.calibration))
        if scan is None or use != LaserUse.USED:
            return segmentation.labels(), NO_RETURNS
        # The parameters stay fixed, so that a digest does not depend on the stretches before it.
        labels, _ = problem.solve(np.ones((3, segmentation.probabilities.shape[2])))
        labels = cv2.resize(labels, segmentation.probabilities.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        _, points, _ = self.calibration.for_size(frame.size).in_picture(scan, frame.size)
        return labels, points[np.abs(points).max(1) < FURTHEST_RETURN_M]


def _between_keyframes(spreads: Array, viewed: list[int]) -> Array:
    """Frames are placed by how far the corners had fanned out, not by time, so that a stop takes no distance."""
    places = np.where(np.arange(len(spreads)) > viewed[-1], len(viewed) - 1.0, 0)
    for keyframe, (before, after) in enumerate(pairwise(viewed)):
        between = np.r_[0, spreads[before + 1 : after + 1]]
        known = np.flatnonzero(np.isfinite(between))
        grown = np.maximum.accumulate(np.interp(np.arange(1, len(between)), known, between[known])) + 1e-9 * np.arange(
            1, after - before + 1
        )
        places[before + 1 : after + 1] = keyframe + grown / grown[-1]
    return places


def _require_same_shape(frame: Frame, footage: Footage) -> None:
    (width, height), (first_width, first_height) = frame.size, footage.size
    if abs(width / height * first_height / first_width - 1) > SHAPE_TOLERANCE:
        cause = f"is {width} by {height} pixels, but the drive's first picture is {first_width} by {first_height}"
        raise FootageError(frame.source, cause, "Keep the pictures of one camera, held one way, in each drive.")


def _static(labels: Labels) -> Array:
    """Where corners may be followed. The skyline is kept, since it holds the heading best; clouds are not."""
    traffic = cv2.dilate((is_moving(labels) | (labels == Label.UNKNOWN)).view(np.uint8), np.ones((7, 7)))
    open_sky = cv2.erode((labels == Label.SKY).astype(np.uint8), np.ones((5, 5)))
    return (traffic | open_sky) == 0


def renewed(keyframe: Keyframe, network: Network) -> Keyframe:
    """An older release's keyframe with today's features, and with those blurred whom its network had missed."""
    segmentation = network.segment(picture := keyframe.picture())
    _, jpeg = cv2.imencode(".jpg", blurred(picture, segmentation.probabilities), JPEG)
    return replace(keyframe, jpeg=jpeg.tobytes(), packed_features=packed_features(segmentation.features))


def _keyframe(
    frame: Frame, picture: Image, segmentation: Segmentation, labels: Labels, returns: Points3, in_frame: Mask
) -> Keyframe:
    """All that lies outside the recorded frame is blanked."""
    private = private_cells(segmentation.probabilities)
    _, jpeg = cv2.imencode(".jpg", cv2.copyTo(blurred_in(picture, private), in_frame.view(np.uint8)), JPEG)
    _, mask = cv2.imencode(".png", private.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])
    pole, sign = (segmentation.probabilities[..., at - 1] * in_frame[::2, ::2] for at in (Label.POLE, Label.SIGN))
    maps = ClassMaps(labels, pole, sign)
    in_cells = cv2.resize(in_frame.view(np.uint8), segmentation.features.shape[1::-1])
    features = packed_features(segmentation.features * in_cells[..., None])
    number, time_s = frame.in_chapter or (frame.index, frame.time_s)
    name, centimetres = printable(frame.source.name), np.rint(100 * returns).astype(np.int16)
    return Keyframe(
        number, time_s, name, frame.size, jpeg.tobytes(), maps.packed(), features, centimetres, mask.tobytes()
    )
