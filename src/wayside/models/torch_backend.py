"""The segmenter on torch, in float32: on a GPU, and on the CPU as the reference for the ONNX backend."""

from collections.abc import Sequence

import numpy as np
import torch

from wayside.core.arrays import Array
from wayside.models.torch_layers import Segmenter, normalise_pixels
from wayside.models.weight_files import Weights

GPU_BATCH_SIZE = 8


class TorchBackend:
    def __init__(self, weight_sets: Sequence[Weights], device: torch.device) -> None:
        """The first of `weight_sets` computes the context, and each of them a class head."""
        self._device, self.batch_size = device, GPU_BATCH_SIZE if device.type == "cuda" else 1
        self._segmenters = [Segmenter().to(device) for _ in weight_sets]
        for segmenter, weights in zip(self._segmenters, weight_sets, strict=True):
            segmenter.load_weights(weights)

    @torch.inference_mode()
    def __call__(self, images: Sequence[Array]) -> list[tuple[Array, ...]]:
        pixels = normalise_pixels(torch.from_numpy(np.stack(images)).to(self._device))
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # TF32 would change some verdicts.
            context = self._segmenters[0].compute_context(pixels)
            outputs = [self._segmenters[0].compute_descriptors(context)]
            outputs += [segmenter.compute_logits(context, pixels).softmax(-1) for segmenter in self._segmenters]
        return list(zip(*(output.contiguous().cpu().numpy() for output in outputs), strict=True))
