"""Stage 3: an evidence record for each asset that a stretch went by. It decides nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from wayside.change.association import carries_a_sign, support_of
from wayside.change.evidence import Evidence, Sighted, Spot
from wayside.change.place import measure_place
from wayside.change.references import Expected
from wayside.change.shaft import measure_shaft
from wayside.change.thresholds import Thresholds
from wayside.change.trace import tilt_record, trace
from wayside.change.unregistered import obstacle
from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.findings import EvidenceFrame
from wayside.core.geodesy import to_lat_lon
from wayside.core.labels import Kind
from wayside.mapping.assets.find import ground_z
from wayside.registration.registrar import Registrar
from wayside.registration.transfer import SEEN_FROM_M

Measured = tuple[Evidence, EvidenceFrame | None]


def measure(
    assets: Iterable[int],
    digest: Digest,
    expected: Sequence[Expected],
    sighted: Mapping[int, int],
    registrar: Registrar,
    limits: Thresholds,
    *,
    opens_pass: bool,
) -> dict[int, Measured]:
    """`sighted` gives the sighting's number for each asset that has one in the stretch."""
    by_asset, others = {each.asset: each for each in expected}, [digest.sightings[at] for at in sighted.values()]
    measured = {}
    for asset in assets:
        awaited = by_asset.get(asset)
        if asset in sighted:
            shape = digest.sightings[sighted[asset]].shape
            evidence, frame = of_sighting(sighted[asset], digest, limits, sighted, awaited)
        elif awaited and awaited.place.same_way:  # From the other direction, an asset can be known but not missed.
            shape = awaited.place.shape
            evidence, frame = _of_place(awaited, digest, others, registrar, limits)
        else:
            continue
        along, _ = digest.scene.path.station(shape.foot)
        measured[asset] = (
            structs.replace(
                evidence,
                reference=awaited.reference.visit.stretch if awaited else None,
                registration_score=round(awaited.place.score, 3) if awaited and awaited.place.by_pictures else None,
                before_the_pass=opens_pass and digest.lead_in_m > 0 and along <= digest.lead_in_m - limits.seam_m,
                beyond_the_stretch=along >= digest.scene.path.length + SEEN_FROM_M * digest.is_last,
            ),
            frame,
        )
    return measured


def of_sighting(
    number: int, digest: Digest, limits: Thresholds, sighted: Mapping[int, int], expected: Expected | None = None
) -> Measured:
    sighting = digest.sightings[number]
    shape, is_sign, shaft = sighting.shape, sighting.kind == Kind.SIGN, None
    if expected and expected.is_later and expected.place.registered:
        whole = expected.place.shape
        # Grass shortens a post from below, and a poor fit moves it up or down. A stump is both shorter and lower.
        if (height_share := max(shape.top_z - whole.foot[2], shape.height) / whole.height) < 1 - limits.usual_height:
            # The sighting knows the place best, and the reference the height.
            here = replace(shape, foot=np.r_[shape.foot[:2], whole.foot[2]], height=whole.height)
            shaft = measure_shaft(here, expected, digest, limits, height_share)
    before = expected.place.shape if expected and expected.place.registered and expected.place.by_pictures else None
    lean = tilt_record(shape.tilt, before.tilt if before else None)
    earlier = expected.reference.visit.evidence.sighted if expected else None
    if earlier and earlier.carries_a_sign and shape.height < limits.telling_pole_m:
        lean = None
    if before and lean and shaft:
        # The detector may have caught only the piece of a leaning post that looks upright.
        rivals = [digest.sightings[at] for at in sighted.values() if at != number]
        if (whole_length := trace(before, digest, rivals, limits, is_sign=False)) and whole_length.lean:
            lean = max(lean, whole_length.lean, key=lambda each: each.least_tilt_deg)
    record = Sighted(
        number,
        sighting.kind,
        round(float(sighting.strength), 3),
        round(float(shape.height), 3),
        round(shape.top_z - ground_z(shape, digest.scene), 3) if digest.metric else None,
        lean,
        support_of(sighting, sighted, digest) if is_sign else None,
        not is_sign and carries_a_sign(number, digest),
        sighting.looks,
        sighting.names,
    )
    best = best_view(sighting, digest)
    frame = evidence_frame(digest, int(sighting.views[best]), sighting.boxes[best], shape)
    return Evidence(spot_of(shape, digest, limits), record, shaft), frame


def best_view(sighting: Sighting, digest: Digest) -> int:
    """Among its own views, the one where it is largest and not yet cut by the picture's side."""
    camera, boxes = digest.scene.camera, sighting.boxes
    distances = np.linalg.norm(digest.scene.centres[sighting.views, :2] - sighting.shape.foot[:2], axis=1)
    seen = (boxes[:, 3] - boxes[:, 1]) * distances / camera.focal / sighting.shape.height
    inside = camera.clears(boxes, 0.04 * camera.width)
    whole = sighting.kind != Kind.SIGN or boxes[:, 1] > 1
    return int((np.minimum(seen, 1) ** 0.5 / distances * np.where(inside & whole, 1, 0.3)).argmax())


def _of_place(
    expected: Expected, digest: Digest, others: Sequence[Sighting], registrar: Registrar, limits: Thresholds
) -> Measured:
    if not (expected.place.registered and expected.place.by_pictures):
        return Evidence(obstacle=obstacle(expected, digest, limits)), None
    shape, camera = expected.place.shape, digest.scene.camera
    views, shown = measure_place(expected, digest, others, registrar, limits)
    shaft = measure_shaft(shape, expected, digest, limits) if views.clear and expected.is_later else None
    inside = [strip for strip in shown if camera.clears(strip.box, 0.06 * camera.width)] or shown
    frame = evidence_frame(digest, inside[0].view, inside[0].box, shape) if inside else None
    return Evidence(spot_of(shape, digest, limits), shaft=shaft, views=views), frame


def spot_of(shape: AssetShape, digest: Digest, limits: Thresholds) -> Spot:
    along, offset = digest.scene.path.station(shape.foot)
    return Spot(
        round(along - digest.lead_in_m, 2),
        round(offset, 2),
        digest.metric,
        not digest.is_last and along > digest.scene.path.length + limits.seam_m,
        tuple(to_lat_lon(shape.foot[None], digest.origin)[0].round(8).tolist()) if digest.origin else None,
        round(float(np.trace(shape.covariance)), 3),
        digest.laser_origin is not None,
    )


def evidence_frame(digest: Digest, view: int, box: Array, shape: AssetShape) -> EvidenceFrame:
    keyframe, camera = digest.keyframes[view], digest.scene.camera
    size = np.tile(keyframe.source_size, 2)
    corners = camera.in_frame(box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2))
    recorded = np.r_[corners.min(0), corners.max(0)]
    in_source = (
        np.clip((recorded + 0.5) * size / np.tile((camera.width, camera.height), 2), 0, size).round().astype(int)
    )
    spot = tuple(np.r_[shape.foot, shape.height, shape.width].round(2).tolist())
    time_s = round(float(keyframe.time_s), 3)
    return EvidenceFrame(
        digest.key, view, keyframe.source_file, keyframe.frame, time_s, tuple(in_source.tolist()), spot,
        levelled=tuple(box.round(1).tolist()) if camera.roll else None,
    )  # fmt: skip
