from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from samples import NOON, gpx_text, greys, write_video

from wayside import InputError
from wayside.core.progress import silent
from wayside.inputs.opening import open_drive
from wayside.lab.evaluation.matching import score
from wayside.registration.retrieval.days import Days, prepare
from wayside.registration.retrieval.positions import positions
from wayside.registration.retrieval.vehicles import frames_with_vehicles


def days_at(*alongs):
    places = [np.c_[along, np.zeros((len(along), 2))] for along in alongs]
    return Days([None] * len(alongs), places, np.ones(len(alongs[0]), bool))


def test_frames_are_paired_by_interpolated_gps(tmp_path):
    for name, first_second in (("a", 0), ("b", 2)):
        write_video(tmp_path / f"{name}.mp4", greys(41), created=NOON)
        (tmp_path / f"{name}.gpx").write_text(
            gpx_text(range(5), lats=[50 + (first_second + s) / 1e4 for s in range(5)])
        )
    days = prepare([tmp_path / "a.mp4", tmp_path / "b.mp4"], vehicles="any")
    assert days.nearest(0, 1).tolist() == [-1] * 20 + list(range(21))
    assert days.along[-1] == pytest.approx(44.5, abs=0.1)


@pytest.mark.parametrize(("step_m", "frames"), [(3, 20), (0.8, 32), (0, 60)])
def test_the_slower_the_car_the_longer_the_sequence(step_m, frames):
    assert np.bincount(days_at(step_m * np.arange(200)).sequences)[:2].tolist() == [frames, frames]


DRIVE = SimpleNamespace(name="0116", path=Path("0116.mp4"), footage=SimpleNamespace(time_s=range(4)))


@pytest.mark.parametrize(
    "text",
    [
        "pass,frame,along_m\n0116,0,1.5\n0116,2,3.5\n",
        "\ufeffSurvey of May\r\n\r\nPass; Frame; Along m\r\n0116;2,0;3,5\r\n;;\r\n0116;0;1,5\r\n",
        "pass\tframe\talong_m\tmeasured\n0116\t0\t1.5\t1\n0116\t2\t3.5\t1\n0116\t3\t9\t0\n",
    ],
)
def test_a_table_of_positions_as_people_save_it(tmp_path, text):
    (tmp_path / "poses.csv").write_text(text, encoding="utf-8", newline="")
    assert positions([DRIVE], tmp_path / "poses.csv")[0][:, 0] == pytest.approx([1.5, 2.5, 3.5, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pass,frame,along_m\n116,0,1\n", "no rows for 0116, only for 116"),
        ("pass,frame,km\n0116,0,1\n", "It needs pass, frame"),
        ("pass,frame,along_m\n0116,0,1\n0116,1,2,5\n", "line 3"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, text, cause):
    (tmp_path / "poses.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        positions([DRIVE], tmp_path / "poses.csv")


@pytest.mark.parametrize("source", ["labels", "facebook/detr-resnet-50"])
@pytest.mark.slow
def test_frames_with_a_vehicle_are_picked(data, tmp_path, source):
    if source != "labels":
        pytest.importorskip("timm")
    footage = open_drive(data / "paralane-34/pass1.mp4").footage
    (with_car,) = (frame.picture((960, 540)) for frame in footage.frames(125, 126))
    verge = np.ascontiguousarray(with_car[:108, 640:832].repeat(5, 0).repeat(5, 1))
    drive = open_drive(write_video(tmp_path / "a.mp4", [with_car, verge]))
    assert frames_with_vehicles(drive, source, silent).tolist() == [True, False]


def test_macc_counts_a_window_no_wider_than_the_sequence():
    along = 0.5 * np.arange(500)  # Sequences of 50 frames.
    result = score(days_at(along, along, along), lambda day, frame, *_: (frame + (4 if day == 1 else 28)) % 500)
    assert [result.accuracy[window] for window in (5, 10, 60)] == pytest.approx([0, 0.496, 0.496])


def test_macc_weighs_each_piece_of_road_alike():
    along = 3.0 * np.arange(600)  # 1,500 m, then 300 m.
    result = score(days_at(along, along), lambda day, frame, other, candidates: frame if candidates[0] == 0 else -1)
    assert (result.accuracy[5], result.unanswered, result.mean_error_m) == pytest.approx((0.5, 1 / 6, 0))
