"""Tuning a copy of the segmenter's class head on a survey's lessons, in about a minute."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from wayside.core.keyframes import Keyframe
from wayside.core.progress import Progress, counted
from wayside.inventory.corrections import Lesson
from wayside.lab.teaching.crops import draw_crops
from wayside.lab.training.segmentation_loss import SegmentationLoss
from wayside.lab.training.trainer import Schedule, Trainer, save_weights
from wayside.models.architecture import Context
from wayside.models.torch_layers import Segmenter, normalise_pixels
from wayside.models.weight_files import read_weights

CROP_COUNT, STEP_COUNT, BATCH_SIZE, PEAK_RATE = 300, 300, 4, 1e-3


def tune(
    lessons: Sequence[Lesson], backgrounds: Sequence[Keyframe], weights: Path | None, output: Path, progress: Progress
) -> None:
    """Write weights whose context and descriptors are those of `weights`, so that a backend computes them once."""
    random = np.random.default_rng(0)
    steps = counted(range(CROP_COUNT), "Preparing the lessons", progress)
    crops = (crop for _, crop in zip(steps, draw_crops(lessons, backgrounds, CROP_COUNT, random), strict=True))
    (segmenter := Segmenter().eval()).load_weights(read_weights(weights))
    for name, layer in segmenter.named_children():
        layer.requires_grad_(name.startswith("head"))
    loss, samples = SegmentationLoss(torch.device("cpu")), []
    for image, labels in crops:
        images = torch.from_numpy(image)[None]
        samples.append((images, torch.from_numpy(labels)[None], *segmenter.compute_context(normalise_pixels(images))))

    def compute_loss() -> Tensor:
        batch = (samples[index] for index in random.integers(len(samples), size=BATCH_SIZE))
        images, labels, *context = map(torch.cat, zip(*batch, strict=True))
        logits = segmenter.compute_logits(Context(*context), normalise_pixels(images))
        return loss.compute_partial_loss(logits, labels[:, random.integers(2) :: 2, random.integers(2) :: 2].long())

    Trainer(segmenter, Schedule(STEP_COUNT, PEAK_RATE)).run(compute_loss, progress)
    save_weights(segmenter, output)
