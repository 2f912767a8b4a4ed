"""A seeded two-lane carriageway and what stands beside it. `along` runs north; `across` is positive to the right."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.lab.simulation import boxes, furniture, plants, posts
from wayside.lab.simulation.sprites import Sprite, pick
from wayside.lab.simulation.terrain import Terrain

LANE_M = 3.5
POSTS_ACROSS_M = 4.6
POST_SPACING_M = 25
SCENERY_BEYOND_M = 160
BEND_EVERY_M, BEND_HALF_M, BEND_SLOPE, BEND_SPACING_M = 450, 30, 0.42, 5
RAIL_EVERY_M, RAIL_ACROSS_M, RAIL_PIECE_M = 500, 4.2, 4
GRASS_EVERY_M, GRASS_M = 400, (60, 140)
CLEAR_AT_START_M, CLEAR_AT_END_M = 22, 4


@dataclass(frozen=True)
class Panel:
    """A sprite that stands between two points on the ground."""

    sprite: Sprite
    ends: Array  # (2, 2) east and north of its left and right edge.
    lift_m: float = 0
    back: Sprite | None = None  # If it does not look the same from behind.
    up: tuple[float, float, float] = (0, 0, 1)  # Unless it leans.


@dataclass(frozen=True)
class Asset:
    name: str
    kind: str
    along_m: float
    across_m: float
    panel: Panel


class Road:
    def __init__(
        self,
        seed: int,
        length_m: float,
        *,
        hard: bool = False,
        draw_design: Callable[[Generator], posts.PostDesign] | None = None,
    ) -> None:
        """A `hard` road has hills, camber, bends lined with posts, guard rails, long grass and untrained designs."""
        random = np.random.default_rng([seed, 0])
        self.seed, self.length_m = seed, length_m
        self.origin = 47.0, 9.0 + seed % 1000 / 20  # Each seed is another road, some km from the next.
        self.draw_design = draw_design or (posts.untrained_design if hard else posts.common_design)
        wavelengths = random.uniform((420, 900), (600, 1500))
        amplitudes, phases = wavelengths * random.uniform(0.015, 0.03, 2), random.uniform(0, 2 * np.pi, 2)
        self._bends = np.arange(random.uniform(90, 300), length_m - BEND_HALF_M, BEND_EVERY_M) if hard else np.zeros(0)
        self._north = np.arange(-600, length_m + 600, 0.25)
        self._east = np.sin(np.outer(self._north, 2 * np.pi / wavelengths) + phases) @ amplitudes
        for number, bend in enumerate(self._bends):  # To the right and back in turn.
            self._east += (-1) ** number * BEND_SLOPE * 13 * np.logaddexp(0, (self._north - bend) / 13)
        self._heading = np.arctan(np.gradient(self._east, self._north))
        self.terrain = Terrain.drawn(np.random.default_rng([seed, 10]), -600, length_m + 600, hilly=hard)
        self._numbers = count(1)
        self.assets = [*self._posts(random), *self._signs_and_lamps(random)]
        self.scenery = [*self._plants(random, 0, length_m + SCENERY_BEYOND_M), *self._houses(random)]
        # What only a car that comes back can see.
        self.scenery += self._plants(random, -SCENERY_BEYOND_M, -5)
        self.rails = self._guard_rails(random) if hard else []
        self.scenery += self.rails
        starts = np.arange(random.uniform(0, GRASS_EVERY_M - 100), length_m, GRASS_EVERY_M) if hard else np.zeros(0)
        self._unmown = [(start, start + random.uniform(*GRASS_M)) for start in starts]

    def centre(self, along: Array | float) -> tuple[Array, Array]:
        """How far east the centre line lies, and its heading in radians clockwise from north."""
        east, heading = (np.asarray(np.interp(along, self._north, each)) for each in (self._east, self._heading))
        return east, heading

    def place(self, along: Array | float, across: Array | float) -> Array:
        east, heading = self.centre(along)
        return np.stack([east + across * np.cos(heading), along - across * np.sin(heading)], axis=-1)

    def coordinates(self, east: Array, north: Array) -> tuple[Array, Array]:
        """The inverse of `place`, closely enough for gentle curves."""
        middle, heading = self.centre(north)
        across = (east - middle) * np.cos(heading)
        return north + across * np.sin(heading), across

    def height_at(self, places: Array) -> Array:
        """Of the ground at (..., 2) places."""
        return self.terrain.height(*self.coordinates(places[..., 0], places[..., 1]))

    def is_in_a_bend(self, along: float) -> bool:
        return bool((np.abs(self._bends - along) < BEND_HALF_M).any())

    def is_unmown(self, along: float) -> bool:
        return any(start <= along < stop for start, stop in self._unmown)

    def long_grass(self, height_m: float) -> list[Panel]:
        """Tufts around the feet of the posts, along the verges that are left unmown."""
        random = np.random.default_rng([self.seed, 11])
        tufts = [plants.tuft(random, height_m) for _ in range(6)]
        return [
            self.facing(tufts[random.integers(len(tufts))], along, side * (POSTS_ACROSS_M + random.uniform(0.1, 1.3)))
            for start, stop in self._unmown
            for side in (-1, 1)
            for along in np.arange(start - 3, stop, 0.9)
        ]

    def facing(self, sprite: Sprite, along: float, across: float, lift_m: float = 0) -> Panel:
        """The sprite, turned towards the traffic."""
        return Panel(sprite, self.place(along, across + np.array([-0.5, 0.5]) * sprite.width_m), lift_m)

    def _asset(self, kind: str, sprite: Sprite, along: float, across: float, lift_m: float = 0) -> Asset:
        panel = replace(
            self.facing(sprite, along, across, lift_m), back=furniture.back(sprite) if kind == "sign" else None
        )
        return Asset(f"{kind}-{next(self._numbers)}", kind, along, across, panel)

    def _stations(self, random: Generator, spacing: float, jitter: float) -> Array:
        stations = np.arange(CLEAR_AT_START_M + random.uniform(0, spacing / 2), self.length_m, spacing)
        stations += random.uniform(0, jitter, len(stations))
        return stations[stations < self.length_m - CLEAR_AT_END_M]

    def _posts(self, random: Generator) -> list[Asset]:
        """Each stretch from one bend to the next has a design of its own."""
        designs, assets = [self.draw_design(random) for _ in range(len(self._bends) + 1)], []
        for side in (1, -1):
            stations = self._stations(random, POST_SPACING_M, 1)
            for bend in self._bends[int(side > 0) :: 2]:  # On its outside.
                close = bend + np.arange(-BEND_HALF_M, BEND_HALF_M - CLEAR_AT_END_M, BEND_SPACING_M)
                stations = np.sort(np.r_[stations[np.abs(stations - bend) > BEND_HALF_M + BEND_SPACING_M], close])
            for along in stations:
                sprite = posts.post(random, designs[np.searchsorted(self._bends, along)])
                assets.append(self._asset("post", sprite, along, side * POSTS_ACROSS_M))
        return assets

    def _guard_rails(self, random: Generator) -> list[Panel]:
        """They run in front of the posts, and hide their middles."""
        piece, panels = furniture.guard_rail(random, RAIL_PIECE_M), []
        for start in np.arange(random.uniform(20, 350), self.length_m, RAIL_EVERY_M):
            joints = start + RAIL_PIECE_M * np.arange(random.integers(15, 35))
            ends = self.place(joints, RAIL_ACROSS_M * random.choice([-1, 1]))
            panels += [Panel(piece, ends[at : at + 2]) for at in range(len(ends) - 1)]
        return panels

    def _signs_and_lamps(self, random: Generator) -> list[Asset]:
        assets = []
        for along in self._stations(random, 70, 20):
            across = random.uniform(5.9, 6.6)
            plate = furniture.sign(random) if random.random() < 0.7 else furniture.board(random, 1.6, 1.0)
            assets.append(self._asset("pole", furniture.pole(random, 2.6, 0.09), along, across))
            assets.append(self._asset("sign", plate, along - 0.06, across, 2.2))
        lamp = furniture.pole(random, 8, 0.22)
        return assets + [self._asset("pole", lamp, along, -6.5) for along in self._stations(random, 90, 5)]

    def _plants(self, random: Generator, start: float, stop: float) -> list[Panel]:
        kinds = [draw(random) for draw in [plants.tree] * 9 + [plants.bush] * 6 + [plants.bare_tree]]
        panels = []
        for along in random.uniform(start, stop, int((stop - start) / 2.2)):
            sprite = kinds[random.integers(len(kinds))]
            across = 7.6 + sprite.width_m / 2 + random.exponential(7)
            panels.append(self.facing(sprite, along, across * random.choice([-1, 1])))
        return panels

    def _houses(self, random: Generator) -> list[Panel]:
        panels = []
        for along in np.arange(random.uniform(30, 80), self.length_m + SCENERY_BEYOND_M, 110):
            side, near = random.choice([-1, 1]), random.uniform(17, 24)
            width, depth, height = random.uniform((7, 8, 4.5), (12, 14, 8))
            paint = pick(random, [(190, 205, 215), (150, 175, 205), (95, 110, 160)])
            panels.append(self.facing(boxes.wall(random, width, height, paint), along, side * (near + width / 2)))
            flank = self.place(along + np.array([0, depth]), side * near)
            panels.append(Panel(boxes.wall(random, depth, height, paint), flank))
        return panels
