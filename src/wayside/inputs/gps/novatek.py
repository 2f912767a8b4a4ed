"""The record layouts of dashcams with a Novatek chip, as ExifTool documents them.

Each is the content of a `freeGPS ` block or of a PES packet. Speeds are returned in the stored unit.
"""

import base64
import re
import struct
from functools import cache
from itertools import takewhile

import numpy as np

from wayside.core.arrays import Array
from wayside.core.tables import as_text
from wayside.inputs.gps import nmea
from wayside.inputs.gps.boxes import read_boxes
from wayside.inputs.gps.carriers import Source
from wayside.inputs.gps.records import convert_minutes, decode_records, make_fix, make_utc
from wayside.inputs.gps.track import NO_LOCK, UNREADABLE, Fix
from wayside.inputs.gps.validation import Hypothesis

TIME = rb"(?:.\0\0\0){3}"  # Hour, minute and second.
DATE_TIME = TIME + rb"..\0\0(?:.\0\0\0){2}"
# The models differ in what precedes these records.
FLOAT_RECORD = DATE_TIME + rb"A[NS][EW].{13}"
DOUBLE_RECORD = TIME + rb"A\0.{10}[NS]\0.{14}[EW]\0.{34}"
# A payload of any layout that states that there is no lock.
VOID_STATUS = rb"(?:.{8}|.{12}|.{44}|.{48})?V(?:00|[NS][EW]|\0{3})"
VOID_PAYLOAD = rb"\0*\Z|" + VOID_STATUS + rb"|.*?(?:" + DATE_TIME + rb"(?:V| 00)|RMC,[\d.]*,V)"
REXING_VERSION = b"3.01.054"
REXING_OFFSET, REXING_SCALE = np.array([187.982162849635, 2199.19873715495]), np.array([3, 2])
RC4_KEYS = (b"luckychip gps", *(b"customer %c%c gps" % (letter, letter) for letter in b"abcdefghijklmnopqrs"))
SUBTRACT_TABLE = bytes(max(byte - 16, 0) for byte in range(256))


def _find_record(pattern: bytes, data: bytes) -> bytes:
    """Return `data` from the first match of `pattern`, padded for trailing fields that a short block omits."""
    if not (match := re.search(pattern, data, re.S)):
        raise ValueError("the payload holds no record")
    return data[match.start() :] + bytes(4)


def _read_status(data: bytes, offset: int) -> tuple[bytes, float]:
    """Return the hemispheres and the Unix time of the `DATE_TIME` and status fields at `offset`."""
    hour, minute, second, year, month, day, hemispheres = struct.unpack_from("<6Ix2s", data, offset)
    return hemispheres, make_utc(year, month, day, hour, minute, second)


def decode_floats(data: bytes) -> list[Fix]:
    """Return the angles as stored. `propose_angles` decodes them."""
    record = _find_record(FLOAT_RECORD, data)
    lat, lon, speed, course = struct.unpack_from("<4f", record, 28)
    return [make_fix(lat, lon, *_read_status(record, 0), speed, course)]


def propose_angles(stored: Array, source: Source) -> list[Hypothesis]:
    """Return the decodings of the (N, 2) `stored` angles that their range and the firmware of `source` allow."""
    stored = np.where(np.abs(stored) < 18_100, stored, np.nan)
    minutes = np.fmod(stored, 100)
    from_minutes = np.where(np.abs(minutes) <= 60, np.trunc(stored / 100) + minutes / 60, np.nan)
    if not len(magnitudes := np.abs(stored[np.isfinite(stored).all(1)])):
        return []
    median = np.median(magnitudes, axis=0)
    if (median <= (90, 180)).all():  # As degrees and minutes, this range is open sea in the Gulf of Guinea.
        return [Hypothesis(stored)]
    if not ((median >= REXING_OFFSET) & (median <= REXING_OFFSET + REXING_SCALE * (90, 180))).all():
        return [Hypothesis(from_minutes)]
    # As degrees and minutes, Rexing's range includes a part of the Congo, so neither decoding is a default.
    is_rexing = next(read_boxes(source.file, b"frea", b"ver "), b"").startswith(REXING_VERSION)
    descrambled = np.sign(stored) * (np.abs(stored) - REXING_OFFSET) / REXING_SCALE
    return [Hypothesis(descrambled, is_rexing, not is_rexing), Hypothesis(from_minutes, is_default=False)]


def decode_integers(data: bytes) -> list[Fix]:
    lat, lon, speed_cm_s = struct.unpack_from("<3i", data, 60)
    return [make_fix(abs(lat) / 1e7, abs(lon) / 1e7, *_read_status(data, 32), speed_cm_s / 100)]


def decode_doubles(data: bytes) -> list[Fix]:
    fields = struct.unpack_from("<3I4xdc7xdc7x2d3I", _find_record(DOUBLE_RECORD, data))
    hour, minute, second, lat, north, lon, east, speed, course, year, month, day = fields
    utc = make_utc(year, month, day, hour, minute, second)
    return [make_fix(convert_minutes(lat), convert_minutes(lon), north + east, utc, speed, course)]


def decode_redtiger(data: bytes) -> list[Fix]:
    lat, lon, status, speed, course = struct.unpack_from("<24x2f24xc23x2f", data)
    if status != b"A":
        return [NO_LOCK]
    return [make_fix(convert_minutes(lat), convert_minutes(lon), *_read_status(data, 32), speed, course)]


def decode_akaso(data: bytes) -> list[Fix]:
    hour, minute, second, lat, north, lon, east, speed, *date = struct.unpack_from("<32x3I4xfc3xfc3xf4x3I", data)
    year, month, day = date
    utc = make_utc(year, month, day, hour, minute, second)
    return [make_fix(convert_minutes(lat), convert_minutes(lon), north + east, utc, speed)]


def decode_vantrue(data: bytes) -> list[Fix]:
    hemispheres, *date_time, lon, lat, speed, course = struct.unpack_from("<49x2sx6I4f", data)
    return [make_fix(convert_minutes(lat), convert_minutes(lon), hemispheres, make_utc(*date_time), speed, course)]


def decode_innovv(data: bytes) -> list[Fix]:
    """Its records have no time."""
    return decode_records(_decode_innovv_record, re.findall(rb"(?:V00|A[NS][EW])\0.{28}", data, re.S))


def _decode_innovv_record(record: bytes) -> Fix:
    status, hemispheres, lat, lon, speed, course = struct.unpack_from("<c2sx4f", record)
    if status != b"A":
        return NO_LOCK
    return make_fix(convert_minutes(abs(lat)), convert_minutes(abs(lon)), hemispheres, speed=speed, course=course)


def decode_xbht(data: bytes) -> list[Fix]:
    return decode_records(_decode_xbht_record, re.findall(rb".{7}[\0-\x09]A[NS][EW].{19}", data, re.S))


def _decode_xbht_record(record: bytes) -> Fix:
    *date_time, tenths, hemispheres, lat, lon, speed = struct.unpack("<x7Bx2s5x2I4xH", record)
    utc = make_utc(*date_time) + tenths / 10
    return make_fix(convert_minutes(lat / 1e4), convert_minutes(lon / 1e4), hemispheres, utc, speed)


def decode_big_endian(data: bytes) -> list[Fix]:
    records = (data[offset : offset + 32] for offset in range(32, len(data), 32))
    return decode_records(_decode_big_endian_record, takewhile(lambda record: record.startswith(b"$S"), records))


def _decode_big_endian_record(record: bytes) -> Fix:
    speed_cm_s, *date_time, lat, lon = struct.unpack_from(">2xH2xH4BHx2i", record)
    if not (lat or lon):
        return NO_LOCK
    date_time[-1] /= 10
    return make_fix(lat / 1e7, lon / 1e7, b"", make_utc(*date_time), speed_cm_s / 100)


def decode_atc(data: bytes) -> list[Fix]:
    """Each record of this ring buffer is XORed with two keys, which it holds in bytes that would be zero."""
    records = np.frombuffer(data[32 : 32 + (len(data) - 32) // 52 * 52], np.uint8).reshape(-1, 52)
    records = records[(records[:, 21:24] == tuple(b"ATC")).all(1)]
    plain = np.c_[records[:, :28] ^ records[:, 20:21], records[:, 28:] ^ records[:, 28:29]]
    # The hour is stored less one, modulo 256.
    plain[:, 13] += 1
    if not len(plain := plain[plain[:, 46] > 0]):
        return [NO_LOCK]
    newest = plain[np.lexsort(plain[:, [15, 14, 13, 47, 46, 44, 45]].T)[-1]].tobytes()
    hour, minute, second, lat, lon, speed_cm_s, year, month, day = struct.unpack_from("<13x3Bi4xi4xi8xH2B", newest)
    if not (lat or lon):
        return [NO_LOCK]
    return [make_fix(lat / 1e7, lon / 1e7, b"", make_utc(year, month, day, hour, minute, second), speed_cm_s / 100)]


def decode_rc4_text(data: bytes) -> list[Fix]:
    """Its angles are decimal strings, either plain or encrypted with RC4 and encoded as Base64."""
    *fields, speed, course = struct.unpack_from("<28x20s20s2f", data)
    texts = [field.rstrip(b"\0") for field in fields]
    ciphertexts = [] if b"." in texts[0] else [base64.b64decode(text + b"==") for text in texts]
    decrypted = (
        [bytes(map(int.__xor__, text, _make_keystream(key), strict=False)) for text in ciphertexts] for key in RC4_KEYS
    )
    for lat, lon in decrypted if ciphertexts else [texts]:
        if re.fullmatch(rb"\d{1,4}\.\d+ \d{1,5}\.\d+", lat + b" " + lon):
            angles = convert_minutes(float(lat)), convert_minutes(float(lon))
            return [make_fix(*angles, *_read_status(data, 0), speed, course)]
    return [UNREADABLE]


@cache
def _make_keystream(key: bytes) -> bytes:
    """Return the first 20 bytes of the RC4 keystream of `key`."""
    state, swap_index, keystream = list(range(256)), 0, bytearray()
    for index in range(256):
        swap_index = (swap_index + state[index] + key[index % len(key)]) % 256
        state[index], state[swap_index] = state[swap_index], state[index]
    swap_index = 0
    for index in range(1, 21):
        swap_index = (swap_index + state[index]) % 256
        state[index], state[swap_index] = state[swap_index], state[index]
        keystream.append(state[(state[index] + state[swap_index]) % 256])
    return bytes(keystream)


def decode_sentences(data: bytes) -> list[Fix]:
    return [nmea.decode_record(as_text(data.replace(b"\0", b"\n")))]


def decode_shifted_sentences(data: bytes) -> list[Fix]:
    return decode_sentences(data[44:].translate(SUBTRACT_TABLE))
