"""Corrections that are made while something else has the survey."""

import shutil

import pytest
from msgspec import json
from samples import read_table
from staging import post

import wayside
from wayside.app.patches import patch
from wayside.app.state import ReviewState
from wayside.inventory import opening, verification
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey, read_survey
from wayside.outputs.report.page_data import BOARD


@pytest.fixture
def survey(staged_drives, tmp_path):
    posts = [post(4, 30), post(4, 45)]
    return wayside.audit(staged_drives(posts, posts[1:]), tmp_path / "survey").report.parent


def correct(survey, name, action, value="", run=None):
    with read_survey(survey) as store:
        return ReviewState(store).correct(name, Action(action), value, run)


def undo(survey, step):
    with read_survey(survey) as store:
        ReviewState(store).undo(step)


def test_it_counts_at_once_although_an_audit_is_writing_and_follows_a_renamed_drive(survey):
    with open_survey(survey) as store, store.changing():
        store.drives.rename(store.drives.named("day1").id, "May")
        correct(survey, "A00001", "verdict", "hidden", ("day1", 1))
        assert wayside.open(survey).assets[0]["status"] == "unconfirmed"
    wayside.audit([], survey)
    assert [(row["drive"], row["verdict"]) for row in read_table(survey / "observations.csv")][1] == ("May", "hidden")
    assert not list(survey.glob("corrections/*")) and not (survey / "OUTDATED.txt").exists()


def test_it_is_filed_once_and_can_be_undone_afterwards(survey):
    step = correct(survey, "A00002", "reject")
    for _ in range(2):
        with open_survey(survey) as store:
            assert store.corrections.all() == step and len(store.corrections.lessons()) == 2
    undo(survey, step)
    assert len(wayside.open(survey).assets) == len(wayside.audit([], survey).assets) == 2
    with open_survey(survey) as store:
        assert store.corrections.all() == store.corrections.lessons() == []


def test_what_another_correction_builds_on_is_not_undone(survey):
    step = correct(survey, "A00002", "merge", "A00001")
    correct(survey, "A00002", "restore")
    with pytest.raises(wayside.InputError, match="corrected again"):
        undo(survey, step)


def test_nothing_is_confirmed_as_what_it_no_longer_is(survey):
    with read_survey(survey) as store:
        with pytest.raises(wayside.InputError, match="has just become missing"):
            ReviewState(store).correct("A00001", Action.CONFIRM, "", None, wayside.Status.OK)
        made = ReviewState(store).correct_all({"A00001": "ok", "A00002": "ok"}, Action.CONFIRM)
    assert [each.asset_id for each in made] == ["A00002"]


def test_a_reader_verifies_a_database_only_once_it_has_changed(survey, monkeypatch):
    calls, find_damage = [], opening.find_database_damage
    monkeypatch.setattr(verification, "_verified_fingerprints", set())
    monkeypatch.setattr(opening, "find_database_damage", lambda *a, **k: calls.append(k) or find_damage(*a, **k))
    assert wayside.explain(survey, "A00001").passes and wayside.open(survey).defects and not calls
    wayside.export(survey, survey / "out.csv")
    assert len(calls) == 1
    tables = wayside.open(copy := shutil.copytree(survey, survey.with_name("copy")))
    assert tables.assets and tables.defects and tables.drives and len(calls) == 2
    path = copy / "survey.sqlite"
    path.write_bytes(path.read_bytes().replace(b"place_empty", b"place_empti"))
    with pytest.raises(wayside.InputError, match="is damaged"):
        wayside.explain(copy, "A00001")


def test_a_patch_is_what_the_next_board_will_say(network, tmp_path):
    survey = shutil.copytree(network.report.parent, tmp_path / "survey")
    steps = [(1, "order"), (2, "verdict", "leaning", ("week7", 1)), (3, "retire"), (4, "note", "Bent"), (5, "confirm")]
    for number, *step in (*steps, (6, "type", "bollard"), (8, "merge", "A00010")):
        correct(survey, f"A{number:05}", *step)
    names = [f"A{number:05}" for number in (1, 2, 3, 4, 5, 6, 10)]
    with read_survey(survey) as store:
        rows = patch(ReviewState(store), store.agency.route(), names, names)["rows"]
    wayside.audit([], survey)
    board = {row[0]: row for row in json.decode((survey / BOARD).read_bytes())["assets"]}
    patched = {row[0]: row for row in json.decode(json.encode(rows))}
    assert [patched[name] for name in names] == [board[name] for name in names]
