"""One list of defects from those of consecutive periods, each of which has its own register, sections and types."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from wayside.inventory.defects import Defect, DefectState
from wayside.inventory.holdings import Holding
from wayside.inventory.ledger import Ledger


class Period(NamedTuple):
    ledger: Ledger
    defects: Sequence[Defect]  # Of all time, as if the register of `ledger` had always applied.
    by_owner: Mapping[tuple[str, str], Defect]  # By each owner of its holding, and its `since`.

    def find_defect(self, defect: Defect) -> Defect | None:
        """Return this period's view of `defect`, which may come from another period."""
        keys = ((owner, defect.since) for owner in defect.origin.owners)
        return next((self.by_owner[key] for key in keys if key in self.by_owner), None)


def create_period(ledger: Ledger, defects: Sequence[Defect]) -> Period:
    return Period(ledger, defects, {(owner, each.since): each for each in defects for owner in each.holding.owners})


def merge_defects(periods: Sequence[Period], as_of: date) -> list[Defect]:
    """Take each defect from the period in which it was found, or in which its asset entered the contract.

    One that is open when its asset leaves the contract is retired on the last day before that.
    """
    merged, continued = list[Defect](), set[int]()
    for index, period in enumerate(periods):
        first_day, last_day = period.ledger.first_day, period.ledger.last_day
        for defect in period.defects:
            if id(defect) in continued or (defect.found or date.max) > last_day:
                continue
            if not defect.found or defect.found >= first_day:
                merged.append(_follow_defect(defect, periods[index:], as_of, continued))
            elif first_day <= as_of and _is_open_on(defect, first_day) and _has_entered(defect, periods[index - 1]):
                merged.append(_follow_defect(replace(defect, found=first_day), periods[index:], as_of, continued))
    return merged


def _is_open_on(defect: Defect, day: date) -> bool:
    """Return whether `defect` was neither mended nor retired before `day`."""
    has_ended = defect.state in (DefectState.DONE, DefectState.VERIFIED, DefectState.RETIRED)
    return not (has_ended and defect.until and defect.until < day)


def _has_entered(defect: Defect, previous: Period) -> bool:
    earlier = previous.find_defect(defect)
    return not earlier or bool(defect.holding.row and not earlier.holding.row)


def _follow_defect(defect: Defect, periods: Sequence[Period], as_of: date, continued: set[int]) -> Defect:
    """Return `defect`, of the first of `periods`, with today's holding. Adds its later views to `continued`."""
    if len(periods) == 1:
        return defect
    origin = holding = _restore_name(defect.holding, periods[0].ledger)
    had_row = bool(defect.holding.row)
    for period in periods[1:]:
        view, first_day = period.find_defect(defect), period.ledger.first_day
        if not view or (had_row and not view.holding.row):
            if first_day <= as_of and _is_open_on(defect, first_day):
                defect = _retire_defect(defect, first_day - timedelta(1))
            return replace(defect, holding=origin)
        continued.add(id(view))
        holding, had_row = view.holding, bool(view.holding.row)
    return replace(defect, holding=holding, former_holding=origin)


def _retire_defect(defect: Defect, day: date) -> Defect:
    return replace(defect, state=DefectState.RETIRED, until=day)


def _restore_name(holding: Holding, ledger: Ledger) -> Holding:
    """Return `holding` under the id that the register of its period gave it."""
    if not holding.row or not (listed := ledger.renamed_rows.get(holding.name)):
        return holding
    register_id = listed.row.register_id
    asset, row = holding.asset.but(register_id=register_id), holding.row._replace(register_id=register_id)
    return replace(holding, name=listed.name, asset=asset, row=row)
