"""Tables of what is marked in pictures: boxes round posts and signs, points on the scenery, and upright things."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import cv2
import msgspec
import numpy as np

from wayside.core.arrays import Array, Image, Mask
from wayside.core.errors import InputError
from wayside.core.labels import Label
from wayside.core.tables import find_table, read_text

BOXES = "boxes.csv"
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
# Upright things that pass for a post or a pole, and the class of each. None stands for that of the scenery there.
NOT_ASSETS = {"trunk": Label.VEGETATION, "fence_post": Label.BUILDING, "edge": Label.BUILDING, "scenery": None}


class BoxLabel(StrEnum):
    SCENERY = "scenery"  # It passes for a sign, like an advertisement or a window.
    VEHICLE = "vehicle"
    RIDER = "rider"  # With the bicycle.
    PERSON = "person"
    POST = "post"
    SIGN = "sign"


@dataclass(frozen=True)
class Box:
    """Without a `label`, it is a sign if it has a name, and else a post."""

    image: str
    x0: float
    y0: float
    x1: float
    y1: float
    sign: str = ""
    label: BoxLabel | None = None

    @property
    def content(self) -> BoxLabel:
        return self.label or (BoxLabel.SIGN if self.sign else BoxLabel.POST)

    @property
    def corners(self) -> Array:
        return np.array([self.x0, self.y0, self.x1, self.y1])


@dataclass(frozen=True)
class Point:
    image: str
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Upright:
    """A shaft's axis and width, in pixels. `thing` is a type of asset, or what it is instead."""

    image: str
    thing: str
    foot_x: float
    foot_y: float
    top_x: float
    top_y: float
    width: float

    @property
    def corners(self) -> Array:
        left, right = sorted((self.foot_x, self.top_x))
        return np.array([left - self.width / 2, self.top_y, right + self.width / 2, self.foot_y])

    def mask(self, shape: tuple[int, ...], margin: float = 0) -> Mask:
        y, x = np.ogrid[: shape[0], : shape[1]]
        middle = self.top_x + (self.foot_x - self.top_x) * (y - self.top_y) / (self.foot_y - self.top_y)
        return (np.abs(x - middle) <= self.width / 2 + margin) & (self.top_y <= y) & (y <= self.foot_y)


def read_marks[Mark: (Box, Point, Upright)](path: Path | None, kind: type[Mark]) -> dict[str, list[Mark]]:
    """By picture."""
    marks: dict[str, list[Mark]] = defaultdict(list)
    if path is None:
        return marks
    table = find_table(read_text(path), lambda names: "image" in names, path)
    if not table or not table.rows:
        raise InputError(path, "has no rows under a column called image", "Give a table with a row for each mark.")
    for number, cells in table.rows:
        row = {name.replace(" ", "_"): cell for name, cell in zip(table.names, cells, strict=False) if cell}
        try:
            mark = msgspec.convert(row, kind, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(path, f"line {number} cannot be used ({error})", "Correct that line.") from error
        marks[mark.image].append(mark)
    return marks


def list_images(directory: Path) -> list[Path]:
    if not (paths := sorted(path for path in directory.glob("images/*") if path.suffix.lower() in IMAGE_SUFFIXES)):
        raise InputError(directory, "has no pictures in images/", "Give a folder with images/ in it.")
    return paths


def read_picture(path: Path) -> Image:
    try:
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError, cv2.error:
        picture = None
    if picture is None:
        raise InputError(path, "cannot be read as a picture", "Put it there, or take its rows out of the table.")
    return picture
