"""The register as the master list."""

import json

import numpy as np
import pytest
from pyproj import Transformer
from samples import read_table
from staging import Thing, post

import wayside
from wayside import Label, Layer, Selection, Settings
from wayside.app.state import ReviewState
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey

POSTS = [post(4, 22), post(4, 34), post(-4, 50)]
LORRY = Thing(Label.VEHICLE, -2.5, 5, 0, 3.5, 4, pace=1)
CRS = "EPSG:25832"


def register(folder, **stations):
    places = to_lat_lon(np.array([*stations.values()], float), (50, 8))
    x, y = Transformer.from_crs(4326, CRS).transform(*places.T)
    rows = [
        f"{name};Hito;{east:.2f};{north:.2f};007;=ñ".replace(".", ",")
        for name, east, north in zip(stations, x, y, strict=True)
    ]
    (folder / "register.csv").write_text("\n".join(["Código;Tipo;X;Y;Lote;Dueño", *rows]), "cp1252")
    return Settings(register=folder / "register.csv", crs=CRS)


def route(folder, *parts):
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "LineString",
                "coordinates": to_lat_lon(np.array([(-2, a), (-2, b)]), (50, 8))[:, ::-1].tolist(),
            },
            "properties": {"road": "N-340", "tramo": name},
        }
        for name, a, b in parts
    ]
    (folder / "route.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return Settings(route=folder / "route.geojson")


@pytest.mark.parametrize(
    ("others", "verdict"),
    [([], "missing"), ([LORRY], "hidden"), ([post(-10, 48.5)], "unseen")],
    ids=["empty", "behind a lorry", "a post nearby that has no row"],
)
def test_a_row_without_an_asset_is_a_defect_only_if_its_place_is_plainly_empty(
    staged_drives, tmp_path, others, verdict
):
    settings = register(tmp_path, H1=(4, 22), H2=(4, 34), H3=(-4, 29), H4=(-4, 400))
    lines = wayside.audit(staged_drives(POSTS[:2] + others), survey := tmp_path / "survey", settings=settings).register
    assert [(each.outcome, each.verdict) for each in lines[2:4]] == [("not_on_road", verdict), ("not_surveyed", None)]
    defects = wayside.open(survey).defects
    assert [(row["defect_id"], row["asset_id"]) for row in defects] == [("H3/2025-05-05", None)] * (
        verdict == "missing"
    )
    assert all((survey / row["picture"]).is_file() for row in defects)
    counts = [
        sum(row[name] for row in wayside.open(survey).indicators) for name in ("required", "in_place", "not_seen")
    ]
    assert counts == [4, 2, 1 if verdict == "missing" else 2]
    wayside.change_drives(survey, remove=["day0"])
    assert not wayside.open(survey).defects and not list(survey.rglob("*.jpg"))


def test_an_accepted_asset_is_written_back_in_the_registers_own_form(staged_drives, tmp_path, run):
    settings, survey = register(tmp_path, H1=(4, 22), H2=(4, 34)), tmp_path / "survey"
    wayside.audit(staged_drives(POSTS), survey, settings=settings)
    for given, message in (("A00001", "already, as H1"), ("A00003=H2", "id of A00002"), ("A00009", "not an asset")):
        assert message in run("accept", survey, given)[1]
    assert run("accept", survey, "A00003=-H3")[0] == 0
    assert read_table(survey / "assets.csv")[2]["register_id"] == "'-H3"
    for name in ("back.csv", "back.xlsx", "back.gpkg", "back.shp"):
        assert wayside.export(survey, tmp_path / name, Selection(layer=Layer.MASTER)) == 3
    first, _, added = read_table(tmp_path / "back.csv")
    assert list(first)[:7] == ["Código", "Tipo", "X", "Y", "Lote", "Dueño", "wayside_asset_id"]
    assert (first["Lote"], first["Dueño"], added["Tipo"], added["wayside_status"]) == ("007", "'=ñ", "Hito", "new")

    wayside.accept(survey, {"A00003": ""})
    assert wayside.open(survey).register[2]["outcome"] == "not_in_register"
    for name in ("back.csv", "back.xlsx", "back.gpkg"):
        lines = wayside.audit([], survey, settings=Settings(register=tmp_path / name, crs=CRS)).register
        assert [(each.register_id, each.outcome) for each in lines] == [
            (each, "matched") for each in ("H1", "H2", "-H3")
        ]
        wayside.export(survey, tmp_path / "again.csv", Selection(layer=Layer.MASTER), overwrite=True)
        assert list(read_table(tmp_path / "again.csv")[0]) == list(first)


def test_sections_come_from_a_table_or_the_route_or_each_kilometre(staged_drives, tmp_path):
    def sections(settings):
        wayside.audit([], survey, settings=settings)
        return [(row["section"], row["required"]) for row in wayside.open(survey).indicators]

    wayside.audit(staged_drives(POSTS), survey := tmp_path / "survey")
    assert sections(route(tmp_path, (None, -970, 100))) == [("N-340 km 0", 1), ("N-340 km 1", 2)]
    assert sections(route(tmp_path, ("T1", 0, 40), ("T2", 40, 100))) == [("T1", 2), ("T2", 1)]
    (table := tmp_path / "sections.csv").write_text("Lote 4\nTramo;Carretera;PK inicio;PK fin\nB;n340;0+030;0,04\n")
    assert sections(Settings(sections=table)) == [("N-340 km 0", 2), ("B", 1)]
    table.write_text("section,from_km,to_km\nA,0,2\nB,1,3\n")
    with pytest.raises(wayside.InputError, match="line 2 and line 3 overlap"):
        sections(Settings(sections=table))


def test_an_acceptance_in_review_shows_at_once_and_can_be_undone(staged_drives, tmp_path):
    wayside.audit(staged_drives(POSTS), survey := tmp_path / "survey", settings=register(tmp_path, H1=(4, 22)))
    with open_survey(survey) as store:
        step = (review := ReviewState(store)).correct("A00002", Action.ACCEPT, " H2 ", None)
        assert review.state("A00002").asset.name == "H2"
        with pytest.raises(wayside.InputError, match="id of A00002"):
            review.correct("A00003", Action.ACCEPT, "H2", None)
        assert sum(row["required"] for row in wayside.open(survey).indicators) == 2
        review.undo(step)
    assert [row["register_id"] for row in wayside.open(survey).assets] == ["H1", None, None]
