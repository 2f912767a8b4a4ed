"""Learning the CRF's parameters online: the paper's Algorithm 1, and a guarded form of it."""

from collections import deque
from collections.abc import Iterable
from itertools import cycle, islice

import numpy as np

from wayside.core.arrays import Array
from wayside.segmentation.lidar.loss import LossTerms

RATE = 0.037
SETTLED, SETTLED_FOR = 2e-3, 20  # The paper's thresholds delta and v, to which it gives no values.


class Learner:
    """AdaGrad over a window of the last frames. `parameters` is replaced, never changed, so any thread may read it.

    Equation 9's regulariser stands once beside the sum over all frames, so a frame's share of it vanishes. AdaGrad
    would blow any share up to a full step for a class without references, and erase that class. Bounds do its job.
    """

    lowest: Array | float = 0.25
    highest: Array | float = 4
    echoes: Array | float = 0  # Of the window's frames together.

    def __init__(self, classes: int, window: int) -> None:
        self.parameters, self.squares = np.ones((3, classes)), np.zeros((3, classes))
        self._window: deque[LossTerms] = deque(maxlen=window)
        self._changes: deque[float] = deque(maxlen=SETTLED_FOR)
        self._random = np.random.default_rng(0)

    def remember(self, terms: LossTerms) -> None:
        self._window.append(terms)

    def learn(self) -> None:
        window_terms = list(self._window)
        for terms in self._round([window_terms[at] for at in self._random.permutation(len(window_terms))]):
            self.update(terms.gradient(self.parameters))
        # Steps that have died away would never follow a change of scene.
        if len(self._changes) == SETTLED_FOR and max(self._changes) < SETTLED:
            self.squares = np.zeros_like(self.squares)
            self._changes.clear()

    def update(self, gradient: Array) -> None:
        before, gradient = self.parameters, gradient + self._regulariser_slope()
        self.squares = self.squares + gradient**2
        self.parameters = np.clip(before - RATE * gradient / np.sqrt(self.squares + 1e-12), self.lowest, self.highest)
        self._changes.append(float(np.abs(self.parameters - before).max()))

    def _round(self, shuffled: list[LossTerms]) -> Iterable[LossTerms]:
        """As many updates as a full window gives. The paper waits for one, which would leave a short drive untaught."""
        return islice(cycle(shuffled), self._window.maxlen)

    def _regulariser_slope(self) -> Array | float:
        return 0


class GuardedLearner(Learner):
    """It cannot drift. Unary weights, through which self-training feeds the common classes, stay at 1. The others keep
    within a factor of two, are drawn back to 1, and return there if they do worse on frames that they have not seen.
    """

    lowest, highest = np.array([[1], [0.5], [0.5]]), np.array([[1], [2], [2]])
    PULL, MEMORY = 5, 0.95

    def __init__(self, classes: int, window: int) -> None:
        super().__init__(classes, window)
        self._advantage, self._unseen = 0.0, deque[LossTerms](maxlen=1)

    def remember(self, terms: LossTerms) -> None:
        super().remember(terms)
        self._unseen.append(terms)

    def learn(self) -> None:
        if not self._unseen:  # Going over the same frames again, as while the laser is out, would overfit them.
            return
        self.echoes = sum(each.echoes for each in list(self._window))
        terms, fixed = self._unseen.pop(), np.ones_like(self.parameters)
        self._advantage = self.MEMORY * self._advantage + terms.loss(fixed) - terms.loss(self.parameters)
        if self._advantage < 0:
            self.parameters, self._advantage = fixed, 0.0
        else:
            super().learn()

    def _round(self, shuffled: list[LossTerms]) -> Iterable[LossTerms]:
        return shuffled[:2]

    def _regulariser_slope(self) -> Array:
        return self.PULL * np.log(self.parameters) / self.parameters
