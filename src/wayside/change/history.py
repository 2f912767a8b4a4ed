"""Stage 4 over all of an asset's passes: one decision for each, and whether they bear out that it is an asset."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import exp, inf, sqrt

from wayside.change.decide import Decision, Rule, decide
from wayside.change.evidence import Visit
from wayside.change.identity import replacements
from wayside.change.thresholds import Thresholds
from wayside.core.findings import Condition, Reason, Verdict

# Of two records of one pass, the one that says more speaks for it.
PRECEDENCE = (Verdict.UNSEEN, Verdict.HIDDEN, Verdict.MISSING, Verdict.PRESENT)
History = list[tuple[Visit, Decision]]


def decide_history(visits: Sequence[Visit], limits: Thresholds) -> History:
    """`visits` are one asset's, in the order of recording."""
    sightings, seen_again = [each.evidence.sighted for each in visits], _passes_detecting(visits, limits) > 1
    # What only one pass has seen may have been put out for a day, so there its looks count too.
    best_strength = max((each.strength if seen_again else each.worth for each in sightings if each), default=0)
    had_sign = any(sighting.carries_a_sign for sighting in sightings if sighting)
    by_pass: dict[tuple[int, int], tuple[Visit, Decision]] = {}
    for visit in visits:
        decision = decide(visit.evidence, best_strength, limits, seen_again=seen_again, had_sign=had_sign)
        ended_short = visit.evidence.beyond_the_stretch and decision.verdict == Verdict.UNSEEN
        if not ended_short and not visit.evidence.before_the_pass:
            rival = by_pass.get(key := visit[:2])
            if not rival or _weight(visit, decision) > _weight(*rival):
                by_pass[key] = visit, decision
    history = list(_with_renewals(list(by_pass.values()), limits))
    for at in replacements([visit.evidence.sighted for visit, _ in history], limits):
        history[at] = history[at][0], history[at][1]._replace(condition=Condition.REPLACED)
    return _with_confidence(history, limits)


def is_borne_out(history: History, limits: Thresholds) -> bool:
    """More evidence never takes this back, so it does not depend on the order in which drives come."""
    sightings = [visit.evidence.sighted for visit, _ in history if visit.evidence.sighted]
    if any(_is_listed_alone(visit, limits) for visit, _ in history):
        return True
    # A sign and its pole vouch for each other.
    if any(each.carries_a_sign or each.support for each in sightings):
        return True
    answers = sum(_is_firmly_traced(visit, limits) for visit, _ in history)
    support = sum(each.strength for each in sightings) + limits.answer_worth * answers
    # A place that has changed tells that something stood there, and a loss must not wait for a second sighting.
    changed = any(decision.verdict == Verdict.MISSING for _, decision in history)
    return bool(sightings) and (support >= limits.borne_out or changed)


def _is_listed_alone(visit: Visit, limits: Thresholds) -> bool:
    """Return whether the sighting of `visit` lists its asset without any other evidence."""
    if not (sighting := visit.evidence.sighted):
        return False
    is_near = bool((spot := visit.evidence.spot) and abs(spot.offset_m) <= limits.max_listed_offset_m)
    return sighting.strength >= limits.listed_strength or (is_near and sighting.worth >= limits.min_listed_asset_score)


def _is_firmly_traced(visit: Visit, limits: Thresholds) -> bool:
    trace = visit.evidence.views and visit.evidence.views.trace
    return bool(trace and trace.views > 1 and trace.best >= limits.firm_trace)


def _passes_detecting(visits: Sequence[Visit], limits: Thresholds) -> int:
    return len({each[:2] for each in visits if each.evidence.sighted or _is_firmly_traced(each, limits)})


def _weight(visit: Visit, decision: Decision) -> tuple[int, bool, float]:
    """Where two stretches of a pass overlap."""
    spot = visit.evidence.spot
    return PRECEDENCE.index(decision.verdict), bool(spot and not spot.past_the_end), decision.confidence


def _with_renewals(history: History, limits: Thresholds) -> Iterator[tuple[Visit, Decision]]:
    """A post that is back, or taller than its stump was, is a new one. It may be of a shorter make."""
    ruin_m, renewed_m = inf, 0.0
    for visit, decision in history:
        length_m = (visit.evidence.sighted and visit.evidence.sighted.length_m) or 0
        if length_m > ruin_m * limits.regrown:
            ruin_m, renewed_m = inf, length_m
        if decision.condition == Condition.DAMAGED and 0 < renewed_m < length_m * limits.regrown:
            decision = decision._replace(condition=None)
        elif decision.verdict == Verdict.MISSING or decision.condition == Condition.DAMAGED:
            ruin_m = max(length_m, limits.stump_m)
        yield visit, decision


def _with_confidence(history: History, limits: Thresholds) -> History:
    """The chance that the asset is real, times the chance that the pass then judged it rightly."""
    votes = [
        limits.odds_per_strength * (sighted.strength - limits.even_strength) if sighted else -1
        for visit, decision in history
        if (sighted := visit.evidence.sighted) or decision.reason in (Reason.INCONCLUSIVE, Reason.LOOKS_THE_SAME)
    ]
    # What fools the detector once tends to fool it again, so passes count by the root of their number.
    real = 1 / (1 + exp(-sum(votes) / sqrt(len(votes) or 1)))
    settling = [at for at, (_, each) in enumerate(history) if each.verdict in (Verdict.PRESENT, Verdict.MISSING)]
    agreeing = [0] * len(history)
    for before, after in pairwise(settling):
        if history[before][1].verdict == history[after][1].verdict:
            agreeing[before] += 1
            agreeing[after] += 1

    def restated(decision: Decision, count: int) -> Decision:
        verdict, reason, confidence, rule, condition, doubts = decision
        if rule != Rule.SETTLED:
            confidence = min(real * (1 - (1 - confidence) / limits.agreement**count), limits.highest_confidence)
        return Decision(verdict, reason, round(confidence, 2), rule, condition, doubts)

    return [(visit, restated(decision, count)) for (visit, decision), count in zip(history, agreeing, strict=True)]
