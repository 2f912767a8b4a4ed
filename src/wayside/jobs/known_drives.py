"""Opening an audit's drives, each with the options that the survey has stored for its footage."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wayside.core.errors import FootageError, InputError
from wayside.core.progress import Progress
from wayside.core.settings import Settings
from wayside.inputs.chapters import Chapters
from wayside.inputs.fingerprints import Fingerprint, fingerprint
from wayside.inputs.footage import Drive
from wayside.inputs.opening import attribute_error, list_recordings
from wayside.inputs.placing import placed
from wayside.inputs.video import Video
from wayside.inventory.drive_options import decode_options
from wayside.inventory.drives import Drives, StoredDrive
from wayside.models.weight_files import hash_weights

OPENING_OPTIONS = ("laser", "calibration", "topics")  # These take effect before the footage can be identified.
MAX_START_DIFFERENCE_S = 1


@dataclass(frozen=True)
class OpenedDrive:
    drive: Drive
    content: Fingerprint
    settings: Settings
    has_given_options: bool  # If not, a known drive is read again only for new input.
    is_readable: bool = True  # False for a known drive whose stored options can no longer be applied.


def open_audit_drives(
    paths: Sequence[Path],
    settings: Settings,
    given_options: Collection[str],
    known: Drives | None,
    progress: Progress,
    excluded: Collection[Path] = (),
) -> tuple[list[OpenedDrive], list[InputError]]:
    """Return the drives at `paths`, and the errors of those that cannot be used.

    A drive that is `known` gets its stored options, apart from those of `settings` that `given_options` names.
    Recordings whose first file is in `excluded` are skipped.
    """
    overrides = {name: getattr(settings, name) for name in given_options}

    def get_settings(stored: StoredDrive | None) -> Settings:
        return replace(decode_options(stored.options, settings), **overrides) if stored and stored.options else settings

    recordings, errors = list_recordings(paths, settings, progress)
    candidates = [(drive, given_path, settings) for drive, given_path in recordings]
    # A ROS bag may open only with the topics or the calibration that it was first given.
    if known and errors:
        for fallback in {each for each in map(get_settings, known.by_rank) if _differs_on_opening(each, settings)}:
            for error in list(errors):
                for drive in _reopen_known(Path(error.source), fallback, known):
                    candidates.append((drive, drive.path, fallback))
                    errors.remove(error)
    opened = []
    for drive, given_path, opening_settings in (
        each for each in candidates if each[0].footage.files[0] not in excluded
    ):
        try:
            content = fingerprint(drive)
        except FootageError as error:
            errors.append(error)
            continue
        sharing = known.sharing(content.clips) if known else {}
        stored = known.by_id[next(iter(sharing))] if known and sharing else None
        is_known, drive_settings = any(content.clips <= clips for clips in sharing.values()), get_settings(stored)
        result = OpenedDrive(drive, content, drive_settings, _has_given_options(given_options, settings, stored))
        try:
            result = replace(result, drive=_apply_settings(drive, given_path, drive_settings, opening_settings))
            if stored and stored.options:
                hash_weights(drive_settings.weights)  # Raises if the file is gone.
            elif stored:
                _require_same_start(result.drive, stored, given_options)
        except InputError as error:
            if result.has_given_options or not is_known:
                errors.append(attribute_error(error, drive, len(candidates)))
                continue
            result = replace(result, is_readable=False)
        opened.append(result)
    return opened, errors


def _has_given_options(given_options: Collection[str], settings: Settings, stored: StoredDrive | None) -> bool:
    """Naming the shipped weights counts as an option only for a drive that was read with other weights."""
    stored_weights = decode_options(stored.options, settings).weights if stored and stored.options else settings.weights
    is_redundant = not settings.weights and not stored_weights
    return any(name != "weights" or not is_redundant for name in given_options)


def _differs_on_opening(first: Settings, second: Settings) -> bool:
    return any(getattr(first, name) != getattr(second, name) for name in OPENING_OPTIONS)


def _reopen_known(path: Path, settings: Settings, known: Drives) -> list[Drive]:
    """Return the recording at `path`, if it opens with `settings` and is `known`."""
    recordings, _ = list_recordings([path], replace(settings, gps=()))
    return [drive for drive, _ in recordings if len(recordings) == 1 and known.sharing(fingerprint(drive).clips)]


def _apply_settings(drive: Drive, given_path: Path, settings: Settings, opening_settings: Settings) -> Drive:
    """Return `drive`, which was opened with `opening_settings`, as `settings` read it, and with its GPS."""
    if _differs_on_opening(settings, opening_settings) and not isinstance(drive.footage, Video | Chapters):
        recordings, errors = list_recordings([drive.path], replace(settings, gps=()))
        if errors:
            raise errors[0]
        matches = (each for each, _ in recordings if each.footage.files == drive.footage.files)
        drive = replace(next(matches, drive), named_after=drive.named_after)
    return placed(drive, given_path, settings)


def _require_same_start(drive: Drive, stored: StoredDrive, given_options: Collection[str]) -> None:
    """Refuse to lose the log or the clock offset of a drive from before format 6, which stored no options."""
    if {"gps", "clock_offset_s"}.isdisjoint(given_options) and stored.has_gps and stored.recorded and drive.recorded:
        difference_s = (stored.recorded - drive.recorded).total_seconds()
        if abs(difference_s) > MAX_START_DIFFERENCE_S:
            cause = f"is in the survey as {stored.name}, with a start that differs by {difference_s:+.0f} s"
            raise InputError(drive.path, cause, "To read it again, also give its --clock-offset or --gps.")
