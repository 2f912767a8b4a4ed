"""Giving a drive the GPS of a log."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.geodesy import in_space
from wayside.core.settings import Settings
from wayside.inputs.chapters import Chapters, through_clips
from wayside.inputs.clocks import ZONE_STEP_S, time_in_name
from wayside.inputs.footage import Drive
from wayside.inputs.gps import ddpai
from wayside.inputs.gps.finding import dated_logs_in, group_consecutive_logs, log_named_like, log_of_card
from wayside.inputs.gps.logs import Log, NoFixError, merged, read_log
from wayside.inputs.gps.movement import Movement
from wayside.inputs.gps.pairing import SLACK_S, Misfits, pair
from wayside.inputs.gps.track import Track
from wayside.inputs.photos import Photos
from wayside.inputs.time_lapse import in_a_time_lapse, real_time

OF_CAMERAS = (".gps", ".srt")
MAX_DISAGREEMENT_M = 1000  # A log whose clock is seconds off stays within this, and a wrong decoding does not.


def placed(drive: Drive, given: Path, settings: Settings) -> Drive:
    """By the logs that the user named; else by its own GPS; else by a log of its name; else by one that lies with it.

    `given` is the file or folder in which the drive was found.
    """
    misfits = _misfits_of(drive)
    if settings.gps:
        return _paired(drive, _of_the_user([read_log(path) for path in settings.gps], drive), settings, misfits)[0]
    if not (track := drive.track):
        return _place_by_adjacent_logs(drive, given, settings, misfits)
    if not track.is_confirmed and (by_log := _find_contradicting_log(drive, track, given, settings, misfits)):
        return by_log
    dropped = [f"Unusable fixes of its own GPS left out: {track.dropped}."] * bool(track.dropped)
    return replace(drive, notes=(*drive.notes, *dropped))


def _find_contradicting_log(
    drive: Drive, track: Track, given: Path, settings: Settings, misfits: Misfits
) -> Drive | None:
    """Return `drive` with the GPS of an adjacent log, if that puts it far from its own unconfirmed `track`."""
    with suppress(InputError):
        if logged := (by_log := _place_by_adjacent_logs(drive, given, settings, misfits)).track:
            distance_m = np.linalg.norm(in_space(logged.lat_lon) - in_space(track.lat_lon[:1]), axis=1).min()
            if distance_m > MAX_DISAGREEMENT_M:
                note = f"Its own GPS is {distance_m / 1000:,.0f} km from its log, and is not used."
                return replace(by_log, notes=(*by_log.notes, note))
    return None


def _place_by_adjacent_logs(drive: Drive, given: Path, settings: Settings, misfits: Misfits) -> Drive:
    if of_card := log_of_card(drive.footage.files[0]):
        return _paired(drive, of_card, settings, misfits)[0]
    if by_name := _by_own_logs(drive, settings, misfits):
        return by_name
    if drive.path != given and (of_folder := log_named_like(given)):
        return _paired(drive, _extend_log(of_folder, drive), settings, misfits)[0]
    folders = dict.fromkeys([drive.path if drive.path.is_dir() else drive.path.parent, *[given] * given.is_dir()])
    logs = [log for folder in folders for log in dated_logs_in(folder)] if drive.recorded else []
    return _by_any(drive, logs, settings, misfits)


def _of_the_user(logs: list[Log], drive: Drive) -> Log:
    """A dashcam's log of one clip counts from that clip's first frame, and says nothing of any other."""
    log, first = merged(logs), drive.footage.files[0]
    if log.from_first_frame and len({*filter(None, map(time_in_name, (log.path.stem, first.stem)))}) > 1:
        raise InputError(
            log.path, f"is the log of another clip than {first.name}", "Leave out --gps: each clip finds its own."
        )
    return log


def _by_own_logs(drive: Drive, settings: Settings, misfits: Misfits) -> Drive | None:
    """Those that are named like its folder or its clips. A dashcam writes one for a clip without a lock too."""
    paths, logs, unlocked = [drive.path] if drive.path.is_dir() else drive.footage.files, list[Log | None](), []
    for path in paths:
        try:
            logs.append(log_named_like(path))
        except NoFixError as error:
            source = Path(error.source)
            if len(paths) == 1 and source.suffix.lower() not in OF_CAMERAS and not ddpai.NAME.fullmatch(source.stem):
                raise
            logs.append(None)
            unlocked.append(f"{source.name} {error.cause}.")
    drive, found = replace(drive, notes=(*drive.notes, *unlocked)), list(filter(None, logs))
    if not found:
        return drive if unlocked else None
    if len(paths) > 1 and all(log.from_first_frame for log in found):
        notes = (*drive.notes, *(note for log in found for note in log.notes))
        return _by_clips(replace(drive, notes=notes), [log.readings[0] if log else None for log in logs])
    log = _extend_log(merged(found), drive)
    return _paired(replace(drive, clock_holds_s=drive.clock_holds_s or np.inf), log, settings, misfits)[0]


def _extend_log(log: Log, drive: Drive) -> Log:
    """Return `log` with the adjacent logs that continue it, if it starts or ends during the recording of `drive`."""
    if log.from_first_frame or log.by_clip or not log.is_dated or not drive.recorded:
        return log
    track, duration_s = log.readings[0], float(drive.footage.time_s[-1])
    # The camera's clock may be in any time zone.
    boundaries_s = (track.utc[[0, -1]] - drive.recorded.timestamp()) % ZONE_STEP_S
    has_boundary = ((boundaries_s > SLACK_S) & (boundaries_s < duration_s - SLACK_S)).any()
    if abs(surplus_s := track.time_s[-1] - duration_s) <= SLACK_S or (surplus_s > 0 and not has_boundary):
        return log
    others = [other for other in dated_logs_in(log.path.parent) if other.path != log.path]
    group = next(group for group in group_consecutive_logs([log, *others]) if any(part is log for part in group))
    return merged([log, *(part for part in group if part is not log)])


def _by_clips(drive: Drive, tracks: list[Track | None]) -> Drive:
    track = through_clips(tracks, drive.footage.starts_s if isinstance(drive.footage, Chapters) else [0])
    return replace(drive, track=track, recorded=(track and track.started) or drive.recorded)


def _misfits_of(drive: Drive) -> Misfits:
    """The video is decoded only if a pairing asks, and once however many logs are tried."""
    movement = cache(lambda: Movement.of(drive.footage))

    def misfits(track: Track, starts: Array) -> Array:
        cannot_tell = isinstance(drive.footage, Photos) or real_time(drive)
        return np.zeros(len(starts)) if cannot_tell else movement().misfits(track, starts)

    return misfits


def _by_any(drive: Drive, logs: list[Log], settings: Settings, misfits: Misfits) -> Drive:
    """Nothing says that these logs belong to it, so none is taken on a guess. The track that covers most is used."""
    results, notes = [], []
    for group in group_consecutive_logs(logs):
        log = merged(group)
        try:
            result, by_time = _paired(drive, log, settings, misfits)
        except InputError:
            notes.append(f"{log.path.name} lies with it but does not fit its time, and is not used.")
            continue
        if by_time:
            names = ", ".join(part.path.name for part in group if _overlaps(part, result.track)) or log.path.name
            results.append(replace(result, notes=(*result.notes, f"Its GPS is from {names}.")))
        else:
            notes.insert(0, f"{log.path.name} fits it only if the camera's clock is wrong. To use it, give --gps.")
    without = replace(drive, notes=(*drive.notes, *notes[:1]))
    return max(results, key=lambda each: np.ptp(each.track.time_s) if each.track else 0, default=without)


def _overlaps(log: Log, track: Track | None) -> bool:
    return track is not None and any(np.isin(reading.utc, track.utc).any() for reading in log.readings)


def _paired(drive: Drive, log: Log, settings: Settings, misfits: Misfits) -> tuple[Drive, bool]:
    """And whether the clock or the movement bears the pairing out."""
    footage = drive.footage
    if log.by_clip is not None:
        if not any(path.stem.upper() in log.by_clip for path in footage.files):
            raise InputError(
                log.path,
                f"has no rows for {drive.path.name}",
                "Give the log of its own card, and keep the clips' names.",
            )
        return _by_clips(drive, [log.by_clip.get(path.stem.upper()) for path in footage.files]), True
    holds_s = drive.clock_holds_s or (0 if settings.clock_offset_s is None else np.inf)
    if not holds_s:
        remedy = "Give the whole recording, or the seconds before this chapter with --clock-offset."
        raise InputError(log.path, f"cannot be paired with {drive.path.name}, whose first chapter is missing", remedy)
    duration_s = float(min(footage.time_s[-1], holds_s))
    if (lapse := real_time(drive)) and not log.from_first_frame:
        pairing = in_a_time_lapse(log, drive, lapse, duration_s, settings.clock_offset_s, misfits)
    else:
        pairing = pair(log, drive.recorded, duration_s, settings.clock_offset_s, misfits)
    notes = (
        *drive.notes,
        *log.notes,
        pairing.note,
        holds_s < footage.time_s[-1] and "The log cannot be timed past the missing chapter, so the rest has no GPS.",
    )
    drive = replace(drive, track=pairing.track, recorded=pairing.track.started or drive.recorded)
    return replace(drive, notes=tuple(note for note in notes if note)), pairing.by_time
