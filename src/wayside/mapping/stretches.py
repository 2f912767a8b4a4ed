"""Cutting a drive into passes, and those into stretches that can be digested apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wayside.core.arrays import Array, LatLons, Mask
from wayside.core.geodesy import LatLon, step_lengths, to_metres
from wayside.core.settings import Settings
from wayside.inputs.footage import Drive
from wayside.inputs.gps.steadying import steadied
from wayside.inputs.gps.stops import standing, without_wandering
from wayside.mapping.off_route import SHORTEST_M, Corridor, spans
from wayside.mapping.turns import Turn, turns

STRETCH_M = 400
LEAD_IN_M = 60  # So that an asset just past a cut is seen from afar too.
GUESSED_SPEED_M_S, GUESSED_STEP_M = 15, 3
LEAST_TRAVEL_M = 3
CLOSER_WITHOUT_GPS = 0.75


@dataclass(frozen=True)
class Stretch:
    """Frames `lead_in` to `stop`. Those before `start` belong to the stretch before, too."""

    lead_in: int
    start: int
    stop: int
    is_last: bool  # Whether no stretch leads on from it.
    places: Array  # (stop - lead_in, 2) metres east and north of `origin`; NaN where unknown.
    origin: LatLon | None
    length_m: float = 0  # From `start` on. Without GPS it is a guess.
    lead_in_m: float = 0

    def spacing_m(self, settings: Settings) -> float:
        """Without GPS the pictures alone hold the path together, so they must overlap more."""
        return settings.spacing_m * (1 if np.isfinite(self.places).any() else CLOSER_WITHOUT_GPS)


def cut(drive: Drive, corridor: Corridor | None = None) -> list[list[Stretch]]:
    """The stretches of each pass, without what lies outside the `corridor`."""
    time_s = drive.footage.time_s
    lat_lon = without_wandering(steadied(drive.track)).at(time_s) if drive.track else np.full((len(time_s), 2), np.nan)
    odometry = None if drive.track else drive.odometry
    steps = step_lengths(lat_lon) if odometry is None else np.linalg.norm(np.diff(odometry, axis=0), axis=1)
    guessed = np.minimum(np.diff(time_s) * GUESSED_SPEED_M_S, GUESSED_STEP_M)
    along = np.r_[0, np.cumsum(np.where(np.isnan(steps), guessed, steps))]
    ends = [Turn(0, 0, False), *_ends(drive, lat_lon, odometry), Turn(len(along), len(along), False)]
    passes, earliest = [], 0
    for entered, left in _within(ends, corridor.holds(lat_lon, along), along) if corridor else pairwise(ends):
        first, last = along[entered.start], along[left.stop - 1]
        marks = np.linspace(first, last, max(round((last - first) / STRETCH_M), 1), endpoint=False)[1:]
        if not entered.leads_in:
            earliest = entered.start
        stretches = []
        for start, stop in pairwise(np.unique(np.r_[entered.start, np.searchsorted(along, marks), left.stop]).tolist()):
            lead_in = max(int(np.searchsorted(along, along[start] - LEAD_IN_M)), earliest)
            places, origin = _places(lat_lon[lead_in:stop]) if odometry is None else (odometry[lead_in:stop], None)
            is_last, (lead_in_m, length_m) = (
                stop == left.stop and not left.leads_in,
                np.diff(along[[lead_in, start, stop - 1]]),
            )
            stretches.append(Stretch(lead_in, start, stop, is_last, places, origin, float(length_m), float(lead_in_m)))
        passes.append(stretches)
    return passes


def _within(ends: list[Turn], kept: Mask, along: Array) -> Iterator[tuple[Turn, Turn]]:
    """The passes' kept parts. The last metres of a side road are only the next pass's lead-in."""
    for entered, left in pairwise(ends):
        for span in spans(kept[entered.start : left.stop]):
            start, stop = entered.start + span.start, entered.start + span.stop
            is_whole = (start, stop) == (entered.start, left.stop)
            if is_whole or along[stop - 1] - along[start] >= SHORTEST_M:
                yield (
                    entered if start == entered.start else Turn(start, start, False),
                    left if stop == left.stop else Turn(stop, stop, False),
                )


def _ends(drive: Drive, lat_lon: LatLons, odometry: Array | None) -> list[Turn]:
    """At sharp turns, and where footage is missing."""
    known = lat_lon[np.isfinite(lat_lon[:, 0])]
    places = odometry if odometry is not None else to_metres(lat_lon, tuple(known[0])) if len(known) else lat_lon
    if drive.track and odometry is None:
        places = np.where(standing(drive.track, drive.footage.time_s)[:, None], np.nan, places)
    ends = []
    for first, last in pairwise((0, *drive.gaps, len(places))):
        ends += [Turn(first + turn.stop, first + turn.start, turn.leads_in) for turn in turns(places[first:last])]
        ends.append(Turn(last, last, False))
    return ends[:-1]


def _places(lat_lon: LatLons) -> tuple[Array, LatLon | None]:
    """GPS that covers too little of a stretch to give it a scale and a heading counts as none."""
    known = lat_lon[np.isfinite(lat_lon[:, 0])]
    if len(known) > 1:
        origin = float(known[0, 0]), float(known[0, 1])
        if np.ptp(to_metres(known, origin), axis=0).max() >= LEAST_TRAVEL_M:
            return to_metres(lat_lon, origin), origin
    return np.full_like(lat_lon, np.nan), None
