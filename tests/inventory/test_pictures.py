"""Stored pictures: their colours, their blurring after an upgrade, and their repair."""

import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from samples import CAMERA, NOON, write_video
from staging import post, staged_road

import wayside
from wayside import Label, Verdict
from wayside.app.state import ReviewState
from wayside.change import thresholds
from wayside.core.geodesy import to_lat_lon
from wayside.inventory import reblurring
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey
from wayside.inventory.pictures import COLOURS, JPEG, draw_box, find_drawn_box
from wayside.jobs import workers
from wayside.segmentation import network

POSTS = [post(4, 35), post(4, 50)]
SOURCE_SIZE = CAMERA.width * 3 // 2, CAMERA.height * 3 // 2
FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def survey(tmp_path):
    return tmp_path / "survey"


def get_box_verdict(path):
    """Return the verdict whose colour most pixels have. Staged pictures are grey apart from the box."""
    image = cv2.imread(str(path)).astype(int)
    return max(COLOURS, key=lambda verdict: (np.abs(image - COLOURS[verdict]).max(2) < 50).sum())


def create_texture():
    return cv2.resize(np.random.default_rng(0).integers(0, 256, (105, 140, 3), np.uint8), (560, 420))


@pytest.mark.parametrize("has_frames", [True, False])
def test_a_picture_takes_the_colour_of_a_correction_and_of_its_undoing(staged_drives, survey, has_frames):
    path = survey / wayside.audit(staged_drives(POSTS, POSTS[1:]), survey).observations[1].picture
    if not has_frames:
        shutil.rmtree(survey / "digests")
    with open_survey(survey) as store:
        corrections = ReviewState(store).correct("A00001", Action.VERDICT, "present", ("day1", 1))
    wayside.audit([], survey)
    assert get_box_verdict(path) == "present"
    with open_survey(survey) as store:
        ReviewState(store).undo(corrections)
    wayside.audit([], survey)
    assert get_box_verdict(path) == "missing"


def test_a_picture_takes_the_colour_of_a_new_decision(staged_drives, survey, monkeypatch):
    wayside.audit(staged_drives(POSTS, POSTS[1:]), survey)
    monkeypatch.setitem(vars(thresholds.THRESHOLDS), "sure_registration", 0.9)
    row = wayside.audit([], survey).observations[1]
    assert get_box_verdict(survey / row.picture) == row.verdict == "unseen"


@pytest.mark.parametrize("verdict", list(Verdict))
@pytest.mark.parametrize("top", [150, -200])
def test_a_drawn_box_is_found_in_a_compressed_picture(verdict, top):
    image = create_texture()
    image[300:400, 60:75], image[300:400, 66:69] = 0, np.dot(COLOURS[verdict], (0.114, 0.587, 0.299))  # A grey post.
    draw_box(image, [[261, top], [283, 301]], verdict)
    image = cv2.imdecode(cv2.imencode(".jpg", image, JPEG)[1], cv2.IMREAD_COLOR)
    assert np.maximum(find_drawn_box(image, verdict), -4).tolist() == [[261, max(top, -4)], [283, 301]]


class PersonOnTheLeft:
    """A network that finds a person in the left third of every picture."""

    def segment(self, picture):
        probabilities = np.zeros((picture.shape[0] // 2, picture.shape[1] // 2, len(Label) - 1), np.float32)
        probabilities[:, : picture.shape[1] // 6, Label.PERSON - 1] = 1
        return SimpleNamespace(probabilities=probabilities)


def test_pictures_of_format_3_are_blurred_again_once_the_network_loads(survey, monkeypatch, caplog):
    def fail_loading():
        raise wayside.InputError("The network", "is not available", "Install it.")

    shutil.unpack_archive(FORMATS / "3-pruned.zip", survey)
    paths = list(survey.glob("evidence/*.jpg"))
    assert paths
    for path in paths:
        cv2.imwrite(str(path), create_texture())
    monkeypatch.setattr(network, "Network", fail_loading)
    wayside.export(survey, survey / "first.csv")
    assert "were not blurred again" in caplog.text
    monkeypatch.setattr(network, "Network", PersonOnTheLeft)
    wayside.change_drives(survey, rename={"day0": "first"})
    for image in (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths):
        assert image[:, 20:150].std() < 0.3 * image[:, 300:].std()
    monkeypatch.setattr(network, "Network", lambda: pytest.fail("pictures were blurred twice"))
    wayside.change_drives(survey, rename={"first": "day0"})


@pytest.mark.parametrize("features_version", [2, 3])
def test_kept_frames_of_an_old_release_are_shown_blurred_again(monkeypatch, features_version):
    monkeypatch.setattr(reblurring, "_get_cached_network", PersonOnTheLeft)
    digest, jpeg = staged_road(*POSTS), cv2.imencode(".jpg", create_texture())[1].tobytes()
    digest = replace(digest, keyframes=[replace(digest.keyframes[0], jpeg=jpeg)], features_version=features_version)
    image = cv2.imdecode(np.frombuffer(reblurring.read_blurred_frame(digest, 0), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (image[:, 20:150].std() < 0.3 * image[:, 300:].std()) == (features_version == 2)


@pytest.fixture
def card(staged_drives, tmp_path, monkeypatch):
    """A directory with two videos that match their digests' keyframes. A00001 is missing from the second."""
    (directory := tmp_path / "card").mkdir()
    mask, digests = cv2.imencode(".png", np.zeros((CAMERA.height // 2, CAMERA.width // 2), np.uint8))[1].tobytes(), {}
    for week, posts in enumerate((POSTS, POSTS[1:])):
        digest, name = staged_road(*posts), f"day{week}.mp4"
        frame = np.full((*SOURCE_SIZE[::-1], 3), 120 + week, np.uint8)
        write_video(directory / name, [frame] * len(digest.keyframes), created=NOON + timedelta(weeks=week))
        keyframes = [
            replace(each, source_file=name, source_size=SOURCE_SIZE, packed_private=mask) for each in digest.keyframes
        ]
        digests[name] = replace(digest, keyframes=keyframes)
    monkeypatch.setattr(
        workers, "map_stretch", lambda order, *_: replace(digests[order.drive.path.name], key=order.key)
    )
    return directory


def get_proof_widths(survey):
    paths = [path for path in survey.glob("proof/*/*.jpg") if "close" not in path.name]
    return {path.relative_to(survey / "proof").as_posix(): cv2.imread(str(path)).shape[1] for path in paths}


def write_register(path):
    ((lat, lon),) = to_lat_lon(np.array([(4.0, 35.0)]), (50, 8))
    path.write_text(f"id,kind,lat,lon\nH1,post,{lat},{lon}\n")
    return wayside.Settings(register=path)


@pytest.mark.parametrize(
    "deleted", [["survey/whole"], ["survey/whole", "card"], ["survey/whole", "card", "survey/digests"]]
)
def test_stamped_pictures_stay_at_full_size_without_whole_frames(card, survey, tmp_path, deleted):
    wayside.audit([card], survey)
    for name in deleted:
        shutil.rmtree(tmp_path / name)
    wayside.audit([], survey, settings=write_register(tmp_path / "register.csv"))
    assert get_proof_widths(survey) == {f"H1_2025-05-12/{role}.jpg": SOURCE_SIZE[0] for role in ("before", "found")}
    assert (wayside.check(survey) == []) == card.exists()


def test_a_stamped_picture_that_cannot_be_replaced_is_not_deleted(card, survey, tmp_path):
    wayside.audit([card], survey)
    with open_survey(survey) as store, store.changing():  # As after a migration from format 5.
        store.database.execute("UPDATE proofs SET source = NULL")
    expected = get_proof_widths(survey)
    for directory in (card, survey / "whole", survey / "digests"):
        shutil.rmtree(directory)
    wayside.audit([], survey, settings=write_register(tmp_path / "register.csv"))
    assert get_proof_widths(survey) == expected != {}


@pytest.mark.parametrize("has_frames", [True, False])
def test_reduced_pictures_are_repaired_when_the_card_is_audited_again(card, survey, tmp_path, has_frames):
    moved = tmp_path / "other drive letter"
    wayside.audit(
        [card], survey, progress=lambda task, *_: task == "Saving pictures" and card.exists() and card.rename(moved)
    )
    assert list(get_proof_widths(survey).values()) == [CAMERA.width] * 2
    with open_survey(survey) as store, store.changing():
        for stretch in () if has_frames else store.stretches.where("TRUE"):
            store.stretches.free(stretch.id)
    wayside.audit([moved], survey)
    assert list(get_proof_widths(survey).values()) == [SOURCE_SIZE[0]] * 2
    assert not list(survey.glob("whole/*reduced*")) and wayside.check(survey) == []
