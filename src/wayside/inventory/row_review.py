"""Validating a person's corrections to a register row without an asset."""

from dataclasses import replace
from datetime import date

from wayside.core.errors import InputError
from wayside.core.tables import plain_name
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import BEFORE_ALL, Action, Correction, get_next_timestamp
from wayside.inventory.dates import parse_dates, require_near
from wayside.inventory.holdings import Holding, create_row_holding, require_in_contract
from wayside.inventory.row_statements import RowState


def create_statement(contract: Contract, holding: Holding, state: str, day: date | str, *, confirm: bool) -> Correction:
    """Return the correction that `holding` had `state` on `day`. `confirm` accepts a date far from the drives."""
    if not holding.row or holding.asset.asset_id:
        raise InputError(holding.name, f"is the asset {holding.asset.asset_id}", "Correct it with `wayside review`.")
    require_in_contract("Register row", holding)
    if (value := plain_name(state).replace(" ", "_")) not in RowState:
        raise InputError(holding.name, f"cannot be {state!r}", f"Give one of {', '.join(RowState)}.")
    (parsed_day,) = parse_dates([(holding.name, day)])
    if value == RowState.UNSEEN and parsed_day not in holding.statements:
        raise InputError(holding.name, f"has no statement of {parsed_day}", "Give the date of the one to withdraw.")
    if not confirm and value != RowState.UNSEEN:
        references = [date.today(), *filter(None, contract.survey.drives.days.values())]
        require_near(holding.name, parsed_day, references, "the nearest drive or today")
    return create_row_correction(contract, holding, Action.STATE, value, parsed_day)


def create_row_correction(
    contract: Contract, holding: Holding, action: Action, value: str = "", day: date | None = None
) -> Correction:
    """Return a correction to the row of `holding`, with the status that the row is then reviewed as."""
    assert holding.row
    ledger, owner = contract.ledger, holding.owners[0]
    earlier = [each for each in ledger.corrections if each.asset_id == owner]
    run = holding.looks[-1].key if holding.looks else BEFORE_ALL
    correction = Correction(owner, action, value, run, get_next_timestamp(earlier), day=day)
    if action in (Action.NOTE, Action.RESTORE):  # These do not take a row off the queue.
        return correction
    looks = ledger.survey.looks.by_row([holding.row]).get(0, [])
    corrected = create_row_holding(ledger.survey, holding.row, holding.name, looks, [*earlier, correction])
    last_day = ledger.survey.drives.days.get(run[0])
    if (
        action == Action.STATE
        and day
        and last_day
        and day < last_day
        and corrected.asset.status == holding.asset.status
    ):
        return correction  # It is about the past, so the current finding is still unreviewed.
    return replace(correction, status=corrected.asset.status)
