"""What every reader gives: a drive, and its frames as a stream."""

import sys
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from pathlib import Path
from typing import Protocol

import numpy as np

from wayside.core.arrays import Array
from wayside.core.calibration import Calibration
from wayside.core.camera import Camera
from wayside.inputs.gps.track import Track

Size = tuple[int, int]  # Width and height.
ALL = range(sys.maxsize)  # Of the frames.


def printable(name: str) -> str:
    """A file name in an encoding that the system does not know cannot be stored as it is."""
    return name.encode(errors="replace").decode()


def no_scan() -> None:
    """The scan of a frame that has none."""


@dataclass(frozen=True)
class Frame:
    index: int
    time_s: float
    source: Path
    size: Size  # Upright, in the source.
    picture: Callable[[Size], Array]  # Upright BGR at the size asked for. Frames that nobody asks for cost less.
    scan: Callable[[], Array | None] = no_scan  # (N, 3) points in the laser's axes, or (N, 4) with reflectance.
    in_chapter: tuple[int, float] | None = None  # Its number and time in `source`, if they are not the drive's.


class Footage(Protocol):
    files: list[Path]
    time_s: Array  # Of each frame, from the first.
    size: Size

    def frames(self, start: int = 0, stop: int | None = None, wanted: Container[int] = ALL) -> Iterator[Frame]:
        """Those that are not `wanted` are left out, and are decoded only if others depend on them."""


@dataclass(frozen=True, eq=False)
class Drive:
    path: Path
    footage: Footage
    recorded: datetime | None = None
    track: Track | None = None
    odometry: Array | None = None  # (frames, 2) metres on the ground, from any origin.
    camera: Camera | None = None  # Where the drive states its own.
    notes: tuple[str, ...] = ()  # What the user should know about how it was read.
    calibration: Calibration | None = None  # Where it has a laser, and that is to be used.
    scan_files: tuple[Path, ...] = ()
    named_after: Path | None = None  # The folder of which it is the only recording.
    cut_short: bool = False
    gaps: tuple[int, ...] = ()  # The frames before which footage is missing.
    clock_holds_s: float = inf  # Up to this time, `recorded` tells when a frame was taken.
    by_camera: datetime | None = None  # Its start by the camera's own clock, where `recorded` may be by GPS.
    pace: float = 1  # Real seconds in one of the footage's, as the file states it.
    is_spherical: bool = False
    is_gps_misread: bool = False  # Whether the positions of its embedded GPS contradict their stored speed.
    gravity: Array = field(default_factory=lambda: np.zeros((0, 4)))  # See `read_gravity`.

    @property
    def name(self) -> str:
        path = self.named_after or self.path
        return printable((path.resolve().name if path.is_dir() else path.stem) or self.path.stem)
