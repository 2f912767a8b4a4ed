"""The agency's centre lines, with its kilometres along them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.inputs.footage import printable
from wayside.inventory.agency.carriageways import marks_from, pair_up
from wayside.inventory.agency.chainage import stations
from wayside.inventory.agency.columns import road_key
from wayside.inventory.agency.features import Feature
from wayside.inventory.agency.joining import through_roundabouts, touching
from wayside.inventory.agency.records import CentreLine, Section
from wayside.inventory.agency.ways import ways_of

SAME_MARK_M, MARK_WITHIN_DEG = 15, 0.0004
NO_KILOMETRES = "No kilometres are stated, so they start at 0"
GOES_ON = "Beyond a gap or on a branch, the kilometres go on from the line before"


def route_of(features: Sequence[Feature], path: Path, notes: list[str]) -> list[CentreLine]:
    """Kilometres come from points with a `km`, the lines' `from_km` and `to_km`, or M values. Else they start at 0."""
    lines, points = defaultdict[str, list[Feature]](list), defaultdict[str, list[Array]](list)
    for feature in features:
        if feature.lines:
            lines[road_key(feature.road)].append(feature)
        else:
            points[road_key(feature.road)].append(feature.marks)
    # A mark that names no known road is for the road that it stands by.
    anywhere = np.concatenate([np.zeros((0, 3)), *(mark for key in points if key not in lines for mark in points[key])])
    said = defaultdict[str, list[str]](list)
    route = [line for key, own in lines.items() for line in _road(own, np.concatenate([*points[key], anywhere]), said)]
    if not route:
        raise InputError(path, "holds no lines that can be read", "Export the roads' centre lines from your GIS.")
    notes += [
        f"{note}: {', '.join(list(dict.fromkeys(roads))[:5])}{', …' * (len({*roads}) > 5)}."
        for note, roads in said.items()
    ]
    return route


def sections_of(features: Sequence[Feature], route: Sequence[CentreLine]) -> list[Section]:
    """Each line that names a section reaches from the kilometre at its one end to that at its other."""
    found = []
    for feature in features:
        if feature.section:
            own = [
                line for line in route if road_key(line.road) == road_key(feature.road or printable(feature.path.stem))
            ]
            places = list(filter(None, stations(np.concatenate(feature.lines)[:, ::-1], own or route)))
            metres = [place[1] for place in places]
            found += [Section(feature.section, places[0][0], min(metres), max(metres))] if places else []
    return found


def _road(features: list[Feature], points: Array, said: dict[str, list[str]]) -> Iterator[CentreLine]:
    """Adds its name to the notes in `said` that hold for it."""
    name, path = features[0].road or printable(features[0].path.stem), features[0].path
    parts = through_roundabouts(touching([line for each in features for line in each.lines]))
    if not len(kept := np.flatnonzero(shapely.length(parts) > 0)):
        return
    is_measured = _is_measured(features, parts[kept], points)
    marks = [
        each.measures if is_measured and not len(each.marks) else each.marks for each in features for _ in each.lines
    ]
    ways = dict(enumerate(ways_of(parts[kept], [marks[at] for at in kept])))
    hosts, is_dual = pair_up(ways, points)
    for note, holds in (
        ("Roundabouts are measured through their centres", shapely.is_missing(parts).any()),
        ("Two carriageways share their kilometres", is_dual),
        ("Kilometres come from M values", is_measured),
    ):
        if holds:
            said[note].append(name)

    every = np.concatenate([points, *(each.marks for each in features)])
    start_m, last, chainages = 0.0, None, dict[int, Array]()
    for at in [*(at for at in ways if at not in hosts), *reversed(hosts)]:
        ways[at] = way = ways[at].leading_on(last)
        if at in hosts:
            stated = marks_from(ways[hosts[at]], chainages[hosts[at]], way)
        else:
            stated = way.stated(np.r_[points if len(way.marks) > 1 else every, way.marks])
        if not len(stated):
            said[NO_KILOMETRES if last is None else GOES_ON].append(name)
        chainages[at] = chainage = _through(stated, way.along, name, path) if len(stated) else start_m + way.along
        order = 1 if chainage[-1] > chainage[0] else -1
        yield CentreLine(name, way.lat_lon[::order], chainage[::order])
        start_m, last = chainage.max(), way.points[chainage.argmax()]


def _is_measured(features: list[Feature], parts: Array, points: Array) -> bool:
    """Columns and marks go before M values. Those that start at 0 on every line are only the lines' lengths."""
    starts = [each.measures[:, 2].min() for each in features if len(each.measures) and not len(each.marks)]
    if not starts or (len(starts) > 1 and not any(starts)):
        return False
    return not len(shapely.STRtree(parts).query(shapely.points(points[:, 1::-1]), "dwithin", MARK_WITHIN_DEG)[0])


def _through(marks: Array, along: Array, name: str, path: Path) -> Array:
    """The agency's kilometres are rarely 1,000 m. Beyond the outer marks they are."""
    marks = marks[marks[:, 0].argsort(kind="stable")]
    at, stated = marks[np.r_[True, np.diff(marks[:, 0]) > SAME_MARK_M]].T
    direction = -1 if stated[-1] < stated[0] else 1
    if (backwards := np.flatnonzero(np.diff(stated) * direction <= 0)).size:
        first, second = stated[backwards[0] : backwards[0] + 2] / 1000
        raise InputError(path, f"has km {first:g} and {second:g} of {name} out of order", "Mend one of the two marks.")
    return np.interp(along, at, stated) + direction * (along - along.clip(at[0], at[-1]))
