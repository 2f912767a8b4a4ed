"""What an agency would have on file of a simulated road: its centre line, and a register that is out of date."""

import json
from pathlib import Path

import numpy as np
from pyproj import Transformer

from wayside.core.arrays import path_lengths
from wayside.core.files import write_bytes
from wayside.core.geodesy import to_lat_lon
from wayside.core.tables import write_csv
from wayside.lab.simulation.road import POSTS_ACROSS_M, Asset, Road

NAME, FIRST_KM, CRS = "N-340", 12, "EPSG:3035"
ERROR_M, STALE_SHARE, NEW_SHARE = 5, 0.1, 0.05  # The error is a root mean square.
SPANISH = {"post": "Hito de arista", "pole": "Báculo", "sign": "Señal"}


def write_paperwork(road: Road, folder: Path, *, strewn: bool) -> list[Asset]:
    """Gives the assets that still stand. A row's id is its asset's name.

    A stale row is of an asset that has gone, or if `strewn`, of a post anywhere on a verge, even beside a real one.
    """
    random, along = np.random.default_rng([road.seed, 10]), np.arange(0, road.length_m + 5, 5)
    centre = road.place(along, 0)
    line = {"type": "LineString", "coordinates": to_lat_lon(centre, road.origin)[:, ::-1].round(8).tolist()}
    feature = {"type": "Feature", "geometry": line, "properties": {"road": NAME, "from_km": FIRST_KM}}
    write_bytes(folder / "route.geojson", json.dumps({"type": "FeatureCollection", "features": [feature]}).encode())

    fates = random.choice(
        ["gone", "new", "kept"], len(road.assets), p=(STALE_SHARE, NEW_SHARE, 1 - STALE_SHARE - NEW_SHARE)
    )
    rows = [
        (f"stale-{number}", "post", random.uniform(0, road.length_m), POSTS_ACROSS_M * random.choice([-1, 1]))
        if fate == "gone" and strewn
        else (f"stale-{number}" if fate == "gone" else asset.name, asset.kind, asset.along_m, asset.across_m)
        for number, (asset, fate) in enumerate(zip(road.assets, fates, strict=True))
        if fate != "new"
    ]
    names, kinds, stations, across = map(np.array, zip(*rows, strict=True))
    sides = np.where(across > 0, "right", "left")
    places = road.place(stations, across) + random.normal(0, ERROR_M / 2**0.5, (len(rows), 2))
    x, y = Transformer.from_crs("EPSG:4326", CRS, always_xy=True).transform(*to_lat_lon(places, road.origin).T[::-1])
    write_csv(
        folder / "register.csv",
        ("id", "kind", "side", "x", "y"),
        zip(names, kinds, sides, x.round(2), y.round(2), strict=True),
    )
    metres = np.interp(road.coordinates(*places.T)[0], along, path_lengths(centre))
    lines = [
        f"{name};{SPANISH[kind]};{NAME};{FIRST_KM + at / 1000:.3f};{'D' if side == 'right' else 'I'}".replace(".", ",")
        for name, kind, at, side in zip(names, kinds, metres, sides, strict=True)
    ]
    text = "\r\n".join(["Inventario de señalización;;;;", "", "Código;Tipo;Carretera;P.K.;Margen", *lines, ""])
    write_bytes(folder / "registro.csv", text.encode("cp1252"))
    return [asset for asset, fate in zip(road.assets, fates, strict=True) if fate != "gone"]
