"""Drawn faces of box-shaped things: lorries and houses."""

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.lab.simulation.furniture import BLACK, BLUE, DARK_STEEL, GREEN, RED, STEEL, WHITE, YELLOW, sign
from wayside.lab.simulation.sprites import Colour, Sprite, cut_out, fractal, letter, pick, word

LORRY_WIDTH_M, LORRY_LENGTH_M, LORRY_HEIGHT_M = 2.5, 10.0, 3.7
PX_PER_M = 60


def _px(*metres: float) -> tuple[int, ...]:
    return tuple(round(value * PX_PER_M) for value in metres)


def _weathered(random: Generator, colour: Array, mask: Array, label: Label) -> Sprite:
    height, width = mask.shape
    stained = colour * (1 + 0.025 * fractal(random, height, width, 50))[..., None]
    return cut_out(stained, mask, width / PX_PER_M, height / PX_PER_M, label)


def _lorry_face(random: Generator, width_m: float, paint: Colour) -> tuple[Array, Array]:
    colour = np.full((*_px(LORRY_HEIGHT_M, width_m), 3), paint, np.uint8)
    mask = np.zeros(colour.shape[:2], np.uint8)
    mask[: _px(3.3)[0]] = 255
    colour[_px(2.7)[0] :] = BLACK
    ink = pick(random, [RED, BLUE, BLACK, GREEN]) if sum(paint) > 400 else WHITE
    top = random.uniform(0.3, 1.2)
    letter(random, colour, (width_m * 9, top * PX_PER_M, width_m * 51, (top + 0.9) * PX_PER_M), ink, word(random))
    cv2.line(colour, _px(0, random.uniform(2, 2.5)), _px(width_m, 2.3), ink, int(random.integers(1, 14)), cv2.LINE_AA)
    cv2.rectangle(colour, (1, 1), _px(width_m - 0.03, 2.7), STEEL, 4)
    return colour, mask


def _mount_sign(random: Generator, face: Array) -> None:
    (size,) = _px(random.uniform(0.4, 1.1))
    plate = cv2.resize(sign(random).picture, (size, size), interpolation=cv2.INTER_AREA)
    left, top = random.integers(face.shape[1] - size), random.integers(_px(2.7)[0] - size)
    np.copyto(face[top : top + size, left : left + size], plate[..., :3], where=plate[..., 3:] > 200)


def lorry(random: Generator, *, with_signs: bool = False) -> tuple[Sprite, Sprite]:
    """Its rear and its side. Road works' lorries carry real signs, and others their speed limits."""
    paint = pick(random, [WHITE, WHITE, WHITE, STEEL, BLUE, RED, YELLOW, DARK_STEEL])
    rear, rear_mask = _lorry_face(random, LORRY_WIDTH_M, paint)
    for x in (0.9, 1.25, 1.6):
        cv2.line(rear, _px(x, 0), _px(x, 2.7), DARK_STEEL, 1)
    for x in (0.1, 1.85):
        cv2.rectangle(rear_mask, _px(x, 3.2), _px(x + 0.55, 3.7), 255, -1)
        cv2.rectangle(rear, _px(x, 2.85), _px(x + 0.5, 3.0), RED, -1)
    cv2.rectangle(rear, _px(1, 2.95), _px(1.5, 3.07), WHITE, -1)
    side, side_mask = _lorry_face(random, LORRY_LENGTH_M, paint)
    for x in (1.6, 2.8, 8.6):
        cv2.circle(side_mask, _px(x, 3.2), 30, 255, -1)
        cv2.circle(side, _px(x, 3.2), 30, (15, 15, 15), -1)
        cv2.circle(side, _px(x, 3.2), 15, STEEL, -1)
    for face in (rear, rear, side) if with_signs else ():
        _mount_sign(random, face)
    return _weathered(random, rear, rear_mask, Label.VEHICLE), _weathered(random, side * 0.8, side_mask, Label.VEHICLE)


def wall(random: Generator, width_m: float, height_m: float, paint: Colour) -> Sprite:
    colour = np.full((*_px(height_m, width_m), 3), paint, np.uint8)
    colour[: _px(0.7)[0]] = (50, 60, 110)
    for y in np.arange(1.4, height_m - 1.6, 2.7):
        for x in np.arange(random.uniform(0.6, 1.2), width_m - 1.5, random.uniform(1.9, 2.8)):
            cv2.rectangle(colour, _px(x, y), _px(x + 1, y + 1.3), pick(random, [(70, 55, 45)]), -1)
            cv2.rectangle(colour, _px(x, y), _px(x + 1, y + 1.3), WHITE, 4)
    return _weathered(random, colour, np.full(colour.shape[:2], 255), Label.BUILDING)
