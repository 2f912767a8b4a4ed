"""A light place head on the features that every digest holds."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wayside.core.arrays import Array, Image
from wayside.core.keyframes import Keyframe, without_traffic
from wayside.models.architecture import DESCRIPTOR_CHANNELS
from wayside.registration.retrieval.band import Band
from wayside.registration.retrieval.embedder import Embedder
from wayside.segmentation.layout import working_size
from wayside.segmentation.network import Network

GRID = (3, 4)


class PlaceHead(Embedder):
    """It starts as the plain pooled features, and learns which of them tell one place from the next."""

    centre: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.band = Band(share=1, width=1920)
        self.mix = nn.Conv2d(DESCRIPTOR_CHANNELS, 2 * DESCRIPTOR_CHANNELS, 1)
        identity = torch.eye(DESCRIPTOR_CHANNELS)
        self.mix.load_state_dict(
            {"weight": torch.cat([identity, -identity])[..., None, None], "bias": torch.zeros(2 * DESCRIPTOR_CHANNELS)}
        )
        self.register_buffer("centre", torch.zeros(2 * DESCRIPTOR_CHANNELS * GRID[0] * GRID[1]))

    @cached_property
    def network(self) -> Network:
        return Network()

    def layout(self) -> dict[str, Any]:
        return {}

    def encode(self, picture: Image) -> Array:
        segmentation = self.network.segment(
            cv2.resize(picture, working_size((picture.shape[1], picture.shape[0])), interpolation=cv2.INTER_AREA)
        )
        return without_traffic(segmentation.features, segmentation.labels()).transpose(2, 0, 1).astype(np.float16)

    def encode_keyframe(self, keyframe: Keyframe, horizon: float) -> Array:
        return without_traffic(keyframe.features(), keyframe.maps().labels).transpose(2, 0, 1)

    @torch.no_grad()
    def start_from(self, samples: list[Array]) -> None:
        pooled = [self._pooled(torch.from_numpy(np.array(sample)).to(self.centre)) for sample in samples]
        self.centre = torch.cat(pooled).mean(0)

    def _pooled(self, encoded: Tensor) -> Tensor:
        return self.pool(self.mix(encoded), GRID)

    def forward(self, encoded: Tensor) -> Tensor:
        return functional.normalize(self._pooled(encoded) - self.centre)
