"""What the commands print. Names from users are printed as they are, never as markup."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import progress as bars
from rich.console import Console

from wayside.core.progress import READING, Progress

if TYPE_CHECKING:
    from wayside.jobs.audit import Audit
    from wayside.jobs.explain import Explanation

MOST_LISTED = 20
PACE_OVER_S = 300  # Reading goes in bursts, a stretch at a time.


def say(text: str, *, aside: bool = False) -> None:
    """Results go to standard output; what is said `aside`, to standard error."""
    console = Console(stderr=aside, markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(text.encode(console.encoding, "replace").decode(console.encoding))


class _Aside(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), aside=True)


@contextmanager
def saying_notes() -> Iterator[None]:
    """Set up the terminal for a command: print log records, and replace characters that its code page lacks."""
    if isinstance(sys.stdout, TextIOWrapper):  # It is None under pythonw.exe.
        sys.stdout.reconfigure(errors="replace")
    log, handler = logging.getLogger("wayside"), _Aside()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[amount]}", markup=False),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=PACE_OVER_S
    ) as display:

        def progress(task: str, done: float, total: float) -> None:
            amount = f"{done:.1f} of {total:.1f} km" if task == READING else f"{done / (total or 1):4.0%}"
            if task not in tasks:
                tasks[task] = display.add_task(task, total=total, amount=amount)
            display.update(tasks[task], completed=done, total=total, amount=amount)

        yield progress


def summarise(result: Audit) -> None:
    from wayside.core.findings import Status
    from wayside.outputs.news import register_in_words

    for run in result.passes:
        for note in run.notes:
            say(f"{run.drive}: {note}", aside=True)
    counts = Counter(asset.status for asset in result.assets)
    statuses = ", ".join(
        f"{counts[status]} {status}" for status in Status if counts[status] or status == Status.MISSING
    )
    say(f"Passes: {len(result.passes)}. Assets: {len(result.assets)} ({statuses}).")
    for asset in [asset for asset in result.assets if asset.status == Status.MISSING][:MOST_LISTED]:
        place = "" if asset.chainage_m is None else f", {asset.chainage_m:.0f} m along {asset.road}"
        say(f"  Missing: {asset.title} {asset.name} on the {asset.side}{place}")
    if result.gaps:
        say(f"Gaps in regular runs of posts: {len(result.gaps)}. They are suspicions; see the map.")
    if result.register:
        say(f"Register: {register_in_words(result.register)}.")
    if result.skipped_km:
        say(f"Skipped off the route: {result.skipped_km:.2f} km.")
    if news := result.news:
        say(f"{news.period}:{'' if news.headlines else ' none.'}")
        for what, changes in news.headlines.items():
            say(f"  {len(changes)} {what}: {some_of([change.asset.name for change in changes])}")
        say(news.defects)
    say(f"Report: {result.report}")
    for error in result.left_out:
        say(f"Left out {error}", aside=True)


def some_of(names: list[str]) -> str:
    return ", ".join(names[:MOST_LISTED]) + ", ..." * (len(names) > MOST_LISTED)


def show_drives(rows: list[dict[str, Any]]) -> None:
    width = max(len(name) for name in ("Drive", *(row["drive"] for row in rows)))
    say(f"{'Drive':{width}}  {'Recorded (UTC)':16}  Passes  {'km':>7}  Frames kept")
    for row in rows:
        recorded = f"{row['recorded']:%Y-%m-%d %H:%M}" if row["recorded"] else "no date"
        km = "no GPS" if row["km"] is None else f"{row['km']:.2f}"
        say(f"{row['drive']:{width}}  {recorded:16}  {row['passes']:6}  {km:>7}  {row['frames_kept']:11.0%}")


def show_explanation(explanation: Explanation, survey: Path) -> None:
    from wayside.core.findings import pass_name

    if asset := explanation.asset:
        along = "" if asset.chainage_m is None else f"{asset.chainage_m:.0f} m along "
        since = f" since {asset.missing_since}" if asset.missing_since else ""
        name = f"{asset.register_id} ({asset.asset_id})" if asset.register_id else asset.asset_id
        subject = f"{name}: {asset.title} on the {asset.side}, {along}{asset.road}."
        say(f"{subject} Status: {asset.status}{since}. {explanation.summary}".rstrip())
    else:
        say(f"{explanation.asset_id} is not listed. {explanation.unlisted}")
    for each in explanation.passes:
        seen = each.observation
        when = f", {seen.recorded:%Y-%m-%d %H:%M:%S} UTC" if seen.recorded else ""
        sure = f"confidence {seen.confidence}" if seen.confidence else None
        said = ", ".join(filter(None, (seen.reason, seen.condition, sure)))
        say(f"\n{pass_name(*seen.key)}{when}: {seen.verdict} ({said})")
        for line in (*each.measurements, f"Rule {each.rule}: {each.reasoning}"):
            say(f"  {line}")
        if each.corrected_to:
            say(f"  Set to {each.corrected_to} in review.")
        if shown := seen.evidence:
            say(f"  {shown.source_file}, frame {shown.frame}: {survey / (shown.picture or '')}")
    if explanation.corrections:
        say("\nIn review:")
    for correction in explanation.corrections:
        say(f"  {correction.made:%Y-%m-%d %H:%M} UTC: {correction.action} {correction.value}".rstrip())
