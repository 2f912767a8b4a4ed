"""Choosing one of the matching paper's methods. The SIFT ones need no torch."""

from typing import Protocol

from wayside.core.arrays import Array, Image
from wayside.core.errors import InputError
from wayside.core.extras import require_extras
from wayside.core.settings import Method
from wayside.registration.retrieval.band import Band
from wayside.registration.retrieval.sift import HessianSift, Sift

USUAL_RESNET = "microsoft/resnet-50"


class Retriever(Protocol):
    band: Band

    def describe(self, picture: Image) -> Array: ...

    def likeness(self, query: Array, candidates: list[Array]) -> Array: ...


def retriever(method: Method, matcher: str | None) -> Retriever:
    if method in (Method.SIFT, Method.HESSIAN_SIFT):
        if matcher:
            raise InputError(matcher, f"is of no use to {method}", "Leave out --matcher, or choose another method.")
        return Sift() if method == Method.SIFT else HessianSift()
    if method == Method.PLACE_HEAD and not matcher:
        raise InputError(method, "needs a trained head", "Give --matcher a file from `wayside train matcher`.")
    require_extras(f"--method {method}", "torch")
    from wayside.registration.retrieval.head import PlaceHead
    from wayside.registration.retrieval.matchers import load_matcher

    model = load_matcher(matcher or USUAL_RESNET)
    if isinstance(model, PlaceHead) != (method == Method.PLACE_HEAD):
        raise InputError(str(matcher), f"is not a {method} model", "Choose the method that it was trained for.")
    return model
