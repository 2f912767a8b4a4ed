"""Robust sparse least squares, for bundle adjustment.

SciPy's `least_squares` solves each step iteratively and needs minutes where eliminating the landmarks needs seconds.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from wayside.core.arrays import Array

NUDGE = 1e-6


@dataclass(frozen=True)
class Factor:
    """M like terms. Row m of `unknowns` names the k entries of the state that term m depends on."""

    unknowns: Array  # (M, k)
    residuals: Callable[[Array], Array]  # Values (k, M) to residuals (r, M), in standard deviations.
    outlier_at: float = np.inf  # Cauchy scale.
    slopes: Callable[[Array], Array] | None = None  # Values to derivatives (r, M, k), where differences are too slow.

    def evaluate(self, state: Array) -> Array:
        return self.residuals(state[self.unknowns.T])

    def cost(self, state: Array) -> float:
        squares = (self.evaluate(state) ** 2).sum(0)
        if np.isfinite(self.outlier_at):
            squares = self.outlier_at**2 * np.log1p(squares / self.outlier_at**2)
        return float(squares.sum())

    def linearise(self, state: Array) -> tuple[sparse.csr_array, Array]:
        values = state[self.unknowns.T]
        residuals = self.residuals(values)
        weights = (1 + (residuals**2).sum(0) / self.outlier_at**2) ** -0.5
        slopes = (self.slopes(values) if self.slopes else differences(self.residuals, values)) * weights[:, None]
        columns = np.broadcast_to(self.unknowns, slopes.shape).ravel()
        starts = np.arange(residuals.size + 1) * len(values)
        jacobian = sparse.csr_array((slopes.ravel(), columns, starts), shape=(residuals.size, len(state)))
        return jacobian, (residuals * weights).ravel()


def differences(function: Callable[[Array], Array], values: Array, rows: Iterable[int] | None = None) -> Array:
    """The derivatives (r, M, k) of a function from (k, M) to (r, M), by all of the values or by some `rows`."""
    here, slopes = function(values), []
    for row in range(len(values)) if rows is None else rows:
        nudged = values.copy()
        nudged[row] += NUDGE
        slopes.append((function(nudged) - here) / NUDGE)
    return np.stack(slopes, axis=-1)


def prior(unknowns: Array, mean: Array | float, spread: Array | float, outlier_at: float = np.inf) -> Factor:
    """Pulls the (M, k) unknowns towards `mean`."""
    return Factor(unknowns, lambda values: ((values.T - mean) / spread).T, outlier_at)


def minimise(state: Array, factors: Sequence[Factor], coupled: int, iterations: int) -> Array:
    """Levenberg-Marquardt. No term may depend on more than one of the entries from index `coupled` on."""
    factors = [factor for factor in factors if len(factor.unknowns)]
    damping, cost = 1e-5, sum(factor.cost(state) for factor in factors)
    for _ in range(iterations):
        jacobians, residuals = zip(*(factor.linearise(state) for factor in factors), strict=True)
        jacobian = sparse.vstack(jacobians, format="csr")
        normal, gradient = (jacobian.T @ jacobian).tocsr(), jacobian.T @ np.concatenate(residuals)
        for _ in range(8):
            trial = state - _step(normal, gradient, coupled, damping)
            if (trial_cost := sum(factor.cost(trial) for factor in factors)) < cost:
                break
            damping *= 10
        else:
            break
        settled = cost - trial_cost < 1e-4 * cost
        state, cost, damping = trial, trial_cost, max(damping / 10, 1e-9)
        if settled:
            break
    return state


def _step(normal: sparse.csr_array, gradient: Array, coupled: int, damping: float) -> Array:
    diagonal = normal.diagonal() * (1 + damping) + 1e-6
    dense, mixed = normal[:coupled, :coupled].toarray(), normal[:coupled, coupled:]
    np.fill_diagonal(dense, diagonal[:coupled])
    scaled = mixed.multiply(1 / diagonal[coupled:]).tocsr()
    reduced = linalg.lu_factor(dense - (scaled @ mixed.T).toarray())
    head = linalg.lu_solve(reduced, gradient[:coupled] - scaled @ gradient[coupled:])
    return np.r_[head, (gradient[coupled:] - mixed.T @ head) / diagonal[coupled:]]
