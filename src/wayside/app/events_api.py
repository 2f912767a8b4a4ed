"""The routes and jobs for events from outside the camera."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

import wayside
from wayside.app.answers import answer
from wayside.app.paths import ClientPath
from wayside.app.session import Session
from wayside.core.progress import Progress


class FaultRequest(BaseModel):
    id: str
    fault: str
    found: str
    done: str | None = None
    reporter: str = ""
    remark: str = ""
    confirm: bool = False


class FaultListRequest(BaseModel):
    file: ClientPath
    confirm: bool = False


class StopRequest(BaseModel):
    first_day: str
    last_day: str
    reason: str
    id: str | None = None
    road: str | None = None
    from_km: float | None = None
    to_km: float | None = None
    confirm: bool = False


class HolidaysRequest(BaseModel):
    region: str | None = None
    valid_from: str | None = None
    days: list[str] = []


class PhotoRequest(BaseModel):
    id: str
    file: ClientPath
    day: str
    remark: str = ""
    confirm: bool = False


class WithdrawalRequest(BaseModel):
    number: int


def create_event_routes(session: Session) -> APIRouter:
    router = APIRouter()

    def start_job(function: Callable[..., object], request: BaseModel) -> int:
        return session.start("event", run_event_job, session.survey, function, request.model_dump()).number

    @router.get("/events")
    def list_events() -> Response:
        return answer([event._asdict() for event in wayside.list_events(session.survey)])

    @router.post("/jobs/fault")
    async def report_fault(request: FaultRequest) -> int:
        return start_job(wayside.report_fault, request)

    @router.post("/jobs/faults")
    async def report_faults(request: FaultListRequest) -> int:
        return start_job(wayside.report_faults, request)

    @router.post("/jobs/clock-stop")
    async def stop_clock(request: StopRequest) -> int:
        return start_job(wayside.stop_clock, request)

    @router.post("/jobs/holidays")
    async def set_holidays(request: HolidaysRequest) -> int:
        return start_job(wayside.set_holidays, request)

    @router.post("/jobs/photo")
    async def add_photo(request: PhotoRequest) -> int:
        return start_job(wayside.add_photo, request)

    @router.post("/jobs/withdrawal")
    async def withdraw_event(request: WithdrawalRequest) -> int:
        return start_job(wayside.withdraw_event, request)

    return router


def run_event_job(survey: Path, function: Callable[..., object], arguments: dict[str, Any], _: Progress) -> object:
    return function(survey, **arguments)
