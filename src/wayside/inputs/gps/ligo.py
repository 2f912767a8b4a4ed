"""LIGOGPSINFO records and their relatives: a line of text for each second, plain or bit-packed and scrambled."""

import json
import re
from collections.abc import Iterable

import numpy as np

from wayside.core.arrays import Array
from wayside.inputs.gps.carriers import TAIL_BYTES, Source, read_tail
from wayside.inputs.gps.records import convert_minutes, decode_records, make_fix, make_utc
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix, Payload
from wayside.inputs.gps.validation import Hypothesis

TIMESTAMP = rb"(\d{4})/(\d\d)/(\d\d) (\d\d):(\d\d):(\d\d)\s+"
LINE = re.compile(TIMESTAMP + rb"([NS?]):(-?[\d.]*)\s+([EW?]):(-?[\d.]*)\s+([\d.]*)")
COURSE = re.compile(rb"(?:km/h | A:)([\d.]+)")
HEADER_BYTES, RECORD_BYTES = 20, 132
TRAILER_START = re.compile(rb"(?:skip|SKIP)(?:.{4})?L[A-Z]{3}GPSINFO", re.S)
TRAILER_END = re.compile(rb"(?:####|&&&&)(.{4})", re.S)
# By the top three bits of a control byte: its bits that belong to each output byte. None is a space, without input.
GROUP_MASKS: dict[int, tuple[int | None, ...]] = {
    2: (None, 0x01, 0x06, 0x18),
    3: (0x03, None, 0x04, 0x18),
    4: (0x03, 0x0C, None, 0x10),
    5: (0x01, 0x06, 0x18, None),
    6: (0x01, 0x02, 0x0C, 0x30),
    7: (0x01, 0x02, 0x0C, 0x30),
}
SCRAMBLING_SCALES = (1.524855137, 1.456027985, 1.15368)
SCALE_TOLERANCE = 0.02  # Under half of the difference between the first two scales.


def read_trailer(source: Source) -> list[Payload]:
    """Return the table that follows the last MP4 box or transport packet. Zero padding may follow it."""
    end = TRAILER_END.fullmatch(read_tail(source.file, 8))
    tail = read_tail(source.file, max(int.from_bytes(end[1]) if end else 0, TAIL_BYTES))
    # The search for the literal is much faster than that for the pattern.
    start = TRAILER_START.search(tail, max(index - 12, 0)) if (index := tail.find(b"GPSINFO")) >= 0 else None
    return [source.make_payload(tail[start.end() - 11 :])] if start else []


def decode_text(data: bytes) -> list[Fix]:
    """Return a fix for each line in `data`, and one without a lock for each blank record before a line."""
    fixes, previous = list[Fix](), None
    for line in LINE.finditer(data):
        if previous is not None:
            fixes += [NO_LOCK] * ((line.start() - previous) // RECORD_BYTES - 1)
        elif data.startswith(b"GPSINFO", 4) and not data[HEADER_BYTES : line.start() - 4].strip(b"\0"):
            fixes += [NO_LOCK] * ((line.start() - HEADER_BYTES) // RECORD_BYTES)
        previous = line.start()
        fixes += decode_records(_parse_line, [line])
    return fixes or [UNREADABLE]


def read_log(pieces: Iterable[str]) -> list[Fix]:
    """Return the fixes of a text file of such lines, timed by their dates."""
    lines = (line.encode() for piece in pieces for line in piece.splitlines() if line.strip())
    return [fix._replace(time_s=fix.utc, speed=np.nan) for line in lines for fix in decode_text(line)]


def _parse_line(line: re.Match[bytes]) -> Fix:
    *date_time, north, lat_text, east, lon_text, speed = line.groups()
    if not (lat_text + lon_text).strip(b"-.0"):
        return NO_LOCK
    lat, lon = float(lat_text), float(lon_text)
    if re.match(rb"-?\d{4}", lat_text) or abs(lat) > 99:
        lat, lon = convert_minutes(lat), convert_minutes(lon)
    course = COURSE.search(line.string[line.end() : line.start() + RECORD_BYTES].partition(b"\0")[0])
    utc = make_utc(*map(int, date_time))
    return make_fix(lat, lon, north + east, utc, float(speed or "nan"), float(course[1] if course else "nan"))


def decode_packed(data: bytes) -> list[Fix]:
    """Return the angles as stored. `propose_angles` decodes them."""
    fixes = []
    for offset in range(data.index(b"LIGOGPSINFO") + HEADER_BYTES, len(data) - 8, RECORD_BYTES):
        record = data[offset : offset + RECORD_BYTES + 8]
        if record.startswith(b"####"):
            text = _unpack_bits(record[8 : 8 + int.from_bytes(record[4:8], "little")])
            fixes += decode_text(text)
        elif record[:8].strip(b"\0"):
            break
        else:
            fixes.append(NO_LOCK)
    while len(fixes) > 1 and fixes[-1] is NO_LOCK:  # Padding.
        fixes.pop()
    return fixes


def _unpack_bits(packed: bytes) -> bytes:
    """Return the text of one record, as far as it is valid."""
    text, remaining = bytearray(), iter(packed)
    for control in remaining:
        if control >> 5 == 0:
            text.append(next(remaining, 0) | control & 0x13)
        elif control >> 5 not in GROUP_MASKS:
            break
        for mask in GROUP_MASKS.get(control >> 5, ()):
            if mask is None:
                text.append(0x20)
            elif mask == 0x30:
                text.append(next(remaining, 0x20) ^ 0x20 | control & mask)
            else:
                text.append((next(remaining, 0x20) | control & mask) ^ 0x20)
    return bytes(text)


def propose_angles(stored: Array, source: Source) -> list[Hypothesis]:
    """Most models swap and scale the parts of the `stored` angles below 10 degrees. No header states the scale."""
    tens = np.abs(stored) // 10 * 10
    swapped = (np.abs(stored) - tens)[:, ::-1]
    candidates = [*(np.sign(stored) * (tens + swapped * scale) for scale in SCRAMBLING_SCALES), stored]
    return [Hypothesis(angles, False, True, SCALE_TOLERANCE) for angles in candidates]


def decode_json(data: bytes) -> list[Fix]:
    return decode_records(_decode_json_record, re.findall(rb"LIGOGPSINFO (\{[^{}\[]*\})", data))


def _decode_json_record(text: bytes) -> Fix:
    fields = json.loads(text)
    try:
        if fields["status"] != "A":
            return NO_LOCK
        utc = make_utc(*(int(fields[key]) for key in ("Year", "Month", "Day", "Hour", "Minute", "Second")))
        lat, lon, speed = (float(fields[key]) for key in ("Latitude", "Longitude", "Speed"))
        return make_fix(lat, lon, f"{fields['NS']}{fields['EW']}".encode(), utc, speed)
    except KeyError, TypeError:
        return UNREADABLE
