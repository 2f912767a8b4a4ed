"""The paper's constrained CRF: superpixels for nodes, and one label for all those of a laser cluster."""

import cv2
import numpy as np

from wayside.core.arrays import Array
from wayside.core.labels import Label
from wayside.segmentation.lidar.cloud import clusters, means
from wayside.segmentation.lidar.crf import Graph, infer, symmetric
from wayside.segmentation.lidar.ground import on_plane
from wayside.segmentation.lidar.loss import LossTerms, laplacian
from wayside.segmentation.lidar.plda import Discriminant
from wayside.segmentation.lidar.problem import LidarFrame
from wayside.segmentation.lidar.references import LASER_WEIGHT, Cover, reference_weights
from wayside.segmentation.lidar.superpixels import describe, neighbours, shrunk, superpixels

ITERATIONS = 20
SMALLEST_CLUSTER = 30
FLOOR = 1e-4  # A belief that starts at zero could never grow.


class ConstrainedCrf:
    def __init__(self, lidar_frame: LidarFrame, discriminant: Discriminant, labels: tuple[Label, ...]) -> None:
        self.lidar_frame, self.labels = lidar_frame, np.array(labels, np.uint8)
        picture = shrunk(lidar_frame.picture)
        regions = superpixels(picture)
        count = regions.max() + 1

        grouping = _grouping(labels)
        by_pixel = cv2.resize(lidar_frame.segmentation.probabilities, regions.shape[::-1]).reshape(regions.size, -1)
        network = means(regions.ravel(), by_pixel) @ grouping
        plda = discriminant.posteriors(describe(picture, regions)) @ grouping
        posteriors = (network + plda) / 2
        graph = Graph(posteriors + FLOOR, symmetric(neighbours(regions), count))

        cluster, cover = _covering(lidar_frame, regions)
        node = np.unique(np.where(cluster > 0, count + cluster, np.arange(count)), return_inverse=True)[1]
        agree, differ = reference_weights(posteriors, cover, labels)
        together = LASER_WEIGHT * laplacian(symmetric(_chains(cluster), count))
        self.terms = LossTerms(graph, agree, differ, together, ITERATIONS).merged(node)
        self.self_labelled = agree[lidar_frame.at_points(regions)].sum(1) > 0
        self.nodes = node[regions]  # Of each pixel of the shrunk picture.

    def solve(self, parameters: Array, echoes: Array | float = 0) -> tuple[Array, Array]:
        labels = self.labels[infer(self.terms.graph, parameters, ITERATIONS)[-1].after.argmax(1)]
        pixels = cv2.resize(labels[self.nodes], self.lidar_frame.size, interpolation=cv2.INTER_NEAREST_EXACT)
        return pixels, self.lidar_frame.at_points(pixels)


def _grouping(labels: tuple[Label, ...]) -> Array:
    """(8, L): from the classifiers' classes to these. Those that are not among them are unknown."""
    return np.equal.outer([label if label in labels else Label.UNKNOWN for label in Label if label], labels)


def _chains(cluster: Array) -> Array:
    """(E, 2): each superpixel of a cluster, and the next."""
    order = np.argsort(cluster, kind="stable")
    pairs = np.c_[order[:-1], order[1:]]
    first, second = cluster[pairs].T
    return pairs[(first > 0) & (first == second)]


def _covering(lidar_frame: LidarFrame, regions: Array) -> tuple[Array, Array]:
    """For each superpixel, the cluster that has most of its points (else 0), and what covers it."""
    count = regions.max() + 1
    if not lidar_frame.cloud:
        return np.zeros(count, int), np.full(count, Cover.UNKNOWN)
    cluster = clusters(lidar_frame.cloud.points, on_plane(lidar_frame.cloud.points))
    sizes = np.bincount(cluster)
    # Clusters that are too small count as one more, which is never kept.
    numbers, column = np.unique(np.where(sizes[cluster] >= SMALLEST_CLUSTER, cluster, -1), return_inverse=True)
    cells = lidar_frame.at_points(regions) * len(numbers) + column
    votes = np.bincount(cells, minlength=count * len(numbers)).reshape(count, -1)
    commonest, hits = numbers[votes.argmax(1)], votes.sum(1)
    ruled = votes.max(1) > hits / 2
    kept = ruled & (commonest > 0)
    cover = np.select([hits == 0, kept, ruled & (commonest == 0)], [Cover.NOTHING, Cover.OBJECT, Cover.GROUND])
    return np.where(kept, commonest, 0), cover
