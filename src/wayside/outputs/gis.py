"""Writing layers through GDAL, which is slow to import and waits until it is used."""

import errno
import logging
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from wayside.core.arrays import Array
from wayside.core.files import (
    replace_file,
    replace_files,
    replacing,
    staging_directory,
    unwritable,
    utf8_alias,
    write_bytes,
)
from wayside.core.tables import plain_name
from wayside.outputs.layers import Table, Target
from wayside.outputs.qgis import keep_styles, style_of

EDITOR_WAIT_S = 2
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qml", ".qix", ".sbn", ".sbx")
NAME_BYTES, TEXT_BYTES = 10, 254
SHORT_NAMES = {
    "position_error_m": "pos_err_m", "last_checked": "last_check", "missing_since": "miss_since",
    "register_id": "reg_id", "register_type": "reg_type", "last_driven": "last_drive",
    "picture_before": "pic_before", "picture_after": "pic_after",
}  # fmt: skip


def _field(cells: list[Any], kind: type) -> tuple[Array, Array | None]:
    """And which are empty, where the type cannot say so."""
    if kind is int:
        return np.array([cell or 0 for cell in cells], np.int64), np.array([cell is None for cell in cells], bool)
    if kind is str:
        return np.array([cell if cell is None else str(cell) for cell in cells], object), None
    return np.array(cells, "datetime64[D]" if kind is date else float), None


def _write_layer(table: Table, file: str | BytesIO, driver: str, crs: str, **options: Any) -> None:
    from pyogrio import raw

    kinds = enumerate(table.columns.values())
    fields, masks = zip(*(_field([row[at] for row in table.rows], kind) for at, kind in kinds), strict=True)
    shapes = shapely.to_wkb(np.array(table.geometries, object)) if table.geometry_type else None
    raw.write(
        file, shapes, list(fields), list(table.columns), list(masks), layer=table.name.value, driver=driver,
        geometry_type=table.geometry_type, crs=crs if table.geometry_type else None, **options,
    )  # fmt: skip


def write_text_layer(table: Table, target: Target, driver: str, **options: Any) -> None:
    """By way of memory, since GDAL does not report a disk that fills."""
    _write_layer(table.projected(target), data := BytesIO(), driver, target.system, **options)
    write_bytes(target.path, data.getvalue())


def write_geojson(layers: Sequence[Table], target: Target) -> None:
    """Its standard knows only WGS 84. Another system is named in the older way, which GDAL and ArcGIS read."""
    write_text_layer(layers[0], target, "GeoJSON", layer_options={} if target.crs else {"RFC7946": "YES"})


def write_geopackage(layers: Sequence[Table], target: Target) -> None:
    """An asset without a position is a row without a geometry. Older QGIS releases warn about versions after 1.2."""
    from pyogrio import read_info
    from pyogrio.errors import DataLayerError, DataSourceError

    with replacing(target.path, put=_put_database) as draft, utf8_alias(draft) as alias:
        try:
            for table in layers:
                # A register may have columns by the names of GeoPackage's own.
                own = {
                    option: name + "_" * (name in map(str.lower, table.columns))
                    for option, name in (("FID", "fid"), ("GEOMETRY_NAME", "geom"))
                }
                options = {"dataset_options": {"VERSION": "1.2"}, "layer_options": own}
                _write_layer(table.projected(target), str(alias), "GPKG", target.system, **options)
                # GDAL builds the spatial index last, and does not report a disk that fills then.
                written = read_info(alias, table.name.value)
                is_indexed = not table.geometry_type or written["capabilities"]["fast_spatial_filter"]
                if written["features"] != len(table.rows) or not is_indexed:
                    raise OSError(errno.ENOSPC, "it was cut short")
            keep_styles(draft, layers, target)
        except (DataSourceError, DataLayerError, sqlite3.Error) as error:
            raise unwritable(target.path, error) from error


def _put_database(draft: Path, path: Path) -> None:
    """A journal that QGIS has left beside the old file would be replayed into a new one. SQLite's own copy heeds it."""

    def unless_locked(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise OSError(errno.EBUSY, "another program is editing it")

    if not any(path.with_name(path.name + ending).exists() for ending in ("-wal", "-journal")):
        replace_file(draft, path)
        return
    try:
        with closing(sqlite3.connect(draft)) as new, closing(sqlite3.connect(path, timeout=EDITOR_WAIT_S)) as old:
            new.backup(old, progress=unless_locked)
            old.execute("PRAGMA wal_checkpoint")  # So that a copy of the one file has the new rows too.
    except sqlite3.Error as error:
        raise unwritable(path, error) from error


def write_shapefile(layers: Sequence[Table], target: Target) -> None:
    """Its files are put in place all or none, once they are written and read back. An old index would no longer fit."""
    from pyogrio import raw
    from pyogrio.errors import DataLayerError, DataSourceError, FeatureError, FieldError

    path, table = target.path, layers[0].projected(target)
    names = dict(zip(table.columns, _short_names(table.columns), strict=True))
    rows = [tuple(_cut(cell, TEXT_BYTES) if isinstance(cell, str) else cell for cell in row) for row in table.rows]
    if rows != table.rows:
        logging.getLogger("wayside").warning(
            "A Shapefile holds %d bytes of a text. The longer ones are cut.", TEXT_BYTES
        )
    short = Table(
        table.name,
        dict(zip(names.values(), table.columns.values(), strict=True)),
        rows,
        table.geometry_type,
        table.geometries,
    )
    try:
        with staging_directory(path) as directory, utf8_alias(directory) as alias:
            _write_layer(short, str(draft := alias / "layer.shp"), "ESRI Shapefile", target.system, encoding="UTF-8")
            about, _, shapes, _ = raw.read(draft)
            if not about["crs"] or len(shapes) != len(rows):
                raise OSError(errno.ENOSPC, "it was cut short")
            if style := style_of(table, target, names):
                draft.with_suffix(".qml").write_text(style, encoding="utf-8")
            parts = {
                path if part == ".shp" else path.with_suffix(part): draft.with_suffix(part) for part in SHAPEFILE_PARTS
            }
            replace_files(parts, directory)
    except (OSError, DataSourceError, DataLayerError, FeatureError, FieldError) as error:
        raise unwritable(path, error) from error


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _short_names(names: Iterable[str]) -> list[str]:
    short: list[str] = []
    for name in names:
        stem = SHORT_NAMES.get(name) or plain_name(name).replace(" ", "_").replace("wayside_", "ws_") or "field"
        tried = (_cut(stem, NAME_BYTES - len(end)) + end for end in ("", *map(str, range(2, len(short) + 3))))
        short.append(next(each for each in tried if each not in short))
    return short
