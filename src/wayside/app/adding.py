"""Adding an asset that the audit missed."""

import json
from collections.abc import Mapping

import numpy as np

from wayside.app.state import ReviewState
from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.errors import InputError
from wayside.core.findings import Box
from wayside.core.labels import Kind
from wayside.inventory.corrections import Correction, Lesson
from wayside.mapping.assets.find import NEAR_ENOUGH_M
from wayside.mapping.assets.marks import marked_sighting
from wayside.mapping.assets.strip import strips
from wayside.segmentation.naming import area, shared

SAME_BOX = 0.3


def add_asset(review: ReviewState, stretch: str, kind: Kind, shares: Mapping[int, Box]) -> list[Correction]:
    """`shares` are boxes by keyframe, from 0 to 1 across the picture."""
    digest = review.survey.digests.digest(stretch)
    lessons = [
        Lesson(digest.keyframes[at].jpeg, digest.keyframes[at].packed_maps, box, kind)
        for at, box in _in_pixels(shares, digest).items()
    ]
    return review.add(stretch, sighting_of(review, stretch, kind, shares), lessons)


def sighting_of(review: ReviewState, stretch: str, kind: Kind, shares: Mapping[int, Box]) -> Sighting:
    digest = review.survey.digests.digest(stretch)
    _require_unlisted(review, digest, kind, boxes := _in_pixels(shares, digest))
    return marked_sighting(kind, boxes, digest.scene)


def _in_pixels(shares: Mapping[int, Box], digest: Digest) -> dict[int, Box]:
    size = np.tile((digest.scene.camera.width, digest.scene.camera.height), 2)
    return {view: tuple((size * box).tolist()) for view, box in sorted(shares.items())}


def _require_unlisted(review: ReviewState, digest: Digest, kind: Kind, boxes: Mapping[int, Box]) -> None:
    spots = review.survey.database.execute(
        "SELECT asset_id, json_extract(frame, '$.spot') AS spot FROM stretches JOIN evidence ON stretch = stretches.id"
        " JOIN assets ON assets.id = asset WHERE digest = ? AND asset_id NOT NULL AND spot NOT NULL",
        [digest.key],
    )
    for name, spot in spots.fetchall():
        shown = {
            strip.view: strip.box for strip in strips(AssetShape.at(json.loads(spot)), digest.scene, NEAR_ENOUGH_M)
        }
        if all(view in shown and _is_same_box(shown[view], np.array(box)) for view, box in boxes.items()):
            asset, unlisted, _ = review.state(name)
            if (asset.kind == Kind.SIGN) == (kind == Kind.SIGN):
                raise InputError(name, "is there already", "Restore it." if unlisted else "Correct it instead.")


def _is_same_box(first: Array, second: Array) -> bool:
    return shared(first, second) > SAME_BOX * max(area(first), area(second))
