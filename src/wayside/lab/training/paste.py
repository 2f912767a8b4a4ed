"""Pasting things into training pictures: the public sets have few posts, large signs or near lorries."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Image, Labels
from wayside.core.labels import MOVING, Label
from wayside.lab.simulation import boxes, furniture, lookalikes, plants, posts
from wayside.lab.simulation.painter import paint
from wayside.lab.simulation.sprites import Sprite, cut_out, fractal
from wayside.lab.training.datasets import Example
from wayside.lab.training.drawings import Drawings
from wayside.lab.training.rails import guard_rail
from wayside.lab.training.targets import LIKELIEST, add_plate

# For each class, the least height in pixels, and the range of width over height. A pole so stout is a post.
CUT_OUTS = {
    Label.SIGN: (20, 0.5, 3),
    Label.VEHICLE: (60, 0.5, 3),
    Label.PERSON: (36, 0.2, 1),
    Label.POLE: (36, 0.11, 0.25),
}
Layer = tuple[Sprite, Array, float]  # With its corners in the picture, and the light on it.


def cut_out_sprites(examples: Iterable[Example]) -> dict[Label, list[Sprite]]:
    """Return the whole, large enough things of each class in `CUT_OUTS`, each scaled to a height of 1."""
    sprites: dict[Label, list[Sprite]] = {label: [] for label in CUT_OUTS}
    for example, label in ((example, label) for example in examples for label in CUT_OUTS):
        shortest, narrowest, widest = CUT_OUTS[label]
        _, regions, stats, _ = cv2.connectedComponentsWithStats((example.labels == label).astype(np.uint8))
        for region, (x, y, width, height, area) in enumerate(stats[1:], 1):
            if height >= shortest and area > 0.45 * width * height and narrowest < width / height < widest:
                window = np.s_[y : y + height, x : x + width]
                sprites[label].append(
                    cut_out(example.picture[window], (regions[window] == region) * 255, width / height, 1, label)
                )
    return sprites


class Paster:
    """Pastes trees, bushes and vehicles too, so that being pasted does not give an asset away."""

    def __init__(self, examples: Iterable[Example], drawings: Drawings, random: Generator) -> None:
        self.random, self.drawings = random, [sprite for designs in drawings.values() for sprite in designs]
        self.real = cut_out_sprites(examples)
        self.plants = [draw(random) for draw in [plants.bare_tree, plants.tree] * 130 + [plants.bush] * 40]

    def furnish(self, picture: Image, labels: Labels) -> None:
        """Adds a few things in place, far ones first."""
        random, (height, width) = self.random, labels.shape
        feet, light = self._feet(labels), float(np.clip(picture.mean() / 110, 0.45, 1.05))
        painters = (self._post, self._pole, self._signpost, self._plant, self._person, self._lookalike)
        for foot, px_per_m in zip(feet, np.sort(np.exp(random.uniform(2.8, 4.9, len(feet)))), strict=True):
            painter = painters[random.choice(len(painters), p=(0.36, 0.1, 0.24, 0.16, 0.08, 0.06))]
            is_post = painter == self._post
            lean = random.uniform(-0.8, 0.8) if is_post and random.random() < 0.25 else random.normal(0, 0.03)
            shade = light * random.uniform(0.35 if is_post else 0.65, 1.15)
            layers = [
                (sprite, _upright(foot, sprite, px_per_m * size, lift * px_per_m, lean), shade)
                for sprite, size, lift in painter()
            ]
            if is_post and random.random() < 0.3:
                layers = self._at_a_rail(layers, foot, px_per_m, light)
            allowed = self._unobstructed(labels)
            for sprite, corners, own_light in layers:
                painted = np.zeros_like(labels) if sprite.label == Label.SIGN else labels
                paint(picture, painted, sprite, corners, light=own_light, allowed=allowed)
                if sprite.label == Label.SIGN:
                    add_plate(labels, painted > 0)
        if len(feet) and random.random() < 0.18:
            self._vehicle(
                picture, labels, np.array([random.uniform(0, width), height * random.uniform(0.7, 1.3)]), light
            )

    def _feet(self, labels: Labels) -> Array:
        """On the ground or the verge, and by preference just before a real rail, fence or wall."""
        coarse = LIKELIEST[labels[::4, ::4]]
        chances = np.isin(coarse, (Label.GROUND, Label.VEGETATION)) * (
            1 + 6 * (np.roll(coarse, 3, 0) == Label.BUILDING)
        )
        chances[: round(0.45 * len(coarse))] = 0
        if not chances.any():
            return np.zeros((0, 2))
        cells = self.random.choice(chances.size, self.random.integers(2, 7), p=chances.ravel() / chances.sum())
        return np.column_stack(np.unravel_index(np.sort(cells), chances.shape)[::-1]) * 4.0

    def _at_a_rail(self, post: list[Layer], foot: Array, px_per_m: float, light: float) -> list[Layer]:
        """The post stands before the rail, or shows above it, or is gone."""
        random = self.random
        where = random.choice(["before", "above", "gone"], p=(0.55, 0.3, 0.15))
        level = np.add(foot, (0, px_per_m * (random.uniform(0, 0.3) if where == "above" else random.uniform(-0.15, 0))))
        rail = [(sprite, corners, light * 1.1) for sprite, corners in guard_rail(random, level, px_per_m)]
        return {"before": rail + post, "above": post + rail, "gone": rail}[where]

    def _unobstructed(self, labels: Labels) -> Array:
        """Traffic stays in front of what is pasted, and half the time so do some leaves."""
        allowed = ~np.isin(LIKELIEST[labels], MOVING)
        if self.random.random() < 0.5:
            leaves = fractal(self.random, labels.shape[0], labels.shape[1], self.random.uniform(20, 90))
            allowed &= (LIKELIEST[labels] != Label.VEGETATION) | (leaves < self.random.uniform(0, 1))
        return allowed

    def _any(self, sprites: list[Sprite]) -> Sprite:
        return sprites[self.random.integers(len(sprites))]

    # Each of these gives sprites, with a factor on their size and their height above the ground.

    def _post(self) -> list[tuple[Sprite, float, float]]:
        random = self.random
        if (style := random.random()) < 0.42 and self.real[Label.POLE]:
            sprite = self._any(self.real[Label.POLE])
        else:
            sprite = posts.post(random, posts.beacon(random) if style > 0.85 else posts.varied_design(random))
        return [(posts.stump(random, sprite, random.uniform(0.35, 0.7)) if random.random() < 0.14 else sprite, 1, 0)]

    def _lookalike(self) -> list[tuple[Sprite, float, float]]:
        return [((lookalikes.hydrant if self.random.random() < 0.5 else lookalikes.fence)(self.random), 1, 0)]

    def _pole(self) -> list[tuple[Sprite, float, float]]:
        return [(furniture.pole(self.random, self.random.uniform(5, 12), self.random.uniform(0.12, 0.38)), 1, 0)]

    def _signpost(self) -> list[tuple[Sprite, float, float]]:
        """Up to three plates, at times turned towards a side road."""
        random = self.random
        lift, plates, from_behind = random.uniform(1.2, 2.6), [], random.random() < 0.22
        foreshortening = random.uniform(0.3, 0.8) if random.random() < 0.35 else 1
        for _ in range(random.choice([1, 2, 3], p=(0.5, 0.38, 0.12))):
            plate, size = self._plate()
            plate = furniture.back(plate) if from_behind else plate
            if random.random() < (0.6 if from_behind else 0.3):  # In shade or against the light.
                dimming = np.r_[np.full(3, random.uniform(0.15, 0.6)), 1]
                plate = replace(plate, picture=(plate.picture * dimming).astype(np.uint8))
            plates.append((replace(plate, width_m=plate.width_m * foreshortening), size, lift))
            lift += plate.height_m * size + random.uniform(-0.02, 0.08)
        return [(furniture.pole(random, lift - 0.2, random.uniform(0.05, 0.12)), 1, 0), *plates]

    def _plate(self) -> tuple[Sprite, float]:
        random, style = self.random, self.random.random()
        if style < 0.3 and self.real[Label.SIGN]:
            return self._any(self.real[Label.SIGN]), random.uniform(0.55, 1.1)
        if style < 0.65 and self.drawings:
            return self._any(self.drawings), random.uniform(0.55, 1.1)
        if style < 0.72:
            return (furniture.sign if style < 0.68 else furniture.signal)(random), 1
        width_m = np.exp(random.uniform(-0.6, 1.5))
        return furniture.board(random, width_m, min(2.6, width_m * np.exp(random.uniform(-0.9, 0.7)))), 1

    def _plant(self) -> list[tuple[Sprite, float, float]]:
        return [(self._any(self.plants), 1, 0)]

    def _person(self) -> list[tuple[Sprite, float, float]]:
        return [(self._any(self.real[Label.PERSON]), 1.7, 0)] if self.real[Label.PERSON] else []

    def _vehicle(self, picture: Image, labels: Labels, foot: Array, light: float) -> None:
        random = self.random
        height_px = np.exp(random.uniform(4.6, 6.4))
        if random.random() < 0.62 and self.real[Label.VEHICLE]:
            vehicle = self._any(self.real[Label.VEHICLE])
            paint(picture, labels, vehicle, _upright(foot, vehicle, height_px, 0, 0))
            return
        rear, side = boxes.lorry(random, with_signs=random.random() < 0.5)
        corners = _upright(foot, rear, height_px / rear.height_m, 0, 0)
        direction = random.choice([-1, 1])
        near = corners[[0, 3]] if direction < 0 else corners[[1, 2]]
        vanishing = foot + np.array([direction * random.uniform(0.6, 2), -0.42]) * height_px
        far = near + (vanishing - near) * random.uniform(0.25, 0.7)
        paint(picture, labels, side, np.array([near[0], far[0], far[1], near[1]]), light=light * random.uniform(0.4, 1))
        paint(picture, labels, rear, corners, light=light)


def _upright(foot: Array, sprite: Sprite, px_per_m: float, lift_px: float, lean: float) -> Array:
    half, height = sprite.width_m * px_per_m / 2, sprite.height_m * px_per_m
    x, up = np.array([-half, half, half, -half]), np.array([height, height, 0, 0]) + lift_px
    return foot + np.c_[x + lean * up, -up]
