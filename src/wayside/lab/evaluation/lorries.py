"""A real drive with drawn lorries pasted beside the car, for more occlusions than real traffic gives."""

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from wayside.core.arrays import Array, Image
from wayside.inputs.footage import ALL, Drive, Footage, Frame, Size
from wayside.lab.simulation.boxes import LORRY_HEIGHT_M, LORRY_LENGTH_M, LORRY_WIDTH_M, lorry
from wayside.lab.simulation.painter import paint
from wayside.lab.simulation.sprites import Sprite

EACH_M = 60  # Then another takes its place, on the other side.
ASIDE_M, AHEAD_M = 1.8, (3, 9)  # Of its near flank, and of its rear, which drops back and draws away again.
CAMERA_HEIGHT_M, FOCAL_WIDTHS = 1.5, 0.75


def with_lorries(drive: Drive, along: Array, horizon: float) -> Drive:
    """`along` is the distance driven at each frame, and `horizon` a share of the height, from the top."""
    return replace(drive, footage=_Pasted(drive.footage, along, horizon))


@lru_cache(2)
def _lorry(number: int) -> tuple[Sprite, Sprite]:
    return lorry(np.random.default_rng(number))


class _Pasted:
    def __init__(self, footage: Footage, along: Array, horizon: float) -> None:
        self.files, self.time_s, self.size = footage.files, footage.time_s, footage.size
        self._footage, self._along, self._horizon = footage, along, horizon

    def frames(self, start: int = 0, stop: int | None = None, wanted: Container[int] = ALL) -> Iterator[Frame]:
        for frame in self._footage.frames(start, stop, wanted):
            yield replace(frame, picture=partial(self._picture, frame))

    def _picture(self, frame: Frame, size: Size) -> Image:
        number, phase = divmod(self._along[frame.index] / EACH_M, 1)
        side, ahead = (-1) ** int(number), float(np.interp(np.cos(2 * np.pi * phase), (-1, 1), AHEAD_M))
        near, rear_end = (side * ASIDE_M, ahead), (side * (ASIDE_M + LORRY_WIDTH_M), ahead)
        front_end = side * ASIDE_M, ahead + LORRY_LENGTH_M
        picture = frame.picture(size).copy()
        light, labels = min(float(picture.mean()) / 130, 1), np.zeros(picture.shape[:2], np.uint8)
        for sprite, end in zip(_lorry(int(number)), (rear_end, front_end), strict=True):
            paint(picture, labels, sprite, self._corners(near, end, size), light=light)
        return picture

    def _corners(self, first: tuple[float, float], second: tuple[float, float], size: Size) -> Array:
        """Of the upright face between two places on the road, each given as metres to the right and ahead."""
        (aside, ahead), below = np.transpose([first, second, second, first]), np.full(4, CAMERA_HEIGHT_M)
        below[:2] -= LORRY_HEIGHT_M
        spread = FOCAL_WIDTHS * np.array([1, self.size[0] / self.size[1]])
        return (np.c_[aside, below] / ahead[:, None] * spread + (0.5, self._horizon)) * size
