"""Labels painted over their pictures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Labels
from wayside.core.files import replacing
from wayside.core.labels import Label

COLOURS = {  # Blue, green, red.
    Label.UNKNOWN: (0, 0, 0),
    Label.GROUND: (128, 64, 128),
    Label.VEGETATION: (35, 142, 107),
    Label.BUILDING: (110, 110, 110),
    Label.SKY: (235, 190, 120),
    Label.VEHICLE: (230, 40, 0),
    Label.PERSON: (60, 20, 220),
    Label.POLE: (0, 255, 255),
    Label.SIGN: (0, 130, 255),
}
PALETTE = np.array([COLOURS[label] for label in Label], np.uint8)
MILLISECOND = Fraction(1, 1000)


def painted(picture: Image, labels: Labels) -> Array:
    labels = cv2.resize(labels, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.addWeighted(picture, 0.55, PALETTE[labels], 0.45, 0)


@contextmanager
def filming(path: Path, size: tuple[int, int]) -> Iterator[Callable[[Array, float], None]]:
    """Gives a function that adds a picture to the video, at a time in seconds."""
    with replacing(path) as draft, av.open(f"file:{draft}", "w", format="mp4") as container:
        stream = container.add_stream("h264", options={"crf": "21", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.time_base, last = MILLISECOND, -1

        def add(picture: Image, time_s: float) -> None:
            nonlocal last
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts = last = max(round(time_s * 1000), last + 1)
            frame.time_base = MILLISECOND
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode())
