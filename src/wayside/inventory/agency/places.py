"""Where a register's rows are on the map, in the order of axes that fits."""

import re

import numpy as np
import shapely
from scipy.spatial import KDTree

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.geodesy import in_space
from wayside.inventory.agency.columns import find_axis_pair, is_of, vague_column
from wayside.inventory.agency.coordinates import from_wkt, halves, has_x_first, numbers
from wayside.inventory.agency.drafts import Draft
from wayside.inventory.agency.names import DEGREES, LETTERS, SIZES
from wayside.inventory.agency.systems import lon_lat, northing_first, outside, system_of, within, wrong_system

NEAR_ROUTE_M, AREA_MARGIN_DEG = 500, 0.3
# The columns that may follow one of degrees.
FURTHER = re.compile(
    r"(.*(lat|lon|lng)\w* )?(min(ut\w+)?|se[cgk]\w*|hemi?\w*|n ?s|e ?w)|.*(lat|lon|lng)\w* (m|s|dir\w*|ref)"
)
O_MEANS_WEST = {"longitud": True, "longitudine": True, "lange": False, "laenge": False, "langengrad": False}


def read_places(draft: Draft) -> Array:
    """(N, 2) longitudes and latitudes, or NaN."""
    sheet, roles = draft.sheet, draft.roles
    if {"x", "y"} <= roles.keys() - draft.named.keys() and is_of(SIZES, roles["x"], roles["y"]):
        texts = list(filter(None, sheet.column(roles["y"])))
        if sum(bool(re.search(r"[.,]\d{4}|°", text)) for text in texts) <= len(texts) / 2:
            del roles["x"]
    if sheet.geometries is not None:
        x_y, crs = _centres(sheet.geometries), sheet.crs or draft.crs
    else:
        _prefer_degrees(draft)
        x_y = _in_two_columns(draft) if {"x", "y"} <= roles.keys() else _in_one_column(draft)
        crs = draft.crs
    for role in ("x", "y") if not {"x", "y"} <= roles.keys() else ("point",):
        roles.pop(role, None)
    known = np.isfinite(x_y).all(1) & (x_y != 0).any(1)
    places = np.full_like(x_y, np.nan)
    if known.any():
        places[known] = lon_lat(x_y[known], crs)
        if sheet.geometries is None and "x" in roles and _is_x_north(draft, x_y[known], places[known]):
            places[known], roles["x"], roles["y"] = lon_lat(x_y[known, ::-1], crs), roles["y"], roles["x"]
    lost = np.flatnonzero(known & np.isnan(places[:, 0]))
    if len(lost) > known.sum() / 2:
        raise wrong_system(x_y[lost[0]], crs, draft.path)
    draft.faults |= {at: f"it has {outside(x_y[at], crs)}" for at in lost.tolist()}
    return places


def _prefer_degrees(draft: Draft) -> None:
    """Without a coordinate system, take a pair of columns in degrees in place of a pair that holds a grid's numbers."""
    roles = draft.roles
    if draft.crs or not {"x", "y"} <= roles.keys() - draft.named.keys():
        return
    pair = find_axis_pair([name for name in draft.sheet.filled() if name not in roles.values()], [DEGREES])
    if pair and (abs(numbers(draft.sheet.column(roles["x"])[:1000], "x", in_degrees=False)) > 360).any():
        roles |= pair


def _centres(shapes: Array) -> Array:
    centres = np.full((len(shapes), 2), np.nan)
    points, owners = shapely.get_coordinates(shapely.centroid(shapes), return_index=True)
    centres[owners] = points
    return centres


def _in_two_columns(draft: Draft) -> Array:
    x, y = (_with_further_columns(draft, draft.roles[axis]) for axis in "xy")
    if system_of(draft.crs).is_projected and is_of(DEGREES, draft.roles["x"], draft.roles["y"]):
        sizes = abs(numbers(y[:1000], "y", in_degrees=True))
        if (sizes <= 90).sum() > (sizes > 90).sum():
            draft.crs = None  # It was given for the route.
    return _numbers(draft, x, y)


def _with_further_columns(draft: Draft, name: str) -> list[str]:
    """Minutes, seconds and the hemisphere may have columns of their own."""
    sheet, texts = draft.sheet, draft.sheet.column(name)
    for at in range(sheet.index(name) + 1, len(sheet.names)):
        if not FURTHER.fullmatch(sheet.names[at]):
            break
        texts = [f"{text} {cells[at]}".strip() if text else "" for text, cells in zip(texts, sheet.cells, strict=True)]
    return texts


def _in_one_column(draft: Draft) -> Array:
    name = draft.roles.get("point") or vague_column("point", draft.free("point"))
    texts, nowhere = draft.sheet.column(name), np.full((len(draft.sheet.cells), 2), np.nan)
    if not name:
        return nowhere
    if found := from_wkt(texts):
        x_y, draft.crs = _centres(found[0]), found[1] or draft.crs
    else:
        x_first = has_x_first(name, in_degrees=system_of(draft.crs).is_geographic)
        pairs = [halves(text, x_first=x_first) for text in texts]
        if "point" not in draft.named and sum(bool(x) for x, _ in pairs) <= sum(map(bool, texts)) / 2:
            draft.roles.pop("point", None)
            return nowhere
        x_y = _numbers(draft, [x for x, _ in pairs], [y for _, y in pairs])
    draft.roles["point"] = name
    draft.blame(texts, np.isnan(x_y.sum(1)), "is not a place")
    return x_y


def _numbers(draft: Draft, x: list[str], y: list[str]) -> Array:
    in_degrees = system_of(draft.crs).is_geographic
    x_y = np.c_[numbers(x, "x", in_degrees=in_degrees), numbers(y, "y", in_degrees=in_degrees)]
    if in_degrees and (with_o := next((text for text in x if "O" in text and re.search(r"^O ?\d|\d\W*O$", text)), "")):
        east = np.c_[numbers(x, "x", in_degrees=True, o_is_west=False), x_y[:, 1]]
        near = [_near_route(each, draft) for each in (x_y, east)]
        is_west = near[0] > near[1] if near[0] != near[1] else O_MEANS_WEST.get(draft.roles.get("x", "").split(" ")[0])
        if is_west is None:
            raise InputError(
                draft.path, f"has {with_o}, whose O may be east or west", "Write E or W, or give --route too."
            )
        x_y = x_y if is_west else east
    for axis, texts in enumerate((x, y)):
        draft.blame(texts, np.isnan(x_y[:, axis]), "is not a coordinate")
    return x_y


def _is_x_north(draft: Draft, x_y: Array, places: Array) -> bool:
    """A surveyor's X is north in many grids, and a GIS's is east in all. The route decides, or the grid's area."""
    titles = draft.roles["x"], draft.roles["y"]
    # Latitude and Longitude over a grid's numbers are loose names, and may be either way round.
    is_misnamed = system_of(draft.crs).is_projected and is_of(DEGREES, *titles)
    if draft.named.keys() & {"x", "y"} or not (is_misnamed or is_of(LETTERS, *titles)):
        return False
    both = places, lon_lat(x_y[:, ::-1], draft.crs)
    may_be, is_defined_so = (True, False) if is_misnamed else northing_first(draft.crs)
    draft.wants_route |= bool(np.isfinite(both[1]).any())
    near = [_near_route(each, draft) for each in both]
    inside = [int(within(each, draft.crs, AREA_MARGIN_DEG).sum()) for each in both]
    if near[0] != near[1]:
        is_north, why = near[1] > near[0], "which puts the rows by the route"
    elif may_be and max(inside) > 2 * min(inside):
        is_north, why = inside[1] > inside[0], f"which puts the rows in the area of {system_of(draft.crs).name}"
    else:
        is_north = is_defined_so and bool(inside[1])
        why = f"as {system_of(draft.crs).name} has it. If it is the easting, name the columns of x and y yourself"
    if is_north:
        draft.notes.append(f"“{draft.sheet.title(draft.roles['x'])}” is read as the northing, {why}.")
    return is_north


def _near_route(places: Array, draft: Draft) -> int:
    places = places[(abs(places) <= (180, 90)).all(1)]
    if not draft.route or not len(places):
        return 0
    tree = KDTree(in_space(np.concatenate([line.lat_lon[::10] for line in draft.route])), balanced_tree=False)
    return int(np.isfinite(tree.query(in_space(places[:, ::-1]), distance_upper_bound=NEAR_ROUTE_M)[0]).sum())
