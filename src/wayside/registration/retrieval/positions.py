"""Where each frame of each drive was taken: by its GPS, or by a table."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array, interpolate_rows
from wayside.core.errors import InputError
from wayside.core.tables import as_number, find_table, read_text
from wayside.inputs.footage import Drive

EARTH_RADIUS_M = 6_371_000
COLUMNS = "pass, frame, and either along_m or lat and lon"


def positions(drives: list[Drive], table: Path | None) -> list[Array]:
    """(frames, 3) metres for each drive, NaN where unknown.

    Latitudes and longitudes become points on a sphere. The nearest of those is the nearest by haversine distance too.
    """
    if table is None:
        return [_by_gps(drive) for drive in drives]
    rows = _read_table(table)
    places = []
    for drive in drives:
        if drive.name.casefold() not in rows:
            cause = f"has no rows for {drive.name}, only for {', '.join(rows) or 'nothing'}"
            raise InputError(
                table, cause, "Put each drive's name in the column `pass`, with any leading zeros, in UTF-8."
            )
        known, frames = np.array(sorted(rows[drive.name.casefold()])), np.arange(len(drive.footage.time_s))
        places.append(interpolate_rows(frames, known[:, 0], known[:, 1:]))
        places[-1][(frames < known[0, 0]) | (frames > known[-1, 0])] = np.nan
    return places


def _by_gps(drive: Drive) -> Array:
    if drive.track is None:
        raise InputError(drive.path, "has no GPS", "Put a GPS log beside it, or give a table with --positions.")
    return _on_sphere(*drive.track.at(drive.footage.time_s).T)


def _on_sphere(lat: Array | float, lon: Array | float) -> Array:
    lat, lon = np.radians(lat), np.radians(lon)
    return EARTH_RADIUS_M * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _read_table(path: Path) -> dict[str, list[tuple[float, ...]]]:
    """Frame and place, by drive."""
    if not (table := find_table(read_text(path), lambda names: "frame" in names, path)):
        raise InputError(path, "has no header", f"Name the columns {COLUMNS}.")
    names = [name.replace(" ", "_") for name in table.names]
    if "pass" not in names or not ("along_m" in names or {"lat", "lon"} <= set(names)):
        raise InputError(path, f"has the columns {', '.join(names)}", f"It needs {COLUMNS}.")
    rows = defaultdict(list)
    for line, cells in table.rows:
        row = dict(zip(names, cells, strict=False))
        try:
            if any(cells[len(names) :]):
                raise ValueError("it has more cells than the header")
            rows[row["pass"].casefold()].append((as_number(row["frame"]), *_place(row)))
        except ValueError as error:
            raise InputError(path, f"line {line} is not a position ({error})", "Mend or remove it.") from error
    return rows


def _place(row: dict[str, str]) -> tuple[float, ...]:
    if as_number(row.get("measured", "1")) == 0:
        return np.nan, np.nan, np.nan
    if "along_m" in row:
        return as_number(row["along_m"]), 0, 0
    return tuple(_on_sphere(as_number(row["lat"]), as_number(row["lon"])))
