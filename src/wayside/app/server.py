"""The app's server, from its launch to its end."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse

from wayside.app.closing_api import create_closing_routes
from wayside.app.events_api import create_event_routes
from wayside.app.files_api import files_routes
from wayside.app.frames_api import frames_routes
from wayside.app.guard import LOOPBACK, Guard, Keys
from wayside.app.records_api import create_record_routes
from wayside.app.review_api import review_routes
from wayside.app.running import announced
from wayside.app.session import Session
from wayside.app.storage_api import create_storage_routes
from wayside.app.surveys_api import surveys_routes
from wayside.app.views_api import create_view_routes
from wayside.app.wording import in_the_apps_words
from wayside.app.work_api import work_routes
from wayside.core.errors import InputError
from wayside.inventory.opening import is_of_an_older_format

TICK_S = 0.25
DESERTED_S = 3600  # Started from a shortcut, it has no window to close.
ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # The last two close a terminal, on Unix and on Windows.


def _application(session: Session, keys: Keys, end: Callable[[], None], *, ends_if_deserted: bool) -> FastAPI:
    idle_ticks = 0  # Counted, since a clock would also count the night that a laptop sleeps.

    async def tick() -> None:
        nonlocal idle_ticks
        while True:
            await asyncio.sleep(TICK_S)
            session.tick()
            idle_ticks = 0 if any(job.is_running for job in session.jobs.values()) else idle_ticks + 1
            if ends_if_deserted and idle_ticks * TICK_S > DESERTED_S:
                end()

    @asynccontextmanager
    async def ticking(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(tick())
        yield
        task.cancel()

    async def require_the_open_survey(request: Request) -> None:
        nonlocal idle_ticks
        idle_ticks = 0
        if request.headers.get("x-opening", session.opening) != session.opening:
            raise InputError("Another survey", "has been opened meanwhile", "Look again.")

    # Its own docs pages would call a CDN.
    app = FastAPI(
        openapi_url=None, redirect_slashes=False, lifespan=ticking, dependencies=[Depends(require_the_open_survey)]
    )
    app.add_middleware(Guard, keys=keys)
    app.add_exception_handler(InputError, lambda _, error: JSONResponse({"detail": in_the_apps_words(str(error))}, 400))
    for routes in (
        surveys_routes(session, keys, end),
        review_routes(session),
        frames_routes(session),
        create_view_routes(session),
        create_storage_routes(session),
        create_closing_routes(session),
        create_event_routes(session),
        create_record_routes(session),
        work_routes(session),
    ):
        app.include_router(routes, prefix="/api")
    app.include_router(files_routes(session))
    return app


@contextmanager
def _ending_in_order(end: Callable[[], None]) -> Iterator[None]:
    """Every request to end only stops the server, so that what follows still runs."""
    numbers = [getattr(signal, name) for name in ENDINGS if hasattr(signal, name)]
    before = [signal.signal(number, lambda *_: end()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def serve(survey: Path | None, port: int, on_ready: Callable[[Keys], object], *, is_the_app: bool) -> None:
    """Until it is ended. Port 0 takes a free one. Only the app, and not a review, is found by the next launch."""
    if survey:
        is_of_an_older_format(survey)  # It refuses what is no survey.
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"--port {port}", f"cannot be used ({os.strerror(error.errno or 0)})", "Leave the option out."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Else each answer waits 40 ms for its last part.
    keys, session = Keys(listener.getsockname()[1]), Session("overview" if is_the_app else "assets")

    def end() -> None:
        server.should_exit = True

    app = _application(session, keys, end, ends_if_deserted=is_the_app)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with _ending_in_order(end):
        try:
            with closing(listener), announced(keys if is_the_app else None, survey):
                on_ready(keys)
                session.open(survey)
                server.run([listener])
        finally:
            session.end()
