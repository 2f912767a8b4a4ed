from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

import wayside
from wayside.core.labels import Label
from wayside.lab.training.segmenter import train_segmenter
from wayside.segmentation.blurring import blurred
from wayside.segmentation.network import Network


@pytest.mark.parametrize("label", [Label.VEHICLE, Label.PERSON])
def test_traffic_is_blurred_with_its_holes_and_the_rest_is_not(label):
    picture = np.random.default_rng(0).integers(0, 255, (200, 300, 3), np.uint8)
    probabilities = np.zeros((100, 150, 8), np.float32)
    probabilities[20:80, 20:80, label - 1] = 0.35
    probabilities[40:60, 40:60] = 0  # A number plate taken for a sign.
    result = blurred(picture, probabilities)
    assert result[40:160, 40:160].std() < 8
    assert (result[:, 170:] == picture[:, 170:]).all()


@pytest.mark.parametrize("zoom", [0.5, 1, 4])
def test_a_doubtful_person_is_blurred_to_above_the_head_and_the_sign_beside_is_not(zoom):
    picture = np.random.default_rng(0).integers(0, 255, (int(200 * zoom), int(300 * zoom), 3), np.uint8)
    probabilities = np.zeros((100, 150, 8), np.float32)
    probabilities[40:70, 50:60, Label.PERSON - 1], probabilities[30:60, 60:90, Label.SIGN - 1] = 0.1, 0.9
    result = blurred(picture, probabilities)
    person, sign = ((np.multiply(box, 2 * zoom).astype(int)) for box in ((36, 70, 50, 60), (30, 60, 61, 90)))
    assert result[slice(*person[:2]), slice(*person[2:])].std() < 15
    assert (result == picture)[slice(*sign[:2]), slice(*sign[2:])].all()


def test_weights_of_another_architecture_are_refused_with_the_remedy(tmp_path):
    save_file({"down2.0.weight": np.zeros(3)}, tmp_path / "old.safetensors")
    with pytest.raises(wayside.InputError, match="this release's"):
        Network(tmp_path / "old.safetensors")


@pytest.mark.parametrize("name", ["default", "open"])
def test_shipped_weights_are_selected_by_either_name(name):
    image = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)
    actual, expected = (Network(weights).segment(image) for weights in (Path(name), None))
    assert (actual.probabilities == expected.probabilities).all()


@pytest.mark.slow
def test_a_trained_segmenter_learns_its_labels_and_segment_uses_it(tmp_path):
    """Blue above is taught as sky and red below as building."""
    picture, ids = np.zeros((340, 720, 3), np.uint8), np.full((340, 720), 11, np.uint8)
    picture[:170, :, 2], picture[170:, :, 0], ids[:170] = 200, 200, 23
    for folder, array in (("image_2", picture), ("semantic", ids)):
        (tmp_path / folder).mkdir()
        Image.fromarray(array).save(tmp_path / folder / "a.png")
    weights = tmp_path / "trained.safetensors"
    train_segmenter([tmp_path], weights, crops=8, steps=20)
    for method in ("network", "ccrf"):
        settings = wayside.Settings(weights=weights)
        (written,) = wayside.segment(tmp_path / "image_2", tmp_path / "out", method=method, settings=settings)
        labels = cv2.imread(str(written), cv2.IMREAD_UNCHANGED)
        assert written == tmp_path / "out" / "labels" / "a.png"
        assert (labels == np.where(ids == 23, Label.SKY, Label.BUILDING)).mean() > 0.9
