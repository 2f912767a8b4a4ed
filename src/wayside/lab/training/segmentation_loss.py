"""The segmenter's losses, on partial labels and on a teacher's probabilities. Classes are on the last axis."""

import torch
from torch import Tensor

from wayside.core.labels import Label
from wayside.lab.training.targets import LIKELIEST, LIKELIHOODS, LOOSE, SCENERY

CLASS_WEIGHTS = (0.7, 1, 1, 0.7, 1.2, 2.2, 2.6, 3.2)
RARE_CLASSES = slice(Label.PERSON - 1, None)
IOU_WEIGHTS = (0.2, 0.4, 0.25)  # Of `RARE_CLASSES`.
IOU_SMOOTHING_PX = 20
LABEL_WEIGHT = 0.85  # A label against the teacher's probabilities. Boxes and outlines are noisy too.


class SegmentationLoss:
    """Weighted cross-entropy, plus one minus the soft IoU of the thin and rare classes."""

    def __init__(self, device: torch.device) -> None:
        self._likelihoods = torch.from_numpy(LIKELIHOODS).to(device)
        self._class_weights = torch.tensor(CLASS_WEIGHTS, device=device)
        self._label_weights = torch.tensor([(0, *CLASS_WEIGHTS)[label] for label in LIKELIEST], device=device)
        self._iou_weights = torch.tensor(IOU_WEIGHTS, device=device)
        self._one_hot = self._likelihoods * (self._likelihoods.sum(1, keepdim=True) == 1)
        self._scenery_one_hot = torch.zeros_like(self._one_hot)
        for label in SCENERY:
            self._scenery_one_hot[label + LOOSE, label - 1] = 1

    def compute_partial_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Return the loss for `labels` (B, H, W), which are ids of `targets`, and may allow several classes."""
        probabilities, weights = logits.softmax(-1), self._label_weights[labels]
        allowed = probabilities * self._likelihoods[labels]
        entropy = -(weights * (allowed.sum(-1) + 1e-9).log()).sum() / (weights.sum() + 1)
        exact = self._one_hot[labels]
        return entropy + self._compute_iou_loss(probabilities * exact, exact + probabilities - allowed)

    def compute_soft_loss(self, logits: Tensor, expected: Tensor) -> Tensor:
        """Return the loss for the probabilities `expected`."""
        log_probabilities, weights = logits.log_softmax(-1), (expected * self._class_weights).sum(-1)
        entropy = -((expected * log_probabilities).sum(-1) * weights).sum() / weights.sum()
        actual, expected = log_probabilities[..., RARE_CLASSES].exp(), expected[..., RARE_CLASSES]
        return entropy + self._compute_iou_loss(torch.minimum(actual, expected), torch.maximum(actual, expected))

    def apply_labels(self, probabilities: Tensor, labels: Tensor) -> Tensor:
        """Return `probabilities` moved towards `labels`. A loose label moves only the probability of the scenery."""
        exact, scenery = self._one_hot[labels], self._scenery_one_hot[labels]
        is_scenery = self._scenery_one_hot.amax(0)
        loose = probabilities * (1 - is_scenery) + scenery * (probabilities * is_scenery).sum(-1, keepdim=True)
        probabilities = torch.lerp(probabilities, loose, LABEL_WEIGHT * scenery.sum(-1, keepdim=True))
        return torch.lerp(probabilities, exact, LABEL_WEIGHT * exact.sum(-1, keepdim=True))

    def _compute_iou_loss(self, intersection: Tensor, union: Tensor) -> Tensor:
        intersection, union = (
            values[..., -len(IOU_WEIGHTS) :].sum((0, 1, 2)) + IOU_SMOOTHING_PX for values in (intersection, union)
        )
        return ((1 - intersection / union) * self._iou_weights).sum()
