"""The laser CRF paper's experiments. Drives are played as one stream, and every run sees each frame at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.labelling import ClassPreset, Model, SegmentMethod
from wayside.core.labels import Label
from wayside.core.progress import Progress
from wayside.jobs.segment import lidar_frames
from wayside.lab.evaluation.labelled_scans import DOWNLOADS, LabelledDrive
from wayside.segmentation.lidar.methods import CrfBuilder, learner_for
from wayside.segmentation.lidar.problem import LidarFrame, Problem
from wayside.segmentation.network import Network

MEASURES = ("precision", "recall", "accuracy", "f1", "iou")


def confusion(true: Array, given: Array) -> Array:
    """True labels by given labels, without the points whose truth is unknown."""
    codes = true[true > 0].astype(int) * len(Label) + given[true > 0]
    return np.bincount(codes, minlength=len(Label) ** 2).reshape(len(Label), len(Label))


def measures(counts: Array) -> dict[Label, Array]:
    """`MEASURES` for each class that truly occurs. As in the paper, a class's accuracy counts true negatives too."""
    right, given, true, total = counts.diagonal(), counts.sum(0), counts.sum(1), counts.sum()
    table = np.array([right, right, total - given - true + 2 * right, 2 * right, right]) / np.maximum(
        [given, true, np.full_like(true, total), given + true, given + true - right], 1
    )
    return {label: table[:, label] for label in Label if true[label]}


def mean_f1(counts: Array) -> float:
    return float(np.mean([row[MEASURES.index("f1")] for row in measures(counts).values()]))


@dataclass
class Run:
    name: str
    model: Model
    frozen_at_change: bool = False
    counts: list[Array] = field(default_factory=list)  # By frame: (2, 9, 9), self-labelled and not.
    parameters: list[Array] = field(default_factory=list)  # By frame: those that it was labelled with.

    def __post_init__(self) -> None:
        self._learner = learner_for(self.model)

    @property
    def learns(self) -> bool:
        return self.model.learns and self.model.learn_every > 0

    @property
    def total(self) -> Array:
        return np.array(self.counts, np.int64).sum((0, 1))

    def play(self, lidar_frame: LidarFrame, problem: Problem, true: Array, *, changed: bool) -> None:
        self.parameters.append(self._learner.parameters)
        pixels, _ = problem.solve(self._learner.parameters, self._learner.echoes)
        given, taught = lidar_frame.at_points(pixels), problem.self_labelled
        self.counts.append(np.array([confusion(true[part], given[part]) for part in (taught, ~taught)], np.int32))
        if self.learns and problem.terms and not (changed and self.frozen_at_change):
            self._learner.remember(problem.terms)
            self._learner.learn()


def plan(methods: Sequence[SegmentMethod], preset: ClassPreset, windows: Sequence[int], *, change: bool) -> list[Run]:
    """A method that learns is also run with fixed parameters, frozen at the change of scene, and with each window."""
    runs = []
    for method in methods:
        model = Model(method, preset if Model(method).is_the_papers else ClassPreset.WAYSIDE)
        if model.learns:
            runs.append(Run(fixed_name(method), replace(model, learn_every=0)))
        runs.append(Run(method, model))
        if model.learns:
            runs += [Run(f"{method} frozen", model, frozen_at_change=True)] * change
            runs += [Run(f"{method} M={window}", replace(model, window=window)) for window in windows]
    return list({run.name: run for run in runs}.values())


def fixed_name(method: str) -> str:
    return SegmentMethod.CCRF if method == SegmentMethod.ONLINE_CCRF else f"{method} fixed"


def evaluate(
    drives: Sequence[LabelledDrive], runs: Sequence[Run], preset: ClassPreset, weights: Path | None, progress: Progress
) -> list[tuple[str, int]]:
    """Fills the runs, and gives each frame's drive and number. The scene changes where the last drive begins."""
    families = [SegmentMethod.CCRF if run.model.is_the_papers else run.model.method for run in runs]
    builders = {family: CrfBuilder(run.model, weights) for family, run in zip(families, runs, strict=True)}
    network, scored, frames = Network(weights), Model(SegmentMethod.CCRF, preset).labels, []
    for labelled in drives:
        for frame, lidar_frame in lidar_frames(labelled.drive, network, progress):
            true = (
                labelled.true_labels(frame, lidar_frame.scanned)[lidar_frame.cloud.rows]
                if lidar_frame.cloud
                else np.zeros(0, int)
            )
            problems = {family: builder.build(lidar_frame)[0] for family, builder in builders.items()}
            for family, run in zip(families, runs, strict=True):
                run.play(lidar_frame, problems[family], true * np.isin(true, scored), changed=labelled is drives[-1])
            frames.append((labelled.drive.name, frame.index))
    if not runs[0].total.any():
        raise InputError(drives[0].truth, "has no label for any point in the pictures", DOWNLOADS)
    return frames
