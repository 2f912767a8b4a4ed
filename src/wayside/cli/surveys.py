"""The rest of the week's work on a survey."""

import webbrowser
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wayside
from wayside.cli.events import Confirm
from wayside.cli.options import Since
from wayside.cli.storage import Survey, refresh_stale_outputs
from wayside.cli.terminal import say, show_explanation, some_of
from wayside.core.errors import InputError
from wayside.core.findings import Status
from wayside.core.labels import AssetType, Kind
from wayside.core.selection import Layer, Selection

SERVING = "until Ctrl+C. Each correction is saved at once."

commands = typer.Typer()
Port = Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")]
Browser = Annotated[bool, Option(help="Open the page in the browser.")]


@commands.command()
def app(
    survey: Annotated[Path | None, Argument(metavar="[SURVEY]", help="By default, the app asks for one.")] = None,
    port: Port = 0,
    browser: Browser = True,
    shortcut: Annotated[bool, Option("--shortcut", help="Only put a shortcut to the app on the desktop.")] = False,
) -> None:
    """The whole week's work in the browser: audit, review, and export. Only this machine can reach it."""
    if shortcut:
        from wayside.app.shortcut import make_shortcut

        say(f"Wrote {make_shortcut(survey)}")
        return
    from wayside.app.running import running_app
    from wayside.app.server import serve

    if running := None if port else running_app(survey):
        _announce(*running, "and was running already.", browser=browser)
    else:
        serve(
            survey,
            port,
            lambda keys: _announce(keys.address(), keys.ticket(), SERVING, browser=browser),
            is_the_app=True,
        )


@commands.command()
def review(survey: Survey, port: Port = 0, browser: Browser = True) -> None:
    """Open the app at the findings that wait to be confirmed and corrected."""
    from wayside.app.server import serve

    serve(
        survey, port, lambda keys: _announce(keys.address(), keys.ticket(), SERVING, browser=browser), is_the_app=False
    )


def _announce(address: str, ticket: str, more: str, *, browser: bool) -> None:
    say(f"wayside is at {address} {more}")
    if browser:
        webbrowser.open(ticket)


@commands.command()
def export(
    survey: Survey,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="FILE", help=".gpkg, .shp, .geojson, .csv, .xlsx, .kml, .gpx, or .html to print."
        ),
    ],
    status: Annotated[list[Status] | None, Option(help="Give it once for each.")] = None,
    kind: Annotated[list[Kind] | None, Option(help="Give it once for each.")] = None,
    types: Annotated[list[AssetType] | None, Option("--type", help="Give it once for each.")] = None,
    road: Annotated[str | None, Option(help="Only this road.")] = None,
    from_km: Annotated[float | None, Option(help="Only from this kilometre on, as 12.1.")] = None,
    to_km: Annotated[float | None, Option(help="Only up to this kilometre.")] = None,
    layer: Annotated[Layer | None, Option(help="By default, all that the format holds, or else the assets.")] = None,
    order: Annotated[bool, Option(help="Mark the exported faults as ordered.")] = False,
    overwrite: Annotated[bool, Option(help="Replace FILE if it exists.")] = False,
    since: Since = None,
    month: Annotated[str | None, Option(help="That month's indicators, as 2025-06. In .html, its report.")] = None,
    to_crs: Annotated[str | None, Option(help="The coordinate system to write in, such as EPSG:25830.")] = None,
    as_of: Annotated[
        datetime | None,
        Option(
            formats=["%Y-%m-%d"],
            metavar="DATE",
            help="Count defects and indicators up to this day. By default today, or the end of --month.",
        ),
    ] = None,
    overdue: Annotated[bool, Option("--overdue", help="Only the jobs that are past their deadline.")] = False,
) -> None:
    """Write the findings, as corrected, for a GIS, a spreadsheet, a satnav or a crew."""
    stretch, period = (road, from_km, to_km), (since.date() if since else None, month, as_of.date() if as_of else None)
    selection = Selection(tuple(status or ()), tuple(kind or ()), *stretch, layer, tuple(types or ()), *period, overdue)
    count = wayside.export(survey, output, selection, order=order, overwrite=overwrite, to_crs=to_crs)
    say(f"Wrote {output} ({selection.layer or 'assets'}: {count}).")


@commands.command()
def done(
    survey: Survey,
    crew_list: Annotated[Path, Argument(metavar="FILE", help="From --layer jobs.")],
    confirm: Confirm = False,
) -> None:
    """Read back a crew's list, in which done, date and remark are filled in."""
    names = wayside.record_done(survey, crew_list, confirm=confirm)
    say(f"Updated defects: {len(names)} ({some_of(names)})." if names else f"{crew_list} says nothing new.")


@commands.command()
def accept(
    survey: Survey,
    assets: Annotated[
        list[str] | None, Argument(metavar="ASSET_ID[=ID]...", help="Each with its id in the register, if it gets one.")
    ] = None,
    every: Annotated[bool, Option("--all", help="All that are not_in_register.")] = False,
) -> None:
    """Give assets that were found on the road a row in the register."""
    if every == bool(assets):
        raise InputError("accept", "takes either assets or --all", "Write it as: wayside accept SURVEY A00012=H-345")
    names = {name: own if mark else name for name, mark, own in (text.partition("=") for text in assets or ())}
    accepted = list(filter(None, wayside.accept(survey, names or None)))
    say(f"Accepted into the register: {len(accepted)}{f' ({some_of(accepted)})' if accepted else ''}.")


@commands.command("row")
def review_row(
    survey: Survey,
    register_id: Annotated[str, Argument(metavar="ID", help="Of a register row that has no asset.")],
    state: Annotated[str, Argument(help="present, missing or no_such_asset. unseen withdraws that day's statement.")],
    day: Annotated[str, Option("--date", metavar="DATE", help="The day on which it was so.")],
    confirm: Annotated[bool, Option("--confirm", help="Accept a date that is far from the drives.")] = False,
) -> None:
    """Say whether a register row without an asset is present, missing, or no such asset."""
    wayside.review_row(survey, register_id, state, day, confirm=confirm)
    say(f"Recorded {register_id} as {state} on {day}.")


@commands.command()
def explain(survey: Survey, asset_id: Annotated[str, Argument(metavar="ASSET_ID", help="Or its register id.")]) -> None:
    """Say, for each pass by an asset, what was measured and which rule gave the verdict."""
    refresh_stale_outputs(survey)
    show_explanation(wayside.explain(survey, asset_id), survey)
