"""GPS from the GPMF telemetry in GoPro video: GPS9 where the camera writes it, else GPS5."""

import struct
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from wayside.inputs.gps.track import UNREADABLE, Fix, Payload

YEAR_2000 = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
GPS9 = np.dtype([("values", ">i4", 7), ("dop", ">u2"), ("fix", ">u2")])


def read_fixes(payloads: Sequence[Payload]) -> list[Fix]:
    gps9: list[Fix] = []
    gps5: list[Fix] = []
    lost = 0
    for payload in payloads:
        for stream in streams(payload.data):
            try:
                if b"GPS9" in stream:
                    gps9 += _gps9(stream, payload)
                elif b"GPS5" in stream:
                    gps5 += _gps5(stream, payload)
            except KeyError, IndexError, ValueError, struct.error:
                # A damaged payload costs its own second and no more.
                lost += len(stream.get(b"GPS9", b"")) // GPS9.itemsize or len(stream.get(b"GPS5", b"")) // 20
    return [UNREADABLE] * lost + (gps9 or gps5)


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Keys and values of one level of GPMF."""
    position = 0
    while position + 8 <= len(data):
        key, size, repeat = struct.unpack_from(">4sxBH", data, position)
        yield key, data[position + 8 : position + 8 + size * repeat]
        position += 8 + (size * repeat + 3) // 4 * 4


def streams(data: bytes) -> Iterator[dict[bytes, bytes]]:
    for key, device in _entries(data):
        if key == b"DEVC":
            yield from (dict(_entries(stream)) for name, stream in _entries(device) if name == b"STRM")


def _scales(stream: dict[bytes, bytes]) -> list[int]:
    return np.maximum(np.frombuffer(stream[b"SCAL"], ">i4"), 1).tolist()


def _gps9(stream: dict[bytes, bytes], payload: Payload) -> list[Fix]:
    rows, scales = np.frombuffer(stream[b"GPS9"], GPS9), _scales(stream)
    lat, lon, _, speed, _, days, seconds = (rows["values"] / scales[:7]).T
    time_s = payload.start_s + np.linspace(0, payload.duration_s, len(rows), endpoint=False)
    columns = time_s, lat, lon, YEAR_2000 + days * 86400 + seconds, rows["fix"] >= 2, rows["dop"] / scales[7], speed
    return [Fix(*row) for row in zip(*columns, strict=True)]


def _gps5(stream: dict[bytes, bytes], payload: Payload) -> list[Fix]:
    rows = np.frombuffer(stream[b"GPS5"], ">i4").reshape(-1, 5) / _scales(stream)
    (fix,), (dop,) = struct.unpack(">I", stream[b"GPSF"]), struct.unpack(">H", stream[b"GPSP"])
    utc = datetime.strptime(stream[b"GPSU"].decode("ascii"), "%y%m%d%H%M%S.%f").replace(tzinfo=UTC).timestamp()
    shares = np.linspace(0, 1, len(rows), endpoint=False)
    # A GPS5 payload holds about one second of real time, however fast the video runs.
    return [
        Fix(payload.start_s + share * payload.duration_s, row[0], row[1], utc + share, fix >= 2, dop / 100, row[3])
        for share, row in zip(shares, rows, strict=True)
    ]
