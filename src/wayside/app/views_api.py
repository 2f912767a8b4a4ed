"""The routes for level views: an asset before and after, and its thumbnail."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlencode

import cv2
import numpy as np
from fastapi import APIRouter, Body, HTTPException, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, FiniteFloat

from wayside.app.answers import answer
from wayside.app.frames_api import load_digest
from wayside.app.level_views import (
    Subject,
    Window,
    compute_centre,
    compute_span_m,
    is_blurred,
    render_window,
    select_views,
)
from wayside.app.session import Session
from wayside.app.state import ReviewState
from wayside.core.digest import AssetShape, Digest
from wayside.core.errors import InputError
from wayside.core.findings import EvidenceFrame, Verdict
from wayside.inventory import whole_frames
from wayside.inventory.pictures import read_image
from wayside.inventory.reblurring import read_blurred_frame

VIEW_SIZE, THUMBNAIL_SIZE = (1080, 720), (240, 240)
MARGIN_FACTOR = 1.7  # A view's height over the span that is shown at first, so that the page can zoom out.
PANE_ASPECT = 1.4
MIN_OCCLUDED_SPAN_M = 6  # It takes more to recognise what hides an asset.
THUMBNAIL_SPAN_PER_HEIGHT, MIN_THUMBNAIL_SPAN_M, MAX_THUMBNAIL_SPAN_M = 1.6, 1.4, 6
MAX_THUMBNAIL_PASS_COUNT = 3
JPEG_OPTIONS = [cv2.IMWRITE_JPEG_QUALITY, 88]
Length = Annotated[FiniteFloat, Field(gt=0, le=1000)]


class PassFrame(BaseModel):
    """The evidence frame of one pass, and that pass's verdict."""

    stretch: str
    view: int
    spot: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    verdict: Verdict


class ViewQuery(BaseModel):
    centre: list[FiniteFloat] = Field(min_length=3, max_length=3)
    height_m: Length


class LevelView(NamedTuple):
    """`box` and `span` are shares of the image. `span` is the height that is shown at first."""

    src: str
    view: int
    distance_m: float | None
    box: tuple[float, float, float, float]
    span: float
    is_blurred: bool


def create_view_routes(session: Session) -> APIRouter:
    router = APIRouter()

    @router.post("/comparison")
    async def compare_passes(frames: Annotated[list[PassFrame], Body(min_length=1, max_length=2)]) -> Response:
        return answer(build_comparison(session.review, frames))

    @router.get("/views/{stretch}/{view}")
    async def get_view(stretch: str, view: int, query: Annotated[ViewQuery, Query()]) -> Response:
        x, y, z = query.centre
        window = Window((x, y, z), query.height_m * VIEW_SIZE[0] / VIEW_SIZE[1], query.height_m)
        digest = load_digest(session.review, stretch, view)
        whole_path = session.survey / whole_frames.FOLDER / f"{digest.key}-{view}.jpg"
        return await asyncio.to_thread(_render_jpeg, digest, view, window, VIEW_SIZE, whole_path)

    @router.get("/thumbnails/{name}")
    async def get_thumbnail(name: str) -> Response:
        """Of a recent sighting. If their keyframes have been freed, this is the latest evidence image."""
        review = session.review
        observations = review.survey.observations([name]).get(name, ())
        frames = [each.evidence for each in observations if each.evidence and each.verdict == Verdict.PRESENT]
        if subjects := _list_thumbnail_subjects(review, frames[::-1][:MAX_THUMBNAIL_PASS_COUNT]):
            return await asyncio.to_thread(_render_thumbnail, subjects)
        for path in (session.survey / frame.picture for frame in reversed(frames) if frame.picture):
            if path.is_file():
                return FileResponse(path, media_type="image/jpeg")
        raise HTTPException(404)

    return router


def build_comparison(review: ReviewState, frames: list[PassFrame]) -> dict[str, Any]:
    """Return a level view for each of `frames`, or None if it has no keyframes. The first one sets the scale."""
    reference = AssetShape.at(frames[0].spot)
    span_m = max(compute_span_m(reference), MIN_OCCLUDED_SPAN_M if frames[-1].verdict == Verdict.HIDDEN else 0)
    subjects = {}
    for index, frame in enumerate(frames):
        shape = AssetShape.at(frame.spot)
        window = Window(compute_centre(shape.foot, reference.height, span_m), PANE_ASPECT * span_m, span_m)
        with suppress(InputError):
            digest = load_digest(review, frame.stretch, frame.view)
            is_present, is_hidden = frame.verdict == Verdict.PRESENT, frame.verdict == Verdict.HIDDEN
            subjects[index] = Subject(digest, frame.view, shape, window, is_present, is_hidden)
    views, height_m = {}, MARGIN_FACTOR * span_m
    for (index, subject), candidate in zip(subjects.items(), select_views(list(subjects.values())), strict=True):
        query = urlencode({"centre": np.round(subject.window.centre, 3).tolist(), "height_m": height_m}, doseq=True)
        half_width = reference.width / height_m * VIEW_SIZE[1] / VIEW_SIZE[0] / 2
        bottom = 0.5 + float(subject.window.centre[2] - subject.shape.foot[2]) / height_m
        views[index] = LevelView(
            f"api/views/{subject.digest.key}/{candidate.view}?{query}",
            candidate.view,
            round(candidate.distance_m) if subject.digest.metric else None,
            (0.5 - half_width, max(bottom - reference.height / height_m, 0), 0.5 + half_width, bottom),
            1 / MARGIN_FACTOR,
            not subject.is_view_fixed and is_blurred(subject.digest, candidate.view, subject.shape),
        )._asdict()
    return {"span_m": span_m, "views": [views.get(index) for index in range(len(frames))]}


def _list_thumbnail_subjects(review: ReviewState, frames: list[EvidenceFrame]) -> list[Subject]:
    subjects = []
    for frame in frames:
        with suppress(InputError):
            if frame.spot:
                shape, digest = AssetShape.at(frame.spot), load_digest(review, frame.stretch, frame.view)
                span_m = THUMBNAIL_SPAN_PER_HEIGHT * max(shape.height, shape.width)
                span_m = min(max(span_m, MIN_THUMBNAIL_SPAN_M), MAX_THUMBNAIL_SPAN_M)
                window = Window(compute_centre(shape.foot, shape.height, span_m), span_m, span_m)
                subjects.append(Subject(digest, frame.view, shape, window, is_present=True, is_view_fixed=False))
    return subjects


def _render_thumbnail(subjects: list[Subject]) -> Response:
    """Selecting a view takes several times as long as rendering one, so it is done only to avoid a blurred asset."""
    clear_views = ((each, each.view) for each in subjects if not is_blurred(each.digest, each.view, each.shape))
    subject, view = next(clear_views, None) or (subjects[0], select_views(subjects[:1])[0].view)
    return _render_jpeg(subject.digest, view, subject.window, THUMBNAIL_SIZE, None)


def _render_jpeg(digest: Digest, view: int, window: Window, size: tuple[int, int], whole_path: Path | None) -> Response:
    """The whole frame at `whole_path` is used if it exists, since it is sharper than the keyframe."""
    image = read_image(whole_path) if whole_path else None
    if not (is_whole := image is not None):
        image = cv2.imdecode(np.frombuffer(read_blurred_frame(digest, view), np.uint8), cv2.IMREAD_COLOR)
    assert image is not None
    rendered = render_window(digest.scene, view, window, size, image, is_recorded_frame=is_whole)
    return Response(cv2.imencode(".jpg", rendered, JPEG_OPTIONS)[1].tobytes(), media_type="image/jpeg")
