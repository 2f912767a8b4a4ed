"""Class labels for every frame of a drive, and for every point of its scans."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from wayside.core.arrays import Labels
from wayside.core.errors import InputError
from wayside.core.files import delete_file, replacing, write_bytes
from wayside.core.labelling import LaserUse, Model, Overlay
from wayside.core.progress import Progress, silent
from wayside.core.settings import DEFAULTS, Settings
from wayside.core.tables import write_csv
from wayside.core.windows import extend_path
from wayside.inputs.footage import Drive, Frame
from wayside.inputs.opening import open_footage
from wayside.inputs.photos import Photos
from wayside.mapping.assets.plates import plates_in
from wayside.outputs.report.overlay import filming, painted
from wayside.segmentation import blurring
from wayside.segmentation.layout import working_size
from wayside.segmentation.lidar.labeller import Labeller
from wayside.segmentation.lidar.methods import lidar_frame_of
from wayside.segmentation.lidar.problem import LidarFrame
from wayside.segmentation.network import Network

SIGN_COLUMNS = ("picture", "x0", "y0", "x1", "y1", "sign", "confidence")
log = logging.getLogger("wayside")


def segment(
    drive: str | PathLike[str],
    output: str | PathLike[str],
    *,
    method: str | None = None,
    model: Model | None = None,
    overlay: Overlay | str | None = None,
    parameters: str | PathLike[str] | None = None,
    blurred: bool = False,
    settings: Settings | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Writes a PNG of class ids for each frame, at its source size, into `output/labels`, and gives their paths.

    `output/signs.csv` lists the plates. If `blurred`, `output/blurred` has each frame as an audit would store it.
    `method` is short for a `model` of that method. `parameters` is a file of learned parameters: it is read if it
    exists, and written at the end.
    """
    settings, folder = settings or DEFAULTS, extend_path(output)
    model = replace(model or Model(), method=method) if method else model or Model()
    if overlay and overlay not in list(Overlay):
        raise InputError(overlay, "is not a kind of overlay", f"Choose from {', '.join(Overlay)}.")
    if parameters and not model.learns:
        raise InputError(Path(parameters), f"{model.method} learns no parameters", "Choose online-ccrf or fused.")
    opened = open_footage(Path(drive), settings)
    _require_room(opened, folder, overlay, blurred=blurred)
    saved = parameters if parameters and Path(parameters).exists() else None
    labeller = Labeller(opened.calibration, model, parameters=saved, weights=settings.weights)
    written, uses, signs = [], Counter[LaserUse](), []
    with ExitStack() as stack:
        size = working_size(opened.footage.size)
        film = stack.enter_context(filming(folder / "overlay.mp4", size)) if overlay == Overlay.VIDEO else None
        for frame, lidar_frame in lidar_frames(opened, labeller.network, progress):
            labelling = labeller.label_frame(lidar_frame)
            uses[labelling.laser] += 1
            name = frame.source.stem if isinstance(opened.footage, Photos) else f"{frame.index:06}"
            written.append(folder / "labels" / f"{name}.png")
            write_bytes(written[-1], cv2.imencode(".png", labelling.pixels)[1].tobytes())
            _write_points(folder / "points" / f"{name}.npy", labelling.points)
            source, segmentation = frame.picture(frame.size), lidar_frame.segmentation
            signs += [
                (name, *plate.box.round().astype(int).tolist(), plate.name, round(plate.confidence, 2))
                for plate in plates_in(source, segmentation.maps())
            ]
            if blurred:
                private = blurring.blurred(source, segmentation.probabilities)
                write_bytes(folder / "blurred" / f"{name}.png", cv2.imencode(".png", private)[1].tobytes())
            if overlay:
                picture = painted(
                    blurring.blurred(lidar_frame.picture, segmentation.probabilities),
                    labelling.pixels,
                )
                if film:
                    film(picture, frame.time_s)
                else:
                    write_bytes(folder / "overlays" / f"{name}.jpg", cv2.imencode(".jpg", picture)[1].tobytes())
    write_csv(folder / "signs.csv", SIGN_COLUMNS, signs)
    if parameters:
        labeller.save(parameters)
    notes = list(opened.notes)
    if skipped := len(opened.footage.time_s) - len(written):
        notes.append(f"{skipped} frames cannot be decoded, and have no labels.")
    if opened.calibration and (without := len(written) - uses[LaserUse.USED]):
        notes.append(f"{without} of {len(written)} frames were labelled without a scan.")
    for note in notes:
        log.warning("%s: %s", opened.name, note)
    return written


def _write_points(path: Path, labels: Labels) -> None:
    if len(labels):
        with replacing(path) as draft:
            np.save(draft, labels)
    else:
        delete_file(path)  # An earlier run's would pass for this one's.


def lidar_frames(drive: Drive, network: Network, progress: Progress) -> Iterator[tuple[Frame, LidarFrame]]:
    task, total = f"Labelling {drive.name}", len(drive.footage.time_s)
    for frame in drive.footage.frames():
        progress(task, frame.index, total)
        picture = frame.picture(working_size(frame.size))
        yield frame, lidar_frame_of(picture, network.segment(picture), frame.size, frame.scan(), drive.calibration)
    progress(task, total, total)


def _require_room(drive: Drive, folder: Path, overlay: str | None, *, blurred: bool) -> None:
    """No output may replace the footage, or another frame's."""
    first = drive.footage.files[0].resolve()
    if isinstance(drive.footage, Photos):
        for name in ("labels", *["overlays"] * (overlay == Overlay.PICTURES), *["blurred"] * blurred):
            if (folder / name).resolve() == first.parent:
                raise InputError(
                    folder / name, "holds the photos, which would be overwritten", "Choose another folder."
                )
        stem, uses = Counter(path.stem for path in drive.footage.files).most_common(1)[0]
        if uses > 1:
            raise InputError(drive.path, f"holds {uses} photos called {stem}", "Rename them, so that each has its own.")
    elif overlay == Overlay.VIDEO and (folder / "overlay.mp4").resolve() == first:
        raise InputError(first, "would be overwritten by its overlay", "Choose another folder.")
