"""Times everything but the network on one labelled sequence's first sweep, and a parameter update both ways."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

import typer
from markdown_table import print_table

import wayside
from wayside.inputs.opening import open_footage
from wayside.segmentation.layout import working_size
from wayside.segmentation.lidar.methods import CrfBuilder, learner_for, lidar_frame_of

SWEEP_S = 0.1


def seconds(work: Callable[[], object]) -> float:
    return median(repeat(work, number=1, repeat=40))


def main(sequence: Path) -> None:
    drive = open_footage(sequence)
    frame = next(drive.footage.frames())
    picture, scan = frame.picture(working_size(frame.size)), frame.scan()
    rows = []
    for method in ("ccrf", "online-ccrf", "fused"):
        model = wayside.Model(method, "wayside" if method == "fused" else "paper")
        labeller = wayside.Labeller(drive.calibration, model)
        see = partial(lidar_frame_of, picture, labeller.network.segment(picture), frame.size, scan, drive.calibration)
        whole = seconds(lambda see=see, labeller=labeller: labeller.label_frame(see()))
        update = ""
        if model.learns:
            terms, learner = CrfBuilder(model).build(see())[0].terms, learner_for(model)
            analytic, central = (
                seconds(lambda slope=slope, learner=learner: learner.update(slope(learner.parameters)))
                for slope in (terms.gradient, terms.central_differences)
            )
            update = f"{central / analytic:.0f} times as fast"
        rows.append((f"`{method}`", f"{whole / SWEEP_S:.2f}", update))
    titles = "Method", "Share of the sensor's 100 ms, learning included", "An update, against central differences"
    print_table(titles, rows)


if __name__ == "__main__":
    typer.run(main)
