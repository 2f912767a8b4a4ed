"""Labelled pictures of simulated roads. They teach posts as a driver meets them: small, in rows, behind guard rails."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.cores import cores
from wayside.core.files import write_bytes
from wayside.lab.simulation.hardships import plan_hard_days
from wayside.lab.simulation.posts import varied_design
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.lab.simulation.weather import Weather
from wayside.lab.training.datasets import Dataset, read_dataset
from wayside.segmentation.layout import working_size

FIRST_SEED = 10**9  # Far from any that a test road is given.
LENGTH_M, PICTURES_EACH = 400, 8
SHARE = 0.7


def render_dataset(directory: Path, image_count: int, random: Generator) -> Dataset:
    """Write at least `image_count` labelled images into `directory`."""
    seeds = FIRST_SEED + random.integers(FIRST_SEED, size=-(-image_count // PICTURES_EACH))
    with ThreadPoolExecutor(cores()) as executor:
        list(executor.map(partial(render_road, directory), seeds.tolist()))
    return replace(read_dataset(directory), share=SHARE, is_real=False)


def render_road(directory: Path, seed: int) -> None:
    road = Road(seed, LENGTH_M, hard=True, draw_design=varied_design)
    day = plan_hard_days(road, 4)[-1]
    renderer = Renderer(road, replace(day, weather=Weather.CLEAR))  # Weather is added to each crop.
    for index, time_s in enumerate(np.linspace(0, day.duration_s(road), PICTURES_EACH, endpoint=False)):
        shot = renderer.shoot(time_s)
        size = working_size(shot.labels.shape[::-1])
        image = cv2.resize(shot.picture, size, interpolation=cv2.INTER_AREA)
        labels = cv2.resize(shot.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        write_bytes(directory / f"images/{seed}-{index}.jpg", cv2.imencode(".jpg", image)[1].tobytes())
        write_bytes(directory / f"labels/{seed}-{index}.png", cv2.imencode(".png", labels)[1].tobytes())
