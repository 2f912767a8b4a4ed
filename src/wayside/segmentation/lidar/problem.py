"""One frame as a model sees it, apart from the parameters with which it is then labelled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from wayside.core.arrays import Array, Image, Labels
from wayside.core.labelling import LaserUse
from wayside.segmentation.lidar.cloud import Cloud
from wayside.segmentation.lidar.loss import LossTerms
from wayside.segmentation.network import Segmentation


@dataclass(frozen=True)
class LidarFrame:
    picture: Image  # At its working size.
    segmentation: Segmentation
    size: tuple[int, int]  # Of the source, and of the labels.
    scanned: int  # How many rows the whole scan has.
    cloud: Cloud | None
    laser: LaserUse

    @cached_property
    def labels(self) -> Labels:
        """The network's own."""
        return self.segmentation.labels(self.size)

    def at_points(self, grid: Array) -> Array:
        return grid[self.cloud.cells(grid)] if self.cloud else grid[:0, 0]


class Problem(Protocol):
    @property
    def terms(self) -> LossTerms | None: ...

    @property
    def self_labelled(self) -> Array:
        """Whether the terms give each of the cloud's points a reference label."""

    def solve(self, parameters: Array, echoes: Array | float = 0) -> tuple[Array, Array]:
        """The labels of the pixels, and of the cloud's points, by what a learner has learned."""


class NetworkAlone:
    terms = None

    def __init__(self, lidar_frame: LidarFrame) -> None:
        self.lidar_frame = lidar_frame
        self.self_labelled = np.zeros(len(lidar_frame.cloud.rows) if lidar_frame.cloud else 0, bool)

    def solve(self, parameters: Array, echoes: Array | float = 0) -> tuple[Array, Array]:
        return self.lidar_frame.labels, self.lidar_frame.at_points(self.lidar_frame.labels)
