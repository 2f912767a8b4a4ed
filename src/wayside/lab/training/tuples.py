"""Tuples of a query, five positives and six hard negatives. A frame is a row of all the days' frames, end to end."""

import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.registration.retrieval.days import Days

NEAREST, NEAR = (-2, -1, 0, 1, 2), (-5, -4, -3, 3, 4, 5)  # Frames from the query's counterpart.


class Tuples:
    def __init__(self, days: Days, every_day: bool = False) -> None:
        """The paper's queries are the first day's frames with a vehicle. `every_day` adds the other days' frames."""
        numbers, sequences = range(len(days.drives)), days.sequences
        self.starts = np.cumsum([0, *(len(places) for places in days.places)])
        self.day_of = np.repeat(numbers, np.diff(self.starts))
        # Each row's frame of the first day. At a stop, the nearest frame to one of its own need not be that frame.
        self.frame_of = np.concatenate([np.arange(len(sequences)), *(days.nearest(day, 0) for day in numbers[1:])])
        self.sequence_of = np.r_[sequences, -1][self.frame_of]
        self.counterparts = np.array([days.nearest(0, day) for day in numbers])
        shared = (
            np.where(self.counterparts >= 0, self.sequence_of[self.starts[:-1, None] + self.counterparts], -1)
            == sequences
        )
        self.counterparts[~shared] = -1
        # Queries come from the middle of a sequence: at its edge, the very next frame would count as a negative.
        first, sizes = np.searchsorted(sequences, sequences), np.bincount(sequences)[sequences]
        central = np.abs(np.arange(len(sequences)) - first - (sizes - 1) / 2) <= sizes / 4
        usable = np.r_[central & shared[0] & shared[1:].any(0), False][self.frame_of]
        self.queries = np.flatnonzero(usable & np.where(self.day_of, every_day, days.with_vehicle[self.frame_of]))

    def positives(self, query: int, random: Generator) -> list[int]:
        """One nearest, two near, and one from each border of the sequence; each from any other day."""
        counterparts = self.counterparts[:, self.frame_of[query]]
        days = np.setdiff1d(np.flatnonzero(counterparts >= 0), self.day_of[query])
        shifts = random.choice(NEAREST), *random.choice(NEAR, 2), -np.inf, np.inf
        rows = []
        for day, shift in zip(random.choice(days, len(shifts)), shifts, strict=True):
            members = np.flatnonzero((self.day_of == day) & (self.sequence_of == self.sequence_of[query]))
            wanted = np.clip(self.starts[day] + counterparts[day] + shift, members[0], members[-1])
            rows.append(int(members[np.abs(members - wanted).argmin()]))
        return rows

    def negatives(self, query: int, positives: list[int], vectors: Array) -> list[int]:
        """For the query and for each positive, the most alike frame of another sequence."""
        likeness = vectors[[query, *positives]] @ vectors.T
        likeness[:, (self.sequence_of == self.sequence_of[query]) | (self.sequence_of < 0)] = -np.inf
        rows = []
        for row in likeness:
            rows.append(int(row.argmax()))
            likeness[:, rows[-1]] = -np.inf
        return rows
