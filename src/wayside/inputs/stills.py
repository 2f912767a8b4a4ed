"""Single frames of a video or a photo that has been read before."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from wayside.inputs import photos, video
from wayside.inputs.footage import Frame


def stills(path: Path, numbers: Collection[int]) -> Iterator[tuple[int, Frame]]:
    """Those that can be had, each with its number. A photo is the frame of any number."""
    if path.suffix.lower() in photos.SUFFIXES:
        frame = next(photos.Photos([path], np.zeros(1)).frames())
        yield from ((number, frame) for number in numbers)
    elif path.suffix.lower() in video.SUFFIXES:
        footage, wanted = video.Video(path), sorted(numbers)
        # A seek goes back to a key frame, so it saves nothing unless there is one on the way.
        cuts = np.flatnonzero(np.diff(np.searchsorted(footage.key_frames, wanted, "right"))) + 1
        for first, last in pairwise([0, *cuts, len(wanted)]):
            if wanted[first] < len(footage.time_s):
                yield from ((each.index, each) for each in footage.frames(wanted[first], wanted[last - 1] + 1, numbers))
