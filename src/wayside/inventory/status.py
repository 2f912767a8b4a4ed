"""What an asset's observations, pass after pass, add up to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from wayside.core.findings import HARMED, Condition, Observation, Pass, PassKey, Reason, Status, Verdict

NEWS_FOR_DAYS = 31  # So that a replaced sign shows in a monthly report.


class Standing(NamedTuple):
    status: Status
    first_seen: date | None
    last_seen: date | None
    last_checked: date | None
    missing_since: date | None


def by_key(passes: Sequence[Pass]) -> dict[PassKey, Pass]:
    """In the order of recording, as `passes` are."""
    return {(run.drive, run.number): run for run in passes}


def by_stretch(passes: Iterable[Pass]) -> dict[str, Pass]:
    """Of the stretches that have not been freed, in the order of recording."""
    return {key: run for run in passes for key in run.stretches}


def by_asset(observations: Iterable[Observation]) -> defaultdict[str, list[Observation]]:
    rows = defaultdict(list)
    for seen in observations:
        rows[seen.asset_id].append(seen)
    return rows


def statuses(observations: Iterable[Observation], days: Mapping[str, date | None]) -> Iterator[Status]:
    """After each of one asset's observations, which are in the order of recording. `days` are by drive."""
    last = replaced = None
    seen_on, behind_leaves, gone, overgrown = set(), set[str](), False, False
    for each in observations:
        if each.verdict == Verdict.PRESENT:
            last, behind_leaves, gone, overgrown = each, set(), False, False
            replaced = each if each.condition == Condition.REPLACED else replaced
            seen_on.add(days[each.drive] or each.drive)  # A drive without a date counts as a day of its own.
        else:
            behind_leaves |= {each.drive} if each.reason == Reason.VEGETATION else set()
            gone |= each.verdict == Verdict.MISSING
            overgrown |= each.reason == Reason.OVERGROWN or len(behind_leaves) > 1
        if gone:
            yield Status.MISSING
        elif last and last.condition in HARMED:
            yield Status.DAMAGED if last.condition == Condition.DAMAGED else Status.LEANING
        elif overgrown:
            yield Status.OVERGROWN
        elif last and replaced and _is_recent(replaced, last, days):
            yield Status.REPLACED
        elif each is not last:
            yield Status.UNCONFIRMED
        else:
            yield Status.OK if len(seen_on) > 1 else Status.NEW


def standing(observations: Sequence[Observation], days: Mapping[str, date | None]) -> Standing:
    """After the last of them."""
    seen = [each for each in observations if each.verdict == Verdict.PRESENT]
    since = list(takewhile(lambda each: each.verdict != Verdict.PRESENT, reversed(observations)))[::-1]
    gone = [each for each in since if each.verdict == Verdict.MISSING]
    *_, status = Status.NEW, *statuses(observations, days)
    ends = seen[:1], seen[-1:], (seen + gone)[-1:], gone[:1]
    return Standing(status, *(days[end[0].drive] if end else None for end in ends))


def find_decisive_observation(observations: Sequence[Observation], status: Status) -> Observation:
    """Return the last of `observations` that shows `status`, since a later pass may have had no view; else the last."""
    matches = [each for each in observations if status in (each.fault, each.condition)]
    return (matches or observations)[-1]


def _is_recent(seen: Observation, latest: Observation, days: Mapping[str, date | None]) -> bool:
    then, now = days[seen.drive], days[latest.drive]
    return (now - then).days <= NEWS_FOR_DAYS if then and now else seen.drive == latest.drive


def dated_from_installation(observations: Sequence[Observation]) -> list[Observation]:
    """An empty place before the first sighting is not a loss, and one after it is."""
    first = next((at for at, each in enumerate(observations) if each.verdict == Verdict.PRESENT), 0)
    dated = list(observations)
    for at, each in enumerate(observations):
        if each.verdict == Verdict.MISSING and (at < first) != (each.reason == Reason.NOT_YET_INSTALLED):
            dated[at] = replace(each, reason=Reason.NOT_YET_INSTALLED if at < first else Reason.PLACE_EMPTY)
    return dated
