"""Paths in JSON. A byte of a file name that is not UTF-8 is sent as a private-use character, and so can come back."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer

# From the surrogates of Python's `surrogateescape` handler to the end of the last private-use plane.
ESCAPES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
UNESCAPES = {escape: surrogate for surrogate, escape in ESCAPES.items()}


def encode_path(path: Path | str) -> str:
    return str(path).translate(ESCAPES).encode(errors="replace").decode()


def decode_path(text: Path | str) -> Path:
    return Path(str(text).translate(UNESCAPES))


ClientPath = Annotated[Path, AfterValidator(decode_path), PlainSerializer(encode_path, when_used="json")]
