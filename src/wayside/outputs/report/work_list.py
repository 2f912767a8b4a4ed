"""A crew's jobs on paper, in the order in which it will drive by them."""

import base64
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from natsort import natsorted

from wayside.core.findings import Observation, Status, pass_name
from wayside.core.selection import Selection
from wayside.inventory.contract import Contract
from wayside.outputs.jobs import Task
from wayside.outputs.report.templates import write_page

ACTIONS = {
    Status.MISSING: "Replace",
    Status.DAMAGED: "Replace",
    Status.LEANING: "Straighten",
    Status.OVERGROWN: "Cut back",
}


def write_work_list(contract: Contract, tasks: Sequence[Task], selection: Selection, path: Path) -> None:
    """One file, with its pictures inside: the last sound sighting, and the fault as it was last seen."""
    survey = contract.survey

    def shown(seen: Observation) -> dict[str, Any]:
        file = survey.folder / (seen.picture or "")
        picture = base64.b64encode(file.read_bytes()).decode() if file.is_file() else None
        when = survey.drives.days[seen.drive] or pass_name(*seen.key)
        return {"picture": picture, "state": seen.condition or seen.verdict, "when": when}

    def job(task: Task) -> dict[str, Any]:
        line = task.holding.timeline
        runs = dict.fromkeys((line.last_sound, line.last_shown))
        observations = (contract.seen_in(task.holding, run) for run in runs)
        pictures = [shown(seen) for seen in observations if seen and seen.evidence]
        return {"asset": task.holding.asset, "text": task.text, "defect": task.defect, "pictures": pictures}

    legs = groupby(tasks, lambda task: (task.holding.asset.road, task.holding.asset.side))
    actions, totals = _count_actions(tasks)
    write_page(
        path, "work_list.html", name=contract.ledger.name, count=len(tasks), filters=_describe_filters(selection),
        actions=actions, totals=totals, issued=contract.book.as_of,
        surveyed=max(filter(None, survey.drives.days.values()), default=None),
        legs=[(*leg, list(map(job, own))) for leg, own in legs],
    )  # fmt: skip


def _count_actions(tasks: Sequence[Task]) -> tuple[list[str], list[tuple[str, Counter[str]]]]:
    """Return the actions that occur in `tasks`, and the count of each for every item name."""
    counts = defaultdict[str, Counter[str]](Counter)
    for task in tasks:
        counts[task.item_name][ACTIONS.get(task.status, "Check")] += 1
    all_actions = dict.fromkeys((*ACTIONS.values(), "Check"))
    actions = [action for action in all_actions if any(action in item_counts for item_counts in counts.values())]
    return actions, [(name, counts[name]) for name in natsorted(counts)]


def _describe_filters(selection: Selection) -> list[str]:
    bounds = sorted(km for km in (selection.from_km, selection.to_km) if km is not None)
    prefix = "from " if selection.to_km is None else "up to " if selection.from_km is None else ""
    filters = [
        selection.overdue and "overdue only",
        selection.road and f"road {selection.road}",
        bounds and f"{prefix}km " + " to ".join(f"{km:.3f}" for km in bounds),
        *(" or ".join(names).replace("_", " ") for names in (selection.statuses, selection.kinds, selection.types)),
    ]
    return [text for text in filters if isinstance(text, str) and text]
