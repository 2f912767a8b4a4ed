"""Two plainer ways to a verdict, on the same detections."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from wayside.change.association import is_owned
from wayside.change.measure import best_view
from wayside.change.thresholds import THRESHOLDS
from wayside.core.arrays import Array
from wayside.core.digest import Digest, Sighting
from wayside.core.findings import Asset, Observation, Pass, Reason, Status, Verdict
from wayside.core.geodesy import LatLon, to_lat_lon, to_metres
from wayside.core.labels import MOVING, Kind
from wayside.mapping.assets.detect import detect
from wayside.mapping.store import DigestStore
from wayside.registration.register import allowed_by_gps
from wayside.registration.registrar import Registrar
from wayside.registration.sequence import PlaceModel

GPS_GATE_M = 5
FRAME_GATE = 0.12  # Of the picture's width: another lane or another metre moves a near post this far.
Rows = tuple[list[Asset], list[Observation]]


@dataclass(frozen=True)
class _Spot:
    digest: Digest
    sighting: Sighting
    place: LatLon


def _spots(run: Pass, store: DigestStore) -> list[_Spot]:
    return [
        _Spot(digest, sighting, tuple(to_lat_lon(sighting.shape.foot[None], digest.origin)[0]))
        for digest in map(store.digest, run.stretches)
        for sighting in digest.sightings
        if digest.origin and sighting.strength >= THRESHOLDS.firm_strength and is_owned(sighting, digest, seam_m=0)
    ]


def _asset(number: int, spots: list[_Spot]) -> Asset:
    lat, lon = np.mean([spot.place for spot in spots], axis=0).tolist()
    return Asset(str(number), spots[0].sighting.kind, Status.OK, lat, lon, None, "", None, "", *[None] * 7)


def _row(number: int, run: Pass, verdict: Verdict) -> Observation:
    reasons = {Verdict.PRESENT: Reason.DETECTED, Verdict.HIDDEN: Reason.VEHICLE, Verdict.MISSING: Reason.PLACE_EMPTY}
    return Observation(str(number), run.drive, run.number, verdict, reasons[verdict], 1, None)


def _gaps(first: _Spot, spots: list[_Spot]) -> Array:
    metres = to_metres(np.reshape([spot.place for spot in spots], (-1, 2)), first.place)
    alike = [(spot.sighting.kind == Kind.SIGN) == (first.sighting.kind == Kind.SIGN) for spot in spots]
    return np.where(alike, np.linalg.norm(metres, axis=1), np.inf).clip(max=GPS_GATE_M)


def by_gps_alone(passes: list[Pass], store: DigestStore) -> Rows:
    """A detection within 5 m of a known asset is that asset, and any other is new. What is not detected is missing."""
    known: dict[int, list[_Spot]] = defaultdict(list)
    observations = []
    for run in passes:
        spots = _spots(run, store)
        gaps = np.reshape([_gaps(first, spots) for first, *_ in known.values()], (len(known), len(spots)))
        owners = {
            at: number for number, at in zip(*linear_sum_assignment(gaps), strict=True) if gaps[number, at] < GPS_GATE_M
        }
        gone = set(known) - set(owners.values())
        for at, spot in enumerate(spots):
            known[owners.get(at, len(known))].append(spot)
        observations += [_row(number, run, Verdict.MISSING if number in gone else Verdict.PRESENT) for number in known]
    return [_asset(number, spots) for number, spots in known.items()], observations


def by_one_best_frame(passes: list[Pass], store: DigestStore) -> Rows:
    """The matching paper's rule: an asset's first frame retrieves one frame of each other day, which decides."""
    spots, registrar = _spots(passes[0], store), Registrar(PlaceModel())
    digests = {(run.drive, run.number): list(map(store.digest, run.stretches)) for run in passes}
    observations = [
        _row(
            number,
            run,
            _in_best_frame(spot, digests[run.drive, run.number], registrar)
            if run is not passes[0]
            else Verdict.PRESENT,
        )
        for number, spot in enumerate(spots)
        for run in passes
    ]
    return [_asset(number, [spot]) for number, spot in enumerate(spots)], observations


def _in_best_frame(spot: _Spot, digests: list[Digest], registrar: Registrar) -> Verdict:
    home, best = spot.digest, best_view(spot.sighting, spot.digest)
    view, frames = spot.sighting.views[best], []
    for number, digest in enumerate(digests):
        if len(allowed := np.flatnonzero(allowed_by_gps(digest, home)[view])):
            likeness = registrar.likeness(digest, home)[view]
            frames += [(likeness[at], number, at) for at in allowed.tolist()]
    if not frames:
        return Verdict.MISSING
    _, number, at = max(frames)
    maps = digests[number].keyframes[at].maps()
    size = np.array(maps.labels.shape[::-1])
    box = spot.sighting.boxes[best].reshape(2, 2) / (home.scene.camera.width, home.scene.camera.height) * size
    detections = detect(maps).plates if spot.sighting.kind == Kind.SIGN else detect(maps).shafts
    if any(
        np.linalg.norm(np.add(each.top, each.bottom) / 4 - box.mean(0)) < FRAME_GATE * size[0] for each in detections
    ):
        return Verdict.PRESENT
    (left, top), (right, bottom) = box.clip(0, size - 1).astype(int)
    covered = np.isin(maps.labels[top : bottom + 1, left : right + 1], MOVING).mean() > THRESHOLDS.covered_by_traffic
    return Verdict.HIDDEN if covered else Verdict.MISSING
