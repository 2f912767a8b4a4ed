from dataclasses import replace

import pytest
from staging import Thing, findings, post, staged, verdicts

from wayside import Label, Reason, Verdict
from wayside.mapping.assets.find import find_assets

POST, NEIGHBOUR = post(4, 35), post(4, 50)
HEDGE = [Thing(Label.VEGETATION, 2.6, north, 0, 2, 1.2) for north in range(5, 34, 2)]


@pytest.fixture(scope="module")
def whole():
    return staged([POST, NEIGHBOUR], laser=True)


@pytest.mark.parametrize(
    ("things", "options", "verdict", "reason"),
    [
        ([NEIGHBOUR], {}, Verdict.MISSING, Reason.BEAM_PASSED),
        ([NEIGHBOUR], {"brightness": 8}, Verdict.MISSING, Reason.BEAM_PASSED),
        ([NEIGHBOUR, *HEDGE], {}, Verdict.HIDDEN, Reason.VEGETATION),
        ([NEIGHBOUR, replace(POST, label=Label.VEGETATION)], {}, Verdict.UNSEEN, Reason.INCONCLUSIVE),
    ],
    ids=["gone", "gone, in the dark", "a hedge without landmarks", "the camera sees nothing, but the laser does"],
)
def test_the_beams_are_evidence(whole, things, options, verdict, reason):
    assert verdicts(findings(whole, staged(things, laser=True, **options)))[1] == (verdict, reason)


def test_a_sign_can_go_while_its_pole_stops_some_beams():
    pole, sign = Thing(Label.POLE, 4, 40, 0, 2.6, 0.1), Thing(Label.SIGN, 4, 39.9, 2.2, 3, 0.8)
    found = findings(staged([pole, sign], laser=True), staged([pole], laser=True))
    assert verdicts(found)[1] == (Verdict.MISSING, Reason.BEAM_PASSED)


def test_range_gives_the_place_and_the_height_where_the_camera_errs(whole):
    """In these views the post seems half a metre taller, and a little further aside."""
    seeming = staged([replace(POST, high=1.6, east=4.04)])
    views = [
        replace(a, packed_returns=b.packed_returns) for a, b in zip(seeming.keyframes, whole.keyframes, strict=True)
    ]
    (by_laser,) = find_assets(views, whole.scene, 15)
    assert seeming.sightings[0].shape.top_z == pytest.approx(1.6, abs=0.1)
    assert (*by_laser.shape.foot[:2], by_laser.shape.top_z) == pytest.approx((4, 35, 1.1), abs=0.07)
