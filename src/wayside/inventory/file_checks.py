"""Verification of the files that a survey's database refers to."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from wayside.core.errors import InputError, reading
from wayside.core.jpeg import is_intact_jpeg
from wayside.core.progress import Progress, counted
from wayside.inventory.store import Survey
from wayside.mapping.store import DigestStore

PACKAGE_DIRECTORY = "closed"
RESTORE_REMEDY = "Restore it from a backup"
PACKAGE_REMEDY = f"{RESTORE_REMEDY}, or copy the package that the client received to this name."
EVIDENCE_QUERY = """
SELECT path FROM assets JOIN observations ON asset = id JOIN evidence USING (asset, stretch, cause)
JOIN pictures ON path = json_extract(frame, '$.picture') WHERE asset_id NOT NULL
UNION SELECT json_extract(frame, '$.picture') FROM looks
"""
# Each query gives paths of pictures, and comes with the remedy for a damaged one.
PICTURE_QUERIES = {
    EVIDENCE_QUERY: f"{RESTORE_REMEDY}. If its drive still has its frames, the next audit draws a deleted one again.",
    "SELECT DISTINCT file FROM whole_frames": f"{RESTORE_REMEDY}, or delete it and audit its drive again.",
    "SELECT file FROM events WHERE withdrawn IS NULL": f"{RESTORE_REMEDY}, or attach the crew's photo again.",
    "SELECT path || '.jpg' FROM proofs UNION SELECT path || '-close.jpg' FROM proofs": (
        f"{RESTORE_REMEDY}, or delete it so that the next audit stamps it again."
    ),
}


def list_referenced_files(survey: Survey) -> dict[Path, str]:
    """Return the path of each digest, picture and package, with the remedy if it is missing or damaged."""
    remedies = {
        survey.digests.path(stretch.key): f"{RESTORE_REMEDY}, or audit the drive {drive.name} again."
        for stretch in survey.stretches.where("has_frames")
        for drive in [survey.drives.by_id[stretch.drive]]
    }
    for query, remedy in PICTURE_QUERIES.items():
        remedies |= {survey.folder / path: remedy for (path,) in survey.database.execute(query) if path}
    for month, sha256 in survey.database.execute("SELECT month, package_sha256 FROM closed_months"):
        remedies[get_package_path(survey, month, sha256)] = PACKAGE_REMEDY
    return remedies


def get_package_path(survey: Survey, month: str, sha256: str) -> Path:
    """The name contains the checksum, so that no later package can replace the one that was issued."""
    return survey.folder / PACKAGE_DIRECTORY / f"{month}.{sha256}.zip"


def hash_file(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_damaged_files(remedies: Mapping[Path, str], progress: Progress) -> list[InputError]:
    """Return an error for each file of `list_referenced_files` that is missing or damaged."""
    return [
        InputError(path, "is damaged" if path.exists() else "is missing", remedies[path])
        for path in counted(remedies, "Checking files", progress)
        if not _is_intact(path)
    ]


def _is_intact(path: Path) -> bool:
    if path.suffix != ".zip":
        return is_intact_jpeg(path)
    if path.parent.name == PACKAGE_DIRECTORY:
        return path.is_file() and path.stem.endswith(hash_file(path))
    return DigestStore(path.parent).holds(path.stem)
