from dataclasses import replace

import numpy as np
import pytest
from staging import Thing, findings, post, staged, verdicts

from wayside import Reason, Status, Verdict
from wayside.core.labels import Label
from wayside.registration.sequence import PlaceModel

POST, NEIGHBOUR = post(4, 35), post(4, 50)
LORRY = Thing(Label.VEHICLE, 2.2, 4, 0, 3.6, 3.6, pace=1)
HEDGE = [(2.5, north, z) for north in np.arange(15, 34, 0.3) for z in np.arange(0.35, 1.6, 0.15)]


@pytest.fixture(scope="module")
def whole():
    return staged([POST, NEIGHBOUR])


@pytest.fixture(scope="module")
def bereft():
    return staged([NEIGHBOUR])


@pytest.mark.parametrize(
    ("things", "options", "verdict", "reason"),
    [
        ([POST, NEIGHBOUR], {}, Verdict.PRESENT, Reason.DETECTED),
        ([NEIGHBOUR], {}, Verdict.MISSING, Reason.PLACE_EMPTY),
        ([replace(POST, detected=False), NEIGHBOUR], {}, Verdict.PRESENT, Reason.LOOKS_THE_SAME),
        ([POST, NEIGHBOUR, LORRY], {}, Verdict.HIDDEN, Reason.VEHICLE),
        ([NEIGHBOUR], {"landmarks": HEDGE}, Verdict.HIDDEN, Reason.VEGETATION),
        ([NEIGHBOUR], {"brightness": 8}, Verdict.UNSEEN, Reason.POOR_LIGHT),
    ],
    ids=["standing", "gone", "only the detector fails", "lorry", "hedge", "night"],
)
def test_the_verdict_of_a_second_pass(whole, things, options, verdict, reason):
    assert verdicts(findings(whole, staged(things, **options)))[1] == (verdict, reason)


def test_a_close_neighbour_does_not_stand_in_for_a_lost_post():
    found = findings(staged([POST, post(4, 39)]), staged([post(4, 39)]))
    assert [asset.status for asset in found.assets] == [Status.MISSING, Status.OK]


def test_a_sign_can_go_while_its_pole_stays():
    pole, sign = Thing(Label.POLE, 4, 40, 0, 2.6, 0.12), Thing(Label.SIGN, 4, 39.9, 2.2, 3, 0.8)
    assets = {asset.kind: asset for asset in findings(staged([pole, sign]), staged([pole])).assets}
    assert (assets["sign"].status, assets["pole"].status) == (Status.MISSING, Status.OK)
    assert assets["sign"].support_id == assets["pole"].asset_id


def test_a_beacon_is_one_post_whether_the_network_takes_it_for_a_pole_or_a_sign():
    beacon = Thing(Label.SIGN, 4, 35, 0, 1.3, 0.28)
    found = findings(staged([beacon]), staged([replace(beacon, label=Label.POLE)]))
    assert [(asset.kind, asset.status) for asset in found.assets] == [("post", "ok")]


def test_an_asset_hidden_just_beyond_the_end_of_a_pass_has_its_row():
    last = post(4, 68)
    assert verdicts(findings(staged([last]), staged([last, LORRY])))[1] == (Verdict.HIDDEN, Reason.VEHICLE)
    assert verdicts(findings(staged([last]), staged([last, LORRY]), score=0))[1][0] == Verdict.UNSEEN


def test_gps_alone_settles_nothing_and_counts_nothing_twice(whole, bereft):
    found = findings(whole, bereft, score=0)
    assert len(found.assets) == 2
    assert verdicts(found)[1] == (Verdict.UNSEEN, Reason.NOT_REGISTERED)


def test_a_barely_registered_pass_calls_nothing_missing(whole, bereft):
    assert verdicts(findings(whole, bereft, score=0.08))[1] == (Verdict.UNSEEN, Reason.INCONCLUSIVE)


def test_nothing_is_called_missing_just_after_a_break_in_the_footage(whole, bereft):
    spans = np.repeat([(0, 5), (6, 19)], 20, axis=0)
    broken = replace(bereft, scene=replace(bereft.scene, landmarks=np.tile((0, 200, 0), (40, 1)), seen_in=spans))
    assert verdicts(findings(whole, broken))[1] == (Verdict.UNSEEN, Reason.INCONCLUSIVE)


def test_a_pass_that_sees_nothing_at_all_is_doubted():
    found = findings(staged([post(4, north) for north in (22, 32, 42, 52)]), staged([]))
    assert [asset.status for asset in found.assets] == [Status.UNCONFIRMED] * 4


def test_a_drive_elsewhere_changes_nothing(whole):
    found = findings(whole, whole, replace(whole, origin=(51, 8)))
    assert [(asset.road, asset.status) for asset in found.assets] == [("day0", "ok")] * 2 + [("day2", "new")] * 2


def test_a_later_post_gets_a_later_id_and_was_not_yet_installed(whole, bereft):
    found = findings(bereft, whole)
    assert [(asset.asset_id, round(asset.chainage_m)) for asset in found.assets] == [("A00002", 35), ("A00001", 50)]
    assert verdicts(found, "A00002")[0] == (Verdict.MISSING, Reason.NOT_YET_INSTALLED)
    assert found.assets[0].status == Status.NEW


@pytest.mark.parametrize(("other_day_off", "verdict"), [(10, Verdict.UNSEEN), (0, Verdict.HIDDEN)])
def test_hidden_needs_some_other_day_to_retrieve_those_frames(whole, other_day_off, verdict):
    """The latest day's frames retrieve frames ten views off."""
    digests = [
        replace(digest, keyframes=[replace(each, frame=shift) for each in digest.keyframes])
        for digest, shift in ((whole, other_day_off), (whole, 10), (staged([POST, NEIGHBOUR, LORRY]), 0))
    ]
    places = PlaceModel(lambda digest: np.roll(np.eye(20), digest.keyframes[0].frame, axis=1))
    assert verdicts(findings(*digests, places=places))[-1][0] == verdict


def test_chainage_runs_on_beyond_the_first_pass():
    """The first pass covers only the middle of the second."""
    whole = staged([post(4, north) for north in (20, 45, 57)])
    scene = whole.scene
    part = replace(scene, rotations=scene.rotations[7:11], centres=scene.centres[7:11])
    short = replace(whole, keyframes=whole.keyframes[7:11], scene=part, sightings=())
    assert [(asset.road, round(asset.chainage_m)) for asset in findings(short, whole).assets] == [
        ("day0", -1),
        ("day0", 24),
        ("day0", 36),
    ]
