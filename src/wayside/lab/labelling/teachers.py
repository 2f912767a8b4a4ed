"""The large, openly licensed models that the small ones learn from: DINOv2, DETR, SAM, and an ImageNet encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, DetrConfig, DetrForObjectDetection, ResNetConfig, SamConfig, SamModel
from transformers.utils import logging

from wayside.core.arrays import Array, Image, Mask
from wayside.core.labels import Label
from wayside.models.hub import FILES, model_folder
from wayside.models.torch_layers import enable_autocast, normalise_pixels, resize_bilinear, select_device

# Names and revisions on huggingface.co.
DINOV2_SMALL = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
DINOV2_BASE = "facebook/dinov2-with-registers-base", "a1d738ccfa7ae170945f210395d99dde8adb1805"
DETR = "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
SAM = "facebook/sam-vit-base", "70c1a07f894ebb5b307fd9eaaee97b9dfc16068f"
MOBILENET = "timm/mobilenetv4_conv_small.e2400_r224_in1k", "331fb803779522b685cf942e15f914fb6741c1eb"

PATCH_PX = 14
DETR_LABELS = {
    "person": Label.PERSON,
    **dict.fromkeys(("car", "truck", "bus", "train", "motorcycle", "bicycle"), Label.VEHICLE),
    **dict.fromkeys(("traffic light", "stop sign"), Label.SIGN),
}
DETR_PIXEL_COUNT = 640_000
SAM_PX, SAM_CELL_COUNT = 192, 12  # One object at a time needs far less than the 1,024 pixels that SAM was made for.
SAM_MARGIN = 1.4  # The side of the square that SAM sees, over the box's longer side.
SAM_BATCH_SIZE = 128
# DETR's ResNet is stored under timm's names. Under transformers' own it needs neither timm nor torchvision.
RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{rf"model\.layer{index + 1}\.": f"model.encoder.stages.{index}.layers." for index in range(4)},
    **{rf"\.conv{index + 1}\.": f".layer.{index}.convolution." for index in range(3)},
    **{rf"\.bn{index + 1}\.": f".layer.{index}.normalization." for index in range(3)},
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}
MOBILENET_BLOCK_LAYERS = ("", "dw_start.", "pw_exp.", "dw_mid.", "pw_proj.")  # In the order in which they run.


class Detection(NamedTuple):
    label: Label
    box: Array
    probability: float


def find_model(model: tuple[str, str]) -> Path:
    """Return the directory of `model`, which is downloaded if necessary."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    return model_folder(model[0], "put it in the hub's cache", revision=model[1])


def upload_images(images: Sequence[Array]) -> Tensor:
    """Return BGR images of one size as standardised pixels (B, 3, H, W) on the device."""
    return normalise_pixels(torch.from_numpy(np.stack(images)).to(select_device()))


def load_imagenet_encoder(network: nn.Module) -> None:
    """Load timm's weights into the layers of `architecture.encode_image`, which come in the same order."""
    weights = load_file(find_model(MOBILENET) / FILES[1])
    prefixes = [
        f"blocks.{stage}.{block}.{layer}"
        for stage in range(4)
        for block in range(6)
        for layer in MOBILENET_BLOCK_LAYERS
    ]
    sources = [("conv_stem", "bn1")] + [
        (f"{prefix}conv", f"{prefix}bn" if f"{prefix}bn.weight" in weights else f"{prefix}bn1")
        for prefix in prefixes
        if f"{prefix}conv.weight" in weights
    ]
    layers = [layer for name, layer in network.named_children() if name.startswith("encoder")]
    for layer, names in zip(layers, sources, strict=True):
        for module, name in zip(layer.children(), names, strict=True):
            module.load_state_dict({key: weights[f"{name}.{key}"] for key in module.state_dict()})


class Dinov2(nn.Module):
    def __init__(self, model: tuple[str, str]) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(find_model(model), dtype=torch.float32).eval().requires_grad_(False)

    def forward(self, pixels: Tensor, depths: Sequence[int]) -> Tensor:
        """Return the normalised patch tokens after the layers `depths`, concatenated: (B, H/14, W/14, C)."""
        rows, columns = (side // PATCH_PX for side in pixels.shape[2:])
        state, tokens = self.model.embeddings(pixels), []
        for depth, layer in enumerate(self.model.encoder.layer, 1):
            state = layer(state)
            if depth in depths:
                tokens.append(functional.layer_norm(state[:, -rows * columns :], state.shape[-1:]))
        return torch.cat(tokens, -1).unflatten(1, (rows, columns))


class Detector:
    def __init__(self) -> None:
        directory = find_model(DETR)
        config = DetrConfig.from_pretrained(directory, backbone_config=ResNetConfig(out_features=["stage4"]))
        model = DetrForObjectDetection.from_pretrained(directory, config=config, key_mapping=RESNET_NAMES)
        self._model = model.to(select_device()).eval()

    @torch.inference_mode()
    def __call__(self, pixels: Tensor) -> list[list[Detection]]:
        """Return the people, vehicles, traffic lights and stop signs in each image of `pixels`."""
        height, width = pixels.shape[2:]
        zoom = (DETR_PIXEL_COUNT / (height * width)) ** 0.5
        # Not in bfloat16, in which a box's coordinates would be 4 pixels apart.
        with torch.autocast(pixels.device.type, torch.float16, pixels.is_cuda):
            output = self._model(resize_bilinear(pixels, (round(height * zoom), round(width * zoom)), antialias=True))
        probabilities, class_ids = output.logits.float().softmax(-1)[..., :-1].max(-1)
        centres, sizes = np.split(output.pred_boxes.float().cpu().numpy() * (width, height, width, height), 2, -1)
        boxes, names = np.concatenate([centres - sizes / 2, centres + sizes / 2], -1), self._model.config.id2label
        return [
            [
                Detection(DETR_LABELS[names[class_id]], box, probability)
                for class_id, box, probability in zip(*columns, strict=True)
                if names[class_id] in DETR_LABELS
            ]
            for columns in zip(class_ids.tolist(), boxes, probabilities.tolist(), strict=True)
        ]


class Outliner:
    def __init__(self) -> None:
        directory = find_model(SAM)
        config, weights = SamConfig.from_pretrained(directory), load_file(directory / FILES[1])
        config.vision_config.image_size = config.prompt_encoder_config.image_size = SAM_PX
        config.vision_config.window_size = config.prompt_encoder_config.image_embedding_size = SAM_CELL_COUNT
        for name, value in weights.items():
            if "rel_pos" in name:  # Offsets in cells, of which the middle ones are kept.
                weights[name] = value[len(value) // 2 - SAM_CELL_COUNT + 1 : len(value) // 2 + SAM_CELL_COUNT]
        positions = weights["vision_encoder.pos_embed"].movedim(3, 1)
        weights["vision_encoder.pos_embed"] = functional.adaptive_avg_pool2d(positions, SAM_CELL_COUNT).movedim(1, 3)
        with select_device():
            self._model = SamModel(config).eval()
        self._model.load_state_dict(weights, strict=False)

    @torch.inference_mode()
    def __call__(self, requests: Sequence[tuple[Image, Array]]) -> list[Mask]:
        """Return, for each image and box, the mask of the object within `get_window` of the box."""
        masks = []
        for start in range(0, len(requests), SAM_BATCH_SIZE):
            crops, prompts, inverse_warps, shapes = [], [], [], []
            for image, box in requests[start : start + SAM_BATCH_SIZE]:
                corners, (rows, columns) = box.reshape(2, 2), get_window(box, image.shape)
                zoom = SAM_PX / (SAM_MARGIN * max(np.ptp(corners, axis=0).max(), 1))
                warp = np.c_[zoom * np.eye(2), SAM_PX / 2 - zoom * corners.mean(0)]
                crops.append(cv2.warpAffine(image, warp, (SAM_PX, SAM_PX), borderMode=cv2.BORDER_REPLICATE))
                prompts.append((corners * zoom + warp[:, 2]).reshape(1, 4))
                inverse_warps.append(cv2.invertAffineTransform(warp) - [[0, 0, columns.start], [0, 0, rows.start]])
                shapes.append((columns.stop - columns.start, rows.stop - rows.start))
            pixels = upload_images(crops)
            with enable_autocast(pixels.device):
                output = self._model(pixels, input_boxes=pixels.new_tensor(np.array(prompts)), multimask_output=False)
            logits = resize_bilinear(output.pred_masks[:, 0].float(), (SAM_PX, SAM_PX))[:, 0].cpu().numpy()
            masks += [cv2.warpAffine(*arguments) > 0 for arguments in zip(logits, inverse_warps, shapes, strict=True)]
        return masks


def get_window(box: Array, shape: tuple[int, ...], margin: int = 1) -> tuple[slice, slice]:
    """Return the rows and columns of `box` with `margin` around it, in an image of `shape`. It is never empty."""
    height, width = shape[:2]
    left, top = np.rint(box[:2] - margin).astype(int).clip(0, (width - 1, height - 1))
    right, bottom = np.rint(box[2:] + margin).astype(int).clip((left + 1, top + 1), (width, height))
    return slice(top, bottom), slice(left, right)
