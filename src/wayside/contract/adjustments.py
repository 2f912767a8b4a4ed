"""The differences between what the client has been told of a closed month, and what the survey now gives."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from wayside.contract.records import Adjustment, DefectRecord, Statement
from wayside.inventory.agency.indicators import Indicator

COUNTS = ("required", "in_place", "not_seen", "defects_overdue")
DAYS_LATE = "days_late"


def compute_adjustments(
    statement: Statement, issued: Iterable[Adjustment], indicators: Iterable[Indicator], defects: Iterable[DefectRecord]
) -> list[Adjustment]:
    """Compare the closed `statement`, after the adjustments already `issued`, with its month's current figures."""
    earlier = [each for each in issued if each.month == statement.month]
    return [*_compare_counts(statement, earlier, indicators), *_compare_defects(statement, earlier, defects)]


def _compare_counts(
    statement: Statement, earlier: Sequence[Adjustment], indicators: Iterable[Indicator]
) -> Iterator[Adjustment]:
    stated, current = (
        {(row.section, row.type, name): getattr(row, name) for row in rows for name in COUNTS}
        for rows in (statement.indicators, indicators)
    )
    stated |= {(each.section, each.type, each.figure): each.after for each in earlier if each.figure in COUNTS}
    for key in stated | current:
        if (before := stated.get(key, 0)) != (after := current.get(key, 0)):
            yield Adjustment(statement.month, *key, before, after)


def _compare_defects(
    statement: Statement, earlier: Sequence[Adjustment], defects: Iterable[DefectRecord]
) -> Iterator[Adjustment]:
    def convert_defects(records: Iterable[DefectRecord]) -> list[Adjustment]:
        return [
            Adjustment(
                statement.month, each.section, each.type, DAYS_LATE, None, each.days_late, each.defect_id, each.asset_id
            )
            for each in records
        ]

    def pop_stated(entry: Adjustment) -> int | None:
        """A register row's defect is stated without an asset, and has one once it is mended."""
        previous = stated.pop(_get_defect_key(entry), None) or stated.pop(str(entry.defect_id), None)
        return previous.after if previous else None

    stated = {_get_defect_key(each): each for each in convert_defects(statement.defects)}
    for each in (each for each in earlier if each.figure == DAYS_LATE):
        pop_stated(each)
        stated[_get_defect_key(each)] = each
    for current in convert_defects(defects):
        if (before := pop_stated(current)) != current.after:
            yield replace(current, before=before)
    yield from (replace(each, before=each.after, after=None) for each in stated.values() if each.after is not None)


def _get_defect_key(entry: Adjustment) -> str:
    """Return the defect's id with the asset's id in place of the register's, which a renumbering changes."""
    defect_id = str(entry.defect_id)
    return f"{entry.asset_id}/{defect_id.rpartition('/')[2]}" if entry.asset_id else defect_id
