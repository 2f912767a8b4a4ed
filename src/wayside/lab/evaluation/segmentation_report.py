"""The tables and plots of `wayside evaluate segmentation`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from wayside.core.arrays import Array
from wayside.core.files import replacing
from wayside.core.labels import Label
from wayside.core.tables import write_csv
from wayside.lab.evaluation.segmentation import MEASURES, Run, fixed_name, mean_f1, measures

PARTS = {"all": slice(0, 2), "self_labelled": slice(0, 1), "not_self_labelled": slice(1, 2)}
ROWS = ("unary", "on_diagonal", "off_diagonal")
AFTER_CHANGE = 50


def write_results(runs: Sequence[Run], frames: Sequence[tuple[str, int]], folder: Path) -> None:
    _write_tables(runs, frames, folder)
    plain = [run for run in runs if " " not in run.name or run.name.endswith(" fixed")]
    learners = [run for run in plain if run.learns]
    by_name = {run.name: run for run in runs}
    with _plots(folder / "accuracy.png", [f"Accuracy: {part.replace('_', ' ')}" for part in PARTS]) as axes:
        for each, part in zip(axes, PARTS, strict=True):
            for run in plain:
                each.plot(_accuracy(run, part), label=run.name)
    labels = list(measures(runs[0].total))
    with _plots(folder / "classes.png", [f"Accuracy: {label.name.lower()}" for label in labels]) as axes:
        for each, label in zip(axes, labels, strict=True):
            for run in plain:
                each.plot([_class_accuracy(counts, label) for counts in run.counts], label=run.name)
    if not learners:
        return
    with _plots(folder / "gain.png", ["Accuracy gained over fixed parameters"]) as (axes,):
        for run in learners:
            axes.plot(_accuracy(run) - _accuracy(by_name[fixed_name(run.name)]), label=run.name)
    with _plots(folder / "parameters.png", [f"{run.name}: {row}" for run in learners for row in ROWS[:2]]) as axes:
        for each, (run, row) in zip(axes, ((run, row) for run in learners for row in (0, 1)), strict=True):
            each.plot(np.array(run.parameters)[:, row], label=[label.name.lower() for label in run.model.labels])
    if any(run.frozen_at_change for run in runs):
        change = max(at for at in range(1, len(frames)) if frames[at][1] <= frames[at - 1][1])
        with _plots(
            folder / "change.png", [f"Accuracy after the change to {frames[change][0]}"] * len(learners)
        ) as axes:
            for each, run in zip(axes, learners, strict=True):
                for name in (fixed_name(run.name), f"{run.name} frozen", run.name):
                    each.plot(_accuracy(by_name[name])[change : change + AFTER_CHANGE], label=name)
    if swept := sorted((run for run in runs if " M=" in run.name), key=lambda run: run.model.window):
        with _plots(folder / "windows.png", ["Mean F1"], "Frames learned from, M") as (axes,):
            for run in learners:
                own = [each for each in swept if each.model.method == run.model.method]
                scores = [mean_f1(each.total) for each in own]
                axes.plot([each.model.window for each in own], scores, "o-", label=run.name)


def _write_tables(runs: Sequence[Run], frames: Sequence[tuple[str, int]], folder: Path) -> None:
    scores: list[tuple[object, ...]] = []
    for run in runs:
        table = {label.name.lower(): row for label, row in measures(run.total).items()}
        table = {"mean": np.mean(list(table.values()), axis=0)} | table
        scores += [(run.name, name, *row.round(4)) for name, row in table.items()]
    write_csv(folder / "scores.csv", ("run", "class", *MEASURES), scores)
    accuracies = (
        (run.name, *frame, *(None if np.isnan(value) else round(value, 4) for value in values))
        for run in runs
        for frame, *values in zip(frames, *(_accuracy(run, part) for part in PARTS), strict=True)
    )
    write_csv(folder / "accuracy.csv", ("run", "drive", "frame", *PARTS), accuracies)
    parameters = (
        (run.name, *frame, label.name.lower(), *column.round(4))
        for run in runs
        if run.learns
        for frame, values in zip(frames, run.parameters, strict=True)
        for label, column in zip(run.model.labels, values.T, strict=True)
    )
    write_csv(folder / "parameters.csv", ("run", "drive", "frame", "class", *ROWS), parameters)


def _accuracy(run: Run, part: str = "all") -> Array:
    """By frame: the share of the points that got their true label."""
    counts = np.array(run.counts)[:, PARTS[part]].sum(1)
    totals = counts.sum((1, 2))
    return counts.trace(axis1=1, axis2=2) / np.where(totals, totals, np.nan)


def _class_accuracy(counts: Array, label: Label) -> float:
    row = measures(counts.sum(0)).get(label)
    return np.nan if row is None else float(row[MEASURES.index("accuracy")])


@contextmanager
def _plots(path: Path, titles: Sequence[str], across: str = "Frame") -> Iterator[Any]:
    figure = Figure((9, 0.6 + 2.4 * len(titles)), layout="constrained")
    axes = figure.subplots(len(titles), sharex=True, squeeze=False)[:, 0]
    yield axes
    for each, title in zip(axes, titles, strict=True):
        each.set_title(title, parse_math=False)
        each.grid(alpha=0.3)
        each.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")
    axes[-1].set_xlabel(across)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
