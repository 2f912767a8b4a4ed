"""What each sighting is: a sign's name, and what a post or a pole looks like. Each is judged from its best views."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import softmax

from wayside.core.arrays import Array, Image
from wayside.core.camera import Camera
from wayside.core.cores import lanes
from wayside.core.digest import Sighting
from wayside.core.keyframes import Keyframe
from wayside.core.labels import AssetType, Kind
from wayside.mapping.assets.closeups import CloseUp
from wayside.mapping.assets.find import holds_a_sign
from wayside.mapping.assets.stacks import NEAREST_VIEWS, nearest, parted, shares_of, with_the_rest
from wayside.models.type_classifier import LOOKS, load_type_classifier
from wayside.segmentation.naming import NO_NAME, SIGNAL, SURE_NAME, area, shared, shipped_namer

SHAFT_VIEWS, SURE_LOOKS = 2, 0.9  # The second view is for a shaft that the first leaves in doubt.
WORTH_KEEPING = 0.02  # Less likely names and looks are left out of the record.
HEADROOM = 0.25  # Of a shaft's length, which should show above it.


def identified(
    sightings: Sequence[Sighting],
    keyframes: Sequence[Keyframe],
    close_ups: Sequence[Sequence[CloseUp]],
    camera: Camera,
) -> tuple[Sighting, ...]:
    with ThreadPoolExecutor(lanes()) as pool:
        plates = pool.map(lambda each: _plates(each, close_ups) if each.kind == Kind.SIGN else [each], sightings)
        named = list(chain(*plates))
    signals = [each for each in named if each.looks.get(AssetType.SIGNAL, 0) > 0.5]
    classifier = load_type_classifier()

    def with_looks(shaft: Sighting) -> Sighting:
        if holds_a_sign(shaft.shape, signals):
            return replace(shaft, looks={AssetType.SIGNAL.value: 1.0})
        logits = []
        for at in _best(shaft, camera):
            logits.append(classifier.compute_logits(keyframes[shaft.views[at]].picture(), shaft.boxes[at]))
            if (likely := softmax(np.mean(logits, 0))).max() >= SURE_LOOKS:
                break
        return replace(shaft, looks=_likely(LOOKS, likely))

    with ThreadPoolExecutor(lanes()) as pool:
        return tuple(pool.map(lambda each: each if each.kind == Kind.SIGN else with_looks(each), named))


def _plates(stack: Sighting, close_ups: Sequence[Sequence[CloseUp]]) -> list[Sighting]:
    namer = shipped_namer()
    found = [(box, namer.search(picture, box)) for picture, box in _shown(stack, close_ups)]
    seen = [shares_of(box, [each.box for each in own if each.chance >= SURE_NAME]) for box, own in found]
    plates = parted(stack, [with_the_rest(shares, stack) for shares in seen])
    return [_named(plate, close_ups) for plate in plates]


def _shown(sign: Sighting, close_ups: Sequence[Sequence[CloseUp]]) -> list[tuple[Image, Array]]:
    """Its largest close-ups, and its box in each."""
    views = ((close_ups[sign.views[at]], sign.boxes[at]) for at in nearest(sign))
    shown = [(own[0].picture, own[0].within(box)) for near, box in views if (own := [c for c in near if c.holds(box)])]
    return shown[:NEAREST_VIEWS]


def _named(sign: Sighting, close_ups: Sequence[Sequence[CloseUp]]) -> Sighting:
    namer, shown = shipped_namer(), _shown(sign, close_ups)
    total = np.zeros(len(namer.names))
    for picture, box in shown:
        for each in namer.read(picture, box[None]):
            total += each.probabilities * (shared(box, each.box) > 0.4 * max(area(each.box), area(box)))
    names = _likely(namer.names, total / max(len(shown), 1.5))  # One view alone is not believed as much.
    names.pop(NO_NAME, None)
    signal = names.pop(SIGNAL, 0)
    return replace(sign, names=names, looks={AssetType.SIGNAL.value: signal} if signal else {})


def _best(shaft: Sighting, camera: Camera) -> Array:
    """Among its own views, those in which it is longest with its head in the picture."""
    boxes = shaft.boxes
    lengths = boxes[:, 3] - boxes[:, 1]
    whole = (boxes[:, 1] > HEADROOM * lengths) & camera.clears(boxes, 0.03 * camera.width)
    return np.argsort(-lengths * np.where(whole, 1, 0.3))[:SHAFT_VIEWS]


def _likely(names: Sequence[str], probabilities: Array) -> dict[str, float]:
    return {
        str(names[at]): round(float(probabilities[at]), 2)
        for at in np.flatnonzero(probabilities >= WORTH_KEEPING).tolist()
    }
