"""Cutting a ledger down to a selection."""

from dataclasses import replace
from math import inf

from wayside.contract.records import Extent
from wayside.core.errors import InputError
from wayside.core.findings import Asset
from wayside.core.labels import AssetType, Kind
from wayside.core.selection import Selection
from wayside.inventory.agency.columns import road_key
from wayside.inventory.agency.records import Gap, Piece, Reconciled, RegisterRow
from wayside.inventory.ledger import Ledger

Placed = Asset | Extent | Gap | Piece | Reconciled | RegisterRow


class Chooser:
    def __init__(self, ledger: Ledger, selection: Selection) -> None:
        self._selection = selection
        ends = (
            -inf if selection.from_km is None else selection.from_km,
            inf if selection.to_km is None else selection.to_km,
        )
        self._low, self._high = sorted(1000 * end for end in ends)
        roads = {each.road for records in (ledger.assets, ledger.coverage, ledger.route) for each in records}
        self._roads = {road for road in roads if road_key(road) == road_key(selection.road)}
        if selection.road is not None and not self._roads:
            raise InputError(
                f"--road {selection.road}", "is not in this survey", f"Its roads are {', '.join(sorted(roads)[:20])}."
            )

    def __call__(self, each: Asset | Reconciled | RegisterRow) -> bool:
        """Whatever its status."""
        return self._on_stretch(each) and self._of_kind(each.kind, each.type)

    def overlaps(self, extent: Extent) -> bool:
        return self._on_stretch(extent, extent.length_m) and self._of_kind(extent.kind, extent.type)

    def selected(self, ledger: Ledger) -> Ledger:
        """Statuses do not thin out coverage and gaps. Coverage that reaches into the stretch is kept whole."""
        statuses, has_posts = self._selection.statuses, self._of_kind(Kind.POST, AssetType.DELINEATOR)
        return replace(
            ledger,
            assets=tuple(each for each in ledger.assets if self(each) and (not statuses or each.status in statuses)),
            coverage=tuple(each for each in ledger.coverage if self._on_stretch(each, each.length_m)),
            gaps=tuple(each for each in ledger.gaps if self._on_stretch(each) and has_posts),
            register=tuple(
                each for each in ledger.register if self(each) and (not statuses or each.status in statuses)
            ),
        )

    def _on_stretch(self, each: Placed, length_m: float = 0) -> bool:
        low, high = self._low, self._high
        within = (low, high) == (-inf, inf) if each.chainage_m is None else low - length_m <= each.chainage_m <= high
        return within and (self._selection.road is None or each.road in self._roads)

    def _of_kind(self, kind: Kind | None, sort: AssetType | None) -> bool:
        kinds, types = self._selection.kinds, self._selection.types
        return (not kinds or kind in kinds) and (not types or sort in types)
