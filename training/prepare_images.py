"""Copies the training images from clones of their repositories into one directory for each source.

Usage: prepare_images.py CLONES DATA OUTPUT. docs/model-card.md lists the repositories and their terms.
"""

import csv
import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import cv2
import numpy as np

RDD_IMAGE_COUNTS = {"Norway": 900, "Czech": 964, "Japan": 1800, "India": 700}
ASPECT_RATIOS = {"norway": 2.0, "udacity": 1.6, "udacity-holdout": 1.6}  # These sources are stored as squares.
GTSDB_TRAIN_COUNT = 600  # The remaining images are scored.
# The last two ids are traffic lights, without and with a known state.
UDACITY_CLASSES = {"0": "vehicle", "1": "person", "2": "rider", "3": "vehicle", "4": "sign", "None": "sign"}
UDACITY_COUNTS = {"udacity": 1200, "udacity-holdout": 150}
UDACITY_HOLDOUT_PREFIX = "147802"  # The timestamps of one drive, which calibrates the blur thresholds.
UDACITY_SIDE_PX = 512

BoxRow = tuple[str, str, float, float, float, float]


def select_evenly(paths: Sequence[Path], count: int) -> list[Path]:
    """Return at most `count` of `paths`, evenly spaced."""
    return [paths[index] for index in np.unique(np.linspace(0, len(paths) - 1, count).astype(int))]


def copy_images(paths: Iterable[Path], source_directory: Path) -> None:
    """Copy `paths` into `source_directory/images`, and restore the source's aspect ratio."""
    (directory := source_directory / "images").mkdir(parents=True, exist_ok=True)
    for path in paths:
        output_path = directory / f"{path.name.split('_jpg')[0].removesuffix('.jpg')}.jpg"
        if ratio := ASPECT_RATIOS.get(source_directory.name):
            image = cv2.imread(str(path))
            size = round(len(image) * ratio), len(image)
            cv2.imwrite(str(output_path), cv2.resize(image, size, interpolation=cv2.INTER_CUBIC))
        else:
            shutil.copyfile(path, output_path)


def write_boxes(rows: Iterable[BoxRow], source_directory: Path) -> None:
    with (source_directory / "boxes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("image", "label", "x0", "y0", "x1", "y1"), *rows])


def read_udacity_boxes(image_path: Path) -> list[BoxRow]:
    """Return the YOLO boxes of `image_path`, in the pixels of its copy."""
    rows, size = [], np.array([round(UDACITY_SIDE_PX * ASPECT_RATIOS["udacity"]), UDACITY_SIDE_PX])
    fields = (image_path.parents[1] / "labels" / f"{image_path.stem}.txt").read_text().split()
    for class_id, *values in batched(fields, 5, strict=True):
        centre, extent = np.array(values, float).reshape(2, 2) * size
        corners = np.r_[centre - extent / 2, centre + extent / 2].round(1).tolist()
        rows.append((f"{image_path.name.split('_')[0]}.jpg", UDACITY_CLASSES[class_id], *corners))
    return rows


def prepare_udacity(clone: Path, output_directory: Path) -> None:
    """Half of the selected frames show a person."""
    by_timestamp = {path.name.split("_")[0]: path for path in sorted(clone.glob("img_data/*/images/*.jpg"))}
    boxes = {path: read_udacity_boxes(path) for _, path in sorted(by_timestamp.items())}
    for name, count in UDACITY_COUNTS.items():
        paths = [path for path in boxes if path.name.startswith(UDACITY_HOLDOUT_PREFIX) == name.endswith("holdout")]
        with_people = [path for path in paths if any(row[1] in ("person", "rider") for row in boxes[path])]
        selected = sorted({*select_evenly(paths, count // 2), *select_evenly(with_people, count // 2)})
        copy_images(selected, output_directory / name)
        write_boxes((row for path in selected for row in boxes[path]), output_directory / name)


def prepare_gtsdb(clone: Path, output_directory: Path) -> None:
    directory = clone / "datasets/gtsdb"
    names = {index: f"{index:05}.jpg" for index in range(GTSDB_TRAIN_COUNT)}
    copy_images((directory / "images" / name for name in names.values()), output_directory / "gtsdb")
    truth = json.loads((directory / "gt.json").read_text())
    rows = (
        (name, "sign", box["left"], box["top"], box["right"], box["bottom"])
        for index, name in names.items()
        for box in truth.get(str(index), [])
    )
    write_boxes(rows, output_directory / "gtsdb")


def main(clones: Path, data: Path, output_directory: Path) -> None:
    for country, count in RDD_IMAGE_COUNTS.items():
        paths = sorted((clones / "rdd2022" / country / "train/images").glob("*.jpg"))
        copy_images(select_evenly(paths, count), output_directory / country.lower())
    prepare_udacity(clones / "udacity", output_directory)
    prepare_gtsdb(clones / "gtsdb", output_directory)
    copy_images((data / "posts/train/images").iterdir(), output_directory / "posts")
    shutil.copyfile(data / "posts/train/boxes.csv", output_directory / "posts/boxes.csv")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
