"""The formats that tables are written in, by their extensions. Each one's library waits until it is used."""

import html
from collections.abc import Callable, Iterator, Sequence

import shapely

from wayside.core import tables
from wayside.core.files import write_bytes
from wayside.outputs.gis import write_geojson, write_geopackage, write_shapefile, write_text_layer
from wayside.outputs.layers import Table, Target
from wayside.outputs.workbook import write_excel

NAMING = ("defect_id", "register_id", "asset_id", "kind", "type", "sign", "fault", "status", "outcome", "cover")


def write_csv(sheets: Sequence[Table], target: Target) -> None:
    table = sheets[0].projected(target).with_coordinates(target)
    tables.write_csv(target.path, table.columns, table.rows, for_excel=True)


def _placemarks(table: Table) -> Iterator[tuple[str, str, shapely.Geometry]]:
    """A name and a description, in plain text, for each row that has a place."""
    for row, shape in zip(table.rows, table.geometries, strict=True):
        cells = {
            name: tables.legible(str(value))
            for name, value in zip(table.columns, row, strict=True)
            if value is not None
        }
        if shape:
            title = " ".join(dict.fromkeys(cells[name] for name in NAMING if name in cells)) or table.name
            yield (
                title,
                "; ".join(f"{name}: {cell}" for name, cell in cells.items() if name not in ("lat", "lon")),
                shape,
            )


def _shown_as_it_is(text: str) -> str:
    """KML viewers take text for HTML, and a GIS does not. So only what HTML would misread is escaped."""
    return text if html.unescape(text) == text and "<" not in text else html.escape(text, quote=False)


def write_kml(layers: Sequence[Table], target: Target) -> None:
    table, marks = layers[0], list(_placemarks(layers[0]))
    rows = [tuple(map(_shown_as_it_is, mark[:2])) for mark in marks]
    plain = Table(table.name, {"Name": str, "Description": str}, rows, table.geometry_type, [mark[2] for mark in marks])
    write_text_layer(plain, target, "KML")


def write_gpx(layers: Sequence[Table], target: Target) -> None:
    from gpxpy.gpx import GPX, GPXTrack, GPXTrackPoint, GPXTrackSegment, GPXWaypoint

    gpx = GPX()
    gpx.creator = "wayside"
    for name, description, shape in _placemarks(layers[0]):
        points = shapely.get_coordinates(shape)[:, ::-1].tolist()
        if len(points) == 1:
            gpx.waypoints.append(GPXWaypoint(points[0][0], points[0][1], name=name, description=description))
        else:
            gpx.tracks.append(track := GPXTrack(name, description))
            track.segments.append(GPXTrackSegment([GPXTrackPoint(*point) for point in points]))
    write_bytes(target.path, gpx.to_xml().encode())


WRITERS: dict[str, Callable[[Sequence[Table], Target], None]] = {
    ".gpkg": write_geopackage,
    ".geojson": write_geojson,
    ".shp": write_shapefile,
    ".csv": write_csv,
    ".xlsx": write_excel,
    ".kml": write_kml,
    ".gpx": write_gpx,
}
