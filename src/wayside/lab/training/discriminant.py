"""Training the laser CRF's pLDA on the superpixels of labelled pictures."""

import cv2
import numpy as np

from wayside.core.labels import Label
from wayside.core.progress import Progress, counted
from wayside.lab.training.datasets import Dataset
from wayside.lab.training.targets import LIKELIEST
from wayside.segmentation.lidar.crf import membership
from wayside.segmentation.lidar.plda import Discriminant
from wayside.segmentation.lidar.superpixels import describe, shrunk, superpixels

PICTURES = 100


def fit_discriminant(datasets: list[Dataset], progress: Progress) -> Discriminant:
    """A superpixel is taught with the label of most of its pixels. Each data set gives pictures by its `share`."""
    features, labels = [], []
    selected = [
        (dataset, index)
        for dataset in datasets
        for index in range(0, len(dataset.paths), max(round(len(dataset.paths) / dataset.share / PICTURES), 1))
    ]
    for dataset, index in counted(selected, "Training the pLDA", progress):
        example = dataset.read_example(index)
        picture = shrunk(example.picture)
        regions = superpixels(picture)
        true = cv2.resize(example.labels, regions.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        commonest = (membership(regions.ravel()) @ np.eye(len(Label))[LIKELIEST[true.ravel()]]).argmax(1)
        features.append(describe(picture, regions)[commonest > 0])
        labels.append(commonest[commonest > 0])
    return Discriminant.fit(np.concatenate(features), np.concatenate(labels))
