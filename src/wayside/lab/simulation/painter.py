"""Painting a sprite into a picture and its labels."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Labels, Mask
from wayside.lab.simulation.sprites import Sprite


def paint(
    picture: Image,
    labels: Labels,
    sprite: Sprite,
    corners: Array,
    *,
    columns: tuple[float, float] = (0, 1),
    light: float = 1,
    allowed: Mask | None = None,
) -> None:
    """Paints over `picture` and `labels` in place.

    `corners` (4, 2) are the pixels of the top left, top right, bottom right and bottom left of the part of the sprite
    between `columns`, which are shares of its width. `allowed` is a mask of the pixels that may be painted.
    """
    minimum, maximum = corners.min(0), corners.max(0)
    low = np.maximum(np.floor(minimum) - 1, 0).astype(int)
    high = np.minimum(np.ceil(maximum) + 2, picture.shape[1::-1]).astype(int)
    width_px, height_px = maximum - minimum
    if (high <= low).any() or min(width_px, height_px) < 0.2:
        return
    shrink = sprite.picture.shape[0] / height_px
    level = sprite.levels[int(min(max(np.log2(shrink) + 0.5, 0), len(sprite.levels) - 1))]
    (left, right), bottom = np.multiply(columns, level.shape[1]), level.shape[0]
    source = np.array([[left, 0], [right, 0], [right, bottom], [left, bottom]], np.float32) - 0.5
    homography = cv2.getPerspectiveTransform(source, (corners - low).astype(np.float32))
    patch = cv2.warpPerspective(level, homography, tuple(high - low))
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    if allowed is not None:
        patch *= allowed[window][..., None]
    opacity = cv2.extractChannel(patch, 3)
    behind = cv2.multiply(picture[window], cv2.cvtColor(255 - opacity, cv2.COLOR_GRAY2BGR), scale=1 / 255)
    picture[window] = cv2.addWeighted(behind, 1, cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR), light, 0)
    np.copyto(labels[window], np.uint8(sprite.label), where=opacity > 110)
