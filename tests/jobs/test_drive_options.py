"""Each drive keeps the options that it was read with."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from bags import Bag
from samples import NOON, gpx_text, greys, write_video
from staging import post, staged_road

import wayside
from wayside import Settings
from wayside.inventory.drive_options import OPTION_NAMES, decode_options, encode_options
from wayside.jobs import readings, workers


@pytest.fixture
def orders(staged_drives, monkeypatch):
    """The mapping tasks that have been run."""
    recorded, digest = [], staged_road(post(4, 35))
    monkeypatch.setattr(
        workers, "map_stretch", lambda order, *_: recorded.append(order) or replace(digest, key=order.key)
    )
    return recorded


@pytest.fixture
def card(tmp_path):
    (directory := tmp_path / "card").mkdir()
    add_clip(directory, week=0)
    return directory


def add_clip(card, week):
    start = NOON + timedelta(weeks=week)
    write_video(card / f"week{week}.mp4", greys(50 + week), created=start)
    (card / f"log{week}.gpx").write_text(gpx_text(range(60), start=start - timedelta(seconds=10)))


def list_start_times(survey):
    return [row["recorded"] for row in wayside.open(survey).drives]


def test_a_card_given_again_without_options_has_only_its_new_clip_read(card, orders, run, monkeypatch):
    assert run("audit", card, "-o", "survey", "--clock-offset", 20, "--spacing", 3, "--fov", 90)[0] == 0
    (first_start,) = list_start_times("survey")
    add_clip(card, week=1)
    orders.clear()
    monkeypatch.setattr(readings, "METHOD_VERSION", 0)
    assert run("audit", card, "-o", "survey")[0] == 0
    assert [(each.drive.name, each.settings.clock_offset_s, each.settings.spacing_m) for each in orders] == [
        ("week1", None, 4)
    ]
    assert list_start_times("survey")[0] == first_start


def test_a_given_option_replaces_only_itself_even_at_its_default(card, orders, run):
    run("audit", card, "-o", "survey", "--clock-offset", 20, "--spacing", 3, "--corridor", 10)
    run("audit", card, "-o", "survey", "--fov", 90)
    run("audit", card, "-o", "survey", "--spacing", 4)
    wayside.audit([card], "survey", settings=Settings(corridor_m=15))
    wayside.audit([card], "survey", settings=Settings())
    options = [[getattr(each.settings, name) for name in OPTION_NAMES[:4]] for each in orders]
    assert options == [[None, 3, 10, 20], [90, 3, 10, 20], [90, 4, 10, 20], [90, 4, 15, 20]]
    assert len(list_start_times("survey")) == 1


def test_every_option_is_stored_with_absolute_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = Settings(
        90, 3, 10, 20, "w.safetensors", None, False, "c.txt", ("/a",), ("a.gpx",), teach=False, off_route=True
    )
    assert all(getattr(given, name) != getattr(Settings(), name) for name in OPTION_NAMES)
    paths = {"weights": tmp_path / "w.safetensors", "calibration": tmp_path / "c.txt", "gps": tmp_path / "a.gpx"}
    assert decode_options(encode_options(given), Settings()) == replace(given, **paths)


def test_a_drive_whose_named_log_is_gone_stays_as_it_is(card, orders, run, tmp_path):
    log = shutil.move(card / "log0.gpx", tmp_path / "phone.gpx")
    run("audit", card, "-o", "survey", "--gps", log, "--clock-offset", 20)
    log = log.rename(tmp_path / "moved.gpx")
    assert run("audit", card, "-o", "survey", "--gps", log)[0] == 0
    log.unlink()
    assert run("audit", card, "-o", "survey")[0] == 0
    status, message = run("audit", card, "-o", "survey", "--fov", 90)
    assert status == 2 and "moved.gpx" in message and len(orders) == 1


def test_a_drive_from_before_format_6_does_not_lose_its_clock_offset(card, orders, run):
    run("audit", card, "-o", "survey", "--clock-offset", 20)
    with closing(sqlite3.connect("survey/survey.sqlite")) as database, database:
        database.execute("UPDATE drives SET options = NULL")
    assert run("audit", card, "-o", "survey")[0] == 0
    status, message = run("audit", card, "-o", "survey", "--fov", 90)
    assert status == 2 and "--clock-offset" in message and len(orders) == 1
    assert run("audit", card, "-o", "survey", "--fov", 90, "--clock-offset", 20)[0] == 0 and len(orders) == 2


def test_a_drive_is_read_again_with_its_options_when_its_log_turns_up(card, orders, tmp_path):
    log = shutil.move(card / "log0.gpx", tmp_path)
    wayside.audit([card], tmp_path / "survey", settings=Settings(spacing_m=3, clock_offset_s=20))
    shutil.move(log, card)
    wayside.audit([card], tmp_path / "survey")
    assert [(bool(each.drive.track), each.settings.spacing_m) for each in orders] == [(False, 3), (True, 3)]


def test_a_recording_that_gains_a_chapter_keeps_its_options(orders, tmp_path):
    (card := tmp_path / "100GOPRO").mkdir()
    for chapter, settings in ((1, Settings(spacing_m=3)), (2, Settings())):
        write_video(card / f"GH0{chapter}0001.MP4", greys(5 + chapter), created=NOON)
        wayside.audit([card], tmp_path / "survey", settings=settings)
    assert [(len(each.drive.footage.files), each.settings.spacing_m) for each in orders] == [(1, 3), (2, 3)]


def test_a_bag_keeps_the_options_that_it_is_opened_with(orders, tmp_path):
    with Bag(path := tmp_path / "drive.bag", "bag") as bag:
        for index, picture in enumerate(greys(6)):
            bag.image(index / 10, picture, "/front")
            bag.image(index / 10, picture, "/rear")
    wayside.audit([path], tmp_path / "survey", settings=Settings(topics=("/rear",), laser=False))
    assert wayside.audit([path], tmp_path / "survey").left_out == () and len(orders) == 1
    wayside.audit([path], tmp_path / "survey", settings=Settings(spacing_m=3))
    assert [(each.settings.topics, each.settings.laser) for each in orders] == [(("/rear",), False)] * 2
