"""A survey's drives, in the order of recording."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import accumulate, count
from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.findings import EvidenceFrame, PassKey

Run = tuple[int, int]  # A drive's id and a pass's number. Unlike a `PassKey`, it outlasts a renaming.
EARLIEST = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Clock:
    """From a time in one of a drive's files to the time since the drive began."""

    starts_s: dict[str, float] = field(default_factory=dict)  # Of the chapters.
    rate: float = 1  # Over 1 in a time-lapse.


@dataclass(frozen=True)
class Reading:
    """One drive as stage 1 has mapped it."""

    name: str  # A number is added if another drive has it.
    key: str | None  # A hash of the footage, its GPS and the options; a colon; and one of the method.
    clips: frozenset[str]
    recorded: datetime | None
    has_gps: bool
    passes: list[list[str]]  # The keys of each one's digests.
    notes: tuple[str, ...] = ()
    clock: Clock = field(default_factory=Clock)
    folders: tuple[str, ...] = ()  # Where its files lie.
    skipped_m: float = 0  # Off the route.
    options: str | None = None  # See `encode_options`.


@dataclass(frozen=True)
class StoredDrive:
    id: int
    name: str  # Empty while a new reading replaces it.
    reading: str | None
    recorded: datetime | None
    has_gps: bool
    notes: tuple[str, ...]
    clock: Clock
    options: str | None = None  # None before format 6.

    @cached_property
    def day(self) -> date | None:
        return self.recorded.date() if self.recorded else None

    def time_of(self, frame: EvidenceFrame | None) -> datetime | None:
        elapsed_s = self.clock.rate * (self.clock.starts_s.get(frame.source_file, 0) + frame.time_s) if frame else 0
        return self.recorded and datetime.fromtimestamp(int(self._start_s + elapsed_s + 5e-7), UTC)

    @cached_property
    def _start_s(self) -> float:
        return self.recorded.timestamp() if self.recorded else 0


def by_date[Item](items: Sequence[Item], times: Sequence[datetime | None]) -> list[Item]:
    """The order for drives that are given together. One without a date keeps its place."""
    dated = iter(sorted((time, at) for at, time in enumerate(times) if time))
    return [items[next(dated)[1] if time else at] for at, time in enumerate(times)]


def list_directories(files: Sequence[Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(file.absolute().parent) for file in files))


class Drives:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.arrived, self._audit = database, set[int](), 0
        self.verified_files: dict[int, Sequence[Path]] = {}  # Of the known drives that this audit was given again.

    @cached_property
    def by_id(self) -> dict[int, StoredDrive]:
        """In the order of recording."""
        stored = self.database.execute(
            "SELECT id, name, reading, recorded, has_gps, notes, clock, options FROM drives ORDER BY position, id"
        )
        drives = [
            StoredDrive(
                number, name or "", key, time and datetime.fromisoformat(time), bool(has_gps),
                tuple(json.loads(notes)), Clock(**json.loads(clock)), options,
            )
            for number, name, key, time, has_gps, notes, clock, options in stored
        ]  # fmt: skip
        # One without a date follows all that were given before it, so that a late drive does not move it.
        latest = accumulate((each.recorded or EARLIEST for each in drives), max)
        times = {each.id: each.recorded or time for each, time in zip(drives, latest, strict=True)}
        return {each.id: each for each in sorted(drives, key=lambda each: times[each.id])}

    @cached_property
    def ranks(self) -> dict[int, int]:
        return {number: rank for rank, number in enumerate(self.by_id)}

    @cached_property
    def by_rank(self) -> list[StoredDrive]:
        return list(self.by_id.values())

    @cached_property
    def by_name(self) -> dict[str, StoredDrive]:
        return {each.name: each for each in self.by_rank}

    @cached_property
    def days(self) -> dict[str, date | None]:
        return {each.name: each.day for each in self.by_rank}

    def day_of(self, run: Run) -> date | None:
        return self.by_id[run[0]].day

    def order(self, run: Run) -> tuple[int, int]:
        """Sorts in the order of recording."""
        return self.ranks[run[0]], run[1]

    def order_of(self, key: PassKey) -> tuple[int, int]:
        """The same. A pass that is gone comes before all."""
        return self.order((self.by_name[key[0]].id, key[1])) if key[0] in self.by_name else (-1, 0)

    def last_added(self) -> set[int]:
        """By the last audit that added any. In a survey of an older format, that is taken to be the latest day's."""
        stored = self.database.execute("SELECT drive FROM arrivals WHERE audit = (SELECT max(audit) FROM arrivals)")
        latest = {each.id for each in self.by_rank if each.day == self.by_rank[-1].day}
        return {drive for (drive,) in stored} or latest

    def folders(self, drive: int) -> list[Path]:
        """Decode the JSON in Python: SQLite cannot return the surrogates of a name that is not UTF-8."""
        rows = self.database.execute("SELECT folders FROM arrivals WHERE drive = ?", [drive])
        return [Path(directory) for (text,) in rows for directory in json.loads(text)]

    def note_footage(self, drive: int, files: Sequence[Path]) -> None:
        """Record where the footage of a known drive is now. The caller has verified `files` by their hashes."""
        self.verified_files[drive] = files
        query = "UPDATE arrivals SET folders = ? WHERE drive = ?"
        self.database.execute(query, [json.dumps(list_directories(files)), drive])

    def get_verified_file(self, drive: int, name: str) -> Path | None:
        """Return the file that was called `name` when the drive was read. A drive's only file may have been renamed."""
        files = self.verified_files.get(drive, ())
        return files[0] if len(files) == 1 else next((file for file in files if file.name == name), None)

    def skipped_m(self, drive: int) -> float:
        return self.database.execute("SELECT total(skipped_m) FROM arrivals WHERE drive = ?", [drive]).fetchone()[0]

    def note_arrival(self, drive: int, reading: Reading) -> None:
        """Those that arrive while the survey is open are one audit's."""
        if not self.arrived:
            (self._audit,) = self.database.execute("SELECT coalesce(max(audit), 0) + 1 FROM arrivals").fetchone()
        values = [drive, self._audit, reading.skipped_m, json.dumps(reading.folders)]
        self.database.execute("INSERT INTO arrivals VALUES (?, ?, ?, ?)", values)
        self.arrived.add(drive)

    def named(self, name: str) -> StoredDrive:
        if name in self.by_name:
            return self.by_name[name]
        raise InputError(name, "is not a drive of this survey", "`wayside drives SURVEY` lists them.")

    def sharing(self, clips: frozenset[str]) -> dict[int, frozenset[str]]:
        """The clips of each drive that holds any of these, in the order of arrival."""
        stored = self.database.execute(
            "SELECT drive, group_concat(content) FROM clips WHERE drive IN"
            " (SELECT drive FROM clips WHERE content IN (SELECT value FROM json_each(?))) GROUP BY 1 ORDER BY 1",
            [json.dumps(sorted(clips))],
        )
        return {drive: frozenset(own.split(",")) for drive, own in stored}

    def add(self, reading: Reading, replaced: Sequence[int] = ()) -> int:
        """It takes the name and the place of the first drive that it replaces."""
        taken = {each.name for each in self.by_rank}
        names = (reading.name if number == 1 else f"{reading.name}-{number}" for number in count(1))
        name = self.by_id[replaced[0]].name if replaced else next(name for name in names if name not in taken)
        for each in replaced:
            self.database.execute("UPDATE corrections SET drive = ? WHERE drive = ?", [name, self.by_id[each].name])
            self.database.execute("UPDATE drives SET name = NULL WHERE id = ?", [each])
        ((drive,),) = self.database.execute(
            "INSERT INTO drives (name, position, reading, recorded, has_gps, notes, clock, options)"
            " VALUES (?, coalesce((SELECT position FROM drives WHERE id = ?),"
            " (SELECT max(position) + 1 FROM drives), 0), ?, ?, ?, ?, ?, ?) RETURNING id",
            [
                name, replaced[0] if replaced else None, reading.key, reading.recorded and reading.recorded.isoformat(),
                reading.has_gps, json.dumps(reading.notes), json.dumps(vars(reading.clock)), reading.options,
            ],
        )  # fmt: skip
        self.database.executemany("INSERT INTO clips VALUES (?, ?)", [(clip, drive) for clip in sorted(reading.clips)])
        self._changed()
        return drive

    def set_options(self, reading_key: str, options: str) -> None:
        self.database.execute("UPDATE drives SET options = ? WHERE reading = ?", [options, reading_key])
        self._changed()

    def rename(self, drive: int, name: str) -> None:
        self.database.execute("UPDATE corrections SET drive = ? WHERE drive = ?", [name, self.by_id[drive].name])
        self.database.execute("UPDATE drives SET name = ? WHERE id = ?", [name, drive])
        self._changed()

    def delete(self, drive: int) -> None:
        for table in ("clips", "arrivals"):
            self.database.execute(f"DELETE FROM {table} WHERE drive = ?", [drive])
        self.database.execute("DELETE FROM drives WHERE id = ?", [drive])
        self._changed()

    def _changed(self) -> None:
        for name in ("by_id", "ranks", "by_rank", "by_name", "days"):
            vars(self).pop(name, None)
