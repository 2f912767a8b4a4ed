"""The records of a month's statement.

A closed month is stored as their JSON, by field name. So a new field needs a default, and a renamed one needs
`msgspec.field(name=...)`. The same holds for `Indicator`.
"""

from datetime import date

from msgspec import Struct

from wayside.core.labels import AssetType, Kind
from wayside.inventory.agency.indicators import Indicator


class DefectEvent(Struct, frozen=True):
    day: date
    description: str


class DefectRecord(Struct, frozen=True, kw_only=True):
    """A defect as it was on a statement's last day."""

    defect_id: str
    asset_id: str | None
    register_id: str | None
    fault: str
    title: str
    section: str
    type: str  # As in `Indicator.type`.
    road: str
    chainage_m: float | None
    side: str
    lat: float | None
    lon: float | None
    found: date
    ordered: date | None
    due: date | None
    done: date | None
    verified: date | None
    reopened: date | None
    mended: date | None  # The earlier of `done` and `verified`.
    retired: date | None  # If that ended it.
    stopped_days: int
    days_late: int
    is_counted: bool  # False for an asset that the register does not list.
    is_overdue: bool  # Whether `Indicator.defects_overdue` counts it.
    source: str
    verified_by: str | None
    remark: str | None
    events: list[DefectEvent]

    @property
    def is_open(self) -> bool:
        return not self.mended and not self.retired


class Adjustment(Struct, frozen=True):
    """A figure of a closed month that the survey no longer gives. None stands for a defect that is not listed."""

    month: str
    section: str
    type: str
    figure: str  # A count of `Indicator`, or `days_late` of one defect.
    before: int | None
    after: int | None
    defect_id: str | None = None
    asset_id: str | None = None


class Extent(Struct, frozen=True):
    """Where the assets of one `Indicator` row stand, so that a closed month can be filtered."""

    section: str
    group: str  # `Indicator.type`
    road: str | None
    kind: Kind | None
    type: AssetType | None
    chainage_m: float | None
    length_m: float


class Terms(Struct, frozen=True, kw_only=True):
    contractor: str | None
    client: str | None
    contract: str | None
    target_percent: float | None
    days_allowed: str
    has_register: bool


class Coverage(Struct, frozen=True):
    day_count: int
    covered_km: float
    route_km: float | None


class Statement(Struct, frozen=True, kw_only=True):
    """All that a month's report says."""

    survey_name: str
    month: str
    first_day: date
    last_day: date
    issued: date
    is_closed: bool
    terms: Terms
    coverage: Coverage
    indicators: list[Indicator]
    trend: list[Indicator]  # The totals by type, of this month and of those before it.
    defects: list[DefectRecord]
    adjustments: list[Adjustment]  # To the months that were closed before it.
    extents: list[Extent]

    @property
    def mended_defects(self) -> list[DefectRecord]:
        return [defect for defect in self.defects if defect.mended and defect.mended >= self.first_day]
