"""Folders of photos, with the time and place in their EXIF."""

import warnings
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
from natsort import natsorted
from PIL import Image, ImageOps

from wayside.core.arrays import Array
from wayside.core.camera import Camera
from wayside.core.errors import FootageError
from wayside.core.limits import is_too_large, picture_too_large
from wayside.inputs.exif import Tags, times_of
from wayside.inputs.footage import ALL, Drive, Frame, Size, no_scan
from wayside.inputs.gps.track import Fix, trusted
from wayside.inputs.scans import read_scan

HEIF = {".heic", ".heif"}
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", *HEIF}
DAMAGE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)
BETWEEN_DRIVES_S = 4 * 3600
FULL_FRAME_DIAGONAL_MM = 43.27


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """In natural order, without hidden files such as the `._` companions that macOS leaves on cards."""
    paths = (path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes and path.is_file())
    return natsorted(paths, key=lambda path: path.name)


class Photos:
    def __init__(self, files: list[Path], time_s: Array, scans: Sequence[Path | None] = ()) -> None:
        self.files, self.time_s, self.scans = files, time_s, scans
        self.size = read_photo(files[0]).size

    def frames(self, start: int = 0, stop: int | None = None, wanted: Container[int] = ALL) -> Iterator[Frame]:
        for index in filter(wanted.__contains__, range(len(self.files))[start:stop]):
            photo = read_photo(self.files[index])
            scan = partial(read_scan, path) if self.scans and (path := self.scans[index]) else no_scan
            yield Frame(index, float(self.time_s[index]), self.files[index], photo.size, partial(resized, photo), scan)


def read_photos(folder: Path) -> Drive:
    photos, damaged = [], []
    for path in files_in(folder, SUFFIXES):
        try:
            photos.append(_read_tags(path))
        except _UnreadableError as error:
            damaged.append(error)
    if not photos:
        raise damaged[0]
    notes = [f"{len(damaged)} of its photos are left out. {damaged[0]}"] if damaged else []
    known = np.flatnonzero(np.isfinite(stamps := times_of(photos)))
    recorded = datetime.fromtimestamp(stamps[known].min(), UTC) if len(known) > len(photos) / 2 else None
    if timed := bool(recorded) and np.ptp(stamps[known]) > 0:
        notes += [f"{len(photos) - len(known)} photos have no time, and go by their names."] * (
            len(known) < len(photos)
        )
        stamps = np.interp(np.arange(len(photos)), known, stamps[known])
        photos, time_s = [photos[at] for at in np.argsort(stamps, kind="stable")], _spread(np.sort(stamps))
    else:
        time_s = np.arange(len(photos), dtype=float)
    footage = Photos([photo.path for photo in photos], time_s)
    fixes = [Fix(time, *photo.lat_lon) for time, photo in zip(time_s, photos, strict=True) if photo.lat_lon]
    camera = None
    if photos[0].focal_35mm:
        width, height = footage.size
        focal = photos[0].focal_35mm / FULL_FRAME_DIAGONAL_MM * float(np.hypot(width, height))
        camera = Camera(width, height, focal, (width - 1) / 2, (height - 1) / 2)
    track = trusted(fixes, timed=timed)
    return Drive(
        folder, footage, recorded, track, camera=camera, notes=tuple(notes), is_spherical=photos[0].is_spherical
    )


def by_day(drive: Drive) -> list[Drive]:
    """A folder of photos may hold several days' drives. Each is named by the folder and its date."""
    footage, track = drive.footage, drive.track
    if not isinstance(footage, Photos) or not drive.recorded:
        return [drive]
    starts, days = np.flatnonzero(np.diff(footage.time_s) > BETWEEN_DRIVES_S) + 1, []
    for first, stop in pairwise([0, *starts, len(footage.files)] if len(starts) else ()):
        time_s = footage.time_s[first:stop]
        recorded, own = drive.recorded + timedelta(seconds=time_s[0]), track and track.between(time_s[0], time_s[-1])
        part = Photos(footage.files[first:stop], time_s - time_s[0], footage.scans[first:stop])
        day = replace(drive, footage=part, recorded=recorded, track=own, scan_files=tuple(filter(None, part.scans)))
        days.append(replace(day, named_after=drive.path / f"{drive.name}-{recorded:%Y-%m-%d}.day"))
    return days or [drive]


def _spread(stamps: Array) -> Array:
    """Seconds from the first photo. Photos that share a stamp are spread over the time up to the next."""
    values, first, counts = np.unique(stamps - stamps[0], return_index=True, return_counts=True)
    steps = np.minimum(np.diff(values, append=np.inf), 1) / counts
    return np.repeat(values, counts) + (np.arange(len(stamps)) - np.repeat(first, counts)) * np.repeat(steps, counts)


class _UnreadableError(FootageError):
    """Unlike a photo beyond the limits, it says nothing about the others."""


def _unreadable(path: Path, error: Exception) -> FootageError:
    return _UnreadableError(
        path, f"cannot be read as a picture ({error})", "Copy it again, or take it out of the folder."
    )


def opened_picture(file: Path | BinaryIO, source: Path) -> Image.Image:
    """Its size is checked before any pixel is decoded."""
    if source.suffix.lower() in HEIF:
        from pi_heif import register_heif_opener

        register_heif_opener()
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            photo = Image.open(file)
    except Image.DecompressionBombError as error:
        raise picture_too_large(source) from error
    if is_too_large(photo.size):
        photo.close()
        raise picture_too_large(source)
    return photo


def read_photo(path: Path) -> Image.Image:
    try:
        with opened_picture(path, path) as photo:
            return in_eight_bits(ImageOps.exif_transpose(photo))
    except DAMAGE as error:
        raise _unreadable(path, error) from error


def in_eight_bits(photo: Image.Image) -> Image.Image:
    """As RGB. Pillow's own conversion turns all that is above 255 white."""
    return (Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8)) if photo.mode[0] == "I" else photo).convert(
        "RGB"
    )


def resized(photo: Image.Image, size: Size) -> Array:
    return np.asarray(photo.resize(size, Image.Resampling.BICUBIC))[..., ::-1].copy()


def _read_tags(path: Path) -> Tags:
    try:
        with opened_picture(path, path) as photo:
            return Tags.of(photo, path)
    except DAMAGE as error:
        raise _unreadable(path, error) from error
