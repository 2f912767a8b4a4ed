"""Labelling boxed pictures, and training on labels that leave a choice."""

import cv2
import numpy as np
import pytest
import torch

import wayside
from wayside import Label
from wayside.lab.labelling import partial_labels
from wayside.lab.labelling.marks import Box, read_marks
from wayside.lab.labelling.outlines import snap_to_colours
from wayside.lab.labelling.teachers import Detection, get_window
from wayside.lab.training.datasets import read_dataset
from wayside.lab.training.namer import train_namer
from wayside.lab.training.segmentation_loss import SegmentationLoss
from wayside.lab.training.targets import LOOSE, add_plate
from wayside.segmentation.naming import SignNamer


@pytest.fixture
def boxed(tmp_path):
    """Sky over grass, with a post and two plates."""
    picture = np.full((320, 480, 3), (230, 170, 120), np.uint8)
    picture[160:] = np.random.default_rng(0).normal((50, 120, 70), 14, (160, 480, 3))
    picture[200:260, 100:108], picture[60:100, 300:340], picture[100:140, 300:340] = 240, (200, 60, 0), (0, 0, 220)
    (tmp_path / "images").mkdir()
    cv2.imwrite(str(tmp_path / "images/a.png"), picture)
    rows = "a.png,,100,200,108,260", "a.png,information--blue,300,60,340,100", "a.png,regulatory--red,300,100,340,140"
    (tmp_path / "boxes.csv").write_text("\n".join(["image,sign,x0,y0,x1,y1", *rows]))
    return tmp_path


def create_mask(box, shape):
    mask = np.zeros(shape[:2], bool)
    mask[get_window(box, shape, 0)] = True
    return mask


def outline_boxes(requests):
    return [create_mask(box, image.shape)[get_window(box, image.shape)] for image, box in requests]


def classify_scenery(pixels):
    scenery = np.full((len(pixels), *pixels.shape[2:]), Label.VEGETATION, np.uint8)
    scenery[:, :160] = Label.SKY
    return scenery, np.ones(scenery.shape, bool)


def test_boxes_become_exact_labels_and_the_scenery_loose_ones(boxed, monkeypatch):
    detections = [
        Detection(Label.VEHICLE, np.array([10, 200, 60, 240]), 0.99),
        Detection(Label.PERSON, np.array([400, 200, 420, 260]), 0.9),
        Detection(Label.SIGN, np.array([304, 64, 336, 96]), 0.99),  # A marked plate again, which must get no seam.
    ]
    monkeypatch.setattr(partial_labels, "Detector", lambda: lambda _: [detections])
    monkeypatch.setattr(partial_labels, "Outliner", lambda: outline_boxes)
    monkeypatch.setattr(partial_labels, "SceneryClassifier", lambda *_: classify_scenery)
    (boxed / "up.csv").write_text("image,thing,foot_x,foot_y,top_x,top_y,width\na.png,trunk,200,250,200,180,6")
    (boxed / "more.csv").write_text("image,label,x0,y0,x1,y1\na.png,scenery,20,20,60,60\na.png,person,440,200,460,260")
    partial_labels.label_images([boxed], boxed / "out", boxed / "points.csv", boxed / "up.csv", boxed / "more.csv")
    example = read_dataset(boxed / "out/1").read_example(0)
    expected = {
        (104, 230): Label.POLE,
        (320, 80): Label.SIGN,
        (320, 100): Label.POLE,
        (304, 80): Label.SIGN,
        (40, 40): Label.SKY,
        (450, 230): Label.PERSON,
        (30, 220): Label.VEHICLE,
        (410, 230): Label.UNKNOWN,
        (200, 220): Label.VEGETATION,
        (150, 290): Label.VEGETATION + LOOSE,
        (150, 50): Label.SKY + LOOSE,
    }
    assert {spot: example.labels[spot[::-1]] for spot in expected} == expected


def test_an_unmarked_post_costs_little_where_the_labels_are_loose():
    logits, loss = 20 * torch.eye(8)[Label.POLE - 1].reshape(1, 1, 1, 8), SegmentationLoss(torch.device("cpu"))
    post, loose, exact = (
        float(loss.compute_partial_loss(logits, torch.full((1, 1, 1), label))) for label in (7, 2 + LOOSE, 2)
    )
    assert post == pytest.approx(0, abs=1e-3) and loose < exact / 10


def test_loose_label_redistributes_only_the_scenery():
    probabilities, loss = torch.tensor([0.1, 0.1, 0.3, 0.1, 0, 0, 0.4, 0]), SegmentationLoss(torch.device("cpu"))
    loose, exact, unknown = (
        loss.apply_labels(probabilities, torch.tensor(int(label))) for label in (Label.SKY + LOOSE, Label.SKY, 0)
    )
    assert loose[Label.SKY - 1] > 0.5 and loose[4:].equal(probabilities[4:]) and float(loose.sum()) == pytest.approx(1)
    assert exact[Label.SKY - 1] > 0.8 and unknown.equal(probabilities)


def test_coarse_scenery_snaps_to_the_skyline_and_unlabelled_regions_stay_unknown(boxed):
    coarse = np.full((320, 480), Label.VEGETATION, np.uint8)
    coarse[:152], coarse[:, 380:] = Label.SKY, Label.UNKNOWN
    labels, is_confident = snap_to_colours(cv2.imread(str(boxed / "images/a.png")), coarse)
    assert (labels[150:160, :280] == Label.SKY).all() and (labels[160:190, :280] == Label.VEGETATION).all()
    assert is_confident[156:190, :280].mean() > 0.95 and not is_confident[:, 400:].any()


def test_plates_that_stand_apart_get_no_seam():
    labels = np.zeros((40, 20), np.uint8)
    for top in (2, 22):
        add_plate(labels, create_mask(np.array([2, top, 18, top + 14]), labels.shape))
    assert set(labels.ravel()) == {Label.UNKNOWN, Label.SIGN}


@pytest.mark.parametrize("text", ["", "picture,x0\na,1", "image,x0,y0,x1,y1\na.png,1,2,wide,4"])
def test_a_table_of_marks_that_cannot_be_used_is_named(tmp_path, text):
    (tmp_path / "boxes.csv").write_text(text)
    with pytest.raises(wayside.InputError, match=r"boxes\.csv"):
        read_marks(tmp_path / "boxes.csv", Box)


@pytest.mark.slow
def test_a_trained_namer_tells_its_signs_apart(boxed, monkeypatch):
    monkeypatch.setattr("wayside.lab.training.namer.BATCH", 16)
    monkeypatch.setattr("wayside.lab.training.plates.SIGNALS", 1)
    for name, colour in (("information--blue", (200, 60, 0, 255)), ("regulatory--red", (0, 0, 220, 255))):
        cv2.imwrite(str(boxed / f"{name}--g1.png"), np.full((64, 64, 4), colour, np.uint8))
    train_namer([boxed], boxed, boxed / "namer.safetensors", steps=60)
    namer, picture = SignNamer(boxed / "namer.safetensors"), cv2.imread(str(boxed / "images/a.png"))
    for box in read_marks(boxed / "boxes.csv", Box)["a.png"][1:]:
        assert namer.names[namer.read(picture, box.corners[None])[0].probabilities.argmax()] == box.sign
