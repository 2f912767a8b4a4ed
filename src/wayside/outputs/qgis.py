"""Styles, so that a layer opens in QGIS coloured by status, and shows its pictures."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from wayside.core.findings import FAULTS, Status
from wayside.core.selection import Layer
from wayside.inventory.agency.records import Cover, Outcome
from wayside.inventory.defects import DefectState
from wayside.outputs.layers import LINKS, Table, Target
from wayside.outputs.report.templates import rendered

RED, PURPLE, ORANGE, OLIVE, TEAL = "195,34,45", "156,42,134", "232,110,30", "140,150,20", "11,114,133"
AMBER, BLUE, GREEN, GREY = "224,160,48", "29,99,184", "29,122,67", "141,150,158"
STATUSES = dict(zip(Status, (RED, PURPLE, ORANGE, OLIVE, TEAL, AMBER, BLUE, GREEN, GREY), strict=True))
STATES = dict(zip(DefectState, (RED, ORANGE, BLUE, PURPLE, GREEN, GREY), strict=True))
OUTCOMES = dict(zip(Outcome, (RED, BLUE, GREY, GREY, GREY, GREEN), strict=True))
COLOURED_BY: dict[Layer, tuple[str, Mapping[Any, str]]] = {
    Layer.ASSETS: ("status", STATUSES),
    Layer.CHANGES: ("after", STATUSES),
    Layer.DEFECTS: ("state", STATES),
    Layer.JOBS: ("state", STATES),
    Layer.REGISTER: ("outcome", OUTCOMES),
    Layer.MASTER: ("wayside_outcome", OUTCOMES),
    Layer.COVERAGE: ("cover", dict(zip(Cover, (GREY, AMBER, RED), strict=True))),
}
URGENT = {*FAULTS, DefectState.OPEN, DefectState.ORDERED, DefectState.REOPENED, Outcome.NOT_ON_ROAD}
TITLES = ("defect_id", "register_id", "asset_id", "wayside_asset_id", "road")
TABLE = """
CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT, f_table_schema TEXT, f_table_name TEXT,
    f_geometry_column TEXT, styleName TEXT, styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
    owner TEXT, ui TEXT, update_time DATETIME
);
INSERT INTO gpkg_contents (table_name, data_type, identifier, srs_id)
VALUES ('layer_styles', 'attributes', 'layer_styles', 0);
"""


def style_of(table: Table, target: Target, renamed: Mapping[str, str] | None = None) -> str | None:
    """As QML. Pictures are found from where the layer's file lies, so that both can be moved together."""
    if table.name not in COLOURED_BY:
        return None
    names, (field, colours) = renamed or {name: name for name in table.columns}, COLOURED_BY[table.name]
    pictures = [names[name] for name in LINKS if name in names and name != "proof" and table.name != Layer.MASTER]
    folder = "'{}'".format(target.to_survey.replace("\\", "/").replace("'", "''"))
    if not Path(target.to_survey).is_absolute():
        folder = f"file_path(layer_property(@layer, 'path')) || '/' || {folder}"
    titles = [names[name] for name in TITLES if name in names]
    return rendered(
        "style.qml", field=names[field], colours=colours, urgent=URGENT, is_line=table.geometry_type != "Point",
        pictures=pictures, folder=folder, title="coalesce({})".format(", ".join(f'"{name}"' for name in titles)),
        columns=list(dict.fromkeys([*pictures, *titles[:3], *names.values()])),
    )  # fmt: skip


def keep_styles(geopackage: Path, layers: Sequence[Table], target: Target) -> None:
    with closing(sqlite3.connect(geopackage)) as database, database:
        database.executescript(TABLE)
        database.executemany(
            "INSERT INTO layer_styles SELECT NULL, '', '', table_name, column_name, table_name, ?, '', 1, '', '', NULL,"
            " NULL FROM gpkg_geometry_columns WHERE table_name = ?",
            [(style, table.name.value) for table in layers if (style := style_of(table, target))],
        )
