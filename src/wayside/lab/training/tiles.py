"""An endless stream of square training tiles, which CPU workers crop, paste into and compress."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from wayside.core.arrays import Image, Labels
from wayside.core.cores import cores
from wayside.core.labels import Label
from wayside.lab.training.crops import compress_image, crop, in_bad_weather
from wayside.lab.training.datasets import Dataset, Example
from wayside.lab.training.drawings import Drawings
from wayside.lab.training.paste import Paster

PASTE_PROBABILITY, BAD_WEATHER_PROBABILITY, COMPRESSION_PROBABILITY = 0.4, 0.1, 0.4
CUT_OUT_IMAGE_COUNT = 150  # The images of each data set from which things are cut out, to paste.


class TileStream(IterableDataset):
    def __init__(self, datasets: Sequence[Dataset], drawings: Drawings, random: Generator) -> None:
        self._datasets = datasets
        self._probabilities = np.array([dataset.share for dataset in datasets]) / sum(data.share for data in datasets)
        examples = (
            dataset.read_example(index)
            for dataset in datasets
            if dataset.is_real
            for index in random.permutation(len(dataset.paths))[:CUT_OUT_IMAGE_COUNT].tolist()
        )
        self._paster, self._unmarked_probability = Paster(examples, drawings, random), 1.0

    def iterate_batches(
        self, batch_size: int, device: torch.device, unmarked_probability: float = 1
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield BGR bytes (B, H, W, 3), and labels (B, H/2, W/2), on `device`.

        An image without an exact label for a pole is used with `unmarked_probability`.
        """
        self._unmarked_probability, is_gpu = unmarked_probability, device.type == "cuda"
        for images, labels in DataLoader(self, batch_size, num_workers=(cores() - 1) * is_gpu, pin_memory=is_gpu):
            yield images.to(device, non_blocking=True), labels.to(device, non_blocking=True).long()

    def __iter__(self) -> Iterator[tuple[Image, Labels]]:
        cv2.setNumThreads(1)
        random = self._paster.random = np.random.default_rng(int(torch.randint(2**62, ())))
        while True:
            dataset = self._datasets[random.choice(len(self._datasets), p=self._probabilities)]
            tile = crop(self._select_example(dataset, random), random)
            if random.random() < PASTE_PROBABILITY and dataset.is_real:
                self._paster.furnish(tile.picture, tile.labels)
            image = in_bad_weather(tile.picture, random) if random.random() < BAD_WEATHER_PROBABILITY else tile.picture
            image = compress_image(image, random) if random.random() < COMPRESSION_PROBABILITY else image
            # Any one of the four pixels under an output stands for it, without a shift on average.
            yield image, tile.labels[random.integers(2) :: 2, random.integers(2) :: 2].copy()

    def _select_example(self, dataset: Dataset, random: Generator) -> Example:
        while True:
            index = int(random.integers(len(dataset.paths)))
            if random.random() < self._unmarked_probability or (dataset.read_labels(index) == Label.POLE).any():
                return dataset.read_example(index)
