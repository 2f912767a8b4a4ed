"""Each frame's counterpart in a registered stretch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import find_objects, grey_closing, label, uniform_filter1d

from wayside.core.arrays import Array, interpolate_rows
from wayside.core.digest import Digest
from wayside.registration.fit import moved
from wayside.registration.register import LEAST_SCORE, allowed_by_gps
from wayside.registration.registrar import Registrar
from wayside.registration.sequence import pair_in_order
from wayside.registration.transforms import Registration

BRIDGED_VIEWS = 4
OVERHANG_M = 1.0
RUN_VIEWS = 11
FAIRLY_ALIKE, STRIKINGLY_ALIKE = 0.25, 0.45  # Another road of the same look gives up to 0.4.
MUTUAL_VIEWS, MUTUAL_SHARE, MUTUAL_WITHIN = 22, 0.25, 2  # Another road gives up to 9 such views.


@dataclass(frozen=True)
class FrameMatch:
    frame: int
    reference_frame: int | None = None
    score: float = 0
    """Its meaning depends on the method; see docs/matching.md."""


def match_frames(reference: Digest, other: Digest, registrar: Registrar) -> list[FrameMatch]:
    """The frames with a counterpart: by geometry where the stretches register, and else by looks and order."""
    registration = registrar.registration(reference, other).reversed()
    measured = {match.frame: match for match in _by_geometry(reference, other, registration)}
    resembling = _by_looks(reference, other, registrar, measured)
    return list(({match.frame: match for match in resembling} | measured).values())


def _by_looks(
    reference: Digest, other: Digest, registrar: Registrar, measured: dict[int, FrameMatch]
) -> Iterator[FrameMatch]:
    """For sharp turns, night and hand-held cameras, where too few corners are followed to fit anything.

    A run of paired views counts if it is strikingly alike, or fairly alike and borne out by geometry somewhere, or if
    enough of its views retrieve each other.
    """
    likeness = registrar.likeness(reference, other)
    paired = pair_in_order(likeness, allowed_by_gps(reference, other))
    alike = uniform_filter1d(np.where(paired >= 0, likeness[np.arange(len(paired)), paired], 0), RUN_VIEWS)
    ours, theirs = other.scene.path.along, reference.scene.path.along
    measured_along = _along_reference(reference, other, measured)
    agreeing = np.abs(measured_along - theirs[paired]) < BRIDGED_VIEWS * theirs[-1] / len(theirs)
    # A few poor views, as of a wall from close by, do not end a run.
    fairly_alike = grey_closing(alike, RUN_VIEWS) >= FAIRLY_ALIKE
    # Nor does a longer dip, where the order holds through it and geometry or retrieval bears the pairing out.
    for (ordered,) in find_objects(label(paired >= 0)[0]):
        agreeing[ordered] |= _retrieving_each_other(likeness, paired, ordered)
        if agreeing[ordered].sum() >= BRIDGED_VIEWS:
            firm = ordered.start + np.flatnonzero((fairly_alike | agreeing)[ordered])
            fairly_alike[firm[0] : firm[-1] + 1] = True
    for (run,) in find_objects(label((paired >= 0) & fairly_alike)[0]):
        striking = run.stop - run.start >= RUN_VIEWS and np.median(alike[run]) >= STRIKINGLY_ALIKE
        if not striking and agreeing[run].sum() < BRIDGED_VIEWS:
            continue
        rows = np.flatnonzero((other.frame_along >= ours[run][0]) & (other.frame_along <= ours[run][-1]))
        places = interpolate_rows(other.frame_along[rows], ours[run], np.c_[theirs[paired[run]], alike[run]])
        for row, (along, score) in zip(rows.tolist(), places.tolist(), strict=True):
            yield FrameMatch(other.first_frame + row, _frame_at(reference, along), round(score * LEAST_SCORE, 3))


def _retrieving_each_other(likeness: Array, paired: Array, run: slice) -> Array:
    """The run's pairs that pass the reverse check, unless chance could explain them. Night dims looks, not ranks."""
    rows, columns = np.arange(len(paired))[run], paired[run]
    misses = np.abs([likeness[rows].argmax(1) - columns, likeness[:, columns].argmax(0) - rows])
    mutual = (misses <= MUTUAL_WITHIN).all(0)
    return mutual & (len(np.unique(columns[mutual])) >= MUTUAL_VIEWS and mutual.mean() >= MUTUAL_SHARE)


def _along_reference(reference: Digest, other: Digest, measured: dict[int, FrameMatch]) -> Array:
    """Where along the reference geometry puts each of the other's views; NaN where it has no answer."""
    places = np.full(len(other.keyframes), np.nan)
    for number, along in enumerate(other.scene.path.along):
        match = measured.get(_frame_at(other, along))
        if match and match.reference_frame is not None:
            places[number] = reference.frame_along[match.reference_frame - reference.first_frame]
    return places


def _frame_at(digest: Digest, along: float) -> int:
    return digest.first_frame + int(np.abs(digest.frame_along - along).argmin())


def _by_geometry(reference: Digest, other: Digest, registration: Registration) -> Iterator[FrameMatch]:
    """`registration` carries the other's scene into the reference's."""
    path, reference_path = other.scene.path, reference.scene.path
    reach = BRIDGED_VIEWS * path.length / len(path.along)
    for frame, place in enumerate(interpolate_rows(other.frame_along, path.along, path.points), other.first_frame):
        if registration.distance(place) > reach:
            continue
        (along,), _ = reference_path.locate(moved(registration.transform_at(place), place)[None])
        if -OVERHANG_M <= along <= reference_path.length + OVERHANG_M:
            yield FrameMatch(
                frame, _frame_at(reference, along), round(float(registration.weights(place) @ registration.scores), 3)
            )
