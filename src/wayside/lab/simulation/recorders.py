"""The files of a simulated drive: a video with a GPX log, or a KITTI raw folder with scans."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import av
import cv2
import numpy as np
from gpxpy.gpx import GPX, GPXTrack, GPXTrackPoint, GPXTrackSegment

from wayside.core.arrays import Array, interpolate_rows
from wayside.core.errors import InputError
from wayside.core.files import replacing, write_bytes
from wayside.core.labels import SEMANTIC_KITTI_IDS, Label
from wayside.lab.simulation.day import Day
from wayside.lab.simulation.render import Shot
from wayside.lab.simulation.road import Road
from wayside.lab.simulation.scanner import LASER_TO_CAMERA, sweep

MARK = "wayside simulation"
Record = Callable[[int, Shot], None]


class Dashcam:
    frames_per_s = 15

    def __init__(self, folder: Path, day: Day) -> None:
        self.path, self.day = folder / f"{day.name}.mp4", day
        if self.path.exists() and not self._is_simulated():
            raise _in_the_way(self.path)

    def _is_simulated(self) -> bool:
        try:
            with av.open(str(self.path)) as container:
                return container.metadata.get("comment") == MARK
        except av.FFmpegError:
            return False

    @contextmanager
    def recording(self, road: Road, fixes: Array) -> Iterator[Record]:
        """`fixes` are latitudes and longitudes, one a second."""
        with replacing(self.path) as draft, av.open(str(draft), "w") as container:
            container.metadata.update(creation_time=f"{self.day.start:%Y-%m-%dT%H:%M:%SZ}", comment=MARK)
            options = {"crf": "19", "preset": "superfast", "threads": "1"}
            stream = container.add_stream("h264", self.frames_per_s, options)
            stream.codec_context.width, stream.codec_context.height = self.day.camera.width, self.day.camera.height
            yield lambda _, shot: container.mux(stream.encode(av.VideoFrame.from_ndarray(shot.picture, "bgr24")))
            container.mux(stream.encode())
        points = [
            GPXTrackPoint(round(lat, 7), round(lon, 7), time=self.day.start + timedelta(seconds=second))
            for second, (lat, lon) in enumerate(fixes.tolist())
        ]
        log, track = GPX(), GPXTrack()
        track.segments.append(GPXTrackSegment(points))
        log.tracks.append(track)
        log.creator = MARK
        write_bytes(self.path.with_suffix(".gpx"), log.to_xml().encode())


class LaserCar:
    frames_per_s = 10

    def __init__(self, folder: Path, day: Day) -> None:
        self.path, self.truth, self.day = folder / day.name, folder / "truth" / day.name, day
        camera = day.camera
        projection = (camera.focal, 0, camera.cx, 0, 0, camera.focal, camera.cy, 0, 0, 0, 1, 0)
        self._files = {
            folder / "calib_cam_to_cam.txt": _entries(P_rect_02=np.array(projection), R_rect_00=np.eye(3)),
            folder / "calib_velo_to_cam.txt": _entries(R=LASER_TO_CAMERA[:, :3], T=LASER_TO_CAMERA[:, 3]),
            self.path / "simulated.txt": _entries(),
        }
        for path in self._files:
            if path.exists() and MARK.encode() not in path.read_bytes():
                raise _in_the_way(path)
        if self.path.exists() and not (self.path / "simulated.txt").exists():
            raise _in_the_way(self.path)

    @contextmanager
    def recording(self, road: Road, fixes: Array) -> Iterator[Record]:
        for part in ("image_02", "oxts", "velodyne_points"):  # An earlier, longer road would leave frames behind.
            shutil.rmtree(self.path / part, ignore_errors=True)
        for path, text in self._files.items():
            write_bytes(path, text)
        random, times = np.random.default_rng([road.seed, 6, self.day.start.toordinal()]), []
        ids = np.array([next(iter(SEMANTIC_KITTI_IDS.get(label, ())), 0) for label in Label], "<u4")

        def record(frame: int, shot: Shot) -> None:
            scan, labels = sweep(road, shot.panels, shot.rotation, shot.centre, random)
            lat, lon = interpolate_rows(frame / self.frames_per_s, np.arange(len(fixes)), fixes)
            write_bytes(self.path / f"image_02/data/{frame:010}.jpg", cv2.imencode(".jpg", shot.picture)[1].tobytes())
            write_bytes(self.path / f"velodyne_points/data/{frame:010}.bin", scan.tobytes())
            write_bytes(self.path / f"oxts/data/{frame:010}.txt", f"{lat:.8f} {lon:.8f}\n".encode())
            write_bytes(self.truth / f"{frame:010}.label", ids[labels].tobytes())
            times.append(f"{self.day.start + timedelta(seconds=frame / self.frames_per_s):%Y-%m-%d %H:%M:%S.%f}\n")

        yield record
        write_bytes(self.path / "image_02" / "timestamps.txt", "".join(times).encode())


def _entries(**matrices: Array) -> bytes:
    lines = (f"{name}: {' '.join(map(str, matrix.ravel().tolist()))}\n" for name, matrix in matrices.items())
    return "".join((f"made_by: {MARK}\n", *lines)).encode()


def _in_the_way(path: Path) -> InputError:
    return InputError(path, "exists and is not from a simulated drive", "Choose another folder.")
