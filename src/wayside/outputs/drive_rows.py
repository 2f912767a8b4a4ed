"""A survey's drives, as they are listed."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple
from zipfile import is_zipfile

from wayside.inventory.store import Survey


class DriveRow(NamedTuple):
    drive: str
    recorded: datetime | None
    passes: int
    km: float | None  # None without GPS.
    frames_kept: float  # The share of its stretches whose digests are on disk.
    notes: str


def drive_rows(survey: Survey) -> list[DriveRow]:
    stretches, rows = defaultdict(list), []
    for stretch in survey.stretches.where("TRUE"):
        stretches[stretch.drive].append(stretch)
    for drive in survey.drives.by_rank:
        own = stretches[drive.id]
        km = round(sum(each.length_m or 0 for each in own) / 1000, 2) if any(each.length_m for each in own) else None
        kept = round(sum(each.has_frames and is_zipfile(survey.digests.path(each.key)) for each in own) / len(own), 2)
        rows.append(DriveRow(drive.name, drive.time_of(None), own[-1].pass_number, km, kept, " ".join(drive.notes)))
    return rows
