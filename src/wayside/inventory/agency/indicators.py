"""What a contract is paid by: the share of assets in place, by section, month and type."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from natsort import natsort_key

from wayside.core.findings import Asset
from wayside.inventory.agency.records import RegisterRow, Section
from wayside.inventory.agency.sections import Sections
from wayside.inventory.defects import Defect, DefectBook
from wayside.inventory.drives import Drives
from wayside.inventory.holdings import Holding

Periods = dict[str, tuple[date, date]]  # The first and last counted day of each month.


@dataclass(slots=True)
class Indicator:
    section: str
    month: str
    type: str
    required: int = 0
    in_place: int = 0
    not_seen: int = 0  # Without those that have an unverified defect: they are known not to be in place.
    defects_overdue: int = 0  # At any time in the month.
    is_observed: bool = False  # Whether a pass in the month settled any of them.

    @property
    def share_in_place(self) -> float | None:
        """None if nothing was observed, since the share would then consist of old defects alone."""
        if self.required == self.not_seen or (self.not_seen and not self.is_observed):
            return None
        return round(self.in_place / (self.required - self.not_seen), 4)

    @property
    def share_low(self) -> float | None:
        return round(self.in_place / self.required, 4) if self.required else None

    @property
    def share_high(self) -> float | None:
        return round((self.in_place + self.not_seen) / self.required, 4) if self.required else None


def format_month(day: date) -> str:
    return day.isoformat()[:7]


def list_periods(drives: Drives, book: DefectBook, last_month: str | None) -> Periods:
    """Return the months from the first drive up to the last, or up to a later `last_month` that has begun."""
    if not (driven := [format_month(day) for day in drives.days.values() if day]):
        return {}
    end = max(*driven, min(last_month or "", format_month(book.as_of)))
    first_days = np.arange(np.datetime64(min(driven)), np.datetime64(end) + np.timedelta64(1, "M")).tolist()
    return {
        format_month(day): (day, min(day.replace(day=monthrange(day.year, day.month)[1]), book.cutoff))
        for day in first_days
        if day <= book.cutoff
    }


def section_of(holding: Holding, sections: Sections) -> Section:
    """The register's own kilometre counts, so that an asset near a boundary stays where the client has it."""
    row, asset = holding.row, holding.asset
    if row and row.chainage_m is not None:
        return sections.at(row.road or asset.road, row.chainage_m)
    return sections.at(asset.road, asset.chainage_m)


def compute_indicators(
    holdings: Iterable[tuple[Holding, Mapping[str, bool]]],
    defects: Sequence[Defect],
    sections: Sections,
    periods: Periods,
    drives: Drives,
) -> list[Indicator]:
    """Count each of `holdings`, given with its `Timeline.months`."""
    groups: dict[tuple[str, str], list[Indicator]] = {}
    section_keys: dict[str, tuple[object, float]] = {}

    def get_group(section: Section, item: Asset | RegisterRow) -> list[Indicator]:
        """A register row counts under its own type, so that its group does not depend on the verdict."""
        if (key := (section.name, str(item.type or item.kind or ""))) not in groups:
            groups[key] = [Indicator(section.name, month, key[1]) for month in periods]
            section_keys.setdefault(section.name, (natsort_key(section.road), section.from_m))
        return groups[key]

    defects_by_holding = defaultdict(list)
    for defect in defects:
        defects_by_holding[id(defect.holding)].append(defect)
    for holding, settled in holdings:
        if holding.is_excluded:
            continue
        group = get_group(section_of(holding, sections), holding.row or holding.asset)
        _count_holding(group, holding, settled, defects_by_holding.get(id(holding), []), periods, drives)
    ranks = {name: rank for rank, name in enumerate(sorted(section_keys, key=section_keys.__getitem__))}
    rows = [row for group in groups.values() for row in group if row.required or row.defects_overdue]
    return sorted(rows, key=lambda row: (ranks[row.section], row.month, row.type))


def _count_holding(
    group: list[Indicator],
    holding: Holding,
    settled: Mapping[str, bool],
    defects: list[Defect],
    periods: Periods,
    drives: Drives,
) -> None:
    # Without a register row, an asset that only undated drives have seen is required throughout.
    first_month = "" if holding.row or not holding.timeline.months else min(settled, default="9999")
    fault_months = {format_month(day) for each in defects for run, _ in each.spell.seen if (day := drives.day_of(run))}
    for indicator in group:
        month, (first_day, last_day) = indicator.month, periods[indicator.month]
        if defects:
            indicator.defects_overdue += sum(is_overdue(each, first_day, last_day) for each in defects)
        if month < first_month or (holding.retired and holding.retired <= last_day):
            continue
        indicator.required += 1
        indicator.is_observed |= month in settled or month in fault_months
        if defects and (implied := {each.is_in_place(last_day) for each in defects} - {None}):
            indicator.in_place += all(implied)
        elif month in settled:
            indicator.in_place += settled[month]
        else:
            indicator.not_seen += 1


def is_overdue(defect: Defect, first_day: date, last_day: date) -> bool:
    """Return whether `defect` was past due on any day from `first_day` to `last_day`."""
    return bool(defect.due and defect.until and defect.due < min(defect.until, last_day) and first_day <= defect.until)
