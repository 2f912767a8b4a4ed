"""The commands that manage what a survey stores."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wayside
from wayside.cli.terminal import progress_bars, say, show_drives, some_of
from wayside.core.errors import InputError

commands = typer.Typer()
Survey = Annotated[Path, Argument(metavar="SURVEY", help="The survey's folder.")]


def refresh_stale_outputs(survey: Path) -> None:
    from wayside.outputs.writing import catch_up

    catch_up(survey)


@commands.command()
def drives(
    survey: Survey,
    remove: Annotated[
        list[str] | None, Option(metavar="NAME", help="Take a drive out, with the assets that only it saw.")
    ] = None,
    rename: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Give a drive another name.")] = None,
    dry_run: Annotated[bool, Option(help="Only say what --remove would delete.")] = False,
) -> None:
    """List the survey's drives, or change them."""
    if not dry_run:
        refresh_stale_outputs(survey)
    if remove or rename:
        known = _list_drive_names(survey)
        names = dict(_old_and_new(text, known) for text in rename or ())
        if dry_run:
            for line in wayside.preview_removal(survey, remove or (), rename=names).describe():
                say(line)
            say("Nothing was changed.")
            return
        try:
            with progress_bars() as progress:
                left = wayside.change_drives(survey, remove=remove or (), rename=names, progress=progress)
        except KeyboardInterrupt:
            if _list_drive_names(survey) == known:
                say("Interrupted. The drives are unchanged.", aside=True)
                raise
            say("The drives are changed. The next command writes the tables and the report.", aside=True)
        else:
            if remove:
                asset_ids = f" ({some_of(left)})" if left else ""
                say(f"Removed {', '.join(remove)}. Assets that left: {len(left)}{asset_ids}.")
    show_drives(wayside.open(survey).drives)


def _list_drive_names(survey: Path) -> list[str]:
    return [row["drive"] for row in wayside.open(survey).drives]


def _old_and_new(text: str, known: list[str]) -> tuple[str, str]:
    """A name may hold an `=` itself."""
    old = max((name for name in known if text.startswith(f"{name}=")), key=len, default=text.partition("=")[0])
    if old == text:
        raise InputError(f"--rename {text}", "gives no new name", "Write it as OLD=NEW.")
    return old, text[len(old) + 1 :]


@commands.command()
def prune(
    survey: Survey,
    keep: Annotated[int, Option(min=1, help="How many of the latest drives of each road keep their frames.")] = 3,
    dry_run: Annotated[bool, Option(help="Only say how much would be freed.")] = False,
) -> None:
    """Free more digests than an audit does by itself. Every verdict, correction and evidence picture stays."""
    with progress_bars() as progress:
        pruned = wayside.prune(survey, keep=keep, dry_run=dry_run, progress=progress)
    say(f"{'Would free' if dry_run else 'Freed'} {pruned.freed_bytes / 1e6:,.0f} MB in {pruned.stretches} stretches.")


@commands.command()
def check(survey: Survey) -> None:
    """Verify the database and the files that it refers to. The exit status is 2 if anything is damaged."""
    with progress_bars() as progress:
        problems = wayside.check(survey, progress=progress)
    for problem in problems:
        say(str(problem), aside=True)
    if problems:
        raise InputError(survey, f"has missing or damaged files: {len(problems)}", "Each is named above.")
    say(f"{survey} is sound.")


@commands.command()
def backup(
    survey: Survey,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.zip", help="The archive to write.")],
    overwrite: Annotated[bool, Option(help="Replace the archive if it exists.")] = False,
) -> None:
    """Write a consistent copy that, unpacked, is a working survey."""
    with progress_bars() as progress:
        file_count = wayside.backup(survey, output, overwrite=overwrite, progress=progress)
    say(f"Wrote {file_count} files, {output.stat().st_size / 1e6:,.0f} MB, to {output}")
