"""The agency's files, whatever their format, as rows of text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from charset_normalizer import from_bytes

from wayside.core.errors import InputError, reading
from wayside.core.tables import Row, Table, plain_name, read_bytes, stream_table, table_in
from wayside.inventory.agency.columns import ALONG, PLACING, roles_in, says_unit, unit_of
from wayside.inventory.agency.drafts import Sheet
from wayside.inventory.agency.layers import read_layers
from wayside.inventory.agency.workbooks import read_workbook

TEXT, WORKBOOKS = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm", ".xls", ".ods")
GIS = (".gpkg", ".geojson", ".json", ".shp", ".kml", ".kmz")
WORD = re.compile(r"[^\W_]")
OTHER_UNITS = r"(\w+ )*([mc]?m[23²³]|[mc]m|ft[23²³]|kg|inch(es)?|years?|yyyy( mm dd)?)"
DISTANCE_ROLES = {*ALONG, "from_km", "to_km"}
Wanted = Callable[[Sequence[str]], bool]


def read_sheets(path: Path, is_header: Wanted, *, geometries: bool = True) -> list[Sheet]:
    """A workbook's sheets, a GIS file's layers, or the one table of a text file."""
    suffix = path.suffix.lower()
    with reading(path):
        path.stat()
    if suffix in GIS:
        return list(read_layers(path, geometries))
    if suffix in WORKBOOKS:
        tables = [(f"{name} row", table_in(rows, is_header)) for name, rows in read_workbook(path)]
    elif suffix in TEXT:
        tables = [("line", stream_table([_text(path)], is_header, path))]
    else:
        raise InputError(path, "is of an unknown type", f"Give one of {', '.join(TEXT + WORKBOOKS + GIS)}.")
    return [_sheet(table, place, is_header) for place, table in tables if table]


def _text(path: Path) -> str:
    return str(from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best() or "")


def _sheet(table: Table[Iterator[Row]], place: str, is_header: Wanted) -> Sheet:
    titles, rows, other_half = table.titles, list(table.rows), None
    if rows and _is_unit_row(rows[0][1], titles):
        both, other_half = list(map(_append_unit, titles, rows[0][1], strict=False)), rows[0][1]
        titles = both if is_header(_names(both)) else titles
    elif rows and _is_lower_half(rows[0][1], titles) and is_header(_names(both := _joined(titles, rows[0][1]))):
        titles, other_half = both, rows[0][1]
    elif _is_upper_half(table.above, titles) and is_header(_names(both := _joined(table.above, titles))):
        titles, other_half = both, list(table.above)
    titled = [at for at, title in enumerate(titles) if title]
    # A line of dashes is no row, nor is what stands by itself beside the table.
    rows = [row for row in rows if row[1] != other_half and any(WORD.search(row[1][at]) for at in titled)]
    return Sheet(_names(titles), titles, [f"{place} {line}" for line, _ in rows], [cells for _, cells in rows])


def _names(titles: Sequence[str]) -> list[str]:
    return [plain_name(title) for title in titles]


def _is_unit_row(cells: list[str], titles: list[str]) -> bool:
    """Return whether `cells` annotate `titles` one to one, with a unit among them and no data."""
    if any(cells[len(titles) :]):
        return False
    counts = Counter(titles)
    annotated = {title: plain_name(cell) for title, cell in zip(titles, cells, strict=False) if plain_name(cell)}
    others = [name for name in annotated.values() if not _is_unit(name)]
    is_one_to_one = all(title and counts[title] == 1 for title in annotated)
    return is_one_to_one and len(others) < len(annotated) and not any(re.search(r"\d", name) for name in others)


def _is_unit(name: str) -> bool:
    return says_unit(name) or bool(re.fullmatch(OTHER_UNITS, name))


def _append_unit(title: str, cell: str) -> str:
    """Return the title of a column with `cell` under its header. A title that has a role never loses it."""
    joined, name, cell_name = f"{title} {cell}", plain_name(title), plain_name(cell)
    if cell_name in ("", name):
        return title
    title_roles, joined_roles = (roles_in([each], {}).keys() for each in (name, plain_name(joined)))
    if title_roles:
        is_new_unit = joined_roles & DISTANCE_ROLES and unit_of(cell_name) not in (None, unit_of(name))
        return joined if is_new_unit else title
    if joined_roles or _is_unit(cell_name):
        return joined
    return cell if roles_in([cell_name], {}) else title


def _is_lower_half(cells: list[str], titles: list[str]) -> bool:
    """As units, or Lat and Lon under Position, are."""
    own = [plain_name(cell) for cell, title in zip(cells, titles, strict=False) if cell and cell != title]
    known = [name for name in own if says_unit(name) or roles_in([name], {}, PLACING)]
    return len(cells) == len(titles) and any(known) and not any(re.search(r"\d", name) for name in {*own} - {*known})


def _is_upper_half(cells: Sequence[str], titles: list[str]) -> bool:
    """If the header says more with it than without. A title does not."""
    if sum(map(bool, cells)) < 2 or any(cells[len(titles) :]):
        return False
    alone, both = (roles_in(_names(each), {}) for each in (titles, _joined(cells, titles)))
    names_a_blank = any(cell and not title for cell, title in zip(cells, titles, strict=False))
    return len(both) > len(alone) or (names_a_blank and len(both) == len(alone))


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """An upper title holds for the columns to its right too, up to the next."""
    titles, over, counts = [], "", Counter(lower)
    for top, bottom in list(zip_longest(upper, lower, fillvalue=""))[: len(lower)]:
        over = "" if top == bottom != "" or not bottom else top or over
        both = f"{over} {bottom}"
        is_needed = counts[bottom] > 1 or says_unit(plain_name(bottom)) or roles_in([plain_name(both)], {})
        stands_alone = not top and roles_in([plain_name(bottom)], {}) and counts[bottom] == 1
        titles.append(" ".join((both if bottom and is_needed and not stands_alone else bottom or top).split()))
    return titles
