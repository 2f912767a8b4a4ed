"""Which days count towards a deadline: working days, and days on which the clock is not stopped."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from typing import TYPE_CHECKING

from wayside.core.errors import InputError
from wayside.inventory.events import ContractEvent, EventKind

if TYPE_CHECKING:
    from holidays import HolidayBase

ONE_DAY = timedelta(1)
SATURDAY = 5


@cache
def load_holidays(region: str) -> HolidayBase:
    """Return the public holidays of `region`: an ISO 3166 code such as `ES` or `ES-AN`."""
    import holidays  # Slow to import, and needed only for working days.

    country, _, subdivision = region.partition("-")
    if country not in (supported := holidays.list_supported_countries()):
        raise InputError(region, "is not a known country's code", "Give an ISO 3166 code, such as ES or ES-AN.")
    if subdivision and subdivision not in supported[country]:
        known = ", ".join(f"{country}-{each}" for each in supported[country])
        raise InputError(region, f"is not a region of {country}", f"Give one of {known or country}.")
    return holidays.country_holidays(country, subdiv=subdivision or None)


class WorkingCalendar:
    """Without a region, the working days are Monday to Friday."""

    def __init__(self, events: Sequence[ContractEvent]) -> None:
        regions = {each.day: each.region for each in events if each.kind == EventKind.CALENDAR}
        self._regions = sorted(regions.items(), reverse=True)
        self._days_off = {each.day for each in events if each.kind == EventKind.HOLIDAY}

    def is_working_day(self, day: date) -> bool:
        if day in self._days_off:
            return False
        if not (region := next((region for first_day, region in self._regions if first_day <= day), None)):
            return day.weekday() < SATURDAY
        # The membership test comes first, since it loads that year's weekend days that are worked.
        return day not in (holidays := load_holidays(region)) and holidays.is_working_day(day)


def list_stopped_days(stops: Iterable[ContractEvent]) -> set[date]:
    return {
        stop.day + timedelta(offset)
        for stop in stops
        for offset in range(((stop.last_day or stop.day) - stop.day).days + 1)
    }
