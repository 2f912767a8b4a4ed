from dataclasses import replace

import cv2
import numpy as np
import pytest
from samples import CAMERA
from staging import post, staged_road

from wayside.core.findings import EvidenceFrame
from wayside.inventory.drives import Reading
from wayside.inventory.opening import open_survey
from wayside.inventory.whole_frames import Wish
from wayside.mapping.levelling import filmed, levelled
from wayside.segmentation.blurring import blurred_in

SIZE = 2 * CAMERA.width, 2 * CAMERA.height


def sharpness(picture, x, y):
    return picture[y - 12 : y + 12, x - 12 : x + 12].std()


@pytest.mark.parametrize(("roll", "is_reused"), [(0, False), (0.15, False), (0, True)])
def test_a_whole_frame_is_blurred_where_its_keyframe_is_and_other_footage_is_not_taken(tmp_path, roll, is_reused):
    source = cv2.resize(np.random.default_rng(0).integers(90, 160, (SIZE[1] // 4, SIZE[0] // 4, 3), np.uint8), SIZE)
    private, camera = np.zeros((CAMERA.height // 2, CAMERA.width // 2), bool), replace(CAMERA, roll=roll)
    private[60:100, 60:90] = True
    picture = blurred_in(levelled(cv2.resize(source, (CAMERA.width, CAMERA.height)), camera), private)
    jpeg, mask = (
        cv2.imencode(kind, each)[1].tobytes()
        for kind, each in ((".jpg", picture * filmed(camera)[..., None]), (".png", private.view(np.uint8)))
    )
    digest = staged_road(post(4, 30))
    keyframes = [replace(each, jpeg=jpeg, packed_private=mask, source_size=SIZE) for each in digest.keyframes]
    source[600:700, 900:940] = 20 if is_reused else source[600:700, 900:940]  # A walker on another day.
    cv2.imwrite(str(tmp_path / "0.png"), source)
    with open_survey(tmp_path / "survey") as survey:
        survey.digests.keep(replace(digest, keyframes=keyframes, scene=replace(digest.scene, camera=camera)))
        drive = survey.drives.add(reading := Reading("a", "a", frozenset(), None, True, [], folders=(str(tmp_path),)))
        survey.drives.note_arrival(drive, reading)
        survey.stretches.add_pass(drive, 1, [digest.key])
        shown = EvidenceFrame(digest.key, 0, "0.png", 0, 0, (9, 9, 20, 20))
        list(survey.whole_frames.capture([Wish("A00001", (drive, 1), shown, is_proof=True)]))
        (kept,) = survey.whole_frames.by_owner()["A00001"]
    whole = cv2.imread(str(tmp_path / "survey" / kept.file))
    assert (kept.is_reduced, whole.shape[1]) == (is_reused, CAMERA.width if is_reused else SIZE[0])
    if not is_reused:
        person = (2 * camera.in_frame(np.array([150, 160]))).astype(int)
        assert sharpness(whole, *person) < 0.4 * sharpness(source, *person) < sharpness(whole, 1000, 600)
        assert (sharpness(whole, 14, 14) < 0.4 * sharpness(source, 14, 14)) == bool(roll)
