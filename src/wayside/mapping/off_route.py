"""Which frames of a drive go along the agency's roads."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import find_objects, label
from scipy.spatial import KDTree

from wayside.core.arrays import Array, LatLons, Mask, interpolate_rows, unit
from wayside.core.geodesy import in_space

ROADSIDE_M = 35
PARALLEL, HEADING_OVER_M = np.cos(np.radians(50)), 15
LONGEST_DETOUR_M = 120  # A roundabout, a lay-by or stray GPS does not part a pass.
SHORTEST_M = 30  # Less is not worth skipping at a drive's ends, nor worth reading where the route is only touched.


class Corridor:
    def __init__(self, lines: Sequence[LatLons]) -> None:
        """Their points are a few metres apart."""
        spaces = [in_space(line) for line in lines]
        self._tree = KDTree(np.concatenate(spaces), balanced_tree=False)
        self._directions = unit(np.concatenate([np.gradient(each, axis=0) for each in spaces]))

    def holds(self, lat_lon: LatLons, along: Array) -> Mask:
        """For each frame. One without a place is kept, unless the drive is off the route before and after it."""
        if len(known := np.flatnonzero(np.isfinite(lat_lon[:, 0]))) < 2:
            return np.ones(len(along), bool)
        points, driven = in_space(lat_lon[known]), along[known]
        ahead, behind = (
            interpolate_rows(driven + reach, driven, points) for reach in (HEADING_OVER_M, -HEADING_OVER_M)
        )
        away, nearest = self._tree.query(points)
        on = (away < ROADSIDE_M) & (np.abs((unit(ahead - behind) * self._directions[nearest]).sum(1)) > PARALLEL)
        kept = np.interp(np.arange(len(along)), known, on) > 0
        for off in spans(~kept):
            is_an_end = off.start == 0 or off.stop == len(kept)
            kept[off] = kept.any() and np.ptp(along[off]) < (SHORTEST_M if is_an_end else LONGEST_DETOUR_M)
        for span in spans(kept) if not kept.all() else ():
            kept[span] = np.ptp(along[span]) >= SHORTEST_M
        return kept


def spans(mask: Mask) -> list[slice]:
    return [span for (span,) in find_objects(label(mask)[0])]
