"""A ResNet with GeM pooling, the paper's network."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, ResNetConfig, ResNetModel
from transformers.utils import logging

from wayside.core.arrays import Array, Image
from wayside.core.errors import InputError
from wayside.models.architecture import IMAGENET_MEAN, IMAGENET_STD
from wayside.models.hub import model_folder
from wayside.models.torch_layers import select_dtype
from wayside.registration.retrieval.band import Band
from wayside.registration.retrieval.embedder import Embedder

PARTS = 5  # The stem and four stages.


class ResNetGem(Embedder):
    def __init__(
        self, resnet: ResNetModel, mean: Sequence[float] = IMAGENET_MEAN, spread: Sequence[float] = IMAGENET_STD
    ) -> None:
        super().__init__()
        self.resnet, self.band = resnet.to(memory_format=torch.channels_last), Band()
        self.mean, self.spread = np.array(mean, np.float32), np.array(spread, np.float32)
        self.train_last(1)
        self.eval()  # In training too: a tuple of twelve related frames is no sample for batch statistics.

    @classmethod
    def named(cls, name: str) -> ResNetGem:
        folder = model_folder(name, "give that folder instead")
        logging.set_verbosity_error()  # The classifier's weights are left over, as they should be.
        logging.disable_progress_bar()
        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        except ValueError, ImportError, OSError:
            config = None
        if not isinstance(config, ResNetConfig):
            raise InputError(name, "is not a ResNet in the format of transformers", "Try microsoft/resnet-50.")
        return cls(ResNetModel.from_pretrained(folder, use_safetensors=True))

    @classmethod
    def from_layout(
        cls, config: dict[str, Any], mean: list[float], spread: list[float], band: dict[str, Any]
    ) -> ResNetGem:
        model = cls(ResNetModel(ResNetConfig(**config)), mean, spread)
        model.band = Band(**band)
        return model

    def layout(self) -> dict[str, Any]:
        shape = (
            "embedding_size",
            "hidden_sizes",
            "depths",
            "layer_type",
            "downsample_in_first_stage",
            "downsample_in_bottleneck",
        )
        config = {name: getattr(self.resnet.config, name) for name in shape}
        return {"config": config, "mean": self.mean.tolist(), "spread": self.spread.tolist(), "band": asdict(self.band)}

    def train_last(self, parts: int) -> None:
        self._frozen = PARTS - parts
        for number, part in enumerate(self._parts()):
            part.requires_grad_(number >= self._frozen)

    def _parts(self) -> list[nn.Module]:
        return [self.resnet.embedder, *self.resnet.encoder.stages]

    def _run(self, parts: list[nn.Module], maps: Tensor) -> Tensor:
        dtype = select_dtype(maps.device)
        with torch.autocast(maps.device.type, dtype, enabled=dtype != torch.float32):
            return nn.Sequential(*parts)(maps.contiguous(memory_format=torch.channels_last))

    @torch.no_grad()
    def encode(self, picture: Image) -> Array:
        pixels = torch.from_numpy((picture[..., ::-1] / np.float32(255) - self.mean) / self.spread).permute(2, 0, 1)
        return self._run(self._parts()[: self._frozen], pixels[None].to(self.pool.p.device))[0].half().cpu().numpy()

    def forward(self, encoded: Tensor) -> Tensor:
        return functional.normalize(self.pool(self._run(self._parts()[self._frozen :], encoded)))
