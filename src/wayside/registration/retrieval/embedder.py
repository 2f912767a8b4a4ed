"""What the learned matchers share: a frozen part, a trainable part, and generalised-mean pooling."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wayside.core.arrays import Array, Image
from wayside.core.keyframes import Keyframe
from wayside.registration.retrieval.band import Band


class GeM(nn.Module):
    """The average at p = 1, and the maximum as p grows."""

    def __init__(self) -> None:
        super().__init__()
        self.p = nn.Parameter(torch.tensor([3.0]))

    def forward(self, maps: Tensor, grid: tuple[int, int] = (1, 1)) -> Tensor:
        """(B, C, H, W) to (B, C * cells)."""
        powers = maps.float().clamp(min=1e-6) ** self.p
        return functional.adaptive_avg_pool2d(powers, grid).flatten(1) ** (1 / self.p)


class Embedder(nn.Module):
    """`encode` is frozen, so training runs it once for each frame. `forward` turns its result into a unit vector."""

    band: Band

    def __init__(self) -> None:
        super().__init__()
        self.pool = GeM()

    def encode(self, picture: Image) -> Array:
        """One cropped BGR picture to (C, H, W)."""
        raise NotImplementedError

    def encode_keyframe(self, keyframe: Keyframe, horizon: float) -> Array:
        return self.encode(self.band.crop(keyframe.picture(), horizon))

    def layout(self) -> dict[str, Any]:
        """What, beside the weights, is needed to build it again."""
        raise NotImplementedError

    def start_from(self, samples: list[Array]) -> None:
        """Sets whatever depends on the training frames, before the first step. A sample is one street's, encoded."""

    def embed(self, encoded: Array) -> Tensor:
        """(B, C, H, W) from `encode` to (B, D)."""
        return self(torch.from_numpy(np.array(encoded)).to(self.pool.p.device).float())

    @torch.no_grad()
    def vectors(self, encoded: Array) -> Array:
        return np.concatenate([self.embed(encoded[at : at + 16]).cpu().numpy() for at in range(0, len(encoded), 16)])

    def describe(self, picture: Image) -> Array:
        return self.vectors(self.encode(picture)[None])[0]

    def likeness(self, query: Array, candidates: list[Array]) -> Array:
        return np.array(candidates) @ query
