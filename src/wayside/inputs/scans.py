"""Laser scans in KITTI's .bin, PCD and PLY files."""

import logging
import re
from io import BytesIO
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import FootageError
from wayside.core.extras import require_extras
from wayside.core.limits import require_scan_size

SUFFIXES = {".bin", ".pcd", ".ply"}
REFLECTANCE = ("intensity", "reflectance", "reflectivity", "remission", "scalar_intensity", "i")
log = logging.getLogger("wayside")


def read_scan(path: Path) -> Array | None:
    """None, with a warning, for a file that is damaged: that costs one frame's constraints and no more."""
    if path.suffix.lower() != ".bin":
        require_extras("A scan in PCD or PLY", "laser")
    try:
        size = path.stat().st_size
        require_scan_size(path, _declared_points(path), size)
        scan = READERS[path.suffix.lower()](path) if size else np.zeros((0, 4), np.float32)
    except FootageError:
        raise
    except Exception as error:  # The libraries have no error type of their own for a damaged file.
        log.warning("%s: cannot be read as a scan (%s), so its frame goes without.", path, " ".join(str(error).split()))
        return None
    return scan


def _declared_points(path: Path) -> int:
    if path.suffix.lower() == ".bin":
        return path.stat().st_size // 16
    with path.open("rb") as file:
        declared = re.search(rb"^(?:POINTS|element vertex) +(\d{1,30})", file.read(10_000), re.M)
    return int(declared[1]) if declared else 0


def from_fields(fields: Array | dict[str, Array]) -> Array:
    """(N, 3) or (N, 4) from named columns."""
    names = {name.lower(): name for name in (fields if isinstance(fields, dict) else fields.dtype.names or ())}
    if not {"x", "y", "z"} <= set(names):
        raise ValueError("it has no x, y and z")
    wanted = ["x", "y", "z", *[name for name in REFLECTANCE if name in names][:1]]
    return np.stack([fields[names[name]].ravel() for name in wanted], axis=1, dtype=np.float32, casting="unsafe")


def _bin(path: Path) -> Array:
    values = np.fromfile(path, "<f4")
    if (
        len(values) % 4 or (values[3::4] < 0).sum() > len(values) / 80
    ):  # With more fields, coordinates fall among the reflectances.
        raise ValueError("its points are not x, y, z and reflectance as 32-bit floats")
    return values.reshape(-1, 4)


def _pcd(path: Path) -> Array:
    from pypcd4 import PointCloud

    return from_fields(PointCloud.from_path(path).pc_data)


def _ply(path: Path) -> Array:
    from trimesh.exchange.ply import load_ply

    header, end, body = path.read_bytes().partition(b"end_header")
    # PCL declares faces that it has none of, and the library cannot read an element without properties.
    header = re.sub(rb"element (?!vertex)\w+ 0\r?\n(property .*\n)*", b"", header)
    vertices = load_ply(BytesIO(header + end + body), skip_materials=True)["metadata"]["_ply_raw"]["vertex"]
    return from_fields(vertices["data"]) if vertices["length"] else np.zeros((0, 4), np.float32)


READERS = {".bin": _bin, ".pcd": _pcd, ".ply": _ply}
