"""A register's distances along the road: in one column or two, and in the unit that fits the route."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.inventory.agency.chainage import at_kilometres
from wayside.inventory.agency.columns import ALONG, FOOT_M, MILE_M, unit_in, unit_of, vague_column
from wayside.inventory.agency.distances import UNIT_NAMES, column_of_metres, may_be_grouped, tells_its_unit
from wayside.inventory.agency.drafts import Draft

WIDEST_M = 50  # An offset beyond this runs along the road, not across it.
LONGEST_KM_M = 3000  # Between two marks, where a road has been rebuilt.


class Reading(NamedTuple):
    role: str
    metres: Array
    note: str = ""


def read_distances(draft: Draft, roads: Sequence[str | None], *, is_needed: bool) -> Array:
    """NaN where there is none. It is not needed if the rows have coordinates."""
    sheet, roles = draft.sheet, draft.roles
    spare = vague_column("metres", draft.free("metres"))
    if not spare and (offset := vague_column("offset", draft.free("metres"))):
        spare = offset if (column_of_metres(sheet.column(offset), 1) > WIDEST_M).any() else None
    if spare and ("km" in roles or (is_needed and not ALONG.keys() & roles.keys() and unit_of(spare) == 1)):
        roles["metres"] = spare
    if {"km", "metres"} <= roles.keys() and (both := _in_two_columns(draft, is_spare=bool(spare))) is not None:
        return both
    found = np.full(len(roads), np.nan)
    for role in sorted(
        (role for role in ("metres", "km", "miles") if role in roles), key=lambda role: role not in draft.named
    ):
        if np.isfinite(found).any() and not (role in draft.named or unit_of(roles[role])):
            del roles[role]
            continue
        name = roles.pop(role)
        texts = sheet.column(name)
        if not (is_needed or role in draft.named or unit_of(name) or any(re.search(r"\d", text) for text in texts)):
            continue
        if chosen := _chosen(_readings(texts, role, name, draft.named), draft, name, roads, is_needed):
            roles[chosen.role] = name
            draft.notes += [f"“{draft.sheet.title(name)}” {chosen.note}."] if chosen.note else []
            draft.blame(texts, np.isnan(chosen.metres) & np.isnan(found), "is not a kilometre")
            found = np.where(np.isnan(found), chosen.metres, found)
    known = found[np.isfinite(found)]
    if is_needed and "km" in roles and len({*known}) < len(known) / 2 and not (known % 1000).any():
        draft.notes.append("Every kilometre is whole. If a column holds the metres beyond it, name that as metres.")
    return found


def _in_two_columns(draft: Draft, *, is_spare: bool) -> Array | None:
    """Whole kilometres, and the metres beyond them. None if each column is a whole distance."""
    km_texts, texts = (draft.sheet.column(draft.roles[role]) for role in ("km", "metres"))
    km, metres = column_of_metres(km_texts, unit_in("km", draft.roles["km"])), column_of_metres(texts, 1)
    grouped = column_of_metres(texts, 1, grouped=True) if may_be_grouped(texts) else metres
    both = np.isfinite(km + metres)
    beyond = (grouped - km)[both & (km > 0)]
    is_whole = len(beyond) > 0 and ((beyond > -500) & (beyond < 1000)).mean() > 0.9 and grouped[both].max() >= 1000
    metres = grouped if abs(grouped[both]).max(initial=0) < LONGEST_KM_M else metres
    if is_whole or not both.any() or ((km[both] % 1000 == 0) & (abs(metres[both]) < LONGEST_KM_M)).mean() < 0.7:
        if is_spare and not is_whole:
            del draft.roles["metres"]  # It may be a length.
        return None
    draft.notes.append(
        "“{}” is added to “{}”.".format(*(draft.sheet.title(draft.roles[role]) for role in ("metres", "km")))
    )
    draft.blame(km_texts, np.isnan(km), "is not a kilometre")
    draft.blame(texts, np.isnan(metres), "is not a number of metres")
    return km + np.where([bool(text) for text in texts] & (km % 1000 == 0), metres, 0)


def _readings(texts: list[str], role: str, name: str, named: Mapping[str, str]) -> list[Reading]:
    """What the column may mean, the likeliest first."""

    def small(role: str, unit: float, note: str) -> list[Reading]:
        plain = [Reading(role, column_of_metres(texts, unit), note)]
        if not may_be_grouped(texts):
            return plain
        said = f"is read as {UNIT_NAMES[unit]}, with thousands separators"
        both = [Reading(role, column_of_metres(texts, unit, grouped=True), said), *plain]
        return both[::-1] if "chain" in name and not any("," in text for text in texts) else both  # English has 12,032.

    if role in named or unit_of(name) or all(tells_its_unit(text) for text in texts if re.search(r"\d", text)):
        unit = unit_in(role, name)
        note = f"is read as {UNIT_NAMES[unit]}" * (unit in (MILE_M, FOOT_M))
        return small(role, unit, note) if unit <= 1 else [Reading(role, column_of_metres(texts, unit), note)]
    if any(re.search(r"\+\s*\d\d?(?!\d)", text) for text in texts) and not any(map(tells_its_unit, texts)):
        return []
    in_km = Reading("km", column_of_metres(texts, 1000), "is read as kilometres")
    return [
        in_km,
        *small("metres", 1, "is read as metres"),
        Reading("miles", column_of_metres(texts, MILE_M), "is read as miles"),
    ]


def _chosen(
    readings: list[Reading], draft: Draft, name: str, roads: Sequence[str | None], is_needed: bool
) -> Reading | None:
    if readings and all(each.role == readings[0].role for each in readings) and (len(readings) < 2 or not draft.route):
        draft.wants_route |= len(readings) > 1
        return readings[0]
    draft.wants_route = True
    counts = [(at_kilometres(draft.route, roads, each.metres)[0] >= 0).sum() for each in readings]
    fitting = [each for each, count in zip(readings, counts, strict=True) if count >= 0.9 * max(counts)]
    if readings and readings[0].role == readings[-1].role:
        return fitting[0]
    if any(counts) or (readings and is_needed and not draft.route):  # Without a route, it is read again or refused.
        values = fitting[0].metres[np.isfinite(fitting[0].metres)]
        if len(fitting) == 1 or fitting[0].role != "km" or ((values % 1000).any() and not name.startswith("meas")):
            return fitting[0]
        if not draft.route:
            return fitting[int(values.max(initial=0) >= 1e6)]
    if is_needed and (draft.route or not readings):
        title = draft.sheet.title(name)
        remedy = f"Name its columns, as with --column metres={title!r}, km= or miles=. For feet, end the title in (ft)."
        raise InputError(draft.path, f"does not tell the unit of “{title}”, and neither does the route", remedy)
    draft.notes.append(f"“{draft.sheet.title(name)}” is not used, since its unit is not known.")
    return None
