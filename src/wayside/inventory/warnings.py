"""What the user should know of a pass that could not be compared with the others."""

from collections import Counter
from dataclasses import replace

from wayside.change.evidence import OBSTACLES, Obstacle
from wayside.core.findings import Pass
from wayside.inventory.store import Survey

WORTH_SAYING, FEWEST = 0.2, 3  # A share of the pass's assets, and a number of them.


def with_warnings(passes: tuple[Pass, ...], survey: Survey) -> tuple[Pass, ...]:
    """Only of the passes that still have their frames: the older ones are past mending."""
    drives = {each.name: number for number, each in survey.drives.by_id.items()}
    return tuple(
        replace(run, notes=run.notes + _warning(run, drives[run.drive], survey)) if run.stretches else run
        for run in passes
    )


def _warning(run: Pass, drive: int, survey: Survey) -> tuple[str, ...]:
    rows = survey.database.execute(
        "SELECT json_extract(measured, '$.obstacle') FROM stretches"
        " CROSS JOIN evidence ON stretch = stretches.id JOIN observations USING (asset, stretch, cause)"
        " JOIN assets ON assets.id = asset WHERE drive = ? AND pass = ? AND asset_id NOT NULL",
        [drive, run.number],
    ).fetchall()
    causes = Counter(Obstacle(cause) for (cause,) in rows if cause)
    if causes.total() < max(FEWEST, WORTH_SAYING * len(rows)):
        return ()
    where = f" in pass {run.number}" if run.number > 1 else ""
    count = f"{causes.total()} of {len(rows)} assets{where} are unseen, as the pictures do not fit those of other days."
    return (f"{count} {OBSTACLES[causes.most_common(1)[0][0]]}",)
