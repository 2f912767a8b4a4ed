"""A short shaft's slant by its edges in the picture. The network draws a leaning post more upright than it is."""

import cv2
import numpy as np

from wayside.core.keyframes import Keyframe
from wayside.mapping.assets.detect import Detection
from wayside.mapping.assets.strip import Strip

SLOPES = np.linspace(-1, 1, 81)[:, None]  # Columns for each row.
STRAY = 0.45  # Radians from the slant that the network gives. Rails and kerbs lie further off.
SHORTEST_PX, FEWEST_PX, FAINTEST = 10, 20, 16  # The last is more than blurring leaves.


def shaft_by_edges(strip: Strip, keyframe: Keyframe) -> Detection | None:
    """The slope at which the edges under the network's answer line up best."""
    bottom, top = strip.axis[[0, -1]]
    if (length := int(bottom[1] - top[1])) < SHORTEST_PX:
        return None
    middle, size = (bottom + top) / 2, (2 * int(0.6 * length + strip.half_width + 8) + 1, length)
    patch = cv2.getRectSubPix(keyframe.get_grey_image(), size, middle.tolist())
    halving = np.c_[np.eye(2), middle - np.divide(size, 2)] / 2
    answers = cv2.warpAffine(keyframe.maps().either.astype(np.float32), halving, size, flags=cv2.WARP_INVERSE_MAP)
    y, x = np.nonzero(answers := cv2.dilate(answers, np.ones((5, 7))))
    right, down = (cv2.Sobel(patch, cv2.CV_32F, *axis)[y, x] for axis in ((1, 0), (0, 1)))
    if (np.abs(right) > FAINTEST).sum() < FEWEST_PX:
        return None

    cosines = 1 / np.hypot(1, SLOPES)
    along_it = (np.abs(right - SLOPES * down) - np.abs(down + SLOPES * right)).clip(0) * cosines
    strengths = np.sqrt(along_it * answers[y, x])
    shares, columns = np.modf((x - SLOPES * (y - length / 2)) * cosines + length)
    bins = (columns + np.arange(len(SLOPES))[:, None] * (width := size[0] + 2 * length)).astype(int).ravel()
    profiles = sum(
        np.bincount(bins + step, (strengths * share).ravel(), width * len(SLOPES))
        for step, share in enumerate((1 - shares, shares))
    )
    sharpness = (cv2.GaussianBlur(np.reshape(profiles, (-1, width)), (3, 1), 0) ** 2).sum(1, keepdims=True)
    # The network's slant may also be too great, where it joins a post to the leg of a rail.
    slants, between = np.arctan(SLOPES), sorted((0, np.arctan((bottom[0] - top[0]) / length)))
    strays = (slants - np.clip(slants, between[0], between[1])) / STRAY
    slope = float(SLOPES.flat[(cv2.GaussianBlur(sharpness, (1, 5), 0) * np.exp(-(strays**2) / 2)).argmax()])
    return Detection(
        (middle[0] + slope * length / 2, bottom[1]), (middle[0] - slope * length / 2, top[1]), 2 * strip.half_width, 1
    )
