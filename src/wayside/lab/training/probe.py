"""A linear classifier on DINOv2's tokens, for what has too few examples to train more."""

import numpy as np
import torch
from torch.nn import functional

from wayside.core.arrays import Array


def fit_probe(features: Array, labels: Array, classes: int, decay: float = 0.02) -> tuple[Array, Array]:
    """Weight (C, classes) and bias of a logistic regression. Classes count by the root of their rarity."""
    mean = features.mean(0)
    given, wanted = torch.tensor(features - mean, dtype=torch.float32), torch.from_numpy(labels)
    weight, bias = (torch.zeros(shape, requires_grad=True) for shape in ((given.shape[1], classes), classes))
    worth = torch.tensor(np.bincount(labels, minlength=classes).clip(1) ** -0.5, dtype=torch.float32)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.cross_entropy(given @ weight + bias, wanted, worth) + decay * weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    fitted = weight.detach().numpy()
    return fitted, (bias.detach().numpy() - mean @ fitted).astype(np.float32)
