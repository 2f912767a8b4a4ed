"""Looking where a register has an asset that no pass has sighted. No reference exists, and the place is vague.

So a whole length of verge must be in clear view, and nothing in it may answer even faintly.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wayside.change.thresholds import Thresholds
from wayside.change.trace import answers_at
from wayside.change.views import look_at
from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.findings import Reason, Verdict
from wayside.core.labels import Kind
from wayside.mapping.assets.find import TALLEST_POST_M, ground_z, holds_a_sign
from wayside.mapping.assets.strip import Strip, strips

HEIGHTS_M = {Kind.POST: 1.0, Kind.POLE: 2.5, Kind.SIGN: 2.5}  # A sign is looked for by its pole.
WITHIN_M, FURTHEST_ASIDE_M = 28, 11  # Beyond these, posts are found too seldom for silence to mean anything.
ALONG_STEP_M, ACROSS_STEP_M, PROBE_STEP_M = 0.5, 0.1, 3
SHARES = np.linspace(0.25, 0.9, 5)
MISPLACED_M = 20  # A firm sighting this near, that no row has taken, may be this row's.
NEAREST_VIEWS = 4
MAX_VIEW_DISTANCE_M = 60  # For a picture that only a person judges.


class Verge(NamedTuple):
    """A place beside the path, and how far it may be off."""

    along_m: float
    offset_m: float
    reach_along_m: float
    reach_across_m: float


class Look(NamedTuple):
    verdict: Verdict
    reason: Reason
    shape: AssetShape | None = None
    view: int = 0
    box: Array | None = None


def look_for(kind: Kind, verge: Verge, digest: Digest, taken: Sequence[Sighting], limits: Thresholds) -> Look:
    """Return the verdict on `verge`, with a view of it if there is one, so that a person can review any verdict.

    `taken` are the sightings of assets that have rows of their own.
    """
    look = _judge_verge(kind, verge, _list_probes(kind, verge, digest), digest, taken, limits)
    return look if look.shape else attach_view(look, kind, verge, digest)


def _list_probes(kind: Kind, verge: Verge, digest: Digest) -> list[AssetShape]:
    steps = np.linspace(-1, 1, 2 * round(verge.reach_along_m / PROBE_STEP_M) + 1)
    return [_probe(kind, verge.along_m + step * verge.reach_along_m, verge.offset_m, digest) for step in steps]


def attach_view(look: Look, kind: Kind, verge: Verge, digest: Digest) -> Look:
    """Return `look` with the nearest view of `verge`, clear or not."""
    probes = _list_probes(kind, verge, digest)
    views = sorted(strips(probes[len(probes) // 2], digest.scene, MAX_VIEW_DISTANCE_M), key=lambda each: each.distance)
    if not views:
        return look
    return _pictured(probes, views[:NEAREST_VIEWS], digest)._replace(verdict=look.verdict, reason=look.reason)


def _judge_verge(
    kind: Kind, verge: Verge, probes: list[AssetShape], digest: Digest, taken: Sequence[Sighting], limits: Thresholds
) -> Look:
    if abs(verge.offset_m) > FURTHEST_ASIDE_M:
        return Look(Verdict.UNSEEN, Reason.TOO_FAR)
    if any(_may_be_it(each, kind, verge, digest, limits) for each in digest.sightings if _is_free(each, kind, taken)):
        return Look(Verdict.UNSEEN, Reason.INCONCLUSIVE)
    shown = [sorted(strips(probe, digest.scene, WITHIN_M), key=lambda strip: strip.distance) for probe in probes]
    clear: list[list[Strip]] = []
    for probe, own in zip(probes, shown, strict=True):
        seen = [look_at(strip, probe, digest, [], limits, is_sign=False) for strip in own]
        clear.append([each.strip for each in seen if not each.occluder][:NEAREST_VIEWS])
        if len(clear[-1]) < limits.fewest_clear:
            occluders = Counter(each.occluder for each in seen if each.occluder)
            if not occluders or occluders.total() < limits.hidden_share * len(seen):
                return Look(Verdict.UNSEEN, Reason.TOO_FEW_VIEWS)
            reason = occluders.most_common(1)[0][0]
            return Look(Verdict.UNSEEN if reason == Reason.POOR_LIGHT else Verdict.HIDDEN, reason)
    # Whatever else has been sighted stands elsewhere, or is something else, so its answers do not count.
    traces = (_strongest_trace(*each, verge, digest) for each in zip(probes, clear, strict=True))
    if max(traces) >= limits.vacant_trace:
        return Look(Verdict.UNSEEN, Reason.INCONCLUSIVE)
    if not any(each.strength >= limits.firm_strength for each in digest.sightings):
        return Look(Verdict.UNSEEN, Reason.POOR_CONDITIONS)
    return _pictured(probes, clear[len(probes) // 2], digest)


def _is_free(sighting: Sighting, kind: Kind, taken: Sequence[Sighting]) -> bool:
    """A sign's back is often missed, so a pole that has a row of its own may still carry this one."""
    return not any(sighting is each for each in taken) or (kind == Kind.SIGN and sighting.kind != Kind.SIGN)


def _may_be_it(sighting: Sighting, kind: Kind, verge: Verge, digest: Digest, limits: Thresholds) -> bool:
    along, offset = digest.scene.path.station(sighting.shape.foot)
    top_m = sighting.shape.top_z - ground_z(sighting.shape, digest.scene)
    is_short = top_m < 1.5 * TALLEST_POST_M and sighting.kind != Kind.SIGN
    may_be_a_post = is_short and not holds_a_sign(sighting.shape, digest.sightings)
    alike = may_be_a_post if kind == Kind.POST else sighting.kind != Kind.POST
    if sighting.worth >= limits.firm_strength:
        return alike and abs(along - verge.along_m) < MISPLACED_M and offset * verge.offset_m > 0
    apart = np.abs([along - verge.along_m, offset - verge.offset_m])
    return bool((apart < np.multiply(1.5, (verge.reach_along_m, verge.reach_across_m))).all())


def _probe(kind: Kind, along_m: float, offset_m: float, digest: Digest) -> AssetShape:
    path = digest.scene.path
    nearest = int(np.abs(path.along - along_m).argmin())
    ahead = path.directions[nearest]
    foot = path.points[nearest, :2] + (along_m - path.along[nearest]) * ahead + offset_m * ahead[::-1] * (1, -1)
    shape = AssetShape(np.r_[foot, 0], HEIGHTS_M[kind], 0.12, np.eye(2) / 4)
    return replace(shape, foot=np.r_[foot, ground_z(shape, digest.scene)])


def _strongest_trace(probe: AssetShape, clear: list[Strip], verge: Verge, digest: Digest) -> float:
    """Of an upright thing anywhere around the probe. A verge may lie below the road."""
    ahead = digest.scene.path.direction_at(digest.scene.path.station(probe.foot)[0])
    along, across, up = np.meshgrid(
        np.arange(-PROBE_STEP_M / 2, PROBE_STEP_M / 2 + 0.1, ALONG_STEP_M),
        np.arange(-verge.reach_across_m, verge.reach_across_m, ACROSS_STEP_M),
        (-0.5, 0),
    )
    shifts = np.c_[np.outer(along, ahead) + np.outer(across, ahead[::-1] * (1, -1)), up.ravel()]
    axes = probe.axis(SHARES) + shifts[:, None]
    answers = [answers_at(axes, strip.view, digest, list(digest.sightings), is_sign=False) for strip in clear]
    return float(np.sqrt(answers).mean((0, -1)).max())


def _pictured(probes: list[AssetShape], middle: list[Strip], digest: Digest) -> Look:
    """From the nearest view that shows the most of the verge."""
    boxes: dict[int, list[Array]] = {strip.view: [] for strip in middle}
    for strip in (strip for probe in probes for strip in strips(probe, digest.scene, np.inf) if strip.view in boxes):
        boxes[strip.view].append(strip.box)
    view = max(boxes, key=lambda view: len(boxes[view]))
    box = np.r_[np.min(boxes[view], 0)[:2], np.max(boxes[view], 0)[2:]]
    return Look(Verdict.MISSING, Reason.PLACE_EMPTY, probes[len(probes) // 2], view, box)
