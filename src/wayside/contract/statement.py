"""Building a month's statement: its indicators and defects, and the adjustments to the closed months before it."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from msgspec.structs import replace

from wayside.contract.adjustments import compute_adjustments
from wayside.contract.closed_months import (
    ExtentFilter,
    filter_statement,
    list_closed_months,
    load_closed_months,
    overlay_closed_months,
)
from wayside.contract.defect_records import list_defect_records
from wayside.contract.distance import measure_coverage
from wayside.contract.records import Adjustment, Extent, Statement, Terms
from wayside.core.errors import InputError
from wayside.inventory.agency.indicators import Indicator, section_of
from wayside.inventory.contract import Contract
from wayside.inventory.deadlines import in_words

TREND_MONTH_COUNT = 12


def get_month_bounds(month: str) -> tuple[date, date]:
    first_day = date.fromisoformat(f"{month}-01")
    return first_day, first_day.replace(day=monthrange(first_day.year, first_day.month)[1])


def get_statement(contract: Contract, month: str | None, is_selected: ExtentFilter) -> Statement:
    """Return the stored statement of a closed `month`, or else build it. None stands for the latest driven month.

    `is_selected` must match the filter of `contract`.
    """
    closed = load_selected_months(contract, is_selected)
    rows = overlay_closed_months(contract.compute_indicators(month), closed)
    months = sorted({row.month for row in rows})
    month = _require_month(contract, month, months)
    trend_months = months[: months.index(month) + 1][-TREND_MONTH_COUNT:]
    trend = sum_by_type(row for row in rows if row.month in trend_months)
    if month in closed:
        return replace(closed[month], trend=trend)
    survey, (first_day, last_day) = contract.survey, get_month_bounds(month)
    driven_days = [day for day in survey.drives.days.values() if day and day <= last_day]
    # A camera's clock may be ahead of today.
    last_day = min(last_day, contract.book.cutoff, max(contract.book.as_of, first_day, *driven_days))
    is_after_closed = all(other < month for other in list_closed_months(survey))
    return Statement(
        survey_name=contract.ledger.name,
        month=month,
        first_day=first_day,
        last_day=last_day,
        issued=date.today(),
        is_closed=False,
        terms=_get_terms(contract, last_day),
        coverage=measure_coverage(survey, contract.ledger.route, first_day, last_day),
        indicators=[row for row in rows if row.month == month],
        trend=trend,
        defects=list_defect_records(contract, first_day, last_day),
        adjustments=list_pending_adjustments(contract, is_selected) if is_after_closed else [],
        extents=_list_extents(contract, last_day),
    )


def load_selected_months(contract: Contract, is_selected: ExtentFilter) -> dict[str, Statement]:
    """Return the selected part of each closed month that has ended by the cutoff of `contract`."""
    return {
        month: filter_statement(statement, is_selected)
        for month, statement in load_closed_months(contract.survey).items()
        if statement.last_day <= contract.book.cutoff
    }


def list_pending_adjustments(contract: Contract, is_selected: ExtentFilter) -> list[Adjustment]:
    """Return the adjustments that no closed month has stated yet."""
    if not (closed := load_closed_months(contract.survey)):
        return []
    # Closed months cover the whole survey, and so must the figures that they are compared with.
    whole = contract.create_view(closed[max(closed)].last_day, unfiltered=True)
    rows_by_month = defaultdict(list)
    for row in whole.compute_indicators(max(closed)):
        rows_by_month[row.month].append(row)
    issued = [each for statement in closed.values() for each in statement.adjustments]
    adjustments = [
        adjustment
        for month, statement in closed.items()
        for defects in [list_defect_records(whole, statement.first_day, statement.last_day)]
        for adjustment in compute_adjustments(statement, issued, rows_by_month[month], defects)
    ]
    extents = _list_extents(whole, whole.book.cutoff) if adjustments else []
    extents += [extent for statement in closed.values() for extent in statement.extents]
    excluded = {(each.section, each.group) for each in extents}
    excluded -= {(each.section, each.group) for each in extents if is_selected(each)}
    return [each for each in adjustments if (each.section, each.type) not in excluded]


def sum_by_type(rows: Iterable[Indicator]) -> list[Indicator]:
    """Return the totals over all sections, by month and type."""
    totals: dict[tuple[str, str], Indicator] = {}
    for row in rows:
        total = totals.setdefault((row.month, row.type), Indicator("All sections", row.month, row.type))
        total.required += row.required
        total.in_place += row.in_place
        total.not_seen += row.not_seen
        total.defects_overdue += row.defects_overdue
        total.is_observed |= row.is_observed
    return [totals[key] for key in sorted(totals)]


def _require_month(contract: Contract, month: str | None, months: Sequence[str]) -> str:
    if not months:
        first_day = min(filter(None, contract.survey.drives.days.values()), default=None)
        if first_day and contract.book.cutoff < first_day:
            option = f"--month {month}" if month else f"--as-of {contract.book.cutoff}"
            raise InputError(option, "is before the first drive", f"Its months are {first_day:%Y-%m} and later.")
        raise InputError(
            contract.survey.folder, "has no assets here that a dated drive went by", "Audit a drive first."
        )
    if month and month not in months:
        raise InputError(f"--month {month}", "is not in this survey", f"Its months are {months[0]} to {months[-1]}.")
    return month or months[-1]


def _get_terms(contract: Contract, day: date) -> Terms:
    terms = contract.survey.agency.get_terms(day)
    return Terms(
        contractor=terms.contractor,
        client=terms.client,
        contract=terms.contract,
        target_percent=terms.target_percent,
        days_allowed=in_words(contract.survey.agency.days_allowed(day)),
        has_register=bool(contract.get_period(day).ledger.reconciliation.rows),
    )


def _list_extents(contract: Contract, day: date) -> list[Extent]:
    """Include the holdings of defects, since the register of `day` may have dropped their rows."""
    period, chainages = contract.get_period(day), defaultdict[tuple[Any, ...], list[float]](list)
    for holding in (*period.holdings, *(contract.get_holding(defect, day) for defect in contract.defects)):
        asset, listed = holding.asset, holding.row or holding.asset
        group = section_of(holding, period.sections).name, str(listed.type or listed.kind or "")
        chainages[*group, asset.road, asset.kind, asset.type] += [] if asset.chainage_m is None else [asset.chainage_m]
    return [
        Extent(
            section, name, road, kind, asset_type, min(values, default=None), max(values) - min(values) if values else 0
        )
        for (section, name, road, kind, asset_type), values in chainages.items()
    ]
