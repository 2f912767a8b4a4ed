"""A workbook's sheets as rows of text, with merged cells filled in."""

import io
import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from wayside.core.errors import InputError
from wayside.core.tables import Row, read_bytes
from wayside.inventory.agency.archives import require_modest
from wayside.inventory.agency.ods import MOST_CELLS, Merge, read_ods, too_scattered

# A cell that has content, in three parts around its column and its row.
CELL = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["'])([A-Z]{1,3})(\d{1,9})(["'][^<>]*(?<!/)>)""")
# The record of an .xls sheet's extent: its first row, the one after its last, and the same for its columns.
XLS_EXTENT = re.compile(rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00", re.DOTALL)
PIECE = 1 << 22


def read_workbook(path: Path) -> Iterator[tuple[str, list[Row]]]:
    """Each sheet's name and its rows that are not empty."""
    require_modest(path)
    try:
        parts = []
        if is_zipfile(path):
            with ZipFile(path) as archive:
                parts = archive.namelist()
        else:
            _require_compact(path)
        for name, rows, merges in read_ods(path) if "content.xml" in parts else _excel(path, parts):
            _fill_down(rows, merges)
            yield name, rows
    except (CalamineError, OSError) as error:
        raise InputError(path, f"cannot be read as a workbook ({error})", "Save it again as .xlsx.") from error


def cell_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        text = str(value).removesuffix(".0")
        return "" if text == "nan" else np.format_float_positional(value, trim="-") if "e" in text else text
    return "" if value is None or value != value else str(value).strip()


def _fill_down(rows: list[Row], merges: list[Merge]) -> None:
    """Not across, since what is merged across is a caption."""
    numbers = [number for number, _ in rows] if merges else []
    for first, last, column in merges:
        start, end = bisect_left(numbers, first), bisect_right(numbers, last)
        if start < end and numbers[start] == first and 0 <= column < len(rows[start][1]):
            for _, cells in rows[start + 1 : end]:
                cells[column] = cells[column] or rows[start][1][column]


def _require_compact(path: Path) -> None:
    """An .xls file cannot be squeezed as the others are."""
    for extent in XLS_EXTENT.findall(data := read_bytes(path)):
        top, bottom, left, right = struct.unpack("<2I2H", extent)
        if top < bottom <= 1 << 16 and right <= 256 and (bottom - top) * (right - left) > max(MOST_CELLS, len(data)):
            raise too_scattered(path)


def _excel(path: Path, parts: list[str]) -> Iterator[tuple[str, list[Row], list[Merge]]]:
    squeezed = _squeezed(path, [name for name in parts if name.lower().endswith(".xml")]) if parts else None
    numbers, columns = squeezed[1:] if squeezed else (range(1, 1 << 40), range(1 << 40))
    with CalamineWorkbook.from_filelike(squeezed[0]) if squeezed else CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            if not sheet.start:
                continue
            filled = [(at, row) for at, row in enumerate(sheet.iter_rows()) if row.count("") < len(row)]
            margin = [""] * sheet.start[1]
            rows = [(numbers[at], [*margin, *map(cell_text, row)]) for at, row in filled]
            merges = [
                (top + 1, bottom + 1, columns.index(left))
                for (top, left), (bottom, _) in sheet.merged_cell_ranges
                if bottom > top and left in columns
            ]
            yield name, rows, merges


def _squeezed(path: Path, parts: list[str]) -> tuple[io.BytesIO, Sequence[int], Sequence[int]] | None:
    """A copy without empty rows and columns, and the numbers of those that are left. None if there are few.

    Calamine takes memory for the whole rectangle around a sheet's cells, and one stray cell makes that gigabytes.
    """
    with ZipFile(path) as archive:
        used = {name: own for name in parts if (own := _used(archive, name))[0]}
        if all(max(rows) < 2 * len(rows) + 1000 and max(cols) < len(cols) + 30 for rows, cols, _ in used.values()):
            if any(max(rows) * max(cols) > max(MOST_CELLS, 10 * count) for rows, cols, count in used.values()):
                raise too_scattered(path)
            return None
        numbers = sorted({row for rows, _, _ in used.values() for row in rows})
        columns = sorted({column for _, cols, _ in used.values() for column in cols})
        for rows, cols, count in used.values():
            if bisect_right(numbers, max(rows)) * bisect_right(columns, max(cols)) > max(MOST_CELLS, 10 * count):
                raise too_scattered(path)
        new_row = {number: b"%d" % at for at, number in enumerate(numbers, 1)}
        new_column = {_letters(column): _letters(at) for at, column in enumerate(columns)}
        with ZipFile(copy := io.BytesIO(), "w") as target:
            for name in dict.fromkeys(archive.namelist()):
                with target.open(name, "w") as file:
                    for piece in _pieces(archive, name) if name in used else [archive.read(name)]:
                        if name in used:
                            piece = CELL.sub(lambda c: c[1] + new_column[c[2]] + new_row[int(c[3])] + c[4], piece)
                        file.write(piece)
    copy.seek(0)
    return copy, numbers, columns


def _used(archive: ZipFile, name: str) -> tuple[set[int], set[int], int]:
    """The rows and columns that hold something, and how many cells do."""
    rows, columns, count = set[bytes](), set[bytes](), 0
    for piece in _pieces(archive, name):
        cells = CELL.findall(piece)
        columns.update(cell[1] for cell in cells)
        rows.update(cell[2] for cell in cells)
        count += len(cells)
    return set(map(int, rows)), {reduce(lambda at, c: 26 * at + c - 64, each, 0) - 1 for each in columns}, count


def _pieces(archive: ZipFile, name: str) -> Iterator[bytes]:
    """None ends within a tag."""
    with archive.open(name) as file:
        rest = b""
        while piece := file.read(PIECE):
            whole, end, rest = (rest + piece).rpartition(b">")
            yield whole + end


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([65 + column % 26])
