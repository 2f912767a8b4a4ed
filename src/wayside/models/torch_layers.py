"""`Layers` on torch, and the networks as torch modules."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from wayside.core.arrays import Array
from wayside.models import architecture
from wayside.models.architecture import CLASS_COUNT, IMAGENET_MEAN, IMAGENET_STD, Context, Size, get_padding


def select_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def select_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` has instructions for it, else float32, which is faster than its emulation."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def enable_autocast(device: torch.device) -> torch.autocast:
    """Return a context in which `device` computes in `select_dtype`. Without its cache, a CUDA graph can capture it."""
    return torch.autocast(device.type, torch.bfloat16, select_dtype(device) != torch.float32, cache_enabled=False)


def normalise_pixels(images: Tensor) -> Tensor:
    """Convert BGR values (B, H, W, 3) from 0 to 255 into standardised RGB (B, 3, H, W)."""
    channels = zip(images.float().unbind(-1)[::-1], IMAGENET_MEAN, IMAGENET_STD, strict=True)
    return torch.stack([(values - 255 * mean) / (255 * std) for values, mean, std in channels], -1).permute(0, 3, 1, 2)


def resize_bilinear(values: Tensor, size: tuple[int, ...], *, antialias: bool = False) -> Tensor:
    return functional.interpolate(values, tuple(size), mode="bilinear", antialias=antialias)


def create_convolution(in_channels: int, channels: int | None, kernel: Size = (1, 1), stride: int = 1) -> nn.Sequential:
    """Return a convolution with batch normalisation. It is depthwise if `channels` is None."""
    groups, channels = (1, channels) if channels else (in_channels, in_channels)
    convolution = nn.Conv2d(in_channels, channels, kernel, stride, get_padding(kernel, stride), 1, groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(channels))


class TorchLayers(nn.Module):
    """A network whose layers are created by a first call of `forward`, on zeros of shape (1, 3, *input_size)."""

    def __init__(self, input_size: Size) -> None:
        super().__init__()
        with torch.no_grad():
            self.eval()(torch.zeros(1, 3, *input_size))
        self.to(memory_format=torch.channels_last)

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def _get_layer(self, name: str, create_layer: Callable[[], nn.Module]) -> nn.Module:
        if not hasattr(self, name):
            self.add_module(name, create_layer().eval())
        return self.get_submodule(name)

    def convolve(
        self, value: Tensor, name: str, channels: int | None, kernel: Size = (1, 1), stride: int = 1, relu: bool = True
    ) -> Tensor:
        result = self._get_layer(name, lambda: create_convolution(value.shape[1], channels, kernel, stride))(value)
        return result.relu_() if relu else result

    def project(self, value: Tensor, name: str, channels: int) -> Tensor:
        return self._get_layer(name, lambda: nn.Conv2d(value.shape[1], channels, 1))(value)

    def add(self, value: Tensor, other: Tensor) -> Tensor:
        return value + other

    def resize(self, value: Tensor, like: Tensor) -> Tensor:
        with torch.autocast(value.device.type, enabled=False):  # Autocast would convert it to float32.
            return resize_bilinear(value, like.shape[2:])


def unfold_logits(logits: Tensor) -> Tensor:
    """Convert the logits (B, 4 * 8, h, w) of `compute_class_logits` to float32 logits (B, 2h, 2w, 8)."""
    cells = logits.permute(0, 2, 3, 1).unflatten(3, (2, 2, CLASS_COUNT))
    return cells.transpose(2, 3).flatten(3, 4).flatten(1, 2).float()


class Segmenter(TorchLayers):
    def __init__(self) -> None:
        super().__init__((96, 96))

    def compute_context(self, pixels: Tensor) -> Context[Tensor]:
        size = architecture.get_context_size(*pixels.shape[2:])
        return architecture.compute_context(self, resize_bilinear(pixels, size))

    def compute_logits(self, context: Context[Tensor], pixels: Tensor) -> Tensor:
        return unfold_logits(architecture.compute_class_logits(self, context, pixels))

    def compute_descriptors(self, context: Context[Tensor]) -> Tensor:
        return functional.normalize(architecture.compute_descriptors(self, context).float()).permute(0, 2, 3, 1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits (B, H/2, W/2, 8) and unit descriptors (B, H/24, W/24, 64) for pixels (B, 3, H, W)."""
        context = self.compute_context(pixels)
        return self.compute_logits(context, pixels), self.compute_descriptors(context)


class Classifier(TorchLayers):
    """One of the crop classifiers of `architecture`, with outputs (B, C)."""

    def __init__(self, compute_outputs: Callable[[TorchLayers, Tensor, int], Tensor], count: int, size: Size) -> None:
        self._compute_outputs, self._count = compute_outputs, count
        super().__init__(size)

    def forward(self, crops: Tensor) -> Tensor:
        return self._compute_outputs(self, crops, self._count).flatten(1).float()
