"""The paper's pseudo linear discriminant: LDA with the pseudo-inverse of the pooled covariance."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from scipy.special import softmax

from wayside.core.arrays import Array, Features, Labels
from wayside.core.errors import InputError
from wayside.models.architecture import CLASS_COUNT
from wayside.models.weight_files import resolve_weights_path


def beside(weights_path: Path) -> Path:
    """Where the discriminant that was trained with `weights_path` is kept."""
    return weights_path.with_name(f"{weights_path.stem}.plda.safetensors")


@dataclass(frozen=True)
class Discriminant:
    slopes: Array  # (features, 8), for the labels from 1 on.
    offsets: Array  # (8,)

    @classmethod
    def fit(cls, features: Array, labels: Labels) -> Discriminant:
        members = labels == np.arange(1, CLASS_COUNT + 1)[:, None]
        counts = members.sum(1)
        centres = members @ features / np.maximum(counts, 1)[:, None]
        slopes = np.linalg.pinv(np.cov((features - centres[labels - 1]).T), rcond=1e-6, hermitian=True) @ centres.T
        priors = np.log(counts / counts.sum(), out=np.full(CLASS_COUNT, -np.inf), where=counts > 0)
        return cls(slopes, priors - (centres * slopes.T).sum(1) / 2)

    @classmethod
    def load(cls, weights_path: Path | None) -> Discriminant:
        path = beside(resolve_weights_path(weights_path))
        try:
            return cls(**load_file(path))
        except (OSError, SafetensorError, TypeError) as error:
            remedy = "`wayside train segmenter` writes it beside the weights; keep the two together."
            raise InputError(path, "is missing or damaged", remedy) from error

    def packed(self) -> bytes:
        return save({name: np.ascontiguousarray(array) for name, array in asdict(self).items()})

    def posteriors(self, features: Features) -> Array:
        return softmax(features @ self.slopes + self.offsets, axis=1)
