"""Video files, through PyAV."""

from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np

from wayside.core.errors import FootageError, InputError
from wayside.core.limits import require_picture_size
from wayside.inputs.footage import ALL, Frame
from wayside.inputs.packets import Index, opened, packets
from wayside.inputs.pixels import is_spherical, shown, shown_size

SPHERICAL_SUFFIXES = {".360", ".insv"}
SUFFIXES = {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".mts", ".m2ts", ".ts", ".webm", *SPHERICAL_SUFFIXES}


class Video:
    def __init__(self, path: Path) -> None:
        self.files = [path]
        with opened(path) as container:
            if not container.streams.video:
                raise InputError(path, "holds no video", "Give a video file or a folder of photos.")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise InputError(path, "is in a video format that cannot be decoded", "Convert it to H.264 MP4.")
            require_picture_size((stream.codec_context.width, stream.codec_context.height), path)
            self.declared_s = (stream.duration or 0) * float(stream.time_base or 0)
            shape = float(stream.sample_aspect_ratio or 1)
            self._pixel_shape = shape if 0.25 <= shape <= 4 else 1
            # FFmpeg joins the values of a tag that a file has in two places.
            self.tags = {name: values.partition(";")[0] for name, values in container.metadata.items()}
            self.index, self.is_spherical = Index(container, path), False
        self._stamps, self.key_frames, self.time_s = self.index.stamps, self.index.key_frames, self.index.time_s
        first = next(self.frames(), None) if len(self._stamps) else None
        if first is None:
            raise InputError(path, "has no frame that can be decoded", "Copy it again, or convert it to H.264 MP4.")
        self.size = first.size
        self.duration_s = float(self.time_s[-1] + (np.median(np.diff(self.time_s)) if len(self.time_s) > 1 else 0))

    def frames(self, start: int = 0, stop: int | None = None, wanted: Container[int] = ALL) -> Iterator[Frame]:
        try:
            yield from self._frames(start, stop, wanted)
        except (av.FFmpegError, OSError) as error:
            raise FootageError(self.files[0], f"cannot be read ({error.strerror})", "Copy it again.") from error

    def _frames(self, start: int, stop: int | None, wanted: Container[int]) -> Iterator[Frame]:
        path, last = self.files[0], -1
        with opened(path) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            if start:
                container.seek(int(self._stamps[start]), stream=stream)
            for decoded in _sound_frames(self._sparing(stream, packets(container, stream), start, wanted)):
                stamp = decoded.dts if decoded.pts is None else decoded.pts
                index = last + 1 if stamp is None else int(np.searchsorted(self._stamps, stamp))
                if index >= (len(self._stamps) if stop is None else stop):
                    return
                if index >= start and index > last and index in wanted:
                    self.is_spherical |= not index and is_spherical(decoded)
                    size = shown_size(decoded, self._pixel_shape)
                    yield Frame(index, float(self.time_s[index]), path, size, partial(shown, decoded))
                last = max(last, index)

    def _sparing(
        self, stream: av.VideoStream, demuxed: Iterator[av.Packet], start: int, wanted: Container[int]
    ) -> Iterator[av.Packet]:
        """Lets the decoder pass over each frame that is not wanted, if no other refers to it."""
        for packet in demuxed:
            index = None if packet.pts is None else int(np.searchsorted(self._stamps, packet.pts))
            is_needless = index is not None and (index < start or index not in wanted)
            stream.codec_context.skip_frame = "NONREF" if is_needless else "DEFAULT"
            yield packet


def _sound_frames(stream: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    """After damage, the frames up to the next key frame are smears of an old picture."""
    damaged = False
    for packet in stream:
        try:
            frames = [frame for frame in packet.decode() if isinstance(frame, av.VideoFrame)]
        except av.InvalidDataError:
            frames, damaged = [], True
        for frame in frames:
            if not (damaged := frame.is_corrupt or (damaged and not frame.key_frame)):
                yield frame
