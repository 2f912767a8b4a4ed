"""Whether a frame finds its counterpart though a vehicle hides the roadside, and what the reverse check adds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

import numpy as np

from wayside.core.arrays import Array
from wayside.core.progress import Progress
from wayside.lab.evaluation.answers import Answer
from wayside.lab.evaluation.lorries import with_lorries
from wayside.registration.retrieval.band import horizon_in
from wayside.registration.retrieval.days import Days
from wayside.registration.retrieval.vehicles import vehicle_cover
from wayside.segmentation.network import Network

OCCLUDED_SHARE = 0.05  # Of the picture: a car some 8 m ahead.
SAME_PLACE_M = 0.1  # At a stop, all the frames this near are right.


class View(StrEnum):
    CLEAR = "clear"
    OCCLUDED = "occluded"
    PASTED = "pasted"


@dataclass(frozen=True)
class Queries:
    """Each frame of the first day is asked of every other day, and each frame of those of the first."""

    days: Days  # The last is the first again, with lorries pasted in.
    views: list[Array]  # Of each day's frames.

    @classmethod
    def of(cls, days: Days, network: Network, progress: Progress) -> Queries:
        covers = (vehicle_cover(drive, network, progress) for drive in days.drives)
        views = [np.where(cover >= OCCLUDED_SHARE, View.OCCLUDED, View.CLEAR) for cover in covers]
        pasted = with_lorries(days.drives[0], days.along, horizon_in(days.drives[0].footage, network))
        more = replace(days, drives=[*days.drives, pasted], places=[*days.places, days.places[0]])
        return cls(more, [*views, np.full(len(days.along), View.PASTED)])

    def pairs(self) -> Iterator[tuple[int, int]]:
        """The day that asks, and the day that is searched."""
        pasted = len(self.views) - 1
        for day in range(1, pasted):
            yield from ((day, 0), (0, day), (pasted, day))


@dataclass(frozen=True)
class Tally:
    """Of one view's queries. A match is right if it is within one frame."""

    queries: int
    right: int
    wrong: int  # The rest got no answer.
    right_removed: int
    wrong_removed: int


def tally(queries: Queries, answer: Answer) -> dict[View, Tally]:
    """The paper's reverse check asks for the match's own match, and keeps it if that leads back to the query."""
    days, outcomes = queries.days, {view: list[tuple[bool, bool, bool]]() for view in View}
    pieces = cache(days.pieces)

    @cache
    def match(day: int, frame: int, other: int, piece: int) -> int:
        return answer(day, frame, other, np.flatnonzero(np.isin(pieces(other), (piece, -1))))

    def is_near(day: int, frame: int, wanted: int) -> bool:
        beside = days.places[day][max(frame - 1, 0) : frame + 2]
        return frame >= 0 and bool((np.linalg.norm(beside - days.places[day][wanted], axis=1) <= SAME_PLACE_M).any())

    for day, other in queries.pairs():
        for frame, counterpart in enumerate(days.nearest(day, other).tolist()):
            if counterpart >= 0:
                given = match(day, frame, other, piece := pieces(day)[frame])
                kept = given >= 0 and is_near(day, match(other, given, day, piece), frame)
                outcomes[queries.views[day][frame]].append((given >= 0, is_near(other, given, counterpart), kept))
    return {view: _counted(*np.array(rows).T) for view, rows in outcomes.items() if rows}


def _counted(answered: Array, right: Array, kept: Array) -> Tally:
    wrong = answered & ~right
    return Tally(len(right), *(int(each.sum()) for each in (right, wrong, right & ~kept, wrong & ~kept)))
