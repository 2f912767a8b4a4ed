"""Whether the laser's points lie where the picture says they should."""

from dataclasses import replace

import numpy as np

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.segmentation.lidar.cloud import Cloud, means

TURNS_DEG = (2, 5, 12)
SHIFTS = np.radians(np.concatenate([[(0, 0)], *(turn * np.r_[np.eye(2), -np.eye(2)] for turn in TURNS_DEG)]))
SAMPLE = 4000
MEMORY = 0.6
WORST_RATIO, WORST_MISFIT = 1.25, 0.45


class Alignment:
    """A calibration is wrong if the points fit the labels badly, or clearly better when turned by some degrees."""

    def __init__(self) -> None:
        self._misfits = np.zeros(len(SHIFTS))
        self._frames = 0.0

    def holds(self, probabilities: Array, cloud: Cloud, cluster: Array) -> bool:
        """Goes by this frame and the last few, since one alone may show too little."""
        self._misfits = MEMORY * self._misfits + _misfits(probabilities, cloud, cluster)
        self._frames = MEMORY * self._frames + 1
        return bool(self._misfits[0] <= min(WORST_RATIO * self._misfits[1:].min(), WORST_MISFIT * self._frames))


def _misfits(probabilities: Array, cloud: Cloud, cluster: Array) -> list[float]:
    """For each shift: how often a point falls on a label that it cannot have, plus how mixed the clusters are."""
    some = np.random.default_rng(0).permutation(len(cluster))[:SAMPLE]
    standing, (_, group, sizes) = cluster[some] > 0, np.unique(cluster[some], return_inverse=True, return_counts=True)
    weights = (standing & (sizes[group] > 2)) / np.sqrt(sizes[group])
    misfits = []
    for shift in SHIFTS:
        given = probabilities[replace(cloud, pixels=cloud.pixels[some] + cloud.focal * shift).cells(probabilities)]
        ground, plants, sky = (given[:, label - 1] for label in (Label.GROUND, Label.VEGETATION, Label.SKY))
        mixed = (weights @ (given - means(group, given)[group]) ** 2).sum() / (weights.sum() + 1)
        misfits.append(float(np.where(standing, ground + sky, 1 - ground - plants).mean() + mixed))
    return misfits
