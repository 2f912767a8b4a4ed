"""The whole audit, with staged digests in place of the slow look at the footage."""

import errno
import multiprocessing
import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from itertools import count
from threading import Event

import cv2
import numpy as np
import pytest
from staging import post

import wayside
from wayside.change.thresholds import THRESHOLDS
from wayside.inventory.opening import open_survey
from wayside.inventory.removal import remove_drive
from wayside.jobs import workers

WRITES = {"write", "replace", "unlink", "mkdir", "fsync", "execute", "executemany", "executescript", "flock"}
TABLES = ("assets.csv", "observations.csv")


@pytest.fixture
def videos(staged_drives):
    """The post is gone from the second."""
    return staged_drives([post(4, 35), post(4, 50)], [post(4, 50)])


def tables(survey):
    return [(survey / name).read_bytes() for name in TABLES]


def audit_until(videos, survey, moment, progress):
    """Killed just before or after its nth call that writes."""
    events = count()

    def watch(_, event, function):
        if event in ("c_call", "c_return") and function.__name__ in WRITES:
            progress.value = next(events)
            if progress.value == moment:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    wayside.audit(videos, survey)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_an_audit_killed_at_any_moment_goes_on_to_the_same_tables(videos, tmp_path):
    forking = multiprocessing.get_context("fork")
    progress, threads = forking.Value("i", 0, lock=False), cv2.getNumThreads()

    def run(survey, moment):
        cv2.setNumThreads(0)  # A forked process would wait for threads that it does not have.
        (process := forking.Process(target=audit_until, args=(videos, survey, moment, progress))).start()
        process.join()
        cv2.setNumThreads(threads)
        return process.exitcode

    assert [asset.status for asset in wayside.audit(videos, tmp_path / "whole").assets] == ["missing", "ok"]
    assert run(tmp_path / "counted", -1) == 0
    # Most writes fill the digests, so half of the moments are drawn from those of the two drives' transactions.
    random, total = np.random.default_rng(0), progress.value
    for moment in (*random.choice(total - 400, 10, replace=False), *total - random.choice(400, 10, replace=False)):
        survey = tmp_path / str(moment)
        assert run(survey, moment) == -signal.SIGKILL
        with open_survey(survey) as opened:
            assert len(opened.findings().assets) in (0, 2)
        wayside.audit(videos, survey)
        assert tables(survey) == tables(tmp_path / "whole")
        assert not list(survey.rglob("*.part*"))


@pytest.mark.parametrize("files_that_fit", [0, 1, 2, 5])
def test_a_full_disk_leaves_a_survey_that_goes_on(videos, tmp_path, monkeypatch, files_that_fit):
    expected = wayside.audit(videos, tmp_path / "whole")
    wayside.audit(videos[:1], tmp_path / "survey")
    written = count()

    def fsync(_):
        if next(written) >= files_that_fit:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(wayside.InputError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        wayside.audit(videos, tmp_path / "survey")
    assert wayside.audit(videos, tmp_path / "survey").observations == expected.observations


def test_a_full_database_keeps_its_last_findings(videos, tmp_path):
    before = wayside.audit(videos, tmp_path)
    with pytest.raises(wayside.InputError, match="disk is full"), open_survey(tmp_path) as survey:
        survey.database.execute("PRAGMA max_page_count = 1")
        with survey.changing():
            remove_drive(survey, 2, THRESHOLDS)
            survey.database.execute("INSERT INTO route VALUES ('', zeroblob(1e6))")
    with open_survey(tmp_path) as survey:
        assert survey.findings().observations == before.observations


def test_chapters_count_once_however_they_are_given(videos, tmp_path):
    (card := tmp_path / "100GOPRO").mkdir()
    chapters = [shutil.copy(video, card / f"GH0{n}0001.MP4") for n, video in enumerate(videos, 1)]
    for chapter in chapters:
        wayside.audit([chapter], tmp_path / "survey")
    for given in ([card], [chapters[1]], [*chapters, card]):
        assert [run.drive for run in wayside.audit(given, tmp_path / "survey").passes] == ["GH010001"]
    with closing(sqlite3.connect(tmp_path / "survey/survey.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM clips").fetchone() == (2,)


def test_one_drive_is_recorded_while_the_next_is_read(staged_drives, tmp_path, monkeypatch):
    videos, staged, recorded = staged_drives([post(4, 30)], [post(4, 30)]), workers.map_stretch, Event()

    def waiting(order, *rest):
        assert order.drive.path == videos[0] or recorded.wait(60)
        return staged(order, *rest)

    monkeypatch.setattr(workers, "map_stretch", waiting)
    result = wayside.audit(videos, tmp_path / "survey", progress=lambda task, *_: task == "Deciding" and recorded.set())
    assert [each.status for each in result.assets] == ["ok"]
