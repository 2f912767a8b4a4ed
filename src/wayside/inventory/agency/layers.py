"""A GIS file's layers, through GDAL."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.files import utf8_alias
from wayside.core.tables import plain_name
from wayside.inventory.agency.archives import require_modest
from wayside.inventory.agency.drafts import Sheet
from wayside.inventory.agency.systems import stated_system
from wayside.inventory.agency.workbooks import cell_text

KML, MEASURED = (".kml", ".kmz"), (".gpkg", ".shp")
KML_LOOKS = {"altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"}
KML_OWN = {"id", "name", "description", "timestamp", "begin", "end"}
MADE_UP_ID = re.compile(r".+\.\d+|(ID|kml)_\d+|")  # As GDAL and ArcGIS number their placemarks.


def read_layers(path: Path, geometries: bool) -> Iterator[Sheet]:
    with utf8_alias(path) as alias:
        yield from _read_layers(path, alias, geometries)


def _read_layers(path: Path, alias: Path, geometries: bool) -> Iterator[Sheet]:
    """GDAL opens `alias`, and errors name `path`."""
    from pyogrio import list_layers, raw  # It brings pandas along where that is installed, which takes a while.
    from pyogrio.errors import DataLayerError, DataSourceError

    require_modest(path)
    suffix = path.suffix.lower()
    try:
        with warnings.catch_warnings(action="ignore"):  # That measures are dropped.
            layers = list_layers(alias)
        for layer, kind in layers:
            if kind is None and suffix == ".gpkg" and layer == "layer_styles":
                continue  # QGIS keeps its styles in the file.
            with warnings.catch_warnings(action="always", record=True) as said:
                about, _, shapes, fields = raw.read(alias, layer=layer, force_2d=True, read_geometry=geometries)
                count, system = len(shapes if shapes is not None else fields[0] if fields else ()), None
                if shapes is not None:
                    shapes = shapely.from_wkb(shapes, on_invalid="ignore")
                    system = stated_system(about["crs"], shapely.get_coordinates(shapes))
                    may_measure = kind == "Unknown" or any("Measured" in str(each.message) for each in said)
                    if suffix in MEASURED and may_measure and (shapely.get_dimensions(shapes) == 1).any():
                        shapes = _with_measures(alias, layer, shapes)
            columns = {name: list(map(cell_text, field)) for name, field in zip(about["fields"], fields, strict=True)}
            columns = _placemarks(columns) if suffix in KML else columns
            cells = [[column[at] for column in columns.values()] for at in range(count)]
            places = [f"feature {at} of {layer}" for at in range(1, count + 1)]
            yield Sheet(list(map(plain_name, columns)), list(columns), places, cells, shapes, system)
    except (DataSourceError, DataLayerError, shapely.errors.GEOSException, UnicodeError) as error:
        raise InputError(path, f"cannot be read ({error})", "Export it again from your GIS.") from error


def _with_measures(path: Path, layer: str, shapes: Array) -> Array:
    """Pyogrio drops M values from geometries, but not from what GDAL's SQL makes of them."""
    from pyogrio import raw, read_info

    names = read_info(path, layer=layer)["geometry_name"] or "geometry", layer
    query = 'SELECT hex(ST_AsBinary("{}")) FROM "{}"'.format(*(name.replace('"', '""') for name in names))
    fields = raw.read(path, sql=query, sql_dialect="SQLITE", read_geometry=False)[3]
    measured = shapely.from_wkb([text or None for text in fields[0]], on_invalid="ignore") if fields else None
    return shapes if measured is None else np.where(shapely.has_m(measured), measured, shapes)


def _placemarks(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """GDAL puts KML's own fields first, and adds a 2 to the names of the user's fields that are called alike."""
    if all(MADE_UP_ID.fullmatch(cell) for cell in columns.get("id", ())):
        columns.pop("id", None)
    own = {name.lower(): name for name in columns}
    for name in [name for name in columns if name.endswith("2") and name[:-1].lower() in KML_OWN]:
        columns.pop(own.get(name[:-1].lower(), ""), None)
        columns[name[:-1]] = columns.pop(name)
    return {
        name: cells
        for name, cells in columns.items()
        if name not in KML_LOOKS and (name.lower() not in KML_OWN or any(cells))
    }
