"""The register against the road: which row is which asset, and what is in only one of them."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wayside.core.arrays import Array, Mask
from wayside.core.findings import Asset, Observation, Status, Verdict
from wayside.core.geodesy import in_space
from wayside.core.labels import KINDS_OF, AssetType, Kind
from wayside.inventory.agency.chainage import at_kilometres, stations
from wayside.inventory.agency.coverage import Swath
from wayside.inventory.agency.pairing import pair_points
from wayside.inventory.agency.records import CentreLine, Outcome, Reconciled, RegisterRow

# As shares of the cost of staying unpaired. Only by km does a side forbid.
OTHER_KIND, OTHER_TYPE, OTHER_SIDE = 0.3, 0.2, 0.7
ROADS_APART_M = 1e4


class Reconciliation:
    def __init__(self, register: Sequence[RegisterRow], assets: Sequence[Asset], route: Sequence[CentreLine]) -> None:
        """An asset that has a `register_id` was accepted under it. It takes the row of that id, or else gets one."""
        self.rows, self._route = list(register), route
        self._places = np.array([(row.lat, row.lon) for row in register], float).reshape(-1, 2)
        chainage_m = np.array([row.chainage_m for row in register], float)
        wanted = ~np.array([row.other_kind for row in register], bool)
        placed = np.isfinite(self._places[:, 0])
        lines, places = at_kilometres(route, [row.road for row in register], chainage_m)
        self._lines = np.where(wanted & ~placed, lines, -1)
        self._places[by_km := self._lines >= 0] = places[self._lines >= 0]

        roads = {line.road: number for number, line in enumerate(route)}
        self._free = [asset for asset in assets if asset.lat is not None]
        self.matches: dict[int, tuple[Asset, float | None]] = {}  # By the row's number, with how far apart they are.
        if accepted := {each.register_id: each for each in assets if each.register_id}:
            for number, row in enumerate(register):
                if asset := accepted.pop(row.register_id, None):
                    self.matches[number], wanted[number], by_km[number] = (asset, None), False, False
            self._free = [each for each in self._free if not each.register_id or each.register_id in accepted]
        theirs = in_space(np.array([(each.lat, each.lon) for each in self._free]).reshape(-1, 2))
        self._pair(wanted & placed, in_space(self._places), self._free, theirs, roads, OTHER_SIDE)
        on_route = [asset for asset in self._free if asset.road in roads]
        apart_m = ROADS_APART_M * np.array([*(roads[line.road] for line in route), -1])
        theirs = np.array([(each.chainage_m, ROADS_APART_M * roads[each.road]) for each in on_route])
        self._pair(by_km, np.c_[chainage_m, apart_m[self._lines]], on_route, theirs, roads, 1)
        self._add([each for name, each in accepted.items() if name], len(register))

    def _add(self, accepted: list[Asset], given: int) -> None:
        """One that has since been paired with a row of the agency's needs none of ours."""
        paired = {asset.asset_id for asset, _ in self.matches.values()} if accepted else set()
        for asset in (each for each in accepted if each.asset_id not in paired):
            self.matches[len(self.rows)] = asset, None
            self.rows.append(RegisterRow(asset.name, asset.kind, *_place(asset), type=asset.type))
        self._free = [each for each in self._free if not each.register_id]
        self._places = np.r_[self._places, np.full((len(self.rows) - given, 2), np.nan)]

    def _pair(
        self, chosen: Mask, ours: Array, assets: list[Asset], theirs: Array, roads: Container[str], other_side: float
    ) -> None:
        if not chosen.any() or not assets:
            return
        numbers = np.flatnonzero(chosen)

        def misfit(rows: Array, columns: Array) -> Array:
            pairs = zip(numbers[rows].tolist(), columns.tolist(), strict=True)
            return np.array([_misfit(self.rows[row], assets[at], roads, other_side) for row, at in pairs])

        rows, columns = pair_points(ours[numbers], theirs, misfit)
        apart_m = np.linalg.norm(ours[numbers[rows]] - theirs[columns], axis=1).round(1).tolist()
        paired = [assets[at] for at in columns.tolist()]
        self.matches |= zip(numbers[rows].tolist(), zip(paired, apart_m, strict=True), strict=True)
        taken = {asset.asset_id for asset in paired}
        self._free = [asset for asset in self._free if asset.asset_id not in taken]

    def register_ids(self) -> dict[str, str]:
        """By asset."""
        return {asset.asset_id: self.rows[at].register_id for at, (asset, _) in self.matches.items()}

    @cached_property
    def placed(self) -> list[RegisterRow]:
        """Those by kilometre with their coordinates, and those without an asset with their kilometre."""
        rows, by_km = list(self.rows), np.flatnonzero(self._lines >= 0)
        for at, line, place in zip(
            *(each.tolist() for each in (by_km, self._lines[by_km], self._places[by_km])), strict=True
        ):
            rows[at] = rows[at]._replace(road=self._route[line].road, lat=place[0], lon=place[1])
        lacking = [
            at
            for at, row in enumerate(rows if self._route else ())
            if row.lat is not None and (row.chainage_m is None or not row.road) and at not in self.matches
        ]
        for at, station in zip(lacking, stations(self._places[lacking], self._route), strict=True):
            if station:
                rows[at] = rows[at]._replace(road=station[0], chainage_m=station[1], side=rows[at].side or station[2])
        return rows

    def lines(self, swath: Swath, looks: Mapping[int, Sequence[Observation]] | None = None) -> list[Reconciled]:
        """One for each row, then one for each asset of the register's types that has no row."""
        rows, placed, looks = self.placed, np.flatnonzero(np.isfinite(self._places[:, 0])), looks or {}
        surveyed = dict(zip(placed.tolist(), swath.holds(self._places[placed]), strict=True))
        listed = {(row.kind, row.type) for row in rows if not row.other_kind}
        return [
            _of_row(row, self.matches.get(at), surveyed.get(at), looks.get(at, ())) for at, row in enumerate(rows)
        ] + [
            Reconciled(
                None, each.asset_id, Outcome.NOT_IN_REGISTER, each.kind, each.status, *_place(each), None, each.type
            )
            for each in self._free
            if _is_of(each, listed) and each.status not in (Status.MISSING, Status.RETIRED)
        ]


def _misfit(row: RegisterRow, asset: Asset, roads: Container[str], other_side: float) -> float:
    typed, unlike = row.type and asset.type, 0.0
    if row.kind and row.kind != asset.kind and not (typed and row.type == asset.type):
        unlike = 1 if _cannot_be(row, asset) else OTHER_KIND
    elif typed and row.type != asset.type:
        unlike = OTHER_TYPE
    # An asset's side is the agency's only if it lies on the route.
    return unlike + other_side * bool(row.side and asset.road in roads and row.side != asset.side)


def _cannot_be(row: RegisterRow, asset: Asset) -> bool:
    """Of different kinds. A lamp or a sign's pole beside a lost post must not stand in for it."""
    if Kind.SIGN in (row.kind, asset.kind):
        return True
    if not asset.type or asset.type == AssetType.OTHER:
        return False
    return row.kind != KINDS_OF[asset.type][0] and (row.kind == Kind.POST or bool(row.type))


def _is_of(asset: Asset, listed: set[tuple[Kind | None, AssetType | None]]) -> bool:
    """A register of lamps does not lack the masts. Where either side does not tell the type, the kind decides."""
    return any(sort == asset.type if sort and asset.type else kind in (asset.kind, None) for kind, sort in listed)


def _place(of: Asset | RegisterRow) -> tuple[float | None, float | None, str | None, float | None, str | None]:
    return of.lat, of.lon, of.road, of.chainage_m, of.side


def _of_row(
    row: RegisterRow, match: tuple[Asset, float | None] | None, surveyed: bool | None, looks: Sequence[Observation]
) -> Reconciled:
    if match is None:
        outcome = Outcome.NO_POSITION if surveyed is None else Outcome.NOT_ON_ROAD if surveyed else Outcome.NOT_SURVEYED
        outcome = Outcome.OTHER_KIND if row.other_kind else outcome
        line = Reconciled(row.register_id, None, outcome, row.kind, None, *_place(row), None, row.type, row.type)
        if not looks:
            return replace(line, verdict=Verdict.UNSEEN) if outcome == Outcome.NOT_ON_ROAD else line
        seen = max(reversed(looks), key=lambda each: each.is_a_loss)
        line = replace(line, outcome=Outcome.NOT_ON_ROAD, status=Status.MISSING) if seen.is_a_loss else line
        return replace(line, verdict=seen.verdict, reason=seen.reason, picture=seen.picture)
    asset, apart_m = match
    outcome = Outcome.NOT_ON_ROAD if asset.status in (Status.MISSING, Status.RETIRED) else Outcome.MATCHED
    return Reconciled(
        row.register_id,
        asset.asset_id,
        outcome,
        asset.kind,
        asset.status,
        *_place(asset),
        apart_m,
        asset.type,
        row.type,
    )
