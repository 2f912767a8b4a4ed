"""What a user may set."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import Self

from wayside.core.errors import InputError
from wayside.core.windows import extend_path

SHIPPED_WEIGHTS_NAMES = Path("default"), Path("open")  # Both name the one shipped segmenter.


class Method(StrEnum):
    """How frames of two drives are matched."""

    GEOMETRIC = "geometric"
    SIFT = "sift"
    HESSIAN_SIFT = "hessian-sift"
    RESNET_GEM = "resnet-gem"
    PLACE_HEAD = "place-head"


class Device(StrEnum):
    """What runs the network."""

    AUTO = "auto"  # A GPU if there is one that works, else `cpu`.
    CPU = "cpu"
    CUDA = "cuda"
    REFERENCE = "reference"  # Torch on the processor.


@dataclass(frozen=True)
class Settings:
    field_of_view_deg: float | None = None
    """Across the picture's longer side. By default it is read from the drive, or estimated."""
    spacing_m: float = 4.0
    """Distance between the frames that are looked at."""
    corridor_m: float = 15.0
    """Assets further than this from the camera's path are not recorded."""
    clock_offset_s: float | None = None
    """Added to the camera's clock before it is paired with a GPS log. By default it is worked out."""
    weights: Path | None = None
    """A file from `train segmenter`. `default` and `open` name the shipped weights."""
    matcher: str | None = None
    """A file from `wayside train matcher`, an SfM checkpoint or a ResNet's name, to tell places apart with."""
    laser: bool = True
    """Whether to use a drive's laser scans."""
    calibration: Path | None = None
    """A file that relates the laser to the camera, in place of the drive's own."""
    topics: tuple[str, ...] = ()
    """Which topics of a ROS bag to read, where it has several of one type."""
    gps: tuple[Path, ...] = ()
    """GPS logs, in place of the drives' own GPS. One may cover many recordings."""
    route: tuple[Path, ...] = ()
    """The agency's centre lines and kilometre marks. The survey keeps them."""
    register: tuple[Path, ...] = ()
    """The agency's list of assets, in one file or several. The survey keeps it."""
    crs: str | None = None
    """The coordinate system of the route and the register, such as EPSG:25830, where they state none."""
    columns: tuple[str, ...] = ()
    """Which of their columns holds what, each as ROLE=NAME."""
    teach: bool = True
    """Whether the assets added and rejected in review tune the detector."""
    device: Device = Device.AUTO
    """What runs the network."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers read the footage."""
    sections: tuple[Path, ...] = ()
    """The contract's sections, in one table or several. The survey keeps them."""
    days_allowed: tuple[str, ...] = ()
    """For mending, each as in `missing=7` or `missing:sign=2`. The survey keeps them."""
    off_route: bool = False
    """Whether to read the parts of a drive that lie off the route too."""
    valid_from: date | str | None = None
    """The first day on which this call's register, sections and terms apply, or `start` for all time."""
    id_map: Path | None = None
    """A table with `old_id` and `new_id`, for a renumbered register."""
    types: tuple[str, ...] = ()
    """The asset types that are in the contract, or `all`. The survey keeps them, and the five below."""
    contract_start: date | str | None = None
    """No defect's time runs before this day."""
    contractor: str | None = None
    client: str | None = None
    contract: str | None = None
    """The contract's name or number."""
    target_percent: float | None = None
    """The share of assets in place that the contract requires."""
    confirm: bool = False
    """Whether to accept a date that is far from the survey's, or an id map that pairs distant rows."""
    explicit: frozenset[str] | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Names of the fields that override a known drive's stored options. By default, those passed to the constructor."""

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        settings = super().__new__(cls)
        argument_names = frozenset([*list(cls.__dataclass_fields__)[: len(args)], *kwargs])
        object.__setattr__(settings, "_argument_names", argument_names)
        return settings

    def __post_init__(self) -> None:
        if self.explicit is None:
            object.__setattr__(self, "explicit", vars(self)["_argument_names"])
        for name in ("weights", "calibration", "id_map"):
            object.__setattr__(self, name, getattr(self, name) and Path(getattr(self, name)))
        for name in ("gps", "route", "register", "sections"):
            paths = getattr(self, name) or ()
            object.__setattr__(
                self, name, tuple(map(extend_path, [paths] if isinstance(paths, str | PathLike) else paths))
            )
        for name in ("days_allowed", "types"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, (getattr(self, name),))
        if self.device not in list(Device):
            raise InputError("device", f"{self.device!r} is not known", f"Choose from {', '.join(Device)}.")
        limits = (
            ("field of view", self.field_of_view_deg, 20, 160),
            ("spacing", self.spacing_m, 0.5, 6),
            ("corridor", self.corridor_m, 2, 40),
            ("clock offset", self.clock_offset_s, -2e9, 2e9),
            ("target in per cent", self.target_percent, 2, 100),  # So that a share such as 0.95 or 1 is refused.
        )
        for name, value, low, high in limits:
            if value is not None and not low <= value <= high:
                raise InputError(name, f"{value:g} is out of range", f"Give a value from {low:g} to {high:g}.")


DEFAULTS = Settings()
