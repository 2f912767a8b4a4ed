"""Starting the jobs, and following them."""

from datetime import date
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException, Response
from pydantic import BaseModel

from wayside.app import tasks
from wayside.app.answers import answer
from wayside.app.jobs import Job
from wayside.app.paths import ClientPath
from wayside.app.plan import AuditPlan, Options, create_plan, last_audit, read_newest_submap_mtime_s, remember_audit
from wayside.app.session import Session
from wayside.core.findings import Status
from wayside.core.labels import AssetType
from wayside.core.selection import Layer, Selection
from wayside.core.settings import Settings

EXPORTS = "exports"


class Papers(BaseModel):
    route: list[ClientPath] = []
    register_files: list[ClientPath] = []
    sections: list[ClientPath] = []
    crs: str | None = None
    columns: dict[str, str] = {}
    days_allowed: list[str] = []
    valid_from: str | None = None
    id_map: ClientPath | None = None
    types: list[str] = []
    contract_start: str | None = None
    contractor: str | None = None
    client: str | None = None
    contract: str | None = None
    target_percent: float | None = None
    confirm: bool = False

    def settings(self) -> Settings:
        return Settings(
            route=tuple(self.route), register=tuple(self.register_files), sections=tuple(self.sections),
            crs=self.crs or None,
            columns=tuple(f"{role}={name or '-'}" for role, name in self.columns.items()),
            days_allowed=tuple(self.days_allowed), valid_from=self.valid_from or None, id_map=self.id_map,
            types=tuple(self.types), contract_start=self.contract_start or None, contractor=self.contractor,
            client=self.client, contract=self.contract, target_percent=self.target_percent, confirm=self.confirm,
        )  # fmt: skip


class Export(BaseModel):
    suffix: Literal["html", "xlsx", "csv", "gpkg", "shp", "geojson", "kml", "gpx"]
    layer: Layer | None = None
    statuses: list[Status] = []
    types: list[AssetType] = []
    road: str | None = None
    from_km: float | None = None
    to_km: float | None = None
    since: date | None = None
    month: str | None = None
    as_of: date | None = None
    crs: str | None = None
    order: bool = False
    order_sound: bool = False
    overdue: bool = False

    def selection(self) -> Selection:
        stretch = self.road, self.from_km, self.to_km
        return Selection(
            (*self.statuses,),
            (),
            *stretch,
            self.layer,
            (*self.types,),
            self.since,
            self.month,
            self.as_of,
            self.overdue,
        )

    def free_path(self, folder: Path, taken: set[Path]) -> Path:
        """Never an earlier export's, in which a crew may have written."""
        page = "monthly-report" if self.layer == Layer.INDICATORS else "work-list"
        stem = f"{page if self.suffix == 'html' else self.layer or 'survey'}-{self.month or date.today()}"
        paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.{self.suffix}" for number in count(1))
        return next(path for path in paths if not path.exists() and path not in taken)


def work_routes(session: Session) -> APIRouter:
    router, exported = APIRouter(prefix="/jobs"), set[Path]()

    def job_of(number: int) -> Job:
        if number not in session.jobs:
            raise HTTPException(404)
        return session.jobs[number]

    @router.post("/recordings")
    async def recordings(folder: Annotated[ClientPath, Body()], options: Options) -> int:
        return session.start("recordings", tasks.find_recordings, folder, options, changes=False).number

    @router.post("/audit")
    async def audit(plan: AuditPlan) -> int:
        plan = create_plan(session.survey, plan)
        plan.options.settings()  # It refuses a value that is out of range.
        job = session.start("audit", tasks.audit, session.survey, plan)
        remember_audit(session.survey, plan)
        return job.number

    @router.get("/audit/has-saved-work")
    async def has_saved_work() -> bool:
        plan = last_audit(session.survey)
        return plan is not None and read_newest_submap_mtime_s(session.survey) > plan.earlier_submap_mtime_s

    @router.post("/audit/dismiss")
    async def dismiss_audit() -> None:
        if plan := last_audit(session.survey):
            remember_audit(session.survey, plan.model_copy(update={"is_dismissed": True}))

    @router.post("/decide")
    async def decide() -> int:
        return session.start("decide", tasks.decide_again, session.survey).number

    @router.post("/drives")
    async def drives(remove: Annotated[list[str], Body()], rename: Annotated[dict[str, str], Body()]) -> int:
        return session.start("drives", tasks.change_drives, session.survey, remove, rename).number

    @router.post("/prune")
    async def prune() -> int:
        return session.start("prune", tasks.prune, session.survey).number

    @router.post("/preview")
    async def preview(papers: Papers) -> int:
        return session.start("preview", tasks.preview, session.survey, papers.settings(), changes=False).number

    @router.post("/paperwork")
    async def paperwork(papers: Papers) -> int:
        return session.start("paperwork", tasks.give_paperwork, session.survey, papers.settings()).number

    @router.post("/done")
    async def done(crew_list: Annotated[ClientPath, Body()], confirm: Annotated[bool, Body()] = False) -> int:
        return session.start("done", tasks.record_done, session.survey, crew_list, confirm).number

    @router.post("/export")
    async def export(wish: Export) -> int:
        path = wish.free_path(session.survey / EXPORTS, exported)
        arguments = (
            session.survey,
            path,
            wish.selection(),
            (wish.crs or "").strip() or None,
            wish.order,
            wish.order_sound,
        )
        job = session.start("export", tasks.export, *arguments, changes=wish.order)
        exported.add(path)
        return job.number

    @router.get("/{number}")
    async def follow(number: int) -> Response:
        job = job_of(number)
        summary = job.summary()
        job.is_read = summary["state"] != "running"
        return answer(summary | {"result": job.result})

    @router.post("/{number}/stop")
    async def stop(number: int) -> None:
        job_of(number).stop()

    return router
