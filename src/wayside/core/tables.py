"""Reading tables as people and loggers save them, and writing them so that spreadsheets open them as meant."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from math import isfinite
from pathlib import Path

from wayside.core.errors import InputError, reading
from wayside.core.files import replacing
from wayside.core.limits import LARGEST_TEXT_BYTES

FORMULA_STARTS = frozenset("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")  # With the full-width forms, which Excel converts.
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
TITLE_LINES, CELL_LINES, PIECE = 200, 200, 1 << 20
Row = tuple[int, list[str]]  # Its line number, and a cell or more for each name.


@dataclass(frozen=True)
class Table[Rows: Iterable[Row]]:
    names: list[str]  # In lower case, with single spaces between their words.
    rows: Rows
    titles: list[str]  # The names as they were written.
    above: Sequence[str] = ()  # The row before the header, which may be its upper half.


def as_text(data: bytes) -> str:
    """Numbers and the names of columns are ASCII in any code page. Loggers pad with NULs, and UTF-16 is half NULs."""
    return data.decode("utf-8-sig", errors="replace").replace("\0", "")


def as_number(text: str) -> float:
    """With a decimal point or comma. Raises ValueError with the text."""
    try:
        if isfinite(number := float(text.replace(",", "."))):
            return number
    except ValueError:
        pass
    raise ValueError(text or "an empty cell")


def read_text(path: Path) -> str:
    return as_text(read_bytes(path))


def read_pieces(path: Path) -> Iterator[str]:
    """As `read_text`, in pieces that end with a line."""
    with reading(path), _within_the_limit(path).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        while piece := file.read(PIECE):
            yield (piece + file.readline()).replace("\0", "")


def read_bytes(path: Path) -> bytes:
    with reading(path):
        return _within_the_limit(path).read_bytes()


def _within_the_limit(path: Path) -> Path:
    if path.stat().st_size > LARGEST_TEXT_BYTES:
        raise InputError(path, f"is larger than {LARGEST_TEXT_BYTES // 10**6} MB", "Split it, for instance by day.")
    return path


def find_table(text: str, is_header: Callable[[Sequence[str]], bool], path: Path) -> Table[list[Row]] | None:
    """From the first line that is a header on, without empty rows and repeats of the header."""
    table = stream_table([text], is_header, path)
    return Table(table.names, list(table.rows), table.titles) if table else None


def stream_table(
    pieces: Iterable[str], is_header: Callable[[Sequence[str]], bool], path: Path
) -> Table[Iterator[Row]] | None:
    lines = chain.from_iterable(piece.splitlines(keepends=True) for piece in pieces)
    head = list(islice(lines, TITLE_LINES + CELL_LINES))
    start, end, before = 0, 0, 0  # The lines of the last row that was tried, and the first of the row before it.
    for number, line in enumerate(head[:TITLE_LINES]):
        own = [each[:10_000] for each in head[number : number + CELL_LINES]]
        delimiter = max(";\t|,", key=_first_record(own).count if '"' in line else line.count)
        last, header = next(_rows(own, delimiter, number, path))
        if number >= end:
            before, start, end = start, number, last
        if _is_header(header, is_header):
            _, above = next(_rows(head[before:number], delimiter, before, path), (0, []))
            return _table(_rows(chain(head[number:], lines), delimiter, number, path), above)
    return None


def table_in(rows: Sequence[Row], is_header: Callable[[Sequence[str]], bool]) -> Table[Iterator[Row]] | None:
    """As `stream_table`, for rows that have their cells already."""
    for at, (number, cells) in enumerate(rows[:TITLE_LINES]):
        if _is_header(cells, is_header):
            return _table(iter(rows[at:]), rows[at - 1][1] if at and rows[at - 1][0] == number - 1 else [])
    return None


def _is_header(cells: list[str], is_header: Callable[[Sequence[str]], bool]) -> bool:
    return sum(map(bool, names := [plain_name(cell) for cell in cells])) > 1 and is_header(names)


def _table(rows: Iterator[Row], above: list[str]) -> Table[Iterator[Row]]:
    _, header = next(rows)
    titles = [re.sub(r"\s*[\r\n]\s*", " ", undefused(cell)) for cell in header]
    return Table([plain_name(title) for title in titles], _filled(rows, header), titles, above)


def _filled(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    width, header = len(header), header[1:]
    for row in rows:
        if any(cells := row[1]) and cells[1:] != header:
            cells += [""] * (width - len(cells))
            yield row


def _first_record(lines: Sequence[str]) -> str:
    """The first line, and those that it takes to close its quotes."""
    quotes = accumulate(line.count('"') for line in lines)
    return "".join(lines[: next((at for at, count in enumerate(quotes, 1) if count % 2 == 0), 1)])


def _rows(lines: Iterable[str], delimiter: str, before: int, path: Path) -> Iterator[Row]:
    """A quote that would swallow the rows below it, as a ditto mark does, is taken for a letter."""
    source, ahead, number, width = iter(lines), deque[str](), before, 0
    while line := ahead.popleft() if ahead else next(source, ""):
        number += 1
        try:
            cells, is_open = _quoted(line, delimiter, width) if '"' in line else (line.split(delimiter), False)
            if is_open:
                ahead.extend(islice(source, CELL_LINES - len(ahead)))
                if whole := _wrapped([line, *ahead], delimiter, len(cells) if 0 < width <= len(cells) else 0):
                    cells = whole[1]
                    for _ in range(whole[0] - 1):
                        number += bool(ahead.popleft())
        except csv.Error as error:
            raise InputError(path, f"line {number} is not CSV ({error})", "Mend it.") from error
        width = width or len(cells)
        yield number, list(map(str.strip, cells))


def _quoted(line: str, delimiter: str, width: int) -> tuple[list[str], bool]:
    """Its cells if it is a row by itself, and whether it leaves a quote open."""
    reader = csv.reader((line, ""), delimiter=delimiter, skipinitialspace=True)
    cells = next(reader)
    if len(cells) < width == len(bare := line.split(delimiter)) and sum(cell.strip() == '"' for cell in bare) > 1:
        return bare, False
    return (cells, False) if reader.line_num == 1 else ([*cells[:-1], *f'"{cells[-1]}'.split(delimiter)], True)


def _wrapped(lines: list[str], delimiter: str, full: int) -> Row | None:
    """How many lines the first row takes, and its cells. None if its quote is stray.

    `full` is how many cells the first line has, if they fill a row.
    """
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    cells = next(reader)
    if reader.line_num > len(lines):
        return None
    rest = [line for line in lines[1 : reader.line_num] if line.strip()]
    closes_a_cell = re.match(rf'(?:[^"]|"")*"\s*({re.escape(delimiter)}|$)', rest[-1])
    are_rows = full and all(len(_quoted(line, delimiter, full)[0]) >= full for line in rest)
    return (reader.line_num, cells) if closes_a_cell and not are_rows else None


def plain_name(cell: str) -> str:
    """Its words in lower case, without accents."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", narrowed(cell)))
    return " ".join(re.findall(r"[^\W_º]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", bare).casefold()))


def narrowed(text: str) -> str:
    """With ASCII for the wide letters and digits of East Asian keyboards, and for the minus sign."""
    return text if text.isascii() else text.translate(NARROW)


def legible(text: str) -> str:
    """Without the control characters that XML cannot hold."""
    return re.sub("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "", text)


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]], *, for_excel: bool = False) -> None:
    """`for_excel` adds the byte-order mark without which Excel garbles names that are not ASCII."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig" if for_excel else "utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_defused(columns))
        writer.writerows(map(_defused, rows))


def undefused(cell: str) -> str:
    """Without the mark that `write_csv` has put in front."""
    return cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell


def _defused(row: Iterable[object]) -> list[object]:
    """A drive called `=1+1` must not be worked out."""
    return [f"'{cell}" if isinstance(cell, str) and cell[:1] in FORMULA_STARTS else cell for cell in row]
