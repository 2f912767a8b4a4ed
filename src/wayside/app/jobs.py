"""Long work, each job in a process of its own: it can be stopped at once, and never holds the page up."""

import logging
import os
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from wayside.app.wording import in_the_apps_words
from wayside.core.errors import InputError
from wayside.core.memory import tune_memory
from wayside.core.progress import READING

TOLD_EVERY_S, TIMED_S = 0.2, 5
NICENESS = 10
START_METHOD: Literal["spawn"] = "spawn"
_numbers = count(1)


class Job:
    """`task` is called with the `arguments` and a `Progress`. Every task can be killed without harm to a survey."""

    def __init__(self, name: str, survey: Path, task: Callable[..., object], *arguments: object) -> None:
        self.number, self.name, self.survey = next(_numbers), name, survey
        self.state, self.error, self.notes = "running", "", list[str]()
        self.result: object = None
        self.is_read = False  # Whether a page has fetched its outcome.
        self.started = self.ended = time.monotonic()
        self._steps: dict[str, _Step] = {}
        context = get_context(START_METHOD)
        self._messages, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_run, args=(theirs.send, task, arguments), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def is_running(self) -> bool:
        self.listen()
        return self.state == "running"

    def listen(self) -> None:
        try:
            while self.state == "running" and self._messages.poll():
                self._hear(*self._messages.recv())
        except EOFError, OSError:
            self._end("failed", "It ended unexpectedly, perhaps for lack of memory. Nothing is lost: start it again.")

    def stop(self) -> None:
        if self.is_running:
            self._end("stopped")

    def summary(self) -> dict[str, Any]:
        steps = [step.summary(name) for name, step in self._steps.items() if step.done < step.total] * self.is_running
        about = {"number": self.number, "name": self.name, "state": self.state, "error": self.error}
        return about | {"notes": self.notes, "steps": steps, "is_read": self.is_read}

    def _hear(self, sort: str, content: Any) -> None:
        if sort == "progress":
            name, *amounts = content
            self._steps.setdefault(name, _Step()).note(*amounts)
        elif sort == "note":
            self.notes.append(in_the_apps_words(content))
        elif sort == "done":
            self.result = content
            self._end("done")
        else:
            self._end("failed", in_the_apps_words(content))

    def _end(self, state: str, error: str = "") -> None:
        self.state, self.error, self.ended = state, error, time.monotonic()
        self._process.kill()
        self._process.join()
        self._messages.close()


class _Step:
    def __init__(self) -> None:
        self.done, self.total = 0.0, 0.0
        self.left_s: float | None = None
        self._first: tuple[float, float] | None = None

    def note(self, done: float, total: float, at_s: float) -> None:
        """The pace is taken from the first work that is done, since loading comes before it."""
        if done < self.done or not self._first:
            self._first = (at_s, done) if done else None
        since, start = self._first or (at_s, done)
        is_timed = at_s - since >= TIMED_S and done > start
        self.done, self.total, self.left_s = (
            done,
            total,
            (at_s - since) * (total - done) / (done - start) if is_timed else None,
        )

    def summary(self, name: str) -> dict[str, Any]:
        return {"name": name, "done": self.done, "total": self.total, "left_s": self.left_s, "in_km": name == READING}


class _Notes(logging.Handler):
    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(("note", self.format(record)))


def _run(pipe: Callable[[object], None], task: Callable[..., object], arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The app ends its jobs itself.
    with suppress(AttributeError):
        os.nice(NICENESS)
    tune_memory()
    told: dict[str, float] = {}
    turn = Lock()

    def send(message: object) -> None:
        with turn:
            pipe(message)

    def progress(name: str, done: float, total: float) -> None:
        if (now := time.monotonic()) - told.get(name, 0) >= TOLD_EVERY_S or done >= total:
            told[name] = now
            send(("progress", (name, done, total, now)))

    log = logging.getLogger("wayside")
    log.setLevel(logging.INFO)
    log.addHandler(_Notes(send))
    try:
        send(("done", task(*arguments, progress)))
    except InputError as error:
        send(("failed", "\n".join((str(error), *getattr(error, "__notes__", ())))))
    except BrokenPipeError:  # The app has been killed.
        pass
    except Exception as error:
        send(("note", traceback.format_exc()))
        send(("failed", f"This is a fault in wayside ({error!r}). Nothing is lost."))
