"""The figures of `matcher_trials.py`: every method side by side, the paper's losses, and the reverse check."""

from collections import Counter
from pathlib import Path

import numpy as np
import typer
from markdown_table import print_table
from matcher_trials import Trials

from wayside import Method
from wayside.lab.recipes import Loss

TRAINED = {
    "head": "`place-head`",
    "last-stage": "`resnet-gem`, fine-tuned",
}
COLUMNS = {
    "clear": "Clear",
    "occluded": "Occluded",
    "pasted": "Pasted lorry",
    "macc": "mACC@60",
    "lanes": "Other lane",
    "night": "Night",
}


def mean(seeds: list[dict], key: str) -> str:
    return f"{100 * np.mean([each[key] for each in seeds]):.1f}"


def with_range(seeds: list[dict], key: str) -> str:
    values = [100 * each[key] for each in seeds]
    return f"{mean(seeds, key)} ({min(values):.0f} to {max(values):.0f})"


def removed(seeds: list[dict]) -> list[str]:
    """Over all the views, for the first seed."""
    counts = sum(map(Counter, seeds[0]["tallies"].values()), Counter())
    return [f"{counts[f'{kind}_removed']:,} of {counts[kind]:,}" for kind in ("wrong", "right")]


def main(data: Path, work: Path) -> None:
    trials = Trials(data, work)
    methods = {f"`{each}`": trials.untrained(each) for each in (Method.GEOMETRIC, Method.SIFT, Method.HESSIAN_SIFT)}
    trained = {title: trials.trained(name) for name, title in {"imagenet": "`resnet-gem`, untuned", **TRAINED}.items()}
    methods |= {title: each[Loss.WEAK, 0] for title, each in trained.items()}
    print_table(
        ("Method, in %", *COLUMNS.values()),
        ((title, *(mean(seeds, key) for key in COLUMNS)) for title, seeds in methods.items()),
    )
    print_table(
        ("Trained", "Positions", "Loss", "mACC@60", "Occluded", "Other lane", "Night", "mACC@60 where trained"),
        (
            (title, f"{noise_m} m off" if noise_m else "True", loss, with_range(seeds, "macc"),
             *(mean(seeds, key) for key in ("occluded", "lanes", "night", "own_street")))
            for title in TRAINED.values()
            for (loss, noise_m), seeds in trained[title].items()
        ),
    )  # fmt: skip
    rows = ((title, *removed(seeds)) for title, seeds in methods.items())
    print_table(("Method", "Wrong matches removed", "Right matches removed"), rows)


if __name__ == "__main__":
    typer.run(main)
