"""The stored statements of closed months, and the filter that selects part of one."""

import zlib
from collections.abc import Callable, Iterable, Mapping

from msgspec import json
from msgspec.structs import replace

from wayside.contract.records import Extent, Statement
from wayside.inventory.agency.indicators import Indicator
from wayside.inventory.store import Survey

ExtentFilter = Callable[[Extent], bool]


def list_closed_months(survey: Survey) -> list[str]:
    return [month for (month,) in survey.database.execute("SELECT month FROM closed_months ORDER BY month")]


def load_closed_months(survey: Survey) -> dict[str, Statement]:
    """Return the statements by month, in calendar order."""
    rows = survey.database.execute("SELECT month, statement FROM closed_months ORDER BY month")
    return {month: json.decode(zlib.decompress(data), type=Statement) for month, data in rows}


def save_closed_month(survey: Survey, statement: Statement, package_sha256: str) -> None:
    """Call it within a transaction."""
    values = statement.month, zlib.compress(json.encode(statement)), package_sha256
    survey.database.execute("INSERT INTO closed_months VALUES (?, ?, ?)", values)


def get_package_sha256(survey: Survey, month: str) -> str:
    return str(
        survey.database.execute("SELECT package_sha256 FROM closed_months WHERE month = ?", [month]).fetchone()[0]
    )


def filter_statement(statement: Statement, is_selected: ExtentFilter) -> Statement:
    """Keep each section and type of which `is_selected` accepts any part. A closed month's rows cannot be split."""
    if all(map(is_selected, statement.extents)):
        return statement
    keys = {(extent.section, extent.group) for extent in statement.extents if is_selected(extent)}
    return replace(
        statement,
        indicators=[row for row in statement.indicators if (row.section, row.type) in keys],
        defects=[defect for defect in statement.defects if (defect.section, defect.type) in keys],
        adjustments=[each for each in statement.adjustments if (each.section, each.type) in keys],
    )


def overlay_closed_months(rows: Iterable[Indicator], closed: Mapping[str, Statement]) -> list[Indicator]:
    """Return `rows` with those of each month in `closed` replaced by its frozen ones."""
    current = list(rows)
    frozen = [row for statement in closed.values() for row in statement.indicators]
    ranks = {section: rank for rank, section in enumerate(dict.fromkeys(row.section for row in (*current, *frozen)))}
    merged = [*frozen, *(row for row in current if row.month not in closed)]
    return sorted(merged, key=lambda row: (ranks[row.section], row.month, row.type))
