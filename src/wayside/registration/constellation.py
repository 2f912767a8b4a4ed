"""Telling the same assets from the other direction. The pictures share nothing, but the assets' pattern does."""

from dataclasses import replace

import numpy as np

from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.geodesy import to_metres
from wayside.core.labels import Kind
from wayside.mapping.assets.find import ground_z
from wayside.mapping.assets.triangulate import TALL_M

SPREAD_M = np.array([0.8, 0.6])  # Along and across the road, between two sightings of one asset.
FURTHEST_M = np.array([30, 14])  # Along the road, each second of the camera's clock counts twice.
NARROWEST_ROAD_M = 6
USUAL_SHIFT_M = np.array([4, 3.5])
MATCH_WORTH = 3
NEIGHBOURHOOD_M = 80


class Constellation:
    """Each pair of like sightings proposes a shift between two stretches' GPS. The nearby pairs vote."""

    def __init__(self, source: Digest, target: Digest) -> None:
        assert source.origin and target.origin
        self._source, self._target = source, target
        self._origin = to_metres(np.array([source.origin]), target.origin)[0]
        feet, shifts, owners = [], [], []
        for number, ours in enumerate(source.sightings):
            axes = self._axes(ours.shape)
            for theirs in target.sightings:
                shift = axes @ (theirs.shape.foot[:2] - ours.shape.foot[:2] - self._origin)
                if (np.abs(shift) < FURTHEST_M).all() and self._alike(ours, theirs):
                    feet.append(ours.shape.foot[:2])
                    shifts.append(shift)
                    owners.append(number)
        self._feet, self._shifts = np.reshape(feet, (-1, 2)), np.reshape(shifts, (-1, 2))
        self._on_the_right = source.scene.path.locate(self._feet)[1] > 0
        agreement = np.exp(-(((self._shifts[:, None] - self._shifts) / SPREAD_M) ** 2).sum(2) / 4)
        # An asset has one vote, however many like ones stand near its counterpart.
        best = [np.where(np.equal(owners, owner), agreement, 0).max(1, keepdims=True) for owner in owners]
        self._votes = agreement * (agreement == np.hstack(best)) if owners else agreement

    def transfer(self, shape: AssetShape) -> AssetShape | None:
        """Into the target's scene. None if no pattern is shared around it."""
        if not len(self._feet):
            return None
        nearness = np.exp(-((self._feet - shape.foot[:2]) ** 2).sum(1) / (2 * NEIGHBOURHOOD_M**2))
        along, across = (self._shifts / USUAL_SHIFT_M).T
        scores = MATCH_WORTH * self._votes @ nearness - 1.5 * np.log1p(along**2) - across**2 / 2
        # A wide shift could lay one verge's posts onto the other's, unless both verges bear it out.
        left, right = (self._votes @ (nearness * (self._on_the_right == side)) for side in (False, True))
        scores[(np.abs(self._shifts[:, 1]) > NARROWEST_ROAD_M) & (np.minimum(left, right) < 1)] = 0
        if scores.max() <= 0:
            return None
        axes = self._axes(shape)
        shift = np.average(self._shifts, axis=0, weights=self._votes[scores.argmax()] * nearness)
        moved = replace(shape, foot=shape.foot + np.r_[self._origin + shift @ axes, 0])
        rise = ground_z(moved, self._target.scene) - ground_z(shape, self._source.scene)
        covariance = shape.covariance + axes.T @ np.diag(SPREAD_M**2 / 2) @ axes
        return replace(moved, foot=moved.foot + np.array([0, 0, rise]), covariance=covariance)

    def _axes(self, shape: AssetShape) -> Array:
        """Rows: along the source's path, and to the right of it."""
        path = self._source.scene.path
        east, north = path.direction_at(path.station(shape.foot)[0])
        return np.array([[east, north], [north, -east]])

    def _alike(self, ours: Sighting, theirs: Sighting) -> bool:
        if (ours.kind == Kind.SIGN) != (theirs.kind == Kind.SIGN):
            return False
        pairs = ((ours, self._source), (theirs, self._target))
        low, high = sorted(each.shape.top_z - ground_z(each.shape, digest.scene) for each, digest in pairs)
        return high < 1.5 * low + 0.4 or (ours.kind != Kind.SIGN and low > TALL_M)  # Leaves hide a tall pole's top.
