import re
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from python_calamine import CalamineWorkbook
from samples import read_table
from staging import post

import wayside
from wayside import Kind, Selection, Status
from wayside.app.state import ReviewState
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey
from wayside.outputs import gis

NOTE = "{=HYPERLINK(A1)} <b>Cañón</b> & co\x07"
POSTS = [post(4, 30), post(-4, 38), post(4, 45), post(-4, 52), post(4, 57)]


@pytest.fixture
def survey(staged_drives, tmp_path):
    """The first and the second are missing, the fourth leans."""
    wayside.audit(staged_drives(POSTS, [POSTS[2], replace(POSTS[3], lean=0.4), POSTS[4]]), tmp_path / "survey")
    with open_survey(tmp_path / "survey") as store:
        ReviewState(store).correct("A00001", Action.NOTE, NOTE, None)
    return tmp_path / "survey"


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="no GDAL on the PATH")
@pytest.mark.parametrize(
    ("suffix", "layer"), [("gpkg", "assets"), ("geojson", "assets"), ("kml", "assets"), ("gpx", "waypoints")]
)
def test_gdal_reads_each_gis_export(survey, tmp_path, suffix, layer):
    for count, selection in ((5, Selection()), (2, Selection((Status.MISSING,)))):
        wayside.export(survey, path := tmp_path / f"{count}.{suffix}", selection)
        done = subprocess.run(["ogrinfo", path, layer], capture_output=True, text=True, check=True)
        assert f"Feature Count: {count}\n" in done.stdout and 'ID["EPSG",4326]' in done.stdout and not done.stderr
        assert re.search(r"POINT( Z)? \(8\.00005\d* 50\.0002[67]", done.stdout) and "Cañón" in done.stdout
        assert ("<b>" in done.stdout) == (suffix != "kml")  # Its viewers show text as HTML.


@pytest.mark.parametrize(
    ("suffix", "note"), [("gpx", "a & b"), ("gpx", '<b>"a"</b> &amp; ]]>'), ("kml", "a & 'b' > c")]
)
def test_a_note_reads_back_as_the_same_text(survey, tmp_path, suffix, note):
    with open_survey(survey) as store:
        ReviewState(store).correct("A00001", Action.NOTE, note, None)
    wayside.export(survey, path := tmp_path / f"out.{suffix}")
    elements = list(ElementTree.parse(path).iter())
    assert any(f"note: {note}" in (each.text or "") for each in elements)
    assert not [each for each in elements if each.tag.endswith("}b")]


@pytest.mark.parametrize("suffix", ["kml", "geojson", "gpkg", "gpx", "csv", "xlsx", "html", "shp"])
def test_a_disk_that_fills_at_any_point_leaves_the_old_export(survey, tmp_path, suffix):
    resource = pytest.importorskip("resource")
    wayside.export(survey, path := tmp_path / f"out.{suffix}")
    size, usual = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("last week's")
    for room in range(0, size - 20, min(size // 5, 4096)):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            with pytest.raises(wayside.InputError, match="cannot be written"):
                wayside.export(survey, path, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert path.read_text() == "last week's" and not list(tmp_path.glob(".out*"))


def edited_in_a_gis(path):
    editor = sqlite3.connect(path)
    editor.execute("PRAGMA journal_mode = wal")
    for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
        editor.create_function(name, 1, lambda _: 0)
    editor.execute("UPDATE assets SET note = 'mine'")
    return editor


@pytest.mark.parametrize("gis_is", ["open", "crashed", "editing"])
def test_a_geopackage_with_a_journal_beside_it_gets_the_new_rows(survey, staged_drives, tmp_path, monkeypatch, gis_is):
    monkeypatch.setattr(gis, "EDITOR_WAIT_S", 0)
    with closing(edited_in_a_gis(survey / "assets.gpkg")) as editor:
        if gis_is == "editing":
            with pytest.raises(wayside.InputError, match="another program is editing it"):
                wayside.audit(staged_drives(POSTS), survey)
        editor.commit()
        survey = shutil.copytree(survey, tmp_path / "copy") if gis_is == "crashed" else survey
        wayside.audit(staged_drives(POSTS), survey)
    with closing(sqlite3.connect(survey / "assets.gpkg")) as database:
        assert database.execute("SELECT status FROM assets").fetchall() == [("ok",)] * 5


def test_a_workbook_has_numbers_dates_and_text_but_no_formula(survey, tmp_path):
    wayside.export(survey, path := tmp_path / "out.xlsx")
    book = CalamineWorkbook.from_path(path)
    row = dict(zip(*book.get_sheet_by_name("assets", load_merged_cells=False).to_python()[:2], strict=True))
    assert book.sheet_names == ["assets", "observations", "coverage", "defects", "indicators", "changes"]
    assert (row["note"], round(row["chainage_m"]), row["missing_since"].year) == (NOTE[:-1], 30, 2025)
    assert b"<f" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("selection", "numbers"),
    [
        (Selection((Status.LEANING, Status.OK)), [3, 4, 5]),
        (Selection(kinds=(Kind.SIGN,)), []),
        (Selection(road="Day 0", from_km=0.035, to_km=0.05), [2, 3]),
    ],
)
def test_filters(survey, tmp_path, selection, numbers):
    for suffix in ("gpkg", "kml", "xlsx", "csv"):
        assert wayside.export(survey, tmp_path / f"out.{suffix}", selection) == len(numbers)
    assert [int(row["asset_id"][1:]) for row in read_table(tmp_path / "out.csv")] == numbers


def test_the_work_list_goes_out_and_back_and_orders_its_jobs(survey, tmp_path, page):
    assert wayside.export(survey, tmp_path / "jobs.html", order=True) == 3
    page.goto((tmp_path / "jobs.html").as_uri())
    assert [re.search(r"A\d+", text)[0] for text in page.locator("article").all_inner_texts()] == [
        "A00001",
        "A00004",
        "A00002",
    ]
    assert page.locator(".note").inner_text() == NOTE[:-1]
    assert page.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)") == [560] * 6
    assert [row["job"] for row in read_table(survey / "assets.csv")] == ["ordered", "ordered", "", "ordered", ""]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("log.gpx", {}, "--overwrite"),
        ("survey/assets.csv", {"overwrite": True}, "survey's own files"),
        ("out.csv", {"selection": Selection(layer=wayside.Layer.GAPS), "order": True}, "Leave out --layer"),
        ("out.kml", {"to_crs": "EPSG:25832"}, "always in WGS 84"),
        ("out.shp", {"to_crs": "EPSG:5703"}, "not a known coordinate system"),
        ("out.kml", {"selection": Selection(layer=wayside.Layer.INDICATORS)}, "have no place"),
        ("out.html", {"selection": Selection(month="2024-01")}, "Its months are 2025-05"),
        ("out.csv", {"selection": Selection(layer=wayside.Layer.MASTER)}, "has no register"),
        ("out.pdf", {}, r"End it in \.gpkg"),
        ("out.csv", {"selection": Selection(road="A1")}, "Its roads are day0"),
    ],
)
def test_a_slip_is_refused_and_loses_nothing(survey, tmp_path, name, options, message):
    (tmp_path / "log.gpx").write_text("the only log")
    with pytest.raises(wayside.InputError, match=message):
        wayside.export(survey, tmp_path / name, **options)
    assert (tmp_path / "log.gpx").read_text() == "the only log"


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="no GDAL on the PATH")
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
@pytest.mark.parametrize(("layer", "count"), [("assets", 5), ("defects", 3), ("changes", 10), ("coverage", 1)])
def test_gdal_reads_each_layer_in_another_system(survey, tmp_path, suffix, layer, count):
    wayside.export(
        survey, path := tmp_path / f"out.{suffix}", Selection(layer=wayside.Layer(layer)), to_crs="EPSG:25832"
    )
    done = subprocess.run(
        ["ogrinfo", path, "out" if suffix == "shp" else layer], capture_output=True, text=True, check=True
    )
    assert f"Feature Count: {count}\n" in done.stdout and 'ID["EPSG",25832]' in done.stdout and not done.stderr
    assert re.search(r"\(4283\d\d\.\d+ 55391\d\d\.", done.stdout) and ("Cañón" in done.stdout) == (layer == "assets")
    assert ("days_open (Integer" in done.stdout and "due (Date)" in done.stdout) == (layer == "defects")


def test_a_table_gets_x_and_y_in_another_system(survey, tmp_path):
    wayside.export(survey, tmp_path / "out.csv", to_crs="EPSG:25832")
    row = read_table(tmp_path / "out.csv")[0]
    assert (float(row["x"]), float(row["y"]), float(row["lat"])) == pytest.approx((428338, 5539140, 50), abs=2)


def test_styles_and_links_find_the_pictures_from_where_the_file_lies(survey, tmp_path):
    for suffix in ("gpkg", "xlsx"):
        wayside.export(survey, tmp_path / "o'ut" / f"all.{suffix}")
    with closing(sqlite3.connect(tmp_path / "o'ut" / "all.gpkg")) as database:
        styles = dict(database.execute("SELECT f_table_name, styleQML FROM layer_styles WHERE useAsDefault"))
        (picture,) = database.execute("SELECT picture FROM assets").fetchone()
    style = ElementTree.fromstring(styles["assets"])
    assert styles.keys() == {"assets", "coverage", "defects", "changes"} and (survey / picture).is_file()
    assert style.find("renderer-v2").get("attr") == "status" and "'../survey'" in style.find("mapTip").text
    links = zipfile.ZipFile(tmp_path / "o'ut" / "all.xlsx").read("xl/worksheets/_rels/sheet4.xml.rels").decode()
    targets = [each.replace("\\", "/") for each in re.findall('Target="(.*?)"', links)]
    assert len(targets) == 9 and all((tmp_path / "o'ut" / each).exists() for each in targets)
