"""What reading the drives will take: said before it starts, and refused if the disk is too small."""

import logging
import shutil
import time
from collections.abc import Sequence
from math import prod
from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.progress import READING, Progress
from wayside.mapping.digest import Order

KEYFRAME_BYTES = 150_000  # With its share of the evidence pictures. Towns and woods take 130,000, open land less.
WHOLE_BYTES_PER_PIXEL = 0.04  # On a road's first drive, about every fourth keyframe is also kept whole.
TIMED_S, WORTH_SAYING_S, WORTH_SAYING_KM = 20, 60, 0.1
log = logging.getLogger("wayside")


class Forecast:
    def __init__(self, orders: Sequence[Order], folder: Path, progress: Progress) -> None:
        self.km, self._progress = sum(order.stretch.length_m for order in orders) / 1000, progress
        needed = sum(
            order.keyframes * (KEYFRAME_BYTES + WHOLE_BYTES_PER_PIXEL * prod(order.drive.footage.size))
            for order in orders
        )
        disk = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        if needed > (free := shutil.disk_usage(disk).free):
            raise InputError(
                disk,
                f"has {_size(free)} free, and these {self.km:.1f} km need about {_size(needed)}",
                "Make room, as with `wayside prune`, or give fewer drives at a time.",
            )
        if self.km >= WORTH_SAYING_KM:
            log.info("Reading %.1f km, which need about %s of disk.", self.km, _size(needed))
        self._first: tuple[float, float] | None = None
        self._said = False

    def tell(self, done_km: float) -> None:
        """The pace is taken from the first frames that are read, since it depends on the machine and the footage."""
        self._progress(READING, min(done_km, self.km), self.km)
        if self._said or not done_km:
            return
        since, from_km = self._first = self._first or (time.monotonic(), done_km)
        if (elapsed_s := time.monotonic() - since) >= TIMED_S and done_km > from_km:
            self._said, left_s = True, elapsed_s * (self.km - done_km) / (done_km - from_km)
            if left_s >= WORTH_SAYING_S:
                log.info("At this pace that takes about %s.", _duration(left_s))


def _size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds >= 5400 else f"{max(seconds / 60, 2):.0f} minutes"
