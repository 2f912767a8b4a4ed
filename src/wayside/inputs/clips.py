"""A video file as a drive: with the GPS, the time and the pace that it holds."""

from datetime import datetime
from pathlib import Path

import av
import numpy as np

from wayside.core.errors import InputError
from wayside.inputs.clocks import start_of
from wayside.inputs.footage import Drive
from wayside.inputs.gps.carriers import Source
from wayside.inputs.gps.embedded import EmbeddedGps, read_embedded_gps
from wayside.inputs.gps.track import ROLLED_OVER
from wayside.inputs.gravity import read_gravity
from wayside.inputs.video import SPHERICAL_SUFFIXES, Video

NARROWEST_SPHERE_PX = 2880  # An editor may have dropped the tag that says so.


def read_video(path: Path) -> Drive:
    try:
        if path.stat().st_size == 0:
            raise InputError(path, "is empty", "Copy it from the camera again.")
        pace = _pace(video := Video(path))
        clock, doubt = start_of(video.tags, path.stem, pace * video.duration_s)
        gps = _read_gps(video, clock)
    except (av.FFmpegError, OSError) as error:
        raise InputError(
            path,
            f"cannot be read as a video ({error.strerror})",
            "If it is one, it may have been cut short: copy it from the camera again, or let the camera repair it.",
        ) from error
    gravity = read_gravity(video.index.telemetry)
    video.index.forget_telemetry()
    track = gps.track and gps.track.rolled_over(clock)
    cut_short = video.time_s[-1] + np.diff(video.time_s).max(initial=0) < video.declared_s - 1
    is_timed = bool(track and track.started)
    notes = (
        gps.note,
        track is not gps.track and ROLLED_OVER,
        not is_timed and doubt,
        video.size[0] == 2 * video.size[1] >= NARROWEST_SPHERE_PX
        and "It has the shape of 360-degree video, in which no asset can be found.",
        not track
        and clock
        and video.index.is_trimmed
        and "It has been trimmed, so it may start later than its time says.",
        cut_short and f"The file is cut short: {video.time_s[-1]:.0f} s of {video.declared_s:.0f} s can be read.",
    )
    said = tuple(note for note in notes if isinstance(note, str))
    return Drive(
        path, video, (track and track.started) or clock, track, notes=said,
        cut_short=bool(cut_short), by_camera=clock, pace=pace, gravity=gravity,
        is_spherical=video.is_spherical or path.suffix.lower() in SPHERICAL_SUFFIXES, is_gps_misread=gps.is_misread,
    )  # fmt: skip


def _read_gps(video: Video, clock: datetime | None) -> EmbeddedGps:
    index = video.index
    samples = index.telemetry, index.cues, index.dji_samples, index.sei_messages
    with video.files[0].open("rb") as file:
        return read_embedded_gps(Source(file, video.duration_s, clock, index.time_at, *samples))


def _pace(video: Video) -> float:
    """Android states the rate at which a time-lapse or a slow motion was taken. It states it for any other clip too."""
    try:
        pace = len(video.time_s) / video.duration_s / float(video.tags["com.android.capture.fps"])
    except KeyError, ValueError, ZeroDivisionError:
        return 1
    return pace if 1.5 < pace < 1e4 or 0.01 < pace < 0.3 else 1
