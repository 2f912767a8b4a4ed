"""The `wayside` command. Each job is imported when it is run, so that help comes at once."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wayside
from wayside.cli import closing, events, storage, surveys
from wayside.cli.models import evaluate, train
from wayside.cli.options import (
    DRIVE,
    CalibrationFile,
    Classes,
    ClockOffset,
    CsvFile,
    FieldOfView,
    Folder,
    Laser,
    Logs,
    Matcher,
    Seed,
    Since,
    SurveyFolder,
    Topics,
    Weights,
)
from wayside.cli.terminal import progress_bars, say, saying_notes, summarise
from wayside.core.errors import InputError
from wayside.core.labelling import ClassPreset, Model, Overlay, SegmentMethod
from wayside.core.memory import tune_memory
from wayside.core.settings import Device, Method, Settings
from wayside.core.tables import write_csv

BAD_INPUT, DRIVES_LEFT_OUT = 2, 3
# The fields of `Settings` whose value does not show whether their option was given, by option.
FIELDS_WITH_DEFAULTS = {"spacing": "spacing_m", "corridor": "corridor_m", "laser": "laser", "teach": "teach"}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(surveys.commands)
app.add_typer(closing.commands)
app.add_typer(events.commands)
app.add_typer(storage.commands)
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")


def _show_version(asked: bool) -> None:
    if asked:
        say(version("wayside"))
        raise typer.Exit


@app.callback()
def _options(_: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False) -> None:
    """Audit roadside posts, poles and signs from ordinary drive video."""


@app.command()
def audit(
    context: typer.Context,
    output: SurveyFolder,
    drives: Annotated[
        list[Path] | None, Argument(metavar="DRIVE...", help=f"{DRIVE} None decides the survey again.")
    ] = None,
    fov: FieldOfView = None,
    spacing: Annotated[float, Option(help="Metres between the frames that are looked at.")] = Settings.spacing_m,
    corridor: Annotated[float, Option(help="Record assets up to this many metres aside.")] = Settings.corridor_m,
    gps: Logs = None,
    clock_offset: ClockOffset = None,
    weights: Weights = None,
    matcher: Matcher = None,
    laser: Laser = True,
    calibration: CalibrationFile = None,
    topic: Topics = None,
    route: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The agency's centre lines, and its kilometre marks.")
    ] = None,
    register: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The agency's assets: CSV, Excel or GIS. Give it once for each.")
    ] = None,
    crs: Annotated[
        str | None, Option(help="Their coordinate system, such as EPSG:25830, if they do not state it.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="Name one of their columns, as in km=PK.")
    ] = None,
    teach: Annotated[bool, Option(help="Learn from the assets added and rejected in review.")] = True,
    device: Annotated[
        Device, Option(help="What runs the network. `reference` is torch on the processor.")
    ] = Device.AUTO,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers read the footage.")
    ] = None,
    sections: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A table of the contract's sections, by road and kilometre.")
    ] = None,
    days_allowed: Annotated[
        list[str] | None, Option(metavar="RULE", help="For mending, as in missing=7, missing=5wd or missing:sign=2.")
    ] = None,
    off_route: Annotated[bool, Option(help="Also read what was driven off the route.")] = False,
    since: Since = None,
    valid_from: Annotated[
        str | None,
        Option(metavar="DATE", help="The first day of this call's register, sections and terms, or `start`."),
    ] = None,
    id_map: Annotated[
        Path | None, Option(metavar="FILE", help="A table of old_id and new_id, for a renumbered register.")
    ] = None,
    types: Annotated[
        list[str] | None, Option(metavar="LIST", help="The types in the contract, as in delineator,sign, or `all`.")
    ] = None,
    contract_start: Annotated[str | None, Option(metavar="DATE", help="Nothing is late before this day.")] = None,
    contractor: Annotated[str | None, Option(metavar="NAME", help="For the monthly report.")] = None,
    client: Annotated[str | None, Option(metavar="NAME", help="For the monthly report.")] = None,
    contract: Annotated[str | None, Option(metavar="NAME", help="The contract's name or number.")] = None,
    target: Annotated[float | None, Option(metavar="PERCENT", help="The share that must be in place.")] = None,
    confirm: Annotated[bool, Option("--confirm", help="Accept a date or an id map that was queried.")] = False,
) -> None:
    """Map the assets along a road and judge each in every drive. A later call adds drives to the same survey."""
    settings = Settings(
        fov,
        spacing,
        corridor,
        clock_offset,
        weights,
        matcher,
        laser,
        calibration,
        tuple(topic or ()),
        tuple(gps or ()),
        tuple(route or ()),
        tuple(register or ()),
        crs,
        tuple(column or ()),
        teach,
        device,
        cluster,
        tuple(sections or ()),
        tuple(days_allowed or ()),
        off_route,
        valid_from=valid_from,
        id_map=id_map,
        types=tuple(types or ()),
        contract_start=contract_start,
        contractor=contractor,
        client=client,
        contract=contract,
        target_percent=target,
        confirm=confirm,
        explicit=frozenset(
            name
            for option, name in FIELDS_WITH_DEFAULTS.items()
            if (source := context.get_parameter_source(option)) and source.name != "DEFAULT"
        ),
    )
    with progress_bars() as progress:
        result = wayside.audit(
            drives or (),
            output,
            settings=settings,
            progress=progress,
            observations=False,
            since=since.date() if since else None,
        )
    summarise(result)
    if result.left_out:
        raise typer.Exit(DRIVES_LEFT_OUT)


@app.command()
def demo(output: SurveyFolder = Path("demo-survey")) -> None:
    """Film a simulated road on three days, and audit it like any other footage."""
    from wayside.lab.demo import run_demo

    with progress_bars() as progress:
        result, score = run_demo(output, progress)
    say(
        f"Of the {score.staged} simulated assets, {len(score.errors_m)} were found; {score.extra} others were reported."
    )
    for verdict in ("missing", "hidden"):
        say("Of {2} true '{0}' verdicts, {1} were given.".format(verdict, *score.of(verdict)))
    summarise(result)


@app.command()
def track(
    drive: Annotated[Path, Argument(help=f"{DRIVE} Or a GPS log.")],
    output: CsvFile,
    gps: Logs = None,
    clock_offset: ClockOffset = None,
    topic: Topics = None,
) -> None:
    """Write the GPS fixes that wayside trusts."""
    from wayside.inputs.opening import open_track

    _require_csv(output)
    fixes, notes = open_track(
        drive, Settings(clock_offset_s=clock_offset, gps=tuple(gps or ()), topics=tuple(topic or ()))
    )
    write_csv(output, ("time_s", "lat", "lon"), fixes.rows())
    for note in notes:
        say(note, aside=True)
    say(f"Wrote {len(fixes.time_s)} fixes to {output}")


@app.command()
def align(
    reference: Annotated[Path, Argument(help=DRIVE)],
    other: Annotated[Path, Argument(help="Another drive of the same road, in the same direction.")],
    output: CsvFile,
    method: Method = Method.GEOMETRIC,
    matcher: Matcher = None,
    fov: FieldOfView = None,
    gps: Logs = None,
    clock_offset: ClockOffset = None,
    weights: Weights = None,
    topic: Topics = None,
) -> None:
    """For each frame of OTHER, find the frame of REFERENCE that was taken at the same place."""
    _require_csv(output)
    settings = Settings(
        field_of_view_deg=fov,
        clock_offset_s=clock_offset,
        weights=weights,
        matcher=matcher,
        gps=tuple(gps or ()),
        topics=tuple(topic or ()),
    )
    with progress_bars() as progress:
        matches = wayside.align(reference, other, method=method, settings=settings, progress=progress)
    rows = [(match.frame, match.reference_frame, match.score) for match in matches]
    write_csv(output, ("frame", "reference_frame", "score"), rows)
    say(f"Matched {sum(match.reference_frame is not None for match in matches)} of {len(matches)} frames: {output}")


@app.command()
def segment(
    drive: Annotated[Path, Argument(help=DRIVE)],
    output: Folder,
    method: SegmentMethod = SegmentMethod.FUSED,
    preset: Classes = ClassPreset.WAYSIDE,
    overlay: Annotated[Overlay | None, Option(help="Also paint the labels over the pictures.")] = None,
    parameters: Annotated[Path | None, Option(help="Learned parameters: read if the file exists, then saved.")] = None,
    window: Annotated[int, Option(help="How many of the last frames are learned from.")] = Model.window,
    learn_every: Annotated[int, Option(help="Learn after every so many frames; 0 for never.")] = Model.learn_every,
    laser: Laser = True,
    calibration: CalibrationFile = None,
    topic: Topics = None,
    weights: Weights = None,
    blurred: Annotated[bool, Option(help="Also write each frame with its people and vehicles blurred.")] = False,
) -> None:
    """Write a picture of class ids for every frame, a table of the signs, and a class id for every laser point."""
    model = Model(method, preset, window, learn_every)
    settings = Settings(weights=weights, laser=laser, calibration=calibration, topics=tuple(topic or ()))
    with progress_bars() as progress:
        written = wayside.segment(
            drive,
            output,
            model=model,
            overlay=overlay,
            parameters=parameters,
            blurred=blurred,
            settings=settings,
            progress=progress,
        )
    say(f"Wrote {len(written)} pictures of labels to {output / 'labels'}")


@app.command()
def simulate(
    output: Folder,
    seed: Seed = 0,
    length: Annotated[float, Option(min=60, max=50_000, help="The road's length in metres.")] = 200,
    days: Annotated[int, Option(min=1, max=52, help="How many drives.")] = 3,
    laser: Annotated[bool, Option(help="Write KITTI raw folders with scans, in place of MP4 and GPX files.")] = False,
    out_and_back: Annotated[bool, Option(help="Turn round at the end and drive back.")] = False,
    hard: Annotated[bool, Option(help="Add hills, bad light, other lenses and mounts, traffic and damage.")] = False,
    mirror: Annotated[bool, Option(help="Swap the road's sides, and so the side that traffic keeps to.")] = False,
) -> None:
    """Film a seeded test road, with its truth in DIR/truth."""
    from wayside.lab.simulation import film

    with progress_bars() as progress:
        drives = film.simulate(
            output,
            seed=seed,
            length_m=length,
            days=days,
            laser=laser,
            out_and_back=out_and_back,
            hard=hard,
            mirror=mirror,
            progress=progress,
        )
    say(f"Wrote {len(drives)} drives to {output}")


def _require_csv(output: Path) -> None:
    """A slip of the hand must not overwrite a video or a log."""
    if output.suffix.lower() != ".csv":
        raise InputError(output, "is not the name of a CSV file", "End it in .csv.")
    if output.is_file():
        from wayside.inputs.gps.logs import is_a_loggers

        if is_a_loggers(output):
            raise InputError(output, "is a GPS log, and would be overwritten", "Choose another name.")


def main() -> None:
    tune_memory()
    try:
        with saying_notes():
            app(prog_name="wayside")
    except InputError as error:
        for message in (str(error), *getattr(error, "__notes__", ())):
            say(message, aside=True)
        raise SystemExit(BAD_INPUT) from None
