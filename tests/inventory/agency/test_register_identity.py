"""Which row is which: registers without ids, several files, replacements, and ids in crews' lists."""

import csv
import json

import numpy as np
import pytest
from made_up import on_road
from python_calamine import CalamineWorkbook
from samples import read_table
from scripted_surveys import create_survey, get_post_position, select_columns

import wayside
from wayside import InputError, Layer, Selection, Settings
from wayside.core.tables import write_csv
from wayside.inventory.agency.understanding import understand
from wayside.inventory.opening import open_survey, read_survey
from wayside.jobs.paperwork import give_paperwork


@pytest.fixture
def survey(tmp_path):
    """A00002 and A00003 are missing since 12 May."""
    return create_survey(tmp_path / "survey", "pp", "pm", "pm", "pp")


def write_register(path, ids_by_post, titles=("id", "lat", "lon")):
    write_csv(path, titles, [(register_id, *get_post_position(index)) for index, register_id in ids_by_post.items()])
    return path


def give_register(survey, ids_by_post):
    give_paperwork(survey, Settings(register=write_register(survey.parent / "register.csv", ids_by_post)))


def read_register_ids(survey):
    return [row["register_id"] for row in wayside.open(survey).assets]


def export_first_job_as_done(survey):
    wayside.export(survey, path := survey.parent / "jobs.csv", Selection(layer=Layer.JOBS))
    row = read_table(path)[0] | {"done": "yes", "date": "2025-05-14"}
    assert row["asset_id"] == "A00002"
    write_csv(path, row, [row.values()])
    return path


def test_a_new_row_in_a_register_without_ids_renames_no_other(survey):
    give_register(survey, dict.fromkeys([1, 2, 3], ""))
    register_ids, crew_list = read_register_ids(survey), export_first_job_as_done(survey)
    give_register(survey, dict.fromkeys([0, 1, 2, 3], ""))
    assert read_register_ids(survey) == ["40.00000N 2.99995W", *register_ids[1:]]
    wayside.record_done(survey, crew_list)
    assert select_columns(wayside.open(survey).defects, "asset_id", "state") == [("A00002", "done"), ("A00003", "open")]


def test_rows_that_an_older_survey_named_by_line_keep_their_ids(survey):
    give_register(survey, dict.fromkeys([1, 2, 3], ""))
    with open_survey(survey) as store, store.changing():
        store.database.execute("UPDATE register SET register_id = 'line ' || (rowid + 1)")
    give_register(survey, dict.fromkeys([0, 1, 2, 3], ""))
    assert read_register_ids(survey) == ["40.00000N 2.99995W", "line 2", "line 3", "line 4"]


def test_ids_that_disagree_are_refused(survey):
    give_register(survey, {1: "H1", 2: "H2"})
    row = read_table(crew_list := export_first_job_as_done(survey))[0] | {"asset_id": "A00003"}
    write_csv(crew_list, row, [row.values()])
    with pytest.raises(InputError, match="defect_id 'H1/2025-05-12' and asset_id 'A00003' are not the same asset"):
        wayside.record_done(survey, crew_list)
    assert select_columns(wayside.open(survey).defects, "done") == [(None,), (None,)]


def test_a_row_without_an_asset_id_must_lie_at_its_defect(survey):
    give_register(survey, {1: "H1", 2: "H2"})
    row = read_table(crew_list := export_first_job_as_done(survey))[0] | {"asset_id": ""}
    write_csv(crew_list, row, [(row | {"defect_id": "H2/2025-05-12", "register_id": "H2"}).values()])
    with pytest.raises(InputError, match="'H2/2025-05-12' is over 20 m from the row's lat and lon"):
        wayside.record_done(survey, crew_list)
    write_csv(crew_list, row, [row.values()])
    assert wayside.record_done(survey, crew_list) == ["H1/2025-05-12"]


@pytest.mark.parametrize(("column", "expected"), [("asset_id", "A00002"), ("register_id", "A00003")])
def test_a_register_id_that_looks_like_another_assets_id_is_read_by_its_column(survey, column, expected):
    give_register(survey, {1: "A00001", 2: "A00002"})
    (crew_list := survey.parent / "list.csv").write_text(f"{column},done\nA00002,2025-05-14\n")
    wayside.record_done(survey, crew_list)
    assert [row["asset_id"] for row in wayside.open(survey).defects if row["done"]] == [expected]


def test_explain_takes_any_register_id(survey, run):
    give_register(survey, {0: "LP-101", 1: "4", 40: "LP-140"})
    for query, expected in (("LP-101", "A00001"), ("lp-101", "A00001"), ("4", "A00002"), ("A00004", "A00004")):
        assert wayside.explain(survey, query).asset_id == expected
    assert run("explain", survey, "LP-101", out=True)[1].startswith("LP-101 (A00001): post")
    status, output = run("explain", survey, "LP-140", out=True)
    assert status == 0 and "row of the register that no asset is paired with" in output
    assert run("explain", survey, "LP-999")[0] == 2


def test_several_registers_are_all_used_and_their_master_list_reads_back(survey, tmp_path, run):
    write_register(tmp_path / "a.csv", {0: "H0", 1: "H1"})
    write_register(tmp_path / "b.csv", {1: "H1", 2: "H2", 3: "H3"}, ("Código", "Latitud", "Longitud"))
    status, messages = run("audit", "-o", survey, "--register", "a.csv", "--register", "b.csv")
    assert status == 0 and "Register a.csv" in messages and "Register b.csv" in messages
    assert read_register_ids(survey) == ["H0", "H1", "H2", "H3"]
    assert wayside.export(survey, tmp_path / "master.csv", Selection(layer=Layer.MASTER)) == 4
    assert "replaces" not in run("audit", "-o", survey, "--register", "master.csv")[1]
    assert read_register_ids(survey) == ["H0", "H1", "H2", "H3"]


def write_route(path, road, offset_m=0):
    line = {"type": "LineString", "coordinates": np.flip(on_road(np.array([0, 250, 500]), offset_m), 1).tolist()}
    path.write_text(json.dumps({"type": "Feature", "geometry": line, "properties": {"road": road}}))
    return path


def write_sections(path, name, from_km, to_km):
    write_csv(path, ("section", "road", "from_km", "to_km"), [(name, "N-1", from_km, to_km)])
    return path


def test_several_tables_of_sections_are_all_used_unless_they_overlap(survey, tmp_path):
    paths = [write_sections(tmp_path / "a.csv", "South", 0, 0.07), write_sections(tmp_path / "b.csv", "North", 0.07, 1)]
    give_paperwork(survey, Settings(route=write_route(tmp_path / "n1.geojson", "N-1"), sections=paths))
    assert select_columns(wayside.open(survey).indicators, "section", "required") == [("South", 2), ("North", 2)]
    with pytest.raises(InputError, match=r"line 2 and line 2 of c\.csv overlap"):
        give_paperwork(survey, Settings(sections=[*paths, write_sections(tmp_path / "c.csv", "End", 0.9, 2)]))


def test_a_replacement_states_its_cost_before_it_is_made(survey, tmp_path, caplog):
    (register := tmp_path / "r.csv").write_text("id,road,km\nH0,N-1,0\nH1,N-1,0.05\n")
    route, sections = write_route(tmp_path / "n1.geojson", "N-1"), write_sections(tmp_path / "a.csv", "South", 0, 1)
    give_paperwork(survey, Settings(route=route, register=register, sections=sections))
    other_route = write_route(tmp_path / "n2.geojson", "N-2", 900)
    cases = [
        (Settings(route=other_route), ["lacks 0.5 km of N-1", "and so their asset: 2."]),
        (Settings(sections=write_sections(tmp_path / "b.csv", "North", 1, 2)), ["lacks South"]),
        (Settings(register=write_register(tmp_path / "s.csv", {1: "H1"})), ["lacks 1 of its 2 ids: H0."]),
    ]
    with read_survey(survey) as store:
        assert not understand(Settings(route=[route, other_route]), store.agency).losses
        for settings, expected in cases:
            (message,) = understand(settings, store.agency).losses
            assert all(each in message for each in expected)
    give_paperwork(survey, settings)
    assert message in caplog.text


def test_titles_and_cells_that_look_like_formulas_stay_text_and_read_back(survey, tmp_path):
    texts = ["=2+2", "+2+3", "-2+4", "@SUM(A1)", "\uff1d2+5"]
    with (register := tmp_path / "register.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "lat", "lon", *texts], ["=1+1", *get_post_position(1), *texts]])
    for _ in range(2):  # The second time, from the master list.
        give_paperwork(survey, Settings(register=register))
        wayside.export(survey, register := tmp_path / "master.csv", Selection(layer=Layer.MASTER), overwrite=True)
        assert list(read_table(register)[0].items())[3:8] == [(f"'{text}", f"'{text}") for text in texts]
    wayside.export(survey, workbook := tmp_path / "master.xlsx", Selection(layer=Layer.MASTER))
    sheet = CalamineWorkbook.from_path(workbook).get_sheet_by_index(0, load_merged_cells=False)
    assert [row[3:8] for row in sheet.to_python()] == [texts, texts]
    wayside.export(survey, geojson := tmp_path / "master.geojson", Selection(layer=Layer.MASTER))
    assert json.loads(geojson.read_bytes())["features"][0]["properties"]["=2+2"] == "=2+2"
    for layer in (Layer.DEFECTS, Layer.JOBS, Layer.REGISTER, Layer.ASSETS, Layer.OBSERVATIONS):
        wayside.export(survey, output := tmp_path / f"{layer}-export.csv", Selection(layer=layer))
        cells = {cell for row in read_table(output) for cell in row.values()}
        assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
