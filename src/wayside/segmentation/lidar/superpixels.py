"""SLIC superpixels, and the features by which the paper's pLDA knows them."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image

PIXELS = 120_000  # The picture is shrunk to about this many.
SIDE_PX = 9  # That makes some 1,500 superpixels.
ITERATIONS, COMPACTNESS = 2, 20 / 255  # A third round gains 0.004 of F1, and takes a tenth of a sweep's time.
HSV_BINS = 12, 8, 8
DIRECTIONS = 9


def shrunk(picture: Image) -> Array:
    scale = min((PIXELS / picture[..., 0].size) ** 0.5, 1)
    size = [max(round(side * scale), 2 * SIDE_PX) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def superpixels(picture: Image) -> Array:
    """Each pixel's superpixel, numbered without gaps."""
    from skimage.segmentation import slic  # Of the laser extra.

    lab, count = cv2.cvtColor(picture, cv2.COLOR_BGR2Lab).astype(np.float32), picture[..., 0].size // SIDE_PX**2
    return slic(lab, count, COMPACTNESS, ITERATIONS, convert2lab=False, min_size_factor=0.25, start_label=0)


def neighbours(regions: Array) -> Array:
    """(E, 2): each pair of regions that touch, once."""
    count, codes = regions.max() + 1, []
    for first, second in ((regions[1:], regions[:-1]), (regions[:, 1:], regions[:, :-1])):
        border = first != second
        first, second = first[border], second[border]
        codes.append(np.minimum(first, second) * count + np.maximum(first, second))
    return np.column_stack(np.divmod(np.unique(np.concatenate(codes)), count))


def describe(picture: Image, regions: Array) -> Array:
    """(N, 58): histograms of hue, saturation and value, a HOG of each colour, and the place in the picture."""
    flat, count = regions.ravel(), regions.max() + 1
    areas = np.bincount(flat)[:, None]

    def histogram(bins: Array, size: int, weights: Array | None = None) -> Array:
        return np.bincount(flat * size + bins.ravel(), weights, count * size).reshape(count, size) / areas

    hsv = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV_FULL))
    parts = [histogram(plane.astype(int) * size >> 8, size) for plane, size in zip(hsv, HSV_BINS, strict=True)]
    for plane in cv2.split(picture):
        strength, angle = cv2.cartToPolar(*(cv2.Sobel(plane, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0)))
        directions = (angle * (DIRECTIONS / np.pi)).astype(int) % DIRECTIONS
        parts.append(histogram(directions, DIRECTIONS, strength.ravel() / 255))
    y, x = (
        np.bincount(flat, axis.ravel())[:, None] / areas / side
        for axis, side in zip(np.indices(regions.shape), regions.shape, strict=True)
    )
    # Roots make histograms nearer to the normal distribution that a discriminant presumes.
    return np.c_[np.sqrt(np.hstack(parts)), y, x, np.abs(x - 0.5)]
