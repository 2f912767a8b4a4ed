"""Segmenting an image: class probabilities and descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from wayside.core.arrays import Array, Features, Image
from wayside.core.cores import cores
from wayside.core.errors import InputError
from wayside.core.extras import require_extras
from wayside.core.keyframes import ClassMaps
from wayside.core.labels import Label
from wayside.core.settings import Device
from wayside.core.windows import require_cpp_runtime
from wayside.models.gpu_fallback import Backend, GpuWithFallback, has_nvidia_driver
from wayside.models.weight_files import Weights, read_weights

# A pole shares its cells with what is behind it, so it wins from 0.4, as in the detector. Unusual signs are underrated.
CLASS_ODDS = np.array([{Label.POLE: 1.5, Label.SIGN: 2.5}.get(label, 1) for label in list(Label)[1:]], np.float32)


@dataclass(frozen=True)
class Segmentation:
    probabilities: Array  # (H/2, W/2, 8), for the labels from 1 on.
    features: Features  # (H/24, W/24, 64) unit vectors.

    def labels(self, size: tuple[int, int] | None = None) -> Array:
        probabilities = self.probabilities if size is None else cv2.resize(self.probabilities, size)
        return ((probabilities * CLASS_ODDS).argmax(-1) + 1).astype(np.uint8)

    def maps(self) -> ClassMaps:
        return ClassMaps(self.labels(), *(self.probabilities[..., label - 1] for label in (Label.POLE, Label.SIGN)))


class Network:
    def __init__(
        self, weights: Path | None = None, device: Device = Device.AUTO, taught: Path | None = None, lanes: int = 1
    ) -> None:
        """The class head in `taught` replaces the probabilities of poles and signs.

        The cores are divided among `lanes` calling threads. One lane has the lowest latency, and one for each core the
        highest throughput.
        """
        weight_sets = [read_weights(path) for path in ([weights, taught] if taught else [weights])]
        self.backend, self.lanes = _create_backend(weight_sets, device, max(cores() // lanes, 1)), lanes

    def segment(self, picture: Image) -> Segmentation:
        """`picture` is BGR at its `working_size`."""
        return self.segment_all([picture])[0]

    def segment_all(self, pictures: Sequence[Array]) -> list[Segmentation]:
        """`pictures` are of one size."""
        return [
            Segmentation(merge_taught_classes(*probabilities), descriptors)
            for descriptors, *probabilities in self.backend(pictures)
        ]


def merge_taught_classes(base: Array, taught: Array | None = None) -> Array:
    """Return `base` with the poles and signs of `taught`. People and vehicles are blurred in its training images."""
    if taught is None:
        return base
    scenery, traffic, assets = np.split(base, [Label.VEHICLE - 1, Label.POLE - 1], axis=-1)
    static = 1 - traffic.sum(-1, keepdims=True)
    assets = taught[..., Label.POLE - 1 :] * static
    scenery = (scenery + 1e-6) * (static - assets.sum(-1, keepdims=True)) / (scenery + 1e-6).sum(-1, keepdims=True)
    return np.concatenate([scenery, traffic, assets], axis=-1)


def _create_backend(weight_sets: list[Weights], device: Device, thread_count: int) -> Backend:
    require_cpp_runtime()
    if device in (Device.CUDA, Device.REFERENCE):
        return _create_torch_backend(weight_sets, device)
    from wayside.models.onnx_backend import OnnxBackend

    cpu_backend = OnnxBackend(weight_sets, thread_count)
    if device == Device.AUTO and has_nvidia_driver():
        return GpuWithFallback(lambda: _create_torch_backend(weight_sets, Device.CUDA), cpu_backend)
    return cpu_backend


def _create_torch_backend(weight_sets: list[Weights], device: Device) -> Backend:
    require_extras(f"--device {device}", "torch")
    import torch

    from wayside.models.torch_backend import TorchBackend

    if device == Device.CUDA and not torch.cuda.is_available():
        remedy = "Update NVIDIA's driver and install torch's CUDA build, or give --device cpu."
        raise InputError("--device cuda", "torch finds no GPU", remedy)
    return TorchBackend(weight_sets, torch.device("cpu" if device == Device.REFERENCE else "cuda"))
