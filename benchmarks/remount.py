"""Makes a new case from a real road with truth: one pass turned, all of it mirrored, or assets erased, bent or snapped.

The result is laid out as the road was, truth and all, so that it can be scored in the same way.
"""

import csv
import json
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import av
import cv2
import gpxpy
import numpy as np
import typer
from scipy.spatial.transform import Rotation

from wayside.core.arrays import Array, Image

Row = dict[str, str]
SIDES = ("x0", "y0", "x1", "y1")
FEWEST_FRAMES, NEAR_SHARE = 8, 0.5  # What is to be scored stays in the picture so long, and to this share of its size.
LEAN_DEG, STUMP_SHARE, PAD_PX = 25, 0.45, 4
Names = Annotated[list[str] | None, typer.Option(help="An asset's id in the truth. Give it once for each.")]


def main(
    road: Path,
    output: Path,
    video: Annotated[str, typer.Option(help="The pass to turn or edit, with its edited copy if it has one.")] = "pass1",
    roll: float = 0,
    pitch: float = 0,
    yaw: float = 0,
    zoom: float = 1,
    mirror: bool = False,
    erase: Names = None,
    bend: Names = None,
    snap: Names = None,
) -> None:
    """Angles are in degrees. Edits go into the pass's edited copy, which is made anew."""
    shutil.copytree(road, output, copy_function=shutil.copyfile)
    for folder in (output, output / "truth"):
        folder.chmod(0o755)
    tables = {name: _rows(road / "truth" / f"{name}.csv") for name in ("boxes", "verdicts", "assets")}
    edits = {name: how for how, names in (("erase", erase), ("bend", bend), ("snap", snap)) for name in names or ()}
    if edits:
        _edit(output, video, edits, tables)
    for path in sorted(output.glob("*.mp4")):
        with av.open(str(path)) as container:
            size = (codec := container.streams.video[0].codec_context).width, codec.height
        warp = np.eye(3)
        if path.stem.removesuffix("-edited") == video and (roll or pitch or yaw or zoom != 1):
            warp = _turning(_focal(road, video), size, Rotation.from_euler("zxy", (roll, pitch, yaw), True), zoom)
        warp = np.array([[-1, 0, size[0] - 1], [0, 1, 0], [0, 0, 1]]) @ warp if mirror else warp
        if not np.array_equal(warp, np.eye(3)):
            _rewrite(path, path, lambda _, picture, warp=warp, size=size: cv2.warpPerspective(picture, warp, size))
            _move_boxes(path, warp, size, tables)
    if mirror:
        _mirror_places(output, tables["assets"])
    for name, rows in tables.items():
        with (output / "truth" / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, dict.fromkeys(column for row in rows for column in row))
            writer.writeheader()
            writer.writerows(rows)


def _rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _box(row: Row) -> Array:
    return np.array([float(row[side]) for side in SIDES])


def _focal(road: Path, video: str) -> float:
    camera = json.loads((road / "truth" / "camera.json").read_text())
    return float(np.mean(camera.get(video, camera.get("source", camera))["focal_px"]))


def _turning(focal: float, size: tuple[int, int], turn: Rotation, zoom: float) -> Array:
    before, after = (
        np.array([[each, 0, size[0] / 2], [0, each, size[1] / 2], [0, 0, 1]]) for each in (focal, zoom * focal)
    )
    return after @ turn.inv().as_matrix() @ np.linalg.inv(before)


def _rewrite(source: Path, target: Path, change: Callable[[int, Image], Image]) -> None:
    draft = target.with_suffix(".draft")
    with av.open(str(source)) as old, av.open(str(draft), "w", format="mp4") as new:
        new.metadata.update(old.metadata)
        video = old.streams.video[0]
        stream = new.add_stream("h264", video.average_rate, {"crf": "18", "preset": "superfast"})
        stream.codec_context.width, stream.codec_context.height = video.codec_context.width, video.codec_context.height
        for number, frame in enumerate(old.decode(video)):
            picture = change(number, frame.to_ndarray(format="bgr24"))
            new.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        new.mux(stream.encode())
    draft.replace(target)


def _move_boxes(video: Path, warp: Array, size: tuple[int, int], tables: dict[str, list[Row]]) -> None:
    """What leaves the picture too early is no longer scored. An edited copy may share its pass's boxes."""
    before, after = defaultdict(list), defaultdict(list)
    for row in (row for row in tables["boxes"] if row["pass"] == video.stem):
        corners = cv2.perspectiveTransform(_box(row)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(1, 4, 2), warp)[0]
        before[row["id"]].append(np.ptp(corners[:, 0]))
        if ((corners.mean(0) > 0) & (corners.mean(0) < size)).all():
            after[row["id"]].append(np.ptp(corners[:, 0]))
        row.update(zip(SIDES, map(str, np.r_[corners.min(0), corners.max(0)].round().astype(int)), strict=True))
    for row in tables["verdicts"]:
        if row["video"].startswith(video.stem) and (widths := before.get(row["id"])):
            kept = after[row["id"]]
            if len(kept) < min(FEWEST_FRAMES, len(widths)) or max(kept) < NEAR_SHARE * max(widths):
                row["verdict"] = "unscored"


def _edit(road: Path, video: str, edits: dict[str, str], tables: dict[str, list[Row]]) -> None:
    edited, boxes = road / f"{video}-edited.mp4", defaultdict(list)
    tables["boxes"] = [row for row in tables["boxes"] if row["pass"] != edited.stem]
    for row in tables["boxes"]:
        if row["pass"] == video and row["id"] in edits:
            boxes[int(row["frame"])].append((_box(row), edits[row["id"]]))

    def harmed(frame: int, picture: Image) -> Image:
        for box, how in boxes[frame]:
            picture = _harm(picture, box, how)
        return picture

    _rewrite(road / f"{video}.mp4", edited, harmed)
    if not edited.with_suffix(".gpx").exists():
        shutil.copyfile(road / f"{video}.gpx", edited.with_suffix(".gpx"))
    said = {"erase": {"verdict": "missing"}, "bend": {"condition": "leaning"}, "snap": {"condition": "damaged"}}
    tables["verdicts"] = [row for row in tables["verdicts"] if row["video"] != edited.name]
    tables["verdicts"] += [
        row | {"video": edited.name} | (said[edits[row["id"]]] if row["id"] in edits else {})
        for row in tables["verdicts"]
        if row["video"] == f"{video}.mp4"
    ]


def _harm(picture: Image, box: Array, how: str) -> Image:
    """The gap is filled with what lies beside it."""
    left, top, right, bottom = np.add(box, np.multiply((-1, -1, 1, 1), PAD_PX)).round().astype(int).clip(0)
    cut = round(bottom - STUMP_SHARE * (bottom - top)) if how == "snap" else bottom
    mask = np.zeros(picture.shape[:2], np.float32)
    mask[top:cut, left:right] = 1
    beside = np.roll(picture, (right - left) * (1 if left > picture.shape[1] / 2 else -1), axis=1)
    result = cv2.blendLinear(beside, picture, soft := cv2.blur(mask, (3, 3)), 1 - soft)
    if how == "bend":
        turn = cv2.getRotationMatrix2D((float(left + right) / 2, float(bottom)), LEAN_DEG, 1)
        post, soft = (cv2.warpAffine(each, turn, picture.shape[1::-1]) for each in (picture, cv2.erode(soft, None)))
        result = cv2.blendLinear(post, result, soft, 1 - soft)
    return result


def _mirror_places(road: Path, assets: list[Row]) -> None:
    meridian = json.loads((road / "truth" / "origin.json").read_text())["lon"]
    for path in road.glob("*.gpx"):
        log = gpxpy.parse(path.read_text())
        for point in log.walk(only_points=True):
            point.longitude = 2 * meridian - point.longitude
        path.write_text(log.to_xml())
    for row in assets:
        row["x"], row["side"] = str(-float(row["x"])), "left" if row["side"] == "right" else "right"


if __name__ == "__main__":
    typer.run(main)
