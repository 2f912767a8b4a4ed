"""What a person has stated about a register row without an asset, applied to the passes' looks at its position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from enum import StrEnum

from wayside.core.findings import Observation, Reason, Status, Verdict
from wayside.inventory.agency.records import Outcome, Reconciled
from wayside.inventory.amend import override_verdict
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.drives import Drives
from wayside.inventory.false_faults import withdraw_false_faults

type Statements = dict[date, RowState]  # In the order of the dates.


class RowState(StrEnum):
    PRESENT = "present"
    MISSING = "missing"
    NO_SUCH_ASSET = "no_such_asset"
    UNSEEN = "unseen"  # Withdraws the statement of the same date.


STATUS_BY_STATE = {
    RowState.PRESENT: Status.OK,
    RowState.MISSING: Status.MISSING,
    RowState.NO_SUCH_ASSET: Status.RETIRED,
}


def collect_statements(corrections: Iterable[Correction]) -> Statements:
    """Return the statements among one row's `corrections`. The last one made for each date counts."""
    states = {each.day: RowState(each.value) for each in corrections if each.action == Action.STATE and each.day}
    return {day: state for day, state in sorted(states.items()) if state != RowState.UNSEEN}


def get_state(statements: Statements, day: date) -> RowState | None:
    """Return the latest of `statements` up to `day`."""
    return next((state for stated, state in reversed(statements.items()) if stated <= day), None)


def get_retirement_day(statements: Statements) -> date | None:
    """Return the first day of the run of `no_such_asset` that `statements` end with."""
    retired = None
    for day, state in statements.items():
        retired = (retired or day) if state == RowState.NO_SUCH_ASSET else None
    return retired


def apply_statements(
    looks: Sequence[Observation],
    corrections: Sequence[Correction],
    done_days: Sequence[date],
    drives: Drives,
    *,
    keep_false_faults: bool = False,
) -> list[Observation]:
    """Return `looks` as corrected. `present` on the day of a `missing` withdraws it: see `withdraw_false_faults`."""
    if not (statements := collect_statements(corrections)):
        return list(looks)
    corrected = []
    for look in looks:
        day = drives.days[look.drive]
        if look.is_a_loss and get_state(statements, day or date.max) == RowState.NO_SUCH_ASSET:
            corrected.append(override_verdict(look, Verdict.UNSEEN))
        elif day and (state := statements.get(day)) and state != RowState.NO_SUCH_ASSET:
            corrected.append(override_verdict(look, state))
        else:
            corrected.append(look)
    if keep_false_faults:
        return corrected
    missing_days = [day for day, state in statements.items() if state == RowState.MISSING]
    return withdraw_false_faults(corrected, corrections, [*done_days, *missing_days], drives)


def get_row_status(looks: Sequence[Observation], statements: Statements, drives: Drives) -> Status:
    """Return the status after `looks` and `statements`. `present` holds until a pass in a later month."""
    if not statements:
        return Status.MISSING if any(look.is_a_loss for look in looks) else Status.UNCONFIRMED
    last_day, state = next(reversed(statements.items()))
    later = [(day, look) for look in looks if (day := drives.days[look.drive]) and day > last_day]
    if state != RowState.NO_SUCH_ASSET and any(look.is_a_loss for _, look in later):
        return Status.MISSING
    if state == RowState.PRESENT and any(day.replace(day=1) > last_day for day, _ in later):
        return Status.UNCONFIRMED
    return STATUS_BY_STATE[state]


def add_stated_months(months: Mapping[str, bool], statements: Statements, cutoff: date) -> Mapping[str, bool]:
    """Return `months`, as in `Timeline`, with what the `statements` up to `cutoff` settle."""
    if not statements:
        return months
    result = dict(months)
    for day, state in statements.items():
        if day <= cutoff and state != RowState.NO_SUCH_ASSET:
            month = day.isoformat()[:7]
            result[month] = state == RowState.PRESENT or result.get(month, False)
    return result


def correct_register_line(line: Reconciled, statements: Statements, status: Status) -> Reconciled:
    """Return the `line` of a row without an asset, given its `statements` and the `status` that results."""
    if not statements:
        return line
    verdict = {Status.MISSING: Verdict.MISSING, Status.RETIRED: None}.get(status, Verdict.PRESENT)
    outcome = Outcome.MATCHED if verdict == Verdict.PRESENT else Outcome.NOT_ON_ROAD
    is_stated = status != Status.MISSING or get_state(statements, date.max) == RowState.MISSING
    reason = Reason.CORRECTED if is_stated else Reason.PLACE_EMPTY
    return replace(line, outcome=outcome, status=status, verdict=verdict, reason=reason)
