"""Drives of one road, paired frame by frame with the first and grouped into sequences."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.progress import Progress, silent
from wayside.core.settings import Settings
from wayside.inputs.footage import Drive
from wayside.inputs.opening import open_drive
from wayside.registration.retrieval.positions import positions
from wayside.registration.retrieval.vehicles import BY_LABELS, frames_with_vehicles

SEQUENCE_M = 25  # About as far as a post is in view.
SEQUENCE_FRAMES = (20, 60)
PAIRED_WITHIN_M = 15
PIECE_M = 1500  # The paper searches no further than GPS could be wrong.


@dataclass(frozen=True)
class Days:
    """The first drive is the paper's query day, on which vehicles may hide things."""

    drives: list[Drive]
    places: list[Array]  # (frames, 3) for each drive.
    with_vehicle: Array  # For each frame of the first drive.

    @property
    def along(self) -> Array:
        """Distance driven at each frame of the first drive."""
        return np.r_[0, np.cumsum(np.nan_to_num(np.linalg.norm(np.diff(self.places[0], axis=0), axis=1)))]

    @property
    def sequences(self) -> Array:
        """The sequence of each frame of the first drive. The faster the car, the fewer frames one has."""
        along = self.along
        starts = [0]
        while starts[-1] < len(along):
            frames = np.searchsorted(along, along[starts[-1]] + SEQUENCE_M) - starts[-1]
            starts.append(starts[-1] + int(np.clip(frames, *SEQUENCE_FRAMES)))
        return np.searchsorted(starts, np.arange(len(along)), side="right") - 1

    def pieces(self, day: int) -> Array:
        """The piece of the first drive's road in which each frame of a day lies, or -1."""
        own = (self.along // PIECE_M).astype(int)
        return np.r_[own, -1][self.nearest(day, 0)] if day else own

    def nearest(self, day: int, other: int) -> Array:
        """For each frame of `day`, the nearest frame of `other`, or -1 where it did not come by."""
        known, asked = (np.flatnonzero(np.isfinite(self.places[each][:, 0])) for each in (other, day))
        tree, frames = KDTree(self.places[other][known]), np.full(len(self.places[day]), -1)
        frames[asked] = np.r_[known, -1][tree.query(self.places[day][asked], distance_upper_bound=PAIRED_WITHIN_M)[1]]
        # Beyond its ends a drive did not come by, however near its last frame is.
        for end, inner in ((known[0], known[1]), (known[-1], known[-2])):
            outward = self.places[other][end] - self.places[other][inner]
            frames[
                (frames == end) & ((self.places[day] - self.places[other][end]) @ outward > outward @ outward / 2)
            ] = -1
        return frames


def prepare(
    paths: list[Path], table: Path | None = None, vehicles: str = BY_LABELS, progress: Progress = silent
) -> Days:
    if len(paths) < 2:
        raise InputError("drives", "fewer than two were given", "Give drives of one road on different days.")
    drives = [open_drive(path, Settings(laser=False)) for path in paths]
    places = positions(drives, table)
    for drive, each in zip(drives, places, strict=True):
        if np.isfinite(each[:, 0]).sum() < 2:
            raise InputError(drive.path, "has fewer than two frames with a position", "Check its log or its rows.")
    days = Days(drives, places, frames_with_vehicles(drives[0], vehicles, progress))
    if not days.with_vehicle.any():
        raise InputError(
            paths[0], "shows no vehicle", "Put another drive first, or use every frame with --vehicles any."
        )
    for number, drive in enumerate(drives[1:], 1):
        if not (days.nearest(0, number)[days.with_vehicle] >= 0).any():
            raise InputError(drive.path, f"comes by no chosen frame of {drives[0].name}", "Give drives of one road.")
    return days
