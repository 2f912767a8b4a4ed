"""Which part of a survey to export."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from wayside.core.errors import InputError
from wayside.core.findings import Status
from wayside.core.labels import AssetType, Kind


class Layer(StrEnum):
    ASSETS = "assets"
    OBSERVATIONS = "observations"
    COVERAGE = "coverage"
    GAPS = "gaps"
    REGISTER = "register"
    DEFECTS = "defects"
    INDICATORS = "indicators"
    CHANGES = "changes"
    JOBS = "jobs"  # A crew's list, to be filled in and read back.
    MASTER = "master"  # The register in its own columns, with the findings beside them.
    ADJUSTMENTS = "adjustments"  # To closed months, for the next month that is closed.


@dataclass(frozen=True)
class Selection:
    """What is left empty selects everything."""

    statuses: tuple[Status, ...] = ()
    kinds: tuple[Kind, ...] = ()
    road: str | None = None
    from_km: float | None = None
    to_km: float | None = None
    layer: Layer | None = None
    """By default, all that the format can hold, or else the assets."""
    types: tuple[AssetType, ...] = ()
    since: date | None = None
    """The first day of the changes. By default they are those of the last audit."""
    month: str | None = None
    """Of the indicators and the monthly report, as in 2025-06."""
    as_of: date | None = None
    """The day up to which defects and indicators are counted. By default today, or the end of a past `month`."""
    overdue: bool = False
    """Only the jobs that are past their deadline."""

    def __post_init__(self) -> None:
        layer_options = (
            ("month", self.month, Layer.INDICATORS),
            ("since", self.since, Layer.CHANGES),
            ("overdue", self.overdue, Layer.JOBS),
        )
        implied = next((layer for _, value, layer in layer_options if value), None)
        object.__setattr__(self, "layer", self.layer or implied)
        for option, value, layer in layer_options:
            if value and self.layer != layer:
                raise InputError(f"--{option}", f"goes only with --layer {layer}", "Leave one of them out.")
        for name, option in (("since", "--since"), ("as_of", "--as-of")):
            text = getattr(self, name)
            try:
                object.__setattr__(self, name, date.fromisoformat(str(text)[:10]) if text else None)
            except ValueError:
                raise InputError(f"{option} {text}", "is not a date", "Write it as 2025-06-02.") from None
        if self.month and not re.fullmatch(r"[1-9]\d{3}-(0[1-9]|1[0-2])", self.month):
            raise InputError(f"--month {self.month}", "is not a month", "Write it as 2025-06.")
        if self.month and self.as_of and self.as_of.isoformat() < self.month:
            raise InputError(f"--as-of {self.as_of}", f"is before --month {self.month}", "Give a later day.")

    def get_cutoff(self) -> date | None:
        """Return `as_of`, or else the last day of `month` if that has passed. None stands for today."""
        if self.as_of or not self.month:
            return self.as_of
        year, month = map(int, self.month.split("-"))
        last_day = date(year, month, monthrange(year, month)[1])
        return last_day if last_day < date.today() else None
