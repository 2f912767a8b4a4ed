"""Stage 4: the verdict on one evidence record. It needs no pictures."""

from enum import Enum
from math import nan
from typing import NamedTuple

from wayside.change.evidence import Evidence, Lean, Obstacle, Shaft, Trace, Views
from wayside.change.thresholds import Thresholds
from wayside.core.findings import Condition, Reason, Verdict

NO_TRACE = Trace(0, 0)


class Rule(Enum):
    """The texts are those of `wayside explain`."""

    SETTLED = "The verdict is fixed: a person or an earlier release gave it, or its reference was removed."
    SIGHTED = "The detector found it in several frames, at its place."
    NOT_REGISTERED = "The pictures could not be fitted to a pass that saw it."
    TOO_FAR = "No frame shows its place as large as its reference does."
    STUMP = "Its lower part shows without its top."
    ANSWERED = "The detector answers at its place in most clear views, and the place looks as it did."
    OVERGROWN = "Leaves fill its place, where its reference saw past it."
    TOO_FEW_VIEWS = "Too few views are clear to judge it, and too few are blocked to call it hidden."
    POOR_LIGHT = "Its place is too dark or too bright in most views."
    NOT_RETRIEVED = "Something blocks its place, but the reverse check does not find these frames again."
    OCCLUDED = "Something stands in front of its place in most views."
    LOOKS_THE_SAME = "The detector is silent, but its place looks as it did with the asset in it."
    ECHO = "The laser strikes something of its width, and its place looks much as it did."
    UNCLEAR = "The clear views neither show it nor show its place empty."
    DOUBTED = "Its place looks empty, but that is in doubt."
    BEAMS_PASSED = "The laser's beams go through its place, and the detector is silent."
    PLACE_EMPTY = "The detector is silent in the clear views, and its place no longer looks as it did."
    TRACED = "Single views do not settle it, but the detector's faint answers add up along its axis."
    CARRIES_A_SIGN = "It does not show itself, but its sign does, or the shaft that was behind that."


class Doubt(Enum):
    WEAK_REFERENCE = "it was only ever sighted faintly"
    POOR_REGISTRATION = "the pictures fit poorly there"
    BREAK_IN_FOOTAGE = "the footage breaks just before it"
    UNRANGED = "its reference drove straight at it, and may have its distance wrong"
    LIDAR_ECHO = "the laser strikes something there"
    SOMETHING_LEFT = "a stump or a bush may be in its place"
    STAND_IN = "another sighting stands close by"
    BLIND_AROUND = "its neighbours did not show either"


Outcome = tuple[Verdict, Reason, Rule]


class Decision(NamedTuple):
    verdict: Verdict
    reason: Reason
    confidence: float  # That it is right, if the asset is real and no other pass has a say.
    rule: Rule
    condition: Condition | None = None
    doubts: tuple[Doubt, ...] = ()


def decide(
    evidence: Evidence, best_strength: float, limits: Thresholds, *, seen_again: bool = False, had_sign: bool = False
) -> Decision:
    """`best_strength` is that of the asset's strongest sighting. It is `seen_again` if two passes have detected it.

    With `had_sign`, a sign was sighted on it, which shows that it is a real support however weak its own sighting is.
    """
    if settled := evidence.settled:
        return Decision(settled.verdict, settled.reason, settled.confidence, Rule.SETTLED, settled.condition)
    damaged = best_strength >= limits.sure_strength and _is_a_stump(evidence.shaft, limits)
    if sighted := evidence.sighted:
        leans = best_strength >= limits.sure_strength and _leans(sighted.lean, limits)
        condition = Condition.LEANING if leans else Condition.DAMAGED if damaged else None
        return Decision(Verdict.PRESENT, Reason.DETECTED, limits.reliability["SIGHTED"], Rule.SIGHTED, condition)
    if not (views := evidence.views):
        dark = evidence.obstacle == Obstacle.LIGHT
        return Decision(Verdict.UNSEEN, Reason.POOR_LIGHT if dark else Reason.NOT_REGISTERED, 0, Rule.NOT_REGISTERED)

    trace = views.trace or NO_TRACE
    is_telling = trace.best >= limits.faint_trace and best_strength >= limits.sure_strength
    condition = Condition.LEANING if is_telling and _leans(trace.lean, limits) else None
    verdict, reason, rule = _by_clear_views(views, limits)
    # Views from further off can show an asset, but they never miss one, nor overrule a long occlusion.
    is_open = verdict != Verdict.PRESENT and (verdict != Verdict.HIDDEN or views.usable < limits.fewest_clear)
    if damaged and not condition:
        verdict, reason, rule, condition = Verdict.PRESENT, Reason.DETECTED, Rule.STUMP, Condition.DAMAGED
    elif is_open and trace.views > 1 and (trace.best >= limits.traced or condition):
        verdict, reason, rule = Verdict.PRESENT, Reason.DETECTED, Rule.TRACED
    elif is_open and views.carries_a_sign:
        verdict, reason, rule = Verdict.PRESENT, Reason.DETECTED, Rule.CARRIES_A_SIGN
    elif verdict == Verdict.MISSING:
        # What is doubtful by its strength alone takes two of these, and a place that has clearly changed.
        plainly_gone = views.silent >= limits.best_views and _nothing_is_left(views, limits)
        signs = best_strength >= limits.sure_strength, seen_again, plainly_gone
        looks_changed = rule == Rule.BEAMS_PASSED or (views.resemblance or 0) < limits.clearly_gone
        is_sure = best_strength >= limits.listed_strength or (sum(signs) > 1 and looks_changed)
        is_sure |= had_sign and _nothing_is_left(views, limits)
        if doubts := doubts_about_missing(evidence, views, limits, is_sure=is_sure):
            reason = Reason.POOR_CONDITIONS if doubts == (Doubt.BLIND_AROUND,) else Reason.INCONCLUSIVE
            return Decision(Verdict.UNSEEN, reason, 0, Rule.DOUBTED, doubts=doubts)
    confidence = 0 if verdict == Verdict.UNSEEN else limits.reliability[rule.name]
    return Decision(verdict, reason, confidence, rule, condition if verdict == Verdict.PRESENT else None)


def _by_clear_views(views: Views, limits: Thresholds) -> Outcome:
    if not views.usable:
        return Verdict.UNSEEN, Reason.TOO_FAR, Rule.TOO_FAR
    resemblance = nan if views.resemblance is None else views.resemblance
    answered = views.answering >= limits.answering_share * views.clear
    if answered and resemblance > (limits.gone if views.answering > 1 else limits.same):
        return Verdict.PRESENT, Reason.DETECTED, Rule.ANSWERED
    if views.trace and views.trace.best >= limits.faint_trace and resemblance >= limits.gone and views.clear > 1:
        return Verdict.PRESENT, Reason.DETECTED, Rule.TRACED
    if views.among_leaves and not views.among_leaves_before:
        return _hidden(views, Reason.OVERGROWN, Rule.OVERGROWN, limits)
    if views.clear < limits.fewest_clear and not _is_gone_in_all_its_views(views, limits):
        return _without_a_clear_view(views, limits)
    if resemblance >= limits.same and views.crowded <= views.clear / 2:
        return Verdict.PRESENT, Reason.LOOKS_THE_SAME, Rule.LOOKS_THE_SAME
    if views.struck >= limits.fewest_sweeps and not views.passed and resemblance >= limits.gone:
        return Verdict.PRESENT, Reason.LASER_ECHO, Rule.ECHO
    return _loss(views, resemblance, limits) or (Verdict.UNSEEN, Reason.INCONCLUSIVE, Rule.UNCLEAR)


def _loss(views: Views, resemblance: float, limits: Thresholds) -> Outcome | None:
    """The only place where `missing` is said."""
    if views.silent < limits.fewest_clear and not _is_gone_in_all_its_views(views, limits):
        return None
    if views.passed >= limits.fewest_sweeps:
        return Verdict.MISSING, Reason.BEAM_PASSED, Rule.BEAMS_PASSED
    # Thin things further back cross its place in some views, but they leave no trace.
    most = limits.faint_trace if views.clear - views.silent <= 1 else limits.no_trace
    if resemblance < limits.gone and (views.trace or NO_TRACE).best < most:
        return Verdict.MISSING, Reason.PLACE_EMPTY, Rule.PLACE_EMPTY
    return None


def _is_gone_in_all_its_views(views: Views, limits: Thresholds) -> bool:
    """A wide or a turned lens shows a place large enough in only two. The trace's further views make up for that."""
    traced_in = (views.trace or NO_TRACE).views
    return views.silent == views.usable > 1 and traced_in >= limits.best_views and _nothing_is_left(views, limits)


def _nothing_is_left(views: Views, limits: Thresholds) -> bool:
    untraced = (views.trace or NO_TRACE).best < limits.no_trace
    return untraced and views.resemblance is not None and views.resemblance < limits.clearly_gone


def doubts_about_missing(evidence: Evidence, views: Views, limits: Thresholds, *, is_sure: bool) -> tuple[Doubt, ...]:
    raised = {
        Doubt.WEAK_REFERENCE: not is_sure,
        Doubt.POOR_REGISTRATION: (evidence.registration_score or 0) < limits.sure_registration,
        # Where a sign has gone, its pole is left. Of a post, nothing should be.
        Doubt.SOMETHING_LEFT: bool(evidence.shaft)
        and not views.passed
        and (views.resemblance or 0) >= limits.clearly_gone,
        Doubt.BREAK_IN_FOOTAGE: views.near_a_break,
        Doubt.UNRANGED: views.unranged,
        Doubt.LIDAR_ECHO: views.struck > views.passed / 3,
        Doubt.STAND_IN: views.has_a_stand_in,
        Doubt.BLIND_AROUND: views.neighbours_before >= limits.fewest_neighbours
        and views.neighbours < limits.neighbours_seen * views.neighbours_before,
    }
    return tuple(doubt for doubt, is_raised in raised.items() if is_raised)


def _without_a_clear_view(views: Views, limits: Thresholds) -> Outcome:
    if sum(views.occluded.values()) / views.usable < limits.hidden_share:
        return Verdict.UNSEEN, Reason.TOO_FEW_VIEWS, Rule.TOO_FEW_VIEWS
    if (occluder := max(views.occluded, key=views.occluded.__getitem__)) == Reason.POOR_LIGHT:
        return Verdict.UNSEEN, occluder, Rule.POOR_LIGHT
    return _hidden(views, occluder, Rule.OCCLUDED, limits)


def _hidden(views: Views, occluder: Reason, rule: Rule, limits: Thresholds) -> Outcome:
    """The matching paper's reverse check is a second opinion on the registration behind an occlusion."""
    if views.retrieved < limits.retrieved_share:
        return Verdict.UNSEEN, Reason.NOT_REGISTERED, Rule.NOT_RETRIEVED
    return Verdict.HIDDEN, occluder, rule


def _leans(lean: Lean | None, limits: Thresholds) -> bool:
    if not lean or lean.tilt_deg < limits.leaning_deg:
        return False
    return lean.least_tilt_deg >= limits.surely_leaning_deg or lean.least_bent_deg >= limits.bent_deg


def _is_a_stump(shaft: Shaft | None, limits: Thresholds) -> bool:
    return bool(
        shaft
        and shaft.height_share <= limits.whole_height
        and shaft.top_before > limits.top_showed
        and shaft.top < limits.top_shows
        and shaft.only_bottom >= limits.only_bottom_shows
    )
