"""Drawn posts, poles and signs."""

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.lab.simulation.sprites import Sprite, cut_out, fractal, letter, pick, word

WHITE, BLACK, RED, YELLOW = (232.0, 234.0, 235.0), (28.0, 28.0, 30.0), (40.0, 35.0, 200.0), (30.0, 195.0, 235.0)
BLUE, GREEN, BROWN, ORANGE = (170.0, 85.0, 25.0), (70.0, 115.0, 20.0), (50.0, 65.0, 105.0), (35.0, 95.0, 230.0)
STEEL, DARK_STEEL = (150.0, 150.0, 148.0), (75.0, 72.0, 70.0)
POLE_PAINTS = [STEEL, STEEL, DARK_STEEL, WHITE, BLACK, (85, 65, 45), (55, 65, 35), (70, 85, 105), (185, 185, 180)]


def rounded(random: Generator, colour: Array, depth: float) -> Array:
    """Shades a flat colour like a weathered cylinder lit from one side."""
    height, width = colour.shape[:2]
    light = 1 + depth * (np.cos((np.linspace(-1, 1, width) - random.uniform(-0.8, 0.8)) * 1.4) - 0.7)
    return colour * (light * (1 + 0.03 * fractal(random, height, width, 12, stretch=3)))[..., None]


def pole(random: Generator, height_m: float, width_m: float) -> Sprite:
    height, width = 512, 24
    colour = np.full((height, width, 3), pick(random, POLE_PAINTS, 5), np.float32)
    for _ in range(random.integers(4)):  # Clamps, hatches and stickers.
        top = random.integers(height)
        colour[top : top + random.integers(2, 12)] = pick(random, [STEEL, WHITE, BLACK, DARK_STEEL])
    half_width = np.linspace(random.uniform(0.55, 1) if height_m > 5 else 1, 1, height)[:, None] * width / 2
    mask = np.clip(half_width - np.abs(np.arange(width) - (width - 1) / 2) + 0.5, 0, 1) * 255
    return cut_out(rounded(random, colour, random.uniform(0.2, 0.7)), mask, width_m, height_m, Label.POLE)


def sign(random: Generator) -> Sprite:
    """A round, triangular, diamond or octagonal plate."""
    size = 128
    colour, mask = np.zeros((size, size, 3), np.uint8), np.zeros((size, size), np.uint8)
    styles = [  # Corners, turn, rim, face, ink.
        (40, 0, RED, WHITE, BLACK),
        (40, 0, WHITE, BLUE, WHITE),
        (3, -90, RED, WHITE, BLACK),
        (3, 90, RED, WHITE, WHITE),
        (3, -90, BLACK, YELLOW, BLACK),
        (4, 0, BLACK, YELLOW, BLACK),
        (8, 22.5, WHITE, RED, WHITE),
        (40, 0, STEEL, STEEL, STEEL),  # Seen from behind.
    ]
    corners, turn, rim, face, ink = styles[random.integers(len(styles))]
    angles = np.radians(turn + np.arange(corners) * 360 / corners)
    outline = np.c_[np.cos(angles), np.sin(angles)]
    low, span = outline.min(0), np.ptp(outline, axis=0)
    colour[:] = rim
    for target, scale, paint in ((mask, 1, 255), (colour, 0.75 if rim == RED else 0.9, pick(random, [face]))):
        cv2.fillPoly(target, [((outline * scale - low) / span * (size - 1)).astype(np.int32)], paint, cv2.LINE_AA)
    (x, y), reach = -low / span * size, 20 if corners == 3 else 34
    letter(random, colour, (x - reach, y - reach, x + reach, y + reach), ink, str(random.integers(2, 10) * 10))
    side = random.uniform(0.65, 0.95)
    return cut_out(rounded(random, colour, 0.08), mask, side, side, Label.SIGN)


def board(random: Generator, width_m: float, height_m: float) -> Sprite:
    """A rectangular sign with lines of text and arrows."""
    width, height = 192, round(192 * height_m / width_m)
    face = pick(random, [BLUE, BLUE, GREEN, BROWN, YELLOW, WHITE, ORANGE, RED], 12)
    ink = BLACK if face[1] > 160 else WHITE
    colour = np.full((height, width, 3), face, np.uint8)
    cv2.rectangle(colour, (4, 4), (width - 5, height - 5), ink, int(random.integers(1, 4)))
    rows = np.linspace(10, height - 10, random.integers(2, 6))
    for top, step in zip(rows, np.diff(rows), strict=False):
        letter(random, colour, (50, top + step * 0.2, width - 14, top + step * 0.8), ink, word(random))
        cv2.arrowedLine(colour, (28, int(top + step * 0.8)), (28, int(top + step * 0.2)), ink, 4, tipLength=0.4)
    return cut_out(rounded(random, colour, 0.08), np.full((height, width), 255), width_m, height_m, Label.SIGN)


def signal(random: Generator) -> Sprite:
    """The head of a traffic light, at times on a backboard."""
    lenses, rim = int(random.choice([2, 3, 3, 3])), int(random.choice([4, 4, 16]))
    colour = np.full(
        (32 * lenses + 2 * rim, 32 + 2 * rim, 3), pick(random, [BLACK] * 4 + [DARK_STEEL, YELLOW]), np.uint8
    )
    if rim > 4:
        cv2.rectangle(colour, (0, 0), colour.shape[1::-1], pick(random, [WHITE, WHITE, YELLOW]), 9)
    lit = random.integers(lenses + 1)
    for at, light in enumerate([(60, 60, 255), (60, 200, 255), (190, 255, 60)][:: 1 if lenses == 3 else 2]):
        cv2.circle(colour, (rim + 16, rim + 16 + 32 * at), 12, light if at == lit else (48, 48, 48), cv2.FILLED)
    return cut_out(colour, np.full(colour.shape[:2], 255), colour.shape[1] / 110, len(colour) / 110, Label.SIGN)


def back(plate: Sprite) -> Sprite:
    opacity = plate.picture[..., 3]
    return cut_out(np.full((*opacity.shape, 3), STEEL), opacity, plate.width_m, plate.height_m, plate.label)


def guard_rail(random: Generator, length_m: float) -> Sprite:
    """A length of ribbed beam on one leg."""
    height, width = 48, 256
    ribs = 1 + 0.18 * np.cos(np.arange(height) / 1.5)[:, None] + 0.05 * fractal(random, height, width, 30)
    mask = np.zeros((height, width), np.uint8)
    mask[:19] = mask[:, 124:131] = 255
    colour = ribs[..., None] * pick(random, [STEEL, (175, 178, 178)], 4)
    colour[19:] *= 0.6
    return cut_out(colour, mask, length_m, 0.75, Label.BUILDING)
