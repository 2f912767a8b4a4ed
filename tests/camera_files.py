"""The containers in which cameras store GPS records: MP4 boxes and tracks, transport streams and SEI messages."""

import io
import re
import struct
from typing import NamedTuple

import av
import numpy as np
from samples import NOON, greys, write_video
from telemetry import box

from wayside.inputs.gps.carriers import Source
from wayside.inputs.gps.track import Payload


class Telemetry(NamedTuple):
    """What a camera adds to a plain video."""

    trailer: bytes = b""
    moov: bytes = b""
    pes_payloads: tuple = ()
    samples: tuple = ()
    carrier: str = "data_samples"  # The field of `Source` that receives `samples`.
    sample_entry: bytes = b"gpmd"


def in_blocks(encode):
    def encode_all(points):
        blocks = (box(b"free", b"GPS " + struct.pack("<I", 76) + encode(point).ljust(240, b"\0")) for point in points)
        return Telemetry(b"".join(blocks))

    return encode_all


def in_stream(encode):
    return lambda points: Telemetry(pes_payloads=tuple(map(encode, points)))


def in_track(encode, carrier="data_samples", sample_entry=b"gpmd"):
    return lambda points: Telemetry(samples=tuple(map(encode, points)), carrier=carrier, sample_entry=sample_entry)


def packetize(pes_payloads, pid=0x300):
    """Return the transport packets of a private stream."""
    packets = []
    for payload in pes_payloads:
        pes = b"\0\0\1\xbf" + struct.pack(">H", len(payload)) + payload
        for offset in range(0, len(pes), 184):
            header = struct.pack(">BHB", 0x47, pid | 0x4000 * (not offset), 0x10 | len(packets) % 16)
            packets.append(header + pes[offset : offset + 184].ljust(184, b"\xff"))
    return b"".join(packets)


def make_source(telemetry, duration_s):
    """Return `telemetry` as a reader of video would give it, without a video."""
    content = packetize(telemetry.pes_payloads) + box(b"moov", telemetry.moov) * bool(telemetry.moov)
    step_s = duration_s / max(len(telemetry.samples), 1)
    samples = [Payload(index * step_s, step_s, data) for index, data in enumerate(telemetry.samples)]
    return Source(
        io.BytesIO(content + telemetry.trailer), duration_s, NOON, np.zeros_like, **{telemetry.carrier: samples}
    )


def write_camera_clip(path, telemetry, *, created=NOON):
    """Write a video of 20 s with `telemetry` at `path`, with the suffix of its container. Return that path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if telemetry.pes_payloads:
        path = write_video(path.with_suffix(".ts"), greys(20), rate=1)
        path.write_bytes(path.read_bytes() + packetize(telemetry.pes_payloads))
        return path
    content = write_video(path := path.with_suffix(".mp4"), greys(20), rate=1, created=created).read_bytes()
    if telemetry.carrier == "sei_messages":
        insert_sei(io.BytesIO(content), path, telemetry.samples)
        return path
    head, moov = content[: (offset := content.rindex(b"moov") - 4)], content[offset + 8 :] + telemetry.moov
    if telemetry.samples:
        moov += encode_track(telemetry, len(head) + 8, 20)
        head += box(b"mdat", b"".join(telemetry.samples))
    if offsets := [match.start() - 4 for match in re.finditer(b"freeGPS ", telemetry.trailer)]:
        sizes = (telemetry.trailer[offset : offset + 4] for offset in offsets)
        index = (struct.pack(">I4s", len(head) + 8 + offset, size) for offset, size in zip(offsets, sizes, strict=True))
        moov = box(b"gps ", struct.pack(">2I", 0x101, len(offsets)) + b"".join(index)) + moov
        path.write_bytes(head + box(b"mdat", telemetry.trailer) + box(b"moov", moov))
    else:
        path.write_bytes(head + box(b"moov", moov) + telemetry.trailer)
    return path


def encode_track(telemetry, offset, duration_s):
    """Return the `trak` box of the samples of `telemetry`, which are one chunk at `offset`."""
    count, handler = len(telemetry.samples), {b"text": b"text", b"tx3g": b"sbtl"}.get(telemetry.sample_entry, b"meta")
    tables = (
        box(b"stsd", struct.pack(">4xI", 1) + box(telemetry.sample_entry, struct.pack(">6xH52x", 1))),
        box(b"stts", struct.pack(">4x3I", 1, count, 30_000 * duration_s // count)),
        box(b"stsc", struct.pack(">4x4I", 1, 1, count, 1)),
        box(b"stsz", struct.pack(f">8x{count + 1}I", count, *map(len, telemetry.samples))),
        box(b"stco", struct.pack(">4x2I", 1, offset)),
    )
    media = box(b"mdhd", struct.pack(">12x2I4x", 30_000, 30_000 * duration_s))
    media += box(b"hdlr", struct.pack("8x4s13x", handler)) + box(b"minf", box(b"stbl", b"".join(tables)))
    return box(b"trak", box(b"tkhd", struct.pack(">I8xI68x", 1, 2)) + box(b"mdia", media))


def insert_sei(file, path, messages):
    """Copy the video in `file` to `path`, with one of `messages` before each frame."""
    with av.open(file) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(video := source.streams.video[0])
        for packet in (packet for packet in source.demux(video) if packet.size):
            message = messages[round(packet.pts * packet.time_base * video.average_rate)]
            escaped = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", message)
            unit = bytes([6, 5, len(message) + 4]) + b"BBBi" + escaped + b"\x80"
            copy = av.Packet(struct.pack(">I", len(unit)) + unit + bytes(packet))
            copy.pts, copy.dts, copy.duration, copy.is_keyframe = (
                packet.pts,
                packet.dts,
                packet.duration,
                packet.is_keyframe,
            )
            copy.time_base, copy.stream = packet.time_base, stream
            target.mux(copy)
