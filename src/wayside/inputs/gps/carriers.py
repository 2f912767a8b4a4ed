"""The parts of a video file in which cameras store GPS records. Each carrier returns them as timed payloads."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from wayside.core.arrays import Array
from wayside.inputs.gps.boxes import read_boxes, read_range
from wayside.inputs.gps.records import unpack_records
from wayside.inputs.gps.track import Payload

BLOCK_MAGIC, BLOCK_HEADER_BYTES, MAX_BLOCK_BYTES = b"freeGPS ", 16, 2048
FOREIGN_BLOCK = b"?"  # Stands for an indexed block without `BLOCK_MAGIC`, since an empty one means no lock.
TAIL_BYTES = 2_000_000  # Exceeds an hour of any trailer that does not state its length.
CHUNK_BYTES = 32_000_000  # Some seconds of 4K. A file without a record in its first chunk is not searched further.
PACKET_BYTES, SYNC_BYTE, DEFAULT_GPS_PID, MAX_PES_BYTES = 188, 0x47, 0x0300, 1 << 16
PES_START, PRIVATE_STREAM_2 = b"\0\0\1", 0xBF
# The start of a PES packet that holds GPS on any PID: a private stream 2, or a private stream 1 with a text header.
GPS_PES = re.compile(rb"\0\0\x01(?:\xbf|\xbd.{0,40}(?:LIGOGPSINFO|Viidure))", re.S)
Blocks = list[tuple[int, bytes]]  # File offsets and contents.


@dataclass(frozen=True)
class Source:
    """A video file, and the packets that were demuxed from it."""

    file: BinaryIO
    duration_s: float
    clock: datetime | None  # The camera's time at the first frame, in any time zone.
    get_video_times: Callable[[Array], Array]  # From file offsets.
    data_samples: Sequence[Payload] = ()
    subtitle_samples: Sequence[Payload] = ()
    dji_samples: Sequence[Payload] = ()
    sei_messages: Sequence[Payload] = ()

    def make_payload(self, data: bytes) -> Payload:
        """Return `data` as a payload that spans the whole video, which a `start_s` of NaN marks."""
        return Payload(np.nan, self.duration_s, data)


Carrier = Callable[[Source], Sequence[Payload]]


def make_box_carrier(*path: bytes) -> Carrier:
    """Return the carrier of the MP4 boxes at `path`."""
    return lambda source: [source.make_payload(content) for content in read_boxes(source.file, *path)]


def read_tail(file: BinaryIO, size: int = TAIL_BYTES) -> bytes:
    """Return the last `size` bytes of `file`, or all of a shorter one."""
    return read_range(file, max(file.seek(0, 2) - size, 0), size)


def read_free_blocks(source: Source) -> list[Payload]:
    """Return the `freeGPS ` blocks that Novatek chips write between the frames of an MP4 file, without headers."""
    if _is_transport_stream(source.file):
        return []
    blocks = _read_indexed_blocks(source.file)
    # An index may be absent, omit blocks, or be outdated by an editor that moved them.
    if (found_count := _count_records(blocks)) < source.duration_s / 2:
        searched = _search_blocks(source.file)
        blocks = searched if _count_records(searched) > found_count or not blocks else blocks
    return _time_blocks(blocks, source)


def _count_records(blocks: Blocks) -> int:
    return sum(data not in (b"", FOREIGN_BLOCK) for _, data in blocks)


def read_private_stream(source: Source) -> list[Payload]:
    """Return the PES payloads of the GPS stream of an MPEG transport stream. Most cameras omit it from the PMT."""
    if not _is_transport_stream(source.file) or (pid := _find_gps_pid(source.file)) is None:
        return []
    blocks = Blocks()
    for offset, packets in _read_packet_chunks(source.file):
        for index in np.flatnonzero(_get_pids(packets) == pid).tolist():
            packet = packets[index].tobytes()
            if packet[1] & 0x40 or not blocks:
                blocks.append((offset + PACKET_BYTES * index, _get_packet_payload(packet)))
            elif len(blocks[-1][1]) < MAX_PES_BYTES:
                blocks[-1] = blocks[-1][0], blocks[-1][1] + _get_packet_payload(packet)
    return _time_blocks([(offset, _strip_pes_header(data)) for offset, data in blocks], source)


def _time_blocks(blocks: Blocks, source: Source) -> list[Payload]:
    """Time `blocks` by their index if there is one for each second, else by the frames next to them in the file."""
    if len(blocks) < 2:
        return [source.make_payload(data) for _, data in blocks]
    times = source.get_video_times(np.array([offset for offset, _ in blocks]))
    if abs(len(blocks) - source.duration_s) <= 2 or len(np.unique(times)) < len(blocks) / 2:
        times = min(source.duration_s / max(len(blocks) - 2, 1), 1) * np.arange(len(blocks))
    duration_s = max(float(np.median(np.diff(times))), 0)
    return [Payload(time_s, duration_s, data) for time_s, (_, data) in zip(times.tolist(), blocks, strict=True)]


def _read_indexed_blocks(file: BinaryIO) -> Blocks:
    """Read the blocks that the `gps ` box lists. It lists a second without GPS at offset 0."""
    index = next(read_boxes(file, b"moov", b"gps "), b"")[8:]
    return [(offset, _read_block(file, offset) if offset else b"") for offset, _ in unpack_records(">II", index)]


def _search_blocks(file: BinaryIO) -> Blocks:
    blocks, start = Blocks(), 4  # A block's size precedes its magic.
    while chunk := read_range(file, start, CHUNK_BYTES + len(BLOCK_MAGIC) - 1):
        offsets = [start + match.start() - 4 for match in re.finditer(BLOCK_MAGIC, chunk)]
        blocks += [(offset, _read_block(file, offset)) for offset in offsets]
        if not blocks:
            break
        start += CHUNK_BYTES
    return blocks


def _read_block(file: BinaryIO, offset: int) -> bytes:
    """Return the content of the block at `offset`, up to its declared size or the next block."""
    data = read_range(file, offset, MAX_BLOCK_BYTES)
    if not data.startswith(BLOCK_MAGIC, 4):
        return FOREIGN_BLOCK if data.strip(b"\0") else b""
    size, next_magic = int.from_bytes(data[:4]), data.find(BLOCK_MAGIC, BLOCK_HEADER_BYTES)
    ends = (size if size > BLOCK_HEADER_BYTES else len(data), next_magic - 4 if next_magic > 0 else len(data))
    return data[BLOCK_HEADER_BYTES : min(ends)]


def _is_transport_stream(file: BinaryIO) -> bool:
    return set(read_range(file, 0, 3 * PACKET_BYTES)[::PACKET_BYTES]) == {SYNC_BYTE}


def _read_packet_chunks(file: BinaryIO) -> Iterator[tuple[int, Array]]:
    """Yield file offsets, each with the (N, 188) bytes of the packets that start there."""
    for start, end in pairwise([*range(0, size := file.seek(0, 2), CHUNK_BYTES // PACKET_BYTES * PACKET_BYTES), size]):
        chunk = read_range(file, start, end - start)
        yield start, np.frombuffer(chunk, np.uint8, len(chunk) // PACKET_BYTES * PACKET_BYTES).reshape(-1, PACKET_BYTES)


def _get_pids(packets: Array) -> Array:
    """Return the PID of each of `packets`, or -1 if it has no sync byte, as in a trailer."""
    return np.where(packets[:, 0] == SYNC_BYTE, (packets[:, 1].astype(int) & 0x1F) << 8 | packets[:, 2], -1)


def _find_gps_pid(file: BinaryIO) -> int | None:
    _, packets = next(_read_packet_chunks(file))
    pids, candidates = _get_pids(packets), list[int]()
    for index in np.flatnonzero((packets[:, 1] & 0x40 > 0) & (pids >= 0)).tolist():
        payload = _get_packet_payload(packets[index].tobytes())
        is_audio_or_video = payload.startswith(PES_START) and payload[3:4] >= b"\xc0"
        if pids[index] == DEFAULT_GPS_PID and not is_audio_or_video:
            return DEFAULT_GPS_PID
        if GPS_PES.match(payload):
            candidates.append(int(pids[index]))
    return max(set(candidates), key=candidates.count, default=None)


def _get_packet_payload(packet: bytes) -> bytes:
    return packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]


def _strip_pes_header(data: bytes) -> bytes:
    if not data.startswith(PES_START) or len(data) < 9:
        return data
    length = int.from_bytes(data[4:6])
    return data[6 if data[3] == PRIVATE_STREAM_2 else 9 + data[8] : 6 + length if length else None]
