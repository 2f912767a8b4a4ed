"""The fixed-width text records of Ambarella dashcams and their relatives: plain, or XORed with 0xAA."""

import re

from wayside.inputs.gps.records import convert_minutes, decode_records, make_fix, make_utc
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix

XOR_TABLE = bytes(byte ^ 0xAA for byte in range(256))
# A marker, a date and time, a label, and then the fields, of which a record without a lock may have none.
RECORD = re.compile(rb"\xfe\xfe(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d).{16}([^\xfe]{0,27})", re.S)
POSITION = re.compile(rb"([NS])(\d{8})([EW])(\d{9})(?:.{5}(\d{3}))?", re.S)  # An altitude may precede the speed.
VOID_POSITION = re.compile(rb"[NSEW0\0 ]{19}")


def decode_text(data: bytes) -> list[Fix]:
    """Return a fix for each record in `data`, with its speed in km/h."""
    return decode_records(_decode_record, RECORD.finditer(data)) or [UNREADABLE]


def decode_xor_text(data: bytes) -> list[Fix]:
    return decode_text(data.translate(XOR_TABLE))


def _decode_record(record: re.Match[bytes]) -> Fix:
    *date_time, fields = record.groups()
    if VOID_POSITION.match(fields):
        return NO_LOCK
    if not (position := POSITION.match(fields)):
        return UNREADABLE
    north, lat, east, lon, speed = position.groups(b"nan")
    angles = convert_minutes(int(lat) / 1e4), convert_minutes(int(lon) / 1e4)
    return make_fix(*angles, north + east, make_utc(*map(int, date_time)), float(speed))
