"""Hashes that are the same for the same footage, whatever it is called and wherever it lies."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wayside.core.errors import FootageError
from wayside.inputs.chapters import Chapters
from wayside.inputs.footage import Drive


@dataclass(frozen=True)
class Fingerprint:
    whole: str
    clips: frozenset[str]  # What each chapter's would be, were it given alone.


def fingerprint(drive: Drive) -> Fingerprint:
    """The same footage is one drive, with its scans or without."""
    files = [_of_file(path) for path in drive.footage.files]
    clips = [[each] for each in files] if isinstance(drive.footage, Chapters) else [files]
    return Fingerprint(_of_all(files), frozenset(map(_of_all, clips)))


def laser_fingerprint(drive: Drive) -> str:
    """Empty without a laser."""
    if (rig := drive.calibration) is None:
        return ""
    scans = _of_all(map(_of_file, drive.scan_files))
    return repr((scans, rig.camera_matrix.tolist(), rig.laser_to_camera.tolist(), rig.distortion, rig.fisheye))


def _of_all(hashes: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def _of_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise FootageError(path, f"cannot be read ({error.strerror})", "Copy it again.") from error
