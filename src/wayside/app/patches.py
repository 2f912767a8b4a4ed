"""The board's rows for a few assets, as they are now. They keep the pages current until the board is written again."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from wayside.app.row_review import RowReview
from wayside.app.state import ReviewState
from wayside.core.findings import Asset
from wayside.inventory.agency.chainage import on_route
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.inventory.agency.records import CentreLine
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.amend import rewritten
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import OF_A_ROW, Action
from wayside.inventory.inbox import InboxEntry
from wayside.inventory.ledger import Ledger
from wayside.outputs.report.page_data import asset_rows, unlisted_rows
from wayside.outputs.report.weeks import Weekly


def touched_by(entries: Iterable[InboxEntry]) -> tuple[set[str], set[str]]:
    """The assets, and those of them whose verdicts may have changed."""
    corrections = [each for entry in entries for each in entry.corrections]
    plain = (Action.CONFIRM, Action.ORDER, Action.NOTE)
    observed = rewritten(corrections) | {each.asset_id for each in corrections if each.action not in plain}
    return observed | {each.asset_id for each in corrections}, observed


def patch(
    review: ReviewState, route: Sequence[CentreLine], names: Collection[str], observed: Collection[str]
) -> dict[str, Any]:
    """`names` are asset ids and keys of register rows. Only the `observed` assets come with their weeks."""
    row_keys = {name for name in names if name.startswith(OF_A_ROW)}
    result = _patch_assets(review, route, set(names) - row_keys, set(observed) - row_keys)
    if row_keys:
        rows, weekly = RowReview(review, route, row_keys), Weekly(review.board.weeks, review.survey.drives.by_rank)
        weeks = {key: weekly(holding.looks) for key, holding in rows.holdings.items()}
        result["rows"] += [row for row in asset_rows(rows.contract, weeks) if row[0] in weeks]
    return result


def _patch_assets(
    review: ReviewState, route: Sequence[CentreLine], names: Collection[str], observed: Collection[str]
) -> dict[str, Any]:
    if not names:
        return {"rows": [], "gone": []}
    survey, places = review.survey, review.board.places
    corrections = survey.corrections.of(family := review.family(names))
    observed = review.family({*observed, *rewritten(corrections)})
    states = review.states(family, corrections, observed)
    register = survey.agency.register(
        [each for name in states if name in places and (each := places[name].register_id)]
    )
    given = {row.register_id for row in register}

    def placed(asset: Asset) -> Asset:
        if not (place := places.get(asset.asset_id)):
            return on_route([asset], route)[0]
        register_id = asset.register_id or (place.register_id if place.register_id in given else None)
        return asset.but(**place._replace(register_id=register_id)._asdict())

    assets = tuple(placed(asset) for asset, unlisted, _ in states.values() if not unlisted)
    histories = {name: states[name].observations for name in observed & states.keys()}
    corrections += survey.corrections.of([OF_A_ROW + name for name in get_row_names(register)])
    reconciliation = Reconciliation(register, assets, route)
    ledger = Ledger("", (), assets, (), (), (), (), survey, histories, corrections, route, reconciliation)
    weekly = Weekly(review.board.weeks, survey.drives.by_rank)
    rows = asset_rows(Contract(ledger), {name: weekly(own) for name, own in histories.items()})
    rows += unlisted_rows((placed(asset), unlisted) for asset, unlisted, _ in states.values() if unlisted)
    return {"rows": [row for row in rows if row[0] in states], "gone": list(family - states.keys())}
