"""The findings, and corrections to them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from msgspec import Raw
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from wayside.app.adding import add_asset
from wayside.app.answers import answer
from wayside.app.frames_api import Marks
from wayside.app.patches import patch, touched_by
from wayside.app.row_review import RowReview
from wayside.app.session import Session
from wayside.app.state import ReviewState
from wayside.app.wording import in_the_apps_words
from wayside.core.errors import InputError
from wayside.core.findings import Observation, PassKey, Status
from wayside.inventory.corrections import OF_A_ROW, Action, Correction
from wayside.inventory.dates import UnconfirmedDateError
from wayside.inventory.inbox import Inbox
from wayside.jobs.explain import Explained, explain_passes, get_summary
from wayside.outputs.report.page_data import observation_row

LONGEST_NOTE = 2000
ROW_BOX_WIDTH_M = 6


class Change(BaseModel):
    asset_id: str
    action: Action
    value: str = Field("", max_length=LONGEST_NOTE)
    run: tuple[str, int] | None = None
    shown_as: Status | None = None
    day: str = ""  # Of a register row's state.
    confirm: bool = False
    shown_note: str | None = None  # The note that was edited. If another has been saved since, it is not replaced.


class Changes(BaseModel):
    action: Action
    shown_as: dict[str, Status]
    rejected: set[str] = set()


def review_routes(session: Session) -> APIRouter:
    router = APIRouter()

    def news(after: str) -> dict[str, Any]:
        """What has been corrected since that entry of the inbox, in any tab."""
        entries = (review := session.review).survey.corrections.inbox.entries()
        names, observed = touched_by(entry for name, entry in entries.items() if name > after)
        return patch(review, session.route, names, observed) | {"after": max([after, *entries])}

    def made(corrections: list[Correction], after: str) -> Response:
        about = {"undo": session.note_step(corrections), "counts": Counter(each.action.value for each in corrections)}
        return answer(news(after) | about | {"first": corrections[0].asset_id if corrections else None})

    def read_note(key: str) -> str:
        if key.startswith(OF_A_ROW):
            return RowReview(session.review, session.route, [key]).get_holding(key).asset.note or ""
        return session.review.state(key).asset.note or ""

    @router.get("/board")
    async def board() -> Response:
        waiting = Inbox(session.survey).entries()  # Before the board is read: one that goes meanwhile is in the board.
        review = session.review
        news = patch(review, session.route, *touched_by(waiting.values())) | {"after": max(waiting, default="")}
        response = answer({"board": Raw(review.board.text), "stamp": review.board.stamp, "news": news})

        async def warm_up() -> None:
            _ = review.board.places, review.passes  # While the browser reads the board.

        response.background = BackgroundTask(warm_up)
        return response

    @router.get("/news")
    async def other_tabs(after: str) -> Response:
        return answer(news(after))

    @router.get("/assets/{name}")
    async def asset(name: str) -> Response:
        review = session.review
        return answer(_history(review, name) | patch(review, session.route, [name], [name]))

    @router.get("/row")
    async def get_row(key: str) -> Response:
        review = session.review
        looks = list(map(_widen_spot, RowReview(review, session.route, [key]).get_holding(key).looks))
        history = _build_history(review, key, looks, review.survey.corrections.all(key), {})
        return answer(history | patch(review, session.route, [key], [key]))

    @router.post("/corrections")
    async def correct(change: Change, after: str = "") -> Response:
        key = change.asset_id
        if change.shown_note is not None and (note := read_note(key)) != change.shown_note:
            return answer({"conflicting_note": note})
        if key.startswith(OF_A_ROW):
            rows = RowReview(session.review, session.route, [key])
            try:
                correction = rows.create_correction(
                    key, change.action, change.value, change.day, change.shown_as, confirm=change.confirm
                )
            except UnconfirmedDateError as error:
                return answer({"question": f"{error.cause}."})
            session.review.survey.corrections.send([correction])
            return made([correction], after)
        return made(
            session.review.correct(change.asset_id, change.action, change.value, change.run, change.shown_as), after
        )

    @router.post("/corrections/many")
    async def correct_all(changes: Changes, after: str = "") -> Response:
        rows = RowReview(session.review, session.route, changes.shown_as)
        row_corrections = rows.create_bulk_corrections(changes.shown_as, changes.action)
        return made(
            session.review.correct_all(changes.shown_as, changes.action, row_corrections, changes.rejected), after
        )

    @router.post("/marks")
    async def add(marks: Marks, after: str = "") -> Response:
        marks.require_sense(session.review)
        with session.locked_review() as review:
            corrections = add_asset(review, marks.stretch, marks.kind, marks.boxes)
        return made(corrections, after)

    @router.post("/undo")
    async def undo(token: Annotated[str, Body(embed=True)], after: str = "") -> Response:
        if not (corrections := session.steps.get(token)):
            raise InputError("That correction", "can no longer be undone", "Correct the asset again, or restore it.")
        if corrections[0].action == Action.ADD:
            with session.locked_review() as review:
                review.undo(corrections)
        else:
            session.review.undo(corrections)
        del session.steps[token]
        session.note_step([])
        return answer(news(after) | {"first": corrections[0].asset_id, "count": len(corrections)})

    return router


def _widen_spot(look: Observation) -> Observation:
    """A row's position is approximate, so the box in its frames must not be as narrow as a post."""
    if not (look.evidence and look.evidence.spot):
        return look
    return replace(look, evidence=replace(look.evidence, spot=(*look.evidence.spot[:-1], ROW_BOX_WIDTH_M)))


def _history(review: ReviewState, name: str) -> dict[str, Any]:
    survey, rows = review.survey, review.state(name).observations
    corrections = survey.corrections.all(name)
    explained = {each.observation.key: each for each in explain_passes(survey, name, corrections)}
    return _build_history(review, name, rows, corrections, explained)


def _build_history(
    review: ReviewState,
    name: str,
    rows: Sequence[Observation],
    corrections: Sequence[Correction],
    explained: Mapping[PassKey, Explained],
) -> dict[str, Any]:
    survey = review.survey
    wholes = {each.run: each for each in survey.whole_frames.by_owner(name).get(name, ()) if not each.is_reduced}

    def more(seen: Observation) -> dict[str, Any]:
        shown, why = seen.evidence, explained.get(seen.key)
        whole = wholes.get((survey.drives.by_name[seen.drive].id, seen.pass_number))
        return {
            "run": seen.key,
            "frame": shown
            and {"stretch": shown.stretch, "view": shown.view, "spot": shown.spot, "verdict": seen.verdict},
            "has_frames": bool(shown and shown.stretch in review.held),
            "side": why and why.side,
            "summary": get_summary(seen, why),
            "lean_deg": why and why.lean_deg,
            "whole": (whole.file, whole.box) if whole and shown and whole.shown.frame == shown.frame else None,
            "measurements": why.measurements if why else (),
            "reasoning": why and in_the_apps_words(why.reasoning),
        }

    return {
        "passes": [(review.passes[seen.key].name, review.passes[seen.key].day) for seen in rows],
        "observations": [[*observation_row(seen, at), more(seen)] for at, seen in enumerate(rows)],
        "corrections": [(each.made, each.action, each.value, each.day) for each in corrections],
    }
