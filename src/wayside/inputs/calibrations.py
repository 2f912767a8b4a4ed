"""Calibration files: wayside's own in YAML or JSON, and KITTI's."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from wayside.core.arrays import Array
from wayside.core.calibration import REMEDY, Calibration
from wayside.core.errors import InputError, reading

NAMES = ("calibration.yaml", "calibration.yml", "calibration.json", "calib.txt")
LARGEST_BYTES = 1_000_000
ENTRIES = {
    "camera_matrix",
    "laser_to_camera",
    "distortion_model",
    "distortion_coefficients",
    "image_width",
    "image_height",
}
ENTRIES |= {"camera_name", "rectification_matrix", "projection_matrix"}  # ROS writes these too.
FISHEYE = {"plumb_bob": False, "rational_polynomial": False, "": False, "equidistant": True, "fisheye": True}


def read_calibration(path: str | PathLike[str]) -> Calibration:
    """From YAML or JSON, from a KITTI sequence's calib.txt, or from either of the files of a KITTI raw day."""
    path = Path(path)
    if path.name in ("calib_cam_to_cam.txt", "calib_velo_to_cam.txt"):
        cameras, laser = (_Entries(path.with_name(f"calib_{each}_to_cam.txt")) for each in ("cam", "velo"))
        mount = cameras.matrix("R_rect_00", 3) @ np.c_[laser.matrix("R", 3), laser.matrix("T", 1)]
        return Calibration.from_projection(cameras.matrix("P_rect_02", 4), mount, laser.path)
    entries = _Entries(path)
    if "P2" in entries.values:
        if "R0_rect" in entries.values:  # KITTI's object benchmark.
            mount = entries.matrix("R0_rect", 3) @ entries.matrix("Tr_velo_to_cam", 4)
        else:
            mount = entries.matrix("Tr", 4)
        return Calibration.from_projection(entries.matrix("P2", 4), mount, path)
    if unknown := sorted(set(entries.values) - ENTRIES):
        raise InputError(path, f"has the unknown entry {unknown[0]}", REMEDY)
    sized = "image_width" in entries.values
    width, height = (int(entries.numbers(name, 1)[0]) if sized else 0 for name in ("image_width", "image_height"))
    return Calibration(
        entries.numbers("camera_matrix"),
        entries.numbers("laser_to_camera"),
        tuple(entries.numbers("distortion_coefficients")) if "distortion_coefficients" in entries.values else (),
        is_fisheye(entries.values.get("distortion_model") or "", path),
        (width, height) if width and height else None,
        path,
    )


def kitti_projection(path: Path, name: str) -> Array:
    return _Entries(path).matrix(name, 4)


def is_fisheye(model: object, source: Path | str) -> bool:
    if str(model) not in FISHEYE:
        raise InputError(source, f"has the unknown distortion model {model}", "Use plumb_bob or equidistant.")
    return FISHEYE[str(model)]


class _Entries:
    """KITTI's lines of `name: numbers` are YAML too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            if path.stat().st_size > LARGEST_BYTES:
                raise InputError(path, "is far too large for a calibration", REMEDY)
            content = path.read_bytes()
        try:
            # This loader builds only strings, lists and dicts, and passes over OpenCV's tags.
            self.values: dict[str, Any] = dict(yaml.load(content, yaml.BaseLoader))
        except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
            cause = " ".join(str(error).split()) if isinstance(error, yaml.YAMLError) else "it has no named entries"
            raise InputError(path, f"cannot be read as a calibration ({cause})", REMEDY) from error

    def numbers(self, name: str, count: int | None = None) -> Array:
        if name not in self.values:
            raise InputError(self.path, f"has no {name}", REMEDY)
        value = self.values[name]
        value = value.get("data") if isinstance(value, dict) else value.split() if isinstance(value, str) else value
        try:
            numbers = np.array(value, float).ravel()
        except ValueError, TypeError, OverflowError:
            numbers = np.array([np.nan])
        if not np.isfinite(numbers).all() or count not in (None, len(numbers)):
            raise InputError(self.path, f"its {name} is not {count or 'a list of'} numbers", REMEDY)
        return numbers

    def matrix(self, name: str, columns: int) -> Array:
        return self.numbers(name, 3 * columns).reshape(3, columns)
