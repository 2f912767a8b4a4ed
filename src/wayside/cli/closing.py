"""The command that closes a month."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import wayside
from wayside.cli.storage import Survey
from wayside.cli.terminal import progress_bars, say

commands = typer.Typer()


@commands.command()
def close(
    survey: Survey,
    month: Annotated[str, Option(metavar="YYYY-MM", help="A month that has ended.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.zip", help="The package to write.")],
    overwrite: Annotated[bool, Option(help="Replace the package if it exists.")] = False,
) -> None:
    """Freeze a month's figures for good, and write the client's package."""
    with progress_bars() as progress:
        result = wayside.close(survey, month, output, overwrite=overwrite, progress=progress)
    say(f"{month} was closed on {result.issued}." if result.was_closed else f"Closed {month}.")
    say(f"Wrote {output} (defects: {result.defect_count}, adjustments: {result.adjustment_count}).")
    say(f"SHA-256: {result.sha256}")
