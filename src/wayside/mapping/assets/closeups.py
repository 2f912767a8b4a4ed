"""Plates at the footage's own resolution. They are kept only until the stretch's signs are named."""

from dataclasses import dataclass

import cv2
import numpy as np

from wayside.core.arrays import Array, Image
from wayside.core.camera import Camera
from wayside.inputs.footage import Frame
from wayside.mapping.assets.detect import Detections
from wayside.segmentation.naming import LEGIBLE_PX

WIDEST_PX = 96  # In the close-up. More tells the namer nothing.
AROUND = 0.6  # Of the plate's width, on every side.


@dataclass(frozen=True)
class CloseUp:
    picture: Image
    window: Array  # (4,) what it shows, in the camera's pixels.

    def holds(self, box: Array) -> bool:
        return bool((self.window[:2] <= box[:2]).all() and (box[2:] <= self.window[2:]).all())

    def within(self, box: Array) -> Array:
        """A box in the camera's pixels, in its own."""
        return (box - np.tile(self.window[:2], 2)) * self.picture.shape[1] / (self.window[2] - self.window[0])


def close_ups(frame: Frame, camera: Camera, detections: Detections) -> list[CloseUp]:
    scale = np.divide(frame.size, (camera.width, camera.height))
    plates = [each for each in detections.plates if each.width * scale[0] >= LEGIBLE_PX]
    if not plates:
        return []
    source, found = frame.picture(frame.size), []
    to_source = np.c_[np.diag(scale), (scale - 1) / 2] @ np.vstack([camera.to_frame, (0, 0, 1)])
    for plate in plates:
        window = np.add(plate.box, AROUND * plate.width * np.array([-1, -1, 1, 1]))
        step = 1 / scale[0]
        to_camera = np.vstack([np.c_[step * np.eye(2), window[:2] + step / 2], (0, 0, 1)])
        size = np.rint((window[2:] - window[:2]) / step).astype(int)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(source, to_source @ to_camera, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        shrink = min(WIDEST_PX * step / plate.width, 1)
        size = np.ceil(size * shrink).astype(int)
        found.append(CloseUp(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), window))
    return found
