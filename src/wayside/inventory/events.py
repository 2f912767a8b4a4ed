"""The record of events from outside the camera: reported faults, clock stops, holidays and crews' photos."""

import sqlite3
from collections.abc import Sequence
from datetime import date
from enum import StrEnum

from msgspec import Struct, convert, to_builtins

from wayside.core.findings import Status


class EventKind(StrEnum):
    FAULT = "fault"
    STOP = "stop"
    CALENDAR = "calendar"  # The region whose public holidays apply from `day` on.
    HOLIDAY = "holiday"  # One more day off.
    PHOTO = "photo"
    STATEMENT = "statement"  # That a register row is missing. It is stored as a correction, and not as an event.


class ContractEvent(Struct, frozen=True):
    """One row of the table `events`, which documents the fields."""

    kind: EventKind
    day: date
    last_day: date | None = None
    owner: str | None = None
    fault: Status | None = None
    road: str | None = None
    from_m: float | None = None
    to_m: float | None = None
    region: str | None = None
    found: str | None = None
    file: str | None = None
    reporter: str = ""
    remark: str = ""
    withdrawn: date | None = None
    number: int | None = None

    def covers(self, owners: Sequence[str], road: str | None, chainage_m: float | None) -> bool:
        """Return whether the scope of this stop includes the item that has these `owners` and this position."""
        if self.owner:
            return self.owner in owners
        if self.road and self.road != road:
            return False
        if chainage_m is None:
            return self.from_m is None and self.to_m is None
        return (self.from_m is None or self.from_m <= chainage_m) and (self.to_m is None or chainage_m <= self.to_m)


FIELDS = ContractEvent.__struct_fields__


class EventLog:
    """Rows are never deleted: a mistaken event is marked as withdrawn."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def add(self, event: ContractEvent) -> int:
        """Store `event`, and return its number."""
        query = f"INSERT INTO events ({', '.join(FIELDS)}) VALUES (:{', :'.join(FIELDS)}) RETURNING number"
        ((number,),) = self.database.execute(query, to_builtins(event))
        return number

    def withdraw(self, number: int, day: date) -> None:
        self.database.execute("UPDATE events SET withdrawn = ? WHERE number = ?", [day.isoformat(), number])

    def read(self, *, include_withdrawn: bool = False) -> list[ContractEvent]:
        """Return the events in the order of arrival."""
        query = f"SELECT {', '.join(FIELDS)} FROM events WHERE ? OR withdrawn IS NULL ORDER BY number"
        rows = self.database.execute(query, [include_withdrawn])
        return convert([dict(zip(FIELDS, row, strict=True)) for row in rows], list[ContractEvent])
