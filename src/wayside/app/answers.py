"""Large answers as JSON. FastAPI's own encoder takes seconds over a network's assets."""

from pathlib import Path

from fastapi import Response
from msgspec import json
from pydantic import BaseModel

from wayside.app.paths import encode_path


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, Path):
        return encode_path(value)
    raise NotImplementedError


def answer(value: object) -> Response:
    return Response(json.encode(value, enc_hook=_plain), media_type="application/json")
