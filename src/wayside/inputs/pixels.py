"""From a decoded frame to the picture as a player shows it: upright, with square pixels, and in ordinary colours."""

from contextlib import suppress
from functools import cache

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from wayside.core.arrays import Array, Image
from wayside.inputs.footage import Size

PQ, HLG = 16, 18  # The transfer characteristics of H.273.
FROM_BT2020 = np.array([(1.1187, -0.1006, -0.0182), (-0.0083, 1.1329, -0.1246), (-0.0728, -0.5876, 1.6605)])  # In BGR.
KNEE = 0.5  # Of diffuse white. What is brighter is pressed into the rest of the range.


def _side_data(frame: av.VideoFrame, name: str) -> bytes | None:
    """Not through `frame.side_data`: that makes a cycle, which keeps the picture until the garbage is collected."""
    with suppress(ValueError):  # A kind that PyAV does not know.
        found = SideDataContainer(frame).get(name)  # type: ignore[call-arg]
        return None if found is None else bytes(found)
    return None


def _placing(frame: av.VideoFrame) -> tuple[int, bool]:
    """Quarter turns to the left, and whether it is mirrored before them. FFmpeg takes a mirroring for half a turn."""
    a, b, _, c, d, *_ = np.frombuffer(_side_data(frame, "DISPLAYMATRIX") or bytes(36), np.int32).tolist()
    is_mirrored = a * d < b * c
    return round(frame.rotation / 90) + 2 * is_mirrored, is_mirrored


def shown_size(frame: av.VideoFrame, pixel_shape: float) -> Size:
    """`pixel_shape` is a pixel's width over its height."""
    size = round(frame.width * pixel_shape), frame.height
    return size[::-1] if _placing(frame)[0] % 2 else size


def is_spherical(frame: av.VideoFrame) -> bool:
    return _side_data(frame, "SPHERICAL") is not None


def shown(frame: av.VideoFrame, size: Size) -> Image:
    turns, is_mirrored = _placing(frame)
    width, height = size[::-1] if turns % 2 else size
    method = "AREA" if width <= frame.width else "BICUBIC"
    if frame.interlaced_frame:  # Its two fields were taken at different moments, so one is dropped.
        field = frame.reformat(width, frame.height, "bgr24", interpolation=method).to_ndarray()[::2]
        picture = cv2.resize(
            field, (width, height), interpolation=cv2.INTER_AREA if height < len(field) else cv2.INTER_LINEAR
        )
    else:
        picture = frame.reformat(width, height, "bgr24", interpolation=method).to_ndarray()
    if (transfer := getattr(frame, "color_trc", None)) in (PQ, HLG):
        picture = _tone_mapped(picture, transfer)
    return np.ascontiguousarray(np.rot90(picture[:, ::-1] if is_mirrored else picture, turns))


def _tone_mapped(picture: Image, transfer: int) -> Image:
    light = cv2.transform(cv2.LUT(picture, _light(transfer)), FROM_BT2020)
    return cv2.convertScaleAbs(cv2.pow(light.clip(0, 1), 1 / 2.4), alpha=255)


@cache
def _light(transfer: int) -> Array:
    """For each level, by BT.2100, with BT.2408's diffuse white: 203 cd/m², which is 75% in HLG."""
    signal = np.linspace(0, 1, 256)
    if transfer == HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    else:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    light = nits / 203
    return np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE))).astype(np.float32)
