"""The trailer that an Insta360 camera appends to its MP4 file."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from wayside.inputs.gps.boxes import read_range
from wayside.inputs.gps.carriers import Source, read_tail
from wayside.inputs.gps.records import make_fix, unpack_records
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix, Payload

MAGIC, FOOTER_BYTES = b"8db42d694ccc418790edff439fe026bf", 72
DIRECTORY_SECTION, GPS_SECTION, MAX_SECTION_COUNT = 0, 0x700, 256


def read_trailer(source: Source) -> list[Payload]:
    """Return the GPS section of the trailer, which is empty if the trailer has none."""
    footer, end = read_tail(source.file, 40), source.file.seek(0, 2)
    if footer[8:] != MAGIC:
        return []
    start = max(end - int.from_bytes(footer[:4], "little"), 0)
    for section_id, offset, size in _list_sections(source.file, start, end - FOOTER_BYTES):
        if section_id == GPS_SECTION:
            return [source.make_payload(read_range(source.file, offset, size))]
    return [source.make_payload(b"")]


def _list_sections(file: BinaryIO, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Yield the id, offset and size of each section. Six bytes after a section state its id and size."""
    for _ in range(MAX_SECTION_COUNT):
        if end - 6 < start:
            return
        section_id, size = struct.unpack("<HI", read_range(file, end - 6, 6))
        if (end := end - 6 - size) < start:
            return
        if section_id == DIRECTORY_SECTION:  # Newer models leave gaps between the sections, and list them here.
            entries = read_range(file, end, min(size // 10, MAX_SECTION_COUNT) * 10)
            for _, size, offset in struct.iter_unpack("<H2I", entries):
                if size and len(suffix := read_range(file, start + offset + size, 2)) == 2:
                    yield int.from_bytes(suffix, "little"), start + offset, size
            return
        yield section_id, end, size


def decode_section(data: bytes) -> list[Fix]:
    fixes = []
    for seconds, milliseconds, status, lat, north, lon, east, speed, course in unpack_records("<I4xHcdcdc2d8x", data):
        if status == b"A" and north in b"NS" and east in b"EWO":  # Some write O for west.
            utc = seconds + milliseconds / 1000
            fixes.append(make_fix(lat, lon, north + east.replace(b"O", b"W"), utc, speed, course))
        else:
            fixes.append(NO_LOCK if status == b"V" else UNREADABLE)
    return fixes
