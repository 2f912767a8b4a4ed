"""Takes the screenshots of the first week and the README: two weeks in the real app, on the demo's simulated road.

The app runs in a scratch folder. Its lines that name that folder are hidden, and nothing else on a screen is changed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import gpxpy
import typer
import xlsxwriter
from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

from wayside.lab.demo import LENGTH_M
from wayside.lab.simulation.film import simulate
from wayside.lab.simulation.road import Road

PICTURES = Path(__file__).parents[1] / "docs" / "first-week"
WIDTH, HEIGHT, QUALITY = 1200, 760, 78
AUDIT_MS = 600_000
HIDE = """folder => document.querySelectorAll('small').forEach(each => {
    if (each.textContent.includes(folder)) each.style.visibility = 'hidden';
})"""


def write_inputs(drives: Path, scratch: Path) -> None:
    """A card for each week, a route along the first drive, and a register of the road's posts."""
    for week in (1, 2):
        (card := scratch / f"week{week}").mkdir()
        for suffix in (".mp4", ".gpx"):
            shutil.copy(drives / f"day{week}{suffix}", card / f"may{7 * week - 2:02}{suffix}")
    points = gpxpy.parse((drives / "day1.gpx").read_text()).tracks[0].segments[0].points
    line = {"type": "LineString", "coordinates": [(each.longitude, each.latitude) for each in points]}
    feature = {"type": "Feature", "geometry": line, "properties": {"road": "N-340", "from_km": 12}}
    (scratch / "roads.geojson").write_text(json.dumps(feature))
    posts = sorted((each for each in Road(0, LENGTH_M).assets if each.kind == "post"), key=lambda each: each.along_m)
    with xlsxwriter.Workbook(scratch / "register.xlsx") as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ("Asset No.", "Type", "Road", "km", "Side"))
        for at, post in enumerate(posts, 1):
            side = "R" if post.across_m > 0 else "L"
            sheet.write_row(at, 0, (f"H-{100 + at}", "delineator", "N-340", f"12+{post.along_m:03.0f}", side))


class Tour:
    def __init__(self, page: Page, scratch: Path, output: Path) -> None:
        self.page, self.scratch, self.output = page, scratch, output

    def click(self, name: str | re.Pattern[str], role: str = "button") -> None:
        self.page.get_by_role(role, name=name, exact=isinstance(name, str)).first.click()

    def wait_for(self, text: str) -> None:
        expect(self.page.locator("body")).to_contain_text(text, timeout=AUDIT_MS)

    def choose(self, button: str, name: str) -> None:
        self.click(button)
        self.page.get_by_label("Path").fill(str(self.scratch / name))
        self.page.keyboard.press("Enter")

    def shoot(self, name: str, down_to: Locator | None = None, page: Page | None = None) -> None:
        page = page or self.page
        page.mouse.move(0, 0)
        page.wait_for_function("() => [...document.images].every(each => each.complete)")
        page.wait_for_timeout(500)
        page.evaluate(HIDE, str(self.scratch))
        assert self.scratch.name not in page.locator("body").inner_text()
        picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
        if down_to and (box := down_to.bounding_box()):
            picture = picture.crop((0, 0, picture.width, min(round(box["y"] + box["height"]) + 3, picture.height)))
        picture.save(self.output / f"{name}.jpg", quality=QUALITY, optimize=True)

    def first_week(self) -> None:
        page = self.page
        page.get_by_label("Name").fill("north")
        self.click("Start")
        self.choose("Choose a card or a folder…", "week1")
        self.wait_for("Audit 1 recording")
        self.shoot("drives", page.locator("section", has_text="Add drives"))
        self.click(re.compile("Audit 1 recording"))
        self.wait_for("The audit of week1 has finished")

        self.click("Paperwork", "link")
        self.choose("Choose the route…", "roads.geojson")
        self.click("Use this route")
        self.wait_for("The survey has N-340.")
        self.choose("Choose the register…", "register.xlsx")
        self.wait_for("rows placed")
        page.get_by_label("Register", exact=True).evaluate("each => each.scrollIntoView()")
        self.shoot("register", page.get_by_label("The first rows, as understood").locator("tr").nth(3))
        self.click("Use this register")
        self.wait_for("The survey has the register.")

        self.click("Clutter", "link")
        page.get_by_label("Type").select_option("delineator")
        page.locator(".grid-bar .primary:enabled").wait_for()
        page.locator("#grid button").first.click()
        self.shoot("review", page.locator("#grid li").last)
        self.click("Assets", "link")
        page.get_by_label(re.compile("Tick all")).check()
        self.click(re.compile(r"Confirm \d+ ticked"))
        self.wait_for("assets confirmed")

    def second_week(self) -> None:
        page = self.page
        self.click("Drives", "link")
        page.reload()  # A week has gone by.
        self.choose("Choose a card or a folder…", "week2")
        self.click(re.compile("Audit 1 recording"))
        self.wait_for("The audit of week2 has finished")
        self.click("Review", "link")
        expect(page.locator("#title")).to_contain_text("missing")
        self.shoot("missing")
        shutil.copy(self.output / "missing.jpg", self.output.parent / "app.jpg")
        self.click("It is right")
        self.wait_for(" confirmed.")

        self.click("Export", "link")
        page.get_by_label("Mark these jobs as ordered").check()
        self.click("Make it")
        with page.expect_popup() as opened:
            self.click(re.compile("Open work-list"), "link")
        opened.value.set_viewport_size({"width": 900, "height": HEIGHT})
        self.shoot("work-list", opened.value.locator("article").first, opened.value)


def main(
    output: Path = PICTURES,
    drives: Annotated[Path | None, typer.Option(help="A demo's `simulated-drives`, to spare filming them.")] = None,
) -> None:
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        scratch = Path(folder)
        write_inputs(drives or simulate(scratch / "drives", length_m=LENGTH_M, days=2)[0].parent, scratch)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context().new_page()
        page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
        page.set_default_timeout(90_000)
        home = {"XDG_CONFIG_HOME": str(scratch / "config"), "HOME": str(scratch)}
        command = [sys.executable, "-m", "wayside", "app", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | home) as app:
            try:
                page.goto(re.search(r"http\S+", app.stdout.readline())[0])
                tour = Tour(page, scratch, output)
                tour.first_week()
                tour.second_week()
            finally:
                app.terminate()


if __name__ == "__main__":
    typer.run(main)
