"""Real people are blurred in the pictures of the report and the work list."""

import base64
from dataclasses import replace
from urllib.request import url2pathname

import cv2
import numpy as np
import pytest
from samples import CAMERA
from staging import post, staged_road

import wayside
from wayside.inventory.opening import read_survey
from wayside.inventory.pictures import _boxed
from wayside.inventory.whole_frames import box_in_picture
from wayside.mapping.observe import renewed
from wayside.segmentation.network import Network

PEDESTRIAN_ID = 9  # In CamVid's labels.
MAX_DETAIL_SHARE = 0.5
SIZE = CAMERA.width, CAMERA.height
POST = post(2, 30)


def encode_png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def decode_grey(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)


def load_largest_pedestrians(directory, count):
    """Return `count` images, each shifted to have its largest pedestrian beside the post, with a mask of them."""
    masks = {}
    for path in sorted((directory / "labels").iterdir()):
        is_pedestrian = cv2.imread(str(path), cv2.IMREAD_UNCHANGED) == PEDESTRIAN_ID
        _, components, stats, _ = cv2.connectedComponentsWithStats(is_pedestrian.view(np.uint8))
        if len(stats) > 1:
            masks[path.stem] = components == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    for name in sorted(masks, key=lambda name: -masks[name].sum())[:count]:
        image = cv2.resize(cv2.imread(str(directory / "images" / f"{name}.jpg")), SIZE)
        mask = cv2.resize(masks[name].view(np.uint8) * 255, SIZE)
        shift = np.subtract((400, 700), np.argwhere(mask).mean(0)).astype(int)
        yield np.roll(image, shift, (0, 1)), np.roll(mask, shift, (0, 1))


@pytest.mark.slow
def test_people_are_blurred_before_and_after(data, staged_drives, page, tmp_path):
    network, scenes = Network(), list(load_largest_pedestrians(data / "people", 2))
    digests = []
    for digest, (image, _) in zip((staged_road(POST, post(4, 50)), staged_road(post(4, 50))), scenes, strict=True):
        jpeg = renewed(replace(digest.keyframes[0], jpeg=encode_png(image)), network).jpeg
        digests.append(replace(digest, keyframes=[replace(each, jpeg=jpeg) for each in digest.keyframes]))
    report = wayside.audit(staged_drives(*digests), survey := tmp_path / "survey").report
    wayside.export(survey, work_list := tmp_path / "jobs.html")
    with read_survey(survey) as store:
        observations = store.observations(["A00001"])["A00001"]

    page.goto(f"{report.as_uri()}#/assets?asset=A00001")
    page.locator("#after img").wait_for()
    urls = page.locator(".compare img").evaluate_all("all => all.map(each => each.src)")
    report_images = [cv2.imread(url2pathname(url.removeprefix("file:")), cv2.IMREAD_GRAYSCALE) for url in urls]
    page.goto(work_list.as_uri())
    urls = page.locator("article img").evaluate_all("all => all.map(each => each.src)")
    list_images = [decode_grey(base64.b64decode(url.partition(",")[2])) for url in urls]

    keyframe = digests[0].keyframes[0]
    for observation, (image, mask), *outputs in zip(observations, scenes, report_images, list_images, strict=True):
        box = box_in_picture(observation.evidence, keyframe, CAMERA)
        sharp, person, no_person = (
            decode_grey(_boxed(replace(keyframe, jpeg=encode_png(each)), box, observation.verdict))
            for each in (image, mask, 0 * mask)
        )
        is_person = cv2.erode((cv2.absdiff(person, no_person) > 200).view(np.uint8), np.ones((7, 7))) > 0
        assert is_person.sum() > 2000
        sharp_detail, *details = (
            np.abs(cv2.Laplacian(each, cv2.CV_32F))[is_person].sum() for each in (sharp, *outputs)
        )
        assert max(details) < MAX_DETAIL_SHARE * sharp_detail
