"""Labelling every pixel that can be labelled, in images that have a few boxes or none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched, groupby
from pathlib import Path

import cv2
import numpy as np

from wayside.core.arrays import Array, Labels, Mask
from wayside.core.files import write_bytes
from wayside.core.labels import Label
from wayside.core.progress import Progress, silent
from wayside.lab.labelling.marks import (
    BOXES,
    NOT_ASSETS,
    Box,
    BoxLabel,
    Upright,
    list_images,
    read_marks,
    read_picture,
)
from wayside.lab.labelling.outlines import snap_to_colours
from wayside.lab.labelling.scenery import SceneryClassifier
from wayside.lab.labelling.teachers import Detection, Detector, Outliner, get_window, upload_images
from wayside.lab.training.targets import LOOSE, TRAFFIC, add_plate
from wayside.segmentation.naming import SAME_PLATE, area, shared

BATCH_SIZE = 16
POSSIBLE_PROBABILITY = 0.4  # The box of a less certain detection than the following is left unknown.
# DETR takes posts and signs for people with up to 0.98.
CERTAIN_PROBABILITIES = {Label.VEHICLE: 0.9, Label.PERSON: 0.983, Label.SIGN: 0.93}
MIN_OUTLINED_HEIGHT_PX = 14
MARGIN_PX = 5  # So far to each side of a post or a plate there is no more of it.
SHAFT_RIM_PX = 0.5  # A shaft's width is known to about twice this.
TRAFFIC_IDS = {BoxLabel.VEHICLE: Label.VEHICLE, BoxLabel.RIDER: TRAFFIC, BoxLabel.PERSON: Label.PERSON}


class ImageLabeller:
    def __init__(self, scenery: SceneryClassifier, uprights_path: Path | None, boxes_path: Path | None) -> None:
        """The two tables mark shafts and further boxes, by the image's name, in any of the directories."""
        self._scenery, self._detector, self._outliner = scenery, Detector(), Outliner()
        self._uprights, self._boxes = read_marks(uprights_path, Upright), read_marks(boxes_path, Box)

    def label_directory(self, directory: Path, output_directory: Path, progress: Progress = silent) -> None:
        """Write `images/` and `labels/` in `output_directory`. Images that already have labels there are skipped."""
        boxes = read_marks(directory / BOXES, Box) if (directory / BOXES).exists() else defaultdict(list)
        label_paths = {path: output_directory / "labels" / f"{path.stem}.png" for path in list_images(directory)}
        paths = [path for path, label_path in label_paths.items() if not label_path.exists()]

        def write_labels(path: Path, image: Array, coarse: Labels, is_confident: Mask, *objects: list) -> None:
            labels = compose_labels(self._uprights[path.name], *snap_to_colours(image, coarse * is_confident), *objects)
            write_bytes(output_directory / "images" / path.name, path.read_bytes())
            write_bytes(label_paths[path], cv2.imencode(".png", labels)[1].tobytes())

        with ThreadPoolExecutor() as executor:
            futures: list[Future[None]] = []
            for batch_paths, images in _read_batches(paths, executor):
                progress(f"Labelling {directory.name}", len(futures), len(paths))
                pixels = upload_images(images)
                detections = self._detector(pixels)
                objects = [
                    select_objects(detected, boxes[path.name] + self._boxes[path.name], pixels.shape[3])
                    for path, detected in zip(batch_paths, detections, strict=True)
                ]
                requests = [(image, box.corners) for image, own in zip(images, objects, strict=True) for box in own]
                masks = iter(self._outliner(requests))
                outlined = [[(box, next(masks)) for box in own] for own in objects]
                columns = zip(batch_paths, images, *self._scenery(pixels), detections, outlined, strict=True)
                futures += [executor.submit(write_labels, *arguments) for arguments in columns]
            for future in futures:
                future.result()
        progress(f"Labelling {directory.name}", len(paths), len(paths))


def label_images(
    directories: Sequence[Path],
    output_directory: Path,
    points_path: Path,
    uprights_path: Path | None = None,
    boxes_path: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Write `output_directory/N/images` and `output_directory/N/labels` for the Nth directory, counted from 1."""
    image_paths = [path for directory in directories for path in list_images(directory)]
    labeller = ImageLabeller(SceneryClassifier(image_paths, points_path, progress), uprights_path, boxes_path)
    for number, directory in enumerate(directories, 1):
        labeller.label_directory(directory, output_directory / str(number), progress)


def _read_batches(paths: Sequence[Path], executor: ThreadPoolExecutor) -> Iterator[tuple[list[Path], list[Array]]]:
    """Yield batches of images of one size."""
    for chunk in batched(paths, 16 * BATCH_SIZE):  # noqa: B911
        items = sorted(zip(chunk, executor.map(read_picture, chunk), strict=True), key=lambda item: item[1].shape)
        for _, group in groupby(items, key=lambda item: item[1].shape):
            for batch in batched(group, BATCH_SIZE):  # noqa: B911
                yield [path for path, _ in batch], [image for _, image in batch]


def select_objects(detections: Sequence[Detection], boxes: Sequence[Box], image_width: int) -> list[Box]:
    """Return the boxes to outline, in the order of painting: riders over what they ride, and assets over both."""
    certain = [
        Box("", box[0], box[1], box[2], box[3], label=BoxLabel(label.name.lower()))
        for label, box, probability in detections
        if probability >= CERTAIN_PROBABILITIES[label]
        if box[2] - box[0] < 0.8 * image_width  # A wider one is the car's own bonnet.
    ]
    selected: list[Box] = []
    for box in (*boxes, *certain):
        is_tall_enough = box.y1 - box.y0 >= MIN_OUTLINED_HEIGHT_PX or box.content == BoxLabel.POST
        if is_tall_enough and not any(_is_same_sign(box, other) for other in selected):
            selected.append(box)
    return sorted(selected, key=lambda box: list(BoxLabel).index(box.content))


def _is_same_sign(box: Box, other: Box) -> bool:
    """A plate that was outlined twice would get a seam between its two outlines."""
    if not box.content == other.content == BoxLabel.SIGN:
        return False
    return shared(box.corners, other.corners) > SAME_PLATE * min(area(box.corners), area(other.corners))


def compose_labels(
    uprights: Sequence[Upright],
    scenery: Labels,
    is_confident: Mask,
    detections: Sequence[Detection],
    objects: Sequence[tuple[Box, Mask]],
) -> Labels:
    """Return ids of `targets`: loose for the scenery, and exact for what is marked or outlined."""
    labels = (scenery + np.uint8(LOOSE)) * is_confident
    for detection in detections:
        if detection.probability >= POSSIBLE_PROBABILITY:
            labels[get_window(detection.box, labels.shape, 0)] = Label.UNKNOWN
    for box, _ in objects:
        window = get_window(box.corners, labels.shape, 0 if box.content == BoxLabel.SCENERY else MARGIN_PX)
        is_exact = box.content in (BoxLabel.POST, BoxLabel.SCENERY)
        labels[window] = scenery[window] + (0 if is_exact else LOOSE)
    for box, mask in objects:
        if box.content in TRAFFIC_IDS:
            labels[get_window(box.corners, labels.shape)][mask] = TRAFFIC_IDS[box.content]
    for upright in uprights:
        _add_upright(labels, scenery, upright)
    for box, mask in objects:
        window_labels = labels[get_window(box.corners, labels.shape)]
        if box.content == BoxLabel.SIGN:
            # At times SAM outlines only a plate's face, without its rim or its lettering.
            hull = cv2.convexHull(cv2.findNonZero((mask if mask.mean() > 0.2 else np.ones_like(mask)).view(np.uint8)))
            add_plate(window_labels, cv2.fillConvexPoly(np.zeros_like(window_labels), hull, 1) > 0)
        elif box.content == BoxLabel.POST:
            window_labels[~mask.any(1)] = Label.UNKNOWN
            window_labels[mask] = Label.POLE
    return labels


def _add_upright(labels: Labels, scenery: Labels, upright: Upright) -> None:
    shaft, around = upright.mask(labels.shape), upright.mask(labels.shape, MARGIN_PX)
    beside = around & (labels == Label.UNKNOWN)
    labels[beside] = scenery[beside] + LOOSE
    if upright.thing in NOT_ASSETS:
        labels[shaft] = NOT_ASSETS[upright.thing] or scenery[shaft]
    else:
        labels[upright.mask(labels.shape, SHAFT_RIM_PX)] = Label.UNKNOWN
        labels[upright.mask(labels.shape, -SHAFT_RIM_PX)] = Label.POLE
