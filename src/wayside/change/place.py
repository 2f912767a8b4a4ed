"""Looking at the place of an asset that the stretch did not sight."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wayside.change.beams import Beams
from wayside.change.evidence import Views
from wayside.change.references import Expected
from wayside.change.relief import is_flanked
from wayside.change.thresholds import Thresholds
from wayside.change.trace import open_strips, trace
from wayside.change.views import ViewEvidence, look_at, resemblance
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.labels import Kind
from wayside.mapping.assets.find import NEAR_ENOUGH_M, holds_a_sign
from wayside.mapping.assets.strip import Strip, strips
from wayside.registration.registrar import Registrar


def measure_place(
    expected: Expected, digest: Digest, others: Sequence[Sighting], registrar: Registrar, limits: Thresholds
) -> tuple[Views, list[Strip]]:
    """And the strips that show it best. `others` are the sightings that other assets have taken."""
    shape, home, own = expected.place.shape, expected.reference.digest, expected.reference.sighting
    is_sign = own.kind == Kind.SIGN
    before = [strip for strip in _nearest_first(own.shape, home) if strip.view in own.views]
    candidates = _nearest_first(shape, digest)
    smallest = np.percentile([_sharpness(strip, home) for strip in before], 20) if before else np.inf
    rivals = [other for other in others if other.kind == Kind.SIGN or not is_sign]
    traced = trace(shape, digest, rivals, limits, is_sign=is_sign)
    carried = not is_sign and (holds_a_sign(shape, others) or _top_is_traced(expected, digest, limits))
    if not (usable := [strip for strip in candidates if _sharpness(strip, digest) >= smallest]):
        return Views(trace=traced, carries_a_sign=carried), open_strips(shape, digest, limits) or candidates

    seen = [look_at(strip, shape, digest, rivals, limits, is_sign=is_sign) for strip in usable]
    clear = [each for each in seen if not each.occluder and not each.shared][: limits.best_views]
    leafy = [each.strip for each in seen if each.leafy and each.silent][: limits.best_views]
    among_leaves = sum(is_flanked(shape, strip.view, digest) for strip in leafy)
    if is_sign and among_leaves < limits.leafy_sign_views:
        among_leaves = 0
    blocked = among_leaves or any(each.occluder for each in seen)
    views = Views(
        usable=len(usable),
        occluded=dict(Counter(each.occluder for each in seen if each.occluder)),
        clear=len(clear),
        answering=sum(each.answered for each in clear),
        silent=sum(each.silent for each in clear),
        crowded=sum(each.crowded for each in clear),
        struck=sum(each.beams == Beams.STRUCK for each in clear),
        passed=sum(each.beams == Beams.PASSED for each in clear),
        resemblance=_median_resemblance(clear, digest, before, home, limits),
        among_leaves=among_leaves,
        among_leaves_before=among_leaves
        and sum(is_flanked(own.shape, s.view, home) for s in before[: limits.best_views]),
        retrieved=_reverse_check(expected, digest, registrar, limits) if blocked else 1,
        near_a_break=_is_near_a_break(own.shape, home) or _is_near_a_break(shape, digest),
        unranged=is_unranged(
            home.scene.path.station(own.shape.foot)[1], digest.scene.path.station(shape.foot)[1], limits
        ),
        carries_a_sign=carried,
        trace=traced,
        has_a_stand_in=_has_a_stand_in(shape, own.kind, digest, others, limits),
        neighbours=len(_neighbours(shape, digest, limits)),
        neighbours_before=sum(
            each is not own and each.strength >= limits.firm_strength for each in _neighbours(own.shape, home, limits)
        ),
    )
    return views, _most_telling(seen, clear, limits)


def is_unranged(aside_before_m: float, aside_m: float, limits: Thresholds) -> bool:
    """Whether the reference drove straight at it, and this pass keeps another line, on either side of it."""
    return abs(aside_before_m) < limits.straight_ahead_m and abs(aside_m - aside_before_m) >= limits.other_line_m


def _top_is_traced(expected: Expected, digest: Digest, limits: Thresholds) -> bool:
    """Whether a pole's sign shows, or the shaft that was behind it."""
    own, place = expected.reference.sighting.shape, expected.place.shape
    for sign in (each.shape for each in expected.reference.digest.sightings if holds_a_sign(own, [each])):
        lift = (sign.foot[2] - own.foot[2]) * place.height / own.height
        top = AssetShape(place.foot + np.array([0, 0, lift]), sign.height, sign.width, place.covariance)
        if (found := trace(top, digest, [], limits, is_sign=False)) and found.views > 1 and found.best >= limits.traced:
            return True
    return False


def _nearest_first(shape: AssetShape, digest: Digest) -> list[Strip]:
    return sorted(strips(shape, digest.scene, NEAR_ENOUGH_M), key=lambda strip: strip.distance)


def _sharpness(strip: Strip, digest: Digest) -> float:
    """Real pixels across the asset; enlarging a small video adds none."""
    return strip.half_width * min(digest.keyframes[strip.view].source_size[0] / digest.scene.camera.width, 1)


def _most_telling(seen: list[ViewEvidence], clear: list[ViewEvidence], limits: Thresholds) -> list[Strip]:
    answering, silent = [each for each in clear if each.answered], [each for each in clear if each.silent]
    if len(clear) < limits.fewest_clear and not answering:
        # From the middle distance, the picture shows what the occluder is.
        occluded = [each for each in seen if each.occluder]
        return [each.strip for each in occluded[len(occluded) // 2 :] or seen]
    return [each.strip for each in max(answering, silent, key=len) or clear]


def _median_resemblance(
    clear: list[ViewEvidence], digest: Digest, before: list[Strip], home: Digest, limits: Thresholds
) -> float | None:
    """To the reference's views of the same size."""
    values = []
    for each in clear:
        own = min(before, key=lambda strip: abs(strip.half_width - each.strip.half_width))
        values.append(resemblance(each.strip, digest, own, home, limits))
    known = [value for value in values if np.isfinite(value)]
    return round(float(np.median(known)), 3) if known else None


def _reverse_check(expected: Expected, digest: Digest, registrar: Registrar, limits: Thresholds) -> float:
    """As in the matching paper: the share of a day's frames of the asset that retrieve those in which it should be.

    If one day's do not, another is tried.
    """
    shape, best = expected.place.shape, 0.0
    for reference in expected.alternatives or [expected.reference]:
        home, own = reference.digest, reference.sighting
        likeness = registrar.likeness(digest, home)
        # A frame that a lorry half fills is less like everything, so each is measured against its own usual likeness.
        retrieved = ((likeness - likeness.mean(0)) / (likeness.std(0) + 1e-9))[own.views].argmax(1)
        here, there = (
            each.scene.path.station(foot)[0] - each.scene.path.along[views]
            for each, foot, views in ((digest, shape.foot, retrieved), (home, own.shape.foot, own.views))
        )
        scale = 1 if digest.metric and home.metric else shape.height / own.shape.height
        if (
            best := max(best, float(np.mean(np.abs(here - scale * there) <= limits.retrieved_m)))
        ) >= limits.retrieved_share:
            break
    return round(best, 3)


def _is_near_a_break(shape: AssetShape, digest: Digest) -> bool:
    """A fit made on one side of a break in the footage does not hold on the other."""
    before = digest.scene.path.station(shape.foot)[0] - digest.scene.breaks
    return bool(((before > -10) & (before < NEAR_ENOUGH_M)).any())


def _has_a_stand_in(
    shape: AssetShape, kind: Kind, digest: Digest, others: Sequence[Sighting], limits: Thresholds
) -> bool:
    """One that another asset has taken counts only among poles, whose upper and lower parts can be listed apart."""
    return any(
        np.linalg.norm(each.shape.foot[:2] - shape.foot[:2]) < limits.stand_in_m
        and (kind != Kind.SIGN or each.shape.level_with(shape))
        for each in digest.sightings
        if (each.kind == Kind.SIGN) == (kind == Kind.SIGN)
        if each.kind == kind == Kind.POLE or not any(each is other for other in others)
    )


def _neighbours(shape: AssetShape, digest: Digest, limits: Thresholds) -> list[Sighting]:
    return [each for each in digest.sightings if np.linalg.norm(each.shape.foot - shape.foot) < limits.neighbours_m]
