"""The monthly report for the client, rendered from a month's statement."""

from collections import defaultdict
from math import floor
from pathlib import Path
from typing import Any

from wayside.contract.records import Statement
from wayside.contract.statement import get_statement, sum_by_type
from wayside.core.files import write_bytes
from wayside.core.selection import Selection
from wayside.inventory.contract import Contract
from wayside.outputs.report.templates import rendered
from wayside.outputs.selecting import Chooser

TICK_STEPS_PERCENT = (1, 2, 5, 10, 20)


def write_monthly_report(contract: Contract, selection: Selection, path: Path) -> int:
    """Write the report of `selection.month`, by default the latest. Return the number of its indicator rows."""
    statement = get_statement(contract, selection.month, Chooser(contract.ledger, selection).overlaps)
    write_bytes(path, render_monthly_report(statement, limits=_describe_limits(selection)).encode())
    return len(statement.indicators)


def render_monthly_report(statement: Statement, **template_values: object) -> str:
    totals, plot = sum_by_type(statement.indicators), _build_plot(statement)
    return rendered("monthly.html", statement=statement, totals=totals, plot=plot, **template_values)


def _describe_limits(selection: Selection) -> list[str]:
    ends = (("from", selection.from_km), ("to", selection.to_km))
    return [
        *filter(None, [selection.road]),
        *(f"{preposition} km {km:g}" for preposition, km in ends if km is not None),
        *(name.replace("_", " ") for name in (*selection.kinds, *selection.types)),
    ]


def _build_plot(statement: Statement) -> dict[str, Any]:
    """Return each type's percentages by month index. The axis starts at a round number below them and the target."""
    months, lines = sorted({row.month for row in statement.trend}), defaultdict[str, dict[int, float]](dict)
    for row in statement.trend:
        if row.share_in_place is not None:
            lines[row.type][months.index(row.month)] = 100 * row.share_in_place
    minimum = min(
        [statement.terms.target_percent or 100, *(value for line in lines.values() for value in line.values())]
    )
    step = next(step for step in TICK_STEPS_PERCENT if 100 - minimum <= 5 * step)
    first_tick = min(floor(minimum / step) * step, 100 - 2 * step)
    return {"months": months, "lines": dict(lines), "ticks": range(first_tick, 101, step)}
