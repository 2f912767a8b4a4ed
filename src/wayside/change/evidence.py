"""What stage 3 measures of one asset in one stretch. It is stored for good, so a new field needs a default."""

from enum import StrEnum, auto
from typing import NamedTuple

from msgspec import Struct

from wayside.core.findings import Condition, Reason, Verdict
from wayside.core.labels import NO_ASSET, Kind


class _Record(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Spot(_Record, frozen=True):
    """Where the asset is, or should be."""

    along_m: float  # From the stretch's own start.
    offset_m: float  # Positive to the right of the camera's path.
    metric: bool = True  # If not, those metres are a guess.
    past_the_end: bool = False  # The next stretch, or the next road, has the better view.
    lat_lon: tuple[float, float] | None = None
    variance_m2: float = 0  # Without the GPS's error.
    by_lidar: bool = False
    stated_error_m: float | None = None  # Where the place is the one that a survey of format 3 had worked out.


class Lean(_Record, frozen=True):
    tilt_deg: float  # Against gravity.
    least_tilt_deg: float  # Less the doubt about it.
    least_bent_deg: float = 0  # The same against its reference.


class Sighted(_Record, frozen=True):
    number: int | None  # Among the stretch's sightings; None if that reading of the drive is gone.
    kind: Kind
    strength: float
    length_m: float | None = None  # From foot to top, in the stretch's own metres.
    height_m: float | None = None  # Of its top above the road, if those metres were measured.
    lean: Lean | None = None
    support: int | None = None  # The pole that carries a sign.
    carries_a_sign: bool = False
    looks: dict[str, float] = {}  # As in its sighting.
    names: dict[str, float] = {}

    @property
    def worth(self) -> float:
        """Its strength, less the chance that it is a trunk, a fence post or the like."""
        return self.strength * (1 - self.looks.get(NO_ASSET, 0) * (not self.carries_a_sign))


class Shaft(_Record, frozen=True):
    """The shares of the nearest views in which each part of a post or a short pole is detected."""

    top_before: float  # In the reference.
    top: float
    only_bottom: float
    height_share: float = 0  # Of the reference's height, if it was sighted.


class Trace(_Record, frozen=True):
    """The detector's mean answer along its axis, over the nearest views that nothing blocks, less that beside it."""

    views: int
    best: float  # At the best place and lean.
    lean: Lean | None = None


class Views(_Record, frozen=True):
    """Counts of the keyframes that show the place of an asset that was not sighted."""

    usable: int = 0  # They show it as large as its reference does.
    occluded: dict[Reason, int] = {}
    clear: int = 0  # The counts from here on are among these.
    answering: int = 0
    silent: int = 0
    crowded: int = 0  # Another asset is so near in the picture that its looks spill over.
    struck: int = 0  # By the laser.
    passed: int = 0
    resemblance: float | None = None
    among_leaves: int = 0  # Leaves stand at its own depth on both sides.
    among_leaves_before: int = 0
    retrieved: float = 1  # The share of a reference's frames that the reverse check finds again.
    near_a_break: bool = False
    unranged: bool = False  # Its reference drove straight at it, without parallax, and this pass keeps another lane.
    carries_a_sign: bool = False
    has_a_stand_in: bool = False
    neighbours: int = 0  # Sightings nearby.
    neighbours_before: int = 0
    trace: Trace | None = None


class Obstacle(StrEnum):
    """What most likely kept a stretch from registering."""

    NO_REFERENCE = auto()
    LIGHT = auto()
    TRAFFIC = auto()
    BLUR = auto()
    MOUNT = auto()
    LENS = auto()
    ELSEWHERE = auto()


OBSTACLES = {
    Obstacle.NO_REFERENCE: "The frames to compare them with are lost or freed. The next drive will have these.",
    Obstacle.LIGHT: "They are too dark or too bright. Drive by day, and not into a low sun.",
    Obstacle.TRAFFIC: "Traffic fills much of them. Keep further behind lorries.",
    Obstacle.BLUR: "They show too little detail. Check for fog, a wet or dirty windscreen, and the focus.",
    Obstacle.MOUNT: "The camera points another way than before. Aim it along the road.",
    Obstacle.LENS: "The lens is far wider or narrower than before. Use one camera mode.",
    Obstacle.ELSEWHERE: "The GPS log may be out of step with the video, or the roadside may have changed much.",
}


class Settled(_Record, frozen=True):
    """A verdict without measurements: a person's, or one from a survey of format 3."""

    verdict: Verdict
    reason: Reason
    confidence: float
    condition: Condition | None = None


class Evidence(_Record, frozen=True):
    spot: Spot | None = None  # None if the stretch did not register there.
    sighted: Sighted | None = None
    shaft: Shaft | None = None
    views: Views | None = None
    settled: Settled | None = None
    reference: int | None = None  # The stretch whose sighting it was compared with.
    registration_score: float | None = None  # None if it was known by the pattern of the assets.
    obstacle: Obstacle | None = None  # Where it did not register.
    before_the_pass: bool = False  # It stands before the junction, on the road of the pass before.
    beyond_the_stretch: bool = False  # Too far past its end to have been seen well, or left to the next.


class Visit(NamedTuple):
    """An asset's evidence from one stretch. Visits sort in the order of recording."""

    drive: int  # Its rank among the drives.
    pass_number: int
    stretch: int
    cause: int  # The drive on whose arrival it was measured.
    evidence: Evidence
