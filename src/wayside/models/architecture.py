"""The networks' architectures, written once against `Layers`, which torch and ONNX both implement."""

from typing import NamedTuple, Protocol

from wayside.core.labels import Label

CLASS_COUNT = len(Label) - 1  # The segmenter never outputs UNKNOWN.
DESCRIPTOR_CHANNELS = 64
CELL_PX = 24  # The side of a descriptor cell in the image.
ENCODER_CELL_PX = 16  # The side of that cell in the context image, which the encoder takes.
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # RGB
Size = tuple[int, int]

# The residual stages of MobileNetV4-Conv-Small (Qin et al., 2024). For each block: the kernel of the depthwise
# convolution before the expansion, that of the one after it (0 for none), and the expanded channel count.
STAGE_16 = ((5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384))
STAGE_32 = ((3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512))
SIGN_BLOCKS = ((24, 4, 2), (32, 3, 1), (64, 4, 2), (64, 3, 1), (128, 2, 2), (128, 3, 1), (128, 2, 2), (256, 3, 3))


class Layers[Value](Protocol):
    """Operations on values of shape (B, C, H, W). `name` selects a layer's weights."""

    def convolve(
        self, value: Value, name: str, channels: int | None, kernel: Size = (1, 1), stride: int = 1, relu: bool = True
    ) -> Value:
        """Apply a convolution with batch normalisation. It is depthwise if `channels` is None."""

    def project(self, value: Value, name: str, channels: int) -> Value:
        """Apply a 1x1 convolution with a bias."""

    def add(self, value: Value, other: Value) -> Value: ...

    def resize(self, value: Value, like: Value) -> Value:
        """Interpolate `value` bilinearly to the height and width of `like`."""


class Context[Value](NamedTuple):
    """The segmenter's features at strides of 12 and 24 image pixels."""

    stride12: Value
    stride24: Value


def get_padding(kernel: Size, stride: int) -> Size:
    """Return the padding that divides a side by `stride`. An even kernel at an even stride keeps outputs centred."""
    return max(kernel[0] - stride + 1, 0) // 2, max(kernel[1] - stride + 1, 0) // 2


def get_context_size(height: int, width: int) -> Size:
    """Return the height and width of the context image: about 2/3 of the image's, in an even number of cells."""
    rows, columns = (2 * max(round(side / (2 * CELL_PX)), 1) for side in (height, width))
    return rows * ENCODER_CELL_PX, columns * ENCODER_CELL_PX


def apply_bottleneck[Value](
    layers: Layers[Value], value: Value, name: str, block: tuple[int, int, int], channels: int, stride: int = 1
) -> Value:
    """Apply an inverted bottleneck, which is residual if `stride` is 1."""
    (first_kernel, middle_kernel, expanded_channels), result = block, value
    if first_kernel:
        result = layers.convolve(result, f"{name}_first", None, (first_kernel,) * 2, relu=False)
    result = layers.convolve(result, f"{name}_expand", expanded_channels)
    if middle_kernel:
        result = layers.convolve(result, f"{name}_middle", None, (middle_kernel,) * 2, stride)
    result = layers.convolve(result, f"{name}_reduce", channels, relu=False)
    return layers.add(result, value) if stride == 1 else result


def encode_image[Value](layers: Layers[Value], pixels: Value) -> list[Value]:
    """Return MobileNetV4's features at strides of 8, 16 and 32 pixels, with 64, 96 and 128 channels."""
    value = layers.convolve(pixels, "encoder2", 32, (3, 3), 2)
    for stride, expanded_channels, channels in ((4, 32, 32), (8, 96, 64)):
        value = layers.convolve(value, f"encoder{stride}_expand", expanded_channels, (3, 3), 2)
        value = layers.convolve(value, f"encoder{stride}_reduce", channels)
    features = [value]
    for stride, blocks, channels in ((16, STAGE_16, 96), (32, STAGE_32, 128)):
        for index, block in enumerate(blocks):
            value = apply_bottleneck(layers, value, f"encoder{stride}_{index}", block, channels, 1 if index else 2)
        features.append(value)
    return features


def compute_context[Value](layers: Layers[Value], context_pixels: Value) -> Context[Value]:
    """Return the features that the descriptors and the classes share. `context_pixels` has `get_context_size`."""
    stride12, stride24, stride48 = encode_image(layers, context_pixels)
    stride48 = apply_bottleneck(layers, stride48, "context48", (0, 7, 512), 128)
    value = layers.convolve(stride24, "context24", 128, relu=False)
    value = layers.add(value, layers.resize(stride48, value))
    for index, block in enumerate(((0, 5, 384), (0, 5, 384), (0, 3, 384))):
        value = apply_bottleneck(layers, value, f"context24_{index}", block, 128)
    return Context(stride12, value)


def compute_descriptors[Value](layers: Layers[Value], context: Context[Value]) -> Value:
    """Return descriptors (B, 64, H/24, W/24), which are not normalised."""
    return layers.project(
        layers.convolve(context.stride24, "descriptor", 256), "descriptor_output", DESCRIPTOR_CHANNELS
    )


def compute_class_logits[Value](layers: Layers[Value], context: Context[Value], pixels: Value) -> Value:
    """Return logits (B, 4 * 8, H/4, W/4): for each of a cell's 2x2 outputs in row order, those of the 8 classes.

    A layer at half resolution would cost as much as the rest of this head.
    """
    coarse = layers.resize(layers.convolve(context.stride24, "head24", 64, relu=False), context.stride12)
    coarse = layers.convolve(layers.add(context.stride12, coarse), "head12", 64, (3, 3))
    coarse = apply_bottleneck(layers, coarse, "head12_0", (0, 5, 128), 64)
    value = layers.convolve(pixels, "head4_stem", 32, (6, 6), 4)
    value = layers.add(value, layers.resize(layers.convolve(coarse, "head12_reduce", 32, relu=False), value))
    value = layers.convolve(layers.convolve(value, "head4_depthwise", None, (7, 3)), "head4_mix", 32)
    return layers.project(layers.convolve(value, "head4", 32, (3, 3)), "head4_output", 4 * CLASS_COUNT)


def compute_type_logits[Value](layers: Layers[Value], crops: Value, type_count: int) -> Value:
    """Return logits (B, type_count, 1, 1) for crops (B, 3, 224, 128) that are centred on a shaft."""
    value = layers.convolve(encode_image(layers, crops)[-1], "type_expand", 512)
    value = layers.convolve(value, "type_pool", None, (7, 4), 7)  # One output covers the whole feature map.
    return layers.project(value, "type_output", type_count)


def compute_sign_outputs[Value](layers: Layers[Value], crops: Value, name_count: int) -> Value:
    """Return (B, 4 + name_count, 1, 1) for crops (B, 3, 48, 48): the offsets of a plate's edges, and the logits."""
    for index, (channels, side, stride) in enumerate(SIGN_BLOCKS):
        crops = layers.convolve(crops, str(index), channels, (side, side), stride)
    return layers.project(crops, str(len(SIGN_BLOCKS)), 4 + name_count)
