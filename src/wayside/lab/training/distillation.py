"""Training the segmenter to give, on augmented crops, the classes and descriptors that were computed on clean tiles."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from wayside.core.labels import Label
from wayside.core.progress import Progress
from wayside.lab.labelling.teachers import DINOV2_SMALL, PATCH_PX, Dinov2
from wayside.lab.training.augmentation import augment_photometry, build_grid, sample_warps, warp_values
from wayside.lab.training.segmentation_loss import SegmentationLoss
from wayside.lab.training.teacher import Teacher
from wayside.lab.training.tiles import TileStream
from wayside.lab.training.trainer import Schedule, Trainer
from wayside.models.architecture import CELL_PX, Size
from wayside.models.torch_layers import (
    Segmenter,
    enable_autocast,
    normalise_pixels,
    resize_bilinear,
    select_device,
    select_dtype,
)

PROJECTION = Path(__file__).with_name("projection.safetensors")  # From the tokens of DINOv2-S to descriptors.
DESCRIPTOR_LAYERS = (6, 9, 12)
ZOOM_RANGE = (0.72, 1.1)
DESCRIPTOR_WEIGHT, ASSET_CELL_WEIGHT = 1.5, 4
CONTRAST_WEIGHT, CONTRAST_TEMPERATURE = 0.08, 0.07


class Sampling(NamedTuple):
    crop_size: Size
    batch_size: int
    crops_per_tile: int  # A tile costs about five crops with the large teacher, and one with a student as the teacher.


SAMPLING_BY_DEVICE = {"cuda": Sampling((384, 432), 64, 16), "cpu": Sampling((288, 288), 6, 4)}

Predictor = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From pixels (B, 3, H, W) to logits (B, H/2, W/2, 8) and descriptors (B, h, w, 64) at any resolution."""


def create_predictor(teacher: Teacher) -> Predictor:
    """Return the classes of `teacher`, and DINOv2-S's descriptors for cells at every half of a cell's side."""
    dtype = select_dtype(device := select_device())
    teacher.backbone.to(dtype)
    backbone = Dinov2(DINOV2_SMALL).to(device, dtype)
    projection = {name: value.to(device) for name, value in load_file(PROJECTION).items()}

    def predict(pixels: Tensor) -> tuple[Tensor, Tensor]:
        (height, width), offsets = pixels.shape[2:], (0, CELL_PX // 2)
        padded = functional.pad(pixels, (CELL_PX // 4,) * 4, mode="reflect")
        shifted = torch.cat([padded[:, :, y : y + height, x : x + width] for y in offsets for x in offsets])
        size = height // CELL_PX * PATCH_PX, width // CELL_PX * PATCH_PX
        tokens = backbone(resize_bilinear(shifted, size, antialias=True).to(dtype), DESCRIPTOR_LAYERS).float()
        descriptors = functional.normalize((tokens - projection["mean"]) @ projection["axes"], dim=-1)
        interleaved = descriptors.unflatten(0, (2, 2, -1)).permute(2, 3, 0, 4, 1, 5).flatten(3, 4).flatten(1, 2)
        return teacher(pixels), interleaved

    return predict


class TileBuffer:
    """A ring buffer on the device, of tiles with their target probabilities and descriptors, channels first."""

    def __init__(self, targets: Iterator[tuple[Tensor, ...]], capacity: int) -> None:
        self._targets, first = targets, next(targets)
        self._buffers = [values.new_zeros(capacity, *values.shape[1:]) for values in first]
        self._written_count, self._filled_count = 0, torch.zeros((), device=first[0].device)
        self._write(first)

    def _write(self, batch: tuple[Tensor, ...]) -> None:
        capacity, start = len(self._buffers[0]), self._written_count
        self._written_count += len(batch[0])
        indices = torch.arange(start, self._written_count, device=batch[0].device) % capacity
        for buffer, values in zip(self._buffers, batch, strict=True):
            buffer[indices] = values
        self._filled_count.fill_(min(self._written_count, capacity))

    def fill_to(self, tile_count: float) -> None:
        while self._written_count < tile_count:
            self._write(next(self._targets))

    def sample_batch(self, batch_size: int) -> list[Tensor]:
        fractions = torch.rand(batch_size, device=self._filled_count.device)
        indices = (fractions * self._filled_count).minimum(self._filled_count - 1).long()
        return [buffer.index_select(0, indices) for buffer in self._buffers]


def compute_descriptor_loss(actual: Tensor, expected: Tensor, weights: Tensor) -> Tensor:
    """Return the mean cosine distance of descriptors (B, N, 64), plus a term that keeps a crop's cells distinct.

    Regression alone blurs the descriptors of neighbouring cells together, and registration matches nearest neighbours.
    """
    distance = 1 - (actual * expected).sum(-1)
    neighbours = (expected @ expected.mT / CONTRAST_TEMPERATURE).softmax(-1)
    contrast = -(neighbours * (actual @ expected.mT / CONTRAST_TEMPERATURE).log_softmax(-1)).sum(-1)
    return ((distance + CONTRAST_WEIGHT * contrast) * weights).sum() / weights.sum()


def distil_segmenter(
    student: Segmenter,
    predict: Predictor,
    tiles: TileStream,
    schedule: Schedule,
    buffer_size: int,
    checkpoint_path: Path,
    progress: Progress,
) -> None:
    """Train `student` on the outputs of `predict`, corrected by the labels of `tiles`.

    If `student` is in evaluation mode, its normalisation statistics stay fixed.
    """
    loss = SegmentationLoss(device := select_device())
    crop_size, batch_size, crops_per_tile = SAMPLING_BY_DEVICE[device.type]

    def compute_targets() -> Iterator[tuple[Tensor, ...]]:
        for images, labels in tiles.iterate_batches(batch_size // 2, device):
            with torch.no_grad():
                logits, descriptors = predict(normalise_pixels(images))
            probabilities = loss.apply_labels(logits.softmax(-1), labels)
            yield tuple(values.permute(0, 3, 1, 2) for values in (images, probabilities.half(), descriptors.half()))

    def compute_loss() -> Tensor:
        images, probabilities, descriptors = buffer.sample_batch(batch_size)
        warps = sample_warps(images, crop_size, ZOOM_RANGE)
        expected = warp_values(probabilities, warps, (crop_size[0] // 2, crop_size[1] // 2))
        asset_mask = expected[:, Label.POLE - 1 :].sum(1, keepdim=True)
        pixels = augment_photometry(warp_values(images, warps, crop_size), asset_mask)
        with enable_autocast(device):
            logits, actual = student(pixels)
        cells = actual.shape[1], actual.shape[2]
        targets = functional.normalize(warp_values(descriptors, warps, cells)).flatten(2).mT
        weights = 1 + (ASSET_CELL_WEIGHT - 1) * functional.max_pool2d(asset_mask, CELL_PX // 2).flatten(1)
        weights = weights * (build_grid(warps, cells).abs().amax(-1) < 1).flatten(1)
        descriptor_loss = compute_descriptor_loss(actual.flatten(1, 2), targets, weights)
        return loss.compute_soft_loss(logits, expected.permute(0, 2, 3, 1)) + DESCRIPTOR_WEIGHT * descriptor_loss

    def prepare_step() -> None:
        buffer.fill_to(min(8 * batch_size, buffer_size) + next(step_numbers) * batch_size / crops_per_tile)

    buffer, step_numbers = TileBuffer(compute_targets(), buffer_size), count(1)
    trainer = Trainer(student, schedule)
    trainer.run(compute_loss, progress, checkpoint_path=checkpoint_path, prepare_step=prepare_step, capture_graph=True)
