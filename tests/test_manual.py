"""Runs the commands in the code blocks of the README and the first week's guide, in order, on a few seconds of footage.

Each command has a step below, which says what must come of it. One without a step fails the test.

The lines that install are not run, since CI installs in those ways itself: `make` is asked what it would do, and
the rest is checked against `pyproject.toml`. The demo films a shorter road, and servers get `--no-browser`.
"""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch
from urllib.request import ProxyHandler, build_opener

import gpxpy
import numpy as np
import pyogrio
import pytest
import xlsxwriter
from browsing import launched
from python_calamine import load_workbook
from samples import read_table, read_video, write_video
from shapely import LineString

import wayside
from wayside.jobs import workers
from wayside.lab import demo
from wayside.lab.simulation.recorders import Dashcam

ROOT = Path(__file__).parents[1]
VERSION = (ROOT / ".python-version").read_text().strip()
# The day of the tests' road, its first and last second, and the weeks added. A post has gone on the second day.
CLIPS = {"may05": (0, 1, 5, 0), "may12": (1, 1, 5, 0), "may19": (1, 2, 4, 1)}
DEMO_M = 45  # A much shorter road has no assets.


def commands_in(text):
    """Every line of every code block, fenced or indented, without its comment."""
    parts = re.split(r"^ *(?:```|~~~).*$", text, flags=re.MULTILINE)
    lines = [
        line
        for at, part in enumerate(parts)
        for line in (part.splitlines() if at % 2 else re.findall(r"^(?: {4}|\t).*", part, flags=re.MULTILINE))
    ]
    return [command for line in lines if (command := " ".join(line.partition("#")[0].split()))]


class Reader:
    """Types a page's commands one after the other."""

    def __init__(self, page, run):
        self.left, self.run = commands_in((ROOT / page).read_text(encoding="utf-8")), run

    def next(self, start):
        assert self.left and self.left[0].startswith(start), f"The step for `{start}` has met {self.left[:1]}"
        return self.left.pop(0).split()[1:]

    def types(self, start):
        """Gives what it prints. The card's folder is the test's own."""
        status, said = self.run(*(word.removeprefix("/") for word in self.next(start)), out=True)
        assert status == 0
        return said

    def serves(self, start):
        """Gives the survey that the server has open, and its first screen."""
        with launched(*self.next(start)) as address:
            assert address.startswith("http://127.0.0.1:")
            with (opener := build_opener(ProxyHandler({}))).open(address, timeout=60) as page:
                assert "<title>wayside</title>" in page.read().decode()
            with opener.open(f"{address}api/pulse", timeout=60) as answer:
                pulse = json.load(answer)
        return pulse["folder"] and Path(pulse["folder"]).name, pulse["first_screen"]

    def would_make(self):
        command = ["make", "--dry-run", "--no-print-directory", "--always-make", *self.next("make")]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def clips(road, tmp_path_factory):
    """A video and its log for each of three weeks."""
    folder, rate = tmp_path_factory.mktemp("clips"), Dashcam.frames_per_s
    for name, (day, first, last, weeks) in CLIPS.items():
        log = gpxpy.parse((video := road[0][day]).with_suffix(".gpx").read_text())
        log.adjust_time(timedelta(weeks=weeks))
        track = log.tracks[0].segments[0]
        track.points = track.points[first : last + 1]
        pictures = read_video(video)[first * rate : last * rate]
        write_video(folder / f"{name}.mp4", pictures, rate=rate, created=track.points[0].time)
        (folder / f"{name}.gpx").write_text(log.to_xml())
    return folder


@pytest.fixture(scope="module")
def cached_mapping():
    """Both pages audit the same clips, so each submap is computed once, by its cache key."""
    submaps, map_stretch = {}, workers.map_stretch

    def get_or_map(order, *arguments):
        if order.key not in submaps:
            submaps[order.key] = map_stretch(order, *arguments)
        return submaps[order.key]

    with patch.object(workers, "map_stretch", get_or_map):
        yield


def copy(clips, name, folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path in clips.glob(f"{name}.*"):
        shutil.copy(path, folder)


def write_workbook(path, rows):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)


def write_paperwork(road):
    videos, truth = road
    points = gpxpy.parse(videos[0].with_suffix(".gpx").read_text()).tracks[0].segments[0].points
    line = np.array([LineString([(each.longitude, each.latitude) for each in points]).wkb], object)
    fields = [np.array(["N-340"], object), np.array([12.0])]
    pyogrio.raw.write("roads.gpkg", line, fields, ["road", "from_km"], geometry_type="LineString", crs="EPSG:4326")
    posts = [row for row in read_table(truth / "assets.csv") if row["kind"] == "post"]
    rows = [(row["id"], "delineator", row["lat"], row["lon"]) for row in posts]
    write_workbook("register.xlsx", [("Asset No.", "Type", "Latitude", "Longitude"), *rows])


def text_of(path):
    return Path(path).read_text(encoding="utf-8")


def test_no_line_of_a_code_block_is_passed_over():
    text = "Not `this`.\n```sh\na  b  # c\n\n```\n1. Or:\n   ~~~\n   d\n   ~~~\n\n    e\n"
    assert commands_in(text) == ["a b", "d", "e"]


@pytest.mark.usefixtures("cached_mapping")
def test_the_readme(run, home, clips, monkeypatch):
    reader = Reader("README.md", run)
    assert reader.would_make().endswith(".venv/bin/wayside app\n")
    assert "-m pytest" in reader.would_make()
    subprocess.run([sys.executable, *reader.next(f"py -{VERSION} -m venv")[1:], "--without-pip"], check=True)
    assert Path(".venv/pyvenv.cfg").is_file()
    assert reader.next(r".venv\Scripts\pip") == ["install", "."]
    assert "wayside" in tomllib.loads(text_of(ROOT / "pyproject.toml"))["project"]["scripts"]
    assert reader.serves(r".venv\Scripts\wayside app") == (None, "overview")

    monkeypatch.setattr(demo, "LENGTH_M", DEMO_M)
    monkeypatch.setattr(Dashcam, "frames_per_s", 8)
    assert re.search(r"simulated assets, [1-9]\d* were found(.|\n)*Passes: 3\.", reader.types("wayside demo"))
    assert Path("demo-survey/report.html").is_file()

    copy(clips, "may05", ".")
    copy(clips, "may12", ".")
    assert re.search(r"Passes: 2\. Assets: \d+ \(1 missing", reader.types("wayside audit"))
    copy(clips, "may12", "media/card/DCIM")
    copy(clips, "may19", "media/card/DCIM")
    reader.types("wayside audit /media/card")
    assert [row["drive"] for row in wayside.open("survey").drives] == ["may05", "may12", "may19"]
    assets = read_table(Path("survey/assets.csv"))
    assert Path("survey/report.html").is_file()
    assert pyogrio.read_info("survey/assets.gpkg", layer="assets")["features"] == len(assets)
    (gone,) = (row["asset_id"] for row in assets if row["status"] == "missing")

    assert reader.serves("wayside review") == ("survey", "assets")
    explained = re.findall(r"\n(may\d\d), .*\n(?:  .*\n)+?  Rule ", reader.types("wayside explain"))
    assert explained[:2] == ["may05", "may12"]
    reader.types("wayside export")
    assert re.search(rf"1\. {gone}</h3>\s*<p><b>Replace the missing", text_of("jobs.html"))
    reader.types("wayside export")
    assert gone in text_of("may.html") and "2025-05" in text_of("may.html")
    assert reader.left == []


@pytest.mark.usefixtures("cached_mapping")
def test_the_first_week(run, home, road, clips):
    assert sys.platform != "win32", "There, the card would be a real one."
    reader, card = Reader("docs/first-week.md", run), Path("E:\\", "DCIM")
    assert reader.serves("wayside app") == (None, "overview")

    copy(clips, "may05", card)
    assert "Passes: 1." in reader.types("wayside audit E:")
    assert {row["status"] for row in wayside.open("north").assets} == {"new"}

    write_paperwork(road)
    assert re.search(r"Register: [1-9]\d* matched", reader.types("wayside audit -o"))
    assert {row["road"] for row in wayside.open("north").assets} == {"N-340"}
    assert reader.serves("wayside review") == ("north", "assets")
    reader.types("wayside export")
    assert "<p>0 jobs" in text_of("week1.html")

    copy(clips, "may12", card)
    assert re.search(r"Passes: 2\.(.|\n)*\n  1 missing: post-6\n", reader.types("wayside audit E:"))
    reader.types("wayside export")
    assert [row["state"] for row in wayside.open("north").defects] == ["ordered"]
    titles, job = load_workbook("week2.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    filled_in = dict(zip(titles, job, strict=True)) | {"done": "yes", "date": "2025-05-14"}
    write_workbook("week2.xlsx", [titles, filled_in.values()])
    assert reader.types("wayside done") == "Updated defects: 1 (post-6/2025-05-12).\n"
    assert [row["state"] for row in wayside.open("north").defects] == ["done"]
    assert reader.left == []
