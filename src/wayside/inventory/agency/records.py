"""The agency's centre lines and register, and what comes of comparing a survey with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from wayside.core.arrays import Array, LatLons
from wayside.core.findings import PassKey, Reason, Status, Verdict
from wayside.core.labels import AssetType, Kind


@dataclass(frozen=True)
class Account:
    """How a file was read."""

    path: Path
    titles: dict[str, str] = field(default_factory=dict)  # By role.
    notes: list[str] = field(default_factory=list)  # On what the file left open, and what was left out.


@dataclass(frozen=True)
class CentreLine:
    road: str
    lat_lon: LatLons  # (N, 2), a few metres apart, in the order of the kilometres.
    chainage_m: Array  # (N,)


class RegisterRow(NamedTuple):
    register_id: str
    kind: Kind | None
    lat: float | None
    lon: float | None
    road: str | None
    chainage_m: float | None
    side: str | None
    other_kind: bool = False  # As a culvert or a barrier is, in a register that has posts or signs too.
    type: AssetType | None = None


@dataclass(frozen=True)
class Register:
    rows: list[RegisterRow]
    cells: list[dict[str, str]]  # Each row as it was written, by its columns' titles.
    titles: dict[str, str]  # By role.
    crs: str | None  # Of its columns x and y.
    notes: Sequence[str] = ()
    faults: dict[int, str] = field(default_factory=dict)  # By the row's number, what could not be read in it.
    by_route: Callable[[Sequence[CentreLine]], Register] | None = None  # If a route could tell how it is meant.
    parts: Sequence[Register] = ()  # Each file's own, if it was merged from several.

    def settled(self, route: Sequence[CentreLine]) -> Register:
        """As it reads beside a route that was not given with it."""
        return self.by_route(route) if self.by_route and route else self


class Section(NamedTuple):
    name: str
    road: str  # Empty for any.
    from_m: float
    to_m: float


@dataclass(frozen=True)
class Driven:
    """The path of one stretch. It outlives the stretch's digest."""

    stretch: str
    run: PassKey
    length_m: float | None
    lat_lon: LatLons  # (N, 2); empty without GPS, and once a later drive has displaced it.
    freed: bool


class Outcome(StrEnum):
    NOT_ON_ROAD = "not_on_road"
    NOT_IN_REGISTER = "not_in_register"
    NOT_SURVEYED = "not_surveyed"
    NO_POSITION = "no_position"
    OTHER_KIND = "other_kind"
    MATCHED = "matched"


@dataclass(frozen=True)
class Reconciled:
    register_id: str | None
    asset_id: str | None
    outcome: Outcome
    kind: Kind | None
    status: Status | None
    lat: float | None
    lon: float | None
    road: str | None
    chainage_m: float | None
    side: str | None
    apart_m: float | None
    type: AssetType | None = None
    register_type: AssetType | None = None
    verdict: Verdict | None = None  # On the place of a row that has no asset.
    reason: Reason | None = None
    picture: str | None = None


@dataclass(frozen=True)
class Gap:
    """Where a regular run of posts has none. It is a suspicion: a drive may leave the road there."""

    after_id: str
    before_id: str
    lat: float
    lon: float
    road: str
    chainage_m: float
    side: str
    spacing_m: float


class Cover(StrEnum):
    SURVEYED = "surveyed"
    NOT_SEEN = "not_seen"
    NOT_DRIVEN = "not_driven"


@dataclass(frozen=True)
class Piece:
    """A length of road that is covered alike."""

    cover: Cover
    last_driven: date | None
    road: str
    chainage_m: float | None
    length_m: float
    lat_lon: LatLons
