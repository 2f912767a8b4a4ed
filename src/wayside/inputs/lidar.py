"""Giving a drive of photos its scans, and checking a drive's calibration."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.calibration import FEWEST_POINTS, Calibration, is_empty
from wayside.core.errors import InputError
from wayside.core.settings import Settings
from wayside.inputs import scans
from wayside.inputs.calibrations import NAMES, read_calibration
from wayside.inputs.footage import Drive
from wayside.inputs.photos import SUFFIXES, Photos, files_in, read_photos

PICTURE_FOLDERS = ("images", "image", "image_2", "camera")
CHECKED_FRAMES = 5


def picture_folder(folder: Path) -> Path | None:
    """The folder itself, or its subfolder of pictures."""
    if files_in(folder, SUFFIXES):
        return folder
    holding = [each for each in sorted(folder.glob("[!.]*/")) if files_in(each, SUFFIXES)]
    named = [each for each in holding if each.name.lower() in PICTURE_FOLDERS]
    return named[0] if named else holding[0] if len(holding) == 1 and _scans_in(folder) else None


def read_folder(folder: Path, pictures: Path, settings: Settings) -> Drive:
    drive = replace(read_photos(pictures), path=folder)
    if not settings.laser or not (found := _scans_in(folder)):
        return drive
    own = next((path for path in sorted(folder.glob("*")) if path.name.lower() in NAMES), None)
    if path := settings.calibration or own:
        return with_scans(drive, found, read_calibration(path))
    lack = InputError(folder, "has laser scans but no calibration", "Add calibration.yaml, or give --calibration.")
    if pictures != folder:
        raise lack
    # The photos are a drive as they are.
    return replace(drive, notes=(*drive.notes, f"The scans are not used. {lack}"))


def with_scans(drive: Drive, files: list[Path], calibration: Calibration) -> Drive:
    paired = _paired(drive.footage.files, files)
    if not any(paired):
        return replace(drive, notes=(*drive.notes, "No scan is named like a picture, so the laser is not used."))
    footage = Photos(drive.footage.files, drive.footage.time_s, paired)
    return with_laser(replace(drive, footage=footage, scan_files=tuple(filter(None, paired))), calibration)


def with_laser(drive: Drive, calibration: Calibration) -> Drive:
    """Refuses a calibration under which none of the first scans meets the picture."""
    size = drive.footage.size
    calibration = calibration.for_size(size)
    first = (frame.scan() for frame in islice(drive.footage.frames(), CHECKED_FRAMES))
    meeting = (len(calibration.in_picture(scan, size)[0]) for scan in first if scan is not None and not is_empty(scan))
    if (most := next(meeting, None)) is not None and most < FEWEST_POINTS and max(meeting, default=0) < FEWEST_POINTS:
        raise calibration.misses_the_picture()
    return replace(drive, calibration=calibration, camera=calibration.camera(size))


def _scans_in(folder: Path) -> list[Path]:
    return max((files_in(each, scans.SUFFIXES) for each in (folder, *sorted(folder.glob("[!.]*/")))), key=len)


def _paired(pictures: list[Path], files: list[Path]) -> list[Path | None]:
    """By stem. Stems that are numbers, such as times, may differ by less than half the step between pictures."""
    try:
        taken, scanned = (np.array([float(path.stem) for path in paths]) for paths in (pictures, files))
    except ValueError:
        by_stem = {path.stem: path for path in files}
        return [by_stem.get(path.stem) for path in pictures]
    return [files[index] if index >= 0 else None for index in nearest_in_time(taken, scanned)]


def nearest_in_time(pictures: Array, scanned: Array) -> Array:
    """For each picture, the index of the nearest scan, or -1 if that is half the step of either or more away."""
    order = np.argsort(scanned)
    nearest = order[np.searchsorted(scanned[order][:-1] + np.diff(scanned[order]) / 2, pictures)]
    steps = [np.median(np.diff(np.sort(times))) for times in (pictures, scanned) if len(times) > 1]
    gaps = np.abs(scanned[nearest] - pictures)
    return np.where((gaps == 0) | (gaps < min(steps, default=np.inf) / 2), nearest, -1)
