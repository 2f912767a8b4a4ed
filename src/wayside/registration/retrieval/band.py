"""Cropping frames to the band where the road and its sides are."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from wayside.core.arrays import Array, Image
from wayside.core.labels import Label
from wayside.inputs.footage import Footage
from wayside.segmentation.layout import working_size
from wayside.segmentation.network import Network

ABOVE_HORIZON = 0.65  # Of the band. Posts and signs rise above the road's far end.
PROBES = 5


@dataclass(frozen=True)
class Band:
    share: float = 0.6  # Of the picture's height.
    width: int = 960  # Wider pictures are shrunk to this.

    def crop(self, picture: Image, horizon: float) -> Array:
        """`horizon` is a share of the height, from the top."""
        height, width = picture.shape[:2]
        rows = max(round(self.share * height), 1)
        top = int(np.clip(horizon * height - ABOVE_HORIZON * rows, 0, height - rows))
        scale = min(self.width / width, 1)
        return cv2.resize(picture[top : top + rows], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def pictures(self, footage: Footage, network: Network) -> Iterator[tuple[int, Array]]:
        """Each frame's number and its band."""
        horizon = horizon_in(footage, network) if self.share < 1 else 0.5
        for frame in footage.frames():
            yield frame.index, self.crop(frame.picture(footage.size), horizon)


def horizon_in(footage: Footage, network: Network) -> float:
    numbers = np.linspace(0, len(footage.time_s) - 1, PROBES).astype(int).tolist()
    probes = (frame for number in numbers for frame in footage.frames(number, number + 1))
    return horizon_of([network.segment(frame.picture(working_size(frame.size))).labels() for frame in probes])


def horizon_of(labels: list[Array]) -> float:
    """Where the road ends, as a share of the picture's height."""
    ends = []
    for each in labels:
        rows = np.flatnonzero((each == Label.GROUND).mean(1) > 0.02)
        ends += [rows[0] / len(each)] if len(rows) else []
    return float(np.median(ends)) if ends else 0.5
