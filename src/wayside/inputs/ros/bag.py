"""A bag as a drive. Pictures, scans and positions are paired by the times in their headers."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from wayside.core.arrays import Array, interpolate_rows
from wayside.core.calibration import Calibration
from wayside.core.errors import FootageError, InputError
from wayside.core.limits import require_scan_size
from wayside.core.settings import Settings
from wayside.inputs.calibrations import read_calibration
from wayside.inputs.footage import ALL, Drive, Frame
from wayside.inputs.gps.track import Fix, Track, trusted
from wayside.inputs.lidar import nearest_in_time, with_laser
from wayside.inputs.photos import resized
from wayside.inputs.ros import messages
from wayside.inputs.ros.topics import Topics, choose

FIRST_TRANSFORMS = 500  # A mount is sent at once and does not change.


def read_bag(path: Path, settings: Settings) -> Drive:
    with _opened(path) as reader:
        types = {name: topic.msgtype or "" for name, topic in reader.topics.items() if topic.msgcount}
        topics = choose(types, settings.topics, path, laser=settings.laser)
        footage = BagFootage(path, topics, reader)
        track = _track(reader, topics.gps, footage.started_ns) if topics.gps else None
        odometry = _odometry(reader, topics.odometry, footage) if topics.odometry else None
        calibration = _calibration(reader, topics, path, settings)
    recorded = datetime.fromtimestamp(footage.started_ns / 1e9, UTC)
    # A simulator's clock starts in 1970.
    drive = Drive(path, footage, recorded if recorded.year >= 1990 else None, track, odometry)
    if calibration and topics.scan:
        return with_laser(drive, calibration)
    return replace(drive, camera=calibration.for_size(footage.size).camera(footage.size) if calibration else None)


@contextmanager
def _opened(path: Path) -> Iterator[AnyReader]:
    try:
        # Older ROS 2 bags carry no definitions of their messages.
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            yield reader
    except InputError, MemoryError:
        raise
    except Exception as error:  # Each of the storages and compressions has its own errors.
        remedy = "If the recording was cut off, mend it with `rosbag reindex`, `ros2 bag reindex` or `mcap recover`."
        raise FootageError(path, f"cannot be read as a ROS bag ({error})", remedy) from error


def _read(reader: AnyReader, topic: str, start: int | None = None) -> Iterator[tuple[int, Any]]:
    """Each message, with the time at which it was logged."""
    for connection, logged, data in reader.messages(reader.topics[topic].connections, start):
        yield logged, reader.deserialize(data, connection.msgtype)


def _stamped(reader: AnyReader, topic: str) -> Iterator[tuple[int, Any]]:
    """Each message, with the time at which it was measured. Some drivers leave that at 0."""
    return ((messages.stamp_ns(message) or logged, message) for logged, message in _read(reader, topic))


class _Index:
    """Where in the bag each message of a topic lies, in the order of their headers' times."""

    def __init__(self, reader: AnyReader, topic: str) -> None:
        times = np.array(
            [(messages.stamp_ns(each) or logged, logged) for logged, each in _read(reader, topic)], np.int64
        )
        self.topic, self.logged = topic, times[:, 1]
        self.stamps, self.order = np.unique(times[:, 0], return_index=True)


class _Cursor:
    """Reads on through a topic, and starts afresh only to go back."""

    def __init__(self, reader: AnyReader, index: _Index) -> None:
        self._reader, self._index = reader, index
        self._at, self._message = len(index.logged), None
        self._onward: Iterator[tuple[int, Any]] = iter(())

    def message(self, number: int) -> Any:
        wanted, logged = int(self._index.order[number]), self._index.logged
        if wanted < self._at:
            self._onward = _read(self._reader, self._index.topic, int(logged[wanted]))
            self._at = int(np.searchsorted(logged, logged[wanted])) - 1
        while self._at < wanted:
            self._at, self._message = self._at + 1, next(self._onward)[1]
        return self._message


class BagFootage:
    def __init__(self, path: Path, topics: Topics, reader: AnyReader) -> None:
        self._path = path
        self.files = sorted(each for each in path.glob("[!.]*") if each.is_file()) if path.is_dir() else [path]
        self._images = _Index(reader, topics.image)
        self.started_ns = int(self._images.stamps[0])
        self.time_s: Array = (self._images.stamps - self.started_ns) / 1e9
        self._scans = _Index(reader, topics.scan) if topics.scan else None
        self._paired = nearest_in_time(self._images.stamps, self._scans.stamps) if self._scans else np.zeros(0)
        if self._scans and np.max(self._paired) < 0:
            cause = f"the header times of {topics.scan} never meet those of {topics.image}"
            raise InputError(path, cause, "Stamp both by one clock, or give --no-laser.")
        if (first := next(self.frames(), None)) is None:
            raise InputError(path, f"has no picture on {topics.image} that can be decoded", "Name another topic.")
        self.size = first.size

    def frames(self, start: int = 0, stop: int | None = None, wanted: Container[int] = ALL) -> Iterator[Frame]:
        with _opened(self._path) as reader:
            images, scans = _Cursor(reader, self._images), self._scans and _Cursor(reader, self._scans)
            for index in filter(wanted.__contains__, range(len(self.time_s))[start:stop]):
                if (rgb := messages.rgb(images.message(index), self._path)) is None:
                    continue
                cloud = scans.message(int(self._paired[index])) if scans and self._paired[index] >= 0 else None
                require_scan_size(self._path, cloud.width * cloud.height if cloud else 0)
                photo = Image.fromarray(rgb)
                frame = Frame(index, float(self.time_s[index]), self._path, photo.size, partial(resized, photo))
                yield replace(frame, scan=partial(messages.scan, cloud)) if cloud else frame


def _track(reader: AnyReader, topic: str, started_ns: int) -> Track | None:
    return trusted([
        Fix((stamp - started_ns) / 1e9, fix.latitude, fix.longitude, locked=fix.status.status >= 0)
        for stamp, fix in _stamped(reader, topic)
    ])  # fmt: skip


def _odometry(reader: AnyReader, topic: str, footage: BagFootage) -> Array | None:
    places = (((stamp - footage.started_ns) / 1e9, each.pose.pose.position) for stamp, each in _stamped(reader, topic))
    rows = np.array(sorted((time_s, place.x, place.y) for time_s, place in places))
    rows = rows[np.isfinite(rows).all(1)]
    if len(rows) < 2:
        return None
    covered = (footage.time_s > rows[0, 0] - 0.1) & (footage.time_s < rows[-1, 0] + 0.1)
    return np.where(covered[:, None], interpolate_rows(footage.time_s, rows[:, 0], rows[:, 1:]), np.nan)


def _calibration(reader: AnyReader, topics: Topics, path: Path, settings: Settings) -> Calibration | None:
    """Without scans it gives the lens alone, if the bag states one."""
    if settings.calibration:
        return read_calibration(settings.calibration)
    info = topics.camera_info and next(_read(reader, topics.camera_info))[1]
    source, remedy = f"{path} ({topics.camera_info})", "Give --calibration, or --no-laser."
    if not topics.scan:
        calibrated = info and (info.k if hasattr(info, "k") else info.K)[0]
        return messages.calibration(info, topics.image, np.eye(4), source) if calibrated else None
    if not info:
        raise InputError(path, "has scans but no CameraInfo", remedy)
    laser, image = (next(_read(reader, topic))[1].header.frame_id for topic in (topics.scan, topics.image))
    sent = (each for topic in topics.transforms for _, each in islice(_read(reader, topic), FIRST_TRANSFORMS))
    camera = info.header.frame_id or image
    mount = messages.laser_to_camera([registration for each in sent for registration in each.transforms], laser, camera)
    if mount is None:
        raise InputError(path, f"has no transform from the laser's frame '{laser}' to the camera's '{camera}'", remedy)
    return messages.calibration(info, topics.image, mount, f"{path} ({topics.camera_info} and its transforms)")
