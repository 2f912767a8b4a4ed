"""Times the app's screens and a correction in a real browser, on a survey such as `contract.py` makes.

It works on a copy of the survey's record, so the survey gets no corrections.
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import typer
from playwright.sync_api import Page, sync_playwright

WAYSIDE = [sys.executable, "-m", "wayside"]
SCREENS = {
    "overview": ".card",
    "assets": "#title",
    "assets?show=all": "#title",
    "assets?q=2+350": "#title",
    "map": ".legend",
    "diagram": ".legend",
    "drives": "tbody",
}
ONLY_IN_THE_APP = {"clutter": "#grid li", "paperwork": "section", "export": "form"}
CORRECTIONS = 30


def read_cpu_times() -> dict[int, float]:
    """Return the CPU seconds of the browser's and the server's processes, without the server's background jobs."""
    times, own_niceness = {}, psutil.Process().nice()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.nice() <= own_niceness and "node" not in process.name():
                times[process.pid] = sum(process.cpu_times()[:2])
    return times


def until(page: Page, condition: str, task: Callable[[], object]) -> np.ndarray:
    """Return the wall and the CPU seconds until it holds, and has been painted."""
    cpu_before, start = read_cpu_times(), time.perf_counter()
    task()
    page.wait_for_function(f"() => {condition}", polling=5, timeout=60_000)
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    wall_s = time.perf_counter() - start
    return np.array([wall_s, sum(cpu_s - cpu_before.get(pid, 0) for pid, cpu_s in read_cpu_times().items())])


def screens(page: Page, address: str, shown: dict[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each in a page that is loaded anew, which is slower than going to it from another."""
    for screen, mark in shown.items():
        page.goto("about:blank")
        yield screen, until(page, f"document.querySelector('{mark}')", lambda: page.goto(f"{address}#/{screen}"))  # noqa: B023


def time_navigation(page: Page, address: str, marks: dict[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    """Time each screen as it is reached from another, in a page that is already loaded."""
    for screen, mark in marks.items():
        origin = "export" if screen == "drives" else "drives"
        until(page, f"document.querySelector('{marks[origin]}')", partial(page.goto, f"{address}#/{origin}"))
        yield screen, until(page, f"document.querySelector('{mark}')", partial(page.goto, f"{address}#/{screen}"))


def corrections(page: Page, key: str) -> list[np.ndarray]:
    def one() -> float:
        before = page.evaluate("sheet.asset.key")
        condition = (
            f"document.querySelector('#message').textContent && sheet.asset.key !== '{before}' && !turns.waiting"
        )
        return until(page, condition, lambda: page.keyboard.press(key))

    return [one() for _ in range(CORRECTIONS)]


def measure(survey: Path) -> Iterator[tuple[str, np.ndarray]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        page.set_viewport_size({"width": 1366, "height": 768})
        yield from (
            (f"`report.html#/{name}`", s) for name, s in screens(page, (survey / "report.html").as_uri(), SCREENS)
        )
        page.goto("about:blank")
        start = time.perf_counter()
        with subprocess.Popen([*WAYSIDE, "app", survey, "--no-browser"], stdout=subprocess.PIPE, text=True) as app:
            try:
                address = re.search(r"http\S+", app.stdout.readline())[0]
                until(page, "document.querySelector('.card')", lambda: page.goto(address))
                yield "From the command to the overview", np.array([time.perf_counter() - start, np.nan])
                yield from (
                    (f"The app's `#/{name}`", s) for name, s in screens(page, address, SCREENS | ONLY_IN_THE_APP)
                )
                for name, times_s in time_navigation(page, address, SCREENS | ONLY_IN_THE_APP):
                    yield f"The app's `#/{name}`, from another screen", times_s
                for name, key, shown in (("Order", "o", "faults"), ("Reject", "x", "all"), ("Confirm", "c", "ok")):
                    page.goto(f"{address}#/assets?show={shown}")
                    page.wait_for_function("() => sheet.key === wantedKey() && !turns.waiting")
                    times = corrections(page, key)
                    yield f"{name} and show the next: median", np.median(times, 0)
                    yield f"{name} and show the next: slowest", np.max(times, 0)
                page.wait_for_function("() => link.pulse.jobs.writing?.state === 'running'")
                times = corrections(page, "c")
                yield "Confirm while the tables are being written: median", np.median(times, 0)
                page.get_by_label(re.compile("Tick all")).check()
                button = page.get_by_role("button", name=re.compile(r"Confirm [\d,]+ ticked"))
                yield "Confirm all at once", until(page, "!queue.ticked.size && !turns.waiting", button.click)
                yield "Confirm one after that: median", np.median(corrections(page, "c"), 0)
            finally:
                for process in (*psutil.Process(app.pid).children(), app):
                    process.kill()


def main(survey: Path) -> None:
    from wayside.outputs.report.page_data import BOARD  # Here, since `features.py` must stay small.

    if not (survey / BOARD).exists():
        subprocess.run([*WAYSIDE, "audit", "-o", survey], check=True)
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(survey, Path(scratch) / "survey", ignore=shutil.ignore_patterns("*.csv", "*.gpkg"))
        print("| Step | Seconds | CPU seconds |\n|---|---|---|")
        for name, (wall_s, cpu_s) in measure(copy):
            print(f"| {name} | {wall_s:.2f} | {'' if np.isnan(cpu_s) else f'{cpu_s:.2f}'} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
