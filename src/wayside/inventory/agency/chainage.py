"""Between places on the map and the agency's road, kilometre and side."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array, LatLons, interpolate_rows, unit
from wayside.core.findings import Asset
from wayside.core.geodesy import in_space, to_metres
from wayside.inventory.agency.columns import road_key
from wayside.inventory.agency.records import CentreLine, RegisterRow
from wayside.mapping.off_route import ROADSIDE_M

Station = tuple[str, float, str, float]  # Road, chainage, side and offset.


def stations(lat_lon: LatLons, route: Sequence[CentreLine]) -> list[Station | None]:
    """Along the nearest centre line, for the places that are near one."""
    if not route or not len(lat_lon):
        return [None] * len(lat_lon)
    spaces = [in_space(line.lat_lon) for line in route]
    points, steps = np.concatenate(spaces), np.concatenate([np.gradient(each, axis=0) for each in spaces])
    chainages, rates = (
        np.concatenate([measure(line.chainage_m) for line in route]) for measure in (np.asarray, np.gradient)
    )
    roads, places = np.repeat(np.arange(len(route)), [len(each) for each in spaces]), in_space(lat_lon)
    away, nearest = KDTree(points, balanced_tree=False).query(places)
    offsets, ahead = places - points[nearest], steps[nearest]
    along = chainages[nearest] + rates[nearest] * (offsets * ahead).sum(1) / (ahead**2).sum(1)
    right = (offsets * unit(np.cross(ahead, points[nearest]))).sum(1)
    return [
        (route[road].road, round(metres, 1), "right" if aside >= 0 else "left", round(abs(aside), 1)) if near else None
        for road, metres, aside, near in zip(
            roads[nearest].tolist(), along.tolist(), right.tolist(), (away < ROADSIDE_M).tolist(), strict=True
        )
    ]


def on_route(assets: Sequence[Asset], route: Sequence[CentreLine]) -> list[Asset]:
    """In its order. Those far from any centre line keep their chainage, and come last."""
    located = [at for at, asset in enumerate(assets) if asset.lat is not None] if route else []
    found = stations(np.array([(assets[at].lat, assets[at].lon) for at in located]), route)
    moved = {
        at: assets[at].but(road=each[0], chainage_m=each[1], side=each[2], offset_m=each[3])
        for at, each in zip(located, found, strict=True)
        if each
    }
    rest = [asset for at, asset in enumerate(assets) if at not in moved]
    return sorted(moved.values(), key=lambda asset: (asset.road, asset.chainage_m)) + rest


def direction_at(route: Sequence[CentreLine], row: RegisterRow) -> Array:
    """East and north, towards rising kilometres, at a row that its kilometre has placed."""
    (number,), (place,) = at_kilometres(route, [row.road], metres := np.array([row.chainage_m], float))
    line = route[number]
    behind, ahead = to_metres(interpolate_rows(metres + np.array([-10, 10]), line.chainage_m, line.lat_lon), place)
    return ahead - behind


def at_kilometres(route: Sequence[CentreLine], roads: Sequence[str | None], chainage_m: Array) -> tuple[Array, LatLons]:
    """For each, the number of its centre line or -1, and the place on that. A route of one road needs no name."""
    keys, names = [road_key(line.road) for line in route], {name: at for at, name in enumerate(set(roads))}
    only = keys[0] if len(set(keys)) == 1 else ""
    asked, by_name = np.array([road_key(name) or only for name in names]), np.fromiter(map(names.get, roads), int)
    lines, places = np.full(len(roads), -1), np.full((len(roads), 2), np.nan)
    for number, (line, key) in enumerate(zip(route, keys, strict=True)):
        rows = np.flatnonzero((asked == key)[by_name] & (lines < 0))
        along, (first, last) = chainage_m[rows], line.chainage_m[[0, -1]]
        rows = rows[(first - ROADSIDE_M <= along) & (along <= last + ROADSIDE_M)]
        lines[rows], places[rows] = number, interpolate_rows(chainage_m[rows], line.chainage_m, line.lat_lon).round(7)
    return lines, places
