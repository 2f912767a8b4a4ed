"""Which row of a new register continues which row of an earlier one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.geodesy import in_space
from wayside.inventory.agency.id_map import IdMap, resolve_id_map
from wayside.inventory.agency.pairing import pair_points
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.inventory.agency.records import CentreLine, RegisterRow

MAX_UNMOVED_DISTANCE_M = 1
MAX_MAPPED_DISTANCE_M = 100
DISTANCE_REMEDY = "Correct the row or, if it is right, give it again with --confirm."
OTHER_ID_COST = 0.05  # See `Misfit`. It decides between rows at about the same distance.


class NamedRow(NamedTuple):
    name: str  # Unique in its register: see `get_row_names`.
    row: RegisterRow


class RowMatcher:
    """Matches the `new_rows` with stored rows, which are given by key. No row or key is matched twice."""

    def __init__(self, new_rows: Sequence[NamedRow], route: Sequence[CentreLine]) -> None:
        self.keys: dict[int, str] = {}  # By the index of the new row.
        self._new_rows, self._route = new_rows, route
        self._points = self._compute_points(new_rows)
        self._free_indexes, self._used_keys = set(range(len(new_rows))), set[str]()

    def apply_id_map(self, id_map: IdMap, stored: Mapping[str, NamedRow], *, confirm: bool) -> None:
        keys, rows = list(stored), list(stored.values())
        points = self._compute_points(rows)
        links = resolve_id_map(id_map, [row.name for row in rows], [row.name for row in self._new_rows])
        for entry, old_index, new_index in links:
            if old_index is not None and new_index is not None:
                distance_m = np.linalg.norm(points[old_index] - self._points[new_index])
                if distance_m > MAX_MAPPED_DISTANCE_M and not confirm:
                    cause = f"{entry.location}: {entry.old_id!r} and {entry.new_id!r} are {distance_m:,.0f} m apart"
                    raise InputError(id_map.path, cause, DISTANCE_REMEDY)
                self._add_match(new_index, keys[old_index])
            elif old_index is not None:
                self._used_keys.add(keys[old_index])
            elif new_index is not None:
                self._free_indexes.remove(new_index)

    def match_rows(self, stored: Mapping[str, NamedRow]) -> None:
        """Match first by id and position, then by position, and last by id alone, for a row that has moved."""
        keys = [key for key in stored if key not in self._used_keys]
        if not (keys and self._free_indexes):
            return
        rows = [stored[key] for key in keys]
        points, indexes_by_name = self._compute_points(rows), defaultdict(list)
        for index, row in enumerate(rows):
            indexes_by_name[row.name].append(index)
        same_name = [
            (new_index, old_index)
            for new_index in sorted(self._free_indexes)
            for old_index in indexes_by_name.get(self._new_rows[new_index].name, ())
        ]
        for new_index, old_index in same_name:
            old_row, new_row = rows[old_index].row, self._new_rows[new_index].row
            is_unmoved = old_row == new_row or (
                np.linalg.norm(points[old_index] - self._points[new_index]) <= MAX_UNMOVED_DISTANCE_M
                and _are_compatible(old_row, new_row)
            )
            if is_unmoved:
                self._add_match(new_index, keys[old_index])
        self._match_positions(keys, rows, points)
        for new_index, old_index in same_name:
            self._add_match(new_index, keys[old_index])

    def _match_positions(self, keys: Sequence[str], rows: Sequence[NamedRow], points: Array) -> None:
        new_indexes = [index for index in sorted(self._free_indexes) if np.isfinite(self._points[index, 0])]
        old_indexes = [
            index for index, key in enumerate(keys) if key not in self._used_keys and np.isfinite(points[index, 0])
        ]
        if not (new_indexes and old_indexes):
            return

        def compute_costs(first: Array, second: Array) -> Array:
            pairs = zip(first.tolist(), second.tolist(), strict=True)
            return np.array([_get_cost(self._new_rows[new_indexes[i]], rows[old_indexes[j]]) for i, j in pairs])

        for i, j in zip(*pair_points(self._points[new_indexes], points[old_indexes], compute_costs), strict=True):
            self._add_match(new_indexes[i], keys[old_indexes[j]])

    def _add_match(self, new_index: int, key: str) -> None:
        if new_index in self._free_indexes and key not in self._used_keys:
            self.keys[new_index] = key
            self._free_indexes.remove(new_index)
            self._used_keys.add(key)

    def _compute_points(self, rows: Sequence[NamedRow]) -> Array:
        """Return (N, 3) in metres, with NaN for a row without a position."""
        placed = Reconciliation([each.row for each in rows], (), self._route).placed
        return in_space(np.array([(row.lat, row.lon) for row in placed], float).reshape(-1, 2))


def _get_cost(first: NamedRow, second: NamedRow) -> float:
    if first.name == second.name:
        return 0 if _are_compatible(first.row, second.row) else 2 * OTHER_ID_COST
    return OTHER_ID_COST if _are_compatible(first.row, second.row) else 1


def _are_compatible(first: RegisterRow, second: RegisterRow) -> bool:
    pairs = (first.kind, second.kind), (first.type, second.type), (first.side, second.side)
    return first.other_kind == second.other_kind and all(a == b for a, b in pairs if a and b)
