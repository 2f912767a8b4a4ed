"""Siamese fine-tuning of a matcher, from positions alone."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

import cv2
import numpy as np
import torch

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.files import replacing
from wayside.core.progress import Progress, counted, silent
from wayside.lab.recipes import Recipe
from wayside.lab.training.losses import tuple_loss
from wayside.lab.training.tuples import Tuples
from wayside.models.torch_layers import select_device
from wayside.registration.retrieval.band import Band
from wayside.registration.retrieval.days import Days
from wayside.registration.retrieval.embedder import Embedder
from wayside.registration.retrieval.head import PlaceHead
from wayside.registration.retrieval.matchers import load_matcher, save_matcher
from wayside.registration.retrieval.resnet import ResNetGem
from wayside.segmentation.network import Network

P_RATE = 10  # GeM's exponent is one number, and moves too slowly at the network's rate.


@dataclass(frozen=True)
class Street:
    tuples: Tuples
    encoded: Array  # From `encoded_frames`.


def train_matcher(days: Days, output: Path, recipe: Recipe, progress: Progress = silent) -> list[float]:
    """Writes the matcher, and gives each epoch's mean loss. Stopped, the same call goes on from the last epoch."""
    if output.suffix != ".safetensors":
        raise InputError(output, "is not the name of a matcher's file", "End it in .safetensors.")
    model, tuples = untrained(recipe), Tuples(days, recipe.every_day)
    if not len(tuples.queries) or days.sequences[-1] == 0:
        cause = "shares too little road with the other drives to train on"
        raise InputError(days.drives[0].path, cause, "Give drives that share at least 60 frames.")
    checkpoint = output.with_suffix(".resume")
    with encoded_frames(days, model, progress) as encoded:
        losses = fit(model, [Street(tuples, encoded)], recipe, checkpoint, progress)
    if isinstance(model, ResNetGem):
        model.band = replace(model.band, width=recipe.width)
    save_matcher(model, output)
    checkpoint.unlink(missing_ok=True)
    return losses


def untrained(recipe: Recipe) -> Embedder:
    model = load_matcher(recipe.start) if recipe.start else PlaceHead().to(select_device())
    if isinstance(model, ResNetGem):
        model.band = Band(recipe.band, recipe.training_width)
        model.train_last(recipe.trained_parts)
    return model


@contextmanager
def encoded_frames(days: Days, model: Embedder, progress: Progress = silent) -> Iterator[Array]:
    """Every frame through the model's frozen part, in a temporary file, since a real set does not fit in memory."""
    network, total = Network(), sum(len(places) for places in days.places)
    _, first = next(model.band.pictures(days.drives[0].footage, network))
    with TemporaryFile() as file:
        encoded, start = np.memmap(file, np.float16, "w+", shape=(total, *model.encode(first).shape)), 0
        for drive in days.drives:
            for frame, picture in model.band.pictures(drive.footage, network):
                encoded[start + frame] = model.encode(cv2.resize(picture, first.shape[1::-1]))
                progress("Encoding frames", start + frame + 1, total)
            start += len(drive.footage.time_s)
        yield encoded


def fit(
    model: Embedder, streets: Sequence[Street], recipe: Recipe, checkpoint: Path | None, progress: Progress
) -> list[float]:
    weights = [value for value in model.parameters() if value.requires_grad and value is not model.pool.p]
    optimiser = torch.optim.Adam(weights, weight_decay=recipe.weight_decay, fused=True)
    optimiser.add_param_group({"params": [model.pool.p], "weight_decay": 0})
    samples = [street.encoded[:: max(len(street.encoded) // 200, 1)] for street in streets]
    model.start_from(samples)
    # The number of epochs is left out, so that a stopped run can be given more.
    inputs = (street.tuples.counterparts.tobytes() + street.encoded[0].tobytes() for street in streets)
    run = hashlib.sha256(f"{replace(recipe, epochs=0)}".encode() + b"".join(inputs)).hexdigest()
    every_query = np.array([(number, query) for number, each in enumerate(streets) for query in each.tuples.queries])
    losses = _resume(checkpoint, run, model, optimiser)
    for epoch in range(len(losses), recipe.epochs):
        for group, factor in zip(optimiser.param_groups, (1, P_RATE), strict=True):
            group["lr"] = factor * recipe.rate * float(np.exp(-recipe.decay * epoch))
        random, total = np.random.default_rng([recipe.seed, epoch]), 0.0
        vectors = [model.vectors(street.encoded) for street in streets]
        queries = random.permutation(every_query)[: recipe.queries].tolist()
        for number, query in counted(queries, f"Epoch {epoch + 1} of {recipe.epochs}", progress):
            positives = (tuples := streets[number].tuples).positives(query, random)
            negatives = tuples.negatives(query, positives, vectors[number])
            embedded = model.embed(streets[number].encoded[[query, *positives, *negatives]])
            loss = tuple_loss(recipe.loss, embedded[0], embedded[1:6], embedded[6:], recipe.margin)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item()
        losses.append(total / len(queries))
        if checkpoint:
            with replacing(checkpoint) as draft:
                torch.save(
                    {"run": run, "losses": losses, "model": model.state_dict(), "optimiser": optimiser.state_dict()},
                    draft,
                )
    return losses


def _resume(checkpoint: Path | None, run: str, model: Embedder, optimiser: torch.optim.Optimizer) -> list[float]:
    if checkpoint is None or not checkpoint.exists():
        return []
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if saved["run"] != run:
        remedy = "Repeat that run's command to finish it, delete this file, or choose another output."
        raise InputError(checkpoint, "belongs to a stopped run with other drives or settings", remedy)
    model.load_state_dict(saved["model"])
    optimiser.load_state_dict(saved["optimiser"])
    return list(saved["losses"])
