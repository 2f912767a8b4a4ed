"""What a training label says about a pixel. Ids up to 8 are `Label`'s, and are exact; the others leave a choice."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Labels, Mask
from wayside.core.labels import MOVING, Label

SCENERY = (Label.GROUND, Label.VEGETATION, Label.BUILDING, Label.SKY)
LOOSE = 8  # Added to a class of scenery, where not everything in front of it was marked.
TRAFFIC = 13  # A person or a vehicle.
SIGN_OR_BUILDING = 14
UNMARKED_TRAFFIC, UNMARKED_ASSET = 0.3, 0.8  # The probabilities that such a thing was left unmarked.
SEAM_PX = 2


def _likelihoods() -> Array:
    table = np.zeros((SIGN_OR_BUILDING + 1, len(Label)), np.float32)
    table[: len(Label)] = np.eye(len(Label))
    table[Label.UNKNOWN] = 1
    for label in SCENERY:
        table[label + LOOSE, label] = 1
        table[label + LOOSE, Label.VEHICLE :] = UNMARKED_TRAFFIC, UNMARKED_TRAFFIC, UNMARKED_ASSET, UNMARKED_ASSET
    table[TRAFFIC, list(MOVING)] = table[SIGN_OR_BUILDING, [Label.SIGN, Label.BUILDING]] = 1
    return table[:, 1:]


LIKELIHOODS = _likelihoods()  # (15, 8): the chance of each label, given each true class.
LIKELIEST = np.where(np.arange(len(LIKELIHOODS)), LIKELIHOODS.argmax(1) + 1, Label.UNKNOWN).astype(np.uint8)


def add_plate(labels: Labels, plate: Mask) -> None:
    """Where it touches another plate the seam is labelled as their pole, so that the network keeps the two apart."""
    others, disc = (labels == Label.SIGN) & ~plate, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SEAM_PX + 1,) * 2)
    near_both = cv2.dilate(others.view(np.uint8), disc) & cv2.dilate(plate.view(np.uint8), disc)
    labels[plate] = Label.SIGN
    labels[(near_both > 0) & (others | plate)] = Label.POLE
