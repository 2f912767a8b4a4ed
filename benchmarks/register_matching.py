"""How often a register's row is paired with the right asset, or rightly with none.

The assets are a simulated road's, each put where a survey would: a GPS bias for the road, and half a metre of its own.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import paperwork
import typer
from markdown_table import percent, print_table

from wayside import Asset, Kind, Settings, Status
from wayside.core.findings import Findings
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.agency.chainage import on_route
from wayside.inventory.agency.coverage import Swath
from wayside.inventory.agency.files import read_agency_files
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.lab.simulation.road import Road

REGISTERS = {
    f"In {paperwork.CRS}": ("register.csv", {"crs": paperwork.CRS}),
    "By kilometre, in a Spanish CSV file": ("registro.csv", {}),
}
ROADS = {
    ("Posts every 25 m", "Of assets that have gone"): (False, False),
    ("The same", "Anywhere, even beside a real post"): (False, True),
    ("With bends lined every 5 m", "Of assets that have gone"): (True, False),
}


def shares_right(road: Road, folder: Path, *, strewn: bool = False) -> dict[str, float]:
    standing = paperwork.write_paperwork(road, folder, strewn=strewn)
    random, true = np.random.default_rng(road.seed), np.array([asset.panel.ends.mean(0) for asset in standing])
    places = to_lat_lon(true + random.normal(0, 1.5, 2) + random.normal(0, 0.35, true.shape), road.origin)
    assets = [
        Asset(asset.name, Kind(asset.kind), Status.OK, *place, 2, "", None, "", *[None] * 7)
        for asset, place in zip(standing, places.tolist(), strict=True)
    ]
    route, shares = read_agency_files(Settings(route=folder / "route.geojson"))[0], {}
    for name, (file, options) in REGISTERS.items():
        rows = read_agency_files(Settings(register=folder / file, **options)).register.rows
        lines = Reconciliation(rows, on_route(assets, route), route).lines(Swath((), Findings((), (), ())))[: len(rows)]
        shares[name] = np.mean(
            [each.asset_id == (None if "stale" in each.register_id else each.register_id) for each in lines]
        )
    return shares


def main(seeds: list[int], length_m: float = 25_000) -> None:
    rows = []
    for titles, (hard, strewn) in ROADS.items():
        shares = []
        for seed in seeds:
            with TemporaryDirectory() as folder:
                shares.append([*shares_right(Road(seed, length_m, hard=hard), Path(folder), strewn=strewn).values()])
        rows.append((*titles, *(f"{percent(min(each))} to {percent(max(each))}" for each in np.transpose(shares))))
    print_table(("Road", "Stale rows", *REGISTERS), rows)


if __name__ == "__main__":
    typer.run(main)
