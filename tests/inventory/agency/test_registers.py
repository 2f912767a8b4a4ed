"""Registers in other words, units and layouts, which all say the same."""

import json
import logging
import struct
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from pyproj import Transformer
from xlsxwriter import Workbook

from wayside import InputError, Settings
from wayside.inventory.agency.files import read_agency_files
from wayside.inventory.agency.master import own_columns, own_rows
from wayside.inventory.agency.records import CentreLine
from wayside.inventory.agency.register import read_register
from wayside.inventory.agency.understanding import understand
from wayside.inventory.opening import open_survey

MILE = 1609.344


def road(first_m=12_000, last_m=13_000, lat=47.5, lon=-9.25):
    return [
        CentreLine("N-340", np.c_[np.linspace(lat, lat + 0.01, 200), [lon] * 200], np.linspace(first_m, last_m, 200))
    ]


@pytest.fixture
def read(tmp_path):
    def read(text, crs=None, route=(), **named):
        (tmp_path / "r.csv").write_text(text, encoding="utf-8")
        return read_register(tmp_path / "r.csv", crs, named, route)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "OBJECTID,ASSET_CODE,POINT_X,POINT_Y\n1,H1,-9.25,47.5",
        "Asset No.,Latitude (deg),Longitude (deg)\nH1,47.5,-9.25",
        "AssetID,GPS_Lat_WGS84,GPS_Lon_WGS84\nH1,47.5,-9.25",
        "Nr;Breite;Länge\nH1;47,50000;-9,25000",
        "Nr;Länge;Breite;XCoord;YCoord\nH1;1,2;0,6;-9,25;47,5",
        "id;lat;lon\nH1;47°30'00.0\"N;9°15'00.0\"W",
        'id,lat,lon\nH1,"47° 30\' 00"" N","9° 15\' 00"" W"',
        "id;lat;lon\nH1;N 47º 30,0\u2032;W 009º 15,0\u2032",
        "id,lat,lon\nH1,47 30 0,-9 15 0",
        "id,lat,lon\nH1,47:30:00N,9d15m00s W",
        "id,lat,lon\nH1,473000N,00915.00W",
        "id,lat,lon\nH1,47.5 North,9.25° West",
        "Código;Latitud;Longitud\nH1;47°30'N;9°15'O",
        "id,lat,N/S,lon,E/W\nH1,47.5,N,9.25,W",
        "id,Lat Deg,Lat Min,Lat Sec,Lon Deg,Lon Min,Lon Sec\nH1,47,30,0,-9,15,0",
        "WKT,id\nPOINT (-9.25 47.5),H1",
        "id,the_geom\nH1,SRID=4258;Point Z(-9.25 47.5 650)",
        'id,Location\nH1,"(47.5, -9.25)"',
        "id;lon_lat\nH1;-9.25 47.5",
        "Coordinates,WGS 84\nid,Coordinates\nH1,47°30'N 9°15'W",
        'lat,lon,"Date\ninstalled",id\n47.5,-9.25,2019,H1',
        '"Asset\r\nNo";lat;lon\r\nH1;47.5;-9.25',
        "ID,Type,Position,\n,,Lat,Lon\nH1,post,47.5,-9.25",
        "ID,Latitude,Longitude\n,(deg),(deg)\nH1,47.5,-9.25",
        "id,lat,lon\n,°,°\nH1,47.5,9.25-",
        "id,lat,lon\nH1,\uff14\uff17\uff0e\uff15,(9.25)",
        "Lot 4,2025,\nid,lat,lon\nH1,47.5,-9.25",
    ],
)
def test_a_place_however_it_is_written(read, text):
    (row,) = read(text).rows
    assert (row.register_id, row.lat, row.lon) == ("H1", pytest.approx(47.5), pytest.approx(-9.25))


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("id,Chainage\nH1,12032", 12_032),
        ("id,Chainage\nH1,12.032", 12_032),
        ("id;Stationierung\nH1;12+032", 12_032),
        ('id,Chainage (m)\nH1,"12,032"', 12_032),
        ("id;Progresiva (m)\nH1;12.032,5", 12_032.5),
        ("id;chainage_m\nH1;12'032", 12_032),
        ("id;PK;Metros\nH1;12;32", 12_032),
        ("id;PR;Abscisse\nH1;12;32", 12_032),
        ("id,km,Offset (m)\nH1,12,320", 12_320),
        ("id,km,Offset (m)\nH1,12,3", 12_000),
        ("id;km;m\nH1;12;12032", 12_032),
        ("id;PK;Metros\nH1;12,032;40", 12_032),
        ("id;PK;\n;km;m\nH1;12;32", 12_032),
        ("id;Nº;PK;Longitud\nH1;7;12+032;4", 12_032),
        ("id,Milepost\nH1,7.5", 7.5 * MILE),
        ("id,Measure\nH1,7.5", 7.5 * MILE),
        ("id,km\nH1,MP 7.5", 7.5 * MILE),
        ("id,Station (ft)\nH1,396+00", 7.5 * MILE),
    ],
)
def test_a_distance_however_it_is_written(read, text, metres):
    (row,) = read(text, route=road()).rows
    assert read(text).settled(road()).rows == [row]
    assert (row.register_id, row.chainage_m, row.lat) == ("H1", pytest.approx(metres), None)


def test_a_milepost_is_in_miles_even_if_named_as_km(read):
    assert read("id,Milepost\nH1,2", km="milepost").rows[0].chainage_m == pytest.approx(2 * MILE, abs=0.01)


@pytest.mark.parametrize(
    ("text", "route", "message"),
    [
        ("id,Chainage\nH1,10\nH2,20", road(0, 50_000), "does not tell the unit of “Chainage”.*metres="),
        ("id,Station\nH1,123+45", road(), "does not tell the unit"),
        ("id,lat,lon\nH1,47°30'N,9°15'O", (), "east or west"),
        ("id,lat,lon\nH1,47,5,9,25", (), "line 2: it has more cells than the header"),
        ("id,lat,lon\nH1,47°75'N,9°15'E", (), "line 2: .*47°75'N.* is not a coordinate"),
    ],
)
def test_what_may_mean_two_things_is_refused(read, text, route, message):
    with pytest.raises(InputError, match=message):
        read(text, route=route)


@pytest.mark.parametrize(
    ("crs", "lat", "lon", "header", "north_first", "has_route"),
    [
        ("EPSG:2180", 52.23, 21.01, "X;Y", True, False),
        ("EPSG:2180", 52.23, 21.01, "X;Y", False, True),
        ("EPSG:2180", 52.23, 21.01, "POINT_X;POINT_Y", False, False),
        ("EPSG:3059", 56.83, 24.61, "X;Y", True, True),
        ("EPSG:31467", 50.1, 8.7, "X (m);Y (m)", True, False),
        ("EPSG:31467", 50.1, 8.7, "X;Y", False, False),
        ("EPSG:3006", 59.3, 18.0, "x;y", True, False),
        ("EPSG:4326", 47.5, 9.25, "x;y", True, True),
        ("EPSG:27700", 52.2, -1.5, "E;N", False, False),
    ],
)
def test_which_axis_is_north(read, crs, lat, lon, header, north_first, has_route):
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    cells = ("{};{}" if x < 180 else "{:,.0f};{:,.0f}").format(*((y, x) if north_first else (x, y)))
    register = read(f"id;{header}\nH1;{cells}", crs).settled(road(lat=lat, lon=lon) if has_route else ())
    assert register.rows[0][2:4] == pytest.approx((lat, lon), abs=2e-5)
    assert any("northing" in note for note in register.notes) == north_first


@pytest.mark.parametrize(
    ("title", "texts", "kinds"),
    [
        ("type", "Delineator|Guide posts|Street lights|Reflector|Posts|Widget", "post post pole post post other"),
        ("Tipo", "Hitos de arista|Poste|Poste reflectante|Luminarias|Cuneta", "post post post pole other"),
        ("type", "No Parking|Stop|Moose|Object Marker|Signal Ahead", "sign sign any post sign"),
        ("type", "Stop|Yield|One Way|Narrow Bridge|Culvert", "sign sign sign any other"),
        ("Sign_Type", "Moose|Narrow Bridge", "sign sign"),
        ("type", "R1-1|W14-2|R-301|VZ 205|Diag 670|P3|Delineator", "sign sign sign sign sign any post"),
        ("type", "Marker|Aa|Bb|Cc|Dd", "post any any any any"),
        ("Asset Description", "Marker post|Culvert|Gully", "post other other"),
        ("Description", "bent post|fine|dirty", "any any any"),
        ("type", 'Sign|"|"|Post', "sign sign sign post"),
    ],
)
def test_kinds(read, title, texts, kinds):
    rows = read(f"km,{title}\n" + "".join(f"1,{text}\n" for text in texts.split("|"))).rows
    assert [row.kind or ("other" if row.other_kind else "any") for row in rows] == kinds.split()


@pytest.mark.parametrize(
    "rows",
    [
        'A,1,x,"\nB,2,x,ok\nC,3,x,ok',
        'A,1,x,"\nB,2,x,ok\nC,3,x,"',
        'A,1,"bent,ok\nB,2,x,ok\nC,3,x,"fine, thanks"',
        'A,1,","\nB,2,x,4" pipe\nC,3,x,ok',
        'A,1,x,"two\nlines, or\n\nfour"\nB,2,"a\nb",ok\nC,3,x,ok',
    ],
)
def test_a_stray_quote_costs_no_row(read, rows):
    found = read(f"id,km,owner,notes\n{rows}\n").rows
    assert [(row.register_id, row.chainage_m) for row in found] == [("A", 1000), ("B", 2000), ("C", 3000)]


def test_how_a_register_was_understood_is_said(tmp_path, caplog):
    rows = (
        "A,N-340,12032,RT,,\nB,N-340,sin dato,LT,,\nC,N-9,12032,,,\nD,N-340,15000,,,\nE,,,,475,-9.25\nF,,,,47.5,-9.25"
    )
    (path := tmp_path / "r.csv").write_text(f"Ref,Road,Chainage (m),Side,Lat,Lon\n{rows}")
    given = read_agency_files(settings := Settings(register=path))
    with open_survey(tmp_path / "survey") as survey, survey.changing(), caplog.at_level(logging.INFO, "wayside"):
        survey.agency.keep(given._replace(route=road(), register=None))
        survey.agency.keep(given, [path])
        understanding = understand(settings, survey.agency)
    whys = [
        "B ('sin dato' is not a kilometre)",
        "C (the route has no road 'N-9')",
        "D (km 15.000 is not on N-340, which has km 12.000 to 13.000)",
        "E (it has the place -9.25, 475, which lies outside WGS 84)",
    ]
    assert all(each in caplog.text for each in ("id is “Ref”", "metres is “Chainage (m)”", "2 of 6 rows", *whys))
    assert understanding.unplaced == whys
    assert [row.side for row in given.register.rows[:2]] == ["right", "left"]


@pytest.mark.parametrize(
    "text",
    [
        "id;PK;Metros\nH1;12;32",
        "id;Milepost\nH1;7.5",
        "id;Chainage\nH1;12,032",
        "id;Chainage (m)\nH1;12,032",
        "id;WKT\nH1;POINT (-9.25 47.5)",
        "id;Coordinates\nH1;47.5, -9.25",
    ],
)
def test_an_accepted_row_reads_back(read, text):
    register = read(text, route=road())
    lines = [own_columns(register), *own_rows(register, register.rows)]
    assert read("\n".join(";".join(map(str, line)) for line in lines), route=road()).rows == 2 * register.rows


def ods(path, rows):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "content.xml", f'<office:a {names}><table:table table:name="S">{rows}</table:table></office:a>'
        )
    return path


def ods_row(*cells, times=1):
    """A cell is its text, or that and its attributes."""
    cells = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
    texts = (f"<table:table-cell {about}><text:p>{text}</text:p></table:table-cell>" for text, about in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(texts)}</table:table-row>'


@pytest.mark.parametrize("stray", [None, "Z1048576", "XFD4", "XFD1048576"])
def test_merged_cells_and_a_stray_one(tmp_path, stray):
    with Workbook(path := tmp_path / "r.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("S")
        merged = {
            "B2:F2": "Lot 4",
            "B3:B4": "Road",
            "C3:C4": "Asset\ntype",
            "D3:E3": "PK",
            "B5:B6": "A1",
            "C5:C6": "sign",
        }
        for cells, text in merged.items():
            sheet.merge_range(cells, text)
        for at, cells in enumerate([["km", "m"], [12, 32], [12, 58]], 3):
            sheet.write_row(at, 3, cells)
        if stray:
            sheet.write(stray, "x")
    rows = [(row.register_id, row.road, row.kind, row.chainage_m) for row in read_register(path, None, {}).rows]
    assert rows == [("A1 12+032 sign", "A1", "sign", 12_032), ("A1 12+058 sign", "A1", "sign", 12_058)]


def test_merged_cells_and_a_stray_one_in_ods(tmp_path):
    rows = ods_row("road", "km") + ods_row(("A1", 'table:number-rows-spanned="2"'), ("1,3", 'office:value="1.25"'))
    rows += ods_row("", "2") + ods_row("", times=10**6) + ods_row(("", 'table:number-columns-repeated="16000"'), "x")
    found = read_register(ods(tmp_path / "r.ods", rows), None, {}).rows
    assert [(row.register_id, row.road, row.chainage_m) for row in found] == [
        ("A1 1+250", "A1", 1250),
        ("A1 2+000", "A1", 2000),
    ]
    with pytest.raises(InputError, match="repeated"):
        read_register(ods(tmp_path / "r.ods", ods_row("id", "km") + ods_row("A", "1", times=10**6)), None, {})


def test_an_xls_file_with_a_stray_cell_is_refused(tmp_path):
    (path := tmp_path / "r.xls").write_bytes(struct.pack("<2H2I3H", 0x200, 14, 0, 65_536, 0, 256, 0))
    with pytest.raises(InputError, match="scattered"):
        read_register(path, None, {})


def test_an_archive_that_unpacks_to_far_more_is_refused(tmp_path):
    with ZipFile(path := tmp_path / "r", "w", ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", bytes(31_000_000))
    for suffix in (".xlsx", ".ods", ".kmz"):
        with pytest.raises(InputError, match="unpacks to 31 MB"):
            read_register(path := path.rename(path.with_suffix(suffix)), None, {})


@pytest.mark.parametrize(
    "about",
    [
        '><name>H1</name><ExtendedData><Data name="side"><value>R</value></Data></ExtendedData>',
        ' id="H1">',
        ' id="7"><ExtendedData><SchemaData schemaUrl="#s"><SimpleData name="id">H1</SimpleData>'
        "</SchemaData></ExtendedData>",
    ],
)
def test_a_placemark_keeps_its_id(tmp_path, about):
    schema = '<Schema name="s" id="s"><SimpleField name="id" type="string"/></Schema>' * ("Schema" in about)
    placemark = f"<Placemark{about}<Point><coordinates>-9.25,47.5</coordinates></Point></Placemark>"
    with ZipFile(path := tmp_path / "r.kmz", "w") as archive:
        archive.writestr(
            "doc.kml", f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{schema}{placemark}</Document></kml>'
        )
    (row,) = read_register(path, None, {}).rows
    assert (row.register_id, row.lat, row.road) == ("H1", 47.5, None)


def test_a_bad_point_in_a_gis_file_costs_only_its_row(tmp_path):
    points = ({"type": "Point", "coordinates": each} for each in ([9, 47], [0, 0], [9, 470], [9, 48]))
    features = [{"type": "Feature", "properties": {}, "geometry": point} for point in points]
    (path := tmp_path / "r.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert [row.lat for row in read_register(path, None, {}).rows] == [47, None, None, 48]
