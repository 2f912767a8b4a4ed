"""Training the type classifier: a probe on DINOv2-B learns the marked shafts, and labels the unmarked ones for it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from wayside.core.arrays import Array, Image
from wayside.core.cores import cores
from wayside.core.keyframes import ClassMaps
from wayside.core.labels import NO_ASSET, AssetType
from wayside.core.progress import Progress, counted, silent
from wayside.core.settings import Device
from wayside.lab.labelling.marks import (
    BOXES,
    NOT_ASSETS,
    Box,
    BoxLabel,
    Upright,
    list_images,
    read_marks,
    read_picture,
)
from wayside.lab.labelling.teachers import DINOV2_BASE, Dinov2, load_imagenet_encoder
from wayside.lab.simulation import plants, posts
from wayside.lab.simulation.lookalikes import hydrant
from wayside.lab.simulation.painter import paint
from wayside.lab.training.augmentation import augment_photometry, sample_warps, warp_values
from wayside.lab.training.crops import refilm
from wayside.lab.training.probe import fit_probe
from wayside.lab.training.trainer import Schedule, Trainer, get_checkpoint_path, save_weights
from wayside.mapping.assets.detect import detect
from wayside.models.architecture import compute_type_logits
from wayside.models.torch_layers import Classifier, enable_autocast, normalise_pixels, select_device
from wayside.models.type_classifier import CROP_SIZE, LOOKS, SHAFT_FOOT, SHAFT_TOP, crop_shaft
from wayside.segmentation.layout import working_size
from wayside.segmentation.network import Network

SOURCE_SIZE = 280, 168  # Of the crops that the probe sees, and that those of `CROP_SIZE` are cut from.
MIN_LENGTH_PX = 20
UNLABELLED = -1
MAX_UNLABELLED_COUNT = 6  # In each image.
FAINT_GAIN = 2  # On the pole class's probability, so that trunks and fence posts are among the unmarked shafts.
DRAWN_PROBABILITY, TRUNK_PROBABILITY = 0.15, 0.03  # For each image.
MARKED_WEIGHT = 3  # A marked shaft is drawn so many times as often.
BATCH_SIZES, PEAK_RATE = {"cuda": 256, "cpu": 16}, 1.5e-3
DESCRIBED_BATCH_SIZE = 128

Cropper = Callable[[Image, Array], Image]


def crop_source(image: Image, box: Array) -> Image:
    return crop_shaft(image, box, SOURCE_SIZE)


class ShaftCrops(Dataset):
    """For each image, crops (N, H, W, 3) of its shafts, and their indices in `LOOKS`, or `UNLABELLED`."""

    def __init__(self, directories: Sequence[Path], uprights_path: Path) -> None:
        self._paths = [path for directory in directories for path in list_images(directory)]
        self._uprights = read_marks(uprights_path, Upright)
        self._boxes = {path: read_marks(path / BOXES, Box) for path in directories if (path / BOXES).exists()}

    @cached_property
    def _network(self) -> Network:
        return Network(device=Device.CPU, lanes=cores())

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: int) -> tuple[Array, Array]:
        cv2.setNumThreads(1)
        image, random = read_picture(path := self._paths[index]), np.random.default_rng(index)
        boxes = self._boxes.get(path.parents[1], {}).get(path.name, [])
        shafts = [(AssetType.DELINEATOR.value, box.corners) for box in boxes if box.content == BoxLabel.POST]
        shafts += [
            (NO_ASSET if mark.thing in NOT_ASSETS else mark.thing, mark.corners) for mark in self._uprights[path.name]
        ]
        shafts = [(name, box) for name, box in shafts if name in LOOKS and box[3] - box[1] >= MIN_LENGTH_PX]
        shafts += [("", box) for box in self._detect_shafts(image)]
        examples = [(name, crop_source(image, box)) for name, box in shafts]
        examples += [draw_post(image, random, crop_source)] if random.random() < DRAWN_PROBABILITY else []
        examples += [draw_trunk(image, random, crop_source)] if random.random() < TRUNK_PROBABILITY else []
        crops = np.array([crop for _, crop in examples], np.uint8).reshape(-1, *SOURCE_SIZE, 3)
        return crops, np.array([LOOKS.index(name) if name else UNLABELLED for name, _ in examples], int)

    def _detect_shafts(self, image: Image) -> list[Array]:
        """Return the boxes of the longest shafts that the shipped segmenter finds, however faintly."""
        maps = self._network.segment(cv2.resize(image, size := working_size(image.shape[1::-1]))).maps()
        shafts = detect(ClassMaps(maps.labels, np.minimum(FAINT_GAIN * maps.pole, 1), maps.sign)).shafts
        scale = image.shape[1] / size[0]
        return [scale * np.array(shaft.box) for shaft in shafts if shaft.length >= MIN_LENGTH_PX][:MAX_UNLABELLED_COUNT]


def train_type_classifier(
    directories: Sequence[Path], uprights_path: Path, output_path: Path, step_count: int, progress: Progress = silent
) -> None:
    """The posts in each directory's `boxes.csv` are delineators, and the table at `uprights_path` has other types."""
    torch.manual_seed(0)
    crops, labels = collect_crops(directories, uprights_path, progress)
    features, is_marked = np.concatenate(list(describe_crops(crops, progress))), labels != UNLABELLED
    weight, bias = fit_probe(features[is_marked.cpu()], labels[is_marked].cpu().numpy(), len(LOOKS))
    expected = torch.from_numpy(features @ weight + bias).softmax(1).to(device := select_device())
    expected[is_marked] = (expected[is_marked] + functional.one_hot(labels[is_marked], len(LOOKS))) / 2
    pool = torch.arange(len(labels), device=device).repeat_interleave(torch.where(is_marked, MARKED_WEIGHT, 1))
    load_imagenet_encoder(classifier := Classifier(compute_type_logits, len(LOOKS), CROP_SIZE))
    zoom = CROP_SIZE[0] / SOURCE_SIZE[0]

    def compute_loss() -> Tensor:
        indices = pool[torch.randint(len(pool), (BATCH_SIZES[device.type],), device=device)]
        images = crops[indices].permute(0, 3, 1, 2)
        # The detector seldom has a shaft's ends right.
        warps = sample_warps(images, CROP_SIZE, (0.88 * zoom, 1.3 * zoom), max_shift=0.07)
        pixels = augment_photometry(warp_values(images, warps, CROP_SIZE))
        with enable_autocast(device):
            return functional.cross_entropy(classifier(pixels), expected[indices])

    trainer = Trainer(classifier.to(device).train(), Schedule(step_count, PEAK_RATE))
    trainer.run(compute_loss, progress, checkpoint_path=get_checkpoint_path(output_path), capture_graph=True)
    save_weights(classifier, output_path)


def collect_crops(directories: Sequence[Path], uprights_path: Path, progress: Progress) -> tuple[Tensor, Tensor]:
    """Return all the crops and labels of `ShaftCrops`, on the device."""
    loader, device = DataLoader(ShaftCrops(directories, uprights_path), None, num_workers=cores() - 1), select_device()
    parts: list[tuple[Tensor, Tensor]] = []
    for crops, labels in loader:
        parts.append((crops.clone(), labels.clone()))  # A worker's tensor holds a file descriptor open.
        progress("Finding shafts", len(parts), len(loader))
    return torch.cat([crops for crops, _ in parts]).to(device), torch.cat([labels for _, labels in parts]).to(device)


def describe_crops(crops: Tensor, progress: Progress) -> Iterator[Array]:
    """Yield, in batches, the means of DINOv2-B's tokens over the shaft, over its head, and over the whole crop."""
    backbone = Dinov2(DINOV2_BASE).to(crops.device)
    for batch in counted(crops.split(DESCRIBED_BATCH_SIZE), "Describing shafts", progress):
        with torch.inference_mode(), enable_autocast(crops.device):
            tokens = backbone(normalise_pixels(batch), (9, 12)).float()
        rows, columns, channels = tokens.shape[1:]
        top, foot, middle = round(SHAFT_TOP * rows), round(SHAFT_FOOT * rows), columns // 2
        shaft, last_layer = tokens[:, top:foot, middle - 1 : middle + 1], tokens[..., channels // 2 :]
        regions = shaft, last_layer[:, 2 : top + 2, middle - 2 : middle + 2], last_layer
        yield torch.cat([region.mean((1, 2)) for region in regions], 1).cpu().numpy()


def draw_post(image: Image, random: Generator, crop: Cropper) -> tuple[str, Image]:
    """The real images have few bollards, beacons or hydrants. Delineators are drawn too, so that drawing is no cue."""
    designs = {
        AssetType.BOLLARD: posts.bollard,
        AssetType.OTHER: posts.beacon,
        AssetType.DELINEATOR: posts.common_design,
    }
    name = str(random.choice([*designs, NO_ASSET], p=(0.3, 0.2, 0.3, 0.2)))
    sprite = hydrant(random) if name == NO_ASSET else posts.post(random, designs[AssetType(name)](random))
    x, y = random.uniform((0.05, 0.6), (0.95, 0.8)) * image.shape[1::-1]
    height, image = random.uniform(35, 110), image.copy()
    half_width = height * sprite.width_m / sprite.height_m / 2
    box, light = np.array([x - half_width, y - height, x + half_width, y]), float(np.clip(image.mean() / 110, 0.5, 1))
    paint(image, np.zeros(image.shape[:2], np.uint8), sprite, box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2), light=light)
    return name, refilm(crop(image, box), random)


def draw_trunk(image: Image, random: Generator, crop: Cropper) -> tuple[str, Image]:
    tree = (plants.tree if random.random() < 0.5 else plants.bare_tree)(random)
    x, y = random.uniform((0.05, 0.5), (0.95, 0.65)) * image.shape[1::-1]
    height, image = random.uniform(120, 330), image.copy()
    left, right = x + np.array([-0.5, 0.5]) * height * tree.width_m / tree.height_m
    corners = np.array([(left, y - height), (right, y - height), (right, y), (left, y)])
    paint(image, np.zeros(image.shape[:2], np.uint8), tree, corners)
    box = np.array([x, y - random.uniform(0.15, 0.45) * height, x, y])
    return NO_ASSET, refilm(crop(image, box), random)
