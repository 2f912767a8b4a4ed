"""Gaps in regular runs of posts, where one may have gone before the first drive."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wayside.core.findings import Asset
from wayside.core.labels import Kind
from wayside.inventory.agency.records import Gap

NEIGHBOURS, FEWEST_NEIGHBOURS = 3, 3  # Spacings on each side, and in all.
TOLERANCE = 0.15  # Of a spacing.
MOST_IN_A_ROW = 2


def find_gaps(assets: Sequence[Asset]) -> Iterator[Gap]:
    verges = defaultdict(list)
    for asset in assets:
        if asset.chainage_m is not None and asset.lat is not None and asset.kind != Kind.SIGN:
            verges[asset.road, asset.side].append(asset)
    for verge in verges.values():
        verge.sort(key=lambda asset: asset.chainage_m or 0)
        posts = [asset for asset in verge if asset.kind == Kind.POST]
        poles = np.array([(each.chainage_m, each.offset_m) for each in verge if each.kind == Kind.POLE]).reshape(-1, 2)
        places = np.array([(each.lat, each.lon, each.chainage_m, each.offset_m) for each in posts]).reshape(-1, 4)
        steps = np.diff(places[:, 2]).tolist()
        for at, step in enumerate(steps):
            spacing = _regular_spacing(steps[max(at - NEIGHBOURS, 0) : at], steps[at + 1 : at + 1 + NEIGHBOURS])
            if (
                spacing
                and 2 <= (parts := round(step / spacing)) <= MOST_IN_A_ROW + 1
                and abs(step / spacing - parts) < 2 * TOLERANCE
            ):
                for lat, lon, chainage_m, offset_m in np.linspace(places[at], places[at + 1], parts + 1)[1:-1].tolist():
                    # A pole that stands in the line often takes a post's turn.
                    if not (np.abs(poles - (chainage_m, offset_m)) < (TOLERANCE * spacing, 1)).all(1).any():
                        first, second = posts[at : at + 2]
                        place = round(lat, 7), round(lon, 7), first.road, round(chainage_m, 1), first.side
                        yield Gap(first.asset_id, second.asset_id, *place, round(spacing, 1))


def _regular_spacing(before: list[float], after: list[float]) -> float | None:
    """Only if it is the same on both sides, which it is not where posts close up for a bend."""
    if not before or not after or len(around := sorted(before + after)) < FEWEST_NEIGHBOURS:
        return None
    spacing = around[(len(around) - 1) // 2]
    regular = [sum(abs(step - spacing) < TOLERANCE * spacing for step in side) for side in (before, after)]
    return spacing if min(regular) and sum(regular) >= max(len(around) - 1, FEWEST_NEIGHBOURS) else None
