"""What has been ordered of a crew for a defect, and what the crew has reported back."""

import sqlite3
from collections.abc import Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

COLUMNS = "owner, found, event, day, remark, list_modified"


class Event(StrEnum):
    ORDERED = "ordered"  # For a reported fault, or a register row without an asset. Any other order is a correction.
    DONE = "done"
    NOT_DONE = "not_done"
    REMARK = "remark"


ANSWERS = (Event.DONE, Event.NOT_DONE)


class Entry(NamedTuple):
    owner: str  # See `Holding.owners`.
    found: str  # The end of the defect's id at the time.
    event: Event
    day: date | None
    remark: str
    list_modified: datetime | None = None  # When the list that it comes from was last saved.


class CrewLog:
    """It is only appended to. Of a defect's answers, the last one is in force."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def keep(self, entry: Entry, event_number: int | None = None) -> None:
        """An entry with an `event_number` is withdrawn with that event."""
        modified = entry.list_modified and entry.list_modified.isoformat()
        self.database.execute(
            f"INSERT INTO crew ({COLUMNS}, event_number) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [entry.owner, entry.found, entry.event, str(entry.day or ""), entry.remark, modified, event_number],
        )

    def of(self, owners: Sequence[str]) -> list[Entry]:
        """In the order of arrival."""
        query = (
            f"SELECT {COLUMNS} FROM crew WHERE owner IN ({', '.join('?' * len(owners))})"
            " AND NOT EXISTS (SELECT 1 FROM events WHERE events.number = event_number AND withdrawn NOT NULL)"
            " ORDER BY number"
        )
        return [
            Entry(
                owner, found, Event(event), date.fromisoformat(day) if day else None, remark,
                datetime.fromisoformat(modified) if modified else None,
            )
            for owner, found, event, day, remark, modified in self.database.execute(query, owners)
        ]  # fmt: skip

    def get_done_days(self, owners: Sequence[str]) -> list[date]:
        """Return the day of each defect of `owners` whose latest answer is that it was done."""
        answers = {entry.found: entry for entry in self.of(owners) if entry.event in ANSWERS}
        return [entry.day for entry in answers.values() if entry.day]
