"""Stage 1 for the drives of one audit: each is mapped once, however it is given."""

import hashlib
import logging
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from wayside.core.digest import Digest
from wayside.core.errors import FootageError, InputError
from wayside.core.progress import Progress
from wayside.core.settings import Settings
from wayside.inputs.chapters import Chapters
from wayside.inputs.fingerprints import Fingerprint, laser_fingerprint
from wayside.inputs.footage import Drive, printable
from wayside.inputs.time_lapse import SLOWEST_TIME_LAPSE
from wayside.inventory.drive_options import encode_options
from wayside.inventory.drives import Clock, Reading, by_date, list_directories
from wayside.inventory.store import Survey
from wayside.jobs.known_drives import OpenedDrive
from wayside.jobs.mapper import Mapper
from wayside.jobs.teaching import get_taught_weights
from wayside.mapping.digest import METHOD_VERSION, Order
from wayside.mapping.off_route import Corridor
from wayside.models.weight_files import hash_weights

SAME_SKIP_M = 10
log = logging.getLogger("wayside")


def map_drives(
    drives: Sequence[OpenedDrive], survey: Survey, settings: Settings, progress: Progress
) -> Generator[Reading | InputError]:
    """The readings that are new to the survey, by date, and the errors of the drives that could not be used.

    Later drives are read while the caller works on what it has been given.
    """
    opened = {each.drive: each for each in drives if each.is_readable}
    wanted = _wanted({drive: each.content for drive, each in opened.items()}, survey)
    mapper = Mapper(
        survey.digests, settings, progress, taught=get_taught_weights(survey, settings, progress) if wanted else None
    )
    given = by_date(list(wanted), [drive.recorded for drive in wanted])
    mappers = {drive: _configure_mapper(mapper, opened[drive].settings) for drive in given}
    wholes = {drive: mappers[drive].plan(drive, wanted[drive].whole) for drive in given}
    keys, held = {drive: _key(wanted[drive], plan) for drive, plan in wholes.items()}, survey.stretches.holds_frames
    lines = [] if settings.off_route or not given else [line.lat_lon for line in survey.agency.route()]
    plans, skipped_m, new, corridor = dict(wholes), dict.fromkeys(given, 0.0), set(), Corridor(lines) if lines else None
    for drive in given:
        before_m = [survey.drives.skipped_m(each) for each in survey.drives.sharing(wanted[drive].clips)]
        is_clipped = corridor and not opened[drive].settings.off_route
        plan = mappers[drive].plan(drive, wanted[drive].whole, corridor) if is_clipped else wholes[drive]
        off_m = _length_m(wholes[drive]) - _length_m(plan)
        # What has been read once is not dropped because the route has changed. What was skipped may be caught up on.
        if all(off_m <= each + SAME_SKIP_M for each in before_m):
            plans[drive], skipped_m[drive] = plan, off_m
        has_more = any(off_m < each - SAME_SKIP_M for each in before_m)
        if has_more or _is_new(opened[drive], keys[drive], survey):
            new.add(drive)
        elif opened[drive].has_given_options:  # They may give the same reading, as a log that has been moved does.
            with survey.changing():
                survey.drives.set_options(keys[drive], encode_options(opened[drive].settings))
    if (skipped_km := sum(skipped_m[drive] for drive in new) / 1000) >= 0.005:
        log.info("Skipping %.2f km that lie off the route. --off-route reads them too.", skipped_km)
    # Of a drive that is known, only what has been lost is mapped again, and not what has been freed. That comes first.
    given.sort(key=new.__contains__)
    orders = [order for drive in given for order in chain(*plans[drive]) if drive in new or held(order.key)]
    with mapper.mapping(orders) as wait_for:
        for drive in given:
            if error := wait_for(drive):
                yield error
            elif drive in new and not plans[drive]:
                yield FootageError(drive.path, "lies wholly off the route", "Extend the route, or add --off-route.")
            elif drive in new and not (passes := mapper.usable(plans[drive])):
                cause = "shows too little travel, or too little light, to locate anything"
                yield FootageError(drive.path, cause, "Give a drive of 20 m or more, filmed by day.")
            elif drive in new:
                notes, clips = _notes(drive, map(survey.digests.digest, chain(*passes))), wanted[drive].clips
                yield Reading(
                    drive.name,
                    keys[drive],
                    clips,
                    drive.recorded,
                    bool(drive.track),
                    passes,
                    notes,
                    _clock(drive),
                    list_directories(drive.footage.files),
                    skipped_m[drive],
                    encode_options(opened[drive].settings),
                )


def require_a_drive(usable: int, left_out: list[InputError]) -> None:
    if left_out and not usable:
        first, *others = left_out
        for error in others:
            first.add_note(str(error))
        raise first


def note_known_footage(drives: Sequence[OpenedDrive], survey: Survey) -> None:
    """Record where the footage of each known drive is now, so that its whole frames can be restored."""
    matches = [
        (drive_id, each.drive.footage.files)
        for each in drives
        for drive_id, clips in survey.drives.sharing(each.content.clips).items()
        if clips == each.content.clips
    ]
    if matches:
        with survey.changing():
            for drive_id, files in matches:
                survey.drives.note_footage(drive_id, files)


def _configure_mapper(mapper: Mapper, settings: Settings) -> Mapper:
    """Return `mapper` with one drive's `settings`. A taught head fits only the weights that it was tuned from."""
    is_taught = settings.teach and settings.weights == mapper.settings.weights
    return replace(mapper, settings=settings, taught=mapper.taught if is_taught else None)


def _wanted(contents: Mapping[Drive, Fingerprint], survey: Survey) -> dict[Drive, Fingerprint]:
    """Not a part of a recording that is there whole, nor a video that comes again without its log."""
    wanted: dict[Drive, Fingerprint] = {}
    for drive, content in contents.items():
        stored = [
            (clips, survey.drives.by_id[each].has_gps) for each, clips in survey.drives.sharing(content.clips).items()
        ]
        given = [(other.clips, bool(earlier.track)) for earlier, other in wanted.items()]
        if not any(
            content.clips < clips or (clips == content.clips and has_gps and not drive.track)
            for clips, has_gps in stored + given
        ):
            # Of the same footage under two names, the first counts, unless the second brings GPS or more chapters.
            same = [earlier for earlier, other in wanted.items() if other.clips <= content.clips]
            if not any(wanted[each].clips == content.clips and (each.track or not drive.track) for each in same):
                wanted = {each: other for each, other in wanted.items() if each not in same} | {drive: content}
    return wanted


def _length_m(plan: list[list[Order]]) -> float:
    return sum(order.stretch.length_m for order in chain(*plan))


def _key(content: Fingerprint, plan: list[list[Order]]) -> str:
    drive, settings, taught = (first := plan[0][0]).drive, first.settings, first.taught
    options = settings.field_of_view_deg, settings.spacing_m, settings.corridor_m, drive.camera
    weights = settings.weights and hash_weights(settings.weights)
    given = hashlib.sha256(repr((content.whole, laser_fingerprint(drive), options, weights)).encode())
    for order in chain(*plan):
        given.update(repr(order.stretch.origin).encode() + order.stretch.places.round(2).tobytes())
    return f"{given.hexdigest()}:{METHOD_VERSION}-{hash_weights(None)[:12]}-{taught and taught.stem}"


def _is_new(opened: OpenedDrive, key: str, survey: Survey) -> bool:
    """Return whether to read the drive. A known one is read again for a given option, its first GPS, or new lessons.

    The same inputs are read again only if the drive is recent, since an old one has lost its references.
    """
    clips = opened.content.clips
    known = next(
        (survey.drives.by_id[each] for each, own in survey.drives.sharing(clips).items() if own == clips), None
    )
    if not known or (opened.drive.track and not known.has_gps):
        return True
    if known.reading == key:
        return False
    (inputs, _, method), (known_inputs, _, known_method) = key.partition(":"), (known.reading or "").partition(":")
    is_recent = not survey.stretches.where("drive = ? AND NOT has_frames", known.id)
    if opened.has_given_options:
        if not is_recent and not known.reading:
            log.warning("%s is in the survey already. To read it anew, remove it first.", known.name)
        return is_recent or bool(known.reading and inputs != known_inputs)
    if known.options and inputs != known_inputs and method == known_method:
        log.warning(
            "The GPS or the scans of %s have changed. To read it again, give an option such as --gps.", known.name
        )
    has_new_lessons = method.rpartition("-")[2] not in ("None", known_method.rpartition("-")[2])
    return bool(known.options and is_recent and has_new_lessons)


def _clock(drive: Drive) -> Clock:
    footage, track, rate = drive.footage, drive.track, 1.0
    if track and (timed := np.isfinite(track.utc)).sum() > 1:
        rate = float(np.ptp(track.utc[timed]) / np.ptp(track.time_s[timed]))
    starts_s = footage.starts_s if isinstance(footage, Chapters) else ()
    starts = {printable(file.name): start_s for file, start_s in zip(footage.files, starts_s, strict=False)}
    return Clock(starts, rate if rate > SLOWEST_TIME_LAPSE else 1)


def _notes(drive: Drive, digests: Iterable[Digest]) -> tuple[str, ...]:
    notes = drive.notes
    placed, scanned = zip(*((each.metric, each.laser_origin is not None) for each in digests), strict=True)
    if not all(placed):
        notes += ("No GPS for part of the way." if any(placed) else "No usable GPS, so no positions.",)
    if drive.calibration and not all(scanned):
        notes += (f"The laser is left out where its scans are empty, or {drive.calibration.source} does not fit them.",)
    return notes
