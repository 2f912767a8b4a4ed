"""Folders of labelled pictures, as `wayside train labels` writes them, or laid out like KITTI semantics or CamVid."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from wayside.core.arrays import Array, Labels
from wayside.core.errors import InputError, reading
from wayside.core.labels import Label
from wayside.lab.labelling.marks import read_picture
from wayside.lab.training.targets import LIKELIHOODS, SIGN_OR_BUILDING, TRAFFIC

CITYSCAPES_IDS: dict[int, Collection[int]] = {
    Label.GROUND: range(7, 11),
    Label.VEGETATION: (21, 22),
    Label.BUILDING: range(11, 17),
    Label.SKY: (23,),
    Label.VEHICLE: range(26, 34),
    Label.PERSON: (24, 25),
    Label.POLE: (17, 18),
    Label.SIGN: (19, 20),
}
CAMVID_IDS: dict[int, Collection[int]] = {
    Label.GROUND: (3, 4),
    Label.VEGETATION: (5,),
    Label.BUILDING: (1, 7),
    Label.SKY: (0,),
    Label.VEHICLE: (8,),
    Label.PERSON: (9,),
    Label.POLE: (2,),
    SIGN_OR_BUILDING: (6,),  # Its signs include shop fronts, and its cyclists their bicycles.
    TRAFFIC: (10,),
}
OWN_IDS: dict[int, Collection[int]] = {label: (label,) for label in range(len(LIKELIHOODS))}
OWN_PER_SHARE = 330  # Pictures. A set four times as large is drawn from twice as often.


@dataclass(frozen=True)
class Example:
    picture: Array
    labels: Labels


@dataclass(frozen=True)
class Dataset:
    """Its files are read on demand, since thousands of images do not fit in memory."""

    paths: list[tuple[Path, Path]]  # Of each image and its labels.
    label_table: Array  # From the files' ids to those of `targets`.
    share: float  # How often it is drawn from, relative to the others.
    is_real: bool = True

    def read_labels(self, index: int) -> Labels:
        with reading(path := self.paths[index][1]), Image.open(path) as file:
            ids = np.asarray(file)
        if ids.ndim != 2 or ids.max() >= len(self.label_table):
            raise InputError(path, "is not a picture of class ids", "Export it again.")
        return cv2.LUT(ids.astype(np.uint8), self.label_table)

    def read_example(self, index: int) -> Example:
        image, labels = read_picture(self.paths[index][0]), self.read_labels(index)
        if labels.shape != image.shape[:2]:
            raise InputError(self.paths[index][1], "is not of its photo's size", "Export it again.")
        return Example(image, labels)


def read_dataset(directory: Path, excluded_stems: Collection[str] = ()) -> Dataset:
    if (directory / "labels").is_dir():
        image_directory, label_directory, ids = directory / "images", directory / "labels", OWN_IDS
        share = (len(list(label_directory.iterdir())) / OWN_PER_SHARE) ** 0.5
    elif (directory / "semantic").is_dir():
        image_directory, label_directory, ids, share = (
            directory / "image_2",
            directory / "semantic",
            CITYSCAPES_IDS,
            1.8,
        )
    else:  # CamVid's labels are coarser, and its frames much alike.
        image_directory, label_directory = directory, directory.parent / f"{directory.name}annot"
        ids, share = CAMVID_IDS, 0.6
    table = np.zeros(256, np.uint8)
    for label, values in ids.items():
        table[list(values)] = label
    paths = [
        (path, label_path)
        for path in sorted(image_directory.glob("*"))
        if path.stem not in excluded_stems and (label_path := label_directory / f"{path.stem}.png").is_file()
    ]
    if not paths:
        raise InputError(
            directory,
            "holds no labelled pictures",
            "Give a folder with images/ and labels/ in it, or image_2/ and semantic/, or CamVid's train/.",
        )
    return Dataset(paths, table, share)
