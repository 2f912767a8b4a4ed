"""KITTI raw drives and odometry sequences, through their left colour camera."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from wayside.core.camera import Camera
from wayside.core.errors import InputError
from wayside.core.settings import Settings
from wayside.inputs import scans
from wayside.inputs.calibrations import kitti_projection, read_calibration
from wayside.inputs.footage import Drive, Size
from wayside.inputs.gps.track import Fix, trusted
from wayside.inputs.lidar import with_scans
from wayside.inputs.photos import SUFFIXES, Photos, files_in


def is_raw(folder: Path) -> bool:
    return (folder / "image_02" / "data").is_dir()


def is_odometry(folder: Path) -> bool:
    return (folder / "image_2").is_dir() and (folder / "times.txt").is_file()


def read_raw(folder: Path, settings: Settings) -> Drive:
    pictures, numbers = _pictures(folder / "image_02" / "data")
    with _lines(folder / "image_02" / "timestamps.txt") as lines:
        times = [datetime.fromisoformat(lines[number].strip()).replace(tzinfo=UTC) for number in numbers]
    time_s = np.array([(time - times[0]).total_seconds() for time in times])
    fixes = []
    for picture, time in zip(pictures, time_s, strict=True):
        if (oxts := folder / "oxts" / "data" / f"{picture.stem}.txt").is_file():
            with _lines(oxts) as lines:
                lat, lon, *rest = map(float, lines[0].split()[:8])
                fixes.append(Fix(time, lat, lon, speed=np.hypot(rest[4], rest[5]) if len(rest) == 6 else np.nan))
    footage = Photos(pictures, time_s)
    own = folder.resolve().parent / "calib_cam_to_cam.txt"
    drive = Drive(folder, footage, times[0], trusted(fixes), camera=_camera(own, "P_rect_02", footage.size))
    return _with_laser(drive, folder / "velodyne_points" / "data", own, settings)


def read_odometry(folder: Path, settings: Settings) -> Drive:
    pictures, numbers = _pictures(folder / "image_2")
    with _lines(folder / "times.txt") as lines:
        times = np.array([lines[number] for number in numbers], float)
    odometry = None
    sequence = folder.resolve()
    for poses in (folder / "poses.txt", sequence.parent.parent / "poses" / f"{sequence.name}.txt"):
        if odometry is None and poses.is_file():
            with _lines(poses) as lines:
                odometry = np.array([lines[number].split() for number in numbers], float)[:, [3, 11]]
    footage = Photos(pictures, times - times[0])
    drive = Drive(folder, footage, odometry=odometry, camera=_camera(folder / "calib.txt", "P2", footage.size))
    return _with_laser(drive, folder / "velodyne", folder / "calib.txt", settings)


def _with_laser(drive: Drive, folder: Path, own: Path, settings: Settings) -> Drive:
    if not settings.laser or not (files := files_in(folder, scans.SUFFIXES)):
        return drive
    try:
        calibration = read_calibration(settings.calibration or own)
    except InputError as error:
        if settings.calibration:
            raise
        # KITTI's pictures come with a calib.txt that leaves the laser out; the whole one is another download.
        return replace(drive, notes=(f"The scans are not used. {error}",))
    return with_scans(drive, files, calibration)


def _pictures(folder: Path) -> tuple[list[Path], list[int]]:
    pictures = [path for path in files_in(folder, SUFFIXES) if path.stem.isdecimal()]
    if not pictures:
        raise InputError(folder, "holds no numbered pictures", "Unpack the KITTI download again.")
    return pictures, [int(path.stem) for path in pictures]


@contextmanager
def _lines(path: Path) -> Iterator[list[str]]:
    """Whatever goes wrong while the lines are used is reported against this file."""
    try:
        yield path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError, IndexError) as error:
        raise InputError(path, f"is missing, short or damaged ({error})", "Unpack the KITTI download again.") from error


def _camera(path: Path, name: str, size: Size) -> Camera | None:
    if not path.is_file():
        return None
    projection = kitti_projection(path, name)
    return Camera(*size, float(projection[0, 0]), float(projection[0, 2]), float(projection[1, 2]))
