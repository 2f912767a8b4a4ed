"""A file's rows as text, and what has been made of them so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array, Mask
from wayside.core.tables import undefused
from wayside.inventory.agency.records import CentreLine

BLANKS = {
    "-",
    "--",
    "?",
    "n/a",
    "#n/a",
    "#n/d",
    "na",
    "nan",
    "null",
    "none",
    "<null>",
    "s/d",
    "\N{EM DASH}",
    "\N{EN DASH}",
}


@dataclass(frozen=True)
class Sheet:
    """A table, a workbook's sheet or a GIS file's layer."""

    names: list[str]  # See `plain_name`.
    titles: list[str]
    places: list[str]  # Where each row is in the file.
    cells: list[list[str]]  # Each row's, in the order of the titles.
    geometries: Array | None = None  # None for a row without one.
    crs: str | None = None  # Of the geometries, if the file states it.

    def rows(self) -> list[tuple[str, dict[str, str]]]:
        """Each one's place, and its cells by name."""
        named = (dict(zip(self.names, map(undefused, cells), strict=False)) for cells in self.cells)
        return list(zip(self.places, named, strict=True))

    def index(self, name: str) -> int:
        """Of the columns that have this name, the last."""
        return len(self.names) - 1 - self.names[::-1].index(name)

    def title(self, name: str) -> str:
        return self.titles[self.index(name)]

    def column(self, name: str | None) -> list[str]:
        """With placeholders, such as n/a, left empty."""
        if not name:
            return [""] * len(self.cells)
        at = self.index(name)
        return ["" if (cell := cells[at]).casefold() in BLANKS else undefused(cell) for cells in self.cells]

    def filled(self) -> list[str]:
        """The names of the columns that hold anything."""
        return [name for at, name in enumerate(self.names) if any(cells[at] for cells in self.cells)]


@dataclass
class Draft:
    """A register's sheet while it is read. Its cells may change its columns' roles."""

    sheet: Sheet
    path: Path
    crs: str | None  # Of its columns of coordinates.
    named: Mapping[str, str]
    route: Sequence[CentreLine]
    roles: dict[str, str]
    notes: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)  # By the row's number.
    wants_route: bool = False  # Whether a route could tell how it is meant.

    def free(self, role: str) -> list[str]:
        """The columns that are left for a role, if it has none and may have one."""
        is_open = role not in self.roles and role not in self.named
        return [name for name in self.sheet.filled() if name not in self.roles.values()] if is_open else []

    def blame(self, texts: Sequence[str], unread: Mask, cause: str) -> None:
        for at in np.flatnonzero(unread).tolist():
            if texts[at]:
                self.faults.setdefault(at, f"{texts[at][:60]!r} {cause}")
