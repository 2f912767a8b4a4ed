"""What changed: since a date, or in the drives of the last audit."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from wayside.core.findings import FAULTS, Asset, Status
from wayside.inventory.holdings import Holding
from wayside.inventory.store import Survey

MENDED = "mended"


class Change(NamedTuple):
    asset: Asset
    day: date | None
    before: Status | None
    after: Status


def drives_since(survey: Survey, since: date | None) -> set[int]:
    if not since:
        return survey.drives.last_added()
    return {each.id for each in survey.drives.by_rank if each.day and each.day >= since}


def listed_since(survey: Survey, since: date | None) -> set[str]:
    """A candidate is listed by a later drive than the one that first sighted it."""
    drives, stored = drives_since(survey, since), survey.database.execute("SELECT asset_id, listed_by FROM assets")
    return {name for name, drive in stored if drive in drives}


def changes_of(holdings: Iterable[Holding], survey: Survey, since: date | None) -> Iterator[Change]:
    """Asset by asset. The day `since` is included."""
    days = {number: each.day for number, each in survey.drives.by_id.items()}
    drives = drives_since(survey, since)
    start = since or min(filter(None, map(days.get, drives)), default=date.max)
    for holding in holdings:
        before = None
        for (drive, _), after in holding.timeline.changes:
            if drive in drives:
                yield Change(holding.asset, days[drive], before, after)
            before = after
        if holding.retired and holding.retired >= start:
            yield Change(holding.asset, holding.retired, before, Status.RETIRED)


def headlines(changes: Iterable[Change], listed: Container[str]) -> dict[str, list[Change]]:
    """Each asset's change over the whole period, worst first, without those that were only out of view for a while."""
    net: dict[int, Change] = {}
    failed = set()
    for change in changes:
        key = id(change.asset)
        net[key] = change._replace(before=net[key].before) if key in net else change
        failed |= {key} if change.before in FAULTS else set()
    found = defaultdict(list)
    for key, change in net.items():
        if change.after in (*FAULTS, Status.REPLACED, Status.RETIRED):
            found[str(change.after)].append(change)
        elif key in failed or not change.before or change.asset.asset_id in listed:
            found[MENDED if key in failed else str(Status.NEW)].append(change)
    return {name: found[name] for name in map(str, (*FAULTS, MENDED, *Status)) if name in found}
