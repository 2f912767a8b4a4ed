"""`wayside evaluate audit` on four hard simulated roads, whose seeds nothing was trained on."""

from pathlib import Path

import typer
from markdown_table import percent, print_confidence, print_table

from wayside import Settings
from wayside.core.progress import silent
from wayside.lab.evaluation.audit_report import by_hardship, figures, judged, outcomes
from wayside.lab.evaluation.audits import evaluate
from wayside.lab.simulation.film import simulate

SEEDS, LENGTH_M, DAYS = range(7001, 7005), 850, 3
METHODS = "wayside", "Detection and GPS alone", "One best frame"
FIGURES = {
    "Assets found": ("found", percent),
    "False assets": ("false_assets", round),
    "Duplicates": ("duplicates", round),
    "Right verdicts, of the assets found": ("right", percent),
    "False `missing`": ("false_missing", round),
    "Removed posts called `missing`, found or not": ("removed_called_missing", percent),
    "Posts that lean by 15° to 40° called `leaning`, of those found": ("leaning_flagged", percent),
    "Upright posts given a condition": ("upright_flagged", percent),
    "Median position error": ("position_m", "{:.2f} m".format),
    "The same, once each road's GPS bias is taken out": ("position_beyond_bias_m", "{:.2f} m".format),
    "Errors within `position_error_m`, where 63% is to be expected": ("within_stated_error", percent),
}


def main(work: Path) -> None:
    roads = {seed: work / f"road{seed}" for seed in SEEDS}
    for seed, road in roads.items():
        if not (road / "truth" / "drives.csv").exists():
            simulate(road, seed=seed, length_m=LENGTH_M, days=DAYS, hard=True)
    scores = evaluate(list(roads.values()), work / "results", Settings(), silent)
    columns = list(map(figures, scores.values()))
    rows = ((name, *(show(each[key]) for each in columns)) for name, (key, show) in FIGURES.items())
    print_table(("Figure", *METHODS), rows)
    print_table(
        ("Hardship", "Cases", "Found", "Right, of those found"),
        (
            (name.capitalize(), len(cases), percent(found / len(cases)), percent(judged(cases)["right"]))
            for name, cases in by_hardship(scores["wayside"]).items()
            for found in [sum(case.is_listed for case in cases)]
        ),
    )
    print_confidence(outcomes(scores["wayside"]))


if __name__ == "__main__":
    typer.run(main)
