"""From the paths that a user gives to drives."""

import glob
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from natsort import natsorted

from wayside.core.errors import InputError
from wayside.core.extras import MissingExtraError, require_extras
from wayside.core.progress import Progress, counted, silent
from wayside.core.settings import DEFAULTS, Settings
from wayside.core.windows import extend_path
from wayside.inputs import card, chapters, kitti, lidar, photos, video
from wayside.inputs.clips import read_video
from wayside.inputs.footage import Drive
from wayside.inputs.gps import logs
from wayside.inputs.gps.track import Track
from wayside.inputs.placing import placed

WHAT_A_DRIVE_IS = "Give a video, a folder of clips or photos, a KITTI raw or odometry folder, or a ROS bag."
BAG_SUFFIXES = {".bag", ".mcap", ".db3"}


def open_drives(
    paths: Sequence[Path], settings: Settings = DEFAULTS, progress: Progress = silent
) -> tuple[list[Drive], list[InputError]]:
    """Every recording among the paths, with its GPS, in the order given; and what could not be used."""
    recordings, errors = list_recordings(paths, settings, progress)
    drives = []
    for drive, given in recordings:
        try:
            drives.append(placed(drive, given, settings))
        except InputError as error:
            errors.append(attribute_error(error, drive, len(recordings)))
    return drives, errors


def list_recordings(
    paths: Sequence[Path], settings: Settings, progress: Progress = silent
) -> tuple[list[tuple[Drive, Path]], list[InputError]]:
    """Like `open_drives`, but before any log is paired. Each recording comes with the path under which it was found."""
    named = [logs.read_log(path) for path in settings.gps]  # A fault of one of these is no drive's.
    found, errors = _recordings(paths, settings, progress)
    errors += [_spherical(drive) for drive, _ in found if drive.is_spherical]
    found = [(day, given) for drive, given in found if not drive.is_spherical for day in photos.by_day(drive)]
    if len(found) * len(named) > 1 and (undated := [log for log in named if not log.is_dated]):
        raise InputError(undated[0].path, "has no dates, so can serve only one recording", "Name it like that video.")
    return found, errors


def attribute_error(error: InputError, drive: Drive, drive_count: int) -> InputError:
    """Return `error` so that it names `drive`, if that is one of several."""
    if drive_count == 1 or error.source == drive.path:
        return error
    return InputError(drive.path, f"{error.source} {error.cause}", error.remedy)


def open_drive(path: Path, settings: Settings = DEFAULTS) -> Drive:
    return placed(open_footage(path, settings), extend_path(path), settings)


def open_footage(path: Path, settings: Settings = DEFAULTS) -> Drive:
    """The one recording at a path, without looking for a log."""
    if (drive := _only_recording(path, settings)).is_spherical:
        raise _spherical(drive)
    return drive


def _spherical(drive: Drive) -> InputError:
    remedy = "In the camera's app, export a flat view forwards, about 100 degrees wide, that turns with the car."
    return InputError(drive.path, "is 360-degree footage", remedy)


def _only_recording(path: Path, settings: Settings) -> Drive:
    found, errors = _recordings([path], settings, silent)
    if not found:
        raise errors[0]
    for error in errors:
        logging.getLogger("wayside").warning("Left out %s", error)
    if len(found) > 1:
        names = ", ".join(drive.path.name for drive, _ in found[:4])
        raise InputError(path, f"holds {len(found)} recordings ({names})", "Give one, or a folder of its chapters.")
    return found[0][0]


def open_track(path: Path, settings: Settings = DEFAULTS) -> tuple[Track, tuple[str, ...]]:
    """The trusted fixes of a drive or of a bare log, and the notes on reading them."""
    path = extend_path(path)
    if path.suffix.lower() in (*logs.SUFFIXES, *logs.OTHER_FORMS) and path.is_file():
        log = logs.read_log(path)
        return log.readings[0], log.notes
    drive = placed(_only_recording(path, replace(settings, laser=False)), path, settings)
    if drive.track is None:
        cause = " ".join(("has no usable GPS.", *drive.notes))
        raise InputError(path, cause, f"Put a log named {drive.name}.gpx beside it, or name one with --gps.")
    return drive.track, drive.notes


def _recordings(
    paths: Sequence[Path], settings: Settings, progress: Progress
) -> tuple[list[tuple[Drive, Path]], list[InputError]]:
    """Each recording comes with the path under which it was found."""
    sources: dict[Path, tuple[Path, Path]] = {}
    expanded = list(_expanded(paths))
    for given in [path for path in expanded if path.suffix.lower() not in card.COMPANIONS] or expanded:
        for source in _sources(given):
            sources.setdefault(source.resolve(), (source, given))
    origins, opened, errors = dict(sources.values()), [], []
    for source in counted(origins, "Opening drives", progress):
        try:
            opened.append(_open(source, settings))
        except MissingExtraError:
            raise
        except InputError as error:
            errors.append(error)
    clips = [drive for drive in opened if isinstance(drive.footage, video.Video)]
    videos = [_noting_photos(drive, origins[drive.path]) for drive in map(chapters.join, chapters.recordings(clips))]
    drives = [*videos, *(drive for drive in opened if drive not in clips)]
    order, found = list(origins), []
    for drive in sorted(drives, key=lambda drive: order.index(drive.path)):
        given = origins[drive.path]
        alone = given.is_dir() and sum(origins[each.path] == given for each in drives) == 1
        found.append((replace(drive, named_after=given) if alone else drive, given))
    return found, errors


def _noting_photos(drive: Drive, given: Path) -> Drive:
    """A thumbnail for each clip is usual. Many more photos than that may be what the user meant."""
    if given.is_dir():
        stills, clips = (len(photos.files_in(drive.path.parent, kind.SUFFIXES)) for kind in (photos, video))
        if stills > 3 * clips:
            note = f"The {stills} photos beside it are passed over. To use them, give them a folder of their own."
            return replace(drive, notes=(*drive.notes, note))
    return drive


def _expanded(paths: Iterable[Path]) -> Iterator[Path]:
    """The shells of Windows leave `*.MP4` as it is."""
    for path in paths:
        matches = [] if path.exists() else glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207
        yield from [extend_path(match) for match in natsorted(matches)] or [extend_path(path)]


def _sources(path: Path) -> list[Path]:
    """A folder of photos is a drive, unless videos lie among them or it is a card."""
    if not path.is_dir() or _is_recorded_data(path):
        return [path]
    is_card = (path / "DCIM").is_dir() or photos.files_in(path, video.SUFFIXES) or not _is_drive(path)
    return (is_card and card.contents(path, _is_drive)) or [path]


def _is_bag(path: Path) -> bool:
    return (path.suffix.lower() in BAG_SUFFIXES and path.is_file()) or (path / "metadata.yaml").is_file()


def _is_recorded_data(folder: Path) -> bool:
    return _is_bag(folder) or kitti.is_raw(folder) or kitti.is_odometry(folder)


def _is_drive(folder: Path) -> bool:
    return _is_recorded_data(folder) or lidar.picture_folder(folder) is not None


def _open(path: Path, settings: Settings) -> Drive:
    if not path.exists():
        raise InputError(path, "does not exist", "Check the name and the folder.")
    if _is_bag(path):
        require_extras("A ROS bag", "laser")
        from wayside.inputs.ros.bag import read_bag

        return read_bag(path, settings)
    if path.is_file():
        if path.suffix.lower() in logs.SUFFIXES:
            raise InputError(path, "is a GPS log, not a drive", "Give the video, and name the log with --gps.")
        if path.suffix.lower() in photos.SUFFIXES:
            raise InputError(path, "is a single photo, not a drive", "Give the folder that holds the photos.")
        return read_video(path)
    if kitti.is_raw(path):
        return kitti.read_raw(path, settings)
    if kitti.is_odometry(path):
        return kitti.read_odometry(path, settings)
    if pictures := lidar.picture_folder(path):
        return lidar.read_folder(path, pictures, settings)
    raise InputError(path, "holds no photos or videos", WHAT_A_DRIVE_IS)
