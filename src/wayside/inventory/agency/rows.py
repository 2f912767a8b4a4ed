"""The rows of one of a register's sheets, as they are understood."""

import re
from collections import Counter
from math import isnan

import numpy as np

from wayside.inventory.agency.along import read_distances
from wayside.inventory.agency.columns import vague_column
from wayside.inventory.agency.drafts import Draft
from wayside.inventory.agency.kinds import (
    OF_SIGNS,
    OF_SUPPORTS,
    Meaning,
    is_sign_legend,
    is_support_type,
    meanings,
    side_of,
)
from wayside.inventory.agency.layers import KML
from wayside.inventory.agency.places import read_places
from wayside.inventory.agency.records import RegisterRow

DITTOS = {'"', "''", '-"-', "\u3003", "\u201d", "\u201e", "idem", "ídem", "ditto", "dito", "dto."}
LIKE_AN_ID = re.compile(r"(?!wayside ).*(\b(id|no|nr|num|number|code|ref|codigo)\b|nummer).*|name|nombre|nom|label")
MOST_WORDS = 5


def read_rows(draft: Draft) -> list[RegisterRow]:
    shifted = _shifted(draft)
    places = read_places(draft).round(8)
    has_places = bool(np.isfinite(places).any())
    names = _ids(draft, has_places)
    roads = [road or None for road in _words(draft, draft.roles.get("road"))]
    metres = read_distances(draft, roads, is_needed=not has_places).round(2)
    sides = _words(draft, draft.roles.get("side"))
    side_by_text = {text: side_of(text) for text in set(sides)}
    if unknown := sorted(text for text, side in side_by_text.items() if text and not side):
        draft.notes.append(f"These sides are not known, and match either: {_some(unknown)}.")
    places[shifted], metres[shifted] = np.nan, np.nan
    lons, lats, along = ([None if isnan(value) else value for value in each.tolist()] for each in (*places.T, metres))
    return [
        RegisterRow(name, meaning.kind, lat, lon, road, at, side_by_text[side], meaning.is_other, meaning.type)
        for name, meaning, lat, lon, road, at, side in zip(
            names, _kinds(draft), lats, lons, roads, along, sides, strict=True
        )
    ]


def _shifted(draft: Draft) -> list[int]:
    """A decimal comma without quotes makes two cells of one number, whose whole part would pass for a place."""
    sheet, width = draft.sheet, len(draft.sheet.names)
    columns = [sheet.index(name) for role, name in draft.roles.items() if role in ("x", "y", "km", "miles")]
    for at, cells in enumerate(sheet.cells):
        if any(cells[width:]) and any(re.fullmatch(r"-?\d+,\d+", ",".join(cells[each : each + 2])) for each in columns):
            draft.faults[at] = "it has more cells than the header, as decimal commas without quotes make"
    return list(draft.faults)


def _words(draft: Draft, name: str | None) -> list[str]:
    """A ditto mark stands for the cell above it."""
    texts = draft.sheet.column(name)
    if not (dittos := {text for text in set(texts) if text.lower() in DITTOS}):
        return texts
    for at in range(1, len(texts)):
        texts[at] = texts[at - 1] if texts[at] in dittos else texts[at]
    return texts


def _ids(draft: Draft, has_places: bool) -> list[str]:
    """Without a column of a usual name, one that is called like an id will do, if no two of its cells are alike."""
    sheet, roles = draft.sheet, draft.roles
    if "id" in roles and "id" not in draft.named and roles["id"] not in sheet.filled():
        del roles["id"]
    is_telling = len(sheet.cells) > 1 or draft.path.suffix.lower() in KML
    if "id" not in roles and "id" not in draft.named and is_telling:
        road = (
            [roles["road"]]
            if has_places and "road" not in draft.named and roles.get("road") in ("name", "nombre")
            else []
        )
        for name in filter(LIKE_AN_ID.fullmatch, draft.free("id") + road):
            if len(set(sheet.column(name)) - {""}) == len(sheet.cells):
                roles["id"] = roles.pop("road") if name in road else name
                break
    ids = sheet.column(roles.get("id"))
    if all(re.fullmatch(r"\d+\.0|", each) for each in ids):  # Integers that went through a floating-point column.
        return [each.removesuffix(".0") for each in ids]
    return ids


def _kinds(draft: Draft) -> list[Meaning]:
    """In a register of signs, the legend tells the kind, and the support only where there is no legend."""
    legend_column = _find_legend_column(draft)
    if not legend_column:
        return _read_kind_column(draft)
    legends = _words(draft, legend_column)
    supports = [Meaning()] * len(legends) if all(legends) else _read_kind_column(draft)
    draft.roles["kind"] = legend_column
    known, _ = meanings(legends, legend_column)
    return [known[legend] if legend else support for legend, support in zip(legends, supports, strict=True)]


def _find_legend_column(draft: Draft) -> str | None:
    """Return a column that names a sign in most rows, if the kind's column describes supports or there is none."""
    sheet, kind_column = draft.sheet, draft.roles.get("kind")
    if "kind" in draft.named:
        return None
    if kind_column and not re.search(OF_SUPPORTS, kind_column):
        texts = set(sheet.column(kind_column))
        known, _ = meanings(list(texts), kind_column)
        if not any(is_support_type(text) and known[text] == Meaning() for text in texts):
            return None
    for name in sheet.filled():
        if name not in draft.roles.values() and re.search(OF_SIGNS, name):
            counts = Counter(sheet.column(name))
            if sum(count for text, count in counts.items() if is_sign_legend(text)) > len(sheet.cells) / 2:
                return name
    return None


def _read_kind_column(draft: Draft) -> list[Meaning]:
    name = draft.roles.get("kind") or vague_column("kind", draft.free("kind"))
    texts = _words(draft, name)
    known, unknown = meanings(texts, name or "")
    if name and "kind" not in draft.roles:
        strange = {*unknown, ""}
        if sum(text in strange for text in texts) > len(texts) / 2:
            return [Meaning()] * len(texts)
        draft.roles["kind"] = name
    if others := [text for text, meaning in known.items() if meaning.is_other]:
        draft.notes.append(f"These are set aside as other kinds: {_some(others)}.")
    if unknown := [text for text in unknown if not known[text].is_other]:
        draft.notes.append(f"These kinds are not known, and match any asset: {_some(unknown)}.")
    return [known[text] for text in texts]


def _some(texts: list[str]) -> str:
    more = f" and {len(texts) - MOST_WORDS:,} more" * (len(texts) > MOST_WORDS)
    return ", ".join(repr(text[:40]) for text in texts[:MOST_WORDS]) + more
