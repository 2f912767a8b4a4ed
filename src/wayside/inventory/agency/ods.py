"""OpenDocument spreadsheets. Calamine does not tell their merged cells, and takes memory for their empty ones."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

import numpy as np

from wayside.core.errors import InputError
from wayside.core.tables import Row

MOST_CELLS = 5_000_000  # That a file may have without writing each of them out.
Merge = tuple[int, int, int]  # The first row, the last, and the column.
OFFICE, TABLE, TEXT = (f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0 " for name in ("office", "table", "text"))
SHEET, ROW, CELLS = f"{TABLE}table", f"{TABLE}table-row", (f"{TABLE}table-cell", f"{TABLE}covered-table-cell")
ROWS, COLUMNS, SPAN = (f"{TABLE}number-{each}" for each in ("rows-repeated", "columns-repeated", "rows-spanned"))
SPACES, COMMENT = (
    {f"{TEXT}p": "\n", f"{TEXT}line-break": "\n", f"{TEXT}s": " ", f"{TEXT}tab": " "},
    f"{OFFICE}annotation",
)


def too_scattered(path: Path) -> InputError:
    cause = f"has cells that are scattered or repeated over more than {MOST_CELLS:,} places"
    return InputError(path, cause, "Copy the table to a new .xlsx workbook.")


def read_ods(path: Path) -> list[tuple[str, list[Row], list[Merge]]]:
    parser, reader = expat.ParserCreate(namespace_separator=" "), _Reader(path)
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.text
    try:
        with ZipFile(path) as archive, archive.open("content.xml") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(path, f"cannot be read as a workbook ({error})", "Save it again as .xlsx.") from error
    return [_dense(*sheet, path) for sheet in reader.sheets]


def _dense(
    name: str, rows: list[tuple[int, dict[int, str]]], merges: list[Merge], path: Path
) -> tuple[str, list[Row], list[Merge]]:
    columns = {column: at for at, column in enumerate(sorted({column for _, cells in rows for column in cells}))}
    if len(rows) * len(columns) > max(MOST_CELLS, 10 * sum(len(cells) for _, cells in rows)):
        raise too_scattered(path)
    dense = [(number, [cells.get(column, "") for column in columns]) for number, cells in rows]
    return name, dense, [(first, last, columns[column]) for first, last, column in merges if column in columns]


def _value(about: dict[str, str]) -> str:
    """A cell's text is rounded and in the user's language, so its value goes first."""
    if number := about.get(f"{OFFICE}value"):
        return np.format_float_positional(float(number), trim="-")
    if moment := about.get(f"{OFFICE}date-value"):
        return moment.removesuffix("T00:00:00").replace("T", " ")
    return about.get(f"{OFFICE}boolean-value", "").title() or about.get(f"{OFFICE}string-value", "").strip()


@dataclass
class _Reader:
    path: Path
    sheets: list[tuple[str, list[tuple[int, dict[int, str]]], list[Merge]]] = field(default_factory=list)
    cells: dict[int, str] = field(default_factory=dict)
    about: dict[str, str] = field(default_factory=dict)  # The cell's attributes.
    words: list[str] = field(default_factory=list)
    row: int = 1
    height: int = 1
    column: int = 0
    copies: int = 0
    in_comment: bool = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in CELLS:
            self.about, self.words = attributes, []
        elif tag in SPACES:
            self.text(SPACES[tag])
        elif tag == ROW:
            self.cells, self.column, self.height = {}, 0, int(attributes.get(ROWS, 1))
        elif tag == SHEET:
            self.sheets.append((attributes.get(f"{TABLE}name", ""), [], []))
            self.row = 1
        elif tag == COMMENT:
            self.in_comment = True

    def text(self, text: str) -> None:
        if not self.in_comment:
            self.words.append(text)

    def end(self, tag: str) -> None:
        if tag in CELLS:
            self._end_cell(int(self.about.get(COLUMNS, 1)))
        elif tag == ROW:
            if self.cells:
                self._copy(10 * (self.height - 1) * len(self.cells))  # A row costs more than its cells.
                self.sheets[-1][1].extend((self.row + at, self.cells) for at in range(self.height))
            self.row += self.height
        elif tag == COMMENT:
            self.in_comment = False

    def _end_cell(self, width: int) -> None:
        if text := _value(self.about) or "".join(self.words).strip():
            self._copy(width - 1)
            for at in range(width):
                self.cells[self.column + at] = text
            if (height := int(self.about.get(SPAN, 1))) > 1:
                self.sheets[-1][2].append((self.row, self.row + height - 1, self.column))
        self.column += width

    def _copy(self, cells: int) -> None:
        self.copies += max(cells, 0)
        if self.copies > MOST_CELLS:
            raise too_scattered(self.path)
