"""Registering one stretch to another: GPS narrows the search, order picks the views, geometry has the last word."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from wayside.core.arrays import Array
from wayside.core.digest import Digest
from wayside.core.geodesy import to_metres
from wayside.registration.correspondence import Matches, match_views
from wayside.registration.fit import Fit, assess, locate_view, moved, refine, transform_of
from wayside.registration.sequence import pair_in_order
from wayside.registration.transforms import Registration

GPS_REACH_M = 30
SAME_WAY = np.cos(np.radians(50))
ANCHOR_EVERY = 3
WINDOW = 5  # Views on either side of an anchor.
FEWEST_INLIERS = 25
LEAST_SCORE = 0.07
LEAST_EXCESS = 1.2  # Over what fits by chance, as a share of that.
DECOY_SHIFTS = (12, -12, 18, -18)  # In views.
USUAL_CHANCE = 0.08  # Where the reference is too short for a decoy.
AGREEMENT_M = 1.5
WIDEST_ROAD_M = 15
NEARBY_M = 30  # Anchors further from a place have no weight in the transform there.


def _agree(first: Fit, second: Fit, place: Array) -> bool:
    there_and_back = moved(second.transform @ np.linalg.inv(first.transform), place)
    return bool(np.linalg.norm(there_and_back - place) < AGREEMENT_M)


def _confirmed(fits: dict[int, Fit], other: Digest) -> dict[int, Fit]:
    """The fits that agree with two of their neighbours."""

    def allies(anchor: int) -> int:
        neighbours = (fit for other_anchor, fit in fits.items() if 0 < abs(anchor - other_anchor) <= 2 * ANCHOR_EVERY)
        return sum(_agree(fits[anchor], fit, other.scene.centres[anchor]) for fit in neighbours)

    return {anchor: fit for anchor, fit in fits.items() if allies(anchor) >= 2}


def allowed_by_gps(reference: Digest, other: Digest) -> Array:
    """(other, reference): the pairs of views that GPS does not rule out."""
    if reference.origin is None or other.origin is None:
        return np.ones((len(other.scene.centres), len(reference.scene.centres)), bool)
    places = other.scene.centres[:, :2] + to_metres(np.array([other.origin]), reference.origin)
    near = np.linalg.norm(places[:, None] - reference.scene.centres[:, :2], axis=2) < GPS_REACH_M
    return near & (other.scene.path.directions @ reference.scene.path.directions.T > SAME_WAY)


class StretchPair:
    """Each result carries the reference's scene into the other's. It has no anchors where the places differ."""

    def __init__(self, reference: Digest, other: Digest, likeness: Array) -> None:
        """`likeness` (other, reference) compares their keyframes' place descriptors."""
        self.reference, self.other = reference, other
        self.allowed = allowed_by_gps(reference, other)
        self.rough = pair_in_order(likeness, self.allowed)
        if reference.origin and other.origin:
            best = np.where(self.allowed, likeness, -np.inf).argmax(1)
            self.rough = np.where((self.rough < 0) & self.allowed.any(1), best, self.rough)
        self.anchors = np.unique([*range(0, len(self.rough), ANCHOR_EVERY), len(self.rough) - 1])
        self.matches = cache(lambda view, counterpart: match_views(reference, counterpart, other, view))
        self.pose = cache(lambda view: locate_view(self.matches(view, int(self.rough[view])), other.scene))
        self._afresh = cache(self.fit_afresh)
        self._onward = cache(lambda known, anchor: self.fit_from(known.transform, anchor))

    def whole(self) -> Registration:
        return self._register(self.anchors.tolist())

    def around_other(self, along: float) -> Registration:
        return self._register(
            self.anchors[np.abs(self.other.scene.path.along[self.anchors] - along) < NEARBY_M].tolist()
        )

    def around_reference(self, along: float) -> Registration:
        paired = self.anchors[self.rough[self.anchors] >= 0]
        return self._register(
            paired[np.abs(self.reference.scene.path.along[self.rough[paired]] - along) < NEARBY_M].tolist()
        )

    def _register(self, anchors: list[int]) -> Registration:
        centres = self.other.scene.centres
        fits = _confirmed({anchor: fit for anchor in anchors if (fit := self._afresh(anchor))}, self.other)
        # A fit is the best guess for its neighbours, where a lorry or a far lane misled the rough pairing.
        for order in (anchors, anchors[::-1]):
            for known, anchor in pairwise(order):
                if known in fits and anchor not in fits and (fit := self._onward(fits[known], anchor)):
                    fits |= {anchor: fit} if _agree(fits[known], fit, centres[anchor]) else {}
        transforms = np.array([fit.transform for fit in fits.values()]).reshape(-1, 4, 4)
        scores = np.array([fit.score for fit in fits.values()])
        return Registration(centres[list(fits)], np.linalg.inv(transforms), scores).reversed()

    def window(self, anchor: int) -> range:
        return range(max(anchor - WINDOW, 0), min(anchor + WINDOW + 1, len(self.rough)))

    def fit_afresh(self, anchor: int) -> Fit | None:
        """Tries each view's own pose on the whole window, and goes on from the best."""
        paired = [view for view in self.window(anchor) if self.rough[view] >= 0]
        poses = {view: pose for view in paired if (pose := self.pose(view))}
        if len(poses) < 2:
            return None
        scene = self.other.scene
        matches = Matches.joined([self.matches(view, self.rough[view]) for view in paired])
        scale = 1.0 if self.reference.metric and self.other.metric else self.scale(poses)
        guesses = [assess(transform_of(pose, scene, view, scale), matches, scene) for view, pose in poses.items()]
        best = max(guesses, key=lambda guess: guess.inliers)
        return self.fit_from(refine(best.transform, matches, scene, anchor).transform, anchor)

    def scale(self, poses: dict[int, tuple[Array, Array]]) -> float:
        ours, theirs = np.array([centre for _, centre in poses.values()]), self.other.scene.centres[list(poses)]
        first, second = np.triu_indices(len(poses), 1)
        near, far = (np.median(np.linalg.norm(each[first] - each[second], axis=1)) for each in (theirs, ours))
        return float(np.clip(near / max(far, 1e-6), 0.3, 3))

    def fit_from(self, transform: Array, anchor: int) -> Fit | None:
        """Matches the views that `transform` puts side by side, and refits. The matching never sees the guess."""
        path, views = self.reference.scene.path, self.window(anchor)
        along, offset = path.locate(moved(np.linalg.inv(transform), self.other.scene.centres[views]))
        counterparts = np.abs(path.along - along[:, None]).argmin(1)
        beside = (np.abs(path.along[counterparts] - along) < 6) & (np.abs(offset) < WIDEST_ROAD_M)
        beside &= self.allowed[views, counterparts]
        if beside.sum() < 3 or not beside[views.index(anchor)]:
            return None
        paired, counterparts = np.array(views)[beside], counterparts[beside]
        fit = self.refit(transform, paired, counterparts, anchor)
        if fit.inliers < max(FEWEST_INLIERS, LEAST_SCORE * fit.matches):
            return None
        fit = replace(fit, by_chance=self.by_chance(fit.transform, paired, counterparts, anchor))
        return fit if fit.score >= max(LEAST_SCORE, LEAST_EXCESS * fit.by_chance) else None

    def refit(self, transform: Array, views: Array, counterparts: Array, anchor: int) -> Fit:
        matches = Matches.joined([self.matches(*pair) for pair in zip(views, counterparts, strict=True)])
        return refine(transform, matches, self.other.scene, anchor)

    def by_chance(self, transform: Array, views: Array, counterparts: Array, anchor: int) -> float:
        """The share of matches that fit at places known to be wrong. One verge looks much like the next."""
        scene, middle = self.reference.scene, int(np.median(counterparts))
        last = len(scene.centres) - 1
        shares = []
        for shift in [shift for shift in DECOY_SHIFTS if 0 <= middle + shift <= last][:2]:
            back = transform_of((scene.rotations[middle + shift], scene.centres[middle + shift]), scene, middle, 1)
            inside = (counterparts + shift >= 0) & (counterparts + shift <= last)
            shares.append(self.refit(transform @ back, views[inside], counterparts[inside] + shift, anchor).score)
        return max(shares, default=USUAL_CHANCE)
