"""What a card or a folder holds, before it is audited."""

from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from wayside.core.errors import InputError
from wayside.core.progress import Progress
from wayside.core.settings import Settings
from wayside.inputs.footage import Drive
from wayside.inputs.opening import open_drives
from wayside.mapping.stretches import cut


class Recording(NamedTuple):
    path: Path  # Its first file.
    name: str
    recorded: datetime | None
    km: float | None  # None without GPS.
    seconds: float
    notes: tuple[str, ...]


def find_recordings(folder: Path, settings: Settings, progress: Progress) -> tuple[list[Recording], list[InputError]]:
    """Those that an audit would take, and what it would leave out at once."""
    drives, left_out = open_drives([folder], settings, progress)
    return [
        Recording(
            each.footage.files[0], each.name, each.recorded, _km(each), float(each.footage.time_s[-1]), each.notes
        )
        for each in drives
    ], left_out


def _km(drive: Drive) -> float | None:
    return sum(stretch.length_m for stretch in chain(*cut(drive))) / 1000 if drive.track else None
