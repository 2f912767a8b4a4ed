"""The tables and the plot of `wayside evaluate matching`."""

from dataclasses import astuple, fields
from pathlib import Path

from matplotlib.figure import Figure

from wayside.core.files import replacing
from wayside.core.tables import write_csv
from wayside.lab.evaluation.matching import WINDOWS, Evaluation
from wayside.lab.evaluation.occlusion import Tally


def write_results(evaluations: dict[str, Evaluation], folder: Path) -> None:
    _write_accuracy(evaluations, folder / "matching.csv")
    _write_occlusion(evaluations, folder / "occlusion.csv")
    _plot(evaluations, folder / "matching.png")


def _write_accuracy(evaluations: dict[str, Evaluation], path: Path) -> None:
    columns = (
        "method",
        *(f"macc_{window}" for window in WINDOWS),
        "median_error_m",
        "mean_error_m",
        "unanswered",
        "ms_per_frame",
        "queries",
    )
    rows = []
    for name, each in evaluations.items():
        result = each.result
        figures = (
            *result.accuracy.values(),
            result.median_error_m,
            result.mean_error_m,
            result.unanswered,
            1000 * each.seconds,
        )
        rows.append((name, *(round(figure, 4) for figure in figures), result.queries))
    write_csv(path, columns, rows)


def _write_occlusion(evaluations: dict[str, Evaluation], path: Path) -> None:
    rows = (
        (name, view, round(tally.right / tally.queries, 4), *astuple(tally))
        for name, each in evaluations.items()
        for view, tally in each.by_view.items()
    )
    write_csv(path, ("method", "view", "within_1", *(field.name for field in fields(Tally))), rows)


def _plot(evaluations: dict[str, Evaluation], path: Path) -> None:
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, each in evaluations.items():
        percent = [100 * value for value in each.result.accuracy.values()]
        axes.plot(WINDOWS, percent, "o-", label=name.replace("$", r"\$"))
    axes.set(xlabel="F, frames in the window", ylabel="mACC@F, %", xticks=WINDOWS)
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as draft:
        figure.savefig(draft, dpi=130)
