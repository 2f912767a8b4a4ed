"""Times the exports of a contract's year: a made-up survey with a register, and all its defects ordered."""

from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

import typer
from features import WAYSIDE, run

EXPORTS = (
    "--layer defects",
    "--layer indicators",
    "--layer changes",
    "--layer changes --since 2025-12-01",
    "--layer changes --since 2025-01-01",
    "--layer jobs",
    "--layer master",
)


def make_inputs(folder: Path, assets: int, weeks: int) -> None:
    import made_up

    from wayside import Settings
    from wayside.inventory.agency.files import read_agency_files
    from wayside.inventory.contract import Contract
    from wayside.inventory.corrections import Action, Correction
    from wayside.inventory.crew import Entry, Event
    from wayside.inventory.ledger import Ledger
    from wayside.inventory.opening import open_survey
    from wayside.inventory.outdated import mark_current

    made_up.make_survey(folder / "survey", assets, weeks, hidden_share=0.03, failing_share=0.1)
    made_up.write_paperwork(folder, assets, roads=1)
    paperwork = read_agency_files(Settings(route=folder / "route.geojson", register=folder / "register.csv"))
    with open_survey(folder / "survey") as survey, survey.changing():
        survey.agency.keep(paperwork)
        for defect in Contract(Ledger.of(survey, only_assets=True)).defects:
            name, found = defect.holding.asset.asset_id, survey.drives.by_id[defect.runs["found"][0]]
            survey.corrections.keep(Correction(name, Action.ORDER, "", (found.name, 1), datetime.now(UTC)))
            if defect.verified:
                survey.crew.keep(Entry(name, defect.since, Event.DONE, defect.verified - timedelta(2), ""))
    mark_current(folder / "survey")


def main(folder: Path, assets: int = 50_000, weeks: int = 52) -> None:
    """The survey is made in `folder`, unless it is there. That takes some minutes."""
    if not (folder / "survey").exists():
        (maker := get_context("spawn").Process(target=make_inputs, args=(folder, assets, weeks))).start()
        maker.join()
    print("| Options | Rows | Seconds | Peak memory, MB |\n|---|---|---|---|")
    for options in EXPORTS:
        seconds, peak_mb = run([*WAYSIDE, "export", "survey", "-o", "out.csv", "--overwrite", *options.split()], folder)
        rows = len((folder / "out.csv").read_bytes().splitlines()) - 1
        print(f"| `{options}` | {rows:,} | {seconds:.1f} | {peak_mb:,.0f} |")


if __name__ == "__main__":
    typer.run(main)
