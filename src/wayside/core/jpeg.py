"""JPEG files that carry their own checksum in a comment segment, since damaged image data usually still decodes."""

import re
import struct
import zlib
from io import BytesIO
from pathlib import Path

from PIL import Image

from wayside.core.files import write_bytes

COMMENT_MARKER = b"\xff\xfe"
CHECKSUM_SEGMENT = re.compile(re.escape(COMMENT_MARKER) + rb"..wayside crc32 ([0-9a-f]{8})", re.DOTALL)


def write_jpeg(path: Path, data: bytes) -> None:
    """Write `data` atomically, with its checksum after the first segment, which JFIF and Exif reserve."""
    comment = b"wayside crc32 %08x" % zlib.crc32(data)
    offset = 4 + struct.unpack_from(">H", data, 4)[0]
    write_bytes(path, data[:offset] + COMMENT_MARKER + struct.pack(">H", len(comment) + 2) + comment + data[offset:])


def is_intact_jpeg(path: Path) -> bool:
    """Return whether the file matches its checksum or, if it has none, decodes completely."""
    try:
        data = path.read_bytes()
        if match := CHECKSUM_SEGMENT.search(data):
            return zlib.crc32(data[: match.start()] + data[match.end() :]) == int(match[1], 16)
        with Image.open(BytesIO(data), formats=["JPEG"]) as image:
            image.load()
    except OSError:
        return False
    return True
