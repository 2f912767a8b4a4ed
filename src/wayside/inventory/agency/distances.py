"""Reading distances along a road, in whatever unit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import nan
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.tables import as_number, narrowed
from wayside.inventory.agency.columns import FOOT_M, MILE_M

UNIT_NAMES = {1.0: "metres", 1000.0: "kilometres", MILE_M: "miles", FOOT_M: "feet"}
WRITTEN_UNITS = {"km": 1000.0, "pk": 1000.0, "pr": 1000.0, "k": 1000.0, "m": 1.0, "ft": FOOT_M}
WRITTEN_UNITS |= dict.fromkeys(("mi", "mp", "mile", "miles"), MILE_M)
DISTANCE = re.compile(
    r"(p\.?k|pr|km|k|mp|mile|ch|sta)?[.:]?(-?[\d.,]+(?:e[+-]?\d+)?)(?:(?:km)?\+([\d.,]+))?(km|m|mi|miles?|ft)?"
)
GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")
FARTHEST_M = 1e12
LENGTH_RATIO = 1.25  # How much an agency's distance may differ from the drawn line's.
FORMS = "Write it as 12.35 or 12+350."


def ungrouped(text: str) -> str:
    """Without the marks that can only group thousands: spaces, apostrophes, and one that another mark follows."""
    bare = re.sub(r"[\s'\u2019]", "", narrowed(text))
    found = re.search(r"([.,])\d{3}[.,+]", bare)
    return re.sub(rf"[{found[1]}](?=\d{{3}}(?!\d))", "", bare) if found else bare


def metres_of(text: str, unit: float) -> float:
    """From 12.35, 12,35, 12+350 or 12.35 km. NaN for what is none of these."""
    with suppress(ValueError):
        return round(unit * as_number(text), 2)
    if not (match := DISTANCE.fullmatch(ungrouped(text.lower()))):
        return nan
    before, number, plus, after = match.groups("")
    try:
        if not plus:
            return round(as_number(number) * WRITTEN_UNITS.get(after or before.replace(".", ""), unit), 2)
        # In feet, stations are 100 apart. What follows a milepost is a part of a mile.
        large, small = {FOOT_M: (100 * FOOT_M, FOOT_M), MILE_M: (MILE_M, MILE_M)}.get(unit, (1000, 1))
        is_sound = unit != MILE_M or as_number(plus) < 2
        return round(large * as_number(number) + small * as_number(plus), 2) if is_sound else nan
    except ValueError:
        return nan


def column_of_metres(texts: Sequence[str], unit: float, *, grouped: bool = False) -> Array:
    """If `grouped`, 12,032 is twelve thousand."""
    bare = (re.sub("[.,]", "", text, count=1) if GROUPED.match(text) else text for text in texts) if grouped else texts
    metres = np.array([metres_of(text, unit) if text else nan for text in bare], float)
    return np.where(abs(metres) < FARTHEST_M, metres, nan)


def may_be_grouped(texts: Sequence[str]) -> bool:
    """Whether the mark in a 12,032 among them is nowhere a decimal mark."""
    marks = {found[0][-4] for text in texts if (found := GROUPED.match(text))}
    if len(marks) != 1:
        return False
    decimal = re.compile(r"[{0}](\d\d?|\d{{4,}})(?!\d)|(\d{{4}}|^0)[{0}]".format(*marks))
    return not any(map(decimal.search, texts))


def tells_its_unit(text: str) -> bool:
    """As 12+350 and 12.35 km do. 12+35 may be a station in feet."""
    before, _, plus, after = match.groups("") if (match := DISTANCE.fullmatch(ungrouped(text.lower()))) else [""] * 4
    return bool(re.match(r"\d{3}", plus) or after or before.replace(".", "") in WRITTEN_UNITS)


def not_a_distance(text: str, place: str, path: Path) -> InputError:
    return InputError(path, f"{place}: {text!r} is not a kilometre", FORMS)


def unit_by_length(stated: Array, lengths_m: Array) -> float | None:
    """The unit in which these distances are about as long as those drawn."""
    known = np.isfinite(stated) & (stated != 0) & (lengths_m > 0)
    ratio = np.median(lengths_m[known] / np.abs(stated[known])) if known.any() else nan
    return next((unit for unit in UNIT_NAMES if 1 / LENGTH_RATIO < ratio / unit < LENGTH_RATIO), None)
