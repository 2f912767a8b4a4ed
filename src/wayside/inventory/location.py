"""Detecting directories in which a SQLite database can be corrupted: synchronised ones and network shares."""

import logging
import os
import re
from functools import cache
from pathlib import Path

import psutil

from wayside.core.windows import resolve_path

ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveConsumer", "OneDriveCommercial")
# The default names of each service's root directory. OneDrive and Dropbox append the organisation's name.
SYNC_ROOT_PATTERNS = {
    "OneDrive": r"OneDrive( - .+|-.+)?",
    "Dropbox": r"(.+ )?Dropbox( \(.+\))?",
    "Google Drive": r"Google Drive|GoogleDrive-.+|My Drive|Shared drives",
    "iCloud": r"iCloudDrive|com~apple~CloudDocs",
    "Nextcloud": r"Nextcloud",
}
NETWORK_FILE_SYSTEMS = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "fuse.sshfs", "fuse.rclone", "fuse.gvfsd-fuse"}
)


@cache
def get_location_warning(survey_directory: Path) -> str | None:
    """Return a message if `survey_directory` is synchronised or on a network share. It need not exist."""
    path = resolve_path(survey_directory)
    if service := _find_sync_service(path):
        location = f"is synchronised by {service}"
    elif _is_on_network_share(path):
        location = "is on a network share"
    else:
        return None
    return (
        f"{path} {location}, which can corrupt a survey's database. Close wayside and move the survey to a local"
        " directory that is not synchronised. Backups and exports are safe there."
    )


@cache
def log_location_warning(survey_directory: Path) -> None:
    """Log the warning once per process."""
    if warning := get_location_warning(survey_directory):
        logging.getLogger("wayside").warning("%s", warning)


def _find_sync_service(path: Path) -> str | None:
    onedrive_roots = filter(None, map(os.environ.get, ONEDRIVE_VARIABLES))
    if any(path.is_relative_to(resolve_path(Path(root))) for root in onedrive_roots):
        return "OneDrive"
    for service, pattern in SYNC_ROOT_PATTERNS.items():
        if any(re.fullmatch(pattern, part) for part in path.parts):
            return service
    return None


def _is_on_network_share(path: Path) -> bool:
    if path.drive:  # Resolving has turned a mapped drive into its UNC path.
        return path.drive.startswith("\\\\")
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((mounts[parent] for parent in (path, *path.parents) if parent in mounts), None) in NETWORK_FILE_SYSTEMS
