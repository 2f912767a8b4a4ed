"""The board: what the report and the app show of a whole survey, in rows that `page/board.js` reads.

It is written with the other outputs, so that the app opens at once however large the survey is.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import date
from operator import attrgetter
from typing import Any

from wayside.core.findings import FAULTS, Asset, Observation
from wayside.inventory.amend import is_news, reviewed_as
from wayside.inventory.contract import Contract
from wayside.inventory.defects import TO_DO, Defect
from wayside.inventory.holdings import Holding
from wayside.outputs.proofs import proof_folder

BOARD = "app/board-3.json"  # The number goes up whenever its content changes shape.
PLAIN_ROW = "row"  # In `unlisted`: a register row without an asset or a fault, which no count of assets includes.
OWN = tuple(field.name for field in fields(Asset))
COLUMNS = ("key", *OWN, "title", "since", "news", "unlisted", "weeks", "defects", "excluded")
_own, _dates = attrgetter(*OWN), attrgetter("found", "due", "ordered", "done", "verified", "reopened")


def asset_rows(contract: Contract, weeks: Mapping[str, str]) -> list[list[Any]]:
    """One for each asset, and for each row of the register that has none. `weeks` are by key."""
    reviewed, day_of, defects = (
        reviewed_as(contract.ledger.corrections),
        contract.survey.drives.day_of,
        defaultdict(list),
    )
    for each in contract.defects:
        defects[id(each.holding)].append(each)

    def since(holding: Holding) -> date | None:
        if holding.asset.status in FAULTS and (own := defects.get(id(holding))):
            return own[-1].found
        if holding.statements and not holding.asset.asset_id:
            return holding.retired or max(holding.statements)
        return holding.retired or (day_of(holding.timeline.changes[-1][0]) if holding.timeline.changes else None)

    def is_queued(holding: Holding) -> bool:
        """A row without an asset is queued only once a pass has gone by it."""
        asset = holding.asset
        is_reviewable = bool(asset.asset_id or holding.looks) and not holding.is_excluded
        return is_reviewable and is_news(asset.status, reviewed.get(holding.owners[0]))

    def get_unlisted_reason(holding: Holding) -> str | None:
        has_fault = holding.asset.status in FAULTS or any(each.state in TO_DO for each in defects.get(id(holding), ()))
        return None if holding.asset.asset_id or has_fault else PLAIN_ROW

    return [
        [
            key := each.owners[0], *_own(asset), asset.title, since(each), is_queued(each), get_unlisted_reason(each),
            weeks.get(key),
            list(map(_defect_row, defects.get(id(each), ()))), each.is_excluded,
        ]
        for each in contract.holdings
        for asset in [each.asset]
    ]  # fmt: skip


def unlisted_rows(assets: Iterable[tuple[Asset, str]]) -> list[list[Any]]:
    """Each is given with why it is not listed."""
    return [[asset.asset_id, *_own(asset), asset.title, None, False, why, "", [], False] for asset, why in assets]


def _defect_row(defect: Defect) -> list[Any]:
    about = defect.defect_id, defect.fault, defect.state, *_dates(defect)
    stops = [(each.day, each.last_day, each.remark) for each in defect.stops]
    photos = [(each.day, each.file, each.remark) for each in defect.photos]
    return [*about, defect.days_late, defect.remark, proof_folder(defect), stops, photos]


def observation_row(seen: Observation, pass_rank: int) -> list[Any]:
    shown = seen.evidence
    source = (
        shown and f"{shown.source_file}, frame {shown.frame}, at {shown.time_s // 60:.0f}:{shown.time_s % 60:04.1f}"
    )
    return [pass_rank, seen.condition or seen.verdict, seen.reason, seen.confidence, seen.picture, source]


def changed_keys(contract: Contract, headlines: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    keys = {id(each.asset): each.owners[0] for each in contract.holdings}
    return {what: [keys[id(change.asset)] for change in changes] for what, changes in headlines.items()}
