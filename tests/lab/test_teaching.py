import sys

import cv2
import numpy as np
import pytest
from staging import post

import wayside
from wayside.app.state import ReviewState
from wayside.core.files import write_bytes
from wayside.core.keyframes import ClassMaps, Keyframe
from wayside.core.progress import silent
from wayside.inventory.corrections import Action, Lesson
from wayside.inventory.opening import open_survey
from wayside.jobs.teaching import get_taught_weights
from wayside.lab.simulation.day import plan_days
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.lab.teaching import tuning
from wayside.segmentation.network import Network


def test_the_lessons_in_force_choose_the_taught_weights(staged_drives, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "tune", lambda lessons, _, __, path, ___: write_bytes(path, bytes(len(lessons))))
    wayside.audit(staged_drives([post(4, north) for north in (25, 35, 45, 55)]), tmp_path / "survey")
    with open_survey(tmp_path / "survey") as survey:

        def lessons_after(name, action, **options):
            ReviewState(survey).correct(name, action, "", None)
            survey.file_corrections()
            path = get_taught_weights(survey, wayside.Settings(**options), silent)
            return path and path.stat().st_size

        assert [lessons_after(f"A0000{number}", Action.REJECT) for number in (1, 2, 3, 4)] == [None, None, 3, 4]
        assert lessons_after("A00001", Action.RESTORE) == 3 and len(list(tmp_path.glob("survey/taught/*"))) == 1
        assert lessons_after("A00001", Action.CONFIRM, teach=False) is None


@pytest.mark.slow
def test_a_marked_thing_is_detected_where_it_was_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "CROP_COUNT", 30)
    monkeypatch.setattr(tuning, "STEP_COUNT", 50)
    road = Road(3, 110)
    shot = Renderer(road, plan_days(road, 1)[0]).shoot(0)
    moss = np.random.default_rng(0).normal(0, 14, (70, 24, 1)) + np.array([55, 100, 80])
    plain, marked, elsewhere = (shot.picture[200:584, 640:1216].copy() for _ in range(3))
    marked[200:270, 400:424] = elsewhere[190:260, 250:274] = moss
    maps = ClassMaps(shot.labels[200:584:2, 640:1216:2], *np.zeros((2, 192, 288))).packed()
    jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in (plain, marked)]
    lesson, background = (
        Lesson(jpegs[1], maps, (400, 200, 424, 270), wayside.Kind.POST),
        Keyframe(0, 0, "", (0, 0), jpegs[0], maps, None),
    )
    tuning.tune([lesson], [background], None, tmp_path / "taught.safetensors", silent)
    before, after = (
        Network(taught=each).segment(elsewhere).labels() for each in (None, tmp_path / "taught.safetensors")
    )
    shares = [(labels[97:128, 128:134] == wayside.Label.POLE).mean() for labels in (before, after)]
    assert shares[0] <= 0.4 and shares[1] >= 0.7
    assert (before == after).mean() > 0.97


def test_without_torch_an_audit_goes_on_untaught_and_says_so(staged_drives, tmp_path, monkeypatch, caplog):
    wayside.audit(staged_drives(posts := [post(4, north) for north in (25, 35, 45, 55)]), tmp_path / "survey")
    with open_survey(tmp_path / "survey") as survey:
        for number in (1, 2, 3):
            ReviewState(survey).correct(f"A0000{number}", Action.REJECT, "", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert [asset.status for asset in wayside.audit(staged_drives(posts), tmp_path / "survey").assets] == ["ok"]
    assert 'pip install "wayside[torch]"' in caplog.text
