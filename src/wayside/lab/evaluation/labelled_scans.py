"""Drives whose laser points have true labels: SemanticKITTI's sequences, and the simulator's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.labels import SEMANTIC_KITTI_IDS
from wayside.inputs.footage import Drive, Frame
from wayside.inputs.opening import open_footage

DOWNLOADS = "Unpack KITTI odometry's color, velodyne and calib downloads and SemanticKITTI's labels into one folder."


@dataclass(frozen=True)
class LabelledDrive:
    drive: Drive
    truth: Path

    def true_labels(self, frame: Frame, count: int) -> Array:
        """For each of the `count` points of the frame's scan; 0 where it is unknown."""
        path = self.truth / f"{frame.source.stem}.label"
        if not path.is_file():
            return np.zeros(count, np.uint8)
        if path.stat().st_size != 4 * count:
            raise InputError(path, f"does not hold a label for each of its scan's {count} points", DOWNLOADS)
        table = np.zeros(1 << 16, np.uint8)
        for label, ids in SEMANTIC_KITTI_IDS.items():
            table[list(ids)] = label
        return table[np.fromfile(path, "<u4") & 0xFFFF]  # The upper half numbers the instance.


def open_labelled(paths: Sequence[Path]) -> list[LabelledDrive]:
    """A path is a drive, or a folder above some. Those without labels, such as the test sequences, are passed over."""
    opened = []
    for path in paths:
        if not (found := list(_with_truth(path, depth=3))):
            raise InputError(path, "holds no drive with labelled scans", DOWNLOADS)
        for folder, truth in found:
            if truth.name == "labels" and not (folder / "image_2").is_dir():
                raise InputError(folder, "has no pictures in image_2", DOWNLOADS)
            if not (drive := open_footage(folder)).calibration:
                raise InputError(folder, " ".join(drive.notes) or "has no scans", DOWNLOADS)
            opened.append(LabelledDrive(drive, truth))
    return opened


def _with_truth(folder: Path, depth: int) -> Iterator[tuple[Path, Path]]:
    whole = folder.resolve()
    for truth in (folder / "labels", whole.parent / "truth" / whole.name):
        if any(truth.glob("*.label")):
            yield folder, truth
            return
    for each in sorted(folder.glob("[!.]*/")) if depth else ():
        yield from _with_truth(each, depth - 1)
