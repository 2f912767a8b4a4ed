"""The last audit that the app began. The survey remembers it, so that it can be taken up again after a night."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from wayside.app.paths import ClientPath
from wayside.core.files import write_bytes
from wayside.core.settings import Settings

FILE = "app/audit.json"


class Options(BaseModel):
    gps: ClientPath | None = None
    clock_offset_s: float | None = None
    field_of_view_deg: float | None = None
    off_route: bool = False

    def settings(self) -> Settings:
        return Settings(
            self.field_of_view_deg,
            clock_offset_s=self.clock_offset_s,
            gps=(self.gps,) if self.gps else (),
            off_route=self.off_route,
        )


class LeftOut(BaseModel):
    name: str
    why: str


class AuditPlan(BaseModel):
    folder: ClientPath
    without: list[ClientPath] = []
    options: Options = Options()
    is_finished: bool = False
    left_out: list[LeftOut] = []
    skipped_km: float = 0
    is_dismissed: bool = False
    earlier_submap_mtime_s: float = 0  # Of the newest submap from before this audit.


def create_plan(survey: Path, requested: AuditPlan) -> AuditPlan:
    """Return the plan to run. Resuming with the same options keeps the submaps that were saved so far."""
    last, mtime_s = last_audit(survey), read_newest_submap_mtime_s(survey)
    if last and not last.is_finished and (last.folder, last.options) == (requested.folder, requested.options):
        mtime_s = last.earlier_submap_mtime_s
    return AuditPlan(
        folder=requested.folder, without=requested.without, options=requested.options, earlier_submap_mtime_s=mtime_s
    )


def read_newest_submap_mtime_s(survey: Path) -> float:
    return max((path.stat().st_mtime for path in (survey / "digests").glob("[!.]*.zip")), default=0)


def remember_audit(survey: Path, plan: AuditPlan) -> None:
    write_bytes(survey / FILE, plan.model_dump_json().encode())


def last_audit(survey: Path) -> AuditPlan | None:
    try:
        return AuditPlan.model_validate_json((survey / FILE).read_bytes())
    except FileNotFoundError, ValidationError:
        return None
