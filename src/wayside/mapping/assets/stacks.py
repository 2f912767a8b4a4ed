"""Parting a stack of plates on one pole. From afar they run together, so they are tracked as one and parted here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wayside.core.arrays import Array, Boxes
from wayside.core.digest import Sighting

NEAREST_VIEWS, FEWEST_AGREEING = 4, 2
LOWEST_PLATE_M = 0.2


def nearest(stack: Sighting) -> Array:
    """Among its own views, the largest first."""
    return np.argsort(stack.boxes[:, 0] - stack.boxes[:, 2])


def shares_of(box: Array, plates: Sequence[Array]) -> Boxes:
    """The plates whose middles lie in a box, in shares of it and from the top down. None, unless they form a column."""
    shares = (np.reshape(plates, (-1, 4)) - np.tile(box[:2], 2)) / np.tile(box[2:] - box[:2], 2)
    middles = (shares[:, :2] + shares[:, 2:]) / 2
    inside = shares[((middles > 0) & (middles < 1)).all(1)]
    inside = inside[inside[:, 1].argsort()]
    return inside if ((inside[:-1, 1] + inside[:-1, 3]) / 2 < inside[1:, 1]).all() else inside[:0]


def with_the_rest(shares: Boxes, stack: Sighting) -> Boxes:
    """What named plates leave of a stack is a plate too, such as one of text. A symbol on a board parts nothing."""
    shares = shares[shares[:, 2] - shares[:, 0] > 0.5]
    edges = np.r_[0, shares[:, 1::2].ravel(), 1].reshape(-1, 2)
    least = max(LOWEST_PLATE_M, 0.45 * stack.shape.width) / stack.shape.height
    rest = [(0.05, top, 0.95, bottom) for top, bottom in edges if bottom - top >= least]
    return np.reshape(sorted([*map(tuple, shares), *rest], key=lambda each: each[1]), (-1, 4))


def parted(stack: Sighting, seen: Sequence[Boxes]) -> list[Sighting]:
    """Into as many plates as its nearest views agree on. `seen` has their shares in each of those."""
    count = max((count for count, views in Counter(map(len, seen)).items() if views >= FEWEST_AGREEING), default=1)
    if count < 2:
        return [stack]
    shares, shape = np.median([each for each in seen if len(each) == count], axis=0), stack.shape
    if (shares[:, 3] - shares[:, 1]).min() * shape.height < LOWEST_PLATE_M:
        return [stack]
    corners, sizes = np.tile(stack.boxes[:, :2], 2), np.tile(stack.boxes[:, 2:] - stack.boxes[:, :2], 2)
    return [
        replace(
            stack,
            shape=replace(
                shape,
                foot=shape.foot + np.array([0, 0, (1 - bottom) * shape.height]),
                height=float((bottom - top) * shape.height),
                width=float((right - left) * shape.width),
            ),
            boxes=corners + sizes * (left, top, right, bottom),
        )
        for left, top, right, bottom in shares
    ]
