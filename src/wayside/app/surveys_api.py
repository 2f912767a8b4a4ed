"""Opening and starting surveys, and the state of the app itself."""

import ntpath
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Body, Response

from wayside.app import places, tasks
from wayside.app.answers import answer
from wayside.app.board import stamp_of
from wayside.app.guard import Keys
from wayside.app.paths import ClientPath, encode_path
from wayside.app.plan import last_audit
from wayside.app.session import Session
from wayside.app.shortcut import make_shortcut
from wayside.core.errors import InputError
from wayside.core.windows import extend_path
from wayside.inventory.inbox import Inbox
from wayside.inventory.location import get_location_warning
from wayside.inventory.opening import DATABASE, is_of_an_older_format, open_survey
from wayside.outputs.user_edits import list_edited_copies

NOT_IN_NAMES = '<>:"/\\|?*'


def surveys_routes(session: Session, keys: Keys, end: Callable[[], None]) -> APIRouter:
    router = APIRouter()

    @router.get("/pulse")
    async def pulse() -> Response:
        """Each tab asks every second."""
        folder = session.folder
        latest = {job.name: job.summary() for job in session.jobs.values() if job.survey == folder}
        state: dict[str, object] = {
            "opening": session.opening,
            "first_screen": session.first_screen,
            "folder": folder,
            "jobs": latest,
        }
        if folder:
            state |= {
                "stamp": stamp_of(folder),
                "audit": last_audit(folder),
                "location_warning": get_location_warning(folder),
                "edited_copies": [path.name for path in list_edited_copies(folder)],
                "after": max(Inbox(folder).names(), default=""),
            }
        return answer(state)

    @router.get("/surveys")
    def surveys() -> Response:
        return answer(
            {
                "recent": [(encode_path(each.name), each) for each in places.recent_surveys()],
                "usual": places.get_default_parent_directory(),
            }
        )

    @router.post("/surveys/open")
    async def open_one(folder: Annotated[ClientPath, Body(embed=True)]) -> None:
        is_of_an_older_format(folder)  # It refuses what is no survey.
        session.open(folder)

    @router.post("/surveys/start")
    async def start(within: Annotated[ClientPath, Body()], name: Annotated[str, Body()]) -> None:
        if not (name := name.strip().rstrip(".")) or not name.isprintable() or set(name) & set(NOT_IN_NAMES):
            raise InputError("The name", "cannot be a folder's", f"Give one without {' '.join(NOT_IN_NAMES)}")
        if ntpath.isreserved(name):
            raise InputError(name, "is a device name on Windows", "Choose another name.")
        if (folder := extend_path(within / name)).is_dir() and any(folder.iterdir()):
            raise InputError(folder, "exists", "Open it if it is a survey, or choose another name.")
        session.open(None)
        with open_survey(folder):
            pass
        session.open(folder)

    @router.post("/surveys/demo")
    async def demo() -> None:
        session.open(folder := places.get_default_parent_directory() / "demo")
        if not (folder / DATABASE).exists() or not session.is_ready or not session.review.passes:
            session.start("demo", tasks.demo, folder)

    @router.get("/folders")
    def folders(path: str = "") -> Response:
        return answer(places.listing(path))

    @router.post("/shortcut")
    def shortcut() -> Response:
        return answer(make_shortcut())

    @router.post("/ticket")
    async def ticket() -> str:
        return keys.ticket()

    @router.post("/quit")
    async def leave() -> None:
        end()

    return router
