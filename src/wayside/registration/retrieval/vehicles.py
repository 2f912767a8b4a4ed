"""Which frames show a vehicle beyond doubt, and how much of them vehicles hide."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.extras import require_extras
from wayside.core.labels import Label
from wayside.core.progress import Progress
from wayside.inputs.footage import Drive, Frame
from wayside.models.hub import FILES, model_folder
from wayside.segmentation.layout import working_size
from wayside.segmentation.network import Network

BY_LABELS, EVERY_FRAME = "labels", "any"
# The paper cut its Faster R-CNN at 0.999. Scores do not carry over between detectors.
LABELS_SURE, DETECTOR_SURE = 0.9, 0.95
SMALLEST_SHARE = 0.001  # Of the picture.
VEHICLE_NAMES = {"car", "truck", "bus"}


def frames_with_vehicles(drive: Drive, source: str, progress: Progress) -> Array:
    """A flag for each frame. `source` is `labels`, `any`, or the name or folder of a box detector."""
    flags = np.full(len(drive.footage.time_s), source == EVERY_FRAME)
    if source != EVERY_FRAME:
        shows_one = _by_labels() if source == BY_LABELS else _by_detector(source)
        for frame in drive.footage.frames():
            flags[frame.index] = shows_one(frame)
            progress("Finding vehicles", frame.index + 1, len(flags))
    return flags


def vehicle_cover(drive: Drive, network: Network, progress: Progress) -> Array:
    """The share of each frame that is labelled vehicle."""
    shares = np.zeros(len(drive.footage.time_s))
    for frame in drive.footage.frames():
        labels = network.segment(frame.picture(working_size(frame.size))).labels()
        shares[frame.index] = np.mean(labels == Label.VEHICLE)
        progress(f"Finding occlusions in {drive.name}", frame.index + 1, len(shares))
    return shares


def _by_labels() -> Callable[[Frame], bool]:
    network = Network()

    def shows_one(frame: Frame) -> bool:
        sure = (
            network.segment(frame.picture(working_size(frame.size))).probabilities[..., Label.VEHICLE - 1] > LABELS_SURE
        )
        areas = cv2.connectedComponentsWithStats(sure.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
        return bool(areas.max(initial=0) > SMALLEST_SHARE * sure.size)

    return shows_one


def _by_detector(name: str) -> Callable[[Frame], bool]:
    require_extras(f"--vehicles {name}", "detector")
    from transformers import logging, pipeline

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    folder = model_folder(name, "give that folder instead", (*FILES, "preprocessor_config.json"))
    try:
        detect = pipeline("object-detection", str(folder), trust_remote_code=False)
    except (ImportError, ValueError, OSError) as error:
        cause = f"cannot be loaded as a box detector ({str(error).strip().splitlines()[0]})"
        raise InputError(name, cause, "Try facebook/detr-resnet-50.") from error

    def shows_one(frame: Frame) -> bool:
        boxes = detect(Image.fromarray(frame.picture(frame.size)[..., ::-1]), threshold=DETECTOR_SURE)
        return any(box["label"] in VEHICLE_NAMES for box in boxes)

    return shows_one
