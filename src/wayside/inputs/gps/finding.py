"""Finding the logs that lie with a recording."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from wayside.core.errors import InputError, NotALogError
from wayside.core.geodesy import step_lengths
from wayside.inputs.gps import ddpai, mai70
from wayside.inputs.gps.logs import SUFFIXES, Log, parse_log, read_log
from wayside.inputs.gps.pairing import SWITCHED_OFF_S
from wayside.inputs.gps.sifting import TOP_SPEED_M_S

BLACKVUE_CLIP = re.compile(r"(\d{8}_\d{6}_[A-Z])[A-Z]{1,2}")  # Its views share one log, without their letters.
MAX_RECEIVER_DISTANCE_M = 50  # Between two receivers in one vehicle.


def log_named_like(path: Path) -> Log | None:
    """The log of the same name beside a video or a folder, or in the GPS directory of a DDPAI card."""
    path = path.resolve() if path.name in ("", "..") else path
    stem = path.name if path.is_dir() else path.stem
    stems = [stem, *([clip[1]] if (clip := BLACKVUE_CLIP.fullmatch(stem)) else [])]
    names = (
        path.parent / f"{stem}{case}" for stem in stems for suffix in SUFFIXES for case in (suffix, suffix.upper())
    )
    for name in filter(Path.is_file, names):
        with suppress(NotALogError):
            return read_log(name)
    for name, text in ddpai.find_logs(path):
        return read_log(name) if text is None else parse_log([text], name)
    return None


def log_of_card(clip: Path) -> Log | None:
    """The one that names this clip, at the root of its card."""
    for path in (each for folder in clip.absolute().parents[:3] for each in sorted(folder.glob(mai70.NAMES))):
        with suppress(InputError):
            if clip.stem.upper() in ((log := read_log(path)).by_clip or ()):
                return log
    return None


def dated_logs_in(folder: Path) -> list[Log]:
    found = []
    suffixes = set(SUFFIXES) - {".srt"}
    for path in sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() in suffixes):
        try:
            found.append(read_log(path))
        except InputError:
            continue  # Nothing says that it is meant for this recording.
    return [log for log in found if log.is_dated and not log.from_first_frame and not log.by_clip]  # Not other clips'.


def group_consecutive_logs(logs: Iterable[Log]) -> list[list[Log]]:
    """Group dated `logs` into the parts of one track, in the order of time. A logger starts a new file at any time."""
    groups: list[list[Log]] = []
    for log in sorted(logs, key=lambda log: log.readings[0].utc[0]):
        if group := next((group for group in groups if _is_continuation(log, group[-1])), None):
            group.append(log)
        else:
            groups.append([log])
    return groups


def _is_continuation(log: Log, previous: Log) -> bool:
    """Return whether `log` ends after `previous`, and starts at a time and position that continue it."""
    track, earlier = log.readings[0], previous.readings[0]
    nearest = np.abs(earlier.utc - track.utc[0]).argmin()
    interval_s = abs(earlier.utc[nearest] - track.utc[0])
    (distance_m,) = step_lengths(np.array([earlier.lat_lon[nearest], track.lat_lon[0]]))
    is_reachable = distance_m <= MAX_RECEIVER_DISTANCE_M + TOP_SPEED_M_S * interval_s
    return bool(track.utc[-1] > earlier.utc[-1] and interval_s < SWITCHED_OFF_S and is_reachable)
