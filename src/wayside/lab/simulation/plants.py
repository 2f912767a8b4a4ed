"""Drawn trees and bushes."""

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.lab.simulation.sprites import Colour, Sprite, cut_out, fractal, noise, pick

LEAVES: list[Colour] = [(45, 105, 70), (40, 125, 100), (40, 80, 50), (50, 135, 125), (45, 95, 95)]
GRASSES: list[Colour] = [(55, 125, 95), (70, 140, 130), (95, 150, 160)]
BARKS: list[Colour] = [(45, 55, 65), (35, 40, 42), (85, 100, 110), (60, 72, 75), (125, 135, 140), (95, 120, 125)]


def _foliage(random: Generator, height: int, width: int) -> tuple[Array, Array]:
    """Colour and mask of a ragged clump that fills the picture."""
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    clumps, leaves = fractal(random, height, width, width / 7), noise(random, height, width, 2.2)
    mask = np.hypot(x, y) + 0.11 * clumps + 0.05 * leaves < 0.82
    light = np.exp(0.28 * np.roll(clumps, 4, axis=0) + 0.25 * leaves - 0.3 * y)
    tint = 1 + 0.12 * noise(random, height, width, width / 4)[..., None] * (0, 0.3, 1)
    return light[..., None] * tint * pick(random, LEAVES), mask * 255


def _wood(random: Generator, height: int, width: int, thickness: float) -> tuple[Array, Array]:
    """Colour and mask of a trunk that wanders and forks."""
    mask = np.zeros((height, width), np.uint8)
    limbs = [(width / 2, float(height), random.normal(0, 0.04), thickness, random.uniform(0.35, 0.6) * height)]
    wander = random.uniform(0.005, 0.045)
    while limbs:
        x, y, lean, thick, length = limbs.pop()
        for _ in range(8):
            lean += random.normal(0, wander)
            end = x + np.sin(lean) * length / 8, y - np.cos(lean) * length / 8
            cv2.line(mask, (round(x), round(y)), (round(end[0]), round(end[1])), 255, max(1, round(thick)), cv2.LINE_AA)
            (x, y), thick = end, thick * 0.975
        if thick > thickness * 0.2:
            limbs += [(x, y, lean + side * random.uniform(0.1, 0.5), thick * 0.68, length * 0.5) for side in (-1, 1)]
    colour = np.full((height, width, 3), pick(random, BARKS, 4), np.float32)
    if random.random() < 0.3:  # Street trees are often limed against pests.
        colour[-round(height * random.uniform(0.1, 0.2)) :] = random.uniform(130, 225)
    colour *= np.linspace(random.uniform(0.3, 1), 1, height)[:, None, None]  # The crown's shade.
    return colour * np.exp(random.uniform(0.05, 0.22) * fractal(random, height, width, 7, stretch=2.5))[..., None], mask


def bare_tree(random: Generator) -> Sprite:
    height_m = random.uniform(4, 9)
    return cut_out(*_wood(random, 512, 320, random.uniform(7, 24)), height_m * 0.62, height_m, Label.VEGETATION)


def tree(random: Generator) -> Sprite:
    colour, mask = _wood(random, 448, 352, random.uniform(7, 20))
    crown = int(random.integers(260, 390))
    leaves, covered = _foliage(random, crown, 352)
    colour[:crown] = np.where(covered[..., None], leaves, colour[:crown])
    mask[:crown] = np.maximum(mask[:crown], covered)
    height_m = random.uniform(6, 12)
    return cut_out(colour, mask, height_m * random.uniform(0.55, 0.85), height_m, Label.VEGETATION)


def bush(random: Generator) -> Sprite:
    colour, mask = _foliage(random, 160, 224)
    height_m = random.uniform(0.9, 2.4)
    return cut_out(colour[:115], mask[:115], height_m * random.uniform(1.4, 2.2), height_m, Label.VEGETATION)


def tuft(random: Generator, height_m: float) -> Sprite:
    """Long grass: thick at the foot, and single blades at the top."""
    height, width = 64, 192
    colour, mask = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.uint8)
    for x, tall in zip(random.normal(width / 2, width / 5, 420), random.beta(3, 2, 420) * height, strict=True):
        ends = (round(x), height), (round(x + random.normal(0, 0.2) * tall), round(height - tall))
        cv2.line(colour, *ends, np.multiply(pick(random, GRASSES), random.uniform(0.7, 1.2)).tolist())
        cv2.line(mask, *ends, 255)
    return cut_out(colour, mask, 1.4, height_m, Label.VEGETATION)
