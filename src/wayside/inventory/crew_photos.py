"""Converting a crew's photo into one that may be stored: upright, blurred, and without metadata."""

from pathlib import Path

import cv2
import numpy as np

from wayside.inputs.photos import read_photo
from wayside.inventory.pictures import REENCODED_JPEG
from wayside.segmentation.blurring import blurred
from wayside.segmentation.layout import working_size

PHOTO_DIRECTORY = "photos"
MAX_SIDE_PX = 2048


def anonymise_photo(path: Path) -> bytes:
    """Return a JPEG of the photo at `path`. It is encoded from pixels alone, so no tag or thumbnail survives."""
    from wayside.segmentation.network import Network  # Slow to import.

    photo = read_photo(path)
    photo.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX))
    image = cv2.cvtColor(np.asarray(photo), cv2.COLOR_RGB2BGR)
    resized = cv2.resize(image, working_size(photo.size), interpolation=cv2.INTER_AREA)
    segmentation = Network().segment(resized)
    result = blurred(image, segmentation.probabilities)
    return cv2.imencode(".jpg", result, REENCODED_JPEG)[1].tobytes()
