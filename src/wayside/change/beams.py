"""What became of the laser's beams that were aimed at an asset's place."""

from enum import Enum, auto

import numpy as np

from wayside.core.arrays import Points3, unit
from wayside.core.digest import AssetShape, Digest
from wayside.mapping.assets.find import ground_z
from wayside.mapping.assets.ranging import ABOVE_GROUND_M

MOUNT_DOUBT = np.radians(0.3)
FEWEST_BEAMS = 3  # That the asset would have stopped.


class Beams(Enum):
    UNTELLING = auto()
    BLOCKED = auto()  # Something nearer stood in the way.
    STRUCK = auto()  # Something of the asset's width stands there.
    PASSED = auto()  # They went through its place.


def beams_at(shape: AssetShape, view: int, returns: Points3, digest: Digest, search: float) -> Beams:
    """`search` is how many standard deviations of the shape's place are looked through."""
    if digest.laser_origin is None or not len(returns):
        return Beams.UNTELLING
    scene = digest.scene
    origin = scene.centres[view] + scene.rotations[view] @ digest.laser_origin
    offsets, towards = (returns - digest.laser_origin) @ scene.rotations[view].T, shape.foot[:2] - origin[:2]
    distance, ahead = float(np.linalg.norm(towards)), unit(towards)
    aside = ahead[::-1] * (1, -1)
    half_band = shape.width / 2 + search * np.sqrt(aside @ shape.covariance @ aside) + MOUNT_DOUBT * distance
    depth = 0.3 + shape.width / 2 + search * np.sqrt(ahead @ shape.covariance @ ahead)

    ranges = offsets[:, :2] @ ahead
    scale = distance / np.maximum(ranges, 1e-3)  # To where each beam crosses the asset's place.
    heights = origin[2] + offsets[:, 2] * scale
    lowest = max(shape.foot[2], ground_z(shape, scene) + ABOVE_GROUND_M)
    aimed = (np.abs(offsets[:, :2] @ aside * scale) < half_band) & (heights > lowest) & (heights < shape.top_z)
    ranges = ranges[aimed & (ranges > 0)]
    if (expected := len(ranges) * shape.width / (2 * half_band)) < FEWEST_BEAMS:
        return Beams.UNTELLING
    nearer, there = (ranges < distance - depth).mean(), (np.abs(ranges - distance) <= depth).sum() / expected
    if nearer > 0.7:
        return Beams.BLOCKED
    if nearer < 0.1 and there < 0.25:  # A sign's pole stays, and stops a few.
        return Beams.PASSED
    return Beams.STRUCK if 0.4 < there < 2.5 and there * expected < 0.8 * len(ranges) else Beams.UNTELLING
