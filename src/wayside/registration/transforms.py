"""How two stretches' scenes fit together, piece by piece along the road."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayside.core.arrays import Array

WIDEST_BLEND_M = 9


@dataclass(frozen=True)
class Registration:
    """Each anchor holds for the camera positions around it, and for the roadside that they see."""

    places: Array  # (K, 3) of the anchors, on the source's path or near it.
    transforms: Array  # (K, 4, 4) from the source's scene to the target's.
    scores: Array  # (K,) see `Fit.score`.

    def reversed(self) -> Registration:
        places = np.einsum("kij,kj->ki", self.transforms[:, :3, :3], self.places) + self.transforms[:, :3, 3]
        return Registration(places, np.linalg.inv(self.transforms), self.scores)

    def distance(self, place: Array) -> float:
        """From a place to the nearest anchor."""
        return float(np.linalg.norm(self.places[:, :2] - place[:2], axis=1).min(initial=np.inf))

    @cached_property
    def blend_m(self) -> float:
        """From one anchor to the next. Without GPS, they lie closer than the metres say."""
        apart = np.linalg.norm(self.places[:, None, :2] - self.places[:, :2], axis=2)
        return float(np.clip(np.median(np.sort(apart)[:, :2].max(1)), 1, WIDEST_BLEND_M))

    def weights(self, place: Array) -> Array:
        squares = ((self.places[:, :2] - place[:2]) ** 2).sum(1)
        weights = np.exp((squares.min() - squares) / (2 * self.blend_m**2)) * self.scores**2
        return weights / weights.sum()

    def transform_at(self, place: Array) -> Array:
        return np.tensordot(self.weights(place), self.transforms, 1)


UNREGISTERED = Registration(np.zeros((0, 3)), np.zeros((0, 4, 4)), np.zeros(0))
