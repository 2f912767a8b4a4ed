import json

import numpy as np
import pytest
from register_matching import shares_right
from samples import read_table
from staging import post

import wayside
from wayside import Asset, Settings
from wayside.core.findings import Findings
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.agency.coverage import Swath
from wayside.inventory.agency.gaps import find_gaps
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.inventory.agency.records import RegisterRow
from wayside.lab.simulation.road import Road


def test_a_stale_register_with_5_m_of_error_is_matched(tmp_path):
    assert min(shares_right(Road(5, 8000), tmp_path).values()) >= 0.98


@pytest.mark.parametrize(
    ("stations", "gaps"),
    [
        ([0, 25, 50, 100, 125, 150], [75]),
        ([0, 25, 50, 125, 150, 175], [75, 100]),
        ([0, 25, 50, 87, 112, 137], []),
        ([0, 25, 50, 250, 275, 300], []),
        ([0, 12, 24, 36, 61, 86, 111], []),
    ],
    ids=["one", "two", "out of step", "a village", "the end of a bend"],
)
def test_gaps_in_a_regular_run(stations, gaps):
    posts = [
        Asset(f"A{at}", "post", "ok", 50 + at / 1e5, 8, 3, "N-340", at, "right", 4, *[None] * 6) for at in stations
    ]
    assert [gap.chainage_m for gap in find_gaps(posts)] == gaps


def test_one_drive_is_checked_against_the_agencys_files(staged_drives, tmp_path):
    """The road's kilometres run against the drive, and the route goes on beyond it."""
    line = to_lat_lon(np.array([(-1.75, 500), (-1.75, 0)]), (50, 8))[:, ::-1].tolist()
    feature = {
        "type": "Feature",
        "geometry": {"type": "LineString", "coordinates": line},
        "properties": {"road": "N-340", "from_km": 7},
    }
    (route := tmp_path / "route.geojson").write_text(json.dumps(feature))
    (register := tmp_path / "register.csv").write_text(
        "Código;PK;Margen\n=H1;7,467;I\nH2;7,455;D\nH3;7,100;I\nH4;;\n", "cp1252"
    )
    videos, survey = staged_drives([post(4, 35), post(4, 56)]), tmp_path / "survey"
    with pytest.raises(wayside.InputError, match="--route"):
        wayside.audit(videos, survey, settings=Settings(register=register))
    wayside.audit(videos, survey, settings=Settings(route=route, register=register))

    result = wayside.audit([], survey)
    assert [(a.road, round(a.chainage_m), a.side, round(a.offset_m), a.register_id) for a in result.assets] == [
        ("N-340", 7444, "left", 6, None),
        ("N-340", 7465, "left", 6, "=H1"),
    ]
    assert [each.outcome for each in result.register] == [
        "matched",
        "not_on_road",
        "not_surveyed",
        "no_position",
        "not_in_register",
    ]
    assert read_table(survey / "assets.csv")[1]["register_id"] == "'=H1"
    wayside.export(survey, tmp_path / "cover.csv", wayside.Selection(layer=wayside.Layer.COVERAGE))
    pieces = [(row["cover"], float(row["length_m"])) for row in read_table(tmp_path / "cover.csv")]
    assert pieces == [("not_driven", pytest.approx(430, abs=10)), ("surveyed", pytest.approx(70, abs=10))]


def test_rows_go_to_assets_of_their_type_and_other_types_are_not_lacking():
    def pole(name, north_m, sort):
        return Asset(name, "pole", "ok", 50 + north_m / 111e3, 8, 3, "", None, "", *[None] * 7, type=sort)

    assets = [pole("A1", 0, "mast"), pole("A2", 2, "lamp"), pole("A3", 300, "lamp"), pole("A4", 600, None)]
    row = RegisterRow("L1", "pole", 50 + 0.8 / 111e3, 8, None, None, None, type="lamp")
    lines = Reconciliation([row], assets, []).lines(Swath((), Findings((), (), ())))
    assert [(each.register_id, each.asset_id) for each in lines] == [("L1", "A2"), (None, "A3"), (None, "A4")]


@pytest.mark.parametrize("listed_as", [None, "delineator"])
@pytest.mark.parametrize(("sort", "is_paired"), [("lamp", False), ("sign_post", False), ("other", True), (None, True)])
def test_a_pole_of_a_known_type_does_not_stand_in_for_a_lost_post(listed_as, sort, is_paired):
    pole = Asset("A1", "pole", "ok", 50, 8, 3, "", None, "", *[None] * 7, type=sort)
    row = RegisterRow("H1", "post", 50 + 2 / 111e3, 8, None, None, None, type=listed_as)
    assert bool(Reconciliation([row], [pole], []).matches) == is_paired
