"""The type of a post or a pole, or that it is no asset: a small network on a crop around it."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from wayside.core.arrays import Array, Image
from wayside.core.labels import NO_ASSET, AssetType
from wayside.models.architecture import Size, compute_type_logits
from wayside.models.weight_files import WEIGHTS_DIRECTORY

SHIPPED_WEIGHTS = WEIGHTS_DIRECTORY / "types.safetensors"
LOOKS = (
    AssetType.DELINEATOR,
    AssetType.BOLLARD,
    AssetType.SIGN_POST,
    AssetType.LAMP,
    AssetType.MAST,
    NO_ASSET,
    AssetType.OTHER,
)
CROP_SIZE = 224, 128  # Height and width.
# Fractions of the crop's height. The room above is for a lantern, a crossarm or a crown, which the shaft ends below.
SHAFT_TOP, SHAFT_FOOT = 0.35, 0.9
MIN_LENGTH_PX = 40  # A shorter shaft is not enlarged to fill the crop, where it would be a blur.


def crop_shaft(image: Image, box: Array, size: Size = CROP_SIZE) -> Image:
    """Return a crop of `size` in which `box` spans from `SHAFT_TOP` to `SHAFT_FOOT`."""
    height, width = size
    zoom = (SHAFT_FOOT - SHAFT_TOP) * height / max(box[3] - box[1], MIN_LENGTH_PX)
    factor = int(np.clip(round(1 / zoom), 1, 4))  # Averaged down, so that a tall, thin pole does not alias.
    centre = np.array([width, (SHAFT_TOP + SHAFT_FOOT) * height]) / 2
    warp = factor * np.c_[zoom * np.eye(2), centre - zoom * (box[:2] + box[2:]) / 2]
    crop = cv2.warpAffine(image, warp, (factor * width, factor * height), borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)


class TypeClassifier:
    def __init__(self, path: Path = SHIPPED_WEIGHTS) -> None:
        from wayside.models.onnx_graph import Graph, OnnxLayers  # These take a second to import.

        graph = Graph()
        logits = compute_type_logits(OnnxLayers(graph, load_file(path)), graph.add_input("crop", CROP_SIZE), len(LOOKS))
        self._session = graph.create_session([logits.name], thread_count=1)

    def compute_logits(self, image: Image, box: Array) -> Array:
        """Return the logits of `LOOKS` for the shaft in `box`."""
        from wayside.models.onnx_backend import standardise_image

        return self._session.run(None, {"crop": standardise_image(crop_shaft(image, box))})[0].ravel()


@cache
def load_type_classifier() -> TypeClassifier:
    return TypeClassifier()
