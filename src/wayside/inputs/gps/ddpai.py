"""The GPS logs on a DDPAI card: NMEA in a `.gpx` file for each clip, which the camera later moves into a tar file."""

import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.limits import LARGEST_TEXT_BYTES
from wayside.core.tables import as_text
from wayside.inputs.clocks import WIDEST_ZONE_S, time_in_name
from wayside.inputs.gps import nmea
from wayside.inputs.gps.records import find_start_utc
from wayside.inputs.gps.track import LOCKED, TIME_S, UTC_S

HEADER = re.compile(r"\s*\$GPSCAMTIME (\d{14})")
NAME = re.compile(r"(\d{14})_(\d{2,7})(?:_[DT])?")  # The start of a clip in local time, and its seconds.
# Files are preallocated, so the bytes of an older clip's log may follow these.
SECTION_END = re.compile(r"\$(?:GSENSORSTARTTIME|GPSENDTIME)")
MAX_DIRECTORY_DEPTH = 2  # From a clip's directory up to DCIM.


def read_fixes(text: str, stem: str) -> tuple[Array, bool]:
    """Return the fixes of the log named `stem`, and whether their times count from the first frame of its clip."""
    fixes = nmea.read_fixes([SECTION_END.split(text, maxsplit=1)[0]])
    if not ((name := NAME.fullmatch(stem)) and (clock := time_in_name(stem))):
        return fixes, False
    utc, duration_s = fixes[:, UTC_S], int(name[2])
    logged = (header := HEADER.match(text)) and time_in_name(header[1])
    if logged and not -2 <= (logged - clock).total_seconds() <= duration_s:
        return fixes[:0], False  # The camera has reused the file, and has not written to it yet.
    is_current = (fixes[:, LOCKED] > 0) & (np.abs(utc - clock.timestamp()) < WIDEST_ZONE_S + duration_s)
    if is_current.any():
        is_current &= utc >= utc[is_current][0]
    if not is_current.any() or (start := find_start_utc(utc[is_current], clock, duration_s)) is None:
        return fixes, False
    fixes[:, TIME_S] = np.where(is_current, utc - start, np.nan)
    return fixes, True


def find_logs(clip: Path) -> Iterator[tuple[Path, str | None]]:
    """Yield the path of each log of `clip` on its card, with its text if it is the member of an archive."""
    if not NAME.fullmatch(clip.stem):
        return
    names = [f"{clip.stem}{variant}.gpx" for variant in ("", "_D", "_T")]
    for parent in clip.absolute().parents[1 : MAX_DIRECTORY_DEPTH + 1]:
        for directory in sorted(parent.glob("[0-9]03gps", case_sensitive=False)):
            paths = (directory / subdirectory / name for subdirectory in ("", "tmp") for name in names)
            yield from ((path, None) for path in paths if path.is_file())
            # An archive is named by the start of its first clip.
            archives = [path for path in directory.rglob("*.git") if path.name[:14] <= clip.stem[:14]]
            for archive in sorted(archives, key=lambda path: path.name, reverse=True)[:2]:
                yield from _read_members(archive, names)


def _read_members(path: Path, names: list[str]) -> list[tuple[Path, str]]:
    """Return the logs with one of `names` in the archive at `path`, as far as it is readable."""
    members = []
    with suppress(tarfile.TarError, OSError, ValueError, OverflowError), tarfile.open(path, "r:") as archive:
        for member in archive:
            name = member.name.rpartition("/")[2]
            if name in names and member.isreg() and member.size <= LARGEST_TEXT_BYTES:
                file = archive.extractfile(member)
                members.append((path / name, as_text(file.read() if file else b"")))
    return members
