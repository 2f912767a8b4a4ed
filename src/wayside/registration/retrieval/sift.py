"""SIFT descriptors at DoG or Hessian-affine keypoints. Two frames are as alike as they have matches."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, unit
from wayside.core.errors import InputError
from wayside.core.extras import require_extras
from wayside.registration.retrieval.band import Band

RATIO = 0.8
MOST_KEYPOINTS = 1000


class Sift:
    band = Band()

    def describe(self, picture: Image) -> Array:
        """(keypoints, 128) bytes."""
        _, descriptors = cv2.SIFT.create(MOST_KEYPOINTS).detectAndCompute(picture, None)
        return np.zeros((0, 128), np.uint8) if descriptors is None else descriptors.astype(np.uint8)

    def likeness(self, query: Array, candidates: list[Array]) -> Array:
        """The share of the query's keypoints that pass the ratio test in each candidate."""
        ours = unit(query.astype(np.float32))
        return np.array([_passing(ours, unit(theirs.astype(np.float32))) for theirs in candidates])


class HessianSift(Sift):
    def __init__(self) -> None:
        require_extras("--method hessian-sift", "hessian")
        try:
            import pyhesaff
        except ImportError as error:
            raise InputError("pyhesaff", f"cannot be loaded ({error})", "On Linux, install libGL.") from error
        self._detect = pyhesaff.detect_feats_in_image

    def describe(self, picture: Image) -> Array:
        keypoints, descriptors = self._detect(np.ascontiguousarray(picture))
        return descriptors[np.argsort(-keypoints[:, 2] * keypoints[:, 4])[:MOST_KEYPOINTS]]  # The largest regions.


def _passing(ours: Array, theirs: Array) -> float:
    if len(ours) == 0 or len(theirs) < 2:
        return 0
    squared_distances = np.partition(2 - 2 * ours @ theirs.T, 1, axis=1)
    return float(np.mean(squared_distances[:, 0] < RATIO**2 * squared_distances[:, 1]))
