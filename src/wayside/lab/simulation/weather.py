"""What light and rain do to a picture."""

from enum import StrEnum

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Image

DROPS = 22


class Weather(StrEnum):
    CLEAR = "clear"
    LOW_SUN = "low sun"
    RAIN = "rain"
    DUSK = "dusk"


def dazzled(picture: Image, sun: Array) -> Array:
    """Backlit, with a veil of glare around the pixel `sun`."""
    height, width = picture.shape[:2]
    y, x = np.mgrid[0:height:36j, 0:width:64j]
    away = np.hypot(x - sun[0], y - sun[1]) / width
    glare = (400 * np.exp(-((away / 0.05) ** 2)) + 170 * np.exp(-away / 0.22))[..., None] * (0.72, 0.92, 1.05)
    return cv2.addWeighted(picture, 0.62, cv2.resize(glare.clip(0, 255).astype(np.uint8), (width, height)), 1, 0)


def at_dusk(picture: Image, random: Generator) -> Array:
    """Dark and blue, with the blur of a long exposure and the grain of a high gain."""
    height, width = picture.shape[:2]
    grain = cv2.resize(random.integers(0, 13, (height // 2, width // 2, 3), np.uint8), (width, height))
    return cv2.add(cv2.transform(cv2.GaussianBlur(picture, (5, 5), 1.0), np.diag((0.4, 0.3, 0.26))), grain)


def rained_on(picture: Image, random: Generator, share: float = 1) -> Array:
    """Hazy, and seen through a `share` of the drops that gather on the glass between two wipes."""
    picture = cv2.convertScaleAbs(cv2.GaussianBlur(picture, (5, 5), 0.8), alpha=0.6, beta=38)
    height, width = picture.shape[:2]
    drops = random.uniform((0, 0, 0.012 * width), (width, height, 0.045 * width), (DROPS, 3)).astype(int)
    for x, y, radius in drops[: round(share * DROPS)].tolist():
        window = np.s_[max(y - radius, 0) : min(y + radius, height), max(x - radius, 0) : min(x + radius, width)]
        rows, columns = np.ogrid[window]
        opacity = np.clip(3 - 3 * np.hypot(columns - x, rows - y) / radius, 0, 1).astype(np.float32)
        smear = cv2.convertScaleAbs(cv2.blur(picture[window][::-1], (radius // 2 + 1,) * 2), beta=12)
        picture[window] = cv2.blendLinear(smear, picture[window], opacity, 1 - opacity)
    return picture
