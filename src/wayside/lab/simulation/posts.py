"""Drawn delineator posts: common designs, endless variants to train on, and a family kept out of training."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.lab.simulation.furniture import (
    BLACK,
    BLUE,
    BROWN,
    DARK_STEEL,
    GREEN,
    ORANGE,
    RED,
    STEEL,
    WHITE,
    YELLOW,
    rounded,
)
from wayside.lab.simulation.sprites import Colour, Sprite, cut_out, pick

# Over a post's picture: from its top to its foot, and from -1 to 1 across it.
DOWN, ACROSS = np.mgrid[0:1:160j, -0.95:0.95:20j]
WHOLE = np.ones_like(DOWN, bool)


@dataclass(frozen=True)
class PostDesign:
    body: Colour
    marks: tuple[tuple[Colour, Array], ...]  # Paint, and where it goes.
    outline: Array
    width_m: float = 0.13
    height_m: float = 1.05


def _band(top: float, bottom: float, share: float = 1, slant: float | Array = 0) -> Array:
    down = DOWN + slant * ACROSS
    return (top <= down) & (down < bottom) & (np.abs(ACROSS) < share)


COMMON = (
    PostDesign(WHITE, ((BLACK, _band(0.14, 0.38)), (WHITE, _band(0.18, 0.34, 0.4))), WHOLE),
    PostDesign(WHITE, ((BLACK, _band(0.12, 0.36)), (YELLOW, _band(0.16, 0.32, 0.5))), WHOLE),
    PostDesign(WHITE, ((RED, _band(0.12, 0.28)),), WHOLE),
    PostDesign(WHITE, ((BLACK, _band(0, 0.26)), (RED, _band(0.06, 0.2, 0.5))), WHOLE),
    PostDesign(RED, ((WHITE, _band(0.1, 0.25) | _band(0.4, 0.55)),), WHOLE),
    PostDesign(YELLOW, ((BLACK, _band(0.1, 0.22) | _band(0.36, 0.48)),), WHOLE),
    PostDesign(DARK_STEEL, ((WHITE, _band(0.08, 0.16)),), WHOLE),
)


def common_design(random: Generator) -> PostDesign:
    return COMMON[random.integers(len(COMMON))]


def _paints(random: Generator) -> tuple[Colour, Colour]:
    """A body, and a colour that shows on it."""
    body = pick(random, [WHITE] * 7 + [YELLOW, ORANGE, RED, GREEN, BLUE, STEEL, DARK_STEEL, BLACK, BROWN])
    return body, pick(random, [BLACK, BLACK, RED, BLUE] if body[1] > 140 else [WHITE, WHITE, YELLOW])


def varied_design(random: Generator) -> PostDesign:
    """Level or slanting bands, oblong reflectors, and a flat, cut or round top, or a plate on a stake."""
    if random.random() < 0.25:
        return common_design(random)
    body, paint = _paints(random)
    top, length, slant = random.uniform(0, 0.2), random.uniform(0.07, 0.28), random.choice([0, 0, -0.04, 0.04])
    starts = top + np.arange(random.choice([1, 1, 2, 3])) * length * random.uniform(1.5, 2.2)
    bands = np.any([_band(start, start + length, slant=slant) for start in starts], axis=0)
    reflector = _band(top + 0.2 * length, top + 0.8 * length, random.choice([0, 0.4, 0.6]))
    outlines = (
        WHOLE,
        WHOLE,
        DOWN > 0.03 * (1 + ACROSS),
        DOWN > 0.06 * ACROSS**2,
        (DOWN < 0.22) | (np.abs(ACROSS) < 0.55),
    )
    marks = (paint, bands), (pick(random, [WHITE, YELLOW, RED, ORANGE]), reflector)
    return PostDesign(body, marks, outlines[random.integers(len(outlines))], *random.uniform((0.08, 0.8), (0.19, 1.4)))


def beacon(random: Generator) -> PostDesign:
    """The striped panel of road works, at times with a lamp on it."""
    pitch, slant, lamp = random.uniform(0.2, 0.36), random.choice([-0.08, 0, 0.08]), random.choice([0, 0.18])
    stripes = (DOWN + slant * ACROSS) % pitch < pitch / 2
    lens = np.hypot(DOWN / 0.08 - 1, ACROSS / 0.7) < 1
    outline = np.where(lamp > DOWN, lens | (np.abs(ACROSS) < 0.2), (DOWN < 0.88) | (np.abs(ACROSS) < 0.3))
    marks = (pick(random, [RED, RED, ORANGE]), stripes), (YELLOW, lamp > DOWN), (BLACK, DOWN >= 0.88)
    return PostDesign(WHITE, marks, outline, random.uniform(0.2, 0.3), 1.15 + lamp)


def bollard(random: Generator) -> PostDesign:
    """Of steel, iron or concrete, with a dome or a ball on top, and at times a collar."""
    body, ball = pick(random, [STEEL, STEEL, DARK_STEEL, BLACK, BLACK, BROWN, (165, 172, 175)]), random.random() < 0.4
    outline = (DOWN > 0.14) | (np.hypot(DOWN / 0.065 - 1, ACROSS) < 1) | (np.abs(ACROSS) < 0.4) if ball else WHOLE
    outline = outline & (DOWN > 0.06 * ACROSS**2) & (np.abs(ACROSS) < random.uniform(0.65, 1) + 0.4 * DOWN)
    collar = _band(top := random.uniform(0.08, 0.2), top + random.choice([0, 0.02, 0.05]))
    marks = ((pick(random, [WHITE, STEEL, RED, YELLOW]), collar),)
    return PostDesign(body, marks, outline, *random.uniform((0.09, 0.7), (0.26, 1.1)))


def untrained_design(random: Generator) -> PostDesign:
    """Patterns and outlines that training never draws, so that the segmenter is tested on designs new to it."""
    body, paint = _paints(random)
    patterns = (
        ((DOWN + 0.07 * np.abs(ACROSS)) % 0.2 < 0.1) & (DOWN < 0.6),  # Chevrons.
        ((DOWN % 0.16 < 0.08) == (ACROSS > 0)) & (DOWN < 0.48),  # Chequers.
        (np.hypot((DOWN % 0.15 - 0.075) * 16, ACROSS) < 0.8) & (DOWN > 0.075) & (DOWN < 0.45),  # Discs.
        (np.abs(ACROSS) < 0.35) & (DOWN > 0.08) & (DOWN < 0.75),  # A stripe down the middle.
    )
    outlines = (
        0.1 * np.abs(ACROSS) < DOWN,
        np.abs(ACROSS) < 0.65 + 0.4 * DOWN,
        np.abs(ACROSS) < 0.7 + np.abs(DOWN - 0.5),
    )
    marks = ((paint, patterns[random.integers(len(patterns))]),)
    return PostDesign(
        body, marks, outlines[random.integers(len(outlines))], *random.uniform((0.11, 0.95), (0.16, 1.25))
    )


def post(random: Generator, design: PostDesign) -> Sprite:
    colour = np.full((*DOWN.shape, 3), pick(random, [design.body], 5), np.float32)
    for paint, where in design.marks:
        colour[where] = paint
    height_m = design.height_m + random.uniform(-0.05, 0.05)
    return cut_out(rounded(random, colour, 0.25), design.outline * 255, design.width_m, height_m, Label.POLE)


def stump(random: Generator, whole: Sprite, share: float) -> Sprite:
    """The lower `share` of a post, with a ragged edge."""
    picture = whole.picture[-round(share * len(whole.picture)) :].copy()
    picture[np.arange(len(picture))[:, None] < random.uniform(0, 6, picture.shape[1])] = 0
    return Sprite(picture, whole.width_m, whole.height_m * share, whole.label)
