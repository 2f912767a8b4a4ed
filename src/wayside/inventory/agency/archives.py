"""Workbooks and KMZ files are ZIP archives, which can unpack to a thousand times their size."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from wayside.core.errors import InputError

LARGEST_BYTES = 600_000_000
HARMLESS_BYTES, MOST_PACKED = 30_000_000, 200  # Real tables pack to between a tenth and a hundredth.
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)


def require_modest(path: Path) -> None:
    if not is_zipfile(path):
        return
    try:
        with ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
            if size > min(LARGEST_BYTES, max(HARMLESS_BYTES, MOST_PACKED * path.stat().st_size)):
                remedy = "Copy the rows that matter to a new file, or save them as CSV."
                raise InputError(path, f"is too large: it unpacks to {size // 10**6:,} MB", remedy)
            if damaged := archive.testzip():  # This also finds a part that is larger than it says.
                raise BadZipFile(damaged)
    except DAMAGE as error:
        raise InputError(path, f"is damaged ({error})", "Save it again.") from error
