"""`wayside train` and `wayside evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from wayside.cli.options import Classes, Folder, Seed, Weights, WeightsFile
from wayside.cli.terminal import progress_bars, say
from wayside.core.errors import InputError
from wayside.core.extras import require_extras
from wayside.core.labelling import ClassPreset, SegmentMethod
from wayside.core.settings import Method, Settings
from wayside.lab.recipes import PRESETS, Loss, Preset

train = typer.Typer(no_args_is_help=True, help="Train your own models.")
evaluate = typer.Typer(no_args_is_help=True, help="Measure methods against a known truth.")

Days = Annotated[list[Path], Argument(metavar="DRIVE...", help="Drives of one road. Queries come from the first.")]
Boxed = Annotated[list[Path], Argument(help="Folders that hold images/, and boxes.csv if anything is marked.")]
Labelled = Annotated[list[Path], Argument(help="Folders from `train labels`, KITTI semantics or CamVid.")]
Steps = Annotated[int, Option(min=1, help="Training steps.")]
LeaveOut = Annotated[list[str] | None, Option(help="The stem of a picture not to train on.")]
UPRIGHTS = "A table of poles, and of things that pass for them."
DRAWINGS = "A folder of drawings of signs, each named like regulatory--yield--g1.png."
Positions = Annotated[Path | None, Option(help="A table of each frame's position, in place of the drives' GPS.")]
Vehicles = Annotated[str, Option(help="What picks the query frames: `labels`, `any`, or a box detector's name.")]


@train.command()
def labels(
    data: Boxed,
    output: Folder,
    scenery: Annotated[Path, Option(help="A table of labelled points: image, x, y, label.")],
    uprights: Annotated[Path | None, Option(help=UPRIGHTS)] = None,
    boxes: Annotated[Path | None, Option(help="A table of further boxes, in any of the folders.")] = None,
) -> None:
    """Label whole pictures that have only a few boxes, for `train segmenter`."""
    require_extras("wayside train labels", "torch")
    from wayside.lab.labelling.partial_labels import label_images

    with progress_bars() as progress:
        label_images(data, output, scenery, uprights, boxes, progress)
    say(f"Wrote a numbered folder for each to {output}")


@train.command()
def namer(
    data: Boxed,
    output: WeightsFile,
    drawings: Annotated[Path, Option(help=DRAWINGS)],
    steps: Steps = 3000,
    seed: Seed = 0,
) -> None:
    """Train the network that names signs."""
    require_extras("wayside train namer", "torch")
    from wayside.lab.training.namer import train_namer

    with progress_bars() as progress:
        train_namer(data, drawings, output, steps=steps, seed=seed, progress=progress)
    say(f"Wrote {output}")


@train.command()
def looks(
    data: Boxed, output: WeightsFile, uprights: Annotated[Path, Option(help=UPRIGHTS)], steps: Steps = 4000
) -> None:
    """Train the classifier of the types of post and pole."""
    require_extras("wayside train looks", "torch")
    from wayside.lab.training.type_classifier import train_type_classifier

    with progress_bars() as progress:
        train_type_classifier(data, uprights, output, steps, progress)
    say(f"Wrote {output}")


@train.command()
def teacher(
    data: Labelled,
    output: WeightsFile,
    steps: Steps = 3000,
    seed: Seed = 0,
    leave_out: LeaveOut = None,
    drawings: Annotated[Path | None, Option(help=DRAWINGS)] = None,
) -> None:
    """Train the large network that `train segmenter --teacher` learns from. The same command resumes a stopped run."""
    require_extras("wayside train teacher", "torch", "laser")
    from wayside.lab.training.datasets import read_dataset
    from wayside.lab.training.segmenter import open_tiles
    from wayside.lab.training.teacher import PEAK_RATE, train_teacher
    from wayside.lab.training.trainer import Schedule

    datasets = [read_dataset(directory, leave_out or ()) for directory in data]
    with progress_bars() as progress, open_tiles(datasets, drawings, seed) as tiles:
        train_teacher(tiles, output, Schedule(steps, PEAK_RATE), progress)
    say(f"Wrote {output}")


@train.command()
def segmenter(
    data: Labelled,
    output: WeightsFile,
    teacher: Annotated[Path | None, Option(help="From `train teacher`, to distil from.")] = None,
    crops: Annotated[
        int, Option(min=8, help="How many tiles to keep at once; each takes up to 2 MB of memory.")
    ] = 6000,
    steps: Steps = 16000,
    seed: Seed = 0,
    start: Annotated[Path | None, Option(help="The weights to start from. Without a teacher, `default`.")] = None,
    leave_out: LeaveOut = None,
    drawings: Annotated[Path | None, Option(help=DRAWINGS)] = None,
) -> None:
    """Fine-tune or distil the network that labels the scene. The same command resumes a stopped run."""
    require_extras("wayside train segmenter", "torch", "laser")
    from wayside.lab.training.segmenter import train_segmenter

    with progress_bars() as progress:
        train_segmenter(
            data,
            output,
            crops=crops,
            steps=steps,
            seed=seed,
            teacher_path=teacher,
            start_path=start,
            excluded_stems=leave_out or (),
            drawings_directory=drawings,
            progress=progress,
        )
    say(f"Wrote {output}")


@train.command()
def matcher(
    drives: Days,
    output: WeightsFile,
    positions: Positions = None,
    preset: Annotated[
        Preset, Option(help="A light head, a ResNet's last stage, or the paper's settings.")
    ] = Preset.HEAD,
    start: Annotated[
        str | None, Option(help="The ResNet to start from: a name, a folder or an SfM checkpoint.")
    ] = None,
    loss: Loss = Loss.WEAK,
    epochs: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    rate: Annotated[float | None, Option(min=0, help="In place of the preset's.")] = None,
    vehicles: Vehicles = "labels",
    seed: Seed = 0,
) -> None:
    """Train a matcher from positions alone. The same command resumes a stopped run."""
    require_extras("wayside train matcher", "torch")
    from wayside.lab.training.matcher import train_matcher
    from wayside.registration.retrieval.days import prepare

    if start and preset == Preset.HEAD:
        raise InputError(start, "a place head starts from no other model", "Add --preset resnet or --preset paper.")
    given: dict[str, Any] = {"start": start, "loss": loss, "epochs": epochs, "rate": rate, "seed": seed}
    recipe = replace(PRESETS[preset], **{name: value for name, value in given.items() if value is not None})
    with progress_bars() as progress:
        losses = train_matcher(prepare(drives, positions, vehicles, progress), output, recipe, progress)
    say(f"Loss by epoch: {', '.join(f'{loss:.3f}' for loss in losses)}. Wrote {output}")


@evaluate.command()
def matching(
    drives: Days,
    output: Folder,
    method: Annotated[
        list[str] | None, Option(help=f"One of {', '.join(Method)}, or METHOD=MATCHER. Give it once for each.")
    ] = None,
    positions: Positions = None,
    vehicles: Vehicles = "labels",
) -> None:
    """Write each method's mACC@F, error and time, and how it does where vehicles hide the roadside."""
    require_extras("wayside evaluate matching", "plots")
    from wayside.lab.evaluation import answers, matching, matching_report, occlusion
    from wayside.registration.retrieval.days import prepare
    from wayside.segmentation.network import Network

    chosen = {text: text.partition("=") for text in method or [Method.GEOMETRIC.value]}
    for name, _, _ in chosen.values():
        if name not in list(Method):
            raise InputError(name, "is not a method", f"Choose from {', '.join(Method)}.")
    results = {}
    with progress_bars() as progress:
        days = prepare(drives, positions, vehicles, progress)
        queries = occlusion.Queries.of(days, network := Network(), progress)
        for text, (name, _, model) in chosen.items():
            with answers.answering(queries.days.drives, Method(name), model or None, network, progress) as answer:
                results[text] = matching.evaluate(days, queries, answer)
            matching_report.write_results(results, output)
    for text, each in results.items():
        accuracies = ", ".join(f"mACC@{window} {each.result.accuracy[window]:.1%}" for window in (5, 60))
        say(f"{text}: {accuracies}, mean error {each.result.mean_error_m:.1f} m, {1000 * each.seconds:.0f} ms a frame")
        for view, tally in each.by_view.items():
            say(
                f"  {view}: {tally.right / tally.queries:.1%} of {tally.queries:,} within one frame; the reverse check "
                f"removes {tally.wrong_removed:,} of {tally.wrong:,} wrong matches, and {tally.right_removed:,} right"
            )
    say(f"Wrote matching.csv, occlusion.csv and matching.png to {output}")


@evaluate.command()
def segmentation(
    data: Annotated[
        list[Path], Argument(help="SemanticKITTI, some of its sequences, or drives simulated with a laser.")
    ],
    output: Folder,
    method: Annotated[list[SegmentMethod] | None, Option(help="Give it once for each. By default, all.")] = None,
    preset: Classes = ClassPreset.WAYSIDE,
    window: Annotated[list[int] | None, Option(help="Also learn from this many frames. Give it once for each.")] = None,
    weights: Weights = None,
) -> None:
    """Score each method's labels on the laser's points, with the drives played as one stream."""
    require_extras("wayside evaluate segmentation", "plots", "laser")
    from wayside.lab.evaluation import segmentation, segmentation_report
    from wayside.lab.evaluation.labelled_scans import open_labelled

    drives = open_labelled(data)
    runs = segmentation.plan(method or list(SegmentMethod), preset, window or (), change=len(drives) > 1)
    with progress_bars() as progress:
        frames = segmentation.evaluate(drives, runs, preset, weights, progress)
    segmentation_report.write_results(runs, frames, output)
    for run in runs:
        say(f"{run.name}: mean F1 {segmentation.mean_f1(run.total):.4f}")
    say(f"Wrote the tables and plots to {output}")


@evaluate.command()
def audit(
    roads: Annotated[list[Path], Argument(metavar="ROAD...", help="Folders that `wayside simulate` wrote.")],
    output: Folder,
    weights: Weights = None,
) -> None:
    """Audit simulated roads, and score the verdicts beside those of two baselines."""
    from wayside.lab.evaluation import audit_report, audits

    with progress_bars() as progress:
        scores = audits.evaluate(roads, output, Settings(weights=weights), progress)
    audit_report.write_results(scores, output)
    columns = [audit_report.figures(score) for score in scores.values()]
    say(f"{'':34}" + "".join(f"{method:>16}" for method in scores))
    for name in columns[0]:
        say(f"{name:34}" + "".join(f"{column[name]:16.4g}" for column in columns))
    say(f"Wrote audit.csv, hardships.csv, verdicts.csv, rules.csv, confidence.csv and each road's survey to {output}")
