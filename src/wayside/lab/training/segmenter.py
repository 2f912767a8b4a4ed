"""`wayside train teacher` and `wayside train segmenter`: from labelled images to weights."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from wayside.core.files import write_bytes
from wayside.core.progress import Progress, silent
from wayside.lab.labelling.teachers import load_imagenet_encoder
from wayside.lab.training.datasets import Dataset, read_dataset
from wayside.lab.training.discriminant import fit_discriminant
from wayside.lab.training.distillation import create_predictor, distil_segmenter
from wayside.lab.training.drawings import read_drawings
from wayside.lab.training.roads import render_dataset
from wayside.lab.training.teacher import load_teacher
from wayside.lab.training.tiles import TileStream
from wayside.lab.training.trainer import Schedule, get_checkpoint_path, save_weights
from wayside.models.torch_layers import Segmenter, select_device
from wayside.models.weight_files import Weights, read_weights
from wayside.segmentation.lidar.plda import beside

PEAK_RATE, FINE_TUNING_RATE = 3e-3, 3e-4
IMAGES_PER_SIMULATED = 20


@contextmanager
def open_tiles(datasets: Sequence[Dataset], drawings_directory: Path | None, seed: int) -> Iterator[TileStream]:
    """Yield a stream of tiles from `datasets`, and from simulated roads."""
    random, drawings = np.random.default_rng(seed), read_drawings(drawings_directory) if drawings_directory else {}
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    with TemporaryDirectory() as directory:
        image_count = sum(len(dataset.paths) for dataset in datasets) // IMAGES_PER_SIMULATED + 1
        yield TileStream([*datasets, render_dataset(Path(directory), image_count, random)], drawings, random)


def create_student(weights: Weights | None) -> Segmenter:
    """Return a student with `weights`, or else with an ImageNet encoder."""
    student = Segmenter()
    if weights:
        student.load_weights(weights)
    else:
        load_imagenet_encoder(student)
    return student.to(select_device())


def train_segmenter(
    directories: Sequence[Path],
    output_path: Path,
    *,
    crops: int,
    steps: int,
    seed: int = 0,
    teacher_path: Path | None = None,
    start_path: Path | None = None,
    excluded_stems: Collection[str] = (),
    drawings_directory: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Train a segmenter on `crops` tiles in memory, and write it with a pLDA beside it. The same call resumes.

    With `teacher_path`, it is distilled from that teacher, and starts from `start_path` or an ImageNet encoder.
    Without, `start_path` or the shipped segmenter is fine-tuned, and is its own teacher where labels are not exact.
    """
    start = read_weights(start_path) if start_path or not teacher_path else None
    datasets = [read_dataset(directory, excluded_stems) for directory in directories]
    # This comes first, so that an output that cannot be written fails before the long training.
    write_bytes(beside(output_path), fit_discriminant(datasets, progress).packed())
    with open_tiles(datasets, drawings_directory, seed) as tiles:
        predict = create_predictor(load_teacher(teacher_path)) if teacher_path else create_student(start)
        # A CPU's batches are too small to estimate the normalisation statistics again.
        student = create_student(start).train(teacher_path is not None)
        schedule = Schedule(steps, PEAK_RATE if teacher_path else FINE_TUNING_RATE)
        distil_segmenter(student, predict, tiles, schedule, crops, get_checkpoint_path(output_path), progress)
        save_weights(student, output_path)
