"""Naming plates, in single pictures and from an audit's close-ups."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from samples import CAMERA, read_table

from wayside import Kind
from wayside.core.digest import AssetShape, Sighting
from wayside.inputs.footage import Frame
from wayside.lab.simulation.day import plan_days
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.mapping.assets.closeups import CloseUp, close_ups
from wayside.mapping.assets.detect import Detection, Detections
from wayside.mapping.assets.identify import identified
from wayside.segmentation.naming import shipped_namer

RED, WHITE = (35, 30, 200), (235, 235, 235)


def no_entry(picture, x, y, radius):
    cv2.circle(picture, (x, y), radius, RED, cv2.FILLED, cv2.LINE_AA)
    cv2.rectangle(picture, (x - radius * 4 // 5, y - radius // 6), (x + radius * 4 // 5, y + radius // 6), WHITE, -1)


def roadside(height, width):
    picture = np.full((height, width, 3), (225, 190, 160), np.uint8)
    picture[height // 2 :] = np.random.default_rng(0).normal((60, 115, 80), 12, (height - height // 2, width, 3))
    return picture


def test_a_rough_box_is_put_right_and_a_bare_plate_has_no_name():
    namer, picture = shipped_namer(), roadside(200, 300)
    no_entry(picture, 100, 60, 24)
    cv2.circle(picture, (200, 60), 24, (130, 130, 130), cv2.FILLED)
    (face,) = namer.read(picture, np.array([[x - 18, 30, x + 27, 80.0] for x in (100, 200)]))
    assert namer.names[face.probabilities.argmax()] == "regulatory--no-entry"
    assert face.box == pytest.approx([76, 36, 125, 85], abs=3)


@pytest.mark.parametrize("roll", [0, 0.3])
def test_a_close_up_is_upright_and_has_the_sources_detail(roll):
    camera, source = replace(CAMERA, roll=roll), np.zeros((3 * CAMERA.height, 3 * CAMERA.width, 3), np.uint8)
    plate = Detection((700, 210), (700, 190), 20, 1)
    for spot in ((695, 195), (705, 205)):
        cv2.circle(source, np.rint(3 * camera.in_frame(np.array(spot)) + 1).astype(int), 1, WHITE, cv2.FILLED)
    frame = Frame(0, 0, Path(), source.shape[1::-1], lambda _: source)
    (close_up,) = close_ups(frame, camera, Detections([], [plate], [plate]))
    spots = cv2.connectedComponentsWithStats((close_up.picture[..., 0] > 100).astype(np.uint8))[3][1:] + 0.5
    assert spots.ravel() == pytest.approx(close_up.within(np.array([695, 195, 705, 205])), abs=1)
    assert np.ptp(spots[:, 0]) == pytest.approx(30, abs=1)


def test_plates_that_touch_are_parted_as_they_are_named():
    """Two discs over a plate of text, which the decoder has run together."""
    picture = roadside(400, 200)
    cv2.rectangle(picture, (72, 182), (128, 222), WHITE, cv2.FILLED)
    for y in (90, 151):
        no_entry(picture, 100, y, 30)
    shape = AssetShape(np.array([4, 30, 2]), 1.62, 0.6, np.eye(2))
    stack = Sighting(Kind.SIGN, shape, np.arange(2), np.array([[70, 60, 130, 222.0]] * 2), 0.9)
    plates = identified([stack], [], [[CloseUp(picture, np.array([0, 0, 200, 400]))]] * 2, CAMERA)
    assert [each.names.get("regulatory--no-entry", 0) > 0.8 for each in plates] == [True, True, False]
    assert [each.shape.foot[2] for each in plates] == pytest.approx([3.02, 2.41, 2], abs=0.07)


def test_segment_lists_stacked_plates_apart_and_leaves_them_sharp(tmp_path, run):
    road = Road(3, 110)
    picture = cv2.resize(Renderer(road, plan_days(road, 1)[0]).shoot(0).picture, (1152, 648))
    cv2.rectangle(picture, (796, 190), (803, 480), (120, 120, 120), cv2.FILLED)
    for y in (200, 261):
        no_entry(picture, 800, y, 30)
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/a.png"), picture)
    assert run("segment", "photos", "-o", "out", "--blurred")[0] == 0
    rows = [row for row in read_table(tmp_path / "out/signs.csv") if abs(int(row["x0"]) - 770) < 20 and row["sign"]]
    rows.sort(key=lambda row: int(row["y0"]))
    assert [(row["picture"], row["sign"]) for row in rows] == [("a", "regulatory--no-entry")] * 2
    assert [int(row["y0"]) for row in rows] == pytest.approx([170, 231], abs=5)
    assert (cv2.imread(str(tmp_path / "out/blurred/a.png")) == picture)[175:285, 780:820].all()


def test_blurred_pictures_never_replace_the_photos(tmp_path, run):
    (tmp_path / "blurred").mkdir()
    cv2.imwrite(str(tmp_path / "blurred/a.png"), roadside(48, 64))
    status, message = run("segment", "blurred", "-o", ".", "--blurred")
    assert status == 2 and "would be overwritten" in message
