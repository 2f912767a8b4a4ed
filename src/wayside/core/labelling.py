"""How a scene is to be labelled, and the result."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from wayside.core.errors import InputError
from wayside.core.labels import Label

if TYPE_CHECKING:
    from wayside.core.arrays import Array


class SegmentMethod(StrEnum):
    NETWORK = "network"
    CCRF = "ccrf"
    ONLINE_CCRF = "online-ccrf"
    FUSED = "fused"


class ClassPreset(StrEnum):
    WAYSIDE = "wayside"
    PAPER = "paper"


class Overlay(StrEnum):
    PICTURES = "pictures"
    VIDEO = "video"


class LaserUse(StrEnum):
    USED = "used"
    NO_SCAN = "no_scan"
    """None was given, or it had next to no points."""
    OUT_OF_PICTURE = "out_of_picture"
    MISALIGNED = "misaligned"
    """Its points do not fit the picture where the calibration puts them."""


@dataclass(frozen=True)
class Model:
    method: SegmentMethod | str = SegmentMethod.FUSED
    preset: ClassPreset | str = ClassPreset.WAYSIDE
    """`paper` gives `ccrf` and `online-ccrf` the paper's seven classes, in which poles and signs are unknown."""
    window: int = 10
    """How many of the last frames are learned from: the paper's M."""
    learn_every: int = 1
    """Learn after every so many frames. With 0, only when asked."""

    def __post_init__(self) -> None:
        for name, kind in (("method", SegmentMethod), ("preset", ClassPreset)):
            if (value := getattr(self, name)) not in list(kind):
                raise InputError(str(value), f"is not a {name}", f"Choose from {', '.join(kind)}.")
        if self.preset == ClassPreset.PAPER and not self.is_the_papers:
            raise InputError("preset paper", f"is not for the method {self.method}", "Choose ccrf or online-ccrf.")
        if not 1 <= self.window <= 1000 or self.learn_every < 0:
            raise InputError("learning", "is out of range", "Give a window of 1 to 1000 frames, and a rate from 0.")

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, in the order of the parameters' columns."""
        if self.preset == ClassPreset.WAYSIDE:
            return tuple(Label)[1:]
        return Label.PERSON, Label.GROUND, Label.VEGETATION, Label.BUILDING, Label.SKY, Label.VEHICLE, Label.UNKNOWN

    @property
    def is_the_papers(self) -> bool:
        return self.method in (SegmentMethod.CCRF, SegmentMethod.ONLINE_CCRF)

    @property
    def learns(self) -> bool:
        return self.method in (SegmentMethod.ONLINE_CCRF, SegmentMethod.FUSED)


@dataclass(frozen=True)
class Labelling:
    pixels: Array
    """(H, W) class ids."""
    points: Array
    """(N,) class ids in the scan's order, 0 outside the picture or if it is misaligned. Empty without a scan."""
    laser: LaserUse
