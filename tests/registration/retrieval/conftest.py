import numpy as np
import pytest
import torch
from samples import write_video
from transformers import ResNetConfig, ResNetModel

from wayside.lab.simulation.sprites import fractal


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    """Three days that pan along one mural, each starting 4 frames later; and the table of their positions."""
    folder, random = tmp_path_factory.mktemp("street"), np.random.default_rng(0)
    mural = 128 + 45 * np.dstack([fractal(random, 96, 1400, 40) for _ in range(3)])
    videos, rows = [], ["pass,frame,along_m"]
    for day in range(3):
        steps = range(4 * day, 4 * day + 60)
        pictures = [
            np.clip(mural[:, 16 * at : 16 * at + 128] * (1 - 0.15 * day), 0, 255).astype(np.uint8) for at in steps
        ]
        videos.append(write_video(folder / f"d{day}.mp4", pictures))
        rows += [f"d{day},{frame},{2 * at}" for frame, at in enumerate(steps)]
    (folder / "poses.csv").write_text("\n".join(rows))
    return videos, folder / "poses.csv"


@pytest.fixture(scope="session")
def tiny_resnet(tmp_path_factory):
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("resnet")
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16, 16, 32, 64], depths=[1, 2, 1, 1])).save_pretrained(
        folder
    )
    return str(folder)
