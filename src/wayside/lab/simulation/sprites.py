"""Flat pictures of things, and the noise that they are painted with."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Image
from wayside.core.labels import Label

Colour = tuple[float, float, float]  # Blue, green, red.


@dataclass(frozen=True)
class Sprite:
    picture: Image  # (H, W, 4) bytes: colour, already multiplied by the opacity, and opacity.
    width_m: float
    height_m: float
    label: Label

    @cached_property
    def levels(self) -> list[Array]:
        """The picture at ever halved sizes, so that far things do not shimmer."""
        levels = [self.picture]
        while min(levels[-1].shape[:2]) >= 4:
            height, width = levels[-1].shape[:2]
            levels.append(cv2.resize(levels[-1], (width // 2, height // 2), interpolation=cv2.INTER_AREA))
        return levels


def cut_out(colour: Array, mask: Array, width_m: float, height_m: float, label: Label) -> Sprite:
    """A sprite from a colour picture and a mask of 0 to 255."""
    picture = np.dstack([np.clip(colour, 0, 255) * (mask[..., None] / 255), mask])
    return Sprite(picture.astype(np.uint8), width_m, height_m, label)


def noise(random: Generator, height: int, width: int, cell: float, stretch: float = 1) -> Array:
    """Smooth noise of about unit spread, with blobs `cell` pixels wide and `stretch` times as tall."""
    grid = random.standard_normal((int(height / cell / stretch) + 2, int(width / cell) + 2), np.float32)
    return cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)


def fractal(random: Generator, height: int, width: int, largest: float, stretch: float = 1) -> Array:
    """Noise at every size from `largest` pixels down to about one."""
    cells = [largest / 2.5**octave for octave in range(6) if largest / 2.5**octave >= 1]
    return np.sum([noise(random, height, width, cell, stretch) for cell in cells], axis=0) / len(cells) ** 0.5


def pick(random: Generator, colours: list[Colour], spread: float = 8) -> Colour:
    blue, green, red = np.clip(colours[random.integers(len(colours))] + random.normal(0, spread, 3), 0, 255)
    return float(blue), float(green), float(red)


def letter(random: Generator, picture: Image, box: tuple[float, float, float, float], ink: Colour, text: str) -> None:
    """Writes `text` in the middle of a box (x0, y0, x1, y1), as large as fits."""
    font = int(random.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX]))
    (width, height), _ = cv2.getTextSize(text, font, 1, 2)
    scale = min((box[2] - box[0]) / width, (box[3] - box[1]) / height)
    origin = int((box[0] + box[2] - width * scale) / 2), int((box[1] + box[3] + height * scale) / 2)
    cv2.putText(picture, text, origin, font, scale, ink, max(1, round(2.5 * scale)), cv2.LINE_AA)


def word(random: Generator) -> str:
    return "".join(random.choice(list("ABCDEGHKLMNOPRSTUVW"), random.integers(3, 9)))
