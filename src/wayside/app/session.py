"""One launch of the app: the survey that is open, and the jobs that run. Only the event loop's thread uses it."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wayside.app import tasks
from wayside.app.board import Board, stamp_of
from wayside.app.jobs import Job
from wayside.app.places import remember_survey
from wayside.app.state import ReviewState
from wayside.core.errors import InputError
from wayside.core.windows import extend_path
from wayside.inventory.agency.records import CentreLine
from wayside.inventory.corrections import Correction
from wayside.inventory.opening import DATABASE, is_in_use, open_survey, read_survey
from wayside.inventory.outdated import is_outdated
from wayside.inventory.store import Survey
from wayside.outputs.writing import catch_up

QUIET_S = 5  # Or as long as the last writing took, if that is longer.
RETRY_S = 60  # After the outputs could not be written, as while Excel has a table open.
WRITING = "writing"
LOOKS = ("preview", "recordings")  # Of these jobs only the latest is wanted.
KEPT_JOBS = 20


class Session:
    def __init__(self, first_screen: str) -> None:
        self.first_screen = first_screen
        self.folder: Path | None = None
        self.opening = ""  # Names this opening of a survey. A tab that shows another one is refused.
        self.jobs: dict[int, Job] = {}
        self.steps: dict[str, list[Correction]] = {}  # What can be undone, by the tokens that the tabs hold.
        self._changing: dict[Path, Job] = {}  # Each survey's latest job of those that need its lock.
        self._connection, self._corrected = ExitStack(), 0.0
        self._review: ReviewState | None = None
        self._version, self._route = 0, list[CentreLine]()

    def open(self, folder: Path | None) -> None:
        """A demo's folder is opened before it is a survey."""
        folder = folder and extend_path(folder.resolve())
        if folder and folder == self.folder:
            return
        if self.folder and self.changing and self.changing.name != WRITING:
            raise InputError(
                self.folder.name, "has work under way", "Wait for it or stop it, and then open another survey."
            )
        if self.folder and self._is_behind(self.folder) and not self.changing:
            self._write_outputs(self.folder)
        self.close()
        self.folder, self.opening, self._corrected = folder, secrets.token_hex(4), 0
        self.steps.clear()
        if self.folder:
            remember_survey(self.folder)
            self.tick()

    def close(self) -> None:
        self._connection.close()
        self._review = None

    @property
    def survey(self) -> Path:
        if not self.folder:
            raise InputError("No survey", "is open", "Open one first.")
        return self.folder

    @property
    def is_ready(self) -> bool:
        return bool(self.folder and stamp_of(self.folder))

    @property
    def review(self) -> ReviewState:
        """As the record and the board are now."""
        if not self.is_ready:
            raise InputError(self.survey.name, "is still being opened", "Wait a moment.")
        survey = (
            self._review.survey
            if self._review
            else self._connection.enter_context(
                read_survey(self.survey, at_one_moment=False, verify_history=False, reuse_verification=True)
            )
        )
        (version,) = survey.database.execute("PRAGMA data_version").fetchone()
        board = self._review.board if self._review else None
        if not board or board.stamp != stamp_of(self.survey):
            board, self._route = Board(self.survey), survey.agency.route()
        if not self._review or version != self._version or board is not self._review.board:
            self._review, self._version = ReviewState(Survey(self.survey, survey.database), board), version
        return self._review

    @property
    def route(self) -> list[CentreLine]:
        """That of the latest `review`."""
        return self._route

    @contextmanager
    def locked_review(self) -> Iterator[ReviewState]:
        self._make_way()
        with open_survey(self.survey, existing=True, verify_history=False) as store:
            yield ReviewState(store, self.review.board)

    def note_step(self, corrections: list[Correction]) -> str | None:
        """Gives the token that undoes it."""
        self._corrected = time.monotonic()
        if not corrections:
            return None
        self.steps[token := secrets.token_hex(8)] = corrections
        return token

    @property
    def changing(self) -> Job | None:
        job = self._changing.get(self.folder) if self.folder else None
        return job if job and job.is_running else None

    def start(self, name: str, task: Callable[..., object], *arguments: object, changes: bool = True) -> Job:
        if changes:
            self._make_way()
        for overtaken in (each for each in self.jobs.values() if each.name == name and name in LOOKS):
            overtaken.stop()
        job = Job(name, self.survey, task, *arguments)
        self.jobs[job.number] = job
        if changes:
            self._changing[job.survey] = job
        for old in [each for each in self.jobs.values() if not each.is_running][:-KEPT_JOBS]:
            del self.jobs[old.number]
        return job

    def _make_way(self) -> None:
        """Writing the outputs can wait. Whatever comes instead writes them too."""
        if (job := self.changing) and job.name != WRITING:
            raise InputError(self.survey.name, "has other work under way", "Try again when that has ended.")
        if job:
            job.stop()

    def tick(self) -> None:
        """Hears the jobs, and keeps the report and the tables up with the corrections whenever the reviewer pauses."""
        for job in self.jobs.values():
            job.listen()
        if not self.folder or self.changing:
            return
        last = self._changing.get(self.folder)
        quiet_since, wait_s = max(self._corrected, last.ended if last else 0), QUIET_S if self._corrected else 0.0
        if last and last.name == WRITING:
            wait_s = RETRY_S if last.state == "failed" else max(last.ended - last.started, QUIET_S)
        if time.monotonic() >= quiet_since + wait_s and self._is_behind(self.folder) and not is_in_use(self.folder):
            self._write_outputs(self.folder)

    def _write_outputs(self, folder: Path) -> None:
        self.start(WRITING, tasks.write_outputs, folder)

    @staticmethod
    def _is_behind(folder: Path) -> bool:
        return (folder / DATABASE).exists() and (is_outdated(folder) or not stamp_of(folder))

    def end(self) -> None:
        """Stops all work, and writes the outputs that are behind."""
        for job in self.jobs.values():
            job.stop()
        self.close()
        for folder in {self.folder, *self._changing}:
            if folder and (folder / DATABASE).exists():
                catch_up(folder)
