"""The register in its own columns, with a row for each asset that has been accepted into it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import date

from pyproj import Transformer

from wayside.core.tables import as_number, plain_name
from wayside.inventory.agency.columns import ALONG, unit_in
from wayside.inventory.agency.coordinates import WKT, has_x_first
from wayside.inventory.agency.distances import GROUPED, metres_of
from wayside.inventory.agency.records import Register, RegisterRow

OURS = "wayside"
Cell = str | float | date | None


def own_columns(register: Register) -> list[str]:
    """Without those that an earlier export added."""
    titles = dict.fromkeys(title for cells in register.cells for title in cells)
    return [title for title in titles if not plain_name(title).startswith(f"{OURS} ")]


def own_rows(register: Register, accepted: Sequence[RegisterRow]) -> Iterator[list[Cell]]:
    columns, roles = own_columns(register), {title: role for role, title in register.titles.items()}
    for cells in (*register.cells, *_as_they_write(register, accepted)):
        yield [_typed(cells.get(title, ""), roles.get(title)) for title in columns]


def _typed(text: str, role: str | None) -> Cell:
    """Sheets are read as text. What is plainly a number or a date becomes one again."""
    marks = ".," if role in ("x", "y", *ALONG) else "."
    if role == "metres" and GROUPED.match(text):
        return text  # Its mark may group thousands.
    if role != "id" and re.fullmatch(rf"-?(0|[1-9]\d{{0,14}})([{marks}]\d+)?", text):
        return int(text) if text.lstrip("-").isdecimal() else as_number(text)
    if role != "id" and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    return text or None


def _as_they_write(register: Register, rows: Sequence[RegisterRow]) -> Iterator[dict[str, str]]:
    """In the register's own words and coordinate system, so that it reads back."""

    def words(role: str, meanings: Sequence[Hashable]) -> dict[Hashable, str]:
        texts = (cells.get(register.titles.get(role, ""), "") for cells in register.cells)
        return {meaning: text for (meaning, text), _ in Counter(zip(meanings, texts, strict=True)).most_common()[::-1]}

    if not rows:
        return
    sorts = words("kind", [row.type or row.kind for row in register.rows])
    sides = words("side", [row.side for row in register.rows])
    names = {role: plain_name(title) for role, title in register.titles.items()}
    has_plus = "+" in register.cells[0].get(register.titles.get("km", ""), "")
    is_split = {"km", "metres"} <= names.keys() and any(
        row.chainage_m
        and metres_of(cells.get(register.titles["metres"], ""), 1) == row.chainage_m % 1000 != row.chainage_m
        for row, cells in zip(register.rows, register.cells, strict=True)
    )
    is_wkt = "point" in names and any(WKT.match(cells.get(register.titles["point"], "")) for cells in register.cells)
    transformer = Transformer.from_crs("EPSG:4326", register.crs or "EPSG:4326", always_xy=True)
    decimals = 7 if transformer.target_crs and transformer.target_crs.is_geographic else 2
    for row in rows:
        texts = {"id": row.register_id, "road": row.road or "", "side": sides.get(row.side) or row.side or ""}
        texts["kind"] = sorts.get(sort := row.type or row.kind) or str(sort)
        if row.chainage_m is not None:
            km, metres = divmod(round(row.chainage_m), 1000)
            for role in ALONG.keys() & names.keys():
                unit = unit_in(role, names[role])
                texts[role] = f"{row.chainage_m / unit:.{3 if unit > 1 else 0}f}"
            if is_split or has_plus:
                texts |= {"km": str(km), "metres": str(metres)} if is_split else {"km": f"{km}+{metres:03}"}
        if row.lat is not None:
            x, y = (f"{each:.{decimals}f}" for each in transformer.transform(row.lon, row.lat))
            pair = f"{x}, {y}" if has_x_first(names.get("point", ""), in_degrees=decimals > 2) else f"{y}, {x}"
            texts |= {"x": x, "y": y, "point": f"POINT ({x} {y})" if is_wkt else pair}
        yield {title: texts[role] for role, title in register.titles.items() if role in texts}
