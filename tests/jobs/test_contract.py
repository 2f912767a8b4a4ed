"""Eight weeks of a contract on a staged road, from the audits to the client's figures."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import time_machine
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from samples import CAMERA, read_table, write_video
from staged_contracts import ORIGIN
from staging import Thing, post, replace_mapping, staged

import wayside
from wayside import Label, Layer, Selection, Settings
from wayside.core.geodesy import to_lat_lon
from wayside.core.tables import write_csv

ALLOWED, BOUNDARY_M, UNDRIVEN_M = timedelta(10), 62, 300
DAYS = [date(2025, 5, 5) + timedelta(weeks=week) for week in range(8)]
# By the register's ids, which count along each side.
GONE = {"R1": (1, 5, 6), "R2": (1, 2, 3, 4), "R3": range(2, 8), "L1": range(0, 2)}
HIDDEN, HIDDEN_IN = "L3", 3
REPORTED = {"R1": (date(2025, 5, 15), date(2025, 6, 11), date(2025, 6, 20)), "R2": (date(2025, 6, 4),)}
FOOTAGE_KEPT, KEYFRAME_COUNT = 4, 30
POSTS = {
    f"{side}{number}": post(east_m, 25 * number + 5) for side, east_m in (("R", 3), ("L", -6)) for number in (1, 2, 3)
}
LORRY = Thing(Label.VEHICLE, -4.6, 79, 0, 3.6, 3.6)  # Parked in front of `HIDDEN`.


def stage_drives(directory):
    """Return a video for each week, and the digest of each video by its name."""
    mask = cv2.imencode(".png", np.zeros((CAMERA.height // 2, CAMERA.width // 2), np.uint8))[1].tobytes()
    videos, digests = [], {}
    for week, day in enumerate(DAYS):
        things = [thing for name, thing in POSTS.items() if week not in GONE.get(name, ())]
        digest = staged([*things, *[LORRY] * (week == HIDDEN_IN)], landmarks=[(0, 90, 0)], keyframes=KEYFRAME_COUNT)
        images, name = [np.full((720, 1280, 3), 120 + week, np.uint8)] * KEYFRAME_COUNT, f"day{week + 1}.mp4"
        videos.append(write_video(directory / name, images, created=datetime.combine(day, time(12))))
        keyframes = [
            replace(view, source_file=name, source_size=(1280, 720), packed_private=mask) for view in digest.keyframes
        ]
        digests[name] = replace(digest, keyframes=keyframes)
    return videos, digests


def get_true_verdict(name, week):
    if week in GONE.get(name, ()):
        return "missing"
    return "hidden" if (name, week) == (HIDDEN, HIDDEN_IN) else "present"


def write_paperwork(folder):
    line = to_lat_lon(np.array([(0, 0), (0, 400)]), ORIGIN)[:, ::-1].tolist()
    feature = {
        "type": "Feature",
        "geometry": {"type": "LineString", "coordinates": line},
        "properties": {"road": "N-1"},
    }
    (folder / "route.geojson").write_text(json.dumps(feature))
    stations = {name: (thing.north, thing.east) for name, thing in POSTS.items()} | {"R99": (UNDRIVEN_M, 3)}
    positions = np.fliplr([*stations.values()]) + np.random.default_rng(0).normal(0, 0.5, (len(stations), 2))
    rows = [
        (name, "delineator", *lat_lon) for name, lat_lon in zip(stations, to_lat_lon(positions, ORIGIN), strict=True)
    ]
    write_csv(folder / "register.csv", ("id", "type", "lat", "lon"), rows)
    sections = [("North", "N-1", BOUNDARY_M / 1000, 1), ("South", "N-1", 0, BOUNDARY_M / 1000)]
    write_csv(folder / "sections.csv", ("section", "road", "from_km", "to_km"), sections)
    files = {name: next(folder.glob(f"{name}.*")) for name in ("route", "register", "sections")}
    settings = Settings(**files, days_allowed=("30", f"missing:delineator={ALLOWED.days}"))
    return settings, {name: "North" if along > BOUNDARY_M else "South" for name, (along, _) in stations.items()}


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """Each Monday is driven and its card wiped, on Tuesday the jobs are ordered, and on Sunday the list comes back."""
    folder = tmp_path_factory.mktemp("contract")
    videos, digests = stage_drives(folder)
    truth = {name: [get_true_verdict(name, week) for week in range(len(DAYS))] for name in POSTS}
    (settings, sections), survey, news = write_paperwork(folder), folder / "survey", []
    for week, (day, video) in enumerate(zip(DAYS, videos, strict=True)):
        with time_machine.travel(datetime.combine(day, time(18))), pytest.MonkeyPatch.context() as patch:
            replace_mapping(patch, lambda drive: digests[drive.path.name])
            news.append(wayside.audit([video], survey, settings=None if week else settings).news)
        week == FOOTAGE_KEPT or video.unlink()
        with time_machine.travel(day + timedelta(1)):
            wayside.export(survey, jobs := folder / f"jobs{week}.csv", Selection(layer=Layer.JOBS), order=True)
        for row in (rows := read_table(jobs)):
            for done in (done for done in REPORTED.get(row["register_id"], ()) if 0 < (done - day).days < 7):
                row |= {"done": "x", "date": f"{done:%d.%m.%Y}"}
        write_csv(jobs, rows[0], (row.values() for row in rows))
        wayside.record_done(survey, jobs)
    return SimpleNamespace(survey=survey, truth=truth, sections=sections, news=news)


def settled(verdicts):
    return [(day, each) for day, each in zip(DAYS, verdicts, strict=True) if each in ("present", "missing")]


def true_defects(truth):
    """By the rules of docs/contract.md."""
    for name, verdicts in truth.items():
        runs = [(verdict, [day for day, _ in own]) for verdict, own in groupby(settled(verdicts), lambda each: each[1])]
        for at, (_, days) in ((at, run) for at, run in enumerate(runs) if run[0] == "missing"):
            found, verified = days[0], runs[at + 1][1][0] if runs[at + 1 :] else None
            done = next((day for day in REPORTED.get(name, ()) if days[-1] < day < (verified or date.max)), None)
            yield name, found, found + ALLOWED, found + timedelta(1), done, verified, done or verified or DAYS[-1]


def test_the_defects_are_those_of_the_truth(month):
    columns = ("register_id", "found", "due", "ordered", "done", "verified", "days_open")
    defects = sorted(wayside.open(month.survey, as_of=DAYS[-1]).defects, key=lambda row: row["defect_id"])
    expected = sorted((*each[:-1], (each[-1] - each[1]).days) for each in true_defects(month.truth))
    assert [tuple(row[name] for name in columns) for row in defects] == expected
    assert [(row["defect_id"], row["state"], row["days_late"], row["reopened"]) for row in defects] == [
        ("L1/2025-05-05", "verified", 4, None),
        ("R1/2025-05-12", "verified", 0, None),
        ("R1/2025-06-09", "verified", 1, date(2025, 6, 16)),
        ("R2/2025-05-12", "verified", 13, None),
        ("R3/2025-05-19", "ordered", 25, None),
    ]


def test_the_indicators_are_those_of_the_truth(month):
    assert month.truth[HIDDEN][HIDDEN_IN] == "hidden" and DAYS[HIDDEN_IN + 1].month > DAYS[HIDDEN_IN].month
    counts = defaultdict(Counter)
    for name, section in month.sections.items():
        last = {day.month: each for day, each in settled(month.truth.get(name, [None] * len(DAYS)))}
        for number in (5, 6):
            counts[section, number][last.get(number)] += 1
    for name, _, due, *_, until in true_defects(month.truth):
        for number in {(due + timedelta(late + 1)).month for late in range((until - due).days)}:
            counts[month.sections[name], number]["overdue"] += 1
    expected = [
        (section, f"2025-0{number}", "delineator", seen + own[None], own["present"], own[None], share, own["overdue"])
        for section in ("South", "North")
        for number in (5, 6)
        for own in [counts[section, number]]
        for seen in [own["present"] + own["missing"]]
        for share in [round(own["present"] / seen, 4)]
    ]
    assert [tuple(row.values())[:8] for row in wayside.open(month.survey, as_of=DAYS[-1]).indicators] == expected


def test_the_changes_are_those_of_the_truth(month):
    expected, since = [], DAYS[1]
    for name, verdicts in month.truth.items():
        before = None
        for week, verdict in enumerate(verdicts):
            sound = "ok" if "present" in verdicts[:week] else "new"
            after = {"present": sound, "missing": "missing"}.get(
                verdict, before if before == "missing" else "unconfirmed"
            )
            expected += [(name, DAYS[week], before, after)] * (after != before and DAYS[week] >= since)
            before = after
    changes = [row for row in wayside.open(month.survey).changes(since) if row["register_id"] in month.truth]
    assert sorted((row["register_id"], row["date"], row["before"], row["after"]) for row in changes) == sorted(expected)
    told = [
        {what: sorted(change.asset.name for change in own) for what, own in each.headlines.items() if what != "new"}
        for each in month.news
    ]
    assert told[:3] == [{"missing": ["L1"]}, {"missing": ["R1", "R2"]}, {"missing": ["R3"], "mended": ["L1", "R1"]}]
    assert month.news[6].defects == "Open defects: 2 (1 overdue, 1 reopened)."


def test_each_defect_has_stamped_frames_at_source_size_when_footage_and_digests_are_gone(month):
    wayside.prune(month.survey, keep=1)
    rows = {row["defect_id"]: row for row in wayside.open(month.survey).defects}
    taken = {}
    for name, row in rows.items():
        for file in filter(
            Path.exists, (month.survey / row["proof"] / f"{role}.jpg" for role in ("before", "found", "after"))
        ):
            with Image.open(file) as picture, Image.open(file.with_stem(f"{file.stem}-close")) as close:
                exif = picture.getexif()
                assert picture.width == 1280 and picture.height > 720 and close.getexif() == exif
                when, lat = exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal], exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude]
            taken[name, file.stem] = week = DAYS.index(date.fromisoformat(when[:10].replace(":", "-")))
            assert all(each in exif[Base.ImageDescription] for each in (name, "N-1", "km 0.", f"day{week + 1}.mp4"))
            assert np.array(lat, float) @ (1, 1 / 60, 1 / 3600) == pytest.approx(row["lat"], abs=1e-4)
    assert {role: week for (name, role), week in taken.items() if name == "R1/2025-06-09"} == {
        "before": 4,
        "found": 5,
        "after": 7,
    }
    assert (taken["R3/2025-05-19", "before"], taken["L1/2025-05-05", "found"]) == (0, 0)
    assert (month.survey / rows["R3/2025-05-19"]["proof"] / "last-seen.jpg").is_file()


def test_the_monthly_report_is_as_of_its_month(month, tmp_path, page):
    assert wayside.export(month.survey, tmp_path / "may.html", Selection(road="n1", to_km=5, month="2025-05")) == 2
    page.goto((tmp_path / "may.html").as_uri())
    text = page.inner_text("body")
    assert "Only n1, to km 5." in text
    assert "Defects found: 4. Mended: 2, of which 1 late. Still open: 2." in text
    assert "R2/2025-05-12" in page.inner_text("#open") and "R1/" not in page.inner_text("#open")
    assert "R1/2025-05-12" in page.inner_text("#mended") and page.locator("circle").count() == 1
