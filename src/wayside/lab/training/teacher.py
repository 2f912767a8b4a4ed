"""The teacher: DINOv2-B at the full working resolution, fine-tuned on partial labels. It needs a GPU."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from wayside.core.errors import InputError
from wayside.core.labels import Label
from wayside.core.progress import Progress
from wayside.lab.labelling.teachers import DINOV2_BASE, Dinov2
from wayside.lab.training.augmentation import augment_photometry
from wayside.lab.training.segmentation_loss import SegmentationLoss
from wayside.lab.training.tiles import TileStream
from wayside.lab.training.trainer import Schedule, Trainer, get_checkpoint_path, save_weights
from wayside.models.architecture import CLASS_COUNT, Size
from wayside.models.torch_layers import (
    create_convolution,
    enable_autocast,
    resize_bilinear,
    select_device,
    unfold_logits,
)

BATCH_SIZE, PEAK_RATE, BACKBONE_RATE_SCALE = 16, 2e-3, 0.01
TOKEN_LAYERS, FROZEN_LAYER_COUNT = (4, 7, 10, 12), 5
UNMARKED_PROBABILITY = 0.2  # Most images have no marked pole, and teach little.


def _create_block(in_channels: int, channels: int, kernel: Size = (3, 3), stride: int = 1) -> nn.Sequential:
    return create_convolution(in_channels, channels, kernel, stride).append(nn.ReLU(inplace=True))


class Teacher(nn.Module):
    """The tokens decide the class, and a branch at a stride of 4 pixels the outline."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Dinov2(DINOV2_BASE)
        self.backbone.model.encoder.layer[FROZEN_LAYER_COUNT:].requires_grad_(True)
        token_channels = len(TOKEN_LAYERS) * self.backbone.model.config.hidden_size
        self.context = nn.Sequential(
            nn.Dropout2d(0.1), _create_block(token_channels, 256, (1, 1)), _create_block(256, 256)
        )
        self.reduce, self.coarse = nn.Conv2d(256, 96, 1), nn.Conv2d(256, CLASS_COUNT, 1)
        self.detail = nn.Sequential(
            _create_block(3, 32, (4, 4), 2), _create_block(32, 96, (4, 4), 2), _create_block(96, 96)
        )
        self.head = nn.Sequential(
            _create_block(96, 96), _create_block(96, 96, (7, 3)), nn.Conv2d(96, 4 * CLASS_COUNT, 1)
        )
        self.to(select_device(), memory_format=torch.channels_last)

    def forward(self, pixels: Tensor) -> Tensor:
        """Return logits (B, H/2, W/2, 8) for pixels (B, 3, H, W), whose sides are multiples of 28."""
        with enable_autocast(pixels.device):
            context, detail = self.context(self.backbone(pixels, TOKEN_LAYERS).permute(0, 3, 1, 2)), self.detail(pixels)
            logits = unfold_logits(self.head(detail + resize_bilinear(self.reduce(context), detail.shape[2:])))
            return logits + resize_bilinear(self.coarse(context), logits.shape[1:3]).permute(0, 2, 3, 1)


def load_teacher(path: Path) -> Teacher:
    teacher = Teacher()
    try:
        teacher.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(path, "cannot be read as a teacher", "Give a file from `wayside train teacher`.") from error
    return teacher.eval()


def train_teacher(tiles: TileStream, output_path: Path, schedule: Schedule, progress: Progress) -> None:
    teacher, loss = Teacher().train(), SegmentationLoss(device := select_device())
    batches = tiles.iterate_batches(BATCH_SIZE, device, UNMARKED_PROBABILITY)

    def compute_loss() -> Tensor:
        images, labels = next(batches)
        asset_mask = ((labels == Label.POLE) | (labels == Label.SIGN))[:, None].float()
        return loss.compute_partial_loss(teacher(augment_photometry(images.permute(0, 3, 1, 2), asset_mask)), labels)

    trainer = Trainer(teacher, schedule, teacher.backbone.parameters(), BACKBONE_RATE_SCALE)
    trainer.run(compute_loss, progress, checkpoint_path=get_checkpoint_path(output_path))
    save_weights(teacher, output_path)
