"""A learner's parameters in a JSON file, to go on from later."""

import json
from pathlib import Path

import numpy as np

from wayside.core.errors import InputError
from wayside.core.files import replacing
from wayside.core.labelling import Model
from wayside.segmentation.lidar.learner import Learner


def _identity(model: Model) -> dict[str, object]:
    return {"method": model.method, "classes": [label.name.lower() for label in model.labels]}


def save(learner: Learner, model: Model, path: Path) -> None:
    state = {"parameters": learner.parameters.tolist(), "squared_gradients": learner.squares.tolist()}
    with replacing(path) as draft:
        draft.write_text(json.dumps(_identity(model) | state, indent=1), encoding="utf-8")


def resume(learner: Learner, model: Model, path: Path) -> None:
    remedy = "Give a file that wayside saved for this method and preset, or a new name."
    try:
        saved = json.loads(path.read_bytes())
        identity = {name: saved[name] for name in _identity(model)}
        parameters, squares = np.array([saved["parameters"], saved["squared_gradients"]], float)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(path, "cannot be read as learned parameters", remedy) from error
    if identity != _identity(model):
        raise InputError(path, f"was learned by {identity['method']}, for {identity['classes']}", remedy)
    sound = parameters.shape == learner.parameters.shape and np.isfinite([parameters, squares]).all()
    if not sound or (squares < 0).any() or (parameters <= 0).any():
        raise InputError(path, "holds parameters that are out of range", remedy)
    learner.parameters, learner.squares = parameters.clip(learner.lowest, learner.highest), squares
