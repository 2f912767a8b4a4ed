"""What a plate means, by Mapillary's names: a small network on a crop round it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy.special import softmax

from wayside.core.arrays import Array, Boxes, Image
from wayside.models.architecture import compute_sign_outputs
from wayside.models.weight_files import WEIGHTS_DIRECTORY

SHIPPED_NAMER = WEIGHTS_DIRECTORY / "namer.safetensors"
SIDE_PX, MARGIN = 48, 1.35  # The crop, and its size over the plate's.
NO_NAME = ""  # Backs, direction boards, advertisements, and what is no plate at all.
SIGNAL = "signal"  # The head of a traffic light, which the segmenter takes for a plate.
NARROWEST_PX, LEGIBLE_PX = 16, 22  # A plate can be told by its outline from the first, and be named from the second.
SURE_NAME = 0.8
NAMELESS = 0.9
SETTLED = 1  # In tenths of the box. One that still moves by more at the last look is on no plate.
WINDOWS, MOST_WINDOWS = (1, 0.65, 0.42), 60  # Their sides, as shares of the box's shorter one.
SAME_PLATE = 0.4  # Of the smaller box.
LOOKS = 3  # Each look puts the box better for the next.


@dataclass(frozen=True)
class Reading:
    box: Array
    probabilities: Array  # By `SignNamer.names`, of which the first is `NO_NAME`.

    @property
    def chance(self) -> float:
        """Of its likeliest name."""
        return float(self.probabilities[1:].max())


def crop_of(picture: Image, box: Array) -> Image:
    """The box, whose numbers are pixels' edges, fills the crop's middle whatever its shape."""
    size = (box[2:] - box[:2]) * MARGIN
    fine = int(np.clip(np.ceil(size.max() / SIDE_PX), 1, 8))  # Averaged down, so that a near plate does not alias.
    step = size / (SIDE_PX * fine)
    warp = np.c_[np.diag(step), (box[:2] + box[2:] - size + step - 1) / 2]
    flags, side = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, SIDE_PX * fine
    crop = cv2.warpAffine(picture, warp, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(crop, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)


def standardised(crops: Array) -> Array:
    """(N, 48, 48, 3) bytes to (N, 3, 48, 48). The plate sets the levels, so that one in shade reads like one in sun."""
    faces = crops[:, SIDE_PX // 4 : -SIDE_PX // 4, SIDE_PX // 4 : -SIDE_PX // 4].astype(np.float32)
    mean, spread = (each(faces, (1, 2, 3), keepdims=True) for each in (np.mean, np.std))
    return ((crops - mean) / (spread + 4)).clip(-4, 4).transpose(0, 3, 1, 2)


def moved(boxes: Boxes, offsets: Array) -> Boxes:
    """`offsets` are the four edges' errors, in tenths of the box's size."""
    return boxes + np.tile(boxes[:, 2:] - boxes[:, :2], 2) * offsets.clip(-4, 4) / 10


def _classes(path: Path) -> list[str]:
    with safe_open(path, "numpy") as file:
        return file.metadata()["names"].split(",")


def sign_names() -> list[str]:
    return [name for name in _classes(SHIPPED_NAMER) if name not in (NO_NAME, SIGNAL)]


class SignNamer:
    def __init__(self, path: Path = SHIPPED_NAMER) -> None:
        from wayside.models.onnx_graph import Graph, OnnxLayers  # A second to import, and most commands name nothing.

        self.names, graph = _classes(path), Graph()
        crops = graph.add_input("crops", (SIDE_PX, SIDE_PX), batch_size=None)
        outputs = compute_sign_outputs(OnnxLayers(graph, load_file(path)), crops, len(self.names))
        self._session = graph.create_session([outputs.name], thread_count=1)

    def read(self, picture: Image, boxes: Boxes) -> list[Reading]:
        """The plate that each rough box leads to, unless it has no name."""
        scores = np.zeros((len(boxes), len(self.names)))
        for look in range(LOOKS):
            if not len(boxes):
                return []
            crops = np.ascontiguousarray(standardised(np.stack([crop_of(picture, box) for box in boxes])))
            offsets, own = np.split(self._session.run(None, {"crops": crops})[0][..., 0, 0], [4], axis=1)
            chances, boxes = softmax(own, axis=1), moved(boxes, offsets)
            scores += chances * (look > 0) / (LOOKS - 1)  # The first look only moves the box.
            going_on = chances[:, 0] < NAMELESS
            going_on &= np.abs(offsets).max(1) < SETTLED if look == LOOKS - 1 else True
            boxes, scores = boxes[going_on], scores[going_on]
        return list(map(Reading, boxes, scores, strict=True))

    def search(self, picture: Image, box: Array) -> list[Reading]:
        """The plates that can be named in a box, which may hold several. The segmenter merges touching plates."""
        size = box[2:] - box[:2]
        whole = self.read(picture, box[None])
        if whole and whole[0].chance >= SURE_NAME and shared(box, whole[0].box) > 0.7 * area(box):
            return whole
        sides = [side for share in WINDOWS if (side := share * size.min()) >= NARROWEST_PX]
        windows = np.concatenate([np.zeros((0, 4)), *(_windows(box, side) for side in sides)])[:MOST_WINDOWS]
        parts = [each for each in self.read(picture, windows) if each.chance >= SURE_NAME]
        return apart([each for each in whole + parts if shared(box, each.box) > 0.4 * min(area(each.box), area(box))])


def _windows(box: Array, side: float) -> Boxes:
    """Squares that cover it, each half over the next."""
    xs, ys = (
        np.linspace(box[at], box[at + 2] - side, round(2 * (box[at + 2] - box[at]) / side - 0.75)) for at in (0, 1)
    )
    return np.array([(x, y, x + side, y + side) for y in ys for x in xs])


def area(box: Array) -> float:
    return float((box[2:] - box[:2]).prod())


def shared(first: Array, second: Array) -> float:
    """The area in both boxes."""
    sides = np.minimum(first, second)[2:] - np.maximum(first, second)[:2]
    return float(sides.clip(0).prod())


def apart(readings: list[Reading]) -> list[Reading]:
    """Of those that overlap, the surest."""
    kept: list[Reading] = []
    for each in sorted(readings, key=lambda each: -each.chance):
        if all(shared(each.box, other.box) < SAME_PLATE * min(area(each.box), area(other.box)) for other in kept):
            kept.append(each)
    return kept


@cache
def shipped_namer() -> SignNamer:
    return SignNamer()
