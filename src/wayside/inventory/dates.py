"""Dates as people type them: parsed without guessing, and checked against the dates around them."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from math import isnan
from statistics import median_low

from wayside.core.errors import InputError
from wayside.inputs.gps.moments import ORDERS, midnight

ISO_REMEDY = "Write it as 2025-06-02."
CONFIRM_REMEDY = "Correct the date or, if it is right, give it again with --confirm."
MAX_GAP_DAYS = 180  # Half a year, so that a mistyped year exceeds it.
MAX_SHORT_YEAR_DISTANCE = 5  # In years from today, for reading `25/06/02` with the year first.
MIN_DATE_COUNT_FOR_MEDIAN = 3
SUPPORTED_YEARS = range(1990, 2100)


class UnconfirmedDateError(InputError):
    """A date is so far from the others that it is accepted only with `confirm`."""


def get_latest_past_day() -> date:
    """Return the latest date that is not in the future in every time zone."""
    return datetime.now(UTC).date() + timedelta(1)


def parse_date_candidates(text: str) -> dict[str, date]:
    """Return the date that `text` is in each of `ORDERS` in which it is valid."""
    candidates = {}
    for order in ORDERS:
        if not isnan(seconds := midnight(text, order)):
            day, leading = datetime.fromtimestamp(seconds, UTC).date(), re.match(r"(\d\d?)[/-]\d", text)
            expected = {"day first": day.day, "month first": day.month}.get(order, day.year % 100)
            if not leading or int(leading[1]) == expected:
                candidates[order] = day
    return candidates


def parse_dates(values: Sequence[tuple[str, date | str]], *, allow_future: bool = False) -> list[date]:
    """Parse `values`, each given with the label for its errors. They share one order of day and month, if one fits."""
    candidates = [_list_candidates(label, value, allow_future) for label, value in values]
    shared_orders = set(ORDERS).intersection(*candidates)
    days = []
    for (label, value), by_order in zip(values, candidates, strict=True):
        options = sorted({day for order, day in by_order.items() if order in shared_orders or not shared_orders})
        if len(options) > 1:
            raise InputError(label, f"{value} may be {' or '.join(map(str, options))}", ISO_REMEDY)
        days.append(options[0])
    return days


def _list_candidates(label: str, value: date | str, allow_future: bool) -> dict[str, date]:
    text = value.isoformat()[:10] if isinstance(value, date) else value.strip()
    candidates = {order: day for order, day in parse_date_candidates(text).items() if day.year in SUPPORTED_YEARS}
    if not candidates:
        raise InputError(label, f"{text!r} is not a whole date", ISO_REMEDY)
    year_first = candidates.get("year first")
    if len(candidates) > 1 and year_first and not re.match(r"\d{4}", text):
        is_distant = abs(year_first.year - date.today().year) > MAX_SHORT_YEAR_DISTANCE
        if is_distant and candidates.get("day first") != year_first:
            del candidates["year first"]
    latest = date.max if allow_future else get_latest_past_day()
    if not (possible := {order: day for order, day in candidates.items() if day <= latest}):
        raise InputError(label, f"{text} lies in the future", "Correct the date.")
    return possible


def require_near(label: str, day: date, references: Collection[date], description: str) -> None:
    """Raise `UnconfirmedDateError` if `day` is over `MAX_GAP_DAYS` from all `references`."""
    if (gap_days := min(abs((day - each).days) for each in references)) > MAX_GAP_DAYS:
        raise UnconfirmedDateError(label, f"{day} is {gap_days} days from {description}", CONFIRM_REMEDY)


def require_no_outlier(labelled_days: Iterable[tuple[str, date]]) -> None:
    """Raise `UnconfirmedDateError` for the first date of a list that is far from the list's median."""
    if len(items := list(labelled_days)) >= MIN_DATE_COUNT_FOR_MEDIAN:
        median = median_low(day for _, day in items)
        for label, day in items:
            require_near(label, day, [median], f"the list's other dates, around {median}")
