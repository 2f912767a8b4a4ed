"""What the map and the diagram draw besides the assets."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil, floor
from typing import Any

import numpy as np
import shapely

from wayside.core.arrays import LatLons, interpolate_rows
from wayside.core.findings import Asset
from wayside.inventory.agency.records import CentreLine, Outcome
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.corrections import OF_A_ROW
from wayside.inventory.ledger import Ledger
from wayside.outputs.layers import line_of

MARK_EVERY_M = 100


def drawn(lat_lon: LatLons) -> list[list[float]]:
    return shapely.get_coordinates(line_of(lat_lon))[:, ::-1].round(6).tolist()


def kilometre_marks(route: Sequence[CentreLine]) -> Iterator[tuple[float, float, int, str]]:
    for line in route:
        first, last = line.chainage_m[[0, -1]] / MARK_EVERY_M
        metres = MARK_EVERY_M * np.arange(ceil(first), floor(last) + 1)
        places = interpolate_rows(metres, line.chainage_m, line.lat_lon).round(6).tolist()
        yield from ((lat, lon, at, line.road) for (lat, lon), at in zip(places, metres.tolist(), strict=True))


def _through_the_assets(assets: Sequence[Asset]) -> Iterator[CentreLine]:
    """Without a route, the marks go by the chainage of the assets, where those stand close enough together."""
    placed = (each for each in assets if each.lat is not None and each.chainage_m is not None)
    for road, own in groupby(placed, lambda asset: asset.road):
        places = np.array([(each.lat, each.lon, each.chainage_m) for each in own])
        for run in np.split(places, np.flatnonzero(np.diff(places[:, 2]) > MARK_EVERY_M) + 1):
            yield CentreLine(road, run[:, :2], run[:, 2])


def map_layers(ledger: Ledger) -> dict[str, list[Any]]:
    """`unfound` are the keys of the register rows without an asset that the map always shows."""
    gaps = [
        ("gap", each.lat, each.lon, f"Suspicion: a gap in posts that are {each.spacing_m:g} m apart")
        for each in ledger.gaps
    ]
    unfound = [
        OF_A_ROW + name
        for name, line in zip(get_row_names(ledger.reconciliation.rows), ledger.register, strict=False)
        if not line.asset_id and line.outcome in (Outcome.NOT_ON_ROAD, Outcome.MATCHED)
    ]
    return {
        "coverage": [
            (each.cover, each.road, each.chainage_m, each.length_m, each.last_driven, drawn(each.lat_lon))
            for each in ledger.coverage
        ],
        "doubts": gaps,
        "unfound": unfound,
        "marks": list(kilometre_marks(ledger.route or [*_through_the_assets(ledger.assets)])),
    }
