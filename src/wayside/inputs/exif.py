"""What a photo's EXIF says of its time, its place and its lens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from wayside.core.arrays import Array
from wayside.inputs.clocks import ZONE_STEP_S

FOCAL_35MM = range(9, 301)  # Wider is no pinhole lens: some cameras write 1.
SAME_CLOCK_S = 3  # A fix is older than its photo by up to this.


@dataclass(frozen=True)
class Tags:
    path: Path
    taken: float  # By the camera's clock, in seconds since 1970; or NaN.
    fixed: float  # By GPS.
    lat_lon: tuple[float, float] | None
    focal_35mm: float | None
    is_spherical: bool

    @classmethod
    def of(cls, photo: Image.Image, path: Path) -> Tags:
        exif = photo.getexif()
        details, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
        focal, lat_lon = details.get(Base.FocalLengthIn35mmFilm), _lat_lon(gps)
        is_spherical = "equirectangular" in str(photo.info.get("xmp"))
        focal = focal if isinstance(focal, int) and focal in FOCAL_35MM else None
        return cls(path, _taken(details), _fixed(gps) if lat_lon else nan, lat_lon, focal, is_spherical)


def times_of(photos: Sequence[Tags]) -> Array:
    """The camera's clock is the finer, and GPS time says how wrong it is. It may have been reset between two photos."""
    taken, fixed = np.array([(photo.taken, photo.fixed) for photo in photos]).T
    if not (both := np.flatnonzero(np.isfinite(fixed - taken))).size:
        return taken if np.isfinite(taken).any() else fixed
    errors = (fixed - taken)[both]
    settings = np.r_[0, np.cumsum(np.abs(np.diff(errors)) > ZONE_STEP_S / 2)]
    usual = np.array([np.median(each) for each in np.split(errors, np.flatnonzero(np.diff(settings)) + 1)])
    # One photo with a wild or an old GPS time is no new setting of the clock.
    lasting = np.bincount(settings)[settings] >= min(3, int(np.bincount(settings).max()))
    both, settings = both[lasting], settings[lasting]
    error = usual[settings[np.maximum(np.searchsorted(both, np.arange(len(photos)), "right") - 1, 0)]]
    return taken + np.where(np.abs(error) > SAME_CLOCK_S, error.round(), 0)


def _taken(details: Mapping[int, Any]) -> float:
    zone = str(details.get(Base.OffsetTimeOriginal, "")).strip("\0 :")
    fraction = str(details.get(Base.SubsecTimeOriginal, "")).strip("\0 ")
    try:
        text = str(details[Base.DateTimeOriginal]).strip("\0 ")
        taken = datetime.strptime(text + (zone or "Z"), "%Y:%m:%d %H:%M:%S%z")
        return (taken + timedelta(seconds=float(f"0.{fraction}"))).timestamp()
    except KeyError, ValueError:
        return nan


def _fixed(gps: Mapping[int, Any]) -> float:
    try:
        day = datetime.strptime(str(gps[GPS.GPSDateStamp]).strip("\0 "), "%Y:%m:%d").replace(tzinfo=UTC)
        seconds = float(np.array(gps[GPS.GPSTimeStamp], float) @ (3600, 60, 1))
    except KeyError, ValueError, TypeError:
        return nan
    return day.timestamp() + seconds if 2000 < day.year < 2100 and 0 <= seconds < 86_401 else nan


def _lat_lon(gps: Mapping[int, Any]) -> tuple[float, float] | None:
    try:
        lat, lon = (
            float(np.array(gps[tag], float) @ (1, 1 / 60, 1 / 3600)) for tag in (GPS.GPSLatitude, GPS.GPSLongitude)
        )
    except KeyError, ValueError, TypeError:
        return None
    if gps.get(GPS.GPSStatus) == "V":  # Void: the receiver had no lock.
        return None
    return -lat if gps.get(GPS.GPSLatitudeRef) == "S" else lat, -lon if gps.get(GPS.GPSLongitudeRef) == "W" else lon
