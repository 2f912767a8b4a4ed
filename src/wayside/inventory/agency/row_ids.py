"""Ids for the rows of a register that has none. They depend on the position, so that an edit elsewhere moves none."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from wayside.core.labels import Kind
from wayside.inventory.agency.records import RegisterRow

LINE_ID = re.compile(r"(line|.* row) \d+|feature \d+ of .*")  # As surveys before format 6 named such rows.


def format_position_id(row: RegisterRow) -> str | None:
    """Return an id such as `47.52000N 9.11000E` or `N-340 12+350 R`, or None if `row` has no position."""
    if row.lat is not None and row.lon is not None:
        parts = [f"{abs(row.lat):.5f}{'NS'[row.lat < 0]}", f"{abs(row.lon):.5f}{'EW'[row.lon < 0]}"]
    elif row.chainage_m is not None:
        km, metres = divmod(round(row.chainage_m), 1000)
        parts = [row.road or "km", f"{km}+{metres:03}", (row.side or "")[:1].upper()]
    else:
        return None
    return " ".join(filter(None, [*parts, "sign" if row.kind == Kind.SIGN else ""]))  # It shares its pole's position.


def assign_position_ids(rows: Sequence[RegisterRow], locations: Sequence[str]) -> list[RegisterRow]:
    """Fill in each empty `register_id`. A row without a position gets its location in the file, from `locations`."""
    return [
        row if row.register_id else row._replace(register_id=position_id or location)
        for row, position_id, location in zip(rows, _list_position_ids(rows, {""}), locations, strict=True)
    ]


def inherit_line_ids(rows: Sequence[RegisterRow], stored_rows: Sequence[RegisterRow]) -> list[RegisterRow]:
    """Keep the id of each stored row that is named by a line, since crews' lists and the survey's records use it."""
    line_ids = {row.register_id for row in stored_rows if LINE_ID.fullmatch(row.register_id)}
    if not line_ids:
        return list(rows)
    position_ids = _list_position_ids(stored_rows, line_ids)
    inherited = {new: row.register_id for new, row in zip(position_ids, stored_rows, strict=True) if new}
    return [row._replace(register_id=inherited.get(row.register_id, row.register_id)) for row in rows]


def _list_position_ids(rows: Sequence[RegisterRow], replaced_ids: Collection[str]) -> Iterator[str | None]:
    """Yield a unique id for each row whose `register_id` is in `replaced_ids`, and None for the others."""
    counts = Counter[str]()
    for row in rows:
        if row.register_id in replaced_ids and (position_id := format_position_id(row)):
            counts[position_id] += 1
            yield position_id if counts[position_id] == 1 else f"{position_id} ({counts[position_id]})"
        else:
            yield None


def get_row_names(rows: Sequence[RegisterRow]) -> list[str]:
    """An id that the register has twice must not name two defects alike."""
    counts, names = Counter[str](), []
    for row in rows:
        counts[row.register_id] += 1
        names.append(row.register_id if (count := counts[row.register_id]) == 1 else f"{row.register_id} ({count})")
    return names
