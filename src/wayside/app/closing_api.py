"""Listing the closed months, and the job that closes one."""

from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response

import wayside
from wayside.app.answers import answer
from wayside.app.session import Session
from wayside.app.work_api import EXPORTS
from wayside.contract.closed_months import list_closed_months
from wayside.core.progress import Progress
from wayside.core.selection import Selection
from wayside.inventory.opening import read_survey


def create_closing_routes(session: Session) -> APIRouter:
    router = APIRouter()

    @router.get("/closed-months")
    def get_closed_months() -> Response:
        with read_survey(session.survey, verify_history=False, reuse_verification=True) as survey:
            return answer(list_closed_months(survey))

    @router.post("/jobs/close")
    async def start_close(month: Annotated[str, Body(embed=True)]) -> int:
        Selection(month=month)  # It refuses what is not a month, before that becomes part of a path.
        return session.start("close", close_month, session.survey, month).number

    return router


def close_month(survey: Path, month: str, progress: Progress) -> dict[str, object]:
    paths = (survey / EXPORTS / f"package-{month}{f'-{number}' * (number > 1)}.zip" for number in count(1))
    path = next(path for path in paths if not path.exists())
    return asdict(wayside.close(survey, month, path, progress=progress)) | {"file": path.name}
