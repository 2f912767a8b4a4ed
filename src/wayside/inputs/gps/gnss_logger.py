"""The logs of Android's GnssLogger and GPSTest. They mix kinds of row, and name each kind's columns in a comment."""

import re
from collections.abc import Iterable

HEADER = re.compile(r"#\s*(Fix,Provider,[^\r\n]*)")
FIX = re.compile(r"(?<![^\r\n])Fix,(\w+),[^\r\n]*")


def table_of_fixes(header: str, pieces: Iterable[str]) -> str:
    """The receiver's own, if there are any. The phone's fused fixes come between them, and lag."""
    rows = [(row[1].upper() == "GPS", row[0]) for piece in pieces for row in FIX.finditer(piece)]
    return "\n".join([header, *([row for is_own, row in rows if is_own] or [row for _, row in rows])])
