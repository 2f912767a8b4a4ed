"""The survey's board, as the last writing of its outputs left it."""

from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, json

from wayside.outputs.report.page_data import BOARD, COLUMNS


class Place(NamedTuple):
    """What the agency's files say of an asset. It takes the whole survey to work out, and no correction moves it."""

    road: str
    chainage_m: float | None
    side: str
    offset_m: float | None
    register_id: str | None


class _Content(Struct):
    assets: list[tuple[object, ...]] = []
    weeks: list[str] = []


def stamp_of(folder: Path) -> str | None:
    try:
        about = (folder / BOARD).stat()
    except OSError:
        return None
    return f"{about.st_mtime_ns}-{about.st_size}"


class Board:
    def __init__(self, folder: Path) -> None:
        self._path, self.stamp = folder / BOARD, stamp_of(folder)

    @cached_property
    def text(self) -> bytes:
        return self._path.read_bytes() if self.stamp else b"{}"

    @cached_property
    def _content(self) -> _Content:
        return json.decode(self.text, type=_Content)

    @cached_property
    def places(self) -> dict[str, Place]:
        place = itemgetter(*map(COLUMNS.index, Place._fields))
        return {str(row[0]): Place(*place(row)) for row in self._content.assets}

    @property
    def weeks(self) -> list[str]:
        return self._content.weeks
