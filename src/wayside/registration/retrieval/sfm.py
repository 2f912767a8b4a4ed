"""Checkpoints of cnnimageretrieval-pytorch, such as the SfM-trained ResNet-101 that the paper starts from."""

import pickle
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import ResNetConfig, ResNetModel

from wayside.core.errors import InputError
from wayside.registration.retrieval.resnet import ResNetGem

PARTS = {"conv": "convolution", "bn": "normalization"}


def read_sfm(path: Path) -> ResNetGem:
    if path.is_file() and not zipfile.is_zipfile(path):
        cause = "is damaged, or has the format of torch before 1.6, which torch cannot read without running its code"
        raise InputError(path, cause, "If you trust it, load it with torch.load(weights_only=False) and save it again.")
    try:
        checkpoint = _load(path)
        meta, weights = checkpoint["meta"], checkpoint["state_dict"]
        if meta["pooling"] != "gem" or any(not name.startswith(("features.", "pool.p")) for name in weights):
            raise ValueError("it has layers beyond a ResNet and GeM")
        model = ResNetGem(ResNetModel(_config(weights)), meta["mean"], meta["std"])
        counters = {name: value for name, value in model.state_dict().items() if name.endswith("num_batches_tracked")}
        model.load_state_dict(counters | {_renamed(name): value for name, value in weights.items()})
    except (OSError, EOFError, pickle.UnpicklingError, RuntimeError, LookupError, TypeError, ValueError) as error:
        cause = (
            "it is damaged, or holds code" if isinstance(error, pickle.UnpicklingError) else str(error).split("\n")[0]
        )
        remedy = "Give a ResNet with GeM from cnnimageretrieval-pytorch, or a file from `wayside train matcher`."
        raise InputError(path, f"is not a usable retrieval checkpoint ({cause})", remedy) from error
    return model


def _load(path: Path) -> Any:
    """No pickled code is run. Beyond tensors, only the NumPy arrays of the unused whitening are let through."""
    rebuild = np.zeros(0).__reduce__()[0]
    arrays: list[Any] = [rebuild, (rebuild, "numpy.core.multiarray._reconstruct"), np.ndarray, np.dtype]
    with torch.serialization.safe_globals([*arrays, np.dtypes.Float32DType, np.dtypes.Float64DType]):
        return torch.load(path, map_location="cpu", weights_only=True)


def _config(weights: dict[str, torch.Tensor]) -> ResNetConfig:
    bottleneck, stages = "features.4.0.conv3.weight" in weights, range(4, 8)
    return ResNetConfig(
        embedding_size=len(weights["features.0.weight"]),
        hidden_sizes=[len(weights[f"features.{stage}.0.conv{3 if bottleneck else 2}.weight"]) for stage in stages],
        depths=[
            sum(bool(re.fullmatch(rf"features\.{stage}\.\d+\.conv1\.weight", name)) for name in weights)
            for stage in stages
        ],
        layer_type="bottleneck" if bottleneck else "basic",
    )


def _renamed(name: str) -> str:
    """From torchvision's names to those of transformers."""
    match name.split("."):
        case ["features", ("0" | "1") as number, value]:
            return f"resnet.embedder.embedder.{list(PARTS.values())[int(number)]}.{value}"
        case ["features", stage, block, "downsample", number, value]:
            inner = f"shortcut.{list(PARTS.values())[int(number)]}"
        case ["features", stage, block, part, value]:
            inner = f"layer.{int(part[-1]) - 1}.{PARTS[part[:-1]]}"
        case _:
            return name
    return f"resnet.encoder.stages.{int(stage) - 4}.layers.{block}.{inner}.{value}"
