"""`row`: a person's statement about a register row that has no asset."""

from datetime import date
from os import PathLike
from pathlib import Path

from wayside.core.progress import silent
from wayside.inventory.contract import Contract
from wayside.inventory.fault_reports import HoldingIndex
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import open_survey
from wayside.inventory.row_review import create_statement
from wayside.outputs.writing import write_outputs


def review_row(survey: str | PathLike[str], id: str, state: str, day: date | str, *, confirm: bool = False) -> None:
    """Record that the register row `id` was `present` or `missing` on `day`, or is `no_such_asset` from then on.

    The `state` `unseen` withdraws the statement of `day`. `confirm` accepts a date that is far from the drives.
    """
    with open_survey(Path(survey), existing=True) as store:
        contract = Contract(Ledger.of(store, only_assets=True))
        holding = HoldingIndex(contract).find_holding("Register row", id)
        statement = create_statement(contract, holding, state, day, confirm=confirm)
        with store.changing():
            store.corrections.keep(statement)
        write_outputs(store, silent)
