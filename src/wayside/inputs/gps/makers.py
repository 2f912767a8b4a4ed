"""The short record layouts that single makers store in a track, a box or a trailer of their own."""

import base64
import re
import struct
from datetime import UTC, datetime

import msgspec

from wayside.core.tables import as_text
from wayside.inputs.gps import nmea
from wayside.inputs.gps.carriers import Source, read_tail
from wayside.inputs.gps.records import (
    SEMICIRCLE_DEG,
    convert_minutes,
    decode_records,
    make_fix,
    make_utc,
    unpack_records,
)
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix, Payload
from wayside.inputs.gps.validation import MPH_M_S

GARMIN_UUID = bytes.fromhex("9b630f8d637440ec8204bc5ff5091728")
QUICKTIME_EPOCH = datetime(1904, 1, 1, tzinfo=UTC).timestamp()
KENWOOD_MAGIC = b"GPSDATA--"
ROVE_VOID_ANGLE, ROVE_LOCK_FLAGS = 2**32 - 1, b"\1\1"


def decode_garmin_sample(data: bytes) -> list[Fix]:
    speed_mph, lat, lon = struct.unpack_from(">8xH2x2i", data, data.index(b"PNDM"))
    return [_make_garmin_fix(lat, lon, speed_mph, float("nan"))]


def decode_garmin_table(data: bytes) -> list[Fix]:
    records = unpack_records(">IH6x2i", data[33:])
    return [_make_garmin_fix(lat, lon, speed_mph, QUICKTIME_EPOCH + time) for time, speed_mph, lat, lon in records]


def _make_garmin_fix(lat: int, lon: int, speed_mph: int, utc: float) -> Fix:
    if lat == lon and lat in (0, -(2**31), 2**31 - 1):
        return NO_LOCK
    return make_fix(lat * SEMICIRCLE_DEG, lon * SEMICIRCLE_DEG, b"", utc, speed_mph * MPH_M_S)


class NextbaseFix(msgspec.Struct, rename="camel"):
    gps_status: str = ""
    datetime: str = ""
    lat: float | None = None
    lon: float | None = None
    speed: float | None = None  # Miles per hour.


class NextbaseExport(msgspec.Struct, rename="camel"):
    gps_data: list[NextbaseFix]


def decode_nextbase_export(data: bytes) -> list[Fix]:
    try:
        export = msgspec.json.decode(base64.b64decode(data + b"=="), type=NextbaseExport, strict=False)
    except msgspec.DecodeError, RecursionError:
        return [UNREADABLE]
    return decode_records(_decode_nextbase_record, export.gps_data)


def _decode_nextbase_record(record: NextbaseFix) -> Fix:
    if record.gps_status != "A":
        return NO_LOCK if record.gps_status == "V" else UNREADABLE
    time = datetime.fromisoformat(record.datetime)
    utc = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return make_fix(record.lat or 0, record.lon or 0, b"", utc, (record.speed or 0) * MPH_M_S)


def decode_nmea_table(data: bytes) -> list[Fix]:
    """Return a fix for each RMC sentence in `data`."""
    return decode_records(nmea.decode_record, map(as_text, re.findall(rb"\$G[A-Z]RMC,[^$\0]*", data)))


def read_kenwood_trailer(source: Source) -> list[Payload]:
    offset = (tail := read_tail(source.file)).find(b"CCCC" + KENWOOD_MAGIC)
    return [source.make_payload(tail[offset:])] if offset >= 0 else []


def decode_kenwood_trailer(data: bytes) -> list[Fix]:
    return decode_records(_decode_kenwood_record, data.split(KENWOOD_MAGIC)[1:])


def _decode_kenwood_record(record: bytes) -> Fix:
    """Its fields are text of 14 characters. The angles are in degrees, and the speed is in km/h."""
    *date_time, north, lat, east, lon, speed = struct.unpack_from("4s2s2s2s2s2sc13sc13s14s", record)
    if not (lat + lon).strip(b"0.\0 "):
        return NO_LOCK
    return make_fix(float(lat), float(lon), north + east, make_utc(*map(int, date_time)), float(speed))


def decode_rove_sample(data: bytes) -> list[Fix]:
    """The flags may hold the hemispheres, so a record with other than the documented ones is not decoded."""
    lat, lon, speed, *date_time, flags = struct.unpack("<2d4xH6Bx2sx", data)
    if lat == ROVE_VOID_ANGLE:
        return [NO_LOCK]
    if flags != ROVE_LOCK_FLAGS:
        return [UNREADABLE]
    return [make_fix(convert_minutes(lat), convert_minutes(lon), b"", make_utc(*date_time), speed)]


def decode_wolfbox(data: bytes) -> list[Fix]:
    """Each value is a numerator and a denominator."""
    day, month, year, hour, minute, second = struct.unpack_from("<3I44x3I", data, 104)
    fractions = (struct.unpack_from("<2q", data, offset) for offset in (176, 192, 72, 88))
    lat, lon, speed, course = (numerator / (denominator or 1) for numerator, denominator in fractions)
    if not (lat or lon):
        return [NO_LOCK]
    utc = make_utc(year, month, day, hour, minute, second)
    return [make_fix(convert_minutes(lat), convert_minutes(lon), b"", utc, speed, course)]


def decode_vantrue_sample(data: bytes) -> list[Fix]:
    """An angle is stored as degrees, minutes, and hundredths of seconds."""
    status, hemispheres, *parts, speed, course = struct.unpack_from("<c2s2BxH2B3H", data, 120)
    if status != b"A":
        return [NO_LOCK]
    lon, lat = (degrees + minutes / 60 + rest / 360_000 for degrees, minutes, rest in (parts[:3], parts[3:]))
    return [make_fix(lat, lon, hemispheres, make_utc(*struct.unpack_from("<H5B", data, 96)), speed, course)]
