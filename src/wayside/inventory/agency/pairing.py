"""Pairing two sets of points one to one, where neither is complete and their errors are unknown."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from wayside.core.arrays import Array

NARROWEST_GATE_M, WIDEST_GATE_M = 5, 20
GATE_SPREADS = 4.5
LOCAL_PAIRS, GROUPS_AT_ONCE = 60, 200
Misfit = Callable[[Array, Array], Array]
"""For pairs of indices, what else speaks against them, where 1 forbids the pair."""


def pair_points(ours: Array, theirs: Array, misfit: Misfit) -> tuple[Array, Array]:
    """Indices into each. A first pairing measures the scatter, and the shift that GPS gives each part of the road."""
    # Most of a network's register is far from what a survey holds.
    near = np.flatnonzero(np.isfinite(KDTree(theirs).query(ours, distance_upper_bound=2 * WIDEST_GATE_M)[0]))
    ours, own_misfit = ours[near], lambda rows, columns: misfit(near[rows], columns)
    rows, columns = _paired(ours, theirs, own_misfit, WIDEST_GATE_M)
    if len(rows) >= 8:
        offsets = theirs[columns] - ours[rows]
        _, nearest = KDTree(ours[rows]).query(ours, min(LOCAL_PAIRS, len(rows)))
        shifted = ours + offsets[nearest].mean(1)
        spread = np.median(np.linalg.norm(theirs[columns] - shifted[rows], axis=1))
        gate_m = float(np.clip(GATE_SPREADS * spread, NARROWEST_GATE_M, WIDEST_GATE_M))
        rows, columns = _paired(shifted, theirs, own_misfit, gate_m)
    return near[rows], columns


def _paired(ours: Array, theirs: Array, misfit: Misfit, gate_m: float) -> tuple[Array, Array]:
    near = KDTree(ours).sparse_distance_matrix(KDTree(theirs), gate_m, output_type="ndarray")
    costs = (near["v"] / gate_m) ** 2 + misfit(near["i"], near["j"])
    near, costs, count = near[costs < 1], costs[costs < 1], len(ours) + len(theirs)
    # The solver's time grows with the square of the size, so groups that do not touch are solved apart.
    links = sparse.coo_array((np.ones(len(near)), (near["i"], len(ours) + near["j"])), shape=(count, count))
    batches = connected_components(links, directed=False)[1][near["i"]] // GROUPS_AT_ONCE
    pairs = [_cheapest(near[batches == each], costs[batches == each]) for each in np.unique(batches)]
    rows, columns = np.concatenate([np.zeros((2, 0), int), *pairs], axis=1)
    return rows, columns


def _cheapest(links: Array, costs: Array) -> Array:
    """(2, N). Each of ours may also stay alone, in a column of its own."""
    (ours, rows), (theirs, columns) = (np.unique(links[side], return_inverse=True) for side in "ij")
    alone = np.arange(len(ours))
    graph = sparse.csr_array(
        (np.r_[costs, np.ones(len(ours))] + 1, (np.r_[rows, alone], np.r_[columns, len(theirs) + alone])),
        shape=(len(ours), len(theirs) + len(ours)),
    )
    rows, columns = min_weight_full_bipartite_matching(graph)
    return np.array([ours[rows[columns < len(theirs)]], theirs[columns[columns < len(theirs)]]])
