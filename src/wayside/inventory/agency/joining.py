"""Joining one road's lines into ways that run from end to end, through its roundabouts and forks."""

from collections.abc import Iterator
from math import pi

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from wayside.core.arrays import Array
from wayside.core.geodesy import in_space, metres_per_degree, resampled, step_lengths

SAME_END_M, ON_RING_M = 2, 5
LONGEST_RING_M, ROUNDNESS = 700, 0.8  # A circle's is 1.
BESIDE_M, SHORTEST_DUAL_M = 60, 80


def touching(lines: list[Array]) -> Array:
    """As LineStrings, with ends that nearly meet made to meet."""
    ends = np.concatenate([line[[0, -1]] for line in lines])
    tree = KDTree(in_space(ends[:, ::-1]))
    met = ends[[min(near) for near in tree.query_ball_point(tree.data, SAME_END_M)]].reshape(-1, 2, 2)
    return np.array(
        [shapely.LineString([first, *line[1:-1], last]) for line, (first, last) in zip(lines, met, strict=True)]
    )


def through_roundabouts(parts: Array) -> Array:
    """The lines that reach a roundabout meet in its centre. Its own become None."""
    parts, tree = parts.copy(), shapely.STRtree(parts)
    for ring in shapely.get_parts(shapely.polygonize(parts)):
        scale = np.array(metres_per_degree(ring.centroid.y)[::-1])
        outline = shapely.Polygon(shapely.get_coordinates(ring.exterior) * scale)
        if outline.length > LONGEST_RING_M or 4 * pi * outline.area < ROUNDNESS * outline.length**2:
            continue
        own, arms = tree.query(ring.exterior, "covers"), dict[int, shapely.LineString]()
        for at in np.setdiff1d(tree.query(ring, "dwithin", ON_RING_M / scale.min()), own):
            if len(line := shapely.get_coordinates(parts[at])):
                first, last = shapely.distance(shapely.points(line[[0, -1]] * scale), outline.exterior) < ON_RING_M
                centre = [ring.centroid.coords[0]]
                arms |= (
                    {at: shapely.LineString([*centre * int(first), *line, *centre * int(last)])}
                    if first != last
                    else {}
                )
        if arms:
            parts[own] = None
            for at, arm in arms.items():
                parts[at] = arm
    return parts


def joined(parts: Array) -> list[list[shapely.LineString]]:
    """In rounds: first the shortest way between the farthest ends, and then the same for what branches off it."""
    ends = {tuple(end) for part in parts for end in shapely.get_coordinates(part)[[0, -1]].tolist()}
    rounds, rest = [], [half for line in _merged(parts) for half in _unfolded(line, ends)]
    prongs = list[shapely.LineString]()
    while rest:
        edges = np.array([shapely.get_coordinates(line)[[0, -1]] for line in rest]).reshape(-1, 2)
        nodes = np.unique(edges, axis=0, return_inverse=True)[1].reshape(-1, 2)
        trunks = list(_trunks(nodes, [step_lengths(shapely.get_coordinates(line)[:, ::-1]).sum() for line in rest]))
        lines = [_merged([rest[at] for at in trunk])[0] if len(trunk) > 1 else rest[trunk[0]] for trunk in trunks]
        # Where a road ends in two long carriageways, their ends are the farthest apart. One waits.
        if forks := [
            trunk for trunk, line in zip(trunks, lines, strict=True) if trunk[1:] and _unfolded(line, ends)[1:]
        ]:
            prongs += [rest[trunk[0]] for trunk in forks]
            taken = {trunk[0] for trunk in forks}
        else:
            rounds.append(lines)
            taken = {at for trunk in trunks for at in trunk}
        rest = [line for at, line in enumerate(rest) if at not in taken]
        if not forks:
            rest, prongs = rest + prongs, []
    return rounds


def _merged(lines: Array | list[shapely.LineString]) -> Array:
    return shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(lines))))


def _unfolded(line: shapely.LineString, ends: set[tuple[float, ...]]) -> list[shapely.LineString]:
    """Two carriageways that meet where the road ends have been merged into one line, out and back."""
    places = shapely.get_coordinates(line)
    away = np.linalg.norm((points := in_space(places[:, ::-1])) - points[0], axis=1)
    joints = [at for at in range(1, len(places) - 1) if tuple(places[at]) in ends] if away[-1] < BESIDE_M else []
    if not joints or away[turn := max(joints, key=away.__getitem__)] < SHORTEST_DUAL_M:
        return [line]
    halves = places[: turn + 1], places[turn:]
    out, back = (in_space(resampled(half[:, ::-1], 10)) for half in halves)
    is_dual = all(np.median(KDTree(one).query(other)[0]) < BESIDE_M for one, other in ((out, back), (back, out)))
    return list(map(shapely.LineString, halves)) if is_dual else [line]


def _trunks(nodes: Array, lengths: list[float]) -> Iterator[list[int]]:
    """For each set of edges that hang together, those along its longest shortest path."""
    shortest = {(min(nodes[at]), max(nodes[at])): at for at in np.argsort(lengths)[::-1].tolist()}
    size = int(nodes.max()) + 1
    graph = csr_array(
        ([lengths[at] + 1e-6 for at in shortest.values()], np.array(list(shortest), np.int32).T), (size, size)
    )
    labels = connected_components(graph, directed=False)[1][nodes[:, 0]]
    for label in dict.fromkeys(labels.tolist()):
        own = np.flatnonzero(labels == label).tolist()
        path, node = [], nodes[own[0], 0]
        if len(own) > 1:
            for _ in range(2):
                away, before = dijkstra(graph, directed=False, indices=node, return_predecessors=True)
                node = np.where(np.isfinite(away), away, -1).argmax()
            while before[node] >= 0:
                path.append(shortest[min(node, before[node]), max(node, before[node])])
                node = before[node]
        yield path or own[:1]
