"""Training crops from a few boxes: the marked things where they stood, and pasted over the survey's own roadside."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Image, Labels
from wayside.core.keyframes import Keyframe
from wayside.core.labels import Kind, Label
from wayside.inventory.corrections import Lesson

WIDTH, HEIGHT = 384, 288  # Whole cells of the encoder.
PASTED_PX = (18, 130)


def draw_crops(
    lessons: Sequence[Lesson], backgrounds: Sequence[Keyframe], count: int, random: Generator
) -> Iterator[tuple[Array, Array]]:
    """Pictures and their labels. Outside the boxes, the labels are those that the network gave."""
    marked = [_marked(lesson) for lesson in lessons]
    cut_outs = [
        (picture[_window(lesson)], labels[_window(lesson)])
        for lesson, (picture, labels) in zip(lessons, marked, strict=True)
        if lesson.kind
    ]
    for number in range(count):
        if number % 3:
            picture, labels = _labelled(backgrounds[int(random.integers(len(backgrounds)))])
            centre = random.uniform((0.1, 0.4), (0.9, 0.65)) * labels.shape[::-1]
        else:
            picture, labels = marked[at := number // 3 % len(marked)]
            centre = np.reshape(lessons[at].box, (2, 2)).mean(0) + random.uniform(-0.3, 0.3, 2) * (WIDTH, HEIGHT)
        warp = cv2.getRotationMatrix2D(
            centre.tolist(), random.normal(0, 1.5), np.exp(random.uniform(-0.5, 0.25) if number % 3 == 0 else 0)
        )
        warp[:, 2] += (WIDTH / 2, HEIGHT / 2) - centre
        picture = cv2.warpAffine(picture, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        labels = cv2.warpAffine(labels, warp, (WIDTH, HEIGHT), flags=cv2.INTER_NEAREST)
        for _ in range(random.integers(4) if cut_outs else 0):
            _paste(picture, labels, *cut_outs[int(random.integers(len(cut_outs)))], random)
        mirror = random.choice([1, -1])
        yield cv2.convertScaleAbs(picture[:, ::mirror], alpha=random.uniform(0.7, 1.2)), labels[:, ::mirror].copy()


def _labelled(keyframe: Keyframe) -> tuple[Array, Array]:
    picture = keyframe.picture()
    return picture, cv2.resize(keyframe.maps().labels, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def _window(lesson: Lesson) -> tuple[slice, slice]:
    left, top, right, bottom = (max(round(edge), 0) for edge in lesson.box)
    return slice(top, max(bottom, top + 2)), slice(left, max(right, left + 2))


def _marked(lesson: Lesson) -> tuple[Array, Array]:
    picture, labels = _labelled(Keyframe(0, 0, "", (0, 0), lesson.jpeg, lesson.packed_maps, np.zeros(0)))
    rows, columns = _window(lesson)
    if lesson.kind:
        rim = (columns.stop - columns.start) // 8  # A box drawn by hand is a little loose.
        labels[rows, columns] = Label.UNKNOWN
        labels[rows, columns.start + rim : columns.stop - rim] = Label.SIGN if lesson.kind == Kind.SIGN else Label.POLE
    else:
        around = labels[max(rows.start - 4, 0) : rows.stop + 4, max(columns.start - 4, 0) : columns.stop + 4]
        around[around >= Label.POLE] = Label.VEGETATION  # Only whether it is an asset is learned from this.
    return picture, labels


def _paste(picture: Image, labels: Labels, piece: Array, piece_labels: Array, random: Generator) -> None:
    zoom = min(np.exp(random.uniform(*np.log(PASTED_PX))) / len(piece), 1.3, WIDTH / 2 / piece.shape[1])
    width, height = (max(round(side * zoom), 2) for side in piece_labels.shape[::-1])
    left, top = random.integers(WIDTH - width), random.integers((HEIGHT - height) // 3, HEIGHT - height)
    window = np.s_[top : top + height, left : left + width]
    picture[window] = cv2.resize(piece, (width, height), interpolation=cv2.INTER_AREA)
    labels[window] = cv2.resize(piece_labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
