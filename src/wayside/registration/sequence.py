"""A rough pairing of two stretches' views, by what they look like and by their order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wayside.core.arrays import Array, Mask, unit
from wayside.core.digest import Digest
from wayside.core.keyframes import Keyframe, without_traffic
from wayside.registration.correspondence import cell_centres

SECTORS_ASIDE_DEG, SECTORS_BELOW_DEG = (-40, -20, 0, 20, 40), (-9, 7)  # Where they part.
FEWEST_CELLS = 20  # A sector that the picture only grazes counts less.
WORTH_PAIRING = 0.5  # Standard deviations above a view's average likeness.
SKIP_COSTS = (0.5, 0, 0.3, 0.8)  # For advancing 0, 1, 2 or 3 reference views.
DETOUR_COST = 5


def place_descriptors(digest: Digest) -> Array:
    """(N, D) features pooled by their direction from the car, so that lens and mount do not matter.

    The stretch's own mean is taken out, and with it the day's light.
    """
    camera, grid = digest.scene.camera, digest.keyframes[0].packed_features.shape[:2]
    pixels = cell_centres(grid, camera).reshape(-1, 2)
    aside, below = np.degrees(digest.scene.headings(pixels)).T
    sector = np.digitize(aside, SECTORS_ASIDE_DEG) * (len(SECTORS_BELOW_DEG) + 1) + np.digitize(
        below, SECTORS_BELOW_DEG
    )
    members = (
        sector == np.arange((len(SECTORS_ASIDE_DEG) + 1) * (len(SECTORS_BELOW_DEG) + 1))[:, None]
    ) & camera.contains(pixels)
    pooling = (members / np.maximum(members.sum(1, keepdims=True), FEWEST_CELLS)).astype(np.float32)
    pooled = np.array([pooling @ _static(keyframe).reshape(len(pixels), -1) for keyframe in digest.keyframes])
    sums, shares = pooled[..., :-1], pooled[..., -1:]
    # A sector that traffic fills is left at zero, so that it speaks neither for a place nor against it.
    usual = sums.sum(0) / np.maximum(shares.sum(0), 1e-6)
    return unit((sums - shares * usual).reshape(len(pooled), -1))


def _static(keyframe: Keyframe) -> Array:
    """(h, w, C + 1): the features without traffic, and the share of each cell that they cover."""
    features = keyframe.features()
    return without_traffic(np.dstack([features, np.ones(features.shape[:2], np.float32)]), keyframe.maps().labels)


def stretch_descriptor(keyframes: Sequence[Keyframe]) -> Array:
    """One unit vector for a whole stretch: which features occur together in it."""
    grids = [keyframes[at].features() for at in range(0, len(keyframes), 4)]
    width = grids[0].shape[-1]
    covariance = np.cov(np.concatenate(grids).reshape(-1, width).T)
    spread = np.sqrt(covariance.diagonal()) + 1e-9
    return unit((covariance / np.outer(spread, spread))[np.triu_indices(width, 1)])


@dataclass(frozen=True)
class PlaceModel:
    """What tells places apart, before geometry has its say."""

    describe: Callable[[Digest], Array] = place_descriptors


def pair_in_order(likeness: Array, allowed: Mask) -> Array:
    """For each row of `likeness` (other, reference), its column on the best path that never goes back, or -1."""
    rows, columns = likeness.shape
    gains = (likeness - likeness.mean(1, keepdims=True)) / (likeness.std() + 1e-9) - WORTH_PAIRING
    gains = np.where(allowed, gains, -np.inf)
    # The last state is "no counterpart", which can be entered and left anywhere at a price.
    costs = np.full((columns + 1, columns + 1), np.inf)
    for advance, cost in enumerate(SKIP_COSTS):
        costs[np.arange(advance, columns), np.arange(max(columns - advance, 0))] = cost
    costs[-1, :] = costs[:, -1] = DETOUR_COST / 2
    costs[-1, -1] = costs[0, -1] = costs[-1, -2] = 0
    totals, came_from = np.zeros(columns + 1), np.zeros((rows, columns + 1), int)
    for row in range(rows):
        options = totals - costs
        came_from[row] = options.argmax(1)
        totals = options.max(1) + np.r_[gains[row], 0]
    path = [int(totals.argmax())]
    for row in range(rows - 1, 0, -1):
        path.append(int(came_from[row, path[-1]]))
    return np.where(np.array(path[::-1]) == columns, -1, path[::-1])
