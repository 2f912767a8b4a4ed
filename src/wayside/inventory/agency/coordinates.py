"""A register's coordinates: as numbers, as degrees and minutes, or both in one cell."""

import re
from contextlib import suppress
from math import nan

import numpy as np
import shapely

from wayside.core.arrays import Array
from wayside.core.tables import as_number, narrowed
from wayside.inventory.agency.distances import GROUPED, may_be_grouped, ungrouped

NUMBER = r"\d+(?:[.,]\d+)?"
MARKS = r"""[\s°º˚'"`:\u00b4\u2018\u2019\u201c\u201d\u2032\u2033-]"""
HEMISPHERES = {
    "NORTH": "N",
    "SOUTH": "S",
    "EAST": "E",
    "WEST": "W",
    "NORTE": "N",
    "SUR": "S",
    "ESTE": "E",
    "OESTE": "W",
}
HEMISPHERES |= {"NORD": "N", "SUD": "S", "EST": "E", "OUEST": "W", "OST": "E", "OVEST": "W"}
ANGLE = re.compile(rf"([NSEWO]?) ?([+-]?)({NUMBER})(?:{MARKS}+({NUMBER}))?(?:{MARKS}+({NUMBER}))?{MARKS}*([NSEWO]?)")
WKT = re.compile(r"(?is)(?:SRID=(\d+);)?\s*((?:MULTI)?(?:POINT|LINESTRING|POLYGON)\b.*)")


def numbers(texts: list[str], axis: str, *, in_degrees: bool, o_is_west: bool = True) -> Array:
    """Of the axis x or y. NaN for what cannot be read."""
    if not in_degrees and may_be_grouped(texts):  # No grid has a road within a kilometre of its origin.
        texts = [re.sub("[.,]", "", text) if GROUPED.match(text) else text for text in texts]

    def number(text: str) -> float:
        with suppress(ValueError):
            return as_number(text)
        text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", narrowed(text))  # As accounts write a minus.
        if in_degrees and (angle := _angle(text, axis, o_is_west)) is not None:
            return angle
        with suppress(ValueError):
            return as_number(ungrouped(re.sub(rf"(?i)\s*m?\s*{'E' if axis == 'x' else 'N'}?$", "", text)))
        return nan

    return np.array([number(text) if text else nan for text in texts], float)


def _angle(text: str, axis: str, o_is_west: bool) -> float | None:
    """From `8.5 W`, `W 8 30.0`, `8°30'00"W`, `8d30m00s W` or `0083000W`. None if it has no such form."""
    text = re.sub(r"(?i)(\d)\s*[dg]\s*([\d.,]+)\s*m(?:\s*([\d.,]+)\s*s)?", r"\1 \2 \3 ", text[:60]).upper()
    text = re.sub(
        "[A-Z]{3,}", lambda word: HEMISPHERES.get(word[0], word[0]), re.sub(r"DEG\w*|MIN\w*|SEC\w*", " ", text)
    )
    if not (match := ANGLE.fullmatch(text.strip())):
        return None
    before, sign, *parts, after = match.groups("")
    letter, digits = before + after, 3 if axis == "x" else 2
    if (
        letter
        and not parts[1]
        and (packed := re.fullmatch(rf"(\d{{{digits}}})(\d\d(?=\d\d))?(\d\d(?:[.,]\d+)?)", parts[0]))
    ):
        parts = list(packed.groups(""))
    values = [as_number(part) for part in parts if part]
    if values[0] > 360:
        return None
    if letter not in (("", "E", "W", "O") if axis == "x" else ("", "N", "S")) or (sign == "-" and letter in ("N", "E")):
        return nan
    if any(value > 60 for value in values[1:]) or any(value % 1 for value in values[:-1]):
        return nan
    degrees = sum(value / 60**power for power, value in enumerate(values))
    return -degrees if sign == "-" or letter in ("S", "W") or (letter == "O" and o_is_west) else degrees


def from_wkt(texts: list[str]) -> tuple[Array, str | None] | None:
    """Geometries, and the system that they state. None if no cell is well-known text."""
    matches = [WKT.fullmatch(text) for text in texts]
    if not any(matches):
        return None
    with np.errstate(all="ignore"):
        shapes = shapely.from_wkt([match and match[2] for match in matches], on_invalid="ignore")
    return shapes, next((f"EPSG:{match[1]}" for match in matches if match and match[1] and int(match[1])), None)


def halves(text: str, *, x_first: bool) -> tuple[str, str]:
    """The x and y of a cell that holds both, or empty texts."""
    bare = text.strip("()[] ")
    for between in (r"\s*[;/]\s*", r",\s+", ",", r"(?<=[NSEW])\s+(?=\d)|\s+(?=[NSEW] ?\d)", r"\s+"):
        if len(parts := re.split(between, bare)) == 2 and all(re.search(r"\d[\d\W]{2}", part) for part in parts):
            x_first = bool(re.search("[NS]", parts[1])) or (x_first and not re.search("[NS]", parts[0]))
            return (parts[0], parts[1]) if x_first else (parts[1], parts[0])
    return "", ""


def has_x_first(name: str, *, in_degrees: bool) -> bool:
    """Unless the column's name says otherwise, a pair of degrees has the latitude first."""
    return bool(re.match("lon|lng|x", name)) or not in_degrees
