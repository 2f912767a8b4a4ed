"""Whether learning drifts, and what the paper's depends on. Labelled drives are played in a loop."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import typer
from markdown_table import percent, print_table
from scipy.spatial.transform import Rotation

from wayside import Calibration, LaserUse, Model
from wayside.core.arrays import Array
from wayside.core.progress import silent
from wayside.jobs.segment import lidar_frames
from wayside.lab.evaluation.labelled_scans import open_labelled
from wayside.lab.evaluation.segmentation import Run, confusion, mean_f1
from wayside.segmentation.lidar.learner import Learner
from wayside.segmentation.lidar.methods import CrfBuilder, lidar_frame_of
from wayside.segmentation.lidar.problem import LidarFrame
from wayside.segmentation.lidar.references import WEIGHTS
from wayside.segmentation.network import Network

app = typer.Typer()
FRAMES = 2000
# Degrees about the camera's axes. The first is too small to be noticed.
WRONG = {range(600, 800): (0.5, 0.8, 0), range(800, 1000): (0, 4, 0)}


def load(paths: list[Path], most: int = 120) -> list[tuple[LidarFrame, Array | None, Calibration | None, Array]]:
    """Each frame's sight, scan, calibration and truth, so that the network looks at it only once."""
    network = Network()
    return [
        (lidar_frame, frame.scan(), each.drive.calibration, each.true_labels(frame, lidar_frame.scanned))
        for each in open_labelled(paths)
        for frame, lidar_frame in islice(lidar_frames(each.drive, network, silent), most)
    ]


def played(frames: list, method: str) -> tuple[tuple[Run, Run], Array]:
    """With learning and with fixed parameters; and whether each frame's scan was left out."""
    builder, left_out = CrfBuilder(Model(method)), np.zeros(FRAMES, bool)
    runs = Run("learning", Model(method)), Run("fixed", Model(method, learn_every=0))
    for number in range(FRAMES):
        lidar_frame, scan, calibration, true = frames[number % len(frames)]
        seen = lidar_frame
        for turn in (turn for stretch, turn in WRONG.items() if number in stretch):
            mount = Rotation.from_rotvec(turn, degrees=True).as_matrix() @ calibration.laser_to_camera[:3]
            seen = lidar_frame_of(
                lidar_frame.picture,
                lidar_frame.segmentation,
                lidar_frame.size,
                scan,
                replace(calibration, laser_to_camera=mount),
            )
        problem, use = builder.build(seen)
        left_out[number] = use != LaserUse.USED
        problem.self_labelled = np.zeros(len(lidar_frame.cloud.rows), bool)  # It is scored by the right calibration.
        for run in runs:
            run.play(lidar_frame, problem, true[lidar_frame.cloud.rows], changed=False)
    return runs, left_out


@app.command()
def drift(drives: list[Path]) -> None:
    frames = load(drives)
    (fused, left_out), (paper, _) = played(frames, "fused"), played(frames, "online-ccrf")
    parts = {range(600): "Right"} | {part: f"{np.linalg.norm(turn):.0f}° off" for part, turn in WRONG.items()}
    rows = []
    for part, calibration in (parts | {range(1000, 1120): "Right", range(FRAMES - 120, FRAMES): "Right"}).items():
        scores = [f"{mean_f1(np.sum(run.counts[part.start : part.stop], axis=(0, 1))):.3f}" for run in fused + paper]
        rows.append((f"{part.start:,} to {part.stop:,}", calibration, *scores, percent(left_out[part].mean())))
    titles = "`fused`", "With fixed parameters", "`online-ccrf`", "`ccrf`", "Scans that `fused` left out"
    print_table(("Frames", "Calibration", *titles), rows)


class Regularised(Learner):
    """With all of equation 9's regulariser in every update."""

    lowest = 0.01

    def _regulariser_slope(self):
        return 2 * np.exp(2 * self.parameters)


@app.command()
def causes(drives: list[Path]) -> None:
    """online-ccrf on the paper's classes, with one choice at a time changed."""
    model = Model("online-ccrf", "paper")
    builder, stream = CrfBuilder(model), []
    for lidar_frame, _, _, true in load(drives):
        true = true[lidar_frame.cloud.rows]
        stream.append((lidar_frame, builder.build(lidar_frame)[0], true * np.isin(true, model.labels)))
    agree, differ = np.array([WEIGHTS[label] for label in model.labels]).clip(1e-9).T

    def as_given(lidar_frame, problem, true):
        return problem.terms

    def equal(lidar_frame, problem, true):
        return replace(problem.terms, agree=problem.terms.agree / agree, differ=problem.terms.differ / differ)

    def from_truth(lidar_frame, problem, true):
        weights = np.zeros_like(problem.terms.agree)
        np.add.at(
            weights, lidar_frame.at_points(problem.nodes)[true > 0], np.equal.outer(true[true > 0], model.labels) / 20
        )
        return replace(problem.terms, agree=weights, differ=0 * weights)

    variants = {
        "Fixed parameters": (Learner, None),
        "Learning": (Learner, as_given),
        "With the regulariser in every update": (Regularised, as_given),
        "With the loss after five steps of inference": (Learner, lambda _, each, __: replace(each.terms, steps=5)),
        "With equal weights for Table I's": (Learner, equal),
        "With true labels for references": (Learner, from_truth),
    }
    rows = []
    for name, (kind, teach) in variants.items():
        learner, counts = kind(len(model.labels), model.window), 0
        for lidar_frame, problem, true in stream:
            counts += confusion(true, lidar_frame.at_points(problem.solve(learner.parameters)[0]))
            if teach:
                learner.remember(teach(lidar_frame, problem, true))
                learner.learn()
        rows.append((name, f"{mean_f1(counts):.3f}"))
    print_table(("Real stream", "Mean F1"), rows)


if __name__ == "__main__":
    app()
