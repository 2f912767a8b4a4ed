"""Labelling a stream of pictures and scans, as a robot meets them."""

import logging
from os import PathLike
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from wayside.core.arrays import Array
from wayside.core.calibration import Calibration
from wayside.core.errors import InputError
from wayside.core.labelling import Labelling, LaserUse, Model
from wayside.inputs.photos import resized
from wayside.segmentation.layout import working_size
from wayside.segmentation.lidar import memory
from wayside.segmentation.lidar.methods import CrfBuilder, learner_for, lidar_frame_of
from wayside.segmentation.lidar.problem import LidarFrame
from wayside.segmentation.network import Network

log = logging.getLogger("wayside")


class Labeller:
    """One camera's stream. Call `label` from one thread; `learn` and `save` may be called from another."""

    def __init__(
        self,
        calibration: Calibration | None = None,
        model: Model | None = None,
        *,
        parameters: str | PathLike[str] | None = None,
        weights: str | PathLike[str] | None = None,
    ) -> None:
        """`parameters` is a file from `save`, and `weights` one from `wayside train segmenter`."""
        self.calibration, self.model = calibration, model or Model()
        self._learner, self._learning = learner_for(self.model), Lock()
        if parameters:
            memory.resume(self._learner, self.model, Path(parameters))
        weights_path = Path(weights) if weights else None
        self.network, self._builder = Network(weights_path), CrfBuilder(self.model, weights_path)
        self._frames, self._warned = 0, set[LaserUse]()

    @property
    def parameters(self) -> Array:
        """(3, classes): the unary, on-diagonal and off-diagonal weights."""
        return self._learner.parameters.copy()

    def label(self, image: Array, scan: Array | None = None) -> Labelling:
        """`image` is (H, W, 3) BGR bytes. `scan` is (N, 3) metres in the laser's axes, or (N, 4) with reflectance."""
        image, scan = np.asarray(image), None if scan is None else np.asarray(scan)
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise InputError("image", f"is {image.shape} of {image.dtype}", "Give (H, W, 3) BGR bytes.")
        if scan is not None and scan.size and (scan.ndim != 2 or not 3 <= scan.shape[1] <= 16):
            raise InputError("scan", f"has the shape {scan.shape}", "Give (N, 3) points, or (N, 4) with reflectance.")
        if scan is not None and not self.calibration:
            raise InputError("scan", "cannot be put into the picture", "Give the labeller a calibration.")
        size = image.shape[1], image.shape[0]
        picture = resized(Image.fromarray(image[..., ::-1]), working_size(size))
        return self.label_frame(lidar_frame_of(picture, self.network.segment(picture), size, scan, self.calibration))

    def label_frame(self, lidar_frame: LidarFrame) -> Labelling:
        """Everything but the network."""
        problem, laser = self._builder.build(lidar_frame)
        pixels, points = problem.solve(self._learner.parameters, self._learner.echoes)
        self._warn_of(laser)
        self._frames += 1
        if self.model.learns and problem.terms:
            self._learner.remember(problem.terms)
        if self.model.learn_every and self._frames % self.model.learn_every == 0:
            self.learn()
        on_scan = np.zeros(lidar_frame.scanned, np.uint8)
        if lidar_frame.cloud and laser == LaserUse.USED:
            on_scan[lidar_frame.cloud.rows] = points
        return Labelling(pixels, on_scan, laser)

    def learn(self) -> None:
        """One round over the last frames."""
        with self._learning:
            self._learner.learn()

    def save(self, path: str | PathLike[str]) -> None:
        with self._learning:
            memory.save(self._learner, self.model, Path(path))

    def _warn_of(self, laser: LaserUse) -> None:
        if self.calibration and laser not in self._warned:
            self._warned.add(laser)
            if laser == LaserUse.OUT_OF_PICTURE:
                log.warning(self.calibration.misses_the_picture())
            elif laser == LaserUse.MISALIGNED:
                log.warning("%s: the laser does not line up with the picture, and is left out while that lasts.",
                            self.calibration.source)  # fmt: skip
