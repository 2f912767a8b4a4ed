"""Drawn guard rails to paste. Their legs pass for posts, and the posts that stand at them hardly show."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.lab.simulation.furniture import BROWN, DARK_STEEL, STEEL, WHITE, rounded
from wayside.lab.simulation.sprites import Sprite, cut_out, fractal, pick

BEAM_M, LEG_SEEN_M = 0.31, 0.42


def guard_rail(random: Generator, foot: Array, px_per_m: float) -> list[tuple[Sprite, Array]]:
    """Sprites and their corners, in the order of painting, for a rail that passes `foot` and recedes to one side."""
    vanishing = foot + px_per_m * np.array([random.choice([-1, 1]) * random.uniform(1.8, 9), -random.uniform(1, 2)])
    spacing = random.choice([1.33, 2, 4]) * px_per_m / random.uniform(600, 1000)  # In depths of the foot.
    depths = np.arange(random.uniform(0.3, 0.6), random.uniform(2, 4), spacing)[::-1]
    low = random.uniform(0.8, 1.3) * LEG_SEEN_M

    def at(depth: float, across_m: float, up_m: float) -> Array:
        return vanishing + (foot + px_per_m * np.array([across_m, -up_m]) - vanishing) / depth

    leg, beam, half = _leg(random), _beam(random), random.uniform(0.03, 0.075)
    legs = [[at(d, -half, low + 0.2), at(d, half, low + 0.2), at(d, half, 0), at(d, -half, 0)] for d in depths]
    beams = [
        [at(near, 0, low + BEAM_M), at(far, 0, low + BEAM_M), at(far, 0, low), at(near, 0, low)]
        for far, near in pairwise(np.geomspace(depths[0], depths[-1], 8))
    ]
    return [(sprite, np.array(corners)) for sprite, all_of in ((leg, legs), (beam, beams)) for corners in all_of]


def _leg(random: Generator) -> Sprite:
    """Darkest under the beam."""
    colour = np.full((48, 12, 3), pick(random, [STEEL, STEEL, DARK_STEEL, BROWN], 4)) * random.uniform(0.3, 1.1)
    colour *= np.linspace(random.uniform(0.3, 1), 1, 48)[:, None, None]
    return cut_out(rounded(random, colour, 0.6), np.full((48, 12), 255), 1, 1, Label.BUILDING)


def _beam(random: Generator) -> Sprite:
    """Two corrugations, whose upper faces mirror the sky."""
    height, width = 32, 128
    slope = np.tanh(2 * np.sin(np.linspace(0, 4 * np.pi, height) + random.uniform(0, 1.2)))[:, None]
    light = 1 + random.uniform(0.1, 0.75) * slope + 0.04 * fractal(random, height, width, 30, stretch=0.2)
    colour = light[..., None] * pick(random, [STEEL, STEEL, (170, 160, 150), (120, 110, 105), WHITE], 4)
    return cut_out(colour, np.full((height, width), 255), 1, 1, Label.BUILDING)
