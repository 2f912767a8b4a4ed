"""Blurring people and vehicles before a picture is kept."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Mask
from wayside.core.labels import Label

# What may be a person or a vehicle is blurred, and not only what most likely is: a miss costs far more.
POSSIBLE_TRAFFIC, LIKELY_PERSON = 0.2, 0.3
POSSIBLE_PERSON = 0.000005  # A lower value covers hardly more people in the held-out Udacity drive.
# A post or a sign has a far higher probability of being a person than the scenery, and so has its outline.
POSSIBLE_PERSON_NEAR_ASSET, LIKELY_ASSET, ASSET_MARGIN_CELLS = 0.01, 0.5, 4
POSSIBLE_SIGN, SURE_POLE = 0.003, 0.9  # These are spared, where traffic is far less likely.
# In cells of the probabilities, of which a picture is some 500 wide.
AROUND, LEAST_HEAD, FINEST = 2, 7, 4
HEAD = 0.25  # Of a person's height.


def blurred(picture: Image, probabilities: Array) -> Image:
    return blurred_in(picture, private_cells(probabilities))


def blurred_in(picture: Image, cells: Mask) -> Image:
    """At any size. Each region is blurred by its own size, so a near number plate is as unreadable as a far one."""
    height, width = picture.shape[:2]
    private = cv2.resize(cells.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    # Outlines are filled, because a number plate or a face behind glass can be labelled as something else.
    outlines, _ = cv2.findContours(private, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    result = picture.copy()
    for outline in outlines:
        x, y, across, down = cv2.boundingRect(outline)
        window = np.s_[y : y + down, x : x + across]
        cell = max(down / 14, FINEST * width / cells.shape[1])
        coarse = cv2.resize(
            picture[window], (int(across / cell) + 1, int(down / cell) + 1), interpolation=cv2.INTER_AREA
        )
        smooth = cv2.resize(cv2.GaussianBlur(coarse, (3, 3), 0.6), (across, down), interpolation=cv2.INTER_CUBIC)
        mask = cv2.drawContours(np.zeros((down, across), np.uint8), [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        np.copyto(result[window], smooth, where=mask[..., None] > 0)
    return result


def private_cells(probabilities: Array) -> Mask:
    vehicle, person, pole, sign = np.moveaxis(probabilities[..., Label.VEHICLE - 1 :], -1, 0)
    traffic = vehicle + person
    likely = traffic > POSSIBLE_TRAFFIC
    is_near_asset = _grown(pole + sign > LIKELY_ASSET, ASSET_MARGIN_CELLS)
    possible = (person > POSSIBLE_PERSON_NEAR_ASSET) | ((person > POSSIBLE_PERSON) & ~is_near_asset)
    private = _raised(possible, LEAST_HEAD) | _grown(likely | _heads(person > LIKELY_PERSON), AROUND)
    return private & (sign < POSSIBLE_SIGN + 2 * traffic) & (likely | ~_grown(pole > SURE_POLE, 1))


def _heads(people: Mask) -> Mask:
    """Each region, drawn out upwards. A head is the part that is most often missed, and that matters most."""
    _, regions, boxes, _ = cv2.connectedComponentsWithStats(people.view(np.uint8))
    whole = np.zeros_like(people)
    for region, (left, top, width, height, _) in enumerate(boxes[1:], 1):
        head = round(HEAD * height)
        window = np.s_[max(top - head, 0) : top + height, left : left + width]
        whole[window] |= _raised(regions[window] == region, head)
    return whole


def _raised(mask: Mask, cells: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((cells + 1, 1), np.uint8), anchor=(0, 0)) > 0


def _grown(mask: Mask, cells: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * cells + 1,) * 2, np.uint8)) > 0
