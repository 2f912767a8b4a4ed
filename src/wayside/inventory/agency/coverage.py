"""Which parts of the roads have been surveyed, and which need another drive."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array, LatLons, path_lengths
from wayside.core.cores import cores
from wayside.core.findings import Findings, Status
from wayside.core.geodesy import in_space, resampled
from wayside.inventory.agency.records import CentreLine, Cover, Driven, Piece
from wayside.inventory.status import by_key

STEP_M, WITHIN_M = 10, 18
UNSEEN_START_M = 20  # What stands at a drive's very start is never far enough ahead to be placed.
MOST_PASSES = 48  # Points looked through for the latest.


class Swath:
    """The ground that the passes have gone by."""

    def __init__(self, driven: Sequence[Driven], findings: Findings) -> None:
        self.passes, ranks = findings.passes, {key: rank for rank, key in enumerate(by_key(findings.passes))}
        self.paths = [(ranks[each.run], resampled(each.lat_lon, STEP_M)) for each in driven if len(each.lat_lon)]
        self._all = _Points(self.paths)

    @cached_property
    def _seen(self) -> _Points:
        starts = set({rank: at for at, (rank, _) in reversed(list(enumerate(self.paths)))}.values())
        unseen = (UNSEEN_START_M + WITHIN_M) // STEP_M
        return _Points([(rank, line[unseen * (at in starts) :]) for at, (rank, line) in enumerate(self.paths)])

    def holds(self, lat_lon: LatLons) -> list[bool]:
        """Whether an asset at each place would have been seen."""
        return (self._seen.latest(lat_lon, 1) >= 0).tolist() if len(lat_lon) else []

    def latest(self, lat_lon: LatLons) -> Array:
        """The rank of the latest pass by each place, or -1."""
        return self._all.latest(lat_lon, MOST_PASSES)


class _Points:
    def __init__(self, lines: list[tuple[int, Array]]) -> None:
        self._tree = KDTree(
            in_space(np.concatenate([np.zeros((0, 2)), *(line for _, line in lines)])), balanced_tree=False
        )
        self._ranks = np.repeat([*(rank for rank, _ in lines), -1], [*(len(line) for _, line in lines), 1])

    def latest(self, lat_lon: LatLons, among: int) -> Array:
        places, ranks = in_space(lat_lon), np.full(len(lat_lon), -1)
        near = np.isfinite(self._tree.query(places, distance_upper_bound=WITHIN_M)[0])
        _, nearest = self._tree.query(places[near], range(1, among + 1), distance_upper_bound=WITHIN_M, workers=cores())
        ranks[near] = self._ranks[nearest].max(1)
        return ranks


def coverage(swath: Swath, findings: Findings, route: Sequence[CentreLine]) -> Iterator[Piece]:
    """Along the route if there is one, and else along the latest pass over each part."""
    unsettled = [
        (each.lat, each.lon) for each in findings.assets if each.status == Status.UNCONFIRMED and each.lat is not None
    ]
    doubts = KDTree(in_space(np.array(unsettled).reshape(-1, 2)))
    lines: list[tuple[str, Array, Array | None, int | None]] = [
        (line.road, line.lat_lon, line.chainage_m, None) for line in route
    ]
    for road, lat_lon, chainage_m, own in lines or [
        (swath.passes[rank].name, line, None, rank) for rank, line in swath.paths
    ]:
        latest, points = swath.latest(lat_lon), in_space(lat_lon)
        unseen, along = np.isfinite(doubts.query(points, distance_upper_bound=WITHIN_M)[0]), path_lengths(points)
        for first, last in pairwise([0, *np.flatnonzero(np.diff(2 * latest + unseen)) + 1, len(points) - 1]):
            if first < last and own in (None, latest[first]):
                cover = Cover.NOT_DRIVEN if latest[first] < 0 else Cover.NOT_SEEN if unseen[first] else Cover.SURVEYED
                yield Piece(
                    cover,
                    swath.passes[latest[first]].day if latest[first] >= 0 else None,
                    road,
                    None if chainage_m is None else round(float(chainage_m[first]), 1),
                    round(float(along[last] - along[first]), 1),
                    lat_lon[first : last + 1],
                )
