"""What each class looks like to this laser on this road, learned online with the network as the teacher.

A naive Bayes model over a few kinds of echo. It never learns from its own labels, so it cannot drift.
"""

import cv2
import numpy as np

from wayside.core.arrays import Array, Mask
from wayside.segmentation.lidar.cloud import Cloud
from wayside.segmentation.lidar.crf import membership

BRIGHTNESSES = 10
TOPS_M = (1, 2)  # Rails and bushes end below the first, cars and people below the second.
COLUMN_M, REACH_M = 0.25, 100
KINDS = BRIGHTNESSES * (len(TOPS_M) + 2)
PRIOR_POINTS = 50  # A class of fewer points than this looks much like any other.


def echo_kinds(cloud: Cloud, standing: Mask) -> Array:
    """A number for each point, by its echo's strength, and by how high the thing rises there, if it is not ground."""
    places = (cloud.points[:, :2].clip(-REACH_M, REACH_M) // COLUMN_M).astype(int)
    cells = tuple((places - places.min(0)).T)
    tops = np.zeros(np.ptp(places, axis=0) + 1, np.float32)
    np.maximum.at(tops, cells, (cloud.points[:, 2] * standing).astype(np.float32))
    rise = standing * (1 + np.digitize(cv2.dilate(tops, np.ones((3, 3), np.uint8))[cells], TOPS_M))
    return rise * BRIGHTNESSES + (cloud.brightness * BRIGHTNESSES).astype(int).clip(0, BRIGHTNESSES - 1)


def echo_counts(kinds: Array, probabilities: Array) -> Array:
    """(KINDS, L): how many points of each kind the network gives to each class."""
    counts = membership(kinds) @ probabilities
    return np.pad(counts, ((0, KINDS - len(counts)), (0, 0)))


def echo_odds(counts: Array) -> Array:
    """(KINDS, L): how much commoner each kind of echo is in a class than in all of them."""
    usual = (counts.sum(1, keepdims=True) + 1) / (counts.sum() + KINDS)
    return (counts / usual + PRIOR_POINTS) / (counts.sum(0) + PRIOR_POINTS)
