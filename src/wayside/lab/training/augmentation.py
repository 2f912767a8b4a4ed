"""Augmentation of whole batches on their device, without synchronisation, so that a CUDA graph can capture it."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from wayside.models.torch_layers import normalise_pixels, resize_bilinear

MOTION_BLUR_PX = 9


def sample_uniform(like: Tensor, low: float, high: float, channel_count: int = 1) -> Tensor:
    """Return one value for each image of the batch `like`, of shape (B, channel_count, 1, 1)."""
    return torch.empty(len(like), channel_count, 1, 1, device=like.device).uniform_(low, high)


def sample_flag(like: Tensor, probability: float) -> Tensor:
    return sample_uniform(like, 0, 1) < probability


def sample_smooth_noise(like: Tensor, cell_count: int) -> Tensor:
    return resize_bilinear(torch.randn(len(like), 1, cell_count, cell_count, device=like.device), like.shape[2:])


def sample_warps(
    like: Tensor, size: tuple[int, int], zoom_range: tuple[float, float], max_shift: float | None = None
) -> Tensor:
    """Return matrices (B, 2, 3) for `warp_values` that cut mirrored, rolled and zoomed crops of `size` from `like`.

    A crop lies within its source where it fits, or within `max_shift` of the centre, in halves of the source's sides.
    """
    zoom = sample_uniform(like, math.log(zoom_range[0]), math.log(zoom_range[1])).exp()
    roll = sample_uniform(like, -0.06, 0.06)
    mirror = sample_flag(like, 0.5) * 2.0 - 1
    half_width = size[1] * mirror * sample_uniform(like, 0.92, 1.08) / zoom
    half_height, (source_height, source_width) = size[0] / zoom, like.shape[2:]
    rows = (
        (half_width * roll.cos() / source_width, -half_height * roll.sin() / source_width),
        (half_width * roll.sin() / source_height, half_height * roll.cos() / source_height),
    )
    margins = [max_shift or (1 - row[index].abs()).abs() for index, row in enumerate(rows)]
    entries = [(*row, sample_uniform(like, -1, 1) * margin) for row, margin in zip(rows, margins, strict=True)]
    return torch.cat([*entries[0], *entries[1]], 1).view(-1, 2, 3)


def build_grid(warps: Tensor, size: tuple[int, int]) -> Tensor:
    """Return the source coordinates (B, H, W, 2), from -1 to 1, of the centres of a grid of `size`."""
    y, x = ((torch.arange(side, device=warps.device) + 0.5) * (2 / side) - 1 for side in size)
    per_x, per_y, offset = warps[:, None, None].unbind(-1)
    return per_x * x[:, None] + (per_y * y[:, None, None] + offset)


def warp_values(values: Tensor, warps: Tensor, size: tuple[int, int]) -> Tensor:
    """Sample `values` (B, C, H, W) at any resolution, which are reflected at their border."""
    grid = build_grid(warps, size)
    return functional.grid_sample(values.float(), grid, padding_mode="reflection", align_corners=False)


def augment_photometry(images: Tensor, asset_mask: Tensor | None = None) -> Tensor:
    """Convert BGR values (B, 3, H, W) up to 255 into standardised pixels, as other light and cameras would give them.

    Some images get shadows, and in some only `asset_mask` (B, 1, h, w) does, as for poles and signs against the light.
    """
    values = images / 255
    shadow = sample_smooth_noise(values, 8).mul_(6).sigmoid_()
    if asset_mask is not None:
        shadow = torch.where(sample_flag(values, 0.6), resize_bilinear(asset_mask, values.shape[2:]), shadow)
    illumination = sample_smooth_noise(values, 3).mul_(0.15).exp_() * sample_uniform(values, 0.7, 1.35)
    illumination *= 1 - shadow * (sample_uniform(values, 0.2, 0.75) * sample_flag(values, 0.35))
    illumination *= torch.where(sample_flag(values, 0.08), sample_uniform(values, 0.25, 0.6), 1)
    saturation = sample_uniform(values, 0.5, 1.7) * sample_flag(values, 0.96)
    values = torch.lerp(values.mean(1, keepdim=True), values, saturation).clamp_(1e-4, 1)
    values = values.pow_(sample_uniform(values, -0.45, 0.55).exp()).mul_(sample_uniform(values, 0.88, 1.12, 3))
    haze = sample_uniform(values, 0, 0.45) * sample_flag(values, 0.2)
    values = values.mul_(illumination).lerp_(sample_uniform(values, 0.5, 1), haze)
    _vary_sharpness(values)
    values += torch.randn_like(illumination) * sample_uniform(values, 0, 0.14).square()
    return normalise_pixels(values.clamp_(0, 1).mul_(255).permute(0, 2, 3, 1))


def _vary_sharpness(values: Tensor) -> None:
    """Of every eight images, give two a low resolution and one motion blur, and sharpen one, in place."""
    size = values.shape[2:]
    for offset, scale, weight in ((1, 0.3, 1), (3, 0.55, 1), (5, 0.5, -0.8)):
        if len(part := values[offset::8]):
            small = resize_bilinear(part, (round(size[0] * scale), round(size[1] * scale)), antialias=True)
            part.lerp_(resize_bilinear(small, size), weight)
    if len(part := values[7::8]):
        blurred = functional.avg_pool2d(part, (1, MOTION_BLUR_PX), 1, (0, MOTION_BLUR_PX // 2), count_include_pad=False)
        part.lerp_(blurred, sample_uniform(part, 0.5, 1))
