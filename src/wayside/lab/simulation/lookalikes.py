"""Drawn things of a post's size that are not assets."""

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.labels import Label
from wayside.lab.simulation.furniture import BLUE, BROWN, DARK_STEEL, ORANGE, RED, STEEL, YELLOW, rounded
from wayside.lab.simulation.plants import BARKS
from wayside.lab.simulation.sprites import Sprite, cut_out, pick


def hydrant(random: Generator) -> Sprite:
    """A barrel with a dome, flanges and an outlet to each side."""
    mask, barrel, outlets = np.zeros((96, 48), np.uint8), int(random.integers(9, 14)), int(random.integers(28, 42))
    cv2.circle(mask, (24, 6 + barrel), barrel, 255, cv2.FILLED)
    mask[:8, 21:27] = mask[6 + barrel :, 24 - barrel : 24 + barrel] = 255
    colour = np.full((96, 48, 3), pick(random, [RED, RED, RED, YELLOW, ORANGE, BLUE, STEEL]), np.float32)
    for top, thick, reach in ((6 + barrel, 4, 4), (outlets, 12, 10), (int(random.integers(70, 90)), 6, 5)):
        mask[top : top + thick, 24 - barrel - reach : 24 + barrel + reach] = 255
        colour[top + thick - 2 : top + thick + 1] *= 0.55
    height_m = random.uniform(0.6, 1)
    return cut_out(rounded(random, colour, 0.6), mask, height_m / 2, height_m, Label.BUILDING)


def fence(random: Generator) -> Sprite:
    """Rough stakes in a row, with wires or rails between them."""
    height, width = 64, 384
    mask, thick = np.zeros((height, width), np.uint8), int(random.integers(3, 7))
    for x in np.arange(6, width, random.uniform(30, 90)):
        cv2.line(mask, (round(x), height), (round(x + random.normal(0, 2)), int(random.integers(6))), 255, thick)
    for y in np.linspace(12, 50, random.integers(2, 5)).astype(int):
        mask[y : y + random.choice([1, 1, 4])] = 200
    colour = np.full((height, width, 3), pick(random, [*BARKS, BROWN, DARK_STEEL]), np.float32)
    return cut_out(rounded(random, colour, 0.1), mask, 7.2, 1.2, Label.BUILDING)
