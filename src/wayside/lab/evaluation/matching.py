"""The cross-day matching paper's mACC@F, with the error in metres and the time."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from wayside.core.arrays import Array
from wayside.lab.evaluation.answers import Answer
from wayside.lab.evaluation.occlusion import Queries, Tally, View, tally
from wayside.registration.retrieval.days import Days

WINDOWS = tuple(range(5, 61, 5))


@dataclass(frozen=True)
class Result:
    accuracy: dict[int, float]  # mACC by window.
    median_error_m: float  # Of the answers given.
    mean_error_m: float
    unanswered: float
    queries: int


def score(days: Days, answer: Answer) -> Result:
    """Each other day's frame must retrieve the first day's frame with the vehicle, among that piece of road."""
    pieces, sequences = days.pieces(0), days.sequences
    sizes = np.bincount(sequences)[sequences]
    accuracies: dict[int, list[Array]] = {}
    errors = []
    for day in range(1, len(days.drives)):
        counterparts = days.nearest(0, day)
        chosen = days.with_vehicle & (counterparts >= 0)
        for piece in np.unique(pieces[chosen]).tolist():
            queries, candidates = np.flatnonzero(chosen & (pieces == piece)), np.flatnonzero(pieces == piece)
            given = np.array([answer(day, frame, 0, candidates) for frame in counterparts[queries].tolist()])
            reach = np.minimum(sizes[queries, None], WINDOWS) // 2
            right = (given >= 0)[:, None] & (np.abs(given - queries)[:, None] <= reach)
            accuracies.setdefault(piece, []).append(right.mean(0))
            apart = np.linalg.norm(days.places[0][given] - days.places[day][counterparts[queries]], axis=1)
            errors += np.where(given >= 0, apart, np.inf).tolist()
    mean = np.mean([np.mean(by_day, axis=0) for by_day in accuracies.values()], axis=0)
    known = [error for error in errors if np.isfinite(error)] or [np.nan]
    accuracy = dict(zip(WINDOWS, mean.tolist(), strict=True))
    return Result(accuracy, float(np.median(known)), float(np.mean(known)), float(np.isinf(errors).mean()), len(errors))


@dataclass(frozen=True)
class Evaluation:
    result: Result
    seconds: float  # Of the paper's test, for each frame of all the drives.
    by_view: dict[View, Tally]


def evaluate(days: Days, queries: Queries, answer: Answer) -> Evaluation:
    started = perf_counter()
    result = score(days, answer)
    seconds = (perf_counter() - started) / sum(len(places) for places in days.places)
    return Evaluation(result, seconds, tally(queries, answer))
