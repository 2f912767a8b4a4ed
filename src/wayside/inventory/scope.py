"""Which assets the contract's types exclude. Whatever may be of one of those types stays in."""

import json
from collections.abc import Iterable
from datetime import date
from functools import cached_property

from wayside.core.findings import Asset
from wayside.core.labels import KINDS_OF, AssetType, Kind
from wayside.inventory.agency.records import RegisterRow
from wayside.inventory.corrections import Action
from wayside.inventory.ledger import Ledger


def list_types_of_kind(kind: Kind | None) -> set[AssetType]:
    """Return the types that an asset of `kind` can have. None stands for any kind."""
    return {asset_type for asset_type, kinds in KINDS_OF.items() if not kind or kind in kinds}


class ContractScope:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._given_types = ledger, ledger.survey.agency.get_terms(ledger.last_day).types

    def is_excluded(self, asset: Asset, row: RegisterRow | None) -> bool:
        """With a `row`, only the type that the register states counts, and never the camera's."""
        if row:
            return bool(self._given_types and row.type and row.type not in self._given_types)
        if not asset.type or not self._types or asset.type in self._types:
            return False
        if asset.asset_id in self._reviewed_ids:
            return True
        return self._types.isdisjoint(self._possible_types.get(asset.asset_id) or list_types_of_kind(asset.kind))

    @cached_property
    def _types(self) -> frozenset[AssetType]:
        """The given types, or else those that the register lists. Empty if there are neither."""
        if self._given_types:
            return self._given_types
        listed: Iterable[tuple[Kind | None, AssetType | None]]
        if self._ledger.last_day == date.max:  # The app's ledgers hold only a few of the rows.
            listed = self._ledger.survey.database.execute(
                "SELECT DISTINCT kind, type FROM register WHERE NOT other_kind"
            )
        else:
            listed = {(row.kind, row.type) for row in self._ledger.reconciliation.rows if not row.other_kind}
        types = set[AssetType]()
        for kind, name in listed:
            # `other` is mostly road works, which a register of posts does not mean.
            types |= {AssetType(name)} if name else list_types_of_kind(kind) - {AssetType.OTHER if kind else None}
        return frozenset(types)

    @cached_property
    def _reviewed_ids(self) -> set[str]:
        """The assets whose type a person has set."""
        return {each.asset_id for each in self._ledger.corrections if each.action == Action.TYPE}

    @cached_property
    def _possible_types(self) -> dict[str, list[str]]:
        rows = self._ledger.survey.database.execute(
            "SELECT asset_id, possible_types FROM assets"
            " WHERE asset_id IN (SELECT value FROM json_each(?)) AND possible_types NOT NULL",
            [json.dumps([asset.asset_id for asset in self._ledger.assets if not asset.register_id])],
        )
        return {asset_id: text.split() for asset_id, text in rows}
