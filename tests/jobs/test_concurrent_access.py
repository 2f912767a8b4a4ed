"""A writer beside a long reader, such as an export."""

import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

import pytest
from staging import post

import wayside
from wayside.inventory import opening, transactions
from wayside.inventory.opening import open_survey, read_survey
from wayside.jobs import drives

TIMEOUT_S = 30


@pytest.fixture
def survey(staged_drives, tmp_path):
    wayside.audit(staged_drives([post(4, 35)]), tmp_path / "survey")
    return tmp_path / "survey"


@pytest.fixture
def is_waiting(monkeypatch):
    """An event that is set once a writer polls for a lock. Readers time out after one second."""
    event, sleep = Event(), time.sleep
    monkeypatch.setattr(transactions.time, "sleep", lambda seconds: (event.set(), sleep(seconds)))
    monkeypatch.setattr(opening, "BUSY_TIMEOUT_S", 1)
    return event


@contextmanager
def read_with_sqlite(survey):
    with closing(sqlite3.connect(survey / "survey.sqlite")) as database:
        database.executescript("BEGIN; SELECT * FROM drives;")
        yield


def list_drive_names(survey):
    return [row["drive"] for row in wayside.open(survey).drives]


@pytest.mark.parametrize("open_reader", [read_survey, read_with_sqlite])
def test_reading_continues_while_a_rename_waits_for_a_reader(survey, is_waiting, open_reader):
    with ThreadPoolExecutor(1) as executor:
        with open_reader(survey):
            future = executor.submit(wayside.change_drives, survey, rename={"day0": "first"})
            assert is_waiting.wait(TIMEOUT_S) and list_drive_names(survey) == ["day0"]
        future.result(TIMEOUT_S)
    assert list_drive_names(survey) == ["first"]


def test_reading_continues_if_the_export_starts_during_the_transaction(survey, is_waiting):
    has_written, is_reading = Event(), Event()

    def rename():
        with open_survey(survey) as store, store.changing():
            store.drives.rename(1, "first")
            has_written.set()
            assert is_reading.wait(TIMEOUT_S)

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(rename)
        assert has_written.wait(TIMEOUT_S)
        with read_survey(survey):
            is_waiting.clear()
            is_reading.set()
            assert is_waiting.wait(TIMEOUT_S) and list_drive_names(survey) == ["day0"]
        future.result(TIMEOUT_S)
    assert list_drive_names(survey) == ["first"]


def test_ctrl_c_during_the_wait_changes_nothing(survey, run, monkeypatch):
    monkeypatch.setattr(transactions.time, "sleep", lambda _: signal.raise_signal(signal.SIGINT))
    with read_survey(survey):
        status, _ = run("drives", survey, "--rename", "day0=first")
    assert (status, list_drive_names(survey)) == (130, ["day0"])


def test_ctrl_c_after_the_commit_reports_success(survey, run, monkeypatch):
    monkeypatch.setattr(drives, "write_outputs", lambda *_: signal.raise_signal(signal.SIGINT))
    status, message = run("drives", survey, "--rename", "day0=first")
    assert (status, list_drive_names(survey)) == (0, ["first"]) and "The drives are changed" in message


def test_a_timeout_changes_nothing(survey, run, monkeypatch):
    monkeypatch.setattr(transactions, "BUSY_TIMEOUT_S", 1)
    with read_survey(survey):
        status, message = run("drives", survey, "--rename", "day0=first")
    assert (status, list_drive_names(survey)) == (2, ["day0"]) and "was not saved" in message
