"""Routes and registers, as agencies save them."""

import json

import numpy as np
import pytest
import shapely
from pyogrio import raw
from pyproj import Transformer
from xlsxwriter import Workbook

from wayside import InputError, Settings
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.agency.chainage import at_kilometres
from wayside.inventory.agency.files import read_agency_files

X, Y = 440291.25, 4474254.5  # In EPSG:25830.
LON, LAT = Transformer.from_crs(25830, 4326, always_xy=True).transform(X, Y)


def register(path, **options):
    return read_agency_files(Settings(register=path, **options)).register.rows


def assert_is_the_row(rows, name="Señal 7"):
    (row,) = rows
    assert (row.register_id, row.kind, row.side) == (name, "sign", "right")
    assert (row.lat, row.lon) == pytest.approx((LAT, LON), abs=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "id,type,side,x,y\nSeñal 7,Sign,R,440291.25,4474254.5\n",
        "Inventario 2025;;\r\n\r\nCódigo;Tipo;Margen;X UTM;Y UTM\r\n"
        "Señal 7;Señal vertical;Dcha.;440.291,25;4.474.254,50\r\n;;;;\r\n",
        "Código;Tipo;Margen;X;Y\nSeñal 7;señal;D;440.291;4.474.255\n",
        'ID,Kind,Side,Easting,Northing\nSeñal 7,sign,right,"440,291.25","4,474,254.50"\n',
    ],
)
def test_a_table_reads_alike_however_it_is_saved(tmp_path, text, encoding):
    (tmp_path / "r.csv").write_bytes(text.encode(encoding))
    assert_is_the_row(register(tmp_path / "r.csv", crs="EPSG:25830"))


def test_placeholders_totals_and_long_roads(tmp_path):
    (tmp_path / "r.csv").write_text('id;km\n"A\nB";1.012,4\nC;n/a\nD;1.012+400\nTotal;2024,8\n')
    rows = [(row.register_id, row.chainage_m) for row in register(tmp_path / "r.csv")]
    assert rows == [("A\nB", 1_012_400), ("C", None), ("D", 1_012_400)]


def test_kinds_in_a_mixed_inventory(tmp_path):
    kinds = "Delineator (design B)", "Pole-mounted sign", "Sign post", "Culvert", ""
    (tmp_path / "r.csv").write_text("km,type\n" + "".join(f"1,{kind}\n" for kind in kinds))
    rows = register(tmp_path / "r.csv")
    assert [row.kind or row.other_kind for row in rows] == ["post", "sign", "pole", True, False]


def test_a_workbook_with_columns_of_its_own(tmp_path):
    with Workbook(tmp_path / "r.xlsx") as book:
        book.add_worksheet("Portada").write_row(0, 0, ["Inventario", "2025"])
        sheet = book.add_worksheet()
        for number, row in enumerate([["Clave", "Tipo", "Lado", "Este", "Norte"], [17, "señal", "D", X, Y]], 2):
            sheet.write_row(number, 1, row)
    assert_is_the_row(register(tmp_path / "r.xlsx", crs="25830", columns=("id=Clave", "x=ESTE", "y=Norte")), "17")


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_a_gis_file_states_its_own_system(tmp_path, suffix):
    fields = [np.array([value], object) for value in ("Señal 7", "sign", "right")]
    point = np.array([shapely.Point(X, Y).wkb], object)
    raw.write(
        str(tmp_path / f"r.{suffix}"), point, fields, ["ID", "TYPE", "SIDE"], geometry_type="Point", crs="EPSG:25830"
    )
    assert_is_the_row(register(tmp_path / f"r.{suffix}", crs="EPSG:3035"))


@pytest.mark.parametrize("km", ["12,350", "12.35", "12+350", "PK 12+350", "12,35 km", "1.235E+01"])
def test_kilometres(tmp_path, km):
    (tmp_path / "r.csv").write_text(f"Carretera;P.K.;Margen\nN-340;{km};Izquierda\n")
    (row,) = register(tmp_path / "r.csv")
    assert (row.register_id, row.road, row.chainage_m, row.side, row.lat) == (
        "N-340 12+350 L",
        "N-340",
        12350,
        "left",
        None,
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"id,x,y\n1,{X},{Y}", {}, "outside WGS 84.*--crs"),
        (f"id,x,y\n1,{Y},{X}", {"crs": "EPSG:25830"}, "which column is x"),
        ("id,x,y\n1,3,4", {"crs": "UTM"}, "not a known coordinate system"),
        ("id,x,y\n2,east,4", {}, "line 2: 'east' is not a coordinate"),
        ("id,km\n1,twelve", {}, "line 2: 'twelve' is not a kilometre"),
        ("id,colour\n1,red", {}, "no rows with coordinates"),
        ("id,x,y\n1,3,4", {"columns": ("id=Clave",)}, "no column called 'clave'"),
        ("id,x,y\n1,3,4", {"columns": ("colour=x",)}, "The roles are"),
    ],
)
def test_a_fault_is_named(tmp_path, text, options, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        register(tmp_path / "r.csv", **options)


def route(tmp_path, *features):
    """Each feature is its metres north along one meridian, and its properties."""

    def geometry(north):
        places = to_lat_lon(np.c_[np.zeros(len(north)), north], (50, 8))[:, ::-1].tolist()
        return (
            {"type": "LineString", "coordinates": places}
            if len(north) > 1
            else {"type": "Point", "coordinates": places[0]}
        )

    collection = [{"type": "Feature", "geometry": geometry(north), "properties": own} for north, own in features]
    (tmp_path / "route.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": collection}))
    return read_agency_files(Settings(route=tmp_path / "route.geojson"))[0]


@pytest.mark.parametrize(
    ("features", "chainage_m", "north"),
    [
        ([([0, 2000], {"name": "N-340"})], 500, 500),
        ([([2000, 900], {"ref": "N-340", "name": "High Street"}), ([0, 900], {"ref": "N 340"})], 500, 1500),
        ([([0, 900], {"road": "N-340", "ref": 1}), ([2000, 900.1], {"road": "N-340", "ref": 2})], 1500, 1500),
        ([([0, 900], {"road": "N-340"}), ([2000, 950], {"road": "N-340"})], 1500, 1550),
        ([([0, 2000], {"road": "N-340", "from_km": 14, "to_km": 12})], 12500, 1500),
        ([([0, 2000], {"road": "N-340"}), ([100], {"km": 7}), ([1200], {"km": 8})], 7500, 650),
        ([([0, 2000], {"road": "N-340"}), ([100], {"km": 7}), ([1200], {"km": 8})], 8300, 1500),
    ],
    ids=[
        "no marks",
        "parts drawn either way",
        "ends apart",
        "a gap",
        "against the drawing",
        "a long kilometre",
        "beyond the marks",
    ],
)
def test_a_route_has_the_agencys_kilometres(tmp_path, features, chainage_m, north):
    lines = route(tmp_path, *features)
    (line,), (place,) = at_kilometres(lines, ["n340"], np.array([chainage_m]))
    assert (lines[line].road, place) == (
        "N-340",
        pytest.approx(to_lat_lon(np.array([(0, north)]), (50, 8))[0], abs=3e-6),
    )


def test_marks_out_of_order_are_refused(tmp_path):
    with pytest.raises(InputError, match="km 9 and 8 of A1 out of order"):
        route(
            tmp_path,
            ([0, 3000], {"road": "A1"}),
            ([0], {"km": 7}),
            ([1000], {"km": 9}),
            ([2000], {"km": 8}),
            ([3000], {"km": 10}),
        )


@pytest.mark.parametrize(
    ("text", "kind", "sort"),
    [
        ("Lamp post", "pole", "lamp"),
        ("Lichtmast", "pole", "lamp"),
        ("Telephone pole", "pole", "mast"),
        ("Sign on lamp column", "sign", "sign"),
        ("Señal", "sign", "sign"),
        ("Poste de señal", "pole", "sign_post"),
        ("sign_post", "pole", "sign_post"),
        ("Traffic signal", "pole", "signal"),
        ("Leitpfosten", "post", "delineator"),
        ("Bolardo", "post", "bollard"),
        ("Post", "post", None),
        ("Pole", "pole", None),
    ],
)
def test_a_registers_words_give_kind_and_type(tmp_path, text, kind, sort):
    (tmp_path / "r.csv").write_text(f"km,type\n1,{text}\n", encoding="utf-8")
    (row,) = register(tmp_path / "r.csv")
    assert (row.kind, row.type) == (kind, sort)
