"""GPS in Protocol Buffers messages, one for each frame: DJI's metadata track, and Tesla's H.264 SEI messages."""

import re
import struct
from math import degrees
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from wayside.inputs.gps.records import make_fix
from wayside.inputs.gps.track import NO_LOCK, Fix

FIXED64, LENGTH_DELIMITED, FIXED32 = 1, 2, 5  # Wire types.
# The first sample of the track names its schema. These are those of the Osmo Action and the Osmo 360.
DJI_HEADER = re.compile(rb"\x0a.{0,64}?dvtm_(?:ac2|oq1)\d\d\.proto", re.S)
DJI_POSITION_PATH = (3, 4, 2, 1)
DJI_UNIT, DJI_LAT, DJI_LON = 1, 2, 3
TESLA_SEI = re.compile(rb"\x06\x05.BB+i", re.S)  # An SEI NAL unit with unregistered user data, and Tesla's magic.
TESLA_SPEED, TESLA_LAT, TESLA_LON = 4, 11, 12
MAX_SEI_OFFSET = 2048  # In a packet, where it precedes the slices.


def _parse_fields(data: bytes) -> dict[tuple[int, int], Any]:
    """Return the values of a message by field number and wire type. Raise ValueError if `data` is malformed."""
    try:
        return {(field.field_number, field.wire_type): field.data for field in UnknownFieldSet(Empty.FromString(data))}
    except DecodeError as error:
        raise ValueError("the payload is not a Protocol Buffers message") from error


def _get_double(fields: dict[tuple[int, int], Any], number: int) -> float:
    return struct.unpack("<d", struct.pack("<Q", fields.get((number, FIXED64), 0)))[0]


def decode_dji(data: bytes) -> list[Fix]:
    """Return no fix if the GPS remote is not connected. The stored date is local time, and is not used."""
    for number in DJI_POSITION_PATH:
        if (data := _parse_fields(data).get((number, LENGTH_DELIMITED))) is None:  # type: ignore[assignment]
            return []
    fields = _parse_fields(data)
    lat, lon = _get_double(fields, DJI_LAT), _get_double(fields, DJI_LON)
    if not (lat or lon):
        return [NO_LOCK]
    return [make_fix(lat, lon) if fields.get((DJI_UNIT, 0)) else make_fix(degrees(lat), degrees(lon))]


def find_tesla_message(packet: memoryview) -> bytes | None:
    """Return the message in a video `packet` of length-prefixed NAL units, if it has one."""
    if not (match := TESLA_SEI.search(packet, 4, MAX_SEI_OFFSET)):
        return None
    end = match.start() + int.from_bytes(packet[match.start() - 4 : match.start()])
    # The unit ends with its stop bit, and has emulation prevention bytes.
    return bytes(packet[match.end() : end - 1]).replace(b"\0\0\3", b"\0\0") if end <= len(packet) else None


def decode_tesla(data: bytes) -> list[Fix]:
    fields = _parse_fields(data)
    lat, lon = _get_double(fields, TESLA_LAT), _get_double(fields, TESLA_LON)
    (speed,) = struct.unpack("<f", struct.pack("<I", fields.get((TESLA_SPEED, FIXED32), 0)))
    return [make_fix(lat, lon, speed=abs(speed)) if lat or lon else NO_LOCK]
