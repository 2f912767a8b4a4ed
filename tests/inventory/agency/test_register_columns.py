"""Registers whose titles are qualified, misleading or followed by units."""

import pytest
from pyproj import Transformer

from wayside import InputError
from wayside.inventory.agency.register import read_register


@pytest.fixture
def read_rows(tmp_path):
    def read_rows(text, crs=None, **named):
        (path := tmp_path / "register.csv").write_text(text, encoding="utf-8")
        return read_register(path, crs, named).rows

    return read_rows


@pytest.mark.parametrize(
    "text",
    [
        "id,SHAPE_LNG,SHAPE_LAT\nH1,9.25,47.5",
        "id,SIGNLAT,SIGNLONG\nH1,47.5,9.25",
        "id,Pole Latitude,Pole Longitude\nH1,47.5,9.25",
        "id,LAT_FIELD,LON_FIELD\nH1,47.5,9.25",
        "id,LATDD,LONGDD\nH1,47.5,9.25",
        "id,Y_LAT,X_LONG\nH1,47.5,9.25",
        "id,Latitude (X),Longitude (Y)\nH1,47.5,9.25",
        "id,GEOM_X,GEOM_Y\nH1,9.25,47.5",
        "id,Start Lat,Start Lon,End Lat,End Lon\nH1,47.5,9.25,48,10",
        "id,X,Y,SHAPE_LAT,SHAPE_LNG\nH1,6012345.5,2112345.5,47.5,9.25",
        "id,Sign Lat Deg,Sign Lat Min,Sign Lon Deg,Sign Lon Min\nH1,47,30,9,15",
        "id,Offset X,Offset Y,POLE_X,POLE_Y\nH1,1,2,9.25,47.5",
        "id,lat,lon,1,2,2024-05\nH1,47.5,9.25,,,",
    ],
)
def test_qualified_coordinate_titles(read_rows, text):
    (row,) = read_rows(text)
    assert (row.register_id, row.lat, row.lon) == ("H1", pytest.approx(47.5), pytest.approx(9.25))


@pytest.mark.parametrize("titles", ["Offset X,Offset Y", "wayside_lon,wayside_lat", "Size X,Size Y", "Pylon,Flat"])
def test_other_pairs_are_not_coordinates(read_rows, titles):
    (row,) = read_rows(f"id,km,{titles}\nH1,12.5,1,2")
    assert (row.lat, row.chainage_m) == (None, 12_500)


@pytest.mark.parametrize(
    ("titles", "is_north_first"),
    [
        ("Latitude (UTM Y [Meters]),Longitude (UTM X [Meters])", True),
        ("Latitude (UTM X),Longitude (UTM Y)", False),
        ("Easting (X),Northing (Y)", False),
        ("X (North),Y (East)", True),
        ("Latitude / Northing,Longitude / Easting", True),
        ("SIGN_X_COORD,SIGN_Y_COORD", False),
    ],
)
def test_misleading_titles_over_grid_coordinates(read_rows, titles, is_north_first):
    x, y = Transformer.from_crs(4326, 26918, always_xy=True).transform(-75.5, 42.5)
    (row,) = read_rows(f"id,{titles}\nH1,{y if is_north_first else x},{x if is_north_first else y}", "EPSG:26918")
    assert (row.lat, row.lon) == pytest.approx((42.5, -75.5), abs=1e-5)


@pytest.mark.parametrize("cells", ["E,N,9.110499", "X,Y,12", "East,North,7", "Milepost,No,47.5"])
def test_a_data_row_is_not_taken_for_the_header(read_rows, cells):
    with pytest.raises(InputError, match="Name its columns"):
        read_rows(f"Key,Aa,Bb,Cc\nH1,{cells}\nH2,1,2,3\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("POLE_TYPE,SIGNMSG1\nStreet Light,STOP (R1-1)\nRound,DEAD END\nTraffic Signal,", "sign sign pole"),
        ("Type,Sign Text\nUtility Pole,Yield\nU-Channel,No Parking\nWood,Moose", "sign sign sign"),
        ("Post Type\nStreet Light\nRound\nOmega\nBridge", "pole any any any"),
        ("Type\nStreet Light\nLamp\nSquare Tube\nConcrete barrier\nWidget", "pole pole any other other"),
        ("Pole Type,Sign Attached\nStreet Light,yes\nUtility Pole,no", "pole pole"),
    ],
)
def test_a_type_of_support_sets_no_row_aside(read_rows, text, expected):
    header, *lines = text.split("\n")
    rows = read_rows("\n".join([f"km,{header}", *(f"1,{line}" for line in lines)]))
    assert [row.kind or ("other" if row.other_kind else "any") for row in rows] == expected.split()


@pytest.mark.parametrize(
    ("title", "units", "value"),
    [
        ("Chainage (m)", ",,m,,deg,deg,", 12_032),
        ("chainage_m", "-,-,[m],-,°,°,[m]", 12_032),
        ("Chainage", "text,text,metres,L/R,WGS84,WGS84,m2", 12_032),
        ("Chainage", "Units,,(km),,,,cm", 12.032),
        ("PK", ",,km,,decimal degrees,decimal degrees,m²", 12.032),
        ("Chainage (km)", ",,,,,,mm", 12.032),
    ],
)
def test_a_row_of_units_loses_no_column_and_adds_no_row(read_rows, title, units, value):
    (row,) = read_rows(f"ID,Road,{title},Side,Lat,Lon,Size\n{units}\nH1,N-340,{value},R,47.5,9.25,1")
    assert tuple(row)[:7] == ("H1", None, 47.5, 9.25, "N-340", 12_032, "right")


@pytest.mark.parametrize(("ids", "expected"), [("101.0 107.0", "101 107"), ("1.0 1.1", "1.0 1.1")])
def test_integer_ids_lose_the_decimal_that_an_export_added(read_rows, ids, expected):
    rows = read_rows("id,km\n" + "".join(f"{each},1\n" for each in ids.split()))
    assert [row.register_id for row in rows] == expected.split()
