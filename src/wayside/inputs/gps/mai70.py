"""70mai's GPS: `GPSData000001.txt`, one log for the card in which each row names its clip; and two embedded layouts."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from wayside.inputs.clocks import beside_a_zone, time_in_name
from wayside.inputs.gps.records import convert_minutes, decode_records, make_fix, unpack_records
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix, Payload

NAMES = "GPSData*.txt"
ROW = re.compile(r"\b(\d{10}),([AV]),(-?\d{1,3}\.\d+),(-?\d{1,3}\.\d+),(?:-?\d+,){5}([^,\r\n]+)\.(?i:mp4),")
BEHIND_UTC_S = 8 * 3600
CLOCK_OFF_S, LONGEST_CLIP_S = 5, 300


def read_fixes(pieces: Iterable[str]) -> dict[str, list[Fix]]:
    """By the clips' stems, each timed from its first frame."""
    rows = defaultdict(list)
    for piece in pieces:
        for stamp, lock, lat, lon, clip in ROW.findall(piece):
            rows[clip.upper()].append(Fix(0, float(lat), float(lon), int(stamp) + BEHIND_UTC_S, lock == "A"))
    return {clip: _timed(fixes, clip) for clip, fixes in rows.items()}


def _timed(fixes: list[Fix], clip: str) -> list[Fix]:
    """The first row is later than the first frame where the lock came late. The clip's name tells by how much."""
    first, named = fixes[0].utc, time_in_name(clip)
    late_s = beside_a_zone(first - named.timestamp()) if named else 0
    start = first - (late_s if -CLOCK_OFF_S <= late_s <= LONGEST_CLIP_S else 0)
    return [fix._replace(time_s=fix.utc - start) for fix in fixes]


def decode_block(data: bytes) -> list[Fix]:
    """Decode a `freeGPS ` block of the 4K models. It has no time, and its speed is in km/h."""
    status, lat, lon, course, speed = struct.unpack_from("<14xc4i", data)
    if status != b"A":
        return [NO_LOCK]
    return [make_fix(convert_minutes(lat / 1e5), convert_minutes(lon / 1e5), speed=speed, course=course)]


def decode_table(payloads: Sequence[Payload]) -> list[Fix]:
    """Decode the `GPS ` box of the Pro. Its records count seconds from the first frame."""
    return decode_records(_decode_table_record, unpack_records("<4x3IcIcI10x", payloads[0].data))


def _decode_table_record(fields: tuple[Any, ...]) -> Fix:
    has_lock, time_s, metres_per_hour, north, lat, east, lon = fields
    if not (has_lock == 1 and north in b"NS" and east in b"EW"):
        return UNREADABLE if has_lock else NO_LOCK
    angles = convert_minutes(lat / 1000), convert_minutes(lon / 1000)
    return make_fix(*angles, north + east, speed=metres_per_hour / 3600)._replace(time_s=time_s)
