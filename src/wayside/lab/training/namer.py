"""Training the network that names signs."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wayside.core.errors import InputError
from wayside.core.progress import Progress, silent
from wayside.lab.labelling.marks import BOXES, Box, read_marks, read_picture
from wayside.lab.training.drawings import read_drawings
from wayside.lab.training.plates import Plates, RealPlate
from wayside.lab.training.trainer import Schedule, Trainer, get_checkpoint_path, save_weights
from wayside.models.architecture import compute_sign_outputs
from wayside.models.torch_layers import Classifier, select_device
from wayside.segmentation.naming import SIDE_PX, standardised

BATCH, PEAK_RATE = 128, 6e-3
SMALLEST_SCENE_PX = 300


def train_namer(
    folders: Sequence[Path], drawings: Path, output: Path, *, steps: int, seed: int = 0, progress: Progress = silent
) -> None:
    """Each folder holds `images/` and `boxes.csv`. Its named boxes are real plates, and its large pictures scenery."""
    torch.manual_seed(seed)
    real, scenes = [], []
    for folder in folders:
        for name, boxes in read_marks(folder / BOXES, Box).items():
            picture = read_picture(folder / "images" / name)
            real += [RealPlate(box.sign, picture, box.corners) for box in boxes if box.sign]
            if min(picture.shape[:2]) >= SMALLEST_SCENE_PX:
                scenes.append(scene := picture.copy())
                for box in (box for box in boxes if box.sign):
                    cv2.rectangle(scene, *box.corners.reshape(2, 2).astype(int), cv2.mean(picture), cv2.FILLED)
    if not real or not scenes:
        raise InputError(folders[0], "and the other folders lack named signs or whole pictures", "Give some of each.")
    plates, device = Plates(read_drawings(drawings), real, scenes, np.random.default_rng(seed)), select_device()
    numbers = {name: number for number, name in enumerate(plates.names)}
    network = Classifier(compute_sign_outputs, len(numbers), (SIDE_PX, SIDE_PX)).to(device).train()

    def compute_loss() -> Tensor:
        crops, names, offsets = zip(*(plates.draw() for _ in range(BATCH)), strict=True)
        outputs = network(torch.from_numpy(standardised(np.stack(crops))).to(device))
        name_loss = functional.cross_entropy(outputs[:, 4:], torch.tensor([numbers[name] for name in names]).to(device))
        return name_loss + functional.smooth_l1_loss(outputs[:, :4], outputs.new_tensor(np.array(offsets)), beta=0.3)

    Trainer(network, Schedule(steps, PEAK_RATE)).run(
        compute_loss, progress, checkpoint_path=get_checkpoint_path(output)
    )
    save_weights(network, output, {"names": ",".join(plates.names)})
