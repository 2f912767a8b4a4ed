"""One frame's loss terms (equations 5 to 8) and their gradient."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wayside.core.arrays import Array
from wayside.segmentation.lidar.crf import UNLIKE, Graph, infer, membership, pairwise, row_sums


@dataclass(frozen=True)
class LossTerms:
    graph: Graph
    agree: Array  # (N, L): the weight with which each node should have each label.
    differ: Array  # (N, L): the weight with which it should not.
    together: sparse.csr_array  # The weighted Laplacian of the nodes that the laser joins.
    steps: int  # Of inference. As many as give the labels, or the loss would be that of other labels.
    echoes: Array | float = 0  # What `fused` learns besides: see `echo_counts`.

    def merged(self, node: Array) -> LossTerms:
        """With one belief for all the nodes of one number. Those cannot differ, so their laser loss cancels."""
        members = membership(node)
        together = (members @ self.together @ members.T).tocsr()
        return LossTerms(self.graph.merged(node), members @ self.agree, members @ self.differ, together, self.steps)

    def loss(self, parameters: Array) -> float:
        return self._loss_and_slope(infer(self.graph, parameters, self.steps)[-1].after)[0]

    def _loss_and_slope(self, beliefs: Array) -> tuple[float, Array]:
        quadratic = (row_sums(self.agree) + self.differ) * beliefs + self.together @ beliefs
        return float(np.vdot(beliefs, quadratic - 2 * self.agree) + self.agree.sum()), 2 * (quadratic - self.agree)

    def gradient(self, parameters: Array) -> Array:
        """By the chain rule, back through the steps of inference."""
        steps, potentials = infer(self.graph, parameters, self.steps), pairwise(parameters)
        _, by_beliefs = self._loss_and_slope(steps[-1].after)
        by_unary, by_potentials = np.zeros_like(by_beliefs), np.zeros_like(potentials)
        for step in reversed(steps):
            by_product = _before_normalising(by_beliefs, step.after, step.totals)
            by_support = by_product * step.before
            by_unary += by_support
            by_potentials += step.neighbours.T @ by_support
            by_beliefs = by_product * step.support + self.graph.edges @ (by_support @ potentials)
        by_unary += _before_normalising(by_beliefs, steps[0].before, self.graph.unary @ parameters[:1].T)
        by_potentials += by_potentials.T
        alike = by_potentials.diagonal()
        return np.array(
            [np.einsum("nl,nl->l", by_unary, self.graph.unary), alike, UNLIKE * (by_potentials.sum(1) - alike)]
        )

    def central_differences(self, parameters: Array, nudge: float = 1e-5) -> Array:
        """The gradient as the paper takes it: a check on the one above."""
        nudges = nudge * np.eye(parameters.size).reshape(-1, *parameters.shape)
        changes = [self.loss(parameters + each) - self.loss(parameters - each) for each in nudges]
        return np.reshape(changes, parameters.shape) / (2 * nudge)


def laplacian(edges: sparse.csr_array) -> sparse.csr_array:
    """As a quadratic form, it sums the squared differences across the edges."""
    return (sparse.diags_array(edges.sum(1)) - edges).tocsr()


def _before_normalising(slope: Array, beliefs: Array, totals: Array) -> Array:
    return (slope - row_sums(slope * beliefs)) / totals
