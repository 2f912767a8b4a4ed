"""Reviewing the register's rows that have no asset, without reading the whole survey."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from wayside.app.state import ReviewState
from wayside.core.errors import InputError
from wayside.core.findings import Status
from wayside.core.tables import legible
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.inventory.agency.records import CentreLine
from wayside.inventory.amend import in_force
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import OF_A_ROW, Action, Correction
from wayside.inventory.defects import TO_DO
from wayside.inventory.holdings import Holding
from wayside.inventory.ledger import Ledger
from wayside.inventory.row_review import create_row_correction, create_statement


class RowReview:
    """The current state of the rows among `keys` that the board lists without an asset."""

    def __init__(self, review: ReviewState, route: Sequence[CentreLine], keys: Collection[str]) -> None:
        survey, places = review.survey, review.board.places
        row_keys = {key for key in keys if key.startswith(OF_A_ROW) and key in places}
        register = survey.agency.register([places[key].register_id or "" for key in row_keys])
        reconciliation, corrections = Reconciliation(register, (), route), survey.corrections.of(row_keys)
        self.contract = Contract(Ledger("", (), (), (), (), (), (), survey, {}, corrections, route, reconciliation))
        self.holdings = {each.owners[0]: each for each in self.contract.holdings if each.owners[0] in row_keys}

    def get_holding(self, key: str) -> Holding:
        if key not in self.holdings:
            raise InputError(key.removeprefix(OF_A_ROW), "is no row without an asset", "Load the page again.")
        return self.holdings[key]

    def create_correction(
        self, key: str, action: Action, value: str, day: str, shown_as: Status | None, *, confirm: bool
    ) -> Correction:
        """`shown_as` is the status that the reviewer saw. `day` and `confirm` are those of `create_statement`."""
        holding, contract = self.get_holding(key), self.contract
        match action:
            case Action.STATE:
                return create_statement(contract, holding, value, day, confirm=confirm)
            case Action.NOTE:
                return create_row_correction(contract, holding, action, legible(value).strip())
            case Action.CONFIRM | Action.ORDER if shown_as not in (None, holding.asset.status):
                raise InputError(holding.name, f"has just become {holding.asset.status}", "Look at it again.")
            case Action.CONFIRM:
                return create_row_correction(contract, holding, action)
            case Action.ORDER:
                if not (defects := [each for each in contract.book.of(holding) if each.state in TO_DO]):
                    raise InputError(holding.name, "has no open defect to order", "Say that it is missing first.")
                return create_row_correction(contract, holding, action, day=defects[-1].found)
            case Action.RESTORE if Action.ORDER in in_force(contract.ledger.corrections)[key]:
                return create_row_correction(contract, holding, action)
        remedy = "Say that it is present, missing or no such asset, or add its asset."
        raise InputError(holding.name, f"is a row of the register, with no asset to {action}", remedy)

    def create_bulk_corrections(self, shown_as: Mapping[str, Status], action: Action) -> list[Correction]:
        """Confirm or order the rows that are still as `shown_as`. Only an open defect without an order is ordered."""
        corrections = []
        for key, holding in self.holdings.items():
            if holding.asset.status != shown_as[key]:
                continue
            correction = create_row_correction(self.contract, holding, Action.CONFIRM)
            if action == Action.CONFIRM:
                corrections.append(correction)
            elif action == Action.ORDER and (
                defects := [each for each in self.contract.book.of(holding) if each.state in TO_DO and not each.ordered]
            ):
                corrections.append(replace(correction, action=action, day=defects[-1].found))
        return corrections
