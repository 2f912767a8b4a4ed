"""The lie of the land: a road's grade and camber, and where a camera's rays meet the ground."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import uniform_filter1d

from wayside.core.arrays import Array

STEEPEST, MOST_CAMBER = 0.2, 0.07
GRADE_EVERY_M, CAMBER_EVERY_M, EASED_OVER_M = 190, 150, 80
FLAT_SHARE = 0.5
CAMBERED_M = 9  # To either side of the centre line.
REACHES_M = np.geomspace(0.5, 400, 220)
AZIMUTHS, SLOPES = 96, 1024


@dataclass(frozen=True)
class Terrain:
    """Sampled at every metre of `along`."""

    along: Array
    grade: Array
    camber: Array  # The rise for each metre to the right.
    level: Array

    @classmethod
    def drawn(cls, random: Generator, start: float, stop: float, *, hilly: bool) -> Terrain:
        along = np.arange(start, stop)

        def slopes(every_m: float, most: float) -> Array:
            part = ((along - start + random.uniform(0, every_m)) // every_m).astype(int)
            values = random.uniform(0.3 * most, most, part[-1] + 1) * random.choice([-1, 1], part[-1] + 1)
            return uniform_filter1d(hilly * (values * (random.random(len(values)) > FLAT_SHARE))[part], EASED_OVER_M)

        grade = slopes(GRADE_EVERY_M, STEEPEST)
        return cls(along, grade, slopes(CAMBER_EVERY_M, MOST_CAMBER), cumulative_trapezoid(grade, initial=0))

    def height(self, along: Array, across: Array) -> Array:
        level, camber = (np.interp(along, self.along, each) for each in (self.level, self.camber))
        return level + camber * np.clip(across, -CAMBERED_M, CAMBERED_M)


def reach_of(azimuth: Array, slope: Array, centre: Array, height_at: Callable[[Array], Array]) -> tuple[Array, Array]:
    """How far each ray goes over the ground before it meets it, and the slope of the skyline in its direction."""
    azimuths, slopes = (
        np.linspace(each.min(), each.max(), count) for each, count in ((azimuth, AZIMUTHS), (slope, SLOPES))
    )
    places = centre[:2] + np.c_[np.sin(azimuths), np.cos(azimuths)][:, None] * REACHES_M[:, None]
    # What lies behind a crest does not raise the line of sight.
    sight = np.maximum.accumulate((height_at(places) - centre[2]) / REACHES_M, axis=1)
    # Over a plane, nearness is linear in the slope, so a coarse table is exact there.
    nearness = np.array([np.interp(slopes, row + 1e-9 * REACHES_M, 1 / REACHES_M) for row in sight], np.float32)
    x, y = (
        ((each - axis[0]) / (axis[1] - axis[0])).astype(np.float32)
        for each, axis in ((slope, slopes), (azimuth, azimuths))
    )
    met = cv2.remap(nearness, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return 1 / met, np.interp(azimuth, azimuths, sight[:, -1])
