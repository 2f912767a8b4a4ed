"""Reading a GPS log of any form."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import chain
from math import isnan
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from wayside.core.arrays import Array
from wayside.core.errors import InputError, NotALogError, reading
from wayside.core.limits import LARGEST_TEXT_BYTES
from wayside.core.tables import as_text, find_table, read_bytes, read_pieces, stream_table
from wayside.inputs.gps import ddpai, gnss_logger, ligo, mai70, nmea, subtitles, table, xml_tracks
from wayside.inputs.gps.track import LONGEST_GAP_S, Fix, Track, is_without_lock, joined, trusted

SUFFIXES = (".gpx", ".nmea", ".nma", ".gps", ".csv", ".tsv", ".log", ".txt", ".fit", ".tcx", ".kml", ".kmz", ".srt")
OTHER_FORMS = (".xlsx", ".xls")
HEAD = 100_000


class NoFixError(InputError):
    """The file is a GPS log, but has no usable fix."""


@dataclass(frozen=True)
class Log:
    path: Path
    readings: tuple[Track, ...]  # Timed from the first fix. There are several if the dates are ambiguous.
    notes: tuple[str, ...] = ()
    from_first_frame: bool = False  # Then its times are the recording's own.
    by_clip: Mapping[str, Track | None] | None = None  # Where its rows name their clips, whose stems are the keys.

    @property
    def is_dated(self) -> bool:
        return self.readings[0].started is not None


def read_log(path: Path) -> Log:
    """One log may serve many recordings, so the last few are kept."""
    with reading(path):
        state = path.stat()
    return _read_log(path, path.resolve(), state.st_mtime_ns, state.st_size)


@lru_cache(8)
def _read_log(path: Path, *_: object) -> Log:
    if path.suffix.lower() == ".fit":
        from wayside.inputs.gps import fit  # Its library is slow to load.

        fixes, note = fit.read_fixes(read_bytes(path), path)
        return _log_of(path, [fixes], note)
    return parse_log([_in_kmz(path)] if path.suffix.lower() == ".kmz" else read_pieces(path), path)


def _in_kmz(path: Path) -> str:
    try:
        with reading(path), ZipFile(path) as archive:
            member = next(each for each in archive.infolist() if each.filename.lower().endswith(".kml"))
            if member.file_size > LARGEST_TEXT_BYTES:
                raise InputError(
                    path, f"unpacks to over {LARGEST_TEXT_BYTES // 10**6} MB", "Split it, for instance by day."
                )
            return as_text(archive.read(member))
    except (StopIteration, BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise NotALogError(path, "is not a readable KMZ file", "Export the track again.") from error


def parse_log(pieces: Iterable[str], path: Path) -> Log:
    """The form is told by the content, since loggers call anything `.txt` or `.log`."""
    text = next(rest := iter(pieces), "")
    whole = chain([text], rest)
    if xml_tracks.ROOT.search(text, 0, HEAD):
        fixes, note = xml_tracks.read_fixes(text, rest, path)
        return _log_of(path, [fixes], note)
    if subtitles.TIMING.search(text, 0, HEAD):
        if not (cued := subtitles.read_fixes(subtitles.cues_in("".join(whole)))):
            raise NotALogError(path, "has no positions in its subtitles", "Use another log.")
        return _log_of(path, [cued], counts=True, from_first_frame=True)
    if mai70.ROW.search(text, 0, HEAD):
        clips = mai70.read_fixes(whole)
        log = _log_of(path, [[fix._replace(time_s=fix.utc) for fix in chain(*clips.values())]])
        return replace(log, notes=(), by_clip={clip: trusted(fixes) for clip, fixes in clips.items()})
    if ddpai.HEADER.match(text):
        fixes, is_timed = ddpai.read_fixes("".join(whole), path.stem)
        return _log_of(path, [fixes], counts=is_timed, from_first_frame=is_timed)
    if ligo.LINE.match(text[:HEAD].lstrip().encode()):
        return _log_of(path, [ligo.read_log(whole)])
    if header := gnss_logger.HEADER.search(text, 0, HEAD):
        whole = chain([gnss_logger.table_of_fixes(header[1], whole)])
    elif first := nmea.SENTENCE.search(text, 0, HEAD):
        is_a_cameras = not isnan(nmea.camera_ms(first))
        return _log_of(path, [nmea.read_fixes(whole)], counts=is_a_cameras, from_first_frame=is_a_cameras)
    if found := stream_table(whole, table.is_header, path):
        counts, from_first_frame = table.counts_seconds(found), table.counts_from_first_frame(found)
        return _log_of(path, table.read_fixes(found, path), counts=counts, from_first_frame=from_first_frame)
    cause = "is not a GPX or NMEA log, nor a table with columns of latitude and longitude"
    kind = InputError if path.suffix.lower() in (".gpx", ".nmea") else NotALogError
    raise kind(path, cause if text.strip() else "is empty", "Export the track as GPX, or convert it with GPSBabel.")


def _log_of(
    path: Path,
    readings: Sequence[Sequence[Fix] | Array],
    note: str | None = None,
    *,
    counts: bool = False,
    from_first_frame: bool = False,
) -> Log:
    """One that `counts` seconds keeps their origin, which may lie before its first lock."""
    if not (tracks := [track for fixes in readings if (track := trusted(fixes))]):
        cause = "holds no fix with a GPS lock" if is_without_lock(readings[0]) else "holds no position that can be read"
        raise NoFixError(path, cause, "Export it as GPX, use another log, or remove it to go on without GPS.")
    counts &= bool(tracks[0].time_s[0] != tracks[0].utc[0])
    notes = note, tracks[0].dropped and f"Unusable fixes left out of {path.name}: {tracks[0].dropped}."
    timed = (track if counts else track.shifted(-track.time_s[0]) for track in tracks)
    return Log(path, tuple(timed), tuple(note for note in notes if note), counts and from_first_frame)


def merged(logs: Sequence[Log]) -> Log:
    """Logs of several hours or days as one. Without dates they cannot be put in order, and the first stands alone."""
    if len(logs) == 1 or not all(log.is_dated for log in logs):
        return logs[0]
    readings = []
    for number in range(max(len(log.readings) for log in logs)):
        parts = [log.readings[min(number, len(log.readings) - 1)] for log in logs]
        whole = reduce(_fill_gaps, (replace(part, time_s=part.utc) for part in parts))
        readings.append(whole.during(float(whole.utc[0]), np.inf))
    return Log(logs[0].path, tuple(readings), tuple(note for log in logs for note in log.notes))


def _fill_gaps(track: Track, other: Track) -> Track:
    """Add the fixes of `other` where `track` has none. Two receivers' fixes would zigzag if they were interleaved."""
    intervals_s = np.diff(track.time_s, prepend=-np.inf, append=np.inf)
    is_new = intervals_s[np.searchsorted(track.time_s, other.time_s)] > LONGEST_GAP_S
    return joined([track, Track(other.time_s[is_new], other.lat_lon[is_new], other.utc[is_new], other.dropped)])


def is_a_loggers(path: Path) -> bool:
    """Whether a file is a table of positions, other than one that `wayside track` wrote."""
    found = find_table(next(read_pieces(path), "")[:HEAD], table.is_header, path)
    return found is not None and found.names != ["time s", "lat", "lon"]
