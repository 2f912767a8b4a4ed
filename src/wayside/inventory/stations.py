"""Where an asset stands along its road.

Chainage runs along the first pass that came by. An asset that this pass did not locate, because it was put up later,
faces the other way or stands beyond the pass's end, is measured from its neighbours. So nothing drifts over the years.
"""

from bisect import bisect
from collections.abc import Collection, Iterable
from typing import NamedTuple

from wayside.inventory.evidence import decode_evidence
from wayside.inventory.store import Survey

REACH_M = 100  # Further from the last neighbour, a pass has forked off, unless the earlier pass ends there.
BASELINE_M = 3  # Between two neighbours, to tell which way the road's kilometres run.


class Station(NamedTuple):
    drive: int
    pass_number: int
    chainage_m: float
    offset_m: float  # Positive to the right.
    metric: bool  # If not, the metres are a guess.


class _Anchor(NamedTuple):
    """An asset that an earlier pass has placed."""

    here: Station
    on_road: Station
    asset: int


def restation(survey: Survey, stretches: Iterable[int], unnamed: Collection[int] = ()) -> None:
    """Places the assets that the passes of these stretches were the first to locate, and what depends on them."""
    ranks = survey.drives.ranks
    waiting = {(each.drive, each.pass_number) for each in map(survey.stretches.__getitem__, stretches)}
    while waiting:
        waiting.remove(run := min(waiting, key=lambda each: (ranks[each[0]], each[1])))
        for asset in _restation_pass(survey, *run, unnamed):
            later = survey.database.execute(
                "SELECT drive, pass FROM observations JOIN stretches ON id = stretch WHERE asset = ?", [asset]
            )
            waiting |= {each for each in later if (ranks[each[0]], each[1]) > (ranks[run[0]], run[1])}


def _restation_pass(survey: Survey, drive: int, number: int, unnamed: Collection[int]) -> list[int]:
    """Gives the assets that have moved."""
    rows = survey.database.execute(
        "SELECT asset, asset_id, inherited, first.drive, first.pass, own.start_m, measured,"
        " road_drive, road_pass, chainage_m, offset_m, metric FROM stretches own"
        " CROSS JOIN evidence ON stretch = own.id CROSS JOIN observations USING (asset, stretch, cause)"
        " CROSS JOIN assets ON assets.id = asset CROSS JOIN stretches first ON first.id = first_stretch"
        " WHERE own.drive = ? AND own.pass = ?",
        [drive, number],
    )
    ranks, anchors, own = survey.drives.ranks, [], []
    for asset, name, inherited, first_drive, first_pass, start_m, measured, *stored in rows:
        if (spot := decode_evidence(measured).spot) and (name or asset in unnamed):
            here = Station(drive, number, start_m + spot.along_m, spot.offset_m, spot.metric)
            if (first_drive, first_pass) == (drive, number) and not inherited:
                own.append((asset, here, Station(*stored)))
            elif (ranks[first_drive], first_pass) < (ranks[drive], number) or inherited:
                anchors.append(_Anchor(here, Station(*stored), asset))
    anchors.sort()
    moved = {asset: new for asset, here, old in own if (new := _on_road(here, anchors, survey)) != old}
    survey.database.executemany(
        "UPDATE assets SET (road_drive, road_pass, chainage_m, offset_m, metric) = (?, ?, ?, ?, ?) WHERE id = ?",
        [(*station, asset) for asset, station in moved.items()],
    )
    return list(moved)


def _on_road(here: Station, anchors: list[_Anchor], survey: Survey) -> Station:
    """By the anchors on both sides of it, or else by the nearest two on one side."""
    at = bisect(anchors, here, key=lambda anchor: anchor.here)
    before, after = anchors[max(at - 5, 0) : at][::-1], anchors[at : at + 5]
    for near, others, amid in ((before, after, True), (before, before, False), (after, after, False)):
        if near and (way := _way(near[0], others)):
            onward, (drive, number, chainage_m, offset_m, metric) = way * _between(near[0].here, here), near[0].on_road
            if amid or abs(onward) < REACH_M or _ends_near(near[0].asset, onward.real, survey):
                return Station(drive, number, chainage_m + onward.real, offset_m + onward.imag, metric and here.metric)
    return here


def _way(anchor: _Anchor, others: list[_Anchor]) -> int:
    """1 or -1 if it lies to the next of these as on the road, from that direction or the other. Else 0."""
    for other in others:
        step, on_road = _between(anchor.here, other.here), _between(anchor.on_road, other.on_road)
        if abs(step) > BASELINE_M and other.on_road[:2] == anchor.on_road[:2]:
            return next((way for way in (1, -1) if abs(on_road - way * step) < abs(step) / 2), 0)
    return 0


def _between(first: Station, second: Station) -> complex:
    """Along, and to the right."""
    return complex(second.chainage_m - first.chainage_m, second.offset_m - first.offset_m)


def _ends_near(asset: int, onward_m: float, survey: Survey) -> bool:
    """Whether the pass that first located an asset ends or begins within a stretch of it, on that side."""
    (first,) = survey.database.execute("SELECT first_stretch FROM assets WHERE id = ?", [asset]).fetchone()
    stretch = survey.stretches[first]
    side = ">" if onward_m > 0 else "<"
    return not survey.stretches.where(f"drive = ? AND pass = ? AND number {side} ?", *stretch[1:4])
