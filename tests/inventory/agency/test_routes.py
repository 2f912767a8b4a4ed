"""Routes in other units and shapes. Each runs north, and is drawn in metres east and north of its start."""

import json

import numpy as np
import pytest
import shapely
from pyogrio import raw
from pyproj import Transformer

from wayside import InputError, Settings
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.agency.chainage import stations
from wayside.inventory.agency.files import read_agency_files

MILE, ORIGIN = 1609.344, (40, -3.5)
ROAD = [(0, 0), (0, 2000)]


def lon_lat(places):
    return to_lat_lon(np.array(places, float), ORIGIN)[:, ::-1]


def geojson(path, *features):
    """Each is its places, or those and its properties."""
    found = []
    for places, own in (each if isinstance(each, tuple) else (each, {}) for each in features):
        shape = (shapely.LineString if len(places) > 1 else shapely.Point)(lon_lat(places))
        found.append({"type": "Feature", "geometry": shape.__geo_interface__, "properties": {"road": "A1"} | own})
    (path / "r.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": found}))
    return path / "r.geojson"


def chainage(path, *places, **options):
    route = read_agency_files(Settings(route=path, **options)).route
    return [station and station[1] for station in stations(lon_lat(places)[:, ::-1], route)]


@pytest.mark.parametrize(
    ("properties", "start_m"),
    [
        ({"PKINICIO": 12, "PKFIN": 14}, 12_000),
        ({"PK_INI": "12+000", "PK_FINAL": "14+000"}, 12_000),
        ({"KmVon": "12,0", "KmBis": "14,0"}, 12_000),
        ({"PR_DEBUT": 12, "PR_FIN": 14}, 12_000),
        ({"Start Chainage (m)": "12,000", "End Chainage (m)": "14,000"}, 12_000),
        ({"start_ch": 12_000, "end_ch": 14_000}, 12_000),
        ({"BEG_MP": 12, "END_MP": 12 + 2000 / MILE}, 12 * MILE),
        ({"BMP": 12}, 12 * MILE),
        ({"FROM_MEASURE": 12, "TO_MEASURE": 12 + 2000 / MILE}, 12 * MILE),
        ({"from": "Madrid", "to": "Kiel"}, 0),
        ({"from": 4711, "to": 4715}, 0),
    ],
)
def test_kilometres_by_other_names(tmp_path, properties, start_m):
    assert chainage(geojson(tmp_path, (ROAD, properties)), (5, 1500)) == pytest.approx([start_m + 1500], abs=0.5)


@pytest.mark.parametrize(
    ("marks", "metres"),
    [
        ([{"Milepost": 7}, {"Milepost": 8}], 7.5 * MILE),
        ([{"chainage": 7000}, {"chainage": 8600}], 7800),
        ([{"road": "PK 7"}, {"road": "PK 8,6"}], 7800),
    ],
)
def test_marks_by_other_names(tmp_path, marks, metres):
    path = geojson(tmp_path, ROAD, ([(5, 0)], marks[0]), ([(5, 1600)], marks[1]))
    assert chainage(path, (5, 800)) == pytest.approx([metres], abs=0.5)


def arc(first_deg, last_deg, radius=20):
    angles = np.radians(np.linspace(first_deg, last_deg, 13))
    return np.c_[radius * np.sin(angles), 1000 - radius * np.cos(angles)].tolist()


def carriageway(east, first=500, last=1300):
    return [(0, first), (east, first + 100), (east, last - 100), (0, last)]


SOUTH, NORTH = [(0, 0), (0, 980)], [(0, 1020), (0, 2000)]
BEFORE, AFTER = [(0, 0), (0, 500)], [(0, 1300), (0, 2000)]
SHAPES = {
    "a roundabout in halves": [SOUTH, arc(0, 180), arc(180, 360), NORTH],
    "in another order": [NORTH, arc(180, 360), arc(0, 180), SOUTH],
    "as one ring": [SOUTH, arc(90, 450), NORTH],
    "over the road": [ROAD, arc(90, 450)],
    "flared": [
        [(0, 0), (0, 920)],
        [(0, 920), arc(30, 60)[0]],
        [arc(330, 360)[0], (0, 920)],
        arc(0, 360),
        NORTH,
    ],
    "two carriageways": [BEFORE, carriageway(8), carriageway(-8)[::-1], AFTER],
    "the way back first": [carriageway(-7)[::-1], BEFORE, carriageway(8), AFTER],
    "with a link": [
        BEFORE,
        [(0, 500), (8, 600), (8, 900)],
        [(8, 900), (8, 1200), (0, 1300)],
        [(0, 1300), (-8, 1200), (-8, 900)],
        [(-8, 900), (-8, 600), (0, 500)],
        [(8, 900), (-8, 900)],
        AFTER,
    ],
    "all along": [[(8, 0), (8, 2000)], [(-8, 2000), (-8, 0)]],
    "closed at both ends": [carriageway(8, 0, 2000), carriageway(-8, 0, 2000)[::-1]],
    "closed at one": [[(8, 0), (8, 1900), (0, 2000)], [(0, 2000), (-8, 1900), (-8, 0)]],
    "open at the end": [BEFORE, [(0, 500), (8, 600), (8, 2000)], [(-8, 2000), (-8, 600), (0, 500)]],
    "a lay-by": [ROAD, carriageway(25, 600, 950)],
    "a branch": [BEFORE, [(0, 500), (300, 500)], [(0, 500), (0, 2000)]],
    "drawn twice": [ROAD, ROAD],
}


@pytest.mark.parametrize("lines", SHAPES.values(), ids=SHAPES)
def test_a_road_is_counted_once(tmp_path, lines):
    found = chainage(geojson(tmp_path, *lines), (12, 300), (12, 900), (-12, 900), (12, 1700))
    assert found == pytest.approx([300, 900, 900, 1700], abs=4)


def test_carriageways_far_apart_share_their_kilometres(tmp_path):
    path = geojson(tmp_path, BEFORE, [(0, 500), (0, 1300)], carriageway(-90)[::-1], AFTER)
    assert chainage(path, (5, 900), (-95, 900), (5, 1700)) == pytest.approx([900, 900, 1700], abs=2)


def test_kilometres_may_jump_between_lines(tmp_path):
    path = geojson(
        tmp_path, (BEFORE, {"from_km": 1, "to_km": 1.5}), ([(0, 500), (0, 900)], {"from_km": 7, "to_km": 7.4})
    )
    assert chainage(path, (5, 400), (5, 600)) == pytest.approx([1400, 7100], abs=0.5)


def gis_file(path, lines, crs):
    shapes = np.array([shapely.to_wkb(line, flavor="iso") for line in lines], object)
    kind = "Measured LineString" if lines[0].has_m else "LineString"
    raw.write(str(path), shapes, [np.array(["A1"] * len(lines), object)], ["road"], geometry_type=kind, crs=crs)
    return path


@pytest.mark.parametrize(
    ("suffix", "lines", "metres"),
    [
        ("gpkg", [{0: 12, 1000: 13.1, 2000: 14}], 13_550),
        ("shp", [{0: 14_000, 2000: 12_000}], 12_500),
        ("gpkg", [{north: 7 + north / MILE for north in range(0, 2001, 5)}], 7 * MILE + 1500),
        ("gpkg", [{0: 0, 1000: 1000}, {1000: 0, 2000: 1000}], 1500),
        ("shp", [{0: 0, 2000: 100}], 1500),
    ],
    ids=["kilometres", "falling metres", "miles", "only lengths", "per cent"],
)
def test_m_values(tmp_path, suffix, lines, metres):
    texts = (", ".join("{} {} {}".format(*lon_lat([(0, at)])[0], m) for at, m in line.items()) for line in lines)
    path = gis_file(
        tmp_path / f"r.{suffix}", [shapely.from_wkt(f"LINESTRING M ({text})") for text in texts], "EPSG:4326"
    )
    assert chainage(path, (5, 1500)) == pytest.approx([metres], abs=0.5)


@pytest.mark.parametrize(
    "crs",
    [
        'LOCAL_CS["Site grid",UNIT["metre",1]]',
        'GEOGCS["Undefined geographic SRS",DATUM["unknown",SPHEROID["unknown",6378137,298.257223563]],'
        'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]',
    ],
    ids=["local", "undefined"],
)
def test_a_file_without_a_real_system_takes_the_one_given(tmp_path, crs):
    x_y = np.c_[Transformer.from_crs(4326, 25830, always_xy=True).transform(*lon_lat(ROAD).T)]
    path = gis_file(tmp_path / "r.gpkg", [shapely.LineString(x_y)], crs)
    assert chainage(path, (5, 1500), crs="EPSG:25830") == pytest.approx([1500], abs=0.5)
    with pytest.raises(InputError, match="--crs"):
        chainage(path, (5, 1500))


@pytest.mark.parametrize(("stray", "at"), [((0, 0), 0), ((0, 0), 1), ((0, 0), 2), ((40, -3.5), 2), ((-3, 40), 1)])
def test_a_stray_vertex_is_left_out_or_named(tmp_path, stray, at):
    line = shapely.LineString(np.insert(lon_lat(ROAD), at, stray, axis=0))
    (path := tmp_path / "r.geojson").write_text(shapely.to_geojson(line))
    if any(stray):
        with pytest.raises(InputError, match=f"stray vertex at {stray[1]:.5f}, {stray[0]:.5f}"):
            chainage(path, (5, 1500))
    else:
        assert chainage(path, (5, 1500)) == pytest.approx([1500], abs=0.5)
