"""Recall of a post design before and after ten examples are marked, on a road other than the one that was marked."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from markdown_table import print_table

import wayside
from wayside.app.adding import add_asset
from wayside.app.state import ReviewState
from wayside.inventory.opening import open_survey
from wayside.lab.evaluation.verdicts import score_simulated
from wayside.lab.simulation import posts
from wayside.lab.simulation.day import plan_days
from wayside.lab.simulation.film import simulate
from wayside.lab.simulation.recorders import Dashcam
from wayside.lab.simulation.road import Road

# A squat, weathered marker stone.
STONE = posts.PostDesign(
    (95, 115, 112), (((60, 80, 70), posts.DOWN < 0.2),), posts.DOWN > 0.15 * posts.ACROSS**2, 0.2, 0.8
)
MARKED_M = 300
MARKED_SEED, OTHER_SEED, EXAMPLES, FROM_M = 31, 32, 10, (13, 8)


def mark_examples(survey: Path, road: Road) -> int:
    """Boxes as a reviewer would draw them, each edge a pixel or so out, in two frames. Gives how many it marked."""
    (day,), random = plan_days(road, 1), np.random.default_rng(0)
    size = np.tile((day.camera.width, day.camera.height), 2)
    with open_survey(survey) as store:
        review = ReviewState(store)
        (stretch,) = review.held
        times = [view.frame / Dashcam.frames_per_s for view in store.digests.digest(stretch).keyframes]
        for asset in (each for each in road.assets if each.kind == "post"):
            corners = np.c_[asset.panel.ends, (asset.panel.sprite.height_m, 0)]
            boxes = {}
            for before_m in FROM_M:
                view = int(np.argmin([abs(asset.along_m - before_m - day.along(time)) for time in times]))
                rotation, centre = day.pose(road, times[view])
                box = day.camera.project((corners - centre) @ rotation).ravel() + random.normal(0, 1, 4)
                boxes[view] = tuple(box / size)
            with suppress(wayside.InputError):  # It has been found already.
                add_asset(review, stretch, wayside.Kind.POST, boxes)
            if len(store.corrections.all()) == EXAMPLES:
                break
        return len(store.corrections.all())


def main(folder: Path, length_m: float = 300) -> None:
    posts.COMMON = (STONE,)
    marked, other = (
        simulate(folder / str(seed), seed=seed, length_m=metres, days=1)
        for seed, metres in ((MARKED_SEED, MARKED_M), (OTHER_SEED, length_m))
    )
    shutil.rmtree(survey := folder / "survey", ignore_errors=True)
    wayside.audit(marked, survey)
    examples, lines = mark_examples(survey, Road(MARKED_SEED, MARKED_M)), []
    for teach in (False, True):
        result = wayside.audit(other, survey, settings=replace(wayside.Settings(), teach=teach))
        assets = [asset for asset in result.assets if asset.road == "day1-2"]
        rows = [replace(seen, drive="day1") for seen in result.observations if seen.drive == "day1-2"]
        score = score_simulated(assets, rows, folder / str(OTHER_SEED) / "truth")
        found = {kind: [bool(case.seen) for case in score.cases if case.kind == kind] for kind in wayside.Kind}
        counts = (f"{sum(each)} of {len(each)}" for each in found.values())
        lines.append((f"Taught by {examples} examples" if teach else "Shipped", *counts, score.extra))
    print_table(("Weights", *(f"{kind.capitalize()}s found" for kind in wayside.Kind), "False or duplicate"), lines)


if __name__ == "__main__":
    typer.run(main)
