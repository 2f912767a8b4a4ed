"""Every feature's time through the command line, Python and the pages, on a small and a large input, as one table.

Each command and each line of Python runs in a process of its own, start-up included. Linux and macOS only.
"""

import os
import shutil
import subprocess
import sys
import time
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import screens
import typer

WAYSIDE = [sys.executable, "-m", "wayside"]
# In the order in which they run. The last ones are on a survey that has the register.
COMMANDS = (
    "--help",
    "track day.gpx -o track.csv",
    "track day.csv -o track.csv",
    "track day.nmea -o track.csv",
    "drives survey",
    "explain survey A00001",
    "drives survey --rename week0=first",
    "audit -o survey",
    "prune survey",
    *(f"export survey -o assets.{suffix}" for suffix in ("csv", "gpkg", "shp", "geojson", "kml", "gpx", "xlsx")),
    "audit -o registered --route route.geojson --register register.csv",
    "export registered -o jobs.html",
    "export registered -o reconciled.csv --layer register",
    "export registered -o month.html --layer indicators",
)
PYTHON = (
    "wayside.open('survey').assets",
    "wayside.open('survey').observations",
    "wayside.explain('survey', 'A00001')",
    "wayside.open('registered').register",
    "wayside.export('registered', 'more-jobs.html')",
)
PAGES = ("`report.html#/overview`", "From the command to the overview", "Confirm and show the next: median")
Cost = tuple[float, float | None]  # Seconds, and peak memory in MB.


def make_inputs(folder: Path, assets: int, hours: float) -> None:
    import made_up

    made_up.make_survey(folder / "survey", assets)
    subprocess.run([*WAYSIDE, "audit", "-o", folder / "survey"], check=True, capture_output=True)
    shutil.copytree(folder / "survey", folder / "registered")
    made_up.write_paperwork(folder, assets)
    made_up.write_logs(folder, hours)


def run(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise typer.Exit(1)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(assets: int, hours: float) -> dict[str, Cost]:
    with TemporaryDirectory() as scratch:
        # Apart, because a child's peak memory starts from its parent's.
        (
            maker := get_context("spawn").Process(target=make_inputs, args=(folder := Path(scratch), assets, hours))
        ).start()
        maker.join()
        costs = {f"`wayside {each}`": run([*WAYSIDE, *each.split()], folder) for each in COMMANDS}
        costs |= {f"`{each}`": run([sys.executable, "-c", f"import wayside; {each}"], folder) for each in PYTHON}
        return costs | {name: (seconds, None) for name, seconds in screens.measure(folder / "survey") if name in PAGES}


def main(assets: int = 25_000, hours: float = 24) -> None:
    small, large = measure(assets // 100, hours / 100), measure(assets, hours)
    print("| Feature | Small, s | Large, s | Large over small | Large, MB |\n|---|---|---|---|---|")
    for name, (seconds, peak_mb) in large.items():
        memory = f"{peak_mb:,.0f}" if peak_mb else ""
        print(f"| {name} | {small[name][0]:.2f} | {seconds:.2f} | {seconds / small[name][0]:.1f} | {memory} |")


if __name__ == "__main__":
    typer.run(main)
