"""The default model: the network labels the pixels, and the laser's clusters may overrule it.

The CRF's nodes are small pieces of clusters, so a post is never averaged with what lies behind it. Its constraints are
edges, which yield to strong evidence. Each pixel hangs on the piece of its nearest point, and keeps its own unary.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from wayside.core.arrays import Array, Points3
from wayside.core.labels import Label
from wayside.segmentation.lidar.beams import Beams
from wayside.segmentation.lidar.cloud import Cloud, means, voxels
from wayside.segmentation.lidar.crf import Graph, infer, normalised, symmetric
from wayside.segmentation.lidar.echoes import echo_counts, echo_kinds, echo_odds
from wayside.segmentation.lidar.loss import LossTerms, laplacian
from wayside.segmentation.lidar.problem import LidarFrame
from wayside.segmentation.lidar.references import CONFIDENT, CONFIRMED, STANDING, Cover

LABELS = tuple(Label)[1:]
PIECE_M = 0.6
ITERATIONS = 5
FLOOR = 1e-4
PULL = 1.5  # Of a piece on its pixels, against their own unary.
LASER_WEIGHT = 0.5
SLIM_M, LOW_M = 0.6, 0.4
SURELY_THIN, POSSIBLY_THIN, MAYBE = 0.6, 0.02, 0.05
THIN = np.isin(LABELS, (Label.POLE, Label.SIGN))
SMALL = (Label.PERSON, Label.POLE, Label.SIGN)


class Fused:
    def __init__(self, lidar_frame: LidarFrame, cloud: Cloud, cluster: Array) -> None:
        self.lidar_frame, self._standing = lidar_frame, cluster > 0
        beams = Beams(cloud)
        self._seen = ~beams.hidden()
        self._nearest = beams.nearest(np.flatnonzero(self._seen))
        self._network = lidar_frame.at_points(lidar_frame.segmentation.probabilities)
        self._weights = weights = np.where(self._seen, 1, FLOOR)
        votes = means(cluster, self._network, weights)
        self._odds, self._kinds = _odds(cloud, cluster, votes), echo_kinds(cloud, self._standing)

        self._node = voxels(cloud.points, PIECE_M, cluster)
        self._mass = mass = np.sqrt(np.bincount(self._node, weights))
        piece_of = np.zeros(len(mass), int)
        piece_of[self._node] = cluster
        edges = _edges(means(self._node, cloud.points), piece_of, mass)

        # References come from whole clusters. A piece's own label would only teach it to trust the network.
        agree = (votes[piece_of] > CONFIDENT) & np.outer(piece_of > 0, np.isin(LABELS, CONFIRMED[Cover.OBJECT]))
        self.terms = LossTerms(
            Graph(self._unary(self._odds), edges),
            mass[:, None] * agree,
            np.zeros(agree.shape),
            LASER_WEIGHT * laplacian(edges),
            ITERATIONS,
            echo_counts(self._kinds, self._network * self._seen[:, None]),
        )
        self.self_labelled = agree[self._node].sum(1) > 0

    def _unary(self, odds: Array) -> Array:
        return self._mass[:, None] * normalised(means(self._node, (self._network + FLOOR) * odds, self._weights))

    def solve(self, parameters: Array, echoes: Array | float = 0) -> tuple[Array, Array]:
        odds = self._odds * echo_odds(np.asarray(self.terms.echoes + echoes)).astype(np.float32)[self._kinds]
        graph = Graph(self._unary(odds), self.terms.graph.edges)
        fixed, learned = (
            normalised(infer(graph, each, ITERATIONS)[-1].support) for each in (np.ones_like(parameters), parameters)
        )
        # Large things teach most, and would learn to swallow the small ones.
        support = np.where(fixed[:, np.isin(LABELS, SMALL)].sum(1, keepdims=True) > MAYBE, fixed, learned)
        # The ground's pieces have no say in where the asphalt ends and the grass begins.
        pull = (support[self._node] * (PULL * self._standing)[:, None]).astype(np.float32)
        points = _best(self._network * self._seen[:, None], odds, pull)

        pixels = self.lidar_frame.labels.copy()
        nearest = cv2.resize(self._nearest, self.lidar_frame.size, interpolation=cv2.INTER_NEAREST_EXACT)
        y, x = np.nonzero((nearest >= 0) & (pixels != points[nearest]))
        (height, width), maps = pixels.shape, self.lidar_frame.segmentation.probabilities
        own = maps[(2 * y + 1) * maps.shape[0] // (2 * height), (2 * x + 1) * maps.shape[1] // (2 * width)]
        # A thin thing's outline is the camera's: beams pass on both sides of it, and their places are some pixels off.
        pulled = _best(own, odds[nearest[y, x]], pull[nearest[y, x]] * (~THIN | (own > POSSIBLY_THIN)))
        pixels[y, x] = np.where(own[:, THIN].sum(1) > SURELY_THIN, pixels[y, x], pulled)
        return pixels, points


def _best(probabilities: Array, odds: Array, pull: Array) -> Array:
    return ((normalised((probabilities + FLOOR) * odds) + pull).argmax(1) + 1).astype(np.uint8)


def _odds(cloud: Cloud, cluster: Array, votes: Array) -> Array:
    """(N, 8): how much likelier each label is at each point, for its cluster's shape and `votes`."""
    order = np.argsort(cluster, kind="stable")
    numbers, starts = np.unique(cluster[order], return_index=True)
    extents = np.zeros((cluster.max() + 1, 3))
    extents[numbers] = np.maximum.reduceat(cloud.points[order], starts) - np.minimum.reduceat(
        cloud.points[order], starts
    )
    width, height = np.hypot(extents[:, 0], extents[:, 1]), extents[:, 2]

    odds = np.ones((len(extents), len(Label)), np.float32)
    odds[:, Label.SKY] = 0.01
    odds[height > LOW_M, Label.GROUND] = 0.3
    odds[np.ix_((width < SLIM_M) & (height > np.maximum(2 * width, SLIM_M)), [Label.POLE, Label.VEGETATION])] = 3, 1 / 3
    # A vehicle stands apart, so it is most of its cluster. The rail or the stall that it is seen through is not.
    odds[:, Label.VEHICLE] *= np.minimum(votes[:, Label.VEHICLE - 1] + MAYBE, 1)
    odds[0] = np.where(np.isin(list(Label), (*STANDING, Label.SKY)), 0.1, 1)
    return odds[cluster, 1:]


def _edges(centres: Points3, cluster: Array, mass: Array) -> sparse.csr_array:
    """Between the touching pieces of one cluster. Together, a piece's edges weigh about as much as its unary."""
    standing = np.flatnonzero(cluster)
    pairs = standing[KDTree(centres[standing]).query_pairs(1.6 * PIECE_M, output_type="ndarray")]
    touching = symmetric(pairs[cluster[pairs[:, 0]] == cluster[pairs[:, 1]]], len(mass))
    scale = sparse.diags_array(mass / np.sqrt(2 * (touching @ mass) + FLOOR))
    return (scale @ touching @ scale).tocsr()
