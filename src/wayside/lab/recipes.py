"""How a matcher is trained."""

from dataclasses import dataclass
from enum import StrEnum


class Loss(StrEnum):
    CONTRASTIVE = "contrastive"
    WEAK = "weak"
    TRIPLET = "triplet"


class Preset(StrEnum):
    HEAD = "head"
    RESNET = "resnet"
    PAPER = "paper"


@dataclass(frozen=True)
class Recipe:
    start: str | None  # The ResNet to fine-tune; None for a place head.
    rate: float
    epochs: int
    queries: int  # In each epoch, at most.
    every_day: bool = True  # Queries come from all the days. The paper has enough on the first alone.
    loss: Loss = Loss.WEAK
    margin: float = 0.85
    decay: float = 0.01  # The rate falls by exp(-decay) each epoch.
    weight_decay: float = 1e-4
    trained_parts: int = 1  # Of a ResNet's stem and four stages, counted from the end.
    band: float = 0.6
    training_width: int = 960
    width: int = 960
    seed: int = 0


PRESETS = {
    Preset.HEAD: Recipe(None, rate=1e-3, epochs=5, queries=300),
    Preset.RESNET: Recipe("microsoft/resnet-50", rate=2e-5, epochs=3, queries=300),
    # The paper starts from SfM weights, which its low rate presumes: name that checkpoint as the start.
    Preset.PAPER: Recipe(
        "microsoft/resnet-101",
        rate=5e-8,
        epochs=30,
        queries=1500,
        every_day=False,
        trained_parts=5,
        band=400 / 2160,
        training_width=1536,
        width=3840,
    ),
}
