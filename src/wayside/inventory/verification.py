"""Remembering that a database was verified, so that readers need not repeat that while the file is unchanged."""

from contextlib import suppress
from pathlib import Path

STAMP_NAME = ".verified"
_verified_fingerprints = set[str]()  # Readers write no file, so they remember it for this process only.


def read_fingerprint(path: Path) -> str:
    """Return a text that changes whenever the file at `path` is written, replaced or copied."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_verified(path: Path) -> bool:
    with suppress(OSError):
        fingerprint = read_fingerprint(path)
        return fingerprint in _verified_fingerprints or path.with_name(STAMP_NAME).read_bytes() == fingerprint.encode()
    return False


def remember_verified(path: Path) -> None:
    _verified_fingerprints.add(read_fingerprint(path))


def write_stamp(path: Path) -> None:
    """Record for other processes that `path` is sound. Without the stamp they only take longer."""
    with suppress(OSError):
        path.with_name(STAMP_NAME).write_bytes(read_fingerprint(path).encode())
