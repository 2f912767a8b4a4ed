"""Reading a table of `old_id` and `new_id`, and resolving it against two registers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from wayside.core.errors import InputError
from wayside.inventory.agency.sheets import read_sheets

ID_WORD = r"(?:(?:register|asset) ?)?(?:id|code|no|number|ref)"
OLD_TITLE, NEW_TITLE = (
    re.compile(rf"(?:{words})(?: ?{ID_WORD})?|{ID_WORD} ?(?:{words})") for words in ("old|previous|former", "new")
)


class IdMapEntry(NamedTuple):
    location: str  # In the file, such as `line 3`.
    old_id: str  # Empty for a row that is new.
    new_id: str  # Empty for a row that is dropped.


class IdMap(NamedTuple):
    path: Path
    entries: Sequence[IdMapEntry]


class IdLink(NamedTuple):
    """An `IdMapEntry` with the indexes of its rows."""

    entry: IdMapEntry
    old_index: int | None
    new_index: int | None


def read_id_map(path: Path) -> IdMap:
    entries = []
    for sheet in read_sheets(path, lambda names: all(_find_columns(names)), geometries=False):
        if not all(columns := _find_columns(sheet.names)):
            continue
        if any(len(names) > 1 for names in columns):
            raise InputError(path, "has several columns of old or new ids", "Keep one old_id and one new_id.")
        for location, old_id, new_id in zip(sheet.places, *(sheet.column(name) for (name,) in columns), strict=True):
            if (old_id or new_id) and (old_id, new_id) != tuple(sheet.title(name) for (name,) in columns):
                entries.append(IdMapEntry(location, old_id, new_id))
    if not entries:
        raise InputError(path, "has no rows under the titles old_id and new_id", "Give it these two columns.")
    for column in ("old_id", "new_id"):
        if not any(getattr(entry, column) for entry in entries):
            raise InputError(path, f"has nothing in its column {column}", "Give each row its old and its new id.")
    return IdMap(path, entries)


def _find_columns(names: Sequence[str]) -> list[list[str]]:
    return [[name for name in names if pattern.fullmatch(name)] for pattern in (OLD_TITLE, NEW_TITLE)]


def resolve_id_map(id_map: IdMap, old_names: Sequence[str], new_names: Sequence[str]) -> list[IdLink]:
    """Return one link for each distinct entry. Every id must name one row, and no row may be linked twice."""
    old_indexes = _resolve_column(id_map, "old_id", old_names, "the survey's register")
    new_indexes = _resolve_column(id_map, "new_id", new_names, "the new register")
    links: dict[tuple[str, int], IdLink] = {}
    for link in map(IdLink, id_map.entries, old_indexes, new_indexes, strict=True):
        for column, index in (("old_id", link.old_index), ("new_id", link.new_index)):
            if index is not None and (other := links.setdefault((column, index), link))[1:] != link[1:]:
                cause = (
                    f"{link.entry.location}: {column} {getattr(link.entry, column)!r} is on {other.entry.location} too"
                )
                raise InputError(id_map.path, cause, "Pair each old id with at most one new id, and the reverse.")
    return list(dict.fromkeys(links.values()))


def _resolve_column(id_map: IdMap, column: str, names: Sequence[str], description: str) -> list[int | None]:
    exact, normalized = {name: [index] for index, name in enumerate(names)}, defaultdict(list)
    for index, name in enumerate(names):
        normalized[_normalize_id(name)].append(index)
    indexes: list[int | None] = []
    for entry in id_map.entries:
        value = getattr(entry, column)
        matches = exact.get(value) or normalized.get(_normalize_id(value), [])
        if value and len(matches) != 1:
            cause = f"{entry.location}: {column} {value!r} is {'ambiguous' if matches else 'not'} in {description}"
            raise InputError(id_map.path, cause, "Correct the id, and check that the columns are not swapped.")
        indexes.append(matches[0] if value else None)
    return indexes


def _normalize_id(text: str) -> str:
    """Ignore case, spaces, Unicode forms, and the leading zeros that a spreadsheet strips from a number."""
    compact = "".join(normalize("NFKC", text).split()).casefold()
    return compact.lstrip("0") or "0" if compact.isdecimal() else compact
