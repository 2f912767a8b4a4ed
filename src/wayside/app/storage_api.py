"""The jobs that check a survey, back it up, and preview the removal of drives."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body

import wayside
from wayside.app.paths import ClientPath
from wayside.app.session import Session
from wayside.core.progress import Progress

MAX_SHOWN_PROBLEM_COUNT = 5


def create_storage_routes(session: Session) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("/removal")
    async def start_removal_preview(remove: Annotated[list[str], Body(embed=True)]) -> int:
        return session.start("removal", describe_removal, session.survey, remove).number

    @router.post("/check")
    async def start_check() -> int:
        return session.start("check", check_survey, session.survey, changes=False).number

    @router.post("/backup")
    async def start_backup(directory: Annotated[ClientPath, Body(embed=True)]) -> int:
        path = directory / f"{session.survey.name}-{datetime.now():%Y-%m-%d-%H%M%S}.zip"
        return session.start("backup", back_up_survey, session.survey, path).number

    return router


def describe_removal(survey: Path, remove: list[str], _: Progress) -> list[str]:
    return wayside.preview_removal(survey, remove).describe()


def check_survey(survey: Path, progress: Progress) -> dict[str, object]:
    problems = wayside.check(survey, progress=progress)
    return {"count": len(problems), "problems": [str(problem) for problem in problems[:MAX_SHOWN_PROBLEM_COUNT]]}


def back_up_survey(survey: Path, path: Path, progress: Progress) -> Path:
    wayside.backup(survey, path, progress=progress)
    return path
