"""Locating, reading and validating weight files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.settings import SHIPPED_WEIGHTS_NAMES

WEIGHTS_DIRECTORY = Path(__file__).with_name("weights")
SHIPPED_SEGMENTER = WEIGHTS_DIRECTORY / "segmenter.safetensors"
Weights = Mapping[str, Array]


def resolve_weights_path(path: Path | None) -> Path:
    """Return the file that a value of `--weights` names."""
    return SHIPPED_SEGMENTER if path is None or path in SHIPPED_WEIGHTS_NAMES else path


def hash_weights(path: Path | None) -> str:
    try:
        return hashlib.sha256(resolve_weights_path(path).read_bytes()).hexdigest()
    except OSError as error:
        raise _create_error(path) from error


def read_weights(path: Path | None) -> Weights:
    """Return a segmenter's weights. Raise `InputError` unless their names and shapes are the shipped ones'."""
    try:
        weights, shipped = load_file(resolve_weights_path(path)), load_file(SHIPPED_SEGMENTER)
    except (OSError, SafetensorError, TypeError) as error:
        raise _create_error(path) from error
    if weights.keys() != shipped.keys() or any(weights[name].shape != shipped[name].shape for name in shipped):
        raise _create_error(path)
    return weights


def _create_error(path: Path | None) -> InputError:
    remedy = "Give `default`, or a file written by this release's `wayside train segmenter`."
    return InputError(resolve_weights_path(path), "cannot be read as a segmenter's weights", remedy)
