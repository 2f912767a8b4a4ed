"""The segmenter on ONNX Runtime, in float32 on the CPU."""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock

import cv2
import numpy as np
import onnxruntime

from wayside.core.arrays import Array, Image, unit
from wayside.models import architecture
from wayside.models.architecture import CLASS_COUNT, IMAGENET_MEAN, IMAGENET_STD, Size
from wayside.models.onnx_graph import Graph, Node, OnnxLayers
from wayside.models.weight_files import Weights

CACHED_SIZE_COUNT = 3
STANDARDISED_VALUES = ((np.arange(256)[:, None] / 255 - IMAGENET_MEAN) / IMAGENET_STD).T.astype(np.float32, order="C")


def standardise_image(image: Image) -> Array:
    """Convert BGR bytes (H, W, 3) into standardised RGB (1, 3, H, W)."""
    pixels = np.empty((1, 3, *image.shape[:2]), np.float32)
    for plane, table, output in zip(cv2.split(image)[::-1], STANDARDISED_VALUES, pixels[0], strict=True):
        cv2.LUT(plane, table, output)
    return pixels


def _add_softmax(graph: Graph, logits: Node) -> str:
    """Add the nodes that convert `compute_class_logits` to probabilities (H/2, W/2, 8)."""
    rows, columns = logits.size
    cells = graph.add_node("Transpose", logits.name, perm=(0, 2, 3, 1))
    cells = graph.add_node("Reshape", cells, np.array([rows, columns, 2, 2 * CLASS_COUNT]))
    pixels = graph.add_node("Transpose", cells, perm=(0, 2, 1, 3))
    return graph.add_node("Softmax", graph.add_node("Reshape", pixels, np.array([2 * rows, 2 * columns, CLASS_COUNT])))


class OnnxBackend:
    batch_size = 1

    def __init__(self, weight_sets: Sequence[Weights], thread_count: int) -> None:
        """The first of `weight_sets` computes the context, and each of them a class head."""
        self._weight_sets, self._thread_count, self._lock = weight_sets, thread_count, Lock()
        self._get_session = lru_cache(CACHED_SIZE_COUNT)(self._create_session)

    def __call__(self, images: Sequence[Array]) -> list[tuple[Array, ...]]:
        return [self._segment_image(image) for image in images]

    def _create_session(self, size: Size) -> onnxruntime.InferenceSession:
        graph = Graph()
        heads = [OnnxLayers(graph, weights) for weights in self._weight_sets]
        pixels = graph.add_input("pixels", size)
        context = architecture.compute_context(
            heads[0], graph.add_input("context", architecture.get_context_size(*size))
        )
        descriptors = graph.add_node(
            "Transpose", architecture.compute_descriptors(heads[0], context).name, perm=(0, 2, 3, 1)
        )
        probabilities = [
            _add_softmax(graph, architecture.compute_class_logits(head, context, pixels)) for head in heads
        ]
        return graph.create_session([descriptors, *probabilities], self._thread_count)

    def _segment_image(self, image: Image) -> tuple[Array, ...]:
        with self._lock:  # Else each thread that comes first would create a session of its own.
            session = self._get_session(image.shape[:2])
        pixels = standardise_image(image)
        height, width = architecture.get_context_size(*image.shape[:2])
        context = np.empty((1, 3, height, width), np.float32)
        for plane, output in zip(pixels[0], context[0], strict=True):
            cv2.resize(plane, (width, height), output)
        descriptors, *probabilities = session.run(None, {"pixels": pixels, "context": context})
        return unit(descriptors[0]), *probabilities
