"""Registers, sections and terms that apply from a date. All expected values are worked out by hand.

The drives are on 5, 12 and 19 May and on 2 and 9 June. Post 1 is missing from 12 May and verified on 2 June.
Post 2 is missing from 12 May on. With 14 days allowed, both are due on 26 May.
"""

from datetime import date

import pytest
from samples import read_table
from scripted_surveys import create_survey, get_post_position, select_columns

import wayside
from wayside import InputError, Layer, Reason, Selection, Settings, Verdict
from wayside.core.labels import AssetType
from wayside.core.tables import write_csv
from wayside.inventory.agency import versions
from wayside.inventory.agency.files import read_agency_files
from wayside.inventory.agency.records import RegisterRow
from wayside.inventory.opening import open_survey, read_survey
from wayside.jobs.paperwork import give_paperwork

OLD_IDS = {0: "H0", 1: "H1", 2: "H2", 3: "H3"}
JUNE, END_OF_JUNE = date(2025, 6, 1), date(2025, 6, 30)
MAY_FIGURES = (4, 2, 2)  # required, in_place, defects_overdue


def write_register(survey, ids_by_post):
    rows = [(register_id, "post", *get_post_position(index)) for index, register_id in ids_by_post.items()]
    write_csv(path := survey.parent / "register.csv", ("id", "kind", "lat", "lon"), rows)
    return path


def give_register(survey, ids_by_post, **options):
    given = read_agency_files(Settings(register=write_register(survey, ids_by_post), **options))
    with open_survey(survey) as store, store.changing():
        store.agency.keep(given)


@pytest.fixture
def survey(tmp_path):
    survey = create_survey(tmp_path / "survey", "ppppp", "pmmpp", "pmmmm", "ppppp", "ppppp")
    give_register(survey, OLD_IDS)
    return survey


def export_rows(survey, layer, as_of=END_OF_JUNE):
    wayside.export(survey, path := survey.parent / f"{layer}.csv", Selection(layer=layer, as_of=as_of), overwrite=True)
    return read_table(path)


def get_figures(survey):
    """Return the totals of May and of June."""
    rows, columns = export_rows(survey, Layer.INDICATORS), ("required", "in_place", "defects_overdue")
    return [
        tuple(sum(int(row[column]) for row in rows if row["month"] == month) for column in columns)
        for month in ("2025-05", "2025-06")
    ]


def get_defects(survey, *columns):
    return select_columns(export_rows(survey, Layer.DEFECTS), "defect_id", *columns)


def add_empty_looks(survey, register_id, post_index):
    """Store that every drive found the position empty."""
    row = RegisterRow(register_id, None, *get_post_position(post_index), None, None, None)
    with open_survey(survey) as store, store.changing():
        for stretch in store.stretches.where("TRUE"):
            store.looks.keep(row, stretch.id, Verdict.MISSING, Reason.PLACE_EMPTY, None)


def test_a_later_register_changes_no_earlier_month(survey):
    may_defects = export_rows(survey, Layer.DEFECTS, date(2025, 5, 31))
    assert get_figures(survey) == [MAY_FIGURES, (4, 3, 2)]
    give_register(survey, {0: "N0", 1: "N1", 3: "N3", 4: "N4"}, valid_from=JUNE)
    assert get_figures(survey) == [MAY_FIGURES, (4, 4, 1)]
    assert export_rows(survey, Layer.DEFECTS, date(2025, 5, 31)) == may_defects
    # H2 left the contract after 31 May, 5 days late.
    expected = [("H1/2025-05-12", "verified", "7"), ("H2/2025-05-12", "retired", "5")]
    assert get_defects(survey, "state", "days_late") == expected


def test_a_row_that_is_dropped_during_a_month_is_not_required_but_was_overdue(survey):
    give_register(survey, {0: "H0", 1: "H1", 3: "H3"}, valid_from="2025-06-10")
    assert get_figures(survey) == [MAY_FIGURES, (3, 3, 2)]


def test_a_new_row_has_no_defect_before_it_is_listed(survey):
    give_register(survey, OLD_IDS | {9: "H9"}, valid_from=JUNE)
    add_empty_looks(survey, "H9", 9)
    assert get_defects(survey, "due")[-1] == ("H9/2025-06-02", "2025-06-16")
    assert get_figures(survey) == [MAY_FIGURES, (5, 3, 3)]


def test_an_earlier_register_can_be_corrected_afterwards(survey):
    give_register(survey, {0: "N0", 1: "N1", 2: "N2"}, valid_from=JUNE)
    give_register(survey, OLD_IDS | {4: "N0"}, valid_from="start")
    assert get_figures(survey) == [(5, 3, 2), (3, 2, 2)]
    assert [row["register_id"] for row in wayside.open(survey).assets] == ["N0", "N1", "N2", None, None]


def test_later_days_allowed_apply_only_to_later_defects(tmp_path):
    survey = create_survey(tmp_path / "survey", "ppppp", "pmmmm", "pppmm")
    give_paperwork(survey, Settings(days_allowed="missing=60", valid_from=JUNE))
    assert get_defects(survey, "due") == [("A00002/2025-05-12", "2025-05-26"), ("A00003/2025-06-02", "2025-08-01")]
    assert get_figures(survey) == [(3, 2, 1), (3, 1, 1)]


def test_nothing_is_late_before_the_contract_starts(survey):
    give_paperwork(survey, Settings(contract_start="2025-06-01"))
    expected = [("H1/2025-05-12", "2025-06-15", "0"), ("H2/2025-05-12", "2025-06-15", "15")]
    assert get_defects(survey, "due", "days_late") == expected
    assert get_figures(survey) == [(4, 2, 0), (4, 3, 1)]


def test_later_sections_regroup_only_later_months(survey):
    for name, valid_from in (("Old", None), ("New", JUNE)):
        (path := survey.parent / "sections.csv").write_text(f"section,from_km,to_km\n{name},0,1\n")
        give_paperwork(survey, Settings(sections=path, valid_from=valid_from))
    rows = export_rows(survey, Layer.INDICATORS)
    assert select_columns(rows, "section", "month", "required") == [("Old", "2025-05", "4"), ("New", "2025-06", "4")]
    assert [section for _, section in get_defects(survey, "section")] == ["Old", "Old"]


def test_without_a_date_a_register_corrects_only_the_month_in_which_it_is_given(tmp_path, monkeypatch, caplog):
    survey = create_survey(tmp_path / "survey", "ppppp", "pmmpp", "pmmmm", "ppppp")
    monkeypatch.setattr(versions, "get_today", lambda: date(2025, 5, 20))
    give_register(survey, {0: "H0"})
    give_register(survey, OLD_IDS)
    assert get_figures(survey) == [MAY_FIGURES, (4, 3, 2)]
    monkeypatch.setattr(versions, "get_today", lambda: date(2025, 6, 20))
    caplog.set_level("INFO", "wayside")
    give_register(survey, {0: "H0"})
    give_register(survey, {0: "H0", 2: "H2"}, days_allowed="60")
    assert get_figures(survey) == [MAY_FIGURES, (2, 1, 1)]
    assert "register from 2025-06-01. To correct the earlier months too, set --valid-from to start" in caplog.text


def test_without_a_date_a_register_leaves_a_closed_month_alone(survey):
    wayside.close(survey, "2025-05", survey.parent / "may.zip")
    give_register(survey, {0: "H0"})
    with read_survey(survey) as store:
        assert [len(store.agency.register_history.read_version(day)) for day in (date(2025, 5, 31), JUNE)] == [4, 1]


def test_the_survey_keeps_the_contracts_details_by_date(survey, run):
    details = "--contractor", " Vías  S.A.", "--client", "County", "--contract", "C-7", "--target", "95"
    assert run("audit", "-o", survey, *details, "--types", "Delineators, sign")[0] == 0
    assert run("audit", "-o", survey, "--target", "97.5", "--types", "all", "--valid-from", "15.6.2025")[0] == 0
    with read_survey(survey) as store:
        before, after = (store.agency.get_terms(date(2025, 6, day)) for day in (14, 15))
    assert (before.target_percent, before.types) == (95, {AssetType.DELINEATOR, AssetType.SIGN})
    assert (after.contractor, after.client, after.contract) == ("Vías S.A.", "County", "C-7")
    assert (after.target_percent, after.types) == (97.5, set(AssetType))


@pytest.mark.parametrize("valid_from", [None, JUNE])
@pytest.mark.parametrize("new_ids", [{1: "N1", 2: "N2", 9: "N9"}, {1: "H2", 2: "H9", 9: "H1"}])
def test_renumbering_by_position_keeps_orders_remarks_and_lists(survey, new_ids, valid_from):
    give_register(survey, OLD_IDS | {9: "H9"})
    add_empty_looks(survey, "H9", 9)
    wayside.export(survey, crew_list := survey.parent / "van.csv", Selection(layer=Layer.JOBS), order=True)
    (remarks := survey.parent / "remarks.csv").write_text("defect_id,done,remark\nH9/2025-05-05,,Needs a digger\n")
    wayside.record_done(survey, remarks)
    give_register(survey, new_ids, valid_from=valid_from)
    names = (new_ids[2], new_ids[9]) if valid_from is None else ("H2", "H9")
    expected_ids = [f"{names[0]}/2025-05-12", f"{names[1]}/2025-05-05"]
    jobs = select_columns(export_rows(survey, Layer.JOBS, None), "defect_id", "register_id", "state", "note")
    assert sorted(jobs, key=lambda job: job[3]) == [
        (expected_ids[0], new_ids[2], "ordered", ""),
        (expected_ids[1], new_ids[9], "ordered", "Needs a digger"),
    ]
    rows = [row | {"done": "yes", "date": "2025-06-20"} for row in read_table(crew_list)]
    write_csv(crew_list, rows[0], [row.values() for row in rows])
    assert wayside.record_done(survey, crew_list) == expected_ids


def test_a_defect_id_that_a_correction_has_made_ambiguous_is_refused(survey):
    give_register(survey, {1: "H2", 2: "H1"})
    (crew_list := survey.parent / "list.csv").write_text("defect_id,done\nH2/2025-05-12,2025-05-20\n")
    with pytest.raises(InputError, match="line 2: 'H2/2025-05-12' names one defect before"):
        wayside.record_done(survey, crew_list)


def test_a_row_that_was_left_out_by_mistake_gets_its_order_back(survey):
    give_register(survey, {9: "H9"})
    add_empty_looks(survey, "H9", 9)
    wayside.export(survey, survey.parent / "van.csv", Selection(layer=Layer.JOBS), order=True)
    give_register(survey, {8: "H8"})
    give_register(survey, {8: "H8", 9: "N9"})
    assert select_columns(wayside.open(survey).defects, "defect_id", "state")[-1] == ("N9/2025-05-05", "ordered")


def get_keys(survey):
    with read_survey(survey) as store:
        return {named.name: key for key, named in store.agency.register_history.read_version(date(2025, 5, 1)).items()}


def test_an_id_map_overrides_positions_and_may_be_given_twice(survey):
    (id_map := survey.parent / "map.csv").write_text("New ID;Old ID\n7; h1\nH1;H2\n7;H1\n;H3\n")
    for _ in range(2):
        give_register(survey, {0: "H0", 1: "H1", 2: "007", 3: "H3"}, id_map=id_map, valid_from=JUNE)
        assert get_keys(survey) == {"H0": "H0", "H1": "007", "H2": "H1", "H3": "H3 (former 1)"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("old_id,new_id\nH0,N0\nH7,N1\n", "line 3: old_id 'H7' is not in the survey's register"),
        ("old_id,new_id\nN0,H0\n", "line 2: old_id 'N0' is not in the survey's register"),
        ("old_id,new_id\nH0,N7\n", "line 2: new_id 'N7' is not in the new register"),
        ("old_id,new_id\nH0,N0\nH0,N1\n", "line 3: old_id 'H0' is on line 2 too"),
        ("old_id,new_id\nH0,N0\nH1,N0\n", "line 3: new_id 'N0' is on line 2 too"),
        ("old_id,new_id\nH3,N0\n", "line 2: 'H3' and 'N0' are 15[0-9] m apart"),
        ("old_id,new_id\n,N0\n,N1\n", "has nothing in its column old_id"),
        ("a,b\nH0,N0\n", "has no rows under the titles old_id and new_id"),
    ],
)
def test_a_bad_id_map_is_refused_and_nothing_is_applied(survey, text, expected):
    (id_map := survey.parent / "map.csv").write_text(text)
    with pytest.raises(InputError, match=expected):
        give_register(survey, {0: "N0", 1: "N1"}, id_map=id_map, days_allowed="60")
    assert get_figures(survey) == [MAY_FIGURES, (4, 3, 2)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"valid_from": "01/06/2025"}, "may be 2025-01-06 or 2025-06-01"),
        ({"valid_from": "2025-06-31"}, "is not a whole date"),
        ({"valid_from": "2024-06-09"}, "365 days before the latest drive"),
        ({"valid_from": "2027-06-09"}, "730 days after the latest drive"),
        ({"contract_start": "2026-06-09"}, "365 days after the latest drive"),
        ({"types": "delineator,bench"}, "'bench' is not a type"),
        ({"target_percent": 0.95}, "0.95 is out of range"),
    ],
)
def test_bad_terms_are_refused_and_nothing_is_applied(survey, options, expected):
    with pytest.raises(InputError, match=expected):
        give_register(survey, {0: "H0"}, **options)
    assert get_figures(survey) == [MAY_FIGURES, (4, 3, 2)]


def test_a_distant_date_is_accepted_once_confirmed(survey):
    give_register(survey, {0: "H0"}, valid_from="2024-06-09", confirm=True)
    assert get_figures(survey) == [(1, 1, 0), (1, 1, 0)]
    with pytest.raises(InputError, match="has nothing to apply to"):
        give_paperwork(survey, Settings(valid_from=JUNE))
