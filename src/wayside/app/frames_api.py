"""The kept frames, and boxes in them."""

import asyncio
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, HTTPException, Query, Response
from pydantic import BaseModel, Field

from wayside.app.adding import sighting_of
from wayside.app.answers import answer
from wayside.app.session import Session
from wayside.app.state import ReviewState
from wayside.core.digest import AssetShape, Digest
from wayside.core.errors import InputError
from wayside.core.geodesy import in_space, resampled, to_lat_lon, to_metres
from wayside.core.labels import Kind
from wayside.inventory.reblurring import read_blurred_frame
from wayside.mapping.assets.strip import strips

SHOWN_WITHIN_M, LOOK_FROM_M = 60, 12
SAME_ROAD_M, NEAR_DEG = 15, 0.02
Share = Annotated[float, Field(ge=0, le=1)]


class Marks(BaseModel):
    stretch: str
    kind: Kind
    boxes: dict[int, tuple[Share, Share, Share, Share]] = Field(min_length=1, max_length=10)

    def require_sense(self, review: ReviewState) -> None:
        load_digest(review, self.stretch, *self.boxes)
        if any(right <= left or bottom <= top for left, top, right, bottom in self.boxes.values()):
            raise InputError("The box", "is empty", "Drag it over the asset.")


def load_digest(review: ReviewState, stretch: str, *views: int) -> Digest:
    if stretch not in review.held:
        raise InputError("These frames", "have been freed, or read again", "Choose a later pass.")
    digest = review.survey.digests.digest(stretch)
    if not all(0 <= view < len(digest.keyframes) for view in views):
        raise HTTPException(404)
    return digest


def _boxes(shape: AssetShape | None, digest: Digest) -> list[list[float] | None]:
    """Where it lies in each view, as shares of the picture."""
    size = np.tile((digest.scene.camera.width, digest.scene.camera.height), 2)
    boxes = {
        each.view: (each.box / size).tolist() for each in (strips(shape, digest.scene, SHOWN_WITHIN_M) if shape else ())
    }
    return [boxes.get(view) for view in range(len(digest.keyframes))]


def frames_routes(session: Session) -> APIRouter:
    router = APIRouter()

    @router.get("/frames/{stretch}/{view}")
    async def frame(stretch: str, view: int) -> Response:
        jpeg = await asyncio.to_thread(read_blurred_frame, load_digest(session.review, stretch, view), view)
        return Response(jpeg, media_type="image/jpeg")

    @router.post("/frames/{stretch}")
    async def film(
        stretch: str, spot: Annotated[tuple[float, float, float, float, float] | None, Body(embed=True)] = None
    ) -> Response:
        digest = load_digest(review := session.review, stretch)
        run, boxes = review.held[stretch], _boxes(AssetShape.at(spot) if spot else None, digest)
        return answer({"drive": run.name, "day": run.day, "boxes": boxes})

    @router.post("/marks/preview")
    async def preview(marks: Marks) -> Response:
        """Where an asset that is added by these boxes would stand."""
        marks.require_sense(review := session.review)
        digest, shape = (
            load_digest(review, marks.stretch),
            sighting_of(review, marks.stretch, marks.kind, marks.boxes).shape,
        )
        about: dict[str, Any] = {
            "boxes": _boxes(shape, digest),
            "metric": digest.metric,
            "height_m": float(shape.height),
        }
        about["offset_m"] = float(digest.scene.path.station(shape.foot)[1])
        about["doubt_m"] = float(np.sqrt(np.linalg.eigvalsh(shape.covariance)[-1]))
        about["lat_lon"] = digest.origin and to_lat_lon(shape.foot[None, :2], digest.origin)[0].tolist()
        return answer(about)

    @router.get("/frame-near")
    async def frame_near(
        lat: Annotated[float, Query(ge=-90, le=90)], lon: Annotated[float, Query(ge=-180, le=180)]
    ) -> tuple[str, int]:
        """Of the latest pass by a place, from a little before it."""
        review = session.review
        place, ranks = np.array([(lat, lon)]), {key: rank for rank, key in enumerate(review.held)}
        gaps = [
            (
                max(np.linalg.norm(in_space(resampled(each.lat_lon, 10)) - in_space(place), axis=1).min(), SAME_ROAD_M),
                -ranks[each.stretch],
                each.stretch,
            )
            for each in review.survey.driven()
            if len(each.lat_lon) and not each.freed and np.abs(each.lat_lon - place).max(1).min() < NEAR_DEG
        ]
        if not gaps:
            raise InputError("That place", "is far from every pass that has its frames", "Choose a place on the road.")
        digest = load_digest(review, min(gaps)[2])
        assert digest.origin
        (along,), _ = digest.scene.path.locate(to_metres(place, digest.origin))
        return digest.key, int(np.abs(digest.scene.path.along - along + LOOK_FROM_M).argmin())

    return router
