"""The dates from which each version of the register, the sections and the terms applies."""

import sqlite3
from collections.abc import Collection
from datetime import date, timedelta
from enum import StrEnum

from wayside.inventory.dates import CONFIRM_REMEDY, MAX_GAP_DAYS, UnconfirmedDateError

MAX_NOTICE_DAYS = 366
MAX_CONTRACT_AGE_DAYS = 3660


class Part(StrEnum):
    """What is versioned independently. The values appear in messages."""

    REGISTER = "register"
    SECTIONS = "sections"
    ROUTE_SECTIONS = "route's sections"
    DAYS_ALLOWED = "days allowed"
    TYPES = "types"
    DETAILS = "contract's details"


def get_today() -> date:
    return date.today()


class Versions:
    """Each part has an initial version from `date.min`, which is empty unless it was given for that date."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def list_dates(self, *parts: Part) -> list[date]:
        """Return the first days of the versions of `parts` in ascending order, beginning with `date.min`."""
        rows = self.database.execute("SELECT part, valid_from FROM agency_versions")
        return sorted({date.min, *(date.fromisoformat(text) for part, text in rows if part in parts)})

    def get_first_day(self, part: Part, day: date) -> date:
        """Return the first day of the version of `part` that is in force on `day`."""
        return max(first_day for first_day in self.list_dates(part) if first_day <= day)

    def add_version(self, part: Part, valid_from: date) -> None:
        """A version that is corrected keeps the day on which it was first given."""
        self._insert_version(part, valid_from, get_today())

    def record_initial_versions(self) -> None:
        """Record the parts that a survey had before format 6, before any of them is replaced."""
        for part in Part:
            if self.get_given_day(part) == date.min:
                self._insert_version(part, date.min, date.min)

    def _insert_version(self, part: Part, valid_from: date, given: date) -> None:
        values = [part, valid_from.isoformat(), given.isoformat()]
        self.database.execute("INSERT OR IGNORE INTO agency_versions VALUES (?, ?, ?)", values)

    def describe_version(self, part: Part, valid_from: date, *, is_default: bool) -> str:
        """Return the days on which the version of `part` from `valid_from` applies, as a message."""
        dates = self.list_dates(part)
        next_day = min((day for day in dates if day > valid_from), default=None)
        message = f"Applying the {part} from {'the start' if valid_from == date.min else valid_from}"
        message += f" until {next_day - timedelta(1)}." if next_day else "."
        if is_default and valid_from > date.min:
            previous = max(day for day in dates if day < valid_from)
            value = previous if previous > date.min else "start"
            message += f" To correct the earlier months too, set --valid-from to {value}."
        return message

    def get_default_date(self, part: Part) -> date:
        """Return the first day of a version of `part` that is given without `valid_from`.

        It corrects the latest version, except in months that may have been invoiced: those that are closed, and all
        that have ended if that version was given before the current month. For a new `part`, any other counts.
        """
        candidates, month_start = [self.list_dates(part)[-1]], get_today().replace(day=1)
        given = self.get_given_day(part) or (None if part == Part.REGISTER else self._get_first_given_day())
        if given and given < month_start:
            candidates.append(month_start)
        if month := self.database.execute("SELECT max(month) FROM closed_months").fetchone()[0]:
            candidates.append((date.fromisoformat(f"{month}-01") + timedelta(31)).replace(day=1))
        return max(candidates)

    def require_plausible_date(self, valid_from: date, parts: Collection[Part]) -> None:
        """Raise `UnconfirmedDateError` if `valid_from` is far ahead, or would change many months of `parts`."""
        if valid_from not in self.list_dates(*parts):
            is_replacing = any(map(self.get_given_day, parts))
            max_age_days = MAX_GAP_DAYS if is_replacing else MAX_CONTRACT_AGE_DAYS
            self._require_in_range("--valid-from", valid_from, max_age_days, MAX_NOTICE_DAYS)

    def require_plausible_start(self, start: date) -> None:
        self._require_in_range("--contract-start", start, MAX_CONTRACT_AGE_DAYS, MAX_GAP_DAYS)

    def _require_in_range(self, option: str, day: date, max_days_before: int, max_days_after: int) -> None:
        recorded = self.database.execute("SELECT max(recorded) FROM drives").fetchone()[0]
        reference = date.fromisoformat(recorded[:10]) if recorded else get_today()
        offset_days = (day - reference).days
        if offset_days > max_days_after or -offset_days > (max_days_before if recorded else MAX_CONTRACT_AGE_DAYS):
            relation = f"{'after' if offset_days > 0 else 'before'} {'the latest drive' if recorded else 'today'}"
            raise UnconfirmedDateError(option, f"{day} is {abs(offset_days)} days {relation}", CONFIRM_REMEDY)

    def _get_first_given_day(self) -> date | None:
        stored = (date.fromisoformat(text) for (text,) in self.database.execute("SELECT given FROM agency_versions"))
        return min([*stored, *filter(None, map(self.get_given_day, Part))], default=None)

    def get_given_day(self, part: Part) -> date | None:
        """Return when the latest version of `part` was given. Before format 6 that was not stored."""
        query = "SELECT given FROM agency_versions WHERE part = ? ORDER BY valid_from DESC"
        if row := self.database.execute(query, [part]).fetchone():
            return date.fromisoformat(row[0])
        table = {Part.REGISTER: "register", Part.SECTIONS: "sections", Part.DAYS_ALLOWED: "days_allowed"}.get(part)
        condition = "NOT of_route" if part == Part.SECTIONS else "TRUE"
        return (
            date.min if table and self.database.execute(f"SELECT 1 FROM {table} WHERE {condition}").fetchone() else None
        )
