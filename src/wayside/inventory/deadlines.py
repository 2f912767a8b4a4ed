"""How many days the contract allows for mending each fault."""

import re
from collections.abc import Container, Iterable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from wayside.core.errors import InputError
from wayside.core.findings import FAULTS, Asset, Status
from wayside.core.labels import AssetType, Kind
from wayside.inventory.calendars import ONE_DAY, WorkingCalendar


class Allowance(NamedTuple):
    days: int
    is_working: bool = False  # Whether only working days count.

    def __str__(self) -> str:
        return f"{self.days} working day{'s' * (self.days != 1)}" if self.is_working else str(self.days)


DaysAllowed = Mapping[tuple[str, str], Allowance]  # By fault, and by type or kind. An empty one stands for any.
USUAL_DAYS = {Status.MISSING: 14, Status.DAMAGED: 14, Status.LEANING: 30, Status.OVERGROWN: 30}
SORTS = tuple(dict.fromkeys(map(str, (*AssetType, *Kind))))


def read_rules(texts: Iterable[str]) -> DaysAllowed:
    """From `missing:sign=2`, `missing=7`, `sign=3` or `30`. `missing=5wd` is in working days."""
    rules = {}
    for text in texts:
        rule = re.fullmatch(r"(?:(\w+)(?::(\w+))?=)?(\d{1,4})(wd|workingdays?)?", text.replace(" ", "").lower())
        words = [word for word in rule.groups()[:2] if word] if rule else []
        faults, sorts = ([word for word in words if word in known] for known in (FAULTS, SORTS))
        if not rule or len(faults[:1] + sorts[:1]) < len(words):
            remedy = f"The faults are {', '.join(FAULTS)}; the types are {', '.join(SORTS)}."
            raise InputError(f"--days-allowed {text}", "is not like missing=7, missing=5wd or missing:sign=2", remedy)
        rules["".join(faults), "".join(sorts)] = Allowance(int(rule[3]), bool(rule[4]))
    return rules


def select_allowances(fault: Status, asset: Asset, rules: DaysAllowed) -> list[Allowance]:
    """Return the most exact rules. Of several, the one with the earliest deadline counts."""
    sort = asset.type or asset.kind
    for keys in ([(fault, sort)], [(fault, asset.kind)], [(fault, ""), ("", sort), ("", asset.kind)], [("", "")]):
        if allowances := [rules[key] for key in keys if key in rules]:
            return allowances
    return [Allowance(USUAL_DAYS[fault])]


def compute_due(start: date, allowance: Allowance, calendar: WorkingCalendar, stopped_days: Container[date]) -> date:
    """Return the last day on which a repair is on time. Counting begins on the day after `start`."""
    if not (allowance.is_working or stopped_days):
        return start + timedelta(allowance.days)
    due, remaining_count = start, allowance.days
    while remaining_count or due + ONE_DAY in stopped_days:  # No defect becomes late while its clock is stopped.
        due += ONE_DAY
        if due not in stopped_days and (not allowance.is_working or calendar.is_working_day(due)):
            remaining_count -= 1
    return due


def in_words(rules: DaysAllowed) -> str:
    usual = {} if ("", "") in rules else {(str(fault), ""): Allowance(days) for fault, days in USUAL_DAYS.items()}
    return ", ".join(
        f"{' '.join(key).strip().replace('_', ' ') or 'otherwise'} {days}"
        for key, days in sorted({**usual, **rules}.items(), reverse=True)
    )
