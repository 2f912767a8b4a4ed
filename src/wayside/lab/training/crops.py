"""Varied crops of labelled pictures, with rare classes drawn more often."""

import cv2
import numpy as np
from numpy.random import Generator

from wayside.core.arrays import Array, Image, Labels
from wayside.core.labels import Label
from wayside.lab.simulation import weather
from wayside.lab.training.datasets import Example
from wayside.lab.training.targets import TRAFFIC
from wayside.segmentation.layout import working_size

CROP_WIDTH = CROP_HEIGHT = 504  # A multiple of the teacher's patches and of the descriptors' cells.
ROLLED_SHARE = 0.12
# How often a crop is centred on each class, where it has the choice. Unknown stands for anywhere.
WANTED = {Label.POLE: 3, Label.SIGN: 3, Label.PERSON: 4, TRAFFIC: 4, Label.VEHICLE: 0.7, Label.UNKNOWN: 2}


def crop(example: Example, random: Generator) -> Example:
    """A crop at a random scale, tilt and mirroring, mostly around a pole, sign or person."""
    height, width = example.labels.shape
    zoom = working_size((width, height))[0] / width * np.exp(random.uniform(-0.35, 0.35))
    scale = max(zoom, CROP_HEIGHT / height, CROP_WIDTH / width)
    spots = _spots(example.labels[::2, ::2], random) * 2
    half = np.array([CROP_WIDTH, CROP_HEIGHT]) / 2
    centre = spots[random.integers(len(spots))] if len(spots) else random.uniform((0, 0), (width, height))
    centre = np.clip(centre + random.uniform(-0.8, 0.8, 2) * half / scale, half / scale, (width, height) - half / scale)
    transform = cv2.getRotationMatrix2D(
        tuple(centre), random.normal(0, 12 if random.random() < ROLLED_SHARE else 1.5), scale
    )
    transform[:, 2] += half - centre
    size = CROP_WIDTH, CROP_HEIGHT
    picture = cv2.warpAffine(example.picture, transform, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    labels = cv2.warpAffine(example.labels, transform, size, flags=cv2.INTER_NEAREST)
    return Example(cv2.flip(picture, 1), cv2.flip(labels, 1)) if random.random() < 0.5 else Example(picture, labels)


def _spots(labels: Labels, random: Generator) -> Array:
    """The pixels of one of the wanted classes, or none."""
    present = np.bincount(labels.ravel(), minlength=max(WANTED) + 1) > 0
    chances = np.array([chance * (present[label] or not label) for label, chance in WANTED.items()])
    wanted = random.choice(list(WANTED), p=chances / chances.sum())
    return np.argwhere((labels == wanted) & bool(wanted))[:, ::-1]


def in_bad_weather(picture: Image, random: Generator) -> Array:
    """Anything from a trace of glare, dusk or rain to all of it."""
    match random.integers(3):
        case 0:
            bad = weather.dazzled(picture, random.uniform((-200, -150), (CROP_WIDTH + 200, CROP_HEIGHT / 2)))
        case 1:
            bad = weather.at_dusk(picture, random)
        case _:
            bad = weather.rained_on(picture, random, random.uniform(0, 0.6))
    share = min(random.uniform(0.4, 1.4), 1)
    return cv2.addWeighted(bad, share, picture, 1 - share, 0)


def refilm(picture: Image, random: Generator, softest: float = 1.5) -> Array:
    """The picture as another camera would give it, which also hides the seams of what was pasted."""
    colour = picture.astype(np.float32) / 255
    grey = colour.mean(2, keepdims=True)
    colour = np.clip(grey + (colour - grey) * np.float32(random.uniform(0.6, 1.5)), 0, 1)
    colour = colour ** np.float32(np.exp(random.uniform(-0.45, 0.3)))
    colour *= (random.uniform(0.75, 1.15) * random.uniform(0.93, 1.07, 3)).astype(np.float32)
    colour = cv2.GaussianBlur(colour, (0, 0), random.uniform(0.3, 0.8) if random.random() < 0.85 else softest)
    colour += random.standard_normal(grey.shape, np.float32) * random.uniform(0, 0.015)
    return compress_image(np.clip(colour * 255, 0, 255).astype(np.uint8), random)


def compress_image(image: Image, random: Generator) -> Image:
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 96))])
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)
