import logging
import shutil
from types import SimpleNamespace

import pytest
from samples import greys, write_video

import wayside
from wayside.core.progress import READING
from wayside.jobs import forecast, workers

DRIVE = SimpleNamespace(footage=SimpleNamespace(size=(1920, 1080)))
# 100 stretches of 400 m, with 115 keyframes each.
ORDERS = [SimpleNamespace(stretch=SimpleNamespace(length_m=400), keyframes=115, drive=DRIVE)] * 100


def test_the_length_and_the_disk_are_said_at_once_and_the_time_when_the_pace_is_known(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3e9))
    told, now = [], SimpleNamespace(monotonic=lambda: second)
    monkeypatch.setattr(forecast, "time", now)
    coming = forecast.Forecast(ORDERS, tmp_path / "not" / "yet", lambda *each: told.append(each))
    assert caplog.messages == ["Reading 40.0 km, which need about 2.7 GB of disk."]
    for second in range(60):
        coming.tell(max(second - 9, 0) / 45)  # It starts late, and then takes 45 s a km.
    assert caplog.messages[1:] == ["At this pace that takes about 30 minutes."]
    assert told[-1] == (READING, 50 / 45, 40)


def test_a_disk_that_is_too_small_is_refused_before_any_reading(tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mp4", greys(50))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    monkeypatch.setattr(workers, "map_stretch", lambda *_: pytest.fail("it began to read"))
    with pytest.raises(wayside.InputError, match=r"has 1 MB free, and these 0\.1 km need about 4 MB"):
        wayside.audit([video], tmp_path / "survey")
