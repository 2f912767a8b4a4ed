"""A road's ways: its joined lines, with the kilometres that they state."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from wayside.core.arrays import Array, LatLons, path_lengths, unit
from wayside.core.geodesy import in_space, resampled
from wayside.inventory.agency.joining import SAME_END_M, joined

STEP_M, MARK_WITHIN_M, JUMP_M, GAP_M = 5, 40, 100, 100


@dataclass(frozen=True)
class Way:
    lat_lon: LatLons  # A few metres apart.
    marks: Array  # (N, 3) latitudes, longitudes and chainage, which its own lines state.
    forks: tuple[bool, bool] = (False, False)  # Whether other lines end where it starts, and where it ends.
    rank: int = 0  # The number of its first line in the file.

    @cached_property
    def points(self) -> Array:
        return in_space(self.lat_lon)

    @cached_property
    def along(self) -> Array:
        return path_lengths(self.points)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

    def level_with(self, lat_lon: LatLons) -> tuple[Array, Array]:
        """How far along it these places are, and how far from it."""
        away, nearest = self._tree.query(places := in_space(lat_lon))
        ahead = unit(
            self.points[np.minimum(nearest + 1, len(self.points) - 1)] - self.points[np.maximum(nearest - 1, 0)]
        )
        return self.along[nearest] + ((places - self.points[nearest]) * ahead).sum(1), away

    def stated(self, marks: Array) -> Array:
        """(N, 2) distances along it and chainage, of the marks that are near it."""
        at, away = self.level_with(marks[:, :2])
        return np.c_[at, marks[:, 2]][away < MARK_WITHIN_M]

    def turned(self) -> Way:
        return replace(self, lat_lon=self.lat_lon[::-1], forks=self.forks[::-1])

    def leading_on(self, last: Array | None) -> Way:
        """Beyond a gap, the road goes on from the nearer end."""
        is_turned = last is not None and np.linalg.norm(self.points[[0, -1]] - last, axis=1).argmin()
        return self.turned() if is_turned else self


def ways_of(parts: Array, marks: list[Array]) -> list[Way]:
    """Of a road's lines and each one's marks. Those that branch off come last."""
    tree, found = shapely.STRtree(parts), []
    ends = Counter(tuple(end) for part in parts for end in shapely.get_coordinates(part)[[0, -1]])
    for lines in joined(parts):
        members = [sorted(tree.query(line, "covers")) for line in lines]
        ways = [
            replace(way, rank=min(own, default=0))
            for line, own in zip(lines, members, strict=True)
            for way in _ways(line, parts[own], [marks[at] for at in own], ends)
        ]
        as_drawn = sorted(ways, key=lambda way: way.rank)
        found += as_drawn if _gaps_m(as_drawn) < _gaps_m(ways) + GAP_M else ways
    return found


def _gaps_m(ways: list[Way]) -> float:
    total, last = 0.0, ways[0].points[-1]
    for way in ways[1:]:
        points = way.leading_on(last).points
        total, last = total + float(np.linalg.norm(points[0] - last)), points[-1]
    return total


def _ways(
    line: shapely.LineString, parts: Array, marks: list[Array], ends: Counter[tuple[float, ...]]
) -> Iterator[Way]:
    """In the direction of its first part. Where the kilometres jump between parts, each part is a way."""
    stated = np.concatenate([np.zeros((0, 3)), *marks])
    twins = KDTree(in_space(stated[:, :2])).query_pairs(SAME_END_M, output_type="ndarray")
    if len(parts) > 1 and (np.ptp(stated[twins, 2], axis=1) > JUMP_M).any():
        for at, part in enumerate(parts):
            yield from _ways(part, parts[at : at + 1], marks[at : at + 1], ends)
        return
    # One that lies between two forks may be the carriageway that runs against the road.
    drawn = min(
        (part for part in parts if not part.is_closed),
        key=lambda part: min(ends[part.coords[0]], ends[part.coords[-1]]) > 2,
        default=line,
    )
    first, second = (line.project(shapely.Point(drawn.coords[at])) for at in (0, 1))
    places = shapely.get_coordinates(line)[:: 1 if first <= second else -1]
    way = Way(resampled(places[:, ::-1], STEP_M), stated, (ends[tuple(places[0])] > 1, ends[tuple(places[-1])] > 1))
    yield replace(way, marks=stated[way.level_with(stated[:, :2])[1] < MARK_WITHIN_M]) if len(stated) else way
