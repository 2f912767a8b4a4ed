"""Finding an app that runs already, so that its shortcut leads back to an audit whose tab was closed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from msgspec import json

from wayside.app.guard import LOOPBACK, Keys
from wayside.app.places import own_folder

ANSWERS_WITHIN_S = 30


def _note_of(survey: Path | None) -> Path:
    return own_folder() / f"app-{hashlib.sha256(os.fsencode(survey.resolve() if survey else '')).hexdigest()[:12]}"


@contextmanager
def announced(keys: Keys | None, survey: Path | None) -> Iterator[None]:
    """Its address is in a file that only this user can read, and that counts while it is locked."""
    lock = FileLock((note := _note_of(survey)).with_suffix(".lock"), timeout=0)
    with suppress(OSError):  # The app works without.
        if keys:
            lock.acquire()
            note.unlink(missing_ok=True)
            note.touch(0o600)
            note.write_text(keys.address(), encoding="ascii")
    try:
        yield
    finally:
        if lock.is_locked:
            with suppress(OSError):  # Another launch may have it open. It does not count without the lock.
                note.unlink()
            lock.release()


def running_app(survey: Path | None) -> tuple[str, str] | None:
    """The address of one that was started with this survey, and a ticket to it."""
    with suppress(OSError):
        try:
            with FileLock((note := _note_of(survey)).with_suffix(".lock"), timeout=0):
                return None
        except Timeout:
            parts = urlsplit(address := note.read_text(encoding="ascii"))
        with closing(HTTPConnection(LOOPBACK, parts.port, timeout=ANSWERS_WITHIN_S)) as connection:
            connection.request("POST", f"{parts.path}api/ticket")
            return address, json.decode(connection.getresponse().read(), type=str)
    return None
