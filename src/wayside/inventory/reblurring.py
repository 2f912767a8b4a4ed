"""Blurring again, with the current network, the pictures that an old release blurred too little."""

import logging
from functools import cache
from itertools import batched
from typing import TYPE_CHECKING

import cv2

from wayside.core.arrays import Image
from wayside.core.digest import Digest
from wayside.core.errors import InputError
from wayside.core.findings import Verdict
from wayside.core.jpeg import write_jpeg
from wayside.core.progress import Progress
from wayside.inventory.pictures import REENCODED_JPEG, draw_box, find_drawn_box, read_image
from wayside.inventory.store import Survey
from wayside.inventory.whole_frames import MIN_WELL_BLURRED_VERSION
from wayside.segmentation.blurring import blurred
from wayside.segmentation.layout import working_size

if TYPE_CHECKING:
    from wayside.segmentation.network import Network

PICTURES_PER_TRANSACTION = 200
log = logging.getLogger("wayside")


def blur_queued_pictures(survey: Survey, progress: Progress) -> None:
    """Empty `blur_queue`. An interrupted call is resumed by the next, and so is one that cannot load the network."""
    rows = survey.database.execute("SELECT path, verdict FROM blur_queue LEFT JOIN pictures USING (path)").fetchall()
    if not rows:
        return
    network = None
    if count := sum((survey.folder / path).is_file() for path, _ in rows):
        try:
            network = _load_network()
        except InputError as error:
            log.warning("%d pictures of an older release may show people, and were not blurred again: %s", count, error)
            return
        log.info("Blurring %d pictures of an older release again.", count)
    for batch in batched(enumerate(rows, 1), PICTURES_PER_TRANSACTION, strict=False):
        with survey.changing():
            for number, (path, verdict) in batch:
                if network:
                    _blur_picture(survey, path, verdict and Verdict(verdict), network)
                survey.database.execute("DELETE FROM blur_queue WHERE path = ?", [path])
                progress("Blurring older pictures", number, len(rows))


def read_blurred_frame(digest: Digest, view: int) -> bytes:
    """Return the JPEG of keyframe `view`, which is blurred again if an old release made `digest`."""
    keyframe = digest.keyframes[view]
    if digest.features_version >= MIN_WELL_BLURRED_VERSION:
        return keyframe.jpeg
    return cv2.imencode(".jpg", _blur_image(keyframe.picture(), _get_cached_network()), REENCODED_JPEG)[1].tobytes()


def _load_network() -> Network:
    from wayside.segmentation.network import Network  # Slow to import, and rarely needed.

    return Network()


_get_cached_network = cache(_load_network)


def _blur_image(image: Image, network: Network) -> Image:
    size = working_size((image.shape[1], image.shape[0]))
    return blurred(image, network.segment(cv2.resize(image, size)).probabilities)


def _blur_picture(survey: Survey, path: str, verdict: Verdict | None, network: Network) -> None:
    """`verdict` is that of the box in the picture, which is drawn again over the blur."""
    if (image := read_image(survey.folder / path)) is None:
        return
    result = _blur_image(image, network)
    if verdict and (corners := find_drawn_box(image, verdict)):
        draw_box(result, corners, verdict)
    write_jpeg(survey.folder / path, cv2.imencode(".jpg", result, REENCODED_JPEG)[1].tobytes())
    survey.database.execute("UPDATE proofs SET stamp = '' WHERE source = ?", [path])
