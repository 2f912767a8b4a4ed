"""Corrections, through new drives, new comparisons and pruning."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from samples import read_table
from staging import post, staged_road

import wayside
from wayside.app.adding import add_asset
from wayside.app.patches import patch
from wayside.app.state import ReviewState
from wayside.core.digest import AssetShape
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey
from wayside.mapping.assets.marks import marked_sighting
from wayside.mapping.assets.strip import strips
from wayside.outputs.report.page_data import COLUMNS

FIRST, SECOND = post(4, 35), post(4, 50)
BOTH, BEREFT = [FIRST, SECOND], [SECOND]


@pytest.fixture
def survey(tmp_path):
    return tmp_path / "survey"


@pytest.fixture
def drive(staged_drives, survey):
    return lambda *days: {asset.asset_id: asset for asset in wayside.audit(staged_drives(*days), survey).assets}


@contextmanager
def review_at(survey):
    with open_survey(survey) as store:
        yield ReviewState(store)


def correct(survey, name, action, value="", run=None):
    with review_at(survey) as review:
        review.correct(name, Action(action), value, run)


def to_review(survey):
    with review_at(survey) as review:
        return [row[COLUMNS.index("news")] for row in patch(review, [], ["A00001", "A00002"], ())["rows"]]


def test_a_job_is_repaired_only_by_a_later_sighting(drive, survey):
    drive(BOTH, BEREFT)
    correct(survey, "A00001", "order")
    weeks = [drive(things)["A00001"] for things in (BEREFT, [replace(FIRST, lean=0.4), SECOND], BOTH, BEREFT)]
    assert [(a.status, a.job) for a in weeks] == [
        ("missing", "ordered"),
        ("leaning", "ordered"),
        ("ok", "repaired"),
        ("missing", None),
    ]


def test_a_retired_post_stays_so_until_one_is_put_back(drive, survey):
    drive(BOTH)
    correct(survey, "A00001", "retire")
    assert [drive(things)["A00001"].status for things in (BOTH, BEREFT, BOTH)] == ["retired", "retired", "ok"]


def test_a_changed_verdict_holds_for_its_pass_alone(drive, survey):
    drive(BOTH, BEREFT)
    correct(survey, "A00001", "verdict", "hidden", ("day1", 1))
    asset = drive()["A00001"]
    assert (asset.status, asset.review, asset.missing_since) == ("unconfirmed", "corrected", None)
    assert drive(BEREFT)["A00001"].status == "missing"
    assert [row["reason"] for row in read_table(survey / "observations.csv")[:3]] == [
        "detected",
        "corrected",
        "place_empty",
    ]


@pytest.mark.parametrize(("action", "value", "left"), [("reject", "", "missing"), ("merge", "A00001", "ok")])
def test_an_asset_is_unlisted_until_it_is_restored(drive, survey, action, value, left):
    drive(BOTH)
    correct(survey, "A00002", action, value)
    assert {name: asset.status for name, asset in drive(BEREFT).items()} == {"A00001": left}
    with pytest.raises(wayside.InputError):
        correct(survey, "A00001", "merge", "A00002")
    correct(survey, "A00002", "restore")
    assert [asset.status for asset in drive().values()] == ["missing", "ok"]


def test_a_merge_keeps_the_job_and_the_note_and_yields_to_a_later_verdict(drive, survey):
    drive(BOTH)
    for action, value in (("verdict", "present"), ("order", ""), ("note", "Bent"), ("merge", "A00001")):
        correct(survey, "A00002", action, value, ("day0", 1))
    correct(survey, "A00001", "verdict", "damaged", ("day0", 1))
    assert [(a.status, a.job, a.note) for a in drive().values()] == [("damaged", "ordered", "Bent")]


def test_restoring_a_merge_takes_back_the_job_and_the_note(drive, survey):
    drive([*BOTH, post(4, 22)])
    correct(survey, "A00001", "note", "Sound")
    for name, action, value in ((3, "order", ""), (3, "note", "Bent"), (3, "merge", "A00002"), (2, "merge", "A00001")):
        correct(survey, f"A0000{name}", action, value)
    assert [(a.job, a.note) for a in drive().values()] == [("ordered", "Sound\nBent")]
    correct(survey, "A00003", "restore")
    assert [(a.job, a.note) for a in drive().values()] == [(None, "Sound"), ("ordered", "Bent")]
    correct(survey, "A00002", "restore")
    assert [(a.job, a.note) for a in drive().values()] == [(None, "Sound"), (None, None), ("ordered", "Bent")]


def test_an_inherited_order_can_be_cancelled(drive, survey):
    drive(BOTH)
    for name, action, value in (("A00002", "order", ""), ("A00002", "merge", "A00001"), ("A00001", "restore", "")):
        correct(survey, name, action, value)
    assert drive()["A00001"].job is None


@pytest.mark.parametrize("confirmed", [False, True])
@pytest.mark.parametrize(("action", "value"), [("reject", ""), ("retire", ""), ("order", ""), ("merge", "A00002")])
def test_a_restored_asset_is_as_much_in_the_queue_as_it_was(drive, survey, action, value, confirmed):
    drive(BOTH, BEREFT)
    for step in [("confirm",)] * confirmed + [(action, value), ("restore",)]:
        correct(survey, "A00001", *step)
    assert to_review(survey)[0] is not confirmed


def test_the_queue_holds_what_changed_since_the_last_review(drive, survey):
    def news(*days):
        drive(*days)
        return to_review(survey)

    assert news(BOTH, BEREFT) == [True, False]
    correct(survey, "A00001", "confirm")
    assert news(BEREFT) == [False, False]
    assert news(BOTH) == [True, False]


def test_an_added_asset_is_judged_in_later_passes(drive, survey):
    unseen = replace(FIRST, detected=False)
    drive([unseen, SECOND])
    with review_at(survey) as review:
        scene = review.survey.digests.digest(stretch := next(iter(review.held))).scene
        listed, shown = (strips(AssetShape.at((4, north, 0, 1.1, 0.13)), scene, 12)[0] for north in (50, 35))
        size = np.tile((scene.camera.width, scene.camera.height), 2)
        for strip, kind, message in ((shown, "sign", "two frames"), (listed, "post", "A00001: is there already")):
            with pytest.raises(wayside.InputError, match=message):
                add_asset(review, stretch, wayside.Kind(kind), {strip.view: tuple(strip.box / size)})
        review.undo(add_asset(review, stretch, wayside.Kind.POST, boxes := {shown.view: tuple(shown.box / size)}))
        name = add_asset(review, stretch, wayside.Kind.POST, boxes)[0].asset_id
    assert len(drive()) == 2
    added = drive([unseen, SECOND])[name]
    assert (name, added.status, added.review, round(added.chainage_m), round(added.offset_m)) == (
        "A00003",
        "ok",
        "added",
        35,
        4,
    )
    assert drive(BEREFT)[name].status == "missing"


@pytest.mark.parametrize(
    ("far_by", "near_by", "cause"),
    [
        ((0, 0, 0, 0), (0, -120, 0, 0), "disagree about its size"),
        ((0, 0, 0, 0), (0, 90, 0, 90), "disagree about its size"),
        ((-60, -10, 60, 10), (-150, -25, 150, 25), "too loose"),
        ((-12, -12, 12, 12), None, "too loose"),
    ],
)
def test_boxes_that_would_misplace_an_asset_are_refused(far_by, near_by, cause):
    scene = staged_road(SECOND).scene
    far, *_, near = strips(AssetShape.at((4, 35, 0, 1.1, 0.13)), scene, 15)
    slipped = {far.view: np.add(far.box, (-2, 1, 1, 2)), near.view: np.add(near.box, (-1, -2, 2, -1))}
    assert marked_sighting(wayside.Kind.POST, slipped, scene).shape.foot[:2] == pytest.approx((4, 35), abs=0.3)
    boxes = {each.view: each.box + by for each, by in ((far, far_by), (near, near_by)) if by}
    with pytest.raises(wayside.InputError, match=cause):
        marked_sighting(wayside.Kind.POST, boxes, scene)


def test_a_person_bears_a_candidate_out(drive, survey):
    (first, second), size = staged_road(*BOTH).sightings, np.tile((1152, 648), 2)
    faint = replace(staged_road(*BOTH), sightings=(replace(first, strength=0.6, looks={"none": 0.5}), second))
    assert list(drive(faint)) == ["A00001"]
    with review_at(survey) as review:
        boxes = {int(first.views[at]): tuple(first.boxes[at] / size) for at in (-3, -2)}
        add_asset(review, next(iter(review.held)), wayside.Kind.POST, boxes)
    assert [(name, asset.status) for name, asset in drive(BOTH).items()] == [("A00002", "ok"), ("A00001", "ok")]


def test_pruning_frees_old_digests_and_nothing_else(drive, survey):
    def shown():
        return [read_table(survey / name) for name in ("assets.csv", "observations.csv")], sorted(
            survey.glob("evidence/*/*")
        )

    drive(BOTH, BOTH, BEREFT, BEREFT, BEREFT)
    correct(survey, "A00001", "verdict", "leaning", ("day1", 1))
    drive()
    before = shown()
    assert wayside.prune(survey, keep=1, dry_run=True).stretches == 3 and len(list(survey.glob("digests/*.zip"))) == 5
    assert wayside.prune(survey, keep=1).stretches == 3 and len(list(survey.glob("digests/*.zip"))) == 2
    drive()
    assert shown()[0][0] == before[0][0] and shown()[1] == before[1]
    assert [(row["drive"], row["verdict"], row["condition"]) for row in shown()[0][1]] == [
        (row["drive"], row["verdict"], row["condition"]) for row in before[0][1]
    ]
    assert str(drive(BEREFT)["A00001"].missing_since) == before[0][0][0]["missing_since"]
    assert drive(BOTH)["A00001"].status == "ok"
