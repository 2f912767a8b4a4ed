"""Crops of plates to train the namer on: real ones, drawings made to look filmed, and plates that have no name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Image
from wayside.core.labels import Label
from wayside.lab.simulation import furniture
from wayside.lab.simulation.painter import paint
from wayside.lab.simulation.sprites import Sprite, cut_out, letter, word
from wayside.lab.training.crops import refilm
from wayside.lab.training.drawings import Drawings
from wayside.segmentation.naming import MARGIN, NO_NAME, SIDE_PX, SIGNAL

REAL, DRAWN, NAMELESS, PART, EMPTY = 0.2, 0.53, 0.08, 0.05, 0.14  # Shares of the crops.
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
SIGNALS = 40  # Designs of traffic light.
COARSEST_PX = 20  # Of a crop. Its plate is then 15 pixels wide.


@dataclass(frozen=True)
class RealPlate:
    name: str
    picture: Image
    box: Array


class Plates:
    def __init__(
        self, drawings: Drawings, real: Sequence[RealPlate], scenes: Sequence[Image], random: Generator
    ) -> None:
        self.random, self.scenes, self.drawings = random, scenes, drawings
        self.names = [NO_NAME, SIGNAL, *sorted({*drawings, *(plate.name for plate in real)})]
        self.real = [*real, *(mirrored for plate in real if (mirrored := _mirrored(plate)).name in self.names)]
        counts = np.array([sum(other.name == plate.name for other in self.real) for plate in self.real])
        self.real_until = np.cumsum(counts**-0.5) / np.sum(counts**-0.5)
        self.drawn = [(name, design) for name, designs in drawings.items() for design in designs]
        self.drawn += [(SIGNAL, furniture.signal(random)) for _ in range(SIGNALS)]
        self.nameless = [self._nameless() for _ in range(1500)]
        self.wholes = [furniture.board(random, 1, random.uniform(0.4, 1)) for _ in range(200)]
        self.wholes += [furniture.signal(random) for _ in range(100)]
        self.poles = [furniture.pole(random, 3, 0.1) for _ in range(20)]

    def draw(self) -> tuple[Image, str, Array]:
        """A crop, its name, and the offsets of its plate's edges, which are 0 where there is no plate."""
        random = self.random
        error = random.choice([0.03, 0.07, 0.14])
        size = SIDE_PX / MARGIN * np.exp(random.normal(0, error) + random.normal(0, error, 2))
        middle = SIDE_PX / 2 + random.normal(0, error * 0.8, 2) * size
        turn = cv2.getRotationMatrix2D((0, 0), random.normal(0, 4), 1)[:, :2] + random.normal(0, 0.025, (2, 2))
        corners = middle + SQUARE @ turn.T * size - 0.5
        picture, kind, name = self._scene(), random.random(), NO_NAME
        if kind < REAL:
            plate = self.real[int(np.searchsorted(self.real_until, random.random()))]
            name = plate.name
            if name in self.drawings and random.random() < 0.4:  # Else real surroundings would give away the name.
                self._mount(picture, self._cut_out(plate), corners)
            else:
                source = plate.box.reshape(2, 2).mean(0) + SQUARE * (plate.box[2:] - plate.box[:2]) - 0.5
                warp = cv2.getAffineTransform(*(each[:3].astype(np.float32) for each in (source, corners)))
                picture = cv2.warpAffine(plate.picture, warp, picture.shape[:2], borderMode=cv2.BORDER_REFLECT)
        elif kind < REAL + DRAWN:
            name, design = self.drawn[random.integers(len(self.drawn))]
            self._mount(picture, self._weathered(design), corners)
        elif kind < REAL + DRAWN + NAMELESS:
            self._mount(picture, self._weathered(self.nameless[random.integers(len(self.nameless))]), corners)
        elif kind < 1 - EMPTY:  # A word on a board, or one lens of a traffic light.
            whole = self.wholes[random.integers(len(self.wholes))]
            span = np.array([whole.width_m, whole.height_m]) / min(whole.width_m, whole.height_m)
            span *= size * random.uniform(1.3, 3.5)
            self._mount(picture, whole, middle + SQUARE * span + random.uniform(-0.5, 0.5, 2) * (span - size))
        else:
            picture = max((self._scene() for _ in range(random.integers(1, 12))), key=_busyness)
        edges = (np.r_[middle - size / 2, middle + size / 2] / SIDE_PX - 0.5) * MARGIN - (-0.5, -0.5, 0.5, 0.5)
        offsets = 10 * edges if kind < 1 - EMPTY - PART else np.zeros(4)
        return self._filmed(picture, is_real=not REAL <= kind < 1 - EMPTY), name, offsets

    def _scene(self) -> Image:
        scene = self.scenes[int(self.random.integers(len(self.scenes)))]
        side = int(self.random.integers(20, min(110, *scene.shape[:2])))
        top, left = self.random.integers(np.multiply(np.subtract(scene.shape[:2], side), (0.7, 1)).astype(int) + 1)
        return cv2.resize(scene[top : top + side, left : left + side], (SIDE_PX, SIDE_PX))

    def _mount(self, picture: Image, plate: Sprite, corners: Array) -> None:
        """On a pole, at times with other plates above and below."""
        random, unused, down = self.random, np.zeros(picture.shape[:2], np.uint8), corners[3] - corners[0]
        light = float(np.clip(picture.mean() / 110, 0.4, 1) * random.uniform(0.5, 1.25))
        if random.random() < 0.6:
            shaft = corners.mean(0) + (corners - corners.mean(0)) * (random.uniform(0.07, 0.16), 1) + down / 2
            paint(picture, unused, self.poles[random.integers(len(self.poles))], shaft, light=light)
        for side in (-1, 1):
            if random.random() < 0.2:
                other = self.drawn[random.integers(len(self.drawn))][1]
                paint(picture, unused, other, corners + side * down * random.uniform(0.98, 1.1), light=light)
        paint(picture, unused, plate, corners, light=light)

    def _cut_out(self, plate: RealPlate) -> Sprite:
        left, top, right, bottom = np.rint(plate.box).astype(int).clip(0)
        face = plate.picture[top:bottom, left:right]
        return cut_out(
            face, cv2.resize(self.drawings[plate.name][0].picture[..., 3], face.shape[1::-1]), 1, 1, Label.SIGN
        )

    def _weathered(self, design: Sprite) -> Sprite:
        """Faded, in other inks, with its symbol a little larger or smaller and its strokes thicker or thinner."""
        random, picture = self.random, cv2.resize(design.picture, (64, 64), interpolation=cv2.INTER_AREA)
        bulge = 1 + random.normal(0, 0.09) * (1 - np.linspace(-1, 1, 64, dtype=np.float32) ** 2)
        along = (np.arange(64, dtype=np.float32) - 31.5) * np.outer(bulge, bulge).astype(np.float32) ** 0.5
        picture = cv2.remap(picture, along + 31.5, along.T + 31.5, cv2.INTER_LINEAR)
        spread = (cv2.erode if random.random() < 0.5 else cv2.dilate)(picture, np.ones((3, 3), np.uint8))
        share = random.uniform(0, 0.45)
        picture = cv2.addWeighted(picture, 1 - share, spread, share, 0)
        inks, fade = np.eye(4), random.uniform(0, 0.45)
        inks[:3, :3] = (1 - fade) * inks[:3, :3] + fade / 3 + random.normal(0, 0.05, (3, 3))
        inks[:3] *= random.uniform(0.65, 1)
        inks[:3, 3] = random.uniform(0, 0.15)
        return replace(design, picture=cv2.transform(picture, inks))

    def _nameless(self) -> Sprite:
        """A direction board, the back of a plate, or a known rim round an unknown face."""
        random, style = self.random, self.random.random()
        design = self.drawn[random.integers(len(self.drawn))][1]
        if style < 0.4:
            return furniture.board(random, 1, np.exp(random.uniform(-1.1, 0.5)))
        if style < 0.7:
            return furniture.back(design)
        face = design.picture[..., :3].copy()
        box = np.multiply((0.27, 0.35, 0.73, 0.75), face.shape[1::-1] * 2)
        middle = face[int(box[1]) : int(box[3]), int(box[0]) : int(box[2])]
        middle[:] = ground = np.quantile(middle.reshape(-1, 3), 0.7, axis=0)
        letter(random, face, tuple(box), furniture.BLACK if ground[1] > 140 else furniture.WHITE, word(random)[:3])
        return cut_out(face, design.picture[..., 3], 1, 1, Label.SIGN)

    def _filmed(self, picture: Image, *, is_real: bool) -> Image:
        random = self.random
        if random.random() < 0.2:  # Glare, the shadow of a bough, or the bough.
            patch, ends = picture.copy(), random.integers(SIDE_PX, size=(2, 2)).tolist()
            cv2.line(patch, *ends, [int(random.choice([0, 40, 255]))] * 3, int(random.integers(1, 9)))
            share = random.uniform(0.15, 0.55)
            picture = cv2.addWeighted(picture, 1 - share, patch, share, 0)
        if is_real and random.random() < 0.4:
            return picture
        size = random.integers(30 if is_real else COARSEST_PX, 64) * np.array([random.uniform(0.8, 1), 1])
        small = refilm(cv2.resize(picture, size.astype(int), interpolation=cv2.INTER_AREA), random, softest=0.7)
        return cv2.resize(small, (SIDE_PX, SIDE_PX))


def _busyness(crop: Image) -> float:
    """Sky and road teach nothing about what is no plate."""
    return float(cv2.meanStdDev(crop[10:-10, 10:-10])[1].sum() / (crop[::4, ::4].mean() + 40))


def _mirrored(plate: RealPlate) -> RealPlate:
    """Its name is no sign's unless the plate points to one side."""
    name, swaps = re.subn("left|right", lambda side: "left" if side[0] == "right" else "right", plate.name)
    left, top, right, bottom = plate.box
    width = plate.picture.shape[1]
    return RealPlate(
        name if swaps else "-", cv2.flip(plate.picture, 1), np.array([width - right, top, width - left, bottom])
    )
