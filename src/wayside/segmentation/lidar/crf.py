"""The laser CRF paper's quadratic programme (its equation 2), and the fixed point that solves it.

Parameters are a (3, L) array: a row each of unary, on-diagonal and off-diagonal weights, for L labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wayside.core.arrays import Array

UNLIKE = 0.01  # Equation 12: the potential of two neighbours with different labels.


@dataclass(frozen=True)
class Graph:
    unary: Array  # (N, L), positive.
    edges: sparse.csr_array  # (N, N) symmetric weights.

    def merged(self, node: Array) -> Graph:
        """The same objective, with all nodes of one number made to agree label by label."""
        members = membership(node)
        return Graph(members @ self.unary, (members @ self.edges @ members.T).tocsr())


def membership(group: Array, weights: Array | None = None) -> sparse.csc_array:
    """The matrix that sums rows by their group."""
    weights = np.ones(len(group), np.float32) if weights is None else weights
    return sparse.csc_array((weights, group, np.arange(len(group) + 1)), shape=(group.max(initial=-1) + 1, len(group)))


def symmetric(pairs: Array, count: int) -> sparse.csr_array:
    """Edges of weight 1 from (E, 2) pairs of nodes, each given once."""
    return sparse.csr_array((np.ones(pairs.size), (pairs.ravel(), pairs[:, ::-1].ravel())), shape=(count, count))


def normalised(scores: Array) -> Array:
    return scores / row_sums(scores)


def row_sums(rows: Array) -> Array:
    """(N, 1). On short rows, a product is faster than `sum`."""
    return rows @ np.ones((rows.shape[1], 1), rows.dtype)


def pairwise(parameters: Array) -> Array:
    """(L, L), with its transpose added, since an edge counts from both of its ends."""
    _, alike, unlike = parameters
    potentials = np.where(np.eye(len(alike), dtype=bool), alike, UNLIKE * unlike[:, None])
    return potentials + potentials.T


def objective(graph: Graph, parameters: Array, beliefs: Array) -> float:
    return float((beliefs * (parameters[0] * graph.unary + graph.edges @ beliefs @ pairwise(parameters) / 2)).sum())


@dataclass(frozen=True)
class Step:
    before: Array  # (N, L) beliefs.
    neighbours: Array  # Their sums over each node's edges.
    support: Array  # The objective's slope.
    totals: Array  # (N, 1), by which the product of belief and support is divided.
    after: Array


def infer(graph: Graph, parameters: Array, iterations: int) -> list[Step]:
    """Starts from the unaries. With potentials that are not negative, no step lowers the objective."""
    unary, potentials = parameters[0] * graph.unary, pairwise(parameters)
    beliefs, steps = normalised(unary), []
    for _ in range(iterations):
        neighbours = graph.edges @ beliefs
        support = unary + neighbours @ potentials
        product = beliefs * support
        totals = row_sums(product)
        steps.append(Step(beliefs, neighbours, support, totals, product / totals))
        beliefs = steps[-1].after
    return steps
