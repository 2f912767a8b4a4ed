"""Tracking and triangulating in one step: the bearings of a thing that stands still all cross in one place."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from wayside.core.arrays import Array
from wayside.core.digest import AssetShape
from wayside.mapping.assets.bearings import Bearings

NEAREST_M, FURTHEST_M = 1.5, 55
CLAIMED_WITHIN_M = 130
BEARING_NOISE_PX = 1.2
WIDTH_NOISE_PX = 3
FEWEST_VIEWS = 3
TALL_M = 2.5
FULL_VOTE_WITHIN_M = 18  # Far off, all bearings crowd towards the vanishing point and agree by chance.


@dataclass(frozen=True)
class Crossing:
    shape: AssetShape
    bearings: Bearings


def crossings(bearings: Bearings, focal: float) -> Iterator[Crossing]:
    """The best supported place first. Each takes its bearings away from the rest, which starves chance crossings."""
    free = np.ones(len(bearings.view), bool)
    guesses = list(_pairwise_guesses(bearings, focal))
    queue = [(-np.inf, index) for index in range(len(guesses))]
    while queue:
        _, index = heapq.heappop(queue)
        shape, pair = guesses[index]
        if not free[pair].all():
            continue
        nearby = np.flatnonzero(free & (np.abs(bearings.origin[:, :2] - shape.foot[:2]).max(1) < CLAIMED_WITHIN_M))
        candidates = bearings[nearby]
        support, votes = _support(shape, candidates, focal, FURTHEST_M)
        if queue and votes < -queue[0][0]:  # Votes only ever fall, so stale ones are counted again when they come up.
            heapq.heappush(queue, (-votes, index))
            continue
        for _ in range(3):
            if len(set(candidates.view[support])) >= FEWEST_VIEWS:
                shape = fitted(shape, candidates[support], focal)
                support, _ = _support(shape, candidates, focal, FURTHEST_M)
        if len(set(candidates.view[support])) >= FEWEST_VIEWS:
            free[nearby[_support(shape, candidates, focal, CLAIMED_WITHIN_M)[0]]] = False
            own = candidates[support]
            yield Crossing(_fit_edges(shape, own, focal) if own.whole.any() else shape, own)


def _pairwise_guesses(bearings: Bearings, focal: float) -> Iterator[tuple[AssetShape, Array]]:
    for view in np.unique(bearings.view):
        later = (bearings.view > view) & (bearings.view <= view + 2)
        pairs = np.stack(np.meshgrid(np.flatnonzero(bearings.view == view), np.flatnonzero(later)), -1).reshape(-1, 2)
        first, second = bearings[pairs[:, 0]], bearings[pairs[:, 1]]
        (normals, sums), (more_normals, more_sums) = (_planes(each, np.ones(len(pairs))) for each in (first, second))
        places = np.linalg.solve(normals + more_normals + 1e-9 * np.eye(3), (sums + more_sums)[..., None])[:, :2, 0]
        (far, _), (near, beside) = first.towards(places), second.towards(places)
        low, high, width = second.extent(near)
        plausible = (np.abs(beside) < 0.3) & (np.minimum(near, far) > NEAREST_M) & (np.maximum(near, far) < FURTHEST_M)
        for row in np.flatnonzero(plausible & (_likeness(first, far, low, high, width, focal) > 0)):
            yield AssetShape(np.r_[places[row], low[row]], high[row] - low[row], width[row], np.eye(2)), pairs[row]


def _planes(bearings: Bearings, noise_m: Array) -> tuple[Array, Array]:
    """Normal equations (D, 3, 3) and (D, 3) for the point that each bearing looks at.

    A sign's height in the picture counts too: it is all that places one that hangs over the road, straight ahead.
    """
    east, north = bearings.direction.T
    slope = (bearings.low + bearings.high) / 2
    beside = np.c_[-north, east, np.zeros(len(east))]
    above = np.c_[-slope * east, -slope * north, np.ones(len(east))] * np.where(bearings.whole, 0.6, 1e-3)[:, None]
    normals = sum(plane[:, :, None] * plane[:, None] for plane in (beside, above)) / noise_m[:, None, None] ** 2
    return normals, np.einsum("dij,dj->di", normals, bearings.origin)


def _likeness(
    bearings: Bearings, distance: Array, low: Array | float, high: Array | float, width: Array | float, focal: float
) -> Array:
    """From 0 to 1: whether each detection, at that distance, has this size and height."""
    own_low, own_high, own_width = bearings.extent(distance)
    shared = np.minimum(own_high, high) - np.maximum(own_low, low)
    slack = WIDTH_NOISE_PX * np.abs(distance) / focal
    alike = np.maximum(own_width, width) < 1.7 * np.minimum(own_width, width) + slack
    # Leaves hide parts of a pole, so lying within the other is enough; covering it is better.
    own_span, span = own_high - own_low, high - low
    within, longer = shared > 0.5 * np.minimum(own_span, span), np.maximum(own_span, span)
    overlap = shared / np.maximum(longer, 1e-6)
    return (alike & within) * (0.5 + 0.5 * overlap)


def _noise_m(shape: AssetShape, distance: Array, focal: float) -> Array:
    return BEARING_NOISE_PX * np.abs(distance) / focal + 0.025 + 0.04 * shape.width


def _support(shape: AssetShape, bearings: Bearings, focal: float, within_m: float) -> tuple[Array, float]:
    """Which bearings point at the shape, and their votes, one for each view."""
    distance, beside = bearings.towards(shape.foot[:2])
    closeness = np.maximum(1 - (beside / (3 * _noise_m(shape, distance, focal))) ** 2, 0)
    votes = closeness * _likeness(bearings, distance, shape.foot[2], shape.top_z, shape.width, focal)
    votes *= (distance > NEAREST_M) & (distance < within_m)
    per_view = np.zeros(bearings.view.max() + 1)
    np.maximum.at(per_view, bearings.view, votes * FULL_VOTE_WITHIN_M / np.maximum(distance, FULL_VOTE_WITHIN_M))
    return votes > 0, float(per_view.sum())


def fitted(shape: AssetShape, bearings: Bearings, focal: float) -> AssetShape:
    distance, _ = bearings.towards(shape.foot[:2])
    normals, sums = (part.sum(0) for part in _planes(bearings, _noise_m(shape, distance, focal)))
    covariance = np.linalg.inv(normals + 1e-4 * np.eye(3))
    return measured_at(shape, bearings, (covariance @ (sums + 1e-4 * shape.middle))[:2], covariance[:2, :2])


def measured_at(shape: AssetShape, bearings: Bearings, place: Array, covariance: Array) -> AssetShape:
    """The shape that the bearings show, if it stands at this place."""
    distance, _ = bearings.towards(place)
    low, high, width = bearings.extent(distance)
    # Near views show a thing best, but cut off a tall one's top. From afar, a post runs into the trunks behind it.
    nearer = distance <= np.median(distance)
    foot, top = np.percentile(low[nearer], 30), np.median(high[nearer])
    if top - foot > TALL_M:
        top = max(top, np.percentile(high, 80))
    return replace(
        shape,
        foot=np.r_[place, foot],
        height=max(top - foot, 0.05),
        width=float(np.median(width[nearer])),
        covariance=covariance,
    )


def _fit_edges(shape: AssetShape, bearings: Bearings, focal: float) -> AssetShape:
    """A sign's edges, each on its own: where one runs into a sign behind, the others still tell the distance."""
    blur_m = BEARING_NOISE_PX * bearings.towards(shape.foot[:2])[0] / focal + 0.03

    def residuals(values: Array) -> Array:
        distance, beside = bearings.towards(values[:2])
        low, high, width = bearings.extent(distance)
        misses = low - values[2], (high - values[3]) * bearings.whole
        # A sign that is turned aside narrows as the camera passes it.
        across = beside / (blur_m + 0.03 * shape.width), (width - values[4]) / (2 * blur_m + 0.06 * shape.width)
        return np.r_[np.ravel(misses / (blur_m + 0.02 * shape.height)), np.ravel(across)]

    def start(place: Array) -> Array:
        return np.r_[place, np.median(bearings.extent(bearings.towards(place)[0]), axis=1)]

    nearest = bearings.origin[bearings.view.argmax(), :2]
    places = [nearest + (shape.foot[:2] - nearest) * factor for factor in (0.7, 1, 1.5, 2.2)]
    fits = (least_squares(residuals, start(place), loss="cauchy", ftol=1e-4) for place in places)
    fit = min(fits, key=lambda each: each.cost)
    east, north, low, high, width = fit.x
    covariance = 2 * np.linalg.inv(fit.jac.T @ fit.jac + 1e-4 * np.eye(5))[:2, :2]
    return AssetShape(np.array([east, north, low]), float(high - low), float(width), covariance)
