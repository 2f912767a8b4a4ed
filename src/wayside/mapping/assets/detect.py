"""Poles and signs in one view's class probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from wayside.core.arrays import Array, Labels
from wayside.core.keyframes import ClassMaps, is_moving

LIKELY = 0.4
SHORTEST_POLE_CELLS = 6
SMALLEST_SIGN_CELLS = 9
# Columns for each row. Only a region that is one straight bar may lean further, so that no arm passes for a shaft.
UPRIGHT = np.array(sorted(np.linspace(-0.36, 0.36, 25), key=abs))
LEANING = np.array(sorted(np.linspace(-1, 1, 41), key=abs))
NECK = 0.55  # Of a plate's own thickness.
ON_VEHICLE = 0.7
STACKED = 0.75
SLENDER, EVEN = 3, 1.35  # Its height, and its greatest width, over its usual width.


@dataclass(frozen=True)
class Detection:
    """An axis and a width, in the camera's pixels."""

    bottom: tuple[float, float]
    top: tuple[float, float]
    width: float
    score: float

    @property
    def length(self) -> float:
        return self.bottom[1] - self.top[1]

    def x_at(self, y: float) -> float:
        return self.top[0] + (self.bottom[0] - self.top[0]) * (y - self.top[1]) / self.length

    @property
    def box(self) -> tuple[float, float, float, float]:
        left, right = sorted((self.bottom[0], self.top[0]))
        return left - self.width / 2, self.top[1], right + self.width / 2, self.bottom[1]


class Detections(NamedTuple):
    shafts: list[Detection]
    plates: list[Detection]  # A stack is one.
    parts: list[Detection]  # Each plate by itself.


def detect(maps: ClassMaps) -> Detections:
    maps = by_shape(maps)
    shafts = [
        shaft
        for x, y in _regions(maps.pole, maps.labels, SHORTEST_POLE_CELLS)
        for shaft in _shafts(x, y, maps.pole, LEANING if _is_one_bar(x, y) else UPRIGHT)
    ]
    plates = plates_of(maps.sign, maps.labels)
    return Detections(_joined(shafts, _continues), _joined(plates, _is_stacked), plates)


def plates_of(probability: Array, labels: Labels) -> list[Detection]:
    regions = _regions(probability, labels, SMALLEST_SIGN_CELLS)
    return [plate for x, y in regions for plate in _plates(x, y, probability)]


def by_shape(maps: ClassMaps) -> ClassMaps:
    """A slender thing of one width is a shaft. The network wavers on those that are striped or have a reflector."""
    pole, sign, either = maps.pole.copy(), maps.sign.copy(), maps.either
    for x, y in _regions(either, maps.labels, SHORTEST_POLE_CELLS):
        widths = np.bincount(y - y.min())
        usual = np.median(widths)
        is_slender = widths.max() <= EVEN * usual + 1 and len(widths) >= SLENDER * usual
        if maps.sign[y, x].any() and is_slender and not _is_a_stack(y[maps.sign[y, x] >= LIKELY], len(y)):
            pole[y, x], sign[y, x] = either[y, x], 0
    return ClassMaps(maps.labels, pole, sign)


def _is_a_stack(sign_rows: Array, cells: int) -> bool:
    """Plates that fill most of a region, with a seam between them."""
    return len(sign_rows) > STACKED * cells and not np.bincount(sign_rows - sign_rows.min()).all()


def _joined(pieces: list[Detection], belongs: Callable[[Detection, Detection], bool]) -> list[Detection]:
    wholes: list[Detection] = []
    for piece in sorted(pieces, key=lambda piece: -piece.length):
        index = next((index for index, whole in enumerate(wholes) if belongs(whole, piece)), None)
        if index is None:
            wholes.append(piece)
        else:
            ends = sorted((wholes[index].top, wholes[index].bottom, piece.top, piece.bottom), key=lambda end: end[1])
            wholes[index] = replace(wholes[index], top=ends[0], bottom=ends[-1])
    return wholes


def _regions(probability: Array, labels: Labels, fewest: int) -> list[tuple[Array, Array]]:
    """The cells of each likely region, but for those that a vehicle surrounds: they are its livery or its load."""
    _, regions, stats, _ = cv2.connectedComponentsWithStats((probability >= LIKELY).astype(np.uint8))
    found = []
    for region, (left, top, width, height, area) in enumerate(stats[1:], 1):
        if area < fewest:
            continue
        left, top = max(left - 3, 0), max(top - 3, 0)
        window = np.s_[top : top + height + 6, left : left + width + 6]
        inside = regions[window] == region
        around = (cv2.dilate(inside.astype(np.uint8), np.ones((7, 7))) > 0) & ~inside
        if around.any() and is_moving(labels[window][around]).mean() < ON_VEHICLE:
            y, x = np.nonzero(inside)
            found.append((x + left, y + top))
    return found


def _plates(x: Array, y: Array, probability: Array) -> list[Detection]:
    """The solid parts of a region, fattest first. Brackets are left over, and a narrow neck parts two plates."""
    left, top = x.min() - 1, y.min() - 1
    mask = np.zeros((np.ptp(y) + 3, np.ptp(x) + 3), np.uint8)
    mask[y - top, x - left] = 1
    plates: list[Detection] = []
    thinnest = 1.5
    while len(plates) < 5:
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        if (fattest := float(depth.max())) < thinnest:
            break
        _, cores = cv2.connectedComponents((depth > NECK * fattest).astype(np.uint8))
        outside = (cores != cores.flat[depth.argmax()]).astype(np.uint8)
        reach = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        rows, columns = np.nonzero((reach <= NECK * fattest + 0.5) & (mask > 0))
        middle = left + (columns.min() + columns.max()) / 2
        plates.append(
            _in_pixels(
                (middle, middle), rows + top, float(np.ptp(columns) + 1), probability[rows + top, columns + left]
            )
        )
        mask[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = 0
        thinnest = max(thinnest, 0.4 * fattest)
    return plates


def _is_one_bar(x: Array, y: Array) -> bool:
    across, along = np.linalg.eigvalsh(np.cov(x, y))
    return bool(across < 0.15 * along and len(x) > 0.7 * 12 * np.sqrt(max(across, 0) * along))


def _shafts(x: Array, y: Array, probability: Array, slopes: Array) -> list[Detection]:
    """The straight, steep parts of a region. A lamp's arm or a gantry's beam is left over, and may join two shafts."""
    shafts: list[Detection] = []
    while len(x) >= SHORTEST_POLE_CELLS and len(shafts) < 4:
        sheared = x - slopes[:, None] * (y - y.mean())
        columns = (sheared - sheared.min() + 1e-6).astype(int)  # Rounding halves to even would merge columns.
        span = columns.max() + 1
        bins = columns + span * np.arange(len(slopes))[:, None]
        profiles = np.bincount(bins.ravel(), minlength=span * len(slopes)).reshape(-1, span)
        best = int((profiles**3).sum(1).argmax())
        profile, peak = profiles[best], int(profiles[best].argmax())
        low = np.flatnonzero(np.r_[True, profile < 0.4 * profile[peak], True]) - 1
        first, last = low[low < peak].max(), low[low > peak].min()
        part = (columns[best] >= first) & (columns[best] <= last)
        rows = len(np.unique(y[part]))
        if rows < max(SHORTEST_POLE_CELLS, 2.5 * part.sum() / rows / (1 + slopes[best] ** 2)):
            break
        down = y[part] - y[part].mean()
        slope = (down @ x[part]) / (down @ down)
        ends = x[part].mean() + slope * np.array([down.max(), down.min()])
        shafts.append(
            _in_pixels(ends.tolist(), y[part], part.sum() / rows / np.hypot(1, slope), probability[y[part], x[part]])
        )
        rest = (columns[best] < first - 1) | (columns[best] > last + 1)
        x, y = x[rest], y[rest]
    return shafts


def _continues(pole: Detection, piece: Detection) -> bool:
    """Whether a piece is more of the same pole, beyond a sign or a bough that cuts it."""
    gap = _gap(pole, piece)
    y = (piece.top[1] + piece.bottom[1]) / 2
    in_line = abs(pole.x_at(y) - piece.x_at(y)) < pole.width / 2 + 2 + 0.02 * gap
    return in_line and -4 < gap < pole.length + piece.length and 0.4 < piece.width / pole.width < 1.6


def _is_stacked(sign: Detection, plate: Detection) -> bool:
    """Plates mounted edge to edge part and run together from view to view, so they are tracked as one."""
    narrow, wide = sorted((sign.width, plate.width))
    centred = abs(sign.top[0] - plate.top[0]) < 0.25 * wide + 1
    return centred and _gap(sign, plate) < 0.5 * wide + 2 and wide < 1.5 * narrow + 3


def _gap(first: Detection, second: Detection) -> float:
    return max(second.top[1] - first.bottom[1], first.top[1] - second.bottom[1])


def _in_pixels(ends: Sequence[float], y: Array, width: float, probabilities: Array) -> Detection:
    """`ends` are the columns at the bottom and the top. The maps are at half the camera's size."""
    bottom, top = (2 * ends[0] + 0.5, 2 * y.max() + 1.5), (2 * ends[1] + 0.5, 2 * y.min() - 0.5)
    return Detection(bottom, top, 2 * float(width), float(probabilities.mean()))
