"""The versions of the register, and the identity of a row across them.

A row's key is its name in the latest register. One that is not in that register keeps its last name, with a suffix if
another row has taken that name. Orders, remarks, events and proof refer to a row by `OF_A_ROW` and its key.
"""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import count
from typing import Any

from wayside.core.labels import AssetType, Kind
from wayside.inventory.agency.id_map import IdMap
from wayside.inventory.agency.records import CentreLine, RegisterRow
from wayside.inventory.agency.renumbering import NamedRow, RowMatcher
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.agency.versions import Part, Versions
from wayside.inventory.corrections import OF_A_ROW

log = logging.getLogger("wayside")

OWNER_COLUMNS = {"crew": "owner", "events": "owner", "corrections": "asset_id", "whole_frames": "owner"}
KINDS, TYPES = {each.value: each for each in Kind}, {each.value: each for each in AssetType}
ROW_PARAMETERS = ", ".join("?" * len(RegisterRow._fields))
RowsByKey = dict[str, NamedRow]


def decode_row(values: Sequence[Any]) -> RegisterRow:
    return RegisterRow._make((values[0], KINDS.get(values[1]), *values[2:-1], TYPES.get(values[-1])))


class RegisterHistory:
    def __init__(self, database: sqlite3.Connection, versions: Versions) -> None:
        self.database, self._versions = database, versions

    def read_version(self, day: date) -> RowsByKey:
        """Return the register that is in force on `day`."""
        first_day = self._versions.get_first_day(Part.REGISTER, day)
        if first_day != self._versions.list_dates(Part.REGISTER)[-1]:
            return dict(self._select_rows("valid_from = ?", first_day.isoformat()))
        rows = list(map(decode_row, self.database.execute("SELECT * FROM register ORDER BY rowid")))
        return {name: NamedRow(name, row) for name, row in zip(get_row_names(rows), rows, strict=True)}

    def _select_rows(self, condition: str, *values: str) -> Iterable[tuple[str, NamedRow]]:
        rows = self.database.execute(f"SELECT * FROM former_rows WHERE {condition} ORDER BY rowid", values)
        return ((key, NamedRow(name, decode_row(cells))) for _, key, name, *cells in rows)

    def list_former_names(self) -> list[tuple[str, str]]:
        """Return each name that a row no longer has, with the row's key."""
        return self.database.execute("SELECT DISTINCT name, key FROM former_rows WHERE name != key").fetchall()

    def get_entry_days(self, day: date, keys: Iterable[str]) -> dict[str, date]:
        """Return since when each of `keys` has been listed without a break, as of `day`. Omits those always listed."""
        entry_days, remaining = dict[str, date](), set(keys)
        for first_day in reversed(self._versions.list_dates(Part.REGISTER)):
            if date.min < first_day <= day:
                previous = self._versions.get_first_day(Part.REGISTER, first_day - timedelta(1))
                rows = self.database.execute("SELECT key FROM former_rows WHERE valid_from = ?", [str(previous)])
                added = remaining - {key for (key,) in rows}
                entry_days |= dict.fromkeys(added, first_day)
                remaining -= added
        return entry_days

    def match_rows(
        self,
        rows: Sequence[RegisterRow],
        route: Sequence[CentreLine],
        id_map: IdMap | None,
        day: date,
        *,
        confirm: bool,
    ) -> dict[int, str]:
        """Return the key that each of `rows` continues, by index. The old ids of `id_map` are those of `day`."""
        base = self.read_version(day)
        matcher = RowMatcher(list(map(NamedRow, get_row_names(rows), rows, strict=True)), route)
        if id_map:
            matcher.apply_id_map(id_map, base, confirm=confirm)
        matcher.match_rows(base)
        matcher.match_rows({key: row for key, row in self._read_known_rows().items() if key not in base})
        return matcher.keys

    def _read_known_rows(self) -> RowsByKey:
        return dict(self._select_rows("TRUE")) | self.read_version(date.max)

    def save_version(self, rows: Sequence[RegisterRow], valid_from: date, old_keys: Mapping[int, str]) -> None:
        """Store `rows` as the version from `valid_from`. `old_keys` is the result of `match_rows`."""
        new_rows = list(map(NamedRow, get_row_names(rows), rows, strict=True))
        latest_day = self._versions.list_dates(Part.REGISTER)[-1]
        latest, known = self.read_version(date.max), self._read_known_rows()
        renamed_count = sum(known[key].name != new_rows[index].name for index, key in old_keys.items())
        if renamed_count and valid_from >= latest_day:
            log.info("Rows with a new id, which keep their orders and remarks: %s.", f"{renamed_count:,}")
        names = [row.name for row in new_rows]
        taken = {*known, *names}
        if valid_from >= latest_day:
            self._insert_rows(latest_day, latest)
            new_keys, renames = names, {key: names[index] for index, key in old_keys.items()}
            renames |= {key: _create_key(key, taken) for key in sorted((known.keys() - renames.keys()) & {*names})}
        else:
            renames = {}
            new_keys = [
                old_keys.get(index) or (_create_key(name, taken) if name in known else name)
                for index, name in enumerate(names)
            ]
        self.database.execute("UPDATE former_rows SET valid_from = NULL WHERE valid_from = ?", [str(valid_from)])
        self._rename_keys({old: new for old, new in renames.items() if old != new})
        look_ids = {key: {new_keys[index], rows[index].register_id} for index, key in old_keys.items()}
        new_ids = {key: look_ids.get(key, {renames.get(key, key)}) for key in known}
        self._copy_looks(known, new_ids)
        if valid_from >= latest_day:
            self.database.execute("DELETE FROM register")
            self.database.executemany(f"INSERT INTO register VALUES ({ROW_PARAMETERS})", rows)
        else:
            self._insert_rows(valid_from, dict(zip(new_keys, new_rows, strict=True)))
        self._delete_redundant_rows({*names} if valid_from >= latest_day else latest)

    def _insert_rows(self, valid_from: date, rows: RowsByKey) -> None:
        self.database.executemany(
            f"INSERT INTO former_rows VALUES (?, ?, ?, {ROW_PARAMETERS})",
            ((str(valid_from), key, name, *row) for key, (name, row) in rows.items()),
        )

    def _delete_redundant_rows(self, latest_keys: Container[str]) -> None:
        """Of a replaced version, keep only what identifies a renamed or dropped row."""
        seen, redundant = set[tuple[str, str]](), []
        query = "SELECT rowid, key, name FROM former_rows WHERE valid_from IS NULL ORDER BY rowid DESC"
        for rowid, key, name in self.database.execute(query).fetchall():
            if (key == name and key in latest_keys) or (key, name) in seen:
                redundant.append((rowid,))
            seen.add((key, name))
        self.database.executemany("DELETE FROM former_rows WHERE rowid = ?", redundant)

    def _rename_keys(self, renames: Mapping[str, str]) -> None:
        self._update_column("former_rows", "key", renames)
        self._update_column("corrections", "value", renames, "action = 'accept'")
        owners = {OF_A_ROW + old: OF_A_ROW + new for old, new in renames.items()}
        for table, column in OWNER_COLUMNS.items():
            self._update_column(table, column, owners)

    def _update_column(self, table: str, column: str, renames: Mapping[str, str], condition: str = "TRUE") -> None:
        """Apply all `renames` at once. The detour through a BLOB lets two values of a unique column be swapped."""
        rows = self.database.execute(f"SELECT rowid, {column} FROM {table} WHERE {condition}")
        updates = [(renames[value], rowid) for rowid, value in rows if value in renames]
        query = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
        self.database.executemany(query, ((value.encode(), rowid) for value, rowid in updates))
        self.database.executemany(query, updates)

    def _copy_looks(self, known: RowsByKey, new_ids: Mapping[str, set[str]]) -> None:
        """Looks are selected by id and position, so each row's are made available under its `new_ids`."""
        targets = defaultdict[str, set[str]](set)
        for key, (_, row) in known.items():
            targets[key] |= new_ids[key]
            targets[row.register_id] |= new_ids[key]
        looks = self.database.execute("SELECT * FROM looks").fetchall()
        copies = ((new_id, *rest) for old_id, *rest in looks for new_id in sorted(targets[old_id] - {old_id}))
        self.database.executemany("INSERT OR IGNORE INTO looks VALUES (?, ?, ?, ?, ?, ?, ?)", copies)


def _create_key(name: str, taken: set[str]) -> str:
    """Return a key for a row that is not in the latest register, and add it to `taken`."""
    key = next(key for number in count(1) if (key := f"{name} (former {number})") not in taken)
    taken.add(key)
    return key
