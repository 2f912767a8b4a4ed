"""Stage 4 from a table of evidence, without pictures."""

import pytest
from msgspec import structs

from wayside import Kind, Reason
from wayside.change.decide import Doubt, decide
from wayside.change.evidence import Evidence, Lean, Shaft, Sighted, Trace, Views, Visit
from wayside.change.place import is_unranged
from wayside.change.references import by_preference
from wayside.change.thresholds import THRESHOLDS

EMPTY = Views(usable=8, clear=5, silent=5, resemblance=0.1, neighbours=4, neighbours_before=4)
TWO_VIEWS = {"usable": 2, "clear": 2, "silent": 2}
STUMP = Shaft(top_before=1, top=0, only_bottom=1, height_share=0.5)


def decided(shaft=None, score=0.3, strength=0.9, **views):
    evidence = Evidence(views=structs.replace(EMPTY, **views), shaft=shaft, registration_score=score)
    return decide(evidence, strength, THRESHOLDS)


@pytest.mark.parametrize(
    ("measured", "verdict", "reason"),
    [
        ({}, "missing", "place_empty"),
        ({"passed": 2, "resemblance": None}, "missing", "beam_passed"),
        ({"silent": 3, "answering": 1, "trace": Trace(6, 0.02)}, "missing", "place_empty"),
        ({"silent": 3, "trace": Trace(6, 0.12)}, "unseen", "inconclusive"),
        ({"trace": Trace(6, 0.2, Lean(27, 25, 24))}, "present", "detected"),
        ({"resemblance": 0.7, "crowded": 4}, "unseen", "inconclusive"),
        ({"resemblance": 0.5}, "unseen", "inconclusive"),
        ({"resemblance": None}, "unseen", "inconclusive"),
        ({"resemblance": 0.5, "struck": 2}, "present", "laser_echo"),
        ({"resemblance": 0.7}, "present", "looks_the_same"),
        ({"resemblance": 0.5, "answering": 4, "silent": 0}, "present", "detected"),
        ({"resemblance": 0.3, "shaft": STUMP}, "present", "detected"),
        ({"among_leaves": 3}, "hidden", "overgrown"),
        ({"among_leaves": 3, "among_leaves_before": 2}, "missing", "place_empty"),
        ({"clear": 1, "occluded": {Reason.VEHICLE: 5, Reason.PERSON: 2}}, "hidden", "vehicle"),
        ({"clear": 1, "occluded": {Reason.VEHICLE: 7}, "retrieved": 0.1}, "unseen", "not_registered"),
        ({"clear": 2, "occluded": {Reason.VEHICLE: 3}}, "unseen", "too_few_views"),
        ({**TWO_VIEWS, "trace": Trace(6, 0.02)}, "missing", "place_empty"),
        ({**TWO_VIEWS, "trace": Trace(6, 0.1)}, "unseen", "too_few_views"),
        ({**TWO_VIEWS, "trace": Trace(2, 0.02)}, "unseen", "too_few_views"),
        ({**TWO_VIEWS, "trace": Trace(6, 0.02), "resemblance": 0.35}, "unseen", "too_few_views"),
        ({**TWO_VIEWS, "trace": Trace(6, 0.02), "usable": 3}, "unseen", "too_few_views"),
        ({"clear": 0, "occluded": {Reason.POOR_LIGHT: 8}}, "unseen", "poor_light"),
        ({"usable": 0, "clear": 0}, "unseen", "too_far"),
        ({"carries_a_sign": True}, "present", "detected"),
        ({"trace": Trace(4, 0.4)}, "present", "detected"),
        ({"usable": 0, "clear": 0, "trace": Trace(3, 0.5)}, "present", "detected"),
        ({"clear": 1, "occluded": {Reason.VEHICLE: 7}, "trace": Trace(3, 0.5)}, "hidden", "vehicle"),
        ({"neighbours": 0}, "unseen", "poor_conditions"),
    ],
)
def test_the_verdict_on_an_asset_that_was_not_sighted(measured, verdict, reason):
    assert decided(**measured)[:2] == (verdict, reason)


@pytest.mark.parametrize(
    ("measured", "doubt"),
    [
        ({"strength": 0.6}, Doubt.WEAK_REFERENCE),
        ({"score": 0.08}, Doubt.POOR_REGISTRATION),
        ({"near_a_break": True}, Doubt.BREAK_IN_FOOTAGE),
        ({"shaft": Shaft(1, 0, 0), "resemblance": 0.35}, Doubt.SOMETHING_LEFT),
        ({"unranged": True}, Doubt.UNRANGED),
        ({"struck": 1}, Doubt.LIDAR_ECHO),
        ({"has_a_stand_in": True}, Doubt.STAND_IN),
    ],
)
def test_any_doubt_keeps_an_asset_from_being_called_missing(measured, doubt):
    assert (decided(**measured).verdict, decided(**measured).doubts) == ("unseen", (doubt,))


@pytest.mark.parametrize(
    ("seen_again", "trace", "resemblance", "verdict"),
    [(True, 0, 0.1, "missing"), (False, 0, 0.1, "unseen"), (True, 0.12, 0.1, "unseen"), (True, 0, 0.4, "unseen")],
)
def test_a_faint_asset_is_missed_only_if_it_was_borne_out_and_is_plainly_gone(seen_again, trace, resemblance, verdict):
    views = structs.replace(EMPTY, trace=Trace(6, trace), resemblance=resemblance)
    evidence = Evidence(views=views, registration_score=0.3)
    assert decide(evidence, 0.6, THRESHOLDS, seen_again=seen_again).verdict == verdict


@pytest.mark.parametrize(("trace", "verdict"), [(0, "missing"), (0.12, "unseen")])
def test_weakly_sighted_support_of_a_sign_is_missing_only_without_a_trace(trace, verdict):
    evidence = Evidence(views=structs.replace(EMPTY, trace=Trace(6, trace), resemblance=0.1), registration_score=0.3)
    assert decide(evidence, 0.6, THRESHOLDS, had_sign=True).verdict == verdict


@pytest.mark.parametrize(("resemblance", "verdict"), [(0.2, "missing"), (0.4, "unseen")])
def test_an_asset_sighted_twice_but_never_strongly_needs_a_clear_change(resemblance, verdict):
    evidence = Evidence(views=structs.replace(EMPTY, resemblance=resemblance), registration_score=0.3)
    assert decide(evidence, 0.72, THRESHOLDS, seen_again=True).verdict == verdict


@pytest.mark.parametrize(
    ("lean", "condition"),
    [(Lean(16, 13), "leaning"), (Lean(16, 9), None), (Lean(14, 8, 6), "leaning"), (Lean(9, 8, 8), None)],
    ids=["surely tilted", "perhaps, and as it always was", "newly", "newly but slightly"],
)
def test_a_lean_is_a_sure_tilt_or_a_change(lean, condition):
    for evidence in (
        Evidence(sighted=Sighted(0, Kind.POST, 0.9, lean=lean)),
        Evidence(views=structs.replace(EMPTY, trace=Trace(6, 0.4, lean))),
    ):
        assert decide(evidence, 0.9, THRESHOLDS).condition == condition


def test_the_top_of_what_was_only_ever_faint_is_not_missed():
    assert [decided(STUMP, strength=each, resemblance=0.8).condition for each in (0.64, 0.9)] == [None, "damaged"]


@pytest.mark.parametrize(
    ("heights", "week", "reference"),
    [
        ((1.0, 1.05, 1.0), 9, 2),
        ((1.0, 0.6), 9, 0),
        ((1.0, 1.0, 1.6), 9, 1),
        ((1.0, 0.7, 0.7, 0.7), 9, 3),
        ((1.0, 1.0, 1.0), 1, 0),
        ((1.0, 1.0), -1, 0),
    ],
    ids=["the latest", "no stump", "no slip", "a new usual height", "none later", "the first after"],
)
def test_the_reference_of_a_week(heights, week, reference):
    visits = [
        Visit(at, 1, at, at, Evidence(sighted=Sighted(0, Kind.POST, 0.9, top, top))) for at, top in enumerate(heights)
    ]
    assert next(iter(by_preference(visits, week, 1, THRESHOLDS))) == reference


@pytest.mark.parametrize(
    ("before_m", "now_m", "doubted"), [(0.85, -1.3, True), (0.85, 4, True), (0.85, 0.5, False), (4, 0.5, False)]
)
def test_what_was_seen_straight_ahead_is_doubted_from_a_lane_on_either_side(before_m, now_m, doubted):
    assert is_unranged(before_m, now_m, THRESHOLDS) == doubted
