"""The boxes of an MP4 file, for what cameras keep outside its tracks."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

MAX_BOX_COUNT = 64  # Fragmented files have thousands, and none of these.
MAX_CONTENT_BYTES = 50_000_000


def read_range(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(min(size, MAX_CONTENT_BYTES))


def read_boxes(file: BinaryIO, *path: bytes) -> Iterator[bytes]:
    """Yield the content of each box at `path`, a sequence of box types from the top level down."""
    ranges = [(0, file.seek(0, 2))]
    for box_type in path:
        ranges = [child for start, end in ranges for child in _find_boxes(file, box_type, start, end)]
    for start, end in ranges:
        yield read_range(file, start, end - start)


def _find_boxes(file: BinaryIO, box_type: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of the content of each box of `box_type` between `start` and `end`."""
    for _ in range(MAX_BOX_COUNT):
        size, actual_type, long_size = struct.unpack(">I4sQ", read_range(file, start, 16).ljust(16, b"\0"))
        header_size, size = (16, long_size) if size == 1 else (8, size)
        if not header_size <= size <= end - start:
            return
        if actual_type == box_type:
            yield start + header_size, start + size
        start += size
