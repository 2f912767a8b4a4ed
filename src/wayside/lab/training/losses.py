"""The siamese losses of the cross-day matching paper."""

import torch
from torch import Tensor

from wayside.lab.recipes import Loss

WEAK_WEIGHTS = (1, 0.8, 0.8, 0.05, 0.05)
TRIPLET_MARGIN = 0.1


def tuple_loss(loss: Loss, query: Tensor, positives: Tensor, negatives: Tensor, margin: float) -> Tensor:
    """Of unit vectors: a query (D,), positives (5, D) and negatives (N, D)."""
    near, far = ((query - others).square().sum(1) for others in (positives, negatives))
    if loss == Loss.TRIPLET:
        return (near[:, None] - far + TRIPLET_MARGIN).clamp(min=0).mean(1).sum()
    pulls = near / 2
    pushes = (margin - (far + 1e-12).sqrt()).clamp(min=0).square() / 2
    if loss == Loss.WEAK:
        # Sorted by loss, not by label: the network decides which positive is the nearest, since GPS may be wrong.
        pulls = pulls.sort().values * torch.tensor(WEAK_WEIGHTS, device=pulls.device)
    return pulls.sum() + pushes.sum()
