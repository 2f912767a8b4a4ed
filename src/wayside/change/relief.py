"""Whether something stands at an asset's place, by parallax. Grass and a bush have one label, but not one depth."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Pixels, unit
from wayside.core.digest import AssetShape, Digest

# Shares of the distance to the asset at which a surface is tried.
AT_OR_BEFORE, BEHIND = np.geomspace(0.7, 1.1, 19), 1 / np.linspace(0.8, 0.05, 28)
FLANK_M, HEIGHTS = 0.3, np.linspace(0.5, 1, 16)
CLEAR_MATCH, CLEAR_LEAD = 0.55, 0.15


def is_flanked(shape: AssetShape, view: int, digest: Digest) -> bool:
    """Whether what shows on both sides of its upper half is as near as it is."""
    if view == 0:
        return False
    scene = digest.scene
    pictures = [cv2.GaussianBlur(digest.keyframes[at].get_grey_image(), (3, 3), 0) for at in (view, view - 1)]
    across = np.r_[unit(shape.foot[:2] - scene.centres[view, :2])[::-1] * (1, -1), 0]
    beside = np.outer(shape.width / 2 + np.linspace(0.08, 0.08 + FLANK_M, 10), across)
    for side in (-1, 1):
        rays = (shape.axis(HEIGHTS)[:, None] + side * beside).reshape(-1, 3) - scene.centres[view]
        points = scene.centres[view] + np.multiply.outer(np.r_[AT_OR_BEFORE, BEHIND], rays)
        here, before = (
            _texture(picture, scene.camera.project(scene.in_view(at, points)))
            for picture, at in zip(pictures, (view, view - 1), strict=True)
        )
        near, far = (part.max() for part in np.split((here * before).sum(1), [len(AT_OR_BEFORE)]))
        if near < max(CLEAR_MATCH, far + CLEAR_LEAD):
            return False
    return True


def _texture(grey: Image, pixels: Pixels) -> Array:
    """(depths, samples) as unit vectors, without what each row shares: a rail or a kerb fits at any depth."""
    values = cv2.remap(grey, pixels.astype(np.float32), None, cv2.INTER_LINEAR).astype(np.float32)
    rows = values.reshape(len(values), len(HEIGHTS), -1)
    return unit((rows - rows.mean(2, keepdims=True)).reshape(len(values), -1))
