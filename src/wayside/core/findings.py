"""What an audit says about each asset."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from wayside.core.labels import AssetType, Kind

Box = tuple[float, float, float, float]
PassKey = tuple[str, int]  # A drive and a pass's number.


class Verdict(StrEnum):
    PRESENT = "present"
    HIDDEN = "hidden"
    MISSING = "missing"
    UNSEEN = "unseen"


class Reason(StrEnum):
    DETECTED = "detected"
    LOOKS_THE_SAME = "looks_the_same"
    LASER_ECHO = "laser_echo"
    VEHICLE = "vehicle"
    PERSON = "person"
    VEGETATION = "vegetation"
    OVERGROWN = "overgrown"
    STRUCTURE = "structure"
    PLACE_EMPTY = "place_empty"
    BEAM_PASSED = "beam_passed"
    NOT_YET_INSTALLED = "not_yet_installed"
    NOT_REGISTERED = "not_registered"
    TOO_FAR = "too_far"
    POOR_LIGHT = "poor_light"
    POOR_CONDITIONS = "poor_conditions"
    TOO_FEW_VIEWS = "too_few_views"
    INCONCLUSIVE = "inconclusive"
    CORRECTED = "corrected"


class Condition(StrEnum):
    LEANING = "leaning"
    DAMAGED = "damaged"
    REPLACED = "replaced"  # A sign that now means something else.


HARMED = (Condition.LEANING, Condition.DAMAGED)


class Status(StrEnum):
    """In the order in which they need attention."""

    MISSING = "missing"
    DAMAGED = "damaged"
    LEANING = "leaning"
    OVERGROWN = "overgrown"
    REPLACED = "replaced"
    UNCONFIRMED = "unconfirmed"
    NEW = "new"
    OK = "ok"
    RETIRED = "retired"


FAULTS = (Status.MISSING, Status.DAMAGED, Status.LEANING, Status.OVERGROWN)


class Review(StrEnum):
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    ADDED = "added"


class Job(StrEnum):
    ORDERED = "ordered"
    REPAIRED = "repaired"


def pass_name(drive: str, number: int) -> str:
    return drive if number == 1 else f"{drive} pass {number}"


@dataclass(frozen=True)
class Pass:
    """One run along a road, and the keys of the digests that it still has."""

    drive: str
    number: int
    recorded: datetime | None
    stretches: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return pass_name(self.drive, self.number)

    @property
    def day(self) -> date | None:
        return self.recorded.date() if self.recorded else None


@dataclass(frozen=True, slots=True)
class EvidenceFrame:
    """The frame that shows a verdict best."""

    stretch: str  # Its digest's key.
    view: int
    source_file: str
    frame: int
    time_s: float
    box: tuple[int, int, int, int]  # In upright source pixels.
    spot: tuple[float, ...] | None = None  # Foot, height and width in the stretch's scene.
    picture: str | None = None  # From the survey's folder.
    levelled: Box | None = None  # The box in the keyframe's pixels, where that is the source's frame turned.


@dataclass(frozen=True, slots=True)
class Observation:
    asset_id: str
    drive: str
    pass_number: int
    verdict: Verdict
    reason: Reason
    confidence: float
    evidence: EvidenceFrame | None
    condition: Condition | None = None
    found_as: Verdict | None = None  # The machine's verdict, where a person has overruled it.
    recorded: datetime | None = None  # Of the evidence, in UTC; of the drive's start if there is none.
    overruled_fault: Status | None = None  # The fault that the machine saw, where a person has overruled it.

    @property
    def picture(self) -> str | None:
        return self.evidence.picture if self.evidence else None

    @property
    def key(self) -> PassKey:
        """Of its pass."""
        return self.drive, self.pass_number

    @property
    def is_sound(self) -> bool:
        return self.verdict == Verdict.PRESENT and self.condition not in HARMED

    @property
    def fault(self) -> Status | None:
        """The fault that this pass is evidence of."""
        if self.verdict == Verdict.PRESENT:
            return Status(self.condition) if self.condition in HARMED else None
        if self.verdict == Verdict.MISSING:
            return Status.MISSING
        return Status.OVERGROWN if self.reason in (Reason.OVERGROWN, Reason.VEGETATION) else None

    @property
    def is_a_loss(self) -> bool:
        return self.verdict == Verdict.MISSING and self.reason != Reason.NOT_YET_INSTALLED


@dataclass(frozen=True)
class Asset:
    asset_id: str
    kind: Kind
    status: Status
    lat: float | None
    lon: float | None
    position_error_m: float | None
    road: str
    chainage_m: float | None
    side: str
    offset_m: float | None
    height_m: float | None
    support_id: str | None
    first_seen: date | None
    last_seen: date | None
    last_checked: date | None
    missing_since: date | None
    review: Review | None = None
    job: Job | None = None
    note: str | None = None
    register_id: str | None = None
    type: AssetType | None = None
    sign: str | None = None

    def but(self, **changes: object) -> Asset:
        """As `dataclasses.replace`, which takes ten times as long. A network's assets are each changed thrice."""
        changed = object.__new__(Asset)
        vars(changed).update(vars(self), **changes)
        return changed

    @property
    def name(self) -> str:
        """The register's id leads."""
        return self.register_id or self.asset_id

    @property
    def title(self) -> str:
        """What it is, in words, as exactly as that is known."""
        what = (self.type if self.type != AssetType.OTHER else None) or self.kind
        return f"{self.sign.partition('--')[2]} {what}".replace("-", " ") if self.sign else what.replace("_", " ")


@dataclass(frozen=True)
class Findings:
    passes: tuple[Pass, ...]
    assets: tuple[Asset, ...]
    observations: tuple[Observation, ...]
