"""How the benchmarks print what docs/figures.md shows."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import isnan

import numpy as np

CONFIDENCES = (0, 0.7, 0.85, 0.95, 1)


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (titles, *rows)]
    print(lines[0], "|---" * len(titles) + "|", *lines[1:], "", sep="\n", flush=True)


def percent(share: float) -> str:
    return "" if isnan(share) else f"{100 * share:.1f}".removesuffix(".0") + "%"


def print_confidence(findings: list[tuple[float, bool]]) -> None:
    """Each is a stated confidence, and whether it was right."""
    stated, right = np.transpose(findings)
    bands = np.digitize(stated, CONFIDENCES[1:-1])
    print_table(
        ("Confidence", "Findings", "Mean", "Right"),
        (
            (f"{low} to {high}", f"{at.sum():,}", f"{stated[at].mean():.2f}", percent(right[at].mean()))
            for band, (low, high) in enumerate(pairwise(CONFIDENCES))
            if (at := bands == band).any()
        ),
    )
