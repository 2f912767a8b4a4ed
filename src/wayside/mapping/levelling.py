"""How far a drive's camera is rolled. Its pictures are turned back by that, since the network knows upright things."""

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Mask
from wayside.core.camera import Camera
from wayside.inputs.footage import Footage
from wayside.segmentation.layout import working_size

SAMPLES, MOST_PLACES, RUN_FRAMES = 12, 6, 200
SHORTEST_PX = 18
ROLLS = np.radians(np.arange(-27, 27.1, 0.5))
CONVERGENCES = np.linspace(-0.5, 0.5, 21)  # The tangent of the pitch, for a lens of 90°.
TOLERANCE = np.radians(1.5)
WORTH_TURNING = np.radians(3)  # Less does the network no harm, and the bundle adjustment measures it.
CLEAR_LEAD, SURELY_LEVEL = 1.3, 1.5


def measure_roll(footage: Footage) -> float:
    """In radians, from the vanishing point of the upright edges in frames from all over the drive."""
    size, count = working_size(footage.size), len(footage.time_s)
    # Seeking costs as much as decoding a run of frames, so each place gives several.
    places = min(-(-count // RUN_FRAMES), MOST_PLACES)
    step = max(min(count // places, RUN_FRAMES // 2) * places // SAMPLES, 1)
    starts = (count * place // places for place in range(places))
    runs = [range(start, start + step * (SAMPLES // places - 1) + 1, step) for start in starts]
    pictures = [frame.picture(size) for run in runs for frame in footage.frames(run.start, run.stop, run)]
    # Finding edges is slow, and most cameras are level, which a third of the pictures can show.
    votes = _votes(edges := [_edges(each) for each in pictures[::3]], size)
    if votes[np.abs(ROLLS) < WORTH_TURNING].max() > SURELY_LEVEL * votes[np.abs(ROLLS) > 2 * WORTH_TURNING].max():
        return 0.0
    votes = _votes(edges + [_edges(each) for at, each in enumerate(pictures) if at % 3], size)
    level = votes[np.abs(ROLLS) < WORTH_TURNING].max()
    return float(ROLLS[votes.argmax()]) if votes.max() > CLEAR_LEAD * level else 0.0


def _edges(picture: Image) -> Array:
    """(N, 4) ends of straight edges."""
    lines = cv2.createLineSegmentDetector().detect(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))[0]
    return np.zeros((0, 4)) if lines is None else lines.reshape(-1, 4)


def _votes(by_picture: list[Array], size: tuple[int, int]) -> Array:
    """For each roll, the length of the edges that point at its best vanishing point."""
    edges = np.concatenate([np.zeros((0, 4)), *by_picture])
    # What is stuck to the camera, such as burnt-in text, counts once.
    edges = edges[np.unique(edges // 6, axis=0, return_index=True)[1]]
    (across, down), (x, y) = (edges[:, 2:] - edges[:, :2]).T, ((edges[:, 2:] + edges[:, :2] - size) / max(size)).T
    lengths = np.hypot(across, down)
    kept = (lengths > SHORTEST_PX) & (np.abs(down) > np.abs(across))
    slants, x, y = np.arctan(across[kept] / down[kept]), x[kept], y[kept]
    votes = []
    for roll in ROLLS:
        expected = np.arctan2(np.sin(roll) + np.outer(CONVERGENCES, x), np.cos(roll) + np.outer(CONVERGENCES, y))
        votes.append((np.exp(-(((slants - expected) / TOLERANCE) ** 2) / 2) @ lengths[kept]).max())
    return np.array(votes)


def levelled(picture: Image, camera: Camera) -> Image:
    """The corners that the frame does not reach mirror it, since the network takes a hard edge for a pole."""
    if not camera.roll:
        return picture
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, camera.to_frame, picture.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def filmed(camera: Camera) -> Mask:
    """Which pixels of a levelled picture the frame reaches."""
    size = camera.width, camera.height
    whole = np.ones(size[::-1], np.uint8)
    return cv2.warpAffine(whole, camera.to_frame, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP) > 0
