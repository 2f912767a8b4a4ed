"""The ledger as tables, which every format is written from."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from math import isnan
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args, get_type_hints

import numpy as np
import shapely
from pyproj import CRS, Transformer

from wayside.core.arrays import LatLons
from wayside.core.errors import InputError
from wayside.core.findings import Asset, Observation
from wayside.core.selection import Layer
from wayside.core.windows import extend_path, needs_extended_form, resolve_path
from wayside.inputs.footage import printable
from wayside.inventory.agency.records import Gap, Piece, Reconciled
from wayside.inventory.agency.systems import system_of
from wayside.inventory.ledger import Ledger

OBSERVATION_COLUMNS: dict[str, type] = {
    "asset_id": str, "drive": str, "pass": int, "verdict": str, "reason": str, "condition": str, "confidence": float,
    "source_file": str, "frame": int, "time_s": float, "x0": int, "y0": int, "x1": int, "y1": int,
    "recorded": str, "picture": str, "register_id": str,
}  # fmt: skip
LINE_TOLERANCE_DEG = 3e-6
LINKS = ("picture_before", "picture", "picture_after", "proof")  # Paths from the survey's folder.
WGS84 = "EPSG:4326"


@dataclass(frozen=True)
class Target:
    path: Path
    survey: Path
    crs: str | None = None

    def __post_init__(self) -> None:
        """Give both paths the same form, so that they can be compared."""
        force = needs_extended_form(self.path) or needs_extended_form(self.survey)
        for name in ("path", "survey"):
            object.__setattr__(self, name, extend_path(getattr(self, name), force=force))

    @cached_property
    def system(self) -> str:
        """Return `crs` in a form that GDAL reads. PROJ also takes names and bare numbers."""
        if not self.crs:
            return WGS84
        system = system_of(self.crs.strip(), "--to-crs")
        return ":".join(authority) if (authority := system.to_authority(min_confidence=100)) else system.to_wkt()

    @cached_property
    def to_survey(self) -> str:
        """From the file's folder. On Windows there is no way from one drive to another."""
        survey, folder = resolve_path(self.survey), resolve_path(self.path).parent
        return printable(Path(os.path.relpath(survey, folder) if survey.drive == folder.drive else survey).as_posix())


@dataclass(frozen=True)
class Table:
    name: Layer
    columns: dict[str, type]  # Text, numbers or dates.
    rows: list[tuple[Any, ...]]
    geometry_type: str | None = None
    geometries: Sequence[shapely.Geometry | None] = ()

    def projected(self, target: Target) -> Table:
        """Its columns `lat` and `lon` stay in WGS 84."""
        if not target.crs or not self.geometry_type:
            return self
        transformer = Transformer.from_crs(WGS84, target.system, always_xy=True)
        shapes = shapely.transform(np.array(self.geometries, object), lambda x_y: np.c_[transformer.transform(*x_y.T)])
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            raise InputError(f"--to-crs {target.crs}", "does not reach these places", "Check its code.")
        return replace(self, geometries=shapes.tolist())

    def with_coordinates(self, target: Target) -> Table:
        """For a format without geometries: `x` and `y` of points that are `projected`."""
        if not target.crs or self.geometry_type != "Point":
            return self
        names = ("wayside_x", "wayside_y") if self.name == Layer.MASTER else "xy"
        x_y = np.c_[shapely.get_x(self.geometries), shapely.get_y(self.geometries)]
        places = x_y.round(7 if CRS(target.system).is_geographic else 2).tolist()
        rows = [(*row, *((None, None) if isnan(at[0]) else at)) for row, at in zip(self.rows, places, strict=True)]
        return replace(self, columns=self.columns | dict.fromkeys(names, float), rows=rows)

    def with_column(self, name: str, cells: Iterable[str | None]) -> Table:
        rows = [(*row, cell) for row, cell in zip(self.rows, cells, strict=True)]
        return replace(self, columns=self.columns | {name: str}, rows=rows)


def plain(row: Iterable[Any]) -> tuple[Any, ...]:
    """Without enums."""
    return tuple([str(cell) if isinstance(cell, str) else cell for cell in row])


def points_of(records: Sequence[Any]) -> list[shapely.Geometry | None]:
    """Records in a row that are one share their point."""
    distinct = {id(each): each for each in records}
    places = np.array([(each.lon, each.lat) for each in distinct.values()], float).reshape(-1, 2)
    points = dict(zip(distinct, np.where(np.isnan(places[:, 0]), None, shapely.points(places)), strict=True))
    return [points[id(each)] for each in records]


def line_of(lat_lon: LatLons) -> shapely.LineString:
    return shapely.LineString(lat_lon[:, ::-1].round(7)).simplify(LINE_TOLERANCE_DEG)


def table_of(ledger: Ledger, layer: Layer) -> Table:
    if layer == Layer.OBSERVATIONS:
        return Table(
            layer,
            OBSERVATION_COLUMNS,
            [observation_row(seen, asset) for asset, own in ledger.histories() for seen in own],
        )
    kinds: dict[Layer, tuple[type, Sequence[Any]]] = {
        Layer.ASSETS: (Asset, ledger.assets),
        Layer.REGISTER: (Reconciled, ledger.register),
        Layer.GAPS: (Gap, ledger.gaps),
        Layer.COVERAGE: (Piece, ledger.coverage),
    }
    kind, records = kinds[layer]
    columns = {name: _plain(hint) for name, hint in get_type_hints(kind).items() if name != "lat_lon"}
    rows = list(map(plain, map(attrgetter(*columns), records)))
    if layer == Layer.COVERAGE:
        return Table(layer, columns, rows, "LineString", [line_of(each.lat_lon) for each in records])
    return Table(layer, columns, rows, "Point", points_of(records))


def observation_row(seen: Observation, asset: Asset) -> tuple[Any, ...]:
    said = str(seen.verdict), str(seen.reason), seen.condition and str(seen.condition), seen.confidence
    frame = (shown.source_file, shown.frame, shown.time_s, *shown.box) if (shown := seen.evidence) else [None] * 7
    recorded = seen.recorded and seen.recorded.isoformat().replace("+00:00", "Z")
    return seen.asset_id, *seen.key, *said, *frame, recorded, seen.picture, asset.register_id


def _plain(hint: Any) -> type:
    return next((kind for kind in (float, date) if kind in (hint, *get_args(hint))), str)
