"""A spinning laser on the simulated car's roof."""

import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Labels
from wayside.core.labels import Label
from wayside.lab.simulation.backdrop import PAVED_M
from wayside.lab.simulation.road import Panel, Road

# It sits above and behind the camera, so it sees things that the camera cannot. Its axes are x forward, y left, z up.
LASER_TO_CAMERA = np.array([[0, -1, 0, 0], [0, 0, -1, -0.15], [1, 0, 0, -0.3]])
AZIMUTHS, ELEVATIONS = np.radians(np.arange(-46, 46, 0.2)), np.radians(np.linspace(-19, 9, 64))
REACH_M, NOISE_M, LOST_SHARE = 80, 0.02, 0.02
BEAMS = np.dstack([
    np.outer(np.cos(AZIMUTHS), np.cos(ELEVATIONS)),
    np.outer(np.sin(AZIMUTHS), np.cos(ELEVATIONS)),
    np.outer(np.ones_like(AZIMUTHS), np.sin(ELEVATIONS)),
])  # fmt: skip


def sweep(road: Road, panels: list[Panel], rotation: Array, centre: Array, random: Generator) -> tuple[Array, Array]:
    """A scan (N, 4) from a camera's pose, and the true label of each point."""
    turn, origin = rotation @ LASER_TO_CAMERA[:, :3], centre + rotation @ LASER_TO_CAMERA[:, 3]
    beams = BEAMS @ turn.T
    ranges = origin[2] / np.maximum(-beams[..., 2], 1e-6)
    _, across = road.coordinates(*(origin[axis] + ranges * beams[..., axis] for axis in (0, 1)))
    labels = np.where(np.abs(across) < PAVED_M, Label.GROUND, Label.VEGETATION).astype(np.uint8)
    for panel in panels:
        x, y, _ = ((np.c_[panel.ends, np.full(2, origin[2])] - origin) @ turn).T
        columns = slice(*np.searchsorted(AZIMUTHS, np.sort(np.arctan2(y, x)) + np.array([-0.02, 0.02])))
        _strike(panel, origin, beams[columns], ranges[columns], labels[columns])
    kept = (ranges < REACH_M) & (random.random(ranges.shape) > LOST_SHARE)
    points = BEAMS[kept] * (ranges[kept] + random.normal(0, NOISE_M, kept.sum()))[:, None]
    reflectance = np.where(labels[kept] == Label.SIGN, 0.99, random.uniform(0.1, 0.45, kept.sum()))
    return np.c_[points, reflectance].astype(np.float32), labels[kept]


def _strike(panel: Panel, origin: Array, beams: Array, ranges: Array, labels: Labels) -> None:
    """Shortens, in place, the beams that meet the panel's sprite."""
    start, span = np.r_[panel.ends[0], panel.lift_m] - origin, np.r_[panel.ends[1] - panel.ends[0], 0]
    sprite, normal = panel.sprite, np.cross(span, panel.up)
    to_sprite = np.linalg.pinv(np.array([span, np.multiply(panel.up, sprite.height_m)]))
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = start @ normal / (beams @ normal)
        across, up = np.moveaxis((reach[..., None] * beams - start) @ to_sprite, -1, 0)
        down = 1 - up
    met = (reach > 0) & (reach < ranges) & (across >= 0) & (across < 1) & (down >= 0) & (down < 1)
    height, width = sprite.picture.shape[:2]
    met[met] = sprite.picture[(down[met] * height).astype(int), (across[met] * width).astype(int), 3] > 127
    ranges[met], labels[met] = reach[met], sprite.label
