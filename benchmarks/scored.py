"""The real data's own scorer, `score.py`, run for each table of the figures that comes from it."""

import os
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import typer
from markdown_table import percent, print_confidence, print_table

app = typer.Typer()
VERDICTS = {
    "Known assets within 12 m of the road's middle that were found": ("found", percent),
    "Right verdicts for those in the later passes": ("right", percent),
    "Erased called `missing`": ("missing_recall", percent),
    "Covered called `hidden`": ("hidden_recall", percent),
    "Bent or snapped given that condition": ("conditions_right", percent),
    "Right `type`, of those found": ("type_right", percent),
    "False `missing`": ("false_missing", round),
    "False `present`": ("false_present", round),
    "Sound assets given a condition": ("false_conditions", round),
    "Duplicates": ("duplicates", round),
    "Other things listed, per audit": ("extra_per_audit", "{:.1f}".format),
    "Median position error, with the GPS's own in it": ("position_m", "{:.1f} m".format),
}
REPEATS = {
    "Required assets that are listed": ("found", percent),
    "Delineators that are listed": ("posts_found", percent),
    "Listed assets that lie on a known non-asset": ("clutter_share", percent),
    "True assets that are `present` in both passes": ("settled", percent),
    "False faults": ("false_faults", round),
}
PICTURES = {
    ("posts", "posts/val"): {"found": "Posts found", "pole_share": "Share of all pixels called pole"},
    ("signs", "signs/val"): {"found": "Signs found", "named": "Named rightly", "wrong": "Named wrongly"},
    ("privacy", "people"): {
        "people": "People blurred",
        "vehicles": "Vehicles blurred",
        "signs_sharp": "Signs and shop fronts left sharp",
    },
}


def score(data: Path, check: str, *folders: str | Path, options: tuple = ()) -> dict[str, float]:
    """The scorer calls the `wayside` on the PATH, so this interpreter's directory goes first."""
    arguments = [sys.executable, data.parent / "score.py", check, *(data / each for each in folders), *options]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    *mistakes, figures = subprocess.check_output(arguments, env=environment, text=True).splitlines()
    print(*mistakes, figures, sep="\n", file=sys.stderr)
    return {name: float(value) for name, value in (each.split("=") for each in figures.split())}


def findings(road: Path, survey: Path) -> list[tuple[float, bool]]:
    """Each one's confidence, and whether it is right. None is right of a thing that is not in the truth."""
    sys.path.append(str(road.parents[1]))
    from scoring.common import read_table
    from scoring.verdicts import identify

    later = road.glob("*-edited.mp4" if survey.parent.name.endswith("edited") else "pass?.mp4")
    videos = {f"day{at}": each.name for at, each in enumerate(sorted({min(road.glob("pass?.mp4")), *later}))}
    rows = [row | {"video": videos[row["drive"]]} for row in read_table(survey / "observations.csv")]
    known = {row["id"]: row for row in read_table(road / "truth/assets.csv")}
    names = identify(road, known, {row["asset_id"]: row for row in read_table(survey / "assets.csv")}, rows)
    truth = {(row["video"], row["id"]): row["verdict"] for row in read_table(road / "truth/verdicts.csv")}
    true = ({truth[row["video"], name] for name in names.get(row["asset_id"], ())} for row in rows)
    return [
        (float(row["confidence"]), row["verdict"] in verdicts)
        for row, verdicts in zip(rows, true, strict=True)
        if row["verdict"] != "unseen" and verdicts != {"unscored"}
    ]


@app.command()
def verdicts(data: Path, work: Path) -> None:
    """The surveys are left in `work`."""
    shutil.rmtree(work, ignore_errors=True)
    roads = {kind: sorted(data.glob(f"{kind}-*/")) for kind in ("paralane", "rural")}
    columns = {f"`{kind}-*`": score(data, "verdicts", *each, options=("--keep", work)) for kind, each in roads.items()}
    for name, option in (("rolled", "--roll"), ("turned", "--yaw")):
        remount = [sys.executable, Path(__file__).with_name("remount.py"), data / "paralane-34", work / name]
        subprocess.run([*remount, "--video", "pass2", option, "15"], check=True)
        columns[f"`paralane-34`, one pass {name} 15°"] = score(data, "verdicts", work / name)
    rows = ((name, *(show(each[key]) for each in columns.values())) for name, (key, show) in VERDICTS.items())
    print_table(("Figure", *columns), rows)
    audits = [(road, survey) for road in chain(*roads.values()) for survey in work.glob(f"{road.name}-*/survey")]
    print_confidence([each for audit in audits for each in findings(*audit)])


@app.command()
def repeats(data: Path) -> None:
    roads = sorted([*data.glob("repeat-*/"), *data.glob("single-*/")])
    figures = score(data, "repeats", *roads)
    print_table(("Figure", "Result"), ((name, show(figures[key])) for name, (key, show) in REPEATS.items()))


@app.command()
def pictures(data: Path) -> None:
    rows = []
    for (check, folder), titles in PICTURES.items():
        figures = score(data, check, folder)
        rows += [(title, percent(figures[key])) for key, title in titles.items()]
    print_table(("Figure", "Result"), rows)


def print_by_class(title: str, rows: dict[str, dict[str, float]]) -> None:
    names = [
        name.replace("_iou", "").replace("_f1", "").replace("_", " ").capitalize() for name in next(iter(rows.values()))
    ]
    print_table((title, *names), ((name, *(f"{value:.3f}" for value in row.values())) for name, row in rows.items()))


@app.command()
def pixels(data: Path) -> None:
    print_by_class("Weights", {"Shipped": score(data, "pixels", "kitti-semantics/val")})


@app.command()
def points(data: Path) -> None:
    methods = "network", "ccrf", "online-ccrf", "fused"
    print_by_class(
        "Method", {f"`{each}`": score(data, "points", "semantic-kitti", options=("--method", each)) for each in methods}
    )


@app.command()
def alignment(data: Path) -> None:
    sets = {
        "`ithaca-*`: other days": ("ithaca-175", "ithaca-600"),
        "`paralane-*`: other lanes, frames 0.6 m apart": ("paralane-20", "paralane-34"),
        "`gardens-point`: night, and the path's other side": ("gardens-point",),
    }
    keys = "within_1", "within_2", "within_5", "other_street_refused"
    rows = {name: score(data, "alignment", *streets) for name, streets in sets.items()}
    print_table(
        ("Real footage", "Within 1 frame", "Within 2", "Within 5", "Frames of another road refused"),
        ((name, *(percent(row.get(key, np.nan)) for key in keys)) for name, row in rows.items()),
    )


@app.command()
def weeks(data: Path) -> None:
    figures = score(data, "weeks", "paralane-20")
    titles = {
        "late_over_early": "The last six audits' time, against that of the second to the fifth",
        "mb_per_km": "Growth of the survey over the last six weeks, in MB per km driven",
        "vanished": "Assets that vanished",
        "false_faults": "False `missing`, `leaning` or `damaged`",
    }
    print_table(("Figure", "Result"), ((title, f"{figures[key]:.2g}") for key, title in titles.items()))


@app.command()
def speed(data: Path) -> None:
    figures = score(data, "speed", "paralane-20", "paralane-34")
    print_table(
        ("Seconds per km", "Times the running time at 90 km/h", "Times as fast as the matching paper's network alone"),
        [(f"{figures['s_per_km']:.0f}", f"{figures['x_real_time']:.1f}", f"{figures['ratio']:.0f}")],
    )


if __name__ == "__main__":
    app()
