"""The figures and tables of `evaluate audit`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from wayside.core.findings import Condition, Verdict
from wayside.core.tables import write_csv
from wayside.lab.evaluation.verdicts import NOT_FOUND, Case, Score
from wayside.lab.simulation.mishaps import State

UNCLEAR, NO_HARDSHIP = "unclear", "flat and level"
GIVEN = (*Verdict, NOT_FOUND)
CONFIDENCES = (0, 0.5, 0.7, 0.85, 0.95, 0.99, 1.01)
STILL_STANDING = (State.STANDING, State.REPLACED, State.LEANING, State.OVERGROWN)


def _share(outcomes: Iterable[bool]) -> float:
    counts = Counter(outcomes)
    return counts[True] / counts.total() if counts else np.nan


def _median(values: list[float]) -> float:
    return float(np.median(values)) if values else np.nan


def _flagged(case: Case) -> bool:
    return bool(case.seen and case.seen.condition)


def _is_right(case: Case) -> bool:
    """A stump may be called hidden where a guard rail or grass covers all that is left of it."""
    covered = case.state == State.SNAPPED and bool({"guard rail", "long grass"} & set(case.hardships))
    return case.given == case.true or (covered and case.given == Verdict.HIDDEN)


def judged(cases: list[Case]) -> dict[str, float]:
    """Of the assets that were found."""
    cases = [case for case in cases if case.is_listed]
    clear = [case for case in cases if case.true != UNCLEAR]
    posts = [case for case in clear if case.kind == "post" and case.true == Verdict.PRESENT]
    alarms = [case for case in cases if case.seen and case.seen.is_a_loss]
    return {
        "right": _share(map(_is_right, clear)),
        "without_a_row": sum(not case.seen for case in cases),
        "false_missing": sum(case.state not in (State.REMOVED, State.NOT_YET_INSTALLED) for case in alarms),
        "leaning_flagged": _share(_leans(case) for case in posts if case.state == State.LEANING),
        "upright_flagged": _share(_flagged(case) for case in posts if case.state in (State.STANDING, State.REPLACED)),
    }


def _leans(case: Case) -> bool:
    return bool(case.seen and case.seen.condition == Condition.LEANING)


def by_hardship(score: Score) -> dict[str, list[Case]]:
    """A case counts under each of its hardships, and under its weather."""
    groups: defaultdict[str, list[Case]] = defaultdict(list)
    for case in score.cases:
        for name in (*(case.hardships or [NO_HARDSHIP]), case.weather):
            groups[name].append(case)
    return dict(sorted(groups.items(), key=lambda group: (group[0] != NO_HARDSHIP, group[0])))


def figures(score: Score) -> dict[str, float]:
    posts = [case for case in score.cases if case.kind == "post"]
    standing = [case for case in posts if case.state in STILL_STANDING]
    removed = [case for case in posts if case.state == State.REMOVED and case.true == Verdict.MISSING]
    harmed = [case for case in posts if case.state in (State.LEANING, State.SNAPPED) and case.true == Verdict.PRESENT]
    sound = [case for case in score.cases if case.state in (State.STANDING, State.REPLACED)]
    overgrown = [case for case in posts if case.state == State.OVERGROWN]
    alarms = [case.seen for case in score.cases if case.seen and case.state in STILL_STANDING]
    errors, stated = np.array(score.errors_m), np.array(score.stated_errors_m)
    return {
        "verdicts": len(score.cases),
        "assets": score.staged,
        "found": len(errors) / score.staged,
        "wrong_kind": score.wrong_kind,
        "false_assets": score.false,
        "duplicates": score.duplicates,
        "false_or_duplicate": score.extra / max(len(errors) + score.extra, 1),
        "removed_called_missing": _share(case.given == Verdict.MISSING for case in removed),
        "standing_called_missing": _share(case.given == Verdict.MISSING for case in standing),
        "false_missing_per_km": sum(seen.is_a_loss for seen in (*alarms, *score.of_extras)) / score.km,
        "leaning_or_snapped_flagged": _share(map(_flagged, harmed)),
        # Behind a guard rail, nothing tells a stump from an empty place. Either sends the crew.
        "leaning_or_snapped_called_missing": _share(case.given == Verdict.MISSING for case in harmed),
        "sound_flagged": _share(map(_flagged, sound)),
        "overgrown_called_hidden": _share(case.given == Verdict.HIDDEN for case in overgrown),
        "position_m": _median(score.errors_m),
        "position_beyond_bias_m": _median(score.beyond_bias_m),
        "within_stated_error": _share((errors <= stated)[np.isfinite(stated)].tolist()),
    } | judged(score.cases)


def outcomes(score: Score) -> list[tuple[float, bool]]:
    """The confidence of each finding that has one, and whether it was right. None is right of a false asset."""
    scored = [(case.seen, _is_right(case)) for case in score.cases if case.seen and case.true != UNCLEAR]
    scored += [(seen, False) for seen in score.of_extras]
    return [(seen.confidence, right) for seen, right in scored if seen.verdict != Verdict.UNSEEN]


def reliabilities(score: Score) -> list[tuple[str, int, int, float]]:
    """For each rule: its findings, the right ones, and by the rule of succession its `Thresholds.reliability`."""
    settled = [case for case in score.cases if case.true != UNCLEAR and case.given not in (Verdict.UNSEEN, NOT_FOUND)]
    counts, right = Counter(case.rule for case in settled), Counter(case.rule for case in settled if _is_right(case))
    return [
        (rule, count, right[rule], round((right[rule] + 1) / (count + 2), 3)) for rule, count in counts.most_common()
    ]


def write_results(scores: dict[str, Score], folder: Path) -> None:
    columns = [figures(score) for score in scores.values()]
    rows = ((name, *(round(column[name], 4) for column in columns)) for name in columns[0])
    write_csv(folder / "audit.csv", ("figure", *scores), rows)

    table = []
    for method, score in scores.items():
        for grouping in ("state", "weather"):
            counts = Counter((getattr(case, grouping), case.true, case.given) for case in score.cases)
            keys = sorted({key[:2] for key in counts})
            table += [(method, grouping, *group, *(counts[*group, given] for given in GIVEN)) for group in keys]
    write_csv(folder / "verdicts.csv", ("method", "by", "group", "true", *GIVEN), table)

    groups = {
        name: {"cases": len(cases), "found": _share(case.is_listed for case in cases)} | judged(cases)
        for name, cases in by_hardship(scores["wayside"]).items()
    }
    lines = ((name, *(round(value, 4) for value in row.values())) for name, row in groups.items())
    write_csv(folder / "hardships.csv", ("hardship", "cases", "found", *judged([])), lines)

    write_csv(folder / "rules.csv", ("rule", "findings", "right", "reliability"), reliabilities(scores["wayside"]))

    stated, right = np.reshape(outcomes(scores["wayside"]), (-1, 2)).T
    bands = [(low, min(high, 1), (low <= stated) & (stated < high)) for low, high in pairwise(CONFIDENCES)]
    write_csv(
        folder / "confidence.csv",
        ("from", "to", "findings", "mean_confidence", "share_right"),
        [
            (low, high, at.sum(), stated[at].mean().round(3), right[at].mean().round(3))
            for low, high, at in bands
            if at.any()
        ],
    )
