"""From the agency's coordinate system to WGS 84."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from wayside.core.arrays import Array, Mask
from wayside.core.errors import InputError

AREA_MARGIN_DEG = 8  # Agencies carry one UTM zone across its neighbours.


@lru_cache(8)
def system_of(crs: str | None, option: str = "--crs") -> CRS:
    try:
        if (system := CRS(crs or "EPSG:4326")).is_geographic or system.is_projected:
            return system
    except ProjError:
        pass
    raise InputError(f"{option} {crs}", "is not a known coordinate system", "Give a code like EPSG:25830.")


def stated_system(crs: str | None, x_y: Array) -> str | None:
    """None for what stands in for no system: a local one, an undefined one, or degrees that are none.

    GeoJSON passes for WGS 84 whatever it holds.
    """
    try:
        system = system_of(crs)
    except InputError:
        return None
    is_mislabelled = system.is_geographic and (np.abs(x_y) > 360).any(1).sum() > len(x_y) / 2
    return None if is_mislabelled or system.name.lower().startswith("undefined") else crs


def lon_lat(x_y: Array, crs: str | None) -> Array:
    """Of (N, 2) eastings and northings, or longitudes and latitudes. NaN far outside the system's area."""
    try:
        transformer = Transformer.from_crs(system_of(crs), "EPSG:4326", always_xy=True)
    except ProjError:
        raise InputError(f"--crs {crs}", "cannot be turned into WGS 84", "Give a code like EPSG:25830.") from None
    places = np.column_stack(transformer.transform(*x_y.T.tolist()))
    return np.where(within(places, crs, AREA_MARGIN_DEG)[:, None], places, np.nan)


def within(places: Array, crs: str | None, margin_deg: float) -> Mask:
    """Which longitudes and latitudes lie in the area that the system is meant for."""
    area = system_of(crs).area_of_use
    west, south, east, north = area.bounds if area else (-180, -90, 180, 90)
    low = max(west - margin_deg, -180) if west < east else -180, max(south - margin_deg, -90)
    high = min(east + margin_deg, 180) if west < east else 180, min(north + margin_deg, 90)
    return np.asarray(((places >= low) & (places <= high)).all(1))


def outside(x_y: Array, crs: str | None) -> str:
    x, y = (np.format_float_positional(each, trim="-") for each in x_y)
    return f"the place {x}, {y}, which lies outside {system_of(crs).name}"


def wrong_system(x_y: Array, crs: str | None, path: Path) -> InputError:
    remedy = "Name its coordinate system, as with --crs EPSG:25830, and check which column is x and which y."
    return InputError(path, f"has {outside(x_y, crs)}", remedy)


def northing_first(crs: str | None) -> tuple[bool, bool]:
    """Whether the grid's first axis points north, and whether it calls that axis X."""
    first = system_of(crs).axis_info[0]
    is_first = system_of(crs).is_projected and first.direction in ("north", "south")
    return is_first, is_first and first.abbrev.lower() == "x"
