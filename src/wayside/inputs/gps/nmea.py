"""NMEA 0183 sentences, bare or with BlackVue's clock in front.

Only five kinds matter. A general parser takes a minute over a day's log.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import islice
from math import isnan, nan

import numpy as np

from wayside.core.arrays import Array
from wayside.inputs.gps.moments import DAY_S
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix, fixes_of

SENTENCE = re.compile(r"\$([A-Z]{2}(RMC|GGA|GLL|GNS|ZDA),[^$\r\n*]{0,200})(?:\*(\w\w))?")
CAMERA_CLOCK = re.compile(r"\[(\d{13})\]")
MIN_CHECKSUM_COUNT, MIN_VALID_CHECKSUM_FRACTION = 10, 0.1
SATELLITE_MODES = frozenset("ADFPR")  # The others are no fix, dead reckoning, manual input and simulation.
ABSENT = [""] * 9  # A sentence may end early.
Epoch = list[float]  # What the sentences of one moment say:
SECONDS, CAMERA_MS, DAY, LAT, LON, LOCKED, DOP = range(7)  # The seconds are of the day, and that is since 1970.


def camera_ms(sentence: re.Match[str]) -> float:
    start = sentence.start()
    clock = sentence.string[start - 1] == "]" and CAMERA_CLOCK.fullmatch(sentence.string, start - 15, start)
    return float(clock[1]) if clock else nan


def read_fixes(pieces: Iterable[str]) -> Array:
    """Timed from BlackVue's first line, which comes before any lock; else by UTC, or by the time of day."""
    reader = _Reader()
    seconds, stamps, days, lat, lon, locked, dop = np.fromiter(reader.epochs(pieces), (float, DOP + 1)).T
    running = np.unwrap(seconds, period=DAY_S)  # On through midnight.
    # Only some sentences have a date. The others go on from the last that did.
    dated = np.flatnonzero(np.isfinite(days))
    last = dated[np.maximum(np.searchsorted(dated, np.arange(len(days)), "right") - 1, 0)] if len(dated) else ...
    utc = (days * DAY_S + seconds - running)[last] + running
    receiver_s = utc if len(dated) else running
    time_s = receiver_s if isnan(reader.first_ms) else (stamps - reader.first_ms) / 1000
    # A receiver's clock steps back when it learns of leap seconds. Of two fixes with one time, the later is right.
    placed = np.flatnonzero(np.isfinite(lat))[::-1]
    rows = np.sort(placed[np.unique(receiver_s[placed], return_index=True)[1]])
    columns = (column[rows] for column in (time_s, lat, lon, utc, locked, dop))
    without_lock = 0 if len(rows) else reader.untimed_count + int((locked == 0).sum())
    return fixes_of(columns, reader.damaged + len(placed) - len(rows), without_lock)


def decode_record(text: str) -> Fix:
    """Return the fix in one record of a camera, with its speed in knots. Raise ValueError if it is malformed.

    Checksums are ignored, since Nextbase's never validate.
    """
    epoch, speed, course = [nan, nan, nan, nan, nan, True, 0], nan, nan
    for body, kind, _ in SENTENCE.findall(text):
        fields = _split_fields(kind, body)
        if not fields[1]:
            return NO_LOCK
        _add(kind, fields, epoch)
        if kind == "RMC":
            epoch[SECONDS], speed, course = _seconds(fields[1]), float(fields[7] or nan), float(fields[8] or nan)
    if not epoch[LOCKED]:
        return NO_LOCK
    utc = epoch[DAY] * DAY_S + epoch[SECONDS]
    return UNREADABLE if isnan(epoch[LAT]) else Fix(nan, epoch[LAT], epoch[LON], utc, True, epoch[DOP], speed, course)


class _Reader:
    def __init__(self) -> None:
        self.damaged, self.untimed_count, self.first_ms = 0, 0, nan
        self.verifies_checksums: bool | None = None

    def epochs(self, pieces: Iterable[str]) -> Iterator[Epoch]:
        epoch, clock = None, ""
        for sentence, kind, fields in self._sentences(pieces):
            self.untimed_count += not fields[1]
            try:
                if fields[1] and fields[1] != clock:  # Without a time, the receiver has yet to hear a satellite.
                    seconds, clock = _seconds(fields[1]), fields[1]
                    if not epoch or epoch[SECONDS] != seconds:
                        yield from [epoch] if epoch else ()
                        epoch = [seconds, camera_ms(sentence), nan, nan, nan, True, 0]
                if epoch and fields[1]:
                    _add(kind, fields, epoch)
            except ValueError, OverflowError:
                self.damaged += 1
        yield from [epoch] if epoch else ()

    def _sentences(self, pieces: Iterable[str]) -> Iterator[tuple[re.Match[str], str, list[str]]]:
        for piece in pieces:
            sums = np.bitwise_xor.accumulate(np.frombuffer(piece.encode("ascii", "replace"), np.uint8)).tobytes()
            if self.verifies_checksums is None:
                self.verifies_checksums = _has_valid_checksums(piece, sums)
            for sentence in SENTENCE.finditer(piece):
                if isnan(self.first_ms):
                    self.first_ms = camera_ms(sentence)
                if sentence[3] and self.verifies_checksums and not _is_checksum_valid(sentence, sums):
                    self.damaged += 1
                else:
                    yield sentence, sentence[2], _split_fields(sentence[2], sentence[1])


def _is_checksum_valid(sentence: re.Match[str], sums: bytes) -> bool:
    """`sums` is the running XOR of the text that contains `sentence`."""
    start, end = sentence.span(1)
    return _byte(sentence[3]) == sums[start - 1] ^ sums[end - 1]


def _has_valid_checksums(text: str, sums: bytes) -> bool:
    """Return False if the writer of `text` computes its checksums wrongly, so that they say nothing about damage."""
    results = [_is_checksum_valid(match, sums) for match in islice(SENTENCE.finditer(text), 500) if match[3]]
    return len(results) < MIN_CHECKSUM_COUNT or sum(results) >= MIN_VALID_CHECKSUM_FRACTION * len(results)


def _split_fields(kind: str, body: str) -> list[str]:
    """Return the fields of a sentence, with the time at index 1."""
    fields = body.split(",") + ABSENT
    if kind == "GLL":
        fields.insert(1, fields.pop(5))
    return fields


def _add(kind: str, fields: list[str], epoch: Epoch) -> None:
    if kind == "ZDA":
        epoch[DAY] = (date(int(fields[4]), int(fields[3]), int(fields[2])) - date(1970, 1, 1)).days
        return
    if kind == "GGA":
        lat, north, lon, east, quality, _, dop = fields[2:9]
        # Qualities from 6 on are dead reckoning, manual input and simulation.
        epoch[LOCKED], epoch[DOP] = epoch[LOCKED] and 0 < int(quality) < 6, float(dop or 0)
    elif kind == "GNS":
        lat, north, lon, east, modes, _, dop = fields[2:9]
        epoch[LOCKED], epoch[DOP] = epoch[LOCKED] and not SATELLITE_MODES.isdisjoint(modes), float(dop or 0)
    elif kind == "GLL":
        lat, north, lon, east, status, mode = fields[2:8]
        epoch[LOCKED] = epoch[LOCKED] and status == "A" and (mode or "A") in SATELLITE_MODES
        if not isnan(epoch[LAT]):
            return
    else:
        status, lat, north, lon, east, _, _, day = fields[2:10]
        epoch[LOCKED], epoch[DAY] = epoch[LOCKED] and status == "A", _day(day) or epoch[DAY]
    if north in ("N", "S") and east in ("E", "W"):
        epoch[LAT], epoch[LON] = _degrees(lat, north), _degrees(lon, east)


def _seconds(clock: str) -> float:
    hours, minutes, seconds = int(clock[:2]), int(clock[2:4]), float(clock[4:])
    if not (0 <= hours < 24 and 0 <= minutes < 60 and 0 <= seconds < 60):
        raise ValueError(clock)
    return 3600 * hours + 60 * minutes + seconds


@lru_cache(8)  # Each comes again in the next sentence.
def _degrees(text: str, side: str) -> float:
    """From degrees and minutes, run together."""
    if text in ("", "0"):
        return 0
    if (point := text.find(".")) < 3 or text.endswith("."):
        raise ValueError(text)
    degrees = int(text[: point - 2]) + float(text[point - 2 :]) / 60
    return -degrees if side in "SW" else degrees


@lru_cache(8)
def _day(text: str) -> float | None:
    try:
        return datetime.strptime(text, "%d%m%y").replace(tzinfo=UTC).timestamp() / DAY_S
    except ValueError:
        return None


@lru_cache(512)
def _byte(digits: str) -> int | None:
    return int(digits, 16) if re.fullmatch("[0-9A-Fa-f]{2}", digits) else None
