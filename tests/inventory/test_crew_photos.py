"""Crews' photos are stored upright, blurred and without metadata."""

from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from scripted_surveys import create_survey

import wayside
from wayside import InputError, Label
from wayside.segmentation import network

ROTATE_CLOCKWISE = 6


def segment_top_half_as_person(image):
    probabilities = np.zeros((image.shape[0] // 2, image.shape[1] // 2, 8), np.float32)
    probabilities[: len(probabilities) // 2, :, Label.PERSON - 1] = 1
    return network.Segmentation(probabilities, None)


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "Network", lambda: SimpleNamespace(segment=segment_top_half_as_person))
    exif = Image.Exif()
    exif[Base.Artist], exif[Base.Orientation] = "Ana Ruiz", ROTATE_CLOCKWISE
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N"}
    pixels = np.random.default_rng(0).integers(0, 255, (300, 400), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "photo.jpg", exif=exif, comment="Ana Ruiz", xmp=b"<x>Ana Ruiz</x>")
    return path


def test_a_photo_is_anonymised_backed_up_and_deleted_when_withdrawn(tmp_path, photo):
    survey = create_survey(tmp_path / "survey", "pmp")
    numbers = [wayside.add_photo(survey, name, photo, "2025-05-14") for name in ("A00001/2025-05-12", "A00001")]
    (stored,) = (survey / "photos").iterdir()
    assert numbers == [1, 1] and b"Ana Ruiz" not in stored.read_bytes()
    with Image.open(stored) as image:
        assert image.size == (300, 400) and not image.getexif()
        pixels = np.asarray(image)
    assert pixels[:190].std() < 10 and pixels[220:].std() > 60
    assert stored.name in (survey / "report.html").read_text(encoding="utf-8")
    wayside.backup(survey, backup := tmp_path / "backup.zip")
    with ZipFile(backup) as archive:
        assert any(name.endswith(f"photos/{stored.name}") for name in archive.namelist())
    stored.write_bytes(b"damaged")
    assert [problem.source for problem in wayside.check(survey)] == [stored]
    wayside.withdraw_event(survey, 1)
    assert not stored.exists() and wayside.check(survey) == []


def test_a_photo_without_a_defect_or_without_an_image_is_refused(tmp_path, photo):
    survey = create_survey(tmp_path / "survey", "pm")
    with pytest.raises(InputError, match="no defect that was found by 2025-05-11"):
        wayside.add_photo(survey, "A00001", photo, "2025-05-11")
    photo.write_bytes(photo.read_bytes()[:2000])
    for path in (photo, tmp_path / "absent.jpg"):
        with pytest.raises(InputError, match=path.name):
            wayside.add_photo(survey, "A00001", path, "2025-05-14")
    assert wayside.list_events(survey) == [] and not (survey / "photos").exists()
