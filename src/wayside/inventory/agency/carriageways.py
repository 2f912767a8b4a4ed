"""A road's second carriageway, which has the kilometres of its first."""

from dataclasses import replace

import numpy as np
import shapely

from wayside.core.arrays import Array, interpolate_rows
from wayside.inventory.agency.joining import BESIDE_M
from wayside.inventory.agency.ways import Way

ONE_LINE_M = 40  # Carriageways that are nearer have their posts within reach of the line between them.
LONGEST_LINK_M, NEAR_DEG = 300, 0.002
MEETS_M, LEVEL_EVERY = 5, 40  # The latter in points.


def pair_up(ways: dict[int, Way], points: Array) -> tuple[dict[int, int], bool]:
    """For each way without kilometres of its own, the one that it runs beside; and whether any did.

    Near carriageways are replaced by the line between them, and the links across them are taken out.
    """
    hosts, is_dual = dict[int, int](), False
    lines = [shapely.LineString(way.lat_lon[np.r_[: len(way.lat_lon) : 10, -1]]) for way in ways.values()]
    tree = shapely.STRtree(lines)
    for at in sorted(ways, reverse=True) if len(ways) > 1 else ():
        if len((way := ways[at]).marks) or len(way.stated(points)) > 1:
            continue
        near = [each for each in sorted(tree.query(lines[at], "dwithin", NEAR_DEG)) if each in ways and each != at]
        host = next((each for each in near if each not in hosts and _runs_beside(way, ways[each])), None)
        is_free, is_dual = at not in hosts.values(), is_dual or host is not None
        if host is None:
            if is_free and any(_is_a_link(way, ways[each]) for each in near):
                del ways[at]
        elif is_free and (middle := _between(ways[host], way)):
            ways[host] = middle
            del ways[at]
        else:
            hosts[at] = host
    return hosts, is_dual


def _is_a_link(way: Way, main: Way) -> bool:
    """Short, and all of it at the main way's side."""
    if way.along[-1] > min(LONGEST_LINK_M, main.along[-1]):
        return False
    at, away = main.level_with(way.lat_lon)
    return bool(away.max() < ONE_LINE_M and at.min() > -MEETS_M and at.max() < main.along[-1] + MEETS_M)


def _runs_beside(way: Way, main: Way) -> bool:
    at, away = main.level_with(way.lat_lon)
    span = abs(np.diff(at[[0, -1]].clip(0, main.along[-1]))[0])
    if (away[[0, -1]] < MEETS_M).all():
        return span > 0.4 * way.along[-1]
    return bool(np.median(away) < BESIDE_M and span > max(0.7 * way.along[-1], BESIDE_M))


def _between(main: Way, way: Way) -> Way | None:
    """The main way, moved half way to the other. None if that is far from it, or is a slip road or a lay-by."""
    at, away = main.level_with(way.lat_lon)
    at_an_end = np.minimum(at[[0, -1]], main.along[-1] - at[[0, -1]]) < BESIDE_M
    if away.max() > ONE_LINE_M + 1 or not (at_an_end | (way.forks & (away[[0, -1]] < MEETS_M))).all():
        return None
    order = at.argsort()
    inside = (at.min() - MEETS_M <= main.along) & (main.along <= at.max() + MEETS_M)
    aside = interpolate_rows(
        main.along, at[order], (way.lat_lon - interpolate_rows(at, main.along, main.lat_lon))[order]
    )
    middle = replace(main, lat_lon=main.lat_lon + inside[:, None] * aside / 2)
    return middle.turned() if at_an_end.all() and way.rank < main.rank and at[0] > at[-1] else middle


def marks_from(main: Way, chainage_m: Array, way: Way) -> Array:
    """(N, 2) distances along a way, and the main one's chainage level with them."""
    chosen = np.unique(np.r_[: max(len(way.along) - LEVEL_EVERY // 2, 1) : LEVEL_EVERY, len(way.along) - 1])
    metres = np.interp(main.level_with(way.lat_lon[chosen])[0], main.along, chainage_m)
    onward = metres * np.sign(metres[-1] - metres[0])
    return np.c_[way.along[chosen], metres][np.r_[True, onward[1:] > np.maximum.accumulate(onward)[:-1]]]
