"""The plates of a single picture, and their names."""

from typing import NamedTuple

import numpy as np

from wayside.core.arrays import Array, Image
from wayside.core.keyframes import ClassMaps
from wayside.mapping.assets.detect import LIKELY, plates_of
from wayside.segmentation.naming import (
    LEGIBLE_PX,
    NO_NAME,
    SAME_PLATE,
    SIGNAL,
    SURE_NAME,
    apart,
    area,
    shared,
    shipped_namer,
)

POSSIBLE = 0.03  # What is so faint is a plate only if it can be named.
SQUAT = 2  # Its height over its width.


class Plate(NamedTuple):
    box: Array  # The edges of the source's pixels.
    name: str
    confidence: float  # Of its name if it has one, and else that it is a plate.


def plates_in(source: Image, maps: ClassMaps) -> list[Plate]:
    """From left to right."""
    size = np.tile(source.shape[1::-1], 2)
    scale = size / np.tile(maps.sign.shape[::-1], 2) / 2

    def above(least: float, probability: Array = maps.sign) -> list[tuple[Array, float]]:
        found = plates_of(probability * (LIKELY / least), maps.labels)
        return [(np.add(each.box, 0.5) * scale, each.score * least / LIKELY) for each in found]

    namer, likely = shipped_namer(), above(LIKELY)
    # A small, pale plate can pass for the head of its pole.
    heads = [box for box, _ in above(LIKELY, maps.either) if box[3] - box[1] < SQUAT * (box[2] - box[0])]
    faint = [
        box
        for box in (*(box for box, _ in above(POSSIBLE)), *heads)
        if not any(shared(box, other) > 0.5 * area(box) for other, _ in likely)
    ]
    readings = [each for box in (*(box for box, _ in likely), *faint) for each in namer.search(source, box)]
    plates = []
    for each in apart([each for each in readings if each.chance >= SURE_NAME]):
        name = namer.names[each.probabilities.argmax()]
        is_read = name != SIGNAL and each.box[2] - each.box[0] >= LEGIBLE_PX
        plates.append(Plate(each.box.clip(0, size), name if is_read else NO_NAME, each.chance))
    unnamed = [
        Plate(box.clip(0, size), NO_NAME, score)
        for box, score in likely
        if sum(shared(box, plate.box) for plate in plates) < SAME_PLATE * area(box)
    ]
    return sorted(plates + unnamed, key=lambda each: each.box[0])
