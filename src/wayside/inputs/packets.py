"""A video file's packets, without decoding them: when each frame is, and the telemetry between the frames."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from wayside.core.arrays import Array
from wayside.inputs.gps.formats import DATA_DETECTOR
from wayside.inputs.gps.protobuf_records import DJI_HEADER, find_tesla_message
from wayside.inputs.gps.track import Payload

TRIMMED_FRAMES = 3  # An encoder's own delay hides fewer.
MIN_SAMPLE_INTERVAL_S = 0.09  # For telemetry that comes with every frame. No receiver in a camera exceeds 10 Hz.


def opened(path: Path, **options: str) -> InputContainer:
    # A playlist or a file name must never make FFmpeg reach for the network.
    return av.open(f"file:{path}", "r", options={"protocol_whitelist": "file", **options})


def packets(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet]:
    with suppress(av.InvalidDataError, av.EOFError):  # A file cut short ends here; `read_video` tells the user.
        yield from container.demux(*streams)


class Index:
    """Its times are in seconds from the first frame. Only `stamps` are in the video stream's ticks."""

    def __init__(self, container: InputContainer, path: Path) -> None:
        video, hidden, subtitles = container.streams.video[0], 0, {each.index for each in container.streams.subtitles}
        frames, data, cues = list[tuple[int, bool, int]](), list[av.Packet](), list[av.Packet]()
        dji_stream_index, dji_samples, sei_messages = None, list[Payload](), list[Payload]()
        for packet in packets(container, video, *container.streams.data, *container.streams.subtitles):
            if (stamp := packet.dts if packet.pts is None else packet.pts) is None or packet.is_corrupt:
                continue
            if packet.stream_index in subtitles:
                cues.append(packet)
            elif packet.stream_index != video.index:
                if DATA_DETECTOR.match(content := bytes(packet)):
                    data.append(packet)
                elif packet.stream_index == dji_stream_index or DJI_HEADER.match(content):
                    dji_stream_index = packet.stream_index
                    _append_if_due(dji_samples, packet, content)
            elif packet.is_discard:
                hidden += not frames
            else:
                frames.append((stamp, packet.is_keyframe, packet.pos or 0))
                if message := find_tesla_message(memoryview(packet)):
                    _append_if_due(sei_messages, packet, message)
        stamps, is_key, places = np.array(frames, np.int64).reshape(-1, 3).T
        self.stamps, self.is_trimmed, tick_s = np.unique(stamps), hidden >= TRIMMED_FRAMES, float(video.time_base or 0)
        self.key_frames = np.searchsorted(self.stamps, np.sort(stamps[is_key > 0]))
        self.time_s: Array = (self.stamps - self.stamps[:1]) * tick_s
        first_s = float(self.stamps[:1].sum() * tick_s)
        self._places: tuple[Array, Array] = places, np.sort(stamps) * tick_s - first_s
        start_s = first_s - _cut_off_s(path, data, is_trimmed=bool(hidden))
        self.telemetry = [_make_payload(packet, start_s) for packet in _shown(data)]
        self.cues = [_make_payload(packet, first_s) for packet in cues]
        self.dji_samples, self.sei_messages = (
            [sample._replace(start_s=sample.start_s - first_s) for sample in samples]
            for samples in (dji_samples, sei_messages)
        )

    def time_at(self, places: Array) -> Array:
        """How far the video has got at these places in the file."""
        return np.interp(places, *self._places)

    def forget_telemetry(self) -> None:
        """A day's clips are open at once."""
        self.telemetry, self.cues, self.dji_samples, self.sei_messages = [], [], [], []
        self._places = np.zeros(1), np.zeros(1)


def _make_payload(packet: av.Packet, origin_s: float) -> Payload:
    return Payload(_start_s(packet) - origin_s, float((packet.duration or 0) * packet.time_base), bytes(packet))


def _append_if_due(samples: list[Payload], packet: av.Packet, data: bytes) -> None:
    """Append `data` at the time of `packet`, unless that is within `MIN_SAMPLE_INTERVAL_S` of the last of `samples`."""
    start_s = _start_s(packet)
    if not packet.is_discard and (not samples or abs(start_s - samples[-1].start_s) >= MIN_SAMPLE_INTERVAL_S):
        samples.append(Payload(start_s, 0, data))


def _start_s(packet: av.Packet) -> float:
    return float((packet.dts or 0 if packet.pts is None else packet.pts) * packet.time_base)


def _shown(data: list[av.Packet]) -> list[av.Packet]:
    """With the one in which a trimmed clip begins."""
    first = next((at for at, each in enumerate(data) if not each.is_discard), 0)
    return data[max(first - 1, 0) : first] + [each for each in data[first:] if not each.is_discard]


def _cut_off_s(path: Path, data: list[av.Packet], *, is_trimmed: bool) -> float:
    """Under an edit list, FFmpeg moves a track's first whole packet to 0: for telemetry, up to a second early."""
    first = next((each for each in data if not each.is_discard), None)
    if first is None or not (is_trimmed or data[0].is_discard):
        return 0
    with opened(path, advanced_editlist="0") as plain:
        same = (each for each in packets(plain, plain.streams[first.stream_index]) if each.pos == first.pos)
        return next((_start_s(each) - _start_s(first) for each in same), 0)
