"""Each method's way from a frame to the problem that it solves, and its learner."""

from pathlib import Path

from wayside.core.arrays import Array, Image
from wayside.core.calibration import Calibration, is_empty
from wayside.core.extras import require_extras
from wayside.core.labelling import LaserUse, Model, SegmentMethod
from wayside.segmentation.lidar.alignment import Alignment
from wayside.segmentation.lidar.ccrf import ConstrainedCrf
from wayside.segmentation.lidar.cloud import Cloud, clusters
from wayside.segmentation.lidar.fused import Fused
from wayside.segmentation.lidar.ground import on_terrain
from wayside.segmentation.lidar.learner import GuardedLearner, Learner
from wayside.segmentation.lidar.plda import Discriminant
from wayside.segmentation.lidar.problem import LidarFrame, NetworkAlone, Problem
from wayside.segmentation.network import Segmentation


def lidar_frame_of(
    picture: Image,
    segmentation: Segmentation,
    size: tuple[int, int],
    scan: Array | None,
    calibration: Calibration | None,
) -> LidarFrame:
    if scan is None or calibration is None or is_empty(scan):
        return LidarFrame(picture, segmentation, size, 0 if scan is None else len(scan), None, LaserUse.NO_SCAN)
    cloud = Cloud.of(scan, calibration.for_size(size), size)
    return LidarFrame(
        picture, segmentation, size, len(scan), cloud, LaserUse.USED if cloud else LaserUse.OUT_OF_PICTURE
    )


def learner_for(model: Model) -> Learner:
    kind = GuardedLearner if model.method == SegmentMethod.FUSED else Learner
    return kind(len(model.labels), model.window)


class CrfBuilder:
    """Builds the CRF for each frame of one stream, in their order."""

    def __init__(self, model: Model, weights: Path | None = None) -> None:
        if model.is_the_papers:
            require_extras(f"--method {model.method}", "laser")
        self._model, self._alignment = model, Alignment()
        self._discriminant = Discriminant.load(weights) if model.is_the_papers else None

    def build(self, lidar_frame: LidarFrame) -> tuple[Problem, LaserUse]:
        if self._discriminant:
            return ConstrainedCrf(lidar_frame, self._discriminant, self._model.labels), lidar_frame.laser
        if self._model.method == SegmentMethod.NETWORK or not lidar_frame.cloud:
            return NetworkAlone(lidar_frame), lidar_frame.laser
        cluster = clusters(lidar_frame.cloud.points, on_terrain(lidar_frame.cloud.points))
        if not self._alignment.holds(lidar_frame.segmentation.probabilities, lidar_frame.cloud, cluster):
            return NetworkAlone(lidar_frame), LaserUse.MISALIGNED
        return Fused(lidar_frame, lidar_frame.cloud, cluster), lidar_frame.laser
