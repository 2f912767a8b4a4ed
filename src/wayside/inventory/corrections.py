"""What people have said of a survey's findings."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum

from wayside.core.findings import Box, PassKey, Status
from wayside.core.labels import Kind

BEFORE_ALL: PassKey = ("", 0)  # In place of a pass that has been removed.
OF_A_ROW = "register:"  # Precedes the name of a register row where it stands for an asset id.


class Action(StrEnum):
    CONFIRM = "confirm"
    VERDICT = "verdict"  # To a verdict or a condition.
    KIND = "kind"
    TYPE = "type"
    SIGN = "sign"  # To a name, or to none.
    REJECT = "reject"
    MERGE = "merge"  # Into another asset.
    ADD = "add"
    NOTE = "note"
    ACCEPT = "accept"  # Into the register, under an id. Without one, that is taken back.
    ORDER = "order"
    RETIRE = "retire"
    RESTORE = "restore"  # Takes back a rejection, a merge, an order or a retirement.
    STATE = "state"  # Of a register row without an asset, on a day: see `RowState`.


@dataclass(frozen=True)
class Correction:
    asset_id: str
    action: Action
    value: str
    run: PassKey  # Whose verdict is changed. For other actions, the latest pass by the asset.
    made: datetime
    status: Status | None = None  # Of the asset once it was made.
    day: date | None = (
        None  # For a register row: the date of its state, or the day on which the ordered defect was found.
    )

    @property
    def key(self) -> tuple[str, datetime]:
        """What tells it from every other, whatever its drive is called."""
        return self.asset_id, self.made


def get_next_timestamp(earlier: Iterable[Correction]) -> datetime:
    """Return the current time, or just after the last of `earlier` if the clock is coarse or has been set back."""
    return max([datetime.now(UTC), *(each.made + timedelta(microseconds=1) for each in earlier)])


@dataclass(frozen=True)
class Lesson:
    """A box in a picture that holds an asset, or something that was taken for one."""

    jpeg: bytes
    packed_maps: bytes
    box: Box  # In the picture's pixels.
    kind: Kind | None
