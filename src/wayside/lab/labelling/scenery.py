"""Ground, vegetation, buildings and sky all over an image, from a few labelled points in images like it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from wayside.core.arrays import Labels, Mask
from wayside.core.errors import InputError
from wayside.core.labels import Label
from wayside.core.progress import Progress, counted
from wayside.lab.labelling.marks import Point, read_marks, read_picture
from wayside.lab.labelling.teachers import DINOV2_BASE, PATCH_PX, Dinov2, upload_images
from wayside.lab.training.probe import fit_probe
from wayside.models.torch_layers import resize_bilinear, select_device, select_dtype
from wayside.segmentation.layout import working_size

CLASSES = (Label.UNKNOWN, Label.GROUND, Label.VEGETATION, Label.BUILDING, Label.SKY)
NAMES = [label.name.lower() for label in CLASSES]
TOKEN_LAYERS = (9, 12)
CELL_PX = 18  # The side of a token at the working size.
MIN_PROBABILITY = 0.75


class SceneryClassifier:
    """A linear classifier on DINOv2-B's tokens."""

    def __init__(self, image_paths: Sequence[Path], points_path: Path, progress: Progress) -> None:
        """Fit it to the points in the table at `points_path` that lie in the images at `image_paths`."""
        points = read_marks(points_path, Point)
        marked_paths = [path for path in image_paths if path.name in points]
        names = [point.label for path in marked_paths for point in points[path.name]]
        if not names or set(names) - set(NAMES):
            remedy = f"Label points as {', '.join(NAMES)}."
            raise InputError(points_path, "does not mark the scenery of these pictures", remedy)
        self._dtype = select_dtype(device := select_device())
        self._backbone, features = Dinov2(DINOV2_BASE).to(device, self._dtype), []
        for path in counted(marked_paths, "Learning the scenery", progress):
            (tokens,) = self._compute_tokens(upload_images([image := read_picture(path)]))
            grid = np.array(tokens.shape[1::-1])
            cells = np.array([(point.x, point.y) for point in points[path.name]]) / image.shape[1::-1] * grid
            columns, rows = cells.clip(0, grid - 1).astype(int).T
            features.append(tokens[rows, columns].cpu().numpy())
        probe = fit_probe(np.concatenate(features), np.array([NAMES.index(name) for name in names]), len(NAMES))
        self._weight, self._bias = (torch.from_numpy(values).to(device) for values in probe)

    @torch.inference_mode()
    def _compute_tokens(self, pixels: Tensor) -> Tensor:
        width, height = (side // CELL_PX * PATCH_PX for side in working_size((pixels.shape[3], pixels.shape[2])))
        resized = resize_bilinear(pixels, (height, width), antialias=True)
        return self._backbone(resized.to(self._dtype), TOKEN_LAYERS).float()

    def __call__(self, pixels: Tensor) -> tuple[Labels, Mask]:
        """Return each pixel's most probable class of scenery (B, H, W), and whether it has `MIN_PROBABILITY`."""
        probabilities = (self._compute_tokens(pixels) @ self._weight + self._bias).softmax(-1).permute(0, 3, 1, 2)
        highest, indices = resize_bilinear(probabilities[:, 1:], pixels.shape[2:]).max(1)
        return (indices + 1).byte().cpu().numpy(), (highest > MIN_PROBABILITY).cpu().numpy()
