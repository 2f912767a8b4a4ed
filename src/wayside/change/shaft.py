"""Which parts of a post show, to tell whether it has lost its top."""

import numpy as np

from wayside.change.evidence import Shaft
from wayside.change.references import Expected
from wayside.change.thresholds import Thresholds
from wayside.core.arrays import Mask
from wayside.core.digest import AssetShape, Digest
from wayside.core.keyframes import is_moving
from wayside.core.labels import Kind
from wayside.mapping.assets.detect import LIKELY
from wayside.mapping.assets.strip import strips

WITHIN_M, NEAREST_VIEWS, FEWEST_VIEWS = 24, 4, 2
THINNEST_PX = 4  # In the source.
FAINT = 0.13  # A dark top at dusk gets no more.
TOP, BOTTOM = (0.7, 0.95), (0, 0.45)  # Shares of its height.


def measure_shaft(
    whole: AssetShape, expected: Expected, digest: Digest, limits: Thresholds, height_share: float = 0
) -> Shaft | None:
    """`whole` is as tall as the reference. None for what has no top to lose, or is not seen well enough."""
    reference = expected.reference
    if reference.sighting.kind == Kind.SIGN or whole.height > limits.short_pole_m or not reference.digest.keyframes:
        return None
    before, now = _parts_showing(reference.sighting.shape, reference.digest), _parts_showing(whole, digest)
    if min(len(before), len(now)) < FEWEST_VIEWS:
        return None
    shares = before[:, 0], now[:, 0], now[:, 1] & ~now[:, 0], height_share
    return Shaft(*(round(float(np.mean(each)), 3) for each in shares))


def _parts_showing(shape: AssetShape, digest: Digest) -> Mask:
    """(views, 2): whether the top and whether the bottom is detected, in the nearest views free of traffic."""
    showing = []
    for strip in sorted(strips(shape, digest.scene, WITHIN_M), key=lambda strip: strip.distance):
        keyframe, reach = digest.keyframes[strip.view], strip.half_width + 2 * strip.doubt + 2
        top, bottom = ((low <= strip.heights) & (strip.heights <= high) for low, high in (TOP, BOTTOM))
        sharp = 2 * strip.half_width * keyframe.source_size[0] / digest.scene.camera.width >= THINNEST_PX
        maps = keyframe.maps()
        if sharp and min(top.sum(), bottom.sum()) >= 3 and is_moving(strip.read(maps.labels, reach)).mean() < 0.1:
            chances = strip.read(np.maximum(maps.pole, maps.sign), reach)
            faint, found = (
                (chances >= least).mean(1) * 2 * reach > 0.6 * strip.half_width for least in (FAINT, LIKELY)
            )
            showing.append((faint[top].mean() > 0.4, found[bottom].mean() > 0.25))
        if len(showing) == NEAREST_VIEWS:
            break
    return np.array(showing, bool).reshape(-1, 2)
