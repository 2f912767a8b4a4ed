"""The commands for events from outside the camera."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wayside
from wayside.cli.storage import Survey
from wayside.cli.terminal import say, some_of
from wayside.core.errors import InputError

commands = typer.Typer()
Confirm = Annotated[bool, Option("--confirm", help="Accept a date that is far from the others.")]
Remark = Annotated[str, Option(metavar="TEXT", help="Any further detail.")]


@commands.command("defect")
def report_defect(
    survey: Survey,
    item_id: Annotated[str | None, Argument(metavar="ID", help="An asset's id, or the register's.")] = None,
    fault: Annotated[str | None, Option(help="missing, damaged, leaning or overgrown.")] = None,
    found: Annotated[str | None, Option(metavar="DATE", help="The reporter's date. The deadline runs from it.")] = None,
    done: Annotated[str | None, Option(metavar="DATE", help="The day of the repair, if it has been made.")] = None,
    reporter: Annotated[str, Option(metavar="NAME", help="Who reported it.")] = "",
    remark: Remark = "",
    table: Annotated[
        Path | None, Option("--list", metavar="FILE", help="A table of faults, with columns id, fault and found.")
    ] = None,
    confirm: Confirm = False,
) -> None:
    """Record a fault that the client, the police or a crew reported."""
    if table and not any((item_id, fault, found, done, reporter, remark)):
        defect_ids = wayside.report_faults(survey, table, confirm=confirm)
    elif item_id and fault and found and not table:
        defect_ids = wayside.report_fault(
            survey, item_id, fault, found, done=done, reporter=reporter, remark=remark, confirm=confirm
        )
    else:
        remedy = "Write it as: wayside defect SURVEY H-102 --fault missing --found 2025-06-02"
        raise InputError("defect", "takes either ID, --fault and --found, or only --list", remedy)
    say(f"Reported defects: {len(defect_ids)} ({some_of(defect_ids)})." if defect_ids else f"{table} lists no faults.")


@commands.command("stop-clock")
def stop_clock(
    survey: Survey,
    first_day: Annotated[str, Option("--from", metavar="DATE", help="The first day that does not count.")],
    last_day: Annotated[str, Option("--to", metavar="DATE", help="The last day that does not count.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Such as snow or road works.")],
    item_id: Annotated[str | None, Option("--id", metavar="ID", help="Only for this asset or register row.")] = None,
    road: Annotated[str | None, Option(help="Only on this road.")] = None,
    from_km: Annotated[float | None, Option(help="Only from this kilometre of --road on.")] = None,
    to_km: Annotated[float | None, Option(help="Only up to this kilometre of --road.")] = None,
    confirm: Confirm = False,
) -> None:
    """Stop the deadlines' clock for some days."""
    number = wayside.stop_clock(
        survey, first_day, last_day, reason, id=item_id, road=road, from_km=from_km, to_km=to_km, confirm=confirm
    )
    _print_events(survey, [number])


@commands.command("holidays")
def set_holidays(
    survey: Survey,
    region: Annotated[str | None, Argument(metavar="[REGION]", help="An ISO 3166 code, such as ES or ES-AN.")] = None,
    valid_from: Annotated[str | None, Option(metavar="DATE", help="The first day on which REGION applies.")] = None,
    day: Annotated[list[str] | None, Option(metavar="DATE", help="A further day off. Give it once for each.")] = None,
) -> None:
    """Set the days off for deadlines in working days."""
    _print_events(survey, wayside.set_holidays(survey, region, valid_from=valid_from, days=day or ()))


@commands.command("photo")
def add_photo(
    survey: Survey,
    item_id: Annotated[str, Argument(metavar="ID", help="The defect's id, or its asset's or register row's.")],
    file: Annotated[Path, Argument(metavar="FILE", help="The photo.")],
    taken: Annotated[str, Option(metavar="DATE", help="The day on which it was taken.")],
    remark: Remark = "",
    confirm: Confirm = False,
) -> None:
    """Attach a crew's photo to a defect. It is stored blurred, and without its metadata."""
    _print_events(survey, [wayside.add_photo(survey, item_id, file, taken, remark=remark, confirm=confirm)])


@commands.command("events")
def list_events(
    survey: Survey, withdraw: Annotated[int | None, Option(metavar="NUMBER", help="Withdraw a mistaken event.")] = None
) -> None:
    """List the reported faults, clock stops, holidays and photos."""
    if withdraw is not None:
        wayside.withdraw_event(survey, withdraw)
    _print_events(survey, None if withdraw is None else [withdraw])


def _print_events(survey: Path, numbers: list[int] | None) -> None:
    if not (events := [each for each in wayside.list_events(survey) if numbers is None or each.number in numbers]):
        say(f"{survey} has no events.")
    for event in events:
        period = " to ".join(str(day) for day in (event.day, event.last_day) if day)
        withdrawal = f"withdrawn on {event.withdrawn}" if event.withdrawn else ""
        parts = event.kind, period, event.subject, event.details, withdrawal
        say(f"Event {event.number}: {'; '.join(filter(None, parts))}")
