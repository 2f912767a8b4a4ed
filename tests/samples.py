"""Small files and scenes for the tests."""

import csv
from datetime import UTC, datetime, timedelta
from itertools import islice

import av
import numpy as np

from wayside.core.camera import Camera
from wayside.core.keyframes import Scene
from wayside.lab.simulation.day import LOOKING_NORTH

NOON = datetime(2025, 5, 5, 12, tzinfo=UTC)
CAMERA = Camera.from_field_of_view(1152, 648, 80)


def write_video(path, pictures, *, rate=10, created=None, rotation=0, index_first=False, tags=None):
    with av.open(
        str(path),
        "w",
        options={"movflags": "faststart"} if index_first else {"movflags": "use_metadata_tags"} if tags else {},
    ) as container:
        container.metadata.update(tags or {})
        if created:
            container.metadata["creation_time"] = f"{created:%Y-%m-%dT%H:%M:%SZ}"
        stream = container.add_stream("h264", rate, {"crf": "16", "g": "12", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path


def resave(source, folder, *, upside_down=False, hevc=False, uneven=False, chapters=1, size=None):
    """Into `folder`, under GoPro's names. `uneven` drops every third frame of the middle third."""
    folder.mkdir()
    with av.open(str(source)) as original:
        video, frames = original.streams.video[0], enumerate(original.decode(video=0))
        for chapter in range(chapters):
            with av.open(str(folder / f"GH{chapter + 1:02}0001.MP4"), "w") as container:
                options = {"crf": "16", "preset": "ultrafast"} | ({"x265-params": "log-level=none"} if hevc else {})
                stream = container.add_stream("libx265" if hevc else "h264", video.average_rate, options)
                width, height = size or (video.codec_context.width, video.codec_context.height)
                stream.codec_context.width, stream.codec_context.height = width, height
                stream.codec_context.pix_fmt = "yuv420p10le" if hevc else "yuv420p"
                stream.set_display_rotation(180 * upside_down)
                first, stop = (video.frames * part // chapters for part in (chapter, chapter + 1))
                for number, frame in islice(frames, stop - first):
                    if not (
                        uneven and 3 * number // video.frames == 1 and number % 3 == 0 and first < number < stop - 1
                    ):
                        picture = np.rot90(frame.reformat(width, height, "bgr24").to_ndarray(), 2 * upside_down).copy()
                        saved = av.VideoFrame.from_ndarray(picture, "bgr24")
                        saved.pts, saved.time_base = number - first, 1 / video.average_rate
                        container.mux(stream.encode(saved))
                container.mux(stream.encode())
    return folder


def read_video(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def greys(count):
    """Picture n has the brightness 4 n."""
    return [np.full((48, 64, 3), 4 * number, np.uint8) for number in range(count)]


def gpx_text(seconds, *, start=NOON, lats=None, lon=8):
    """Going north at about 11 m/s."""
    lats = lats or [round(50 + second * 1e-4, 4) for second in seconds]
    times = [(start + timedelta(seconds=second)).isoformat() for second in seconds]
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>' for time, lat in zip(times, lats, strict=True)
    )
    return f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'


def nmea_text(seconds, *, start=NOON, lats=None, lon=8, status="A", kinds=("GGA", "RMC"), camera_ms=None):
    """The same drive. With `camera_ms`, as a BlackVue writes it."""
    lines = []
    for second, lat in zip(seconds, lats or [50 + second * 1e-4 for second in seconds], strict=True):
        time = start + timedelta(seconds=second)
        place = ",".join(
            f"{int(abs(angle)):0{digits}}{abs(angle) % 1 * 60:08.5f},{sides[angle < 0]}"
            for angle, digits, sides in ((lat, 2, "NS"), (lon, 3, "EW"))
        )
        rests = {"GGA": f"{place},{int(status == 'A')},05,1.6,,,,,,", "RMC": f"{status},{place},,,{time:%d%m%y},,"}
        for sentence in (f"GN{kind},{time:%H%M%S}.00,{rests[kind]}" for kind in kinds):
            prefix = f"[{camera_ms + 1000 * second}]" if camera_ms else ""
            lines.append(f"{prefix}${sentence}*{np.bitwise_xor.reduce(list(sentence.encode())):02X}\r\n")
    return "".join(lines)


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def straight_scene(count=20, landmarks=()):
    """Views 3 m apart, going north 1.5 m above the ground."""
    centres = np.c_[np.zeros(count), 3.0 * np.arange(count), np.full(count, 1.5)]
    points = np.reshape(landmarks, (-1, 3))
    seen_in = np.tile([0, count - 1], (len(points), 1))
    return Scene(CAMERA, np.tile(LOOKING_NORTH, (count, 1, 1)), centres, points, seen_in, 1.5)


def tables(survey):
    return [read_table(survey / name) for name in ("assets.csv", "observations.csv")]
