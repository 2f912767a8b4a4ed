"""Saving and loading trained matchers."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from wayside.core.arrays import Array, unit
from wayside.core.errors import InputError
from wayside.core.files import replacing
from wayside.core.keyframes import Keyframe
from wayside.core.settings import Method
from wayside.models.torch_layers import select_device
from wayside.registration.retrieval.band import horizon_of
from wayside.registration.retrieval.embedder import Embedder
from wayside.registration.retrieval.head import PlaceHead
from wayside.registration.retrieval.resnet import ResNetGem
from wayside.registration.retrieval.sfm import read_sfm

FILE_SUFFIXES = {".safetensors", ".pth", ".pt", ".tar"}


def load_matcher(name: str) -> Embedder:
    """A file from `wayside train matcher`, an SfM checkpoint, or a ResNet by its folder or its name on the hub."""
    path = Path(name)
    if path.suffix not in FILE_SUFFIXES and not path.is_file():
        return ResNetGem.named(name).to(select_device())
    return (_read_trained(path) if path.suffix == ".safetensors" else read_sfm(path)).to(select_device())


def save_matcher(model: Embedder, path: Path) -> None:
    method = Method.PLACE_HEAD if isinstance(model, PlaceHead) else Method.RESNET_GEM
    weights = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    with replacing(path) as draft:
        draft.write_bytes(save(weights, {"matcher": json.dumps({"method": method, **model.layout()})}))


def _read_trained(path: Path) -> Embedder:
    try:
        with safe_open(path, "pt") as file:
            layout = json.loads(file.metadata()["matcher"])
        model = PlaceHead() if layout.pop("method") == Method.PLACE_HEAD else ResNetGem.from_layout(**layout)
        model.load_state_dict(load_file(path))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(path, "cannot be read as a matcher", "Give a file from `wayside train matcher`.") from error
    return model


def describe_keyframes(model: Embedder, keyframes: Sequence[Keyframe]) -> Array:
    """Place descriptors of a stretch's stored views, with the stretch's own mean taken out."""
    horizon = horizon_of([keyframes[number].maps().labels for number in range(0, len(keyframes), 10)])
    vectors = np.concatenate([model.vectors(model.encode_keyframe(keyframe, horizon)[None]) for keyframe in keyframes])
    return unit(vectors - vectors.mean(0))
