"""The kilometres that a route's file states, in columns or as M values, and their unit."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array, path_lengths
from wayside.core.geodesy import in_space
from wayside.inventory.agency.columns import unit_in, unit_of
from wayside.inventory.agency.distances import (
    UNIT_NAMES,
    column_of_metres,
    may_be_grouped,
    not_a_distance,
    tells_its_unit,
    unit_by_length,
)
from wayside.inventory.agency.drafts import Sheet
from wayside.inventory.agency.records import Account

MEASURE_EVERY_M = 50
NO_MEASURE = -1e38  # A Shapefile's lies below this.


def known_marks(marks: Array | list[tuple[float, ...]]) -> Array:
    rows = np.reshape(marks, (-1, 3))
    return rows[np.isfinite(rows[:, 2])]


def metres_along(part: Array) -> Array:
    return path_lengths(in_space(part[:, 1::-1]))


def stated_metres(
    sheet: Sheet, roles: Mapping[str, str], named: Mapping[str, str], drawn: Array, account: Account
) -> dict[str, Array]:
    """What the columns of these roles hold. What is `drawn`, the lines' lengths or the points, can tell its unit."""
    used = (drawn > 0 if drawn.ndim == 1 else np.isfinite(drawn[:, 0])).tolist()
    texts = {role: [text * use for text, use in zip(sheet.column(roles[role]), used, strict=True)] for role in roles}
    if not (every := [text for column in texts.values() for text in column if text]):
        return {}
    role, name = next(iter(roles.items()))
    units, grouped = {each: unit_in(each, own) for each, own in roles.items()}, may_be_grouped(every)
    if (unit_of(name) or 0) < 1000 and not all(map(tells_its_unit, every)):
        if unit := _unit_as_drawn([column_of_metres(each, 1000) / 1000 for each in texts.values()], drawn):
            units, grouped = dict.fromkeys(roles, unit), False
        elif role not in named and not unit_of(name):
            if any(text[0].isdigit() for text in every):
                account.notes.append(f"“{sheet.title(name)}” is not used, since its unit is not known.")
            return {}
    if units[role] != 1000:
        account.notes.append(f"“{sheet.title(name)}” is read as {UNIT_NAMES[units[role]]}.")
    found = {each: column_of_metres(texts[each], unit, grouped=grouped and unit <= 1) for each, unit in units.items()}
    for each, metres in found.items():
        if unread := [at for at in np.flatnonzero(np.isnan(metres)) if texts[each][at]]:
            raise not_a_distance(texts[each][unread[0]], sheet.places[unread[0]], account.path)
        account.titles[each] = sheet.title(roles[each])
    return found


def _unit_as_drawn(values: list[Array], drawn: Array) -> float | None:
    if drawn.ndim == 1:
        return unit_by_length(values[-1] - values[0], drawn)
    if (known := np.isfinite(values[0])).sum() < 2:
        return None
    away, nearest = KDTree(points := in_space(drawn[known, ::-1])).query(points, [2])
    return unit_by_length(values[0][known] - values[0][known][nearest[:, 0]], away[:, 0])


def unit_of_measures(parts: list[Array], account: Account) -> float | None:
    """A file does not say it, but the lines' lengths do."""
    spans = [
        (np.ptp(part[known, 2]), np.ptp(metres_along(part)[known]))
        for part in parts
        if (known := part[:, 2] > NO_MEASURE).any()
    ]
    if not any(stated for stated, _ in spans):
        return None
    if not (unit := unit_by_length(*np.transpose(spans))):
        account.notes.append("Its M values are not used: in no unit do they fit the lines' lengths.")
    return unit


def measured_marks(part: Array, unit: float | None) -> Array:
    if not unit or len(known := part[part[:, 2] > NO_MEASURE]) < 2 or not np.ptp(known[:, 2]):
        return known_marks([])
    _, kept = np.unique(metres_along(known) // MEASURE_EVERY_M, return_index=True)
    return known[np.union1d(kept, [len(known) - 1])][:, [1, 0, 2]] * (1, 1, unit)
