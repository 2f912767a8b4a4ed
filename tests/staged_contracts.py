"""A straight road of four staged posts, with its route, sections and registers."""

import json

import numpy as np
from staging import post

from wayside.core.geodesy import to_lat_lon
from wayside.core.tables import write_csv

ORIGIN = 50, 8
POSTS = [post(4, north_m) for north_m in (20, 30, 40, 50)]
SECTIONS = "South", "South", "North", "North"  # By the index in `POSTS`.


def write_route_and_sections(directory):
    """Return the keyword arguments for `Settings`. The route is 200 m long, and the drives cover the first 57 m."""
    line = to_lat_lon(np.array([[0, 0], [0, 200]]), ORIGIN)[:, ::-1].tolist()
    feature = {
        "type": "Feature",
        "geometry": {"type": "LineString", "coordinates": line},
        "properties": {"road": "N-1"},
    }
    (route := directory / "route.geojson").write_text(json.dumps(feature))
    rows = [("South", "N-1", 0, 0.035), ("North", "N-1", 0.035, 0.2)]
    write_csv(sections := directory / "sections.csv", ("section", "road", "from_km", "to_km"), rows)
    return {"route": route, "sections": sections}


def write_register(path, register_ids):
    """List the first posts of `POSTS`, one for each of `register_ids`."""
    positions = to_lat_lon(np.array([(each.east, each.north) for each in POSTS]), ORIGIN)
    rows = [(name, "delineator", *position) for name, position in zip(register_ids, positions, strict=False)]
    write_csv(path, ("id", "type", "lat", "lon"), rows)
    return path
