"""The lines and kilometre marks in a route's files."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.geodesy import in_space
from wayside.inventory.agency.columns import ALONG, roles_in
from wayside.inventory.agency.distances import metres_of
from wayside.inventory.agency.drafts import Sheet
from wayside.inventory.agency.marks import known_marks, measured_marks, metres_along, stated_metres, unit_of_measures
from wayside.inventory.agency.records import Account
from wayside.inventory.agency.sheets import GIS, read_sheets
from wayside.inventory.agency.systems import lon_lat, wrong_system

ROLES = ("road", "km", "metres", "miles", "from_km", "to_km", "section")
ENDS = {"from_km": 0, "to_km": -1}
A_MARK = re.compile(r"(?i)(p\.?k|km|mp)\b|\d+\+\d{3}$")  # As its name, which is all that a placemark may have.
LONGEST_STEP_M, SPIKE_M, SPIKE_SHARE = 200_000, 5000, 0.05


class Feature(NamedTuple):
    road: str
    section: str
    lines: list[Array]  # Each (N, 2) longitudes and latitudes. A point has none.
    marks: Array  # (N, 3) latitudes, longitudes and chainage: a point's, or those of a line's ends.
    measures: Array  # The same, from M values.
    path: Path


def read_features(account: Account, crs: str | None, named: Mapping[str, str]) -> Iterator[Feature]:
    if (path := account.path).suffix.lower() not in GIS:
        raise InputError(path, "is not a GIS file", f"Give one of {', '.join(GIS)}.")
    for sheet in read_sheets(path, bool):
        if sheet.geometries is not None:
            yield from _features(sheet, _parts(sheet, sheet.crs or crs, account), named, account)


def _features(sheet: Sheet, parts: list[list[Array]], named: Mapping[str, str], account: Account) -> Iterator[Feature]:
    roles = roles_in(sheet.filled(), named, ROLES)
    account.titles.update({role: sheet.title(roles[role]) for role in ("road", "section") if role in roles})
    roads, sections = (sheet.column(roles.get(role)) for role in ("road", "section"))
    lengths = np.array([sum(metres_along(part)[-1] for part in own if len(part) > 1) for own in parts])
    points = np.reshape([own[0][0, :2] if own and len(own[0]) == 1 else (np.nan, np.nan) for own in parts], (-1, 2))
    ends = stated_metres(sheet, {role: roles[role] for role in ENDS if role in roles}, named, lengths, account)
    marks = stated_metres(
        sheet, dict([(role, roles[role]) for role in ALONG if role in roles][:1]), named, points, account
    )
    unit = unit_of_measures([part for own in parts for part in own if len(part) > 1], account)
    for at, (own, road) in enumerate(zip(parts, roads, strict=True)):
        if lengths[at]:
            stated = known_marks(
                [(*own[end][end, 1::-1], ends[role][at]) for role, end in ENDS.items() if role in ends]
            )
            measures = np.concatenate([measured_marks(part, unit) for part in own])
            yield Feature(road, sections[at], [part[:, :2] for part in own], stated, measures, account.path)
        elif own:
            metres = next(
                (each[at] for each in marks.values()), metres_of(road, 1000) if A_MARK.match(road) else np.nan
            )
            yield Feature(road, "", [], known_marks([(*own[0][0, 1::-1], metres)]), known_marks([]), account.path)


def _parts(sheet: Sheet, crs: str | None, account: Account) -> list[list[Array]]:
    """Each feature's points or lines, as (N, 3) longitudes, latitudes and measures."""
    shapes, owners = shapely.get_parts(sheet.geometries, return_index=True)
    dimensions, found = shapely.get_dimensions(shapes), [list[Array]() for _ in sheet.cells]
    wanted = (dimensions < 2) & (dimensions == shapely.get_dimensions(sheet.geometries)[owners])
    x_y_m, numbers = shapely.get_coordinates(shapes[wanted], include_m=True, return_index=True)
    owners, dimensions = owners[wanted], dimensions[wanted]
    if (is_zero := (x_y_m[:, :2] == 0).all(1)).any():
        account.notes.append(f"A vertex at 0, 0 is left out of {sheet.places[owners[numbers[is_zero][0]]]}.")
        x_y_m, numbers = x_y_m[~is_zero], numbers[~is_zero]
    if len(lacking := np.flatnonzero(shapely.is_missing(sheet.geometries))):
        others = f" and {len(lacking) - 1:,} more" * (len(lacking) > 1)
        account.notes.append(f"Left out, for want of a geometry that can be read: {sheet.places[lacking[0]]}{others}.")
    if not len(numbers):
        return found
    places = np.c_[lon_lat(x_y_m[:, :2], crs), x_y_m[:, 2]]
    if (lost := np.isnan(places[:, 0])).any():
        raise wrong_system(x_y_m[lost][0, :2], crs, account.path)
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    for number, part in zip(numbers[starts], np.split(places, starts[1:]), strict=True):
        if dimensions[number] == 0 or np.ptp(part[:, :2], axis=0).any():
            _require_no_stray(part, sheet.places[owners[number]], account.path)
            found[owners[number]].append(part)
    return found


def _require_no_stray(part: Array, place: str, path: Path) -> None:
    points = in_space(part[:, 1::-1])
    steps, across = (np.linalg.norm(points[by:] - points[:-by], axis=1) for by in (1, 2))
    shorter = np.minimum(steps[1:], steps[:-1])
    spikes = np.flatnonzero((shorter > SPIKE_M) & (across < SPIKE_SHARE * shorter))
    if len(spikes) or steps.max(initial=0) > LONGEST_STEP_M:
        at = spikes[0] if len(spikes) else steps.argmax()
        lon, lat, _ = part[at + (at > 0 or len(spikes) > 0)]
        cause = f"{place} has a stray vertex at {lat:.5f}, {lon:.5f}, {steps[at] / 1000:,.0f} km from the next"
        raise InputError(path, cause, "Move or delete it in your GIS.")
