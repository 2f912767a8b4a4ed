"""Moving the boundaries of coarse scenery labels to the image's colour edges."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from wayside.core.arrays import Array, Image, Labels, Mask
from wayside.lab.training.targets import SCENERY

PRIOR_SIGMA_SHARE = 0.01  # Of the image's diagonal: about the side of the tokens that the coarse labels come from.
BIN_WIDTHS = np.array([8, 4, 4])  # Of the colour histograms, in 8-bit L*a*b*.
BIN_COUNTS = 256 // BIN_WIDTHS
LIKELIHOOD_FLOOR, MIN_PROBABILITY = 2e-6, 0.75
MIN_PRIOR = 0.3  # The share of the neighbourhood that must have a label.


def snap_to_colours(image: Image, labels: Labels) -> tuple[Labels, Mask]:
    """Return each pixel's most probable class of `SCENERY`, and whether it has `MIN_PROBABILITY`.

    The prior is `labels`, blurred; its other classes count for none. The likelihood is each class's colour histogram in
    `image`, from the interior of its regions.
    """
    colours = cv2.cvtColor(image, cv2.COLOR_BGR2Lab) // BIN_WIDTHS
    bins = np.ravel_multi_index(tuple(np.moveaxis(colours, -1, 0)), tuple(BIN_COUNTS))
    prior = np.dstack([labels == label for label in SCENERY]).astype(np.float32)
    for _ in range(3):  # Three box filters approximate a Gaussian.
        prior = cv2.blur(prior, (round(2 * PRIOR_SIGMA_SHARE * np.hypot(*labels.shape)) | 1,) * 2)
    likelihoods = np.stack([_estimate_density(bins, prior[..., index] ** 4) for index in range(len(SCENERY))], -1)
    posterior = prior * likelihoods[bins]
    is_confident = (posterior.max(-1) > MIN_PROBABILITY * posterior.sum(-1)) & (prior.sum(-1) > MIN_PRIOR)
    return np.array(SCENERY, np.uint8)[posterior.argmax(-1)], is_confident


def _estimate_density(bins: Array, weights: Array) -> Array:
    histogram = np.bincount(bins.ravel(), weights.ravel(), BIN_COUNTS.prod()).astype(np.float32).reshape(BIN_COUNTS)
    return gaussian_filter(histogram, 0.7, truncate=2).ravel() / (histogram.sum() + 1) + np.float32(LIKELIHOOD_FLOOR)
