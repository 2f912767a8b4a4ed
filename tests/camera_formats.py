"""An encoder for each layout of embedded GPS."""

import base64
import json
import struct
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from camera_files import Telemetry, in_blocks, in_stream, in_track
from samples import NOON
from telemetry import box

from wayside.core.geodesy import to_lat_lon

SPEED_M_S, COURSE_DEG = 15, 30
KNOTS, KM_H, MPH = SPEED_M_S * 3600 / 1852, SPEED_M_S * 3.6, round(SPEED_M_S / 0.44704)


class Point(NamedTuple):
    time: datetime
    lat: float
    lon: float
    is_locked: bool

    @property
    def status(self):
        """The lock and the hemispheres."""
        return b"A" + (b"S" if self.lat < 0 else b"N") + (b"W" if self.lon < 0 else b"E") if self.is_locked else b"V00"

    @property
    def signed_minutes(self):
        return [100 * int(angle) + 60 * (angle - int(angle)) for angle in (self.lat, self.lon)]

    @property
    def minutes(self):
        return [abs(angle) for angle in self.signed_minutes]

    @property
    def clock(self):
        return self.time.hour, self.time.minute, self.time.second

    @property
    def date(self):
        return self.time.year - 2000, self.time.month, self.time.day


def make_points(duration_s, *, rate=1, origin=(47.52, 9.11), lock_s=0):
    """Return a straight drive that starts at `NOON`. Until `lock_s`, the position is 0, 0."""
    times = np.arange(duration_s * rate) / rate
    direction = np.sin(np.radians(COURSE_DEG)), np.cos(np.radians(COURSE_DEG))
    positions = to_lat_lon(SPEED_M_S * times[:, None] * direction, origin) * (times >= lock_s)[:, None]
    return [
        Point(NOON + timedelta(seconds=time_s), lat, lon, time_s >= lock_s)
        for time_s, (lat, lon) in zip(times.tolist(), positions.tolist(), strict=True)
    ]


def encode_header(point):
    return struct.pack("<6I3sx", *point.clock, *point.date, point.status)


def encode_floats(point):
    return encode_header(point) + struct.pack("<4f", *point.minutes, KNOTS, COURSE_DEG)


def encode_integers(point):
    return encode_header(point) + struct.pack("<3i", round(point.lat * 1e7), round(point.lon * 1e7), 100 * SPEED_M_S)


def encode_separate_fields(point, angle_format, speed):
    (lat, lon), (lock, north, east) = point.minutes, point.status
    fields = lock, lat, north, lon, east, speed, COURSE_DEG
    return struct.pack("<3II{0}{1}{0}{1}2{0}3I".format(*angle_format), *point.clock, *fields, *point.date)


def encode_redtiger(point, banner=b"YOUQINGGPS"):
    unknown = struct.pack("<4x2d", 5393.2, 79804.8)
    position = struct.pack("<24s2f", banner, *point.minutes)
    return position + encode_header(point) + unknown + struct.pack("<2f", KNOTS, COURSE_DEG)


def encode_70mai(point):
    angles = (round(angle * 1e5) for angle in point.signed_minutes)
    return b"\3\0\xed\1" + struct.pack("<10xc4i4x2s", point.status[:1], *angles, COURSE_DEG, round(KM_H), b"VV")


def encode_70mai_table(points):
    records = []
    for second, point in enumerate(points):
        lat, lon = (round(angle * 1000) for angle in point.minutes)
        fields = point.is_locked, second, 3600 * SPEED_M_S, point.status[1], lat, point.status[2], lon
        records.append(struct.pack("<4IBIBI10x", 1, *fields))
    return Telemetry(box(b"GPS ", b"".join(records)))


def encode_innovv(point):
    return struct.pack("<3sx4f12x", point.status, *point.minutes, KNOTS, COURSE_DEG)


def encode_xbht(point):
    angles = (round(angle * 1e4) for angle in point.minutes)
    return struct.pack("<x6Bx3s5x2I4xH6x", *point.date, *point.clock, point.status, *angles, round(KM_H))


def encode_vantrue(point):
    fields = point.status, *point.date, *point.clock, *point.minutes[::-1], KNOTS, COURSE_DEG
    return struct.pack("<32x16s3sx6I4f", b"horsontech", *fields)


def encode_big_endian(point):
    date_time = point.time.year, *point.date[1:], *point.clock[:2], 10 * point.time.second
    angles = round(point.lat * 1e7), round(point.lon * 1e7)
    return bytes(32) + struct.pack(">2s3H4BHx2i9x", b"$S", 100 * SPEED_M_S, 100 * COURSE_DEG, *date_time, *angles)


def encode_atc(point):
    """A ring buffer in which an older record follows the current one."""
    records = b""
    for time in (point.time, point.time - timedelta(seconds=29)):
        lat, lon = round(point.lat * 1e7), round(point.lon * 1e7)
        first = struct.pack("<13x3Bix", time.hour - 1, time.minute, time.second, lat)
        last = struct.pack("<i8xH2B4x", 100 * SPEED_M_S, time.year, time.month, time.day)
        records += xor(first, 0x5B) + b"ATC" + xor(struct.pack("<i", lon), 0x5B) + b"\x17001" + xor(last, 0x17)
    return b"IQS20130306B".ljust(32, b"\0") + records


def xor(data, key):
    return bytes(byte ^ key for byte in data)


def encode_text(point, speed):
    lat, lon = (round(angle * 1e4) for angle in point.minutes)
    position = b"%c%08d%c%09d%s" % (point.status[1], lat, point.status[2], lon, speed) if point.is_locked else b""
    return struct.pack(
        "2s14s16s273s", b"\xfe\xfe", f"{point.time:%Y%m%d%H%M%S}".encode(), b"\x0c" + b"0" * 15, position
    )


def encode_xor_text(point, speed=b"+0120%03d" % KM_H, magic=b"XKZD"):
    return b"\0\0" + xor(magic + encode_text(point, speed), 0xAA)


def encode_kenwood_table(points):
    records = (encode_text(point, b"+0120%03d+006+009+004" % KM_H) for point in points)
    return Telemetry(box(b"udta", b"VIDEO" + b"U" * 22 + b"".join(records)))


def encode_kenwood_trailer(points):
    records = []
    for point in points:
        _, north, east = point.status.decode()
        values = f"{north}{abs(point.lat):.12f}", f"{east}{abs(point.lon):.12f}", f"{KM_H:.12f}", *["0" * 14] * 4
        records.append(f"GPSDATA--{point.time:%Y%m%d%H%M%S}" + "".join(value[:14] for value in values))
    return Telemetry(b"C" * 22 + "".join(records).encode())


def encode_rove(point):
    angles, flags = (point.signed_minutes, b"\xff\1\1\0") if point.is_locked else ([2**32 - 1] * 2, b"\xff\0\xff\xff")
    return struct.pack("<2d4xH6B4s", *angles, round(KNOTS), *point.date, *point.clock, flags)


def add_length(text):
    return struct.pack(">H", len(text)) + text


# The first bytes of the RC4 keystream of "luckychip gps".
KEYSTREAM = bytes.fromhex("b4eb9655ec6486412fdcefde")


def encode_e_ace(point, is_encrypted=True):
    texts = [b"%.5f" % angle for angle in point.minutes]
    if is_encrypted:
        texts = [base64.b64encode(bytes(map(int.__xor__, text, KEYSTREAM, strict=False))) for text in texts]
    return encode_header(point) + struct.pack("<20s20s2f", *texts, KNOTS, COURSE_DEG)


def encode_rmc(point):
    """With a checksum that is wrong."""
    (lat, lon), (lock, north, east) = point.minutes, point.status.decode()
    position = f"{lat:010.5f},{north},{lon:011.5f},{east},{KNOTS:.2f},{COURSE_DEG}" if point.is_locked else ",,,,,"
    clock = f"{point.time:%H%M%S.%f}"[:9]
    return f"$GPRMC,{clock},{lock},{position},{point.time:%d%m%y},,,A*00\r\n".encode()


def encode_nextbase(point, size=288):
    return struct.pack(f">H4x14s14x{size - 32}s", size, f"{point.time:%Y%m%d%H%M%S}".encode(), encode_rmc(point))


def encode_nextbase_export(points):
    rows = [
        {"datetime": f"{point.time:%Y-%m-%dT%H:%M:%S}", "gpsStatus": point.status.decode()[0]}
        | {"lat": point.lat, "lon": str(point.lon), "speed": MPH}
        for point in points
    ]
    return Telemetry(box(b"gdat", base64.b64encode(json.dumps({"cameraModel": "622GW", "gpsData": rows}).encode())))


def encode_semicircles(point):
    angles = [round(angle * 2**31 / 180) if point.is_locked else -(2**31) for angle in (point.lat, point.lon)]
    return struct.pack(">2i", *angles)


def encode_garmin(point):
    return struct.pack(">I4s4xH2x", 20, b"PNDM", MPH) + encode_semicircles(point)


def encode_garmin_table(points):
    records = (
        struct.pack(">IH6x", int(point.time.timestamp()) + 2_082_844_800, MPH) + encode_semicircles(point)
        for point in points
    )
    uuid = bytes.fromhex("9b630f8d637440ec8204bc5ff5091728")
    return Telemetry(moov=box(b"uuid", uuid + bytes(17) + b"".join(records)))


def encode_line(point, speed=KM_H, scale=None):
    lat, lon = abs(point.lat), abs(point.lon)
    if scale:
        lat, lon = lat // 10 * 10 + lon % 10 / scale, lon // 10 * 10 + lat % 10 / scale
    position = "{1}:{3:.6f} {2}:{4:.6f}".format(*point.status.decode(), lat, lon) if point.is_locked else "N:- E:-"
    return f"{point.time:%Y/%m/%d %H:%M:%S} {position} {speed:.2f} km/h x:0.0 y:0.0 z:0.0 A:{COURSE_DEG}".encode()


def encode_packed(point, scale=None, flag=5):
    """In groups of four bytes, with some of their bits moved to a control byte."""
    text, packed = (bytes(4) + encode_line(point, KNOTS, scale)).ljust(96), b""
    for offset in range(0, len(text), 4):
        group, masks = xor(text[offset : offset + 4], 0x20), (0x01, 0x02, 0x0C, 0)
        control = 0xC0 + sum(byte & mask for byte, mask in zip(group, masks, strict=True))
        packed += bytes([control, *(byte & ~mask for byte, mask in zip(group, masks, strict=True))])
    return struct.pack("<15sBI4sI124s", b"LIGOGPSINFO", flag, 1, b"####", len(packed), packed)


def encode_ligo_trailer(points, *, terminator=b"&&&&", has_packed_copy=False, padding=0):
    """It has no records before the lock."""

    def wrap(content):
        length = struct.pack(">I", len(content) + 16)
        return length + b"skip" + content + terminator + length

    locked = [point for point in points if point.is_locked]
    header = struct.pack(">16sI", b"LIGOGPSINFO", len(locked))
    records = (struct.pack(">I128s", index + 1, encode_line(point)) for index, point in enumerate(locked))
    packed = wrap(header + b"".join(encode_packed(point, 1.3)[20:] for point in locked)) if has_packed_copy else b""
    return Telemetry(packed + wrap(header + b"".join(records)) + bytes(padding))


def encode_ligo_json(points):
    records = []
    for point in points:
        values = *point.clock, point.time.year, *point.date[1:], *point.status.decode(), abs(point.lat), abs(point.lon)
        keys = ["Hour", "Minute", "Second", "Year", "Month", "Day", "status", "NS", "EW", "Latitude", "Longitude"]
        fields = dict(zip(keys, map(str, values), strict=True)) | {"Speed": str(KNOTS)}
        records.append(f"LIGOGPSINFO {json.dumps(fields)}".encode().ljust(512, b"\0"))
    return Telemetry(box(b"udta", b"".join(records)))


def encode_wolfbox(point):
    lat, lon = (round(angle * 1e5) for angle in point.signed_minutes)
    fields = round(100 * KNOTS), 100, 100 * COURSE_DEG, 100, *point.date[:0:-1], point.time.year
    return struct.pack("<72x4q3I20x24s3I4x4q48x", *fields, b"0" * 16 + b"HYTH", *point.clock, lat, 10**5, lon, 10**5)


def encode_fmas(point):
    lon, lat = ((int(angle // 100), int(angle % 100), int(angle % 1 * 6000)) for angle in point.minutes[::-1])
    status = point.status[:1] + point.status[:0:-1]
    fields = point.time.year, *point.date[1:], *point.clock, status, *lon, *lat, MPH, COURSE_DEG
    return struct.pack("<80s16sH5B17x3s2BxH2B3H24x", b"FMAS", b"SAMM", *fields)


def encode_insta360(points, has_directory=False):
    records = b""
    for point in points:
        status = [bytes([letter]) for letter in point.status]
        fields = status[0], abs(point.lat), status[1], abs(point.lon), status[2], SPEED_M_S, COURSE_DEG, 100
        records += struct.pack("<QHcdcdc3d", int(point.time.timestamp()), point.time.microsecond // 1000, *fields)
    sections = records + struct.pack("<HI", 0x700, len(records))
    if has_directory:
        sections += bytes(50) + struct.pack("<10xH2IHI", 7, len(records), 0, 0, 20)
    else:
        sections += bytes(56) + struct.pack("<HI", 0x300, 56)
    return Telemetry(sections + struct.pack("<32x2I", len(sections) + 72, 3) + b"8db42d694ccc418790edff439fe026bf")


def nest_messages(path, content):
    for number in reversed(path):
        content = bytes([number << 3 | 2, len(content)]) + content
    return content


def encode_dji(points, is_in_radians=False):
    samples = []
    for point in points:
        lat, lon = np.radians(point[1:3]) if is_in_radians else point[1:3]
        position = b"\x08\x01" * (not is_in_radians) + struct.pack("<BdBd", 0x11, lat, 0x19, lon) * point.is_locked
        samples.append(nest_messages((3, 4, 2, 1), position))
    samples[0] = nest_messages((1, 1, 1), b"dvtm_ac204.proto") + samples[0]
    return Telemetry(samples=tuple(samples), carrier="dji_samples", sample_entry=b"djmd")


def encode_tesla(point):
    position = struct.pack("<BdBd", 0x59, point.lat, 0x61, point.lon) * point.is_locked
    return b"\x08\x01" + struct.pack("<Bf", 0x25, SPEED_M_S) + position + struct.pack("<Bd", 0x69, COURSE_DEG)


CAMERAS = {
    "viofo": in_blocks(lambda point: bytes(32) + encode_floats(point)),
    "viofo a119": in_blocks(encode_floats),
    "viofo stream": in_stream(encode_floats),
    "kenwood": in_blocks(lambda point: b"MN:DRV-A510W".ljust(48, b"\0") + encode_floats(point)),
    "integers": in_blocks(lambda point: b"IQS_A7_20150417".ljust(32, b"\0") + encode_integers(point)),
    "integers without banner": in_blocks(lambda point: bytes(32) + encode_integers(point)),
    "doubles": in_blocks(lambda point: bytes(32) + encode_separate_fields(point, "dQ", KNOTS)),
    "vantrue n4": in_blocks(lambda point: encode_separate_fields(point, "dQ", KNOTS)),
    "vantrue s1": in_blocks(encode_vantrue),
    "vantrue n2s": in_track(encode_fmas),
    "akaso": in_blocks(lambda point: bytes(32) + encode_separate_fields(point, "fI", KM_H)),
    "redtiger": in_blocks(encode_redtiger),
    "redtiger without banner": in_blocks(lambda point: encode_redtiger(point, b"\x0a")),
    "wolfbox": in_track(encode_wolfbox),
    "70mai block": in_blocks(encode_70mai),
    "70mai pro": encode_70mai_table,
    "innovv": in_blocks(encode_innovv),
    "innovv stream": in_stream(encode_innovv),
    "innovv n2": in_stream(lambda point: b"Viidure" + encode_line(point)),
    "xbht": in_blocks(encode_xbht),
    "xgody": in_blocks(lambda point: b"normal:" + encode_line(point, KNOTS)),
    "atc": in_blocks(encode_atc),
    "azdome": in_blocks(lambda point: b"\1\3\xaa\xaa" + encode_xor_text(point, b"%08d" % KM_H)[2:]),
    "rove": in_track(encode_xor_text),
    "rove r2-4k": in_track(encode_rove, sample_entry=b"ssmd"),
    "ambarella": in_track(lambda point: add_length(encode_xor_text(point)), "subtitle_samples", b"text"),
    "blueskysea": in_track(
        lambda point: add_length(encode_xor_text(point, bytes(5) + b"%03d" % KM_H, bytes(4))),
        "subtitle_samples",
        b"text",
    ),
    "lamax": lambda points: Telemetry(box(b"gps0", b"".join(map(encode_xor_text, points)))),
    "kenwood table": encode_kenwood_table,
    "kenwood trailer": encode_kenwood_trailer,
    "e-ace": in_blocks(encode_e_ace),
    "e-ace plain": in_blocks(lambda point: encode_e_ace(point, is_encrypted=False)),
    "shifted nmea": in_blocks(lambda point: bytes(44) + bytes(byte + 16 for byte in encode_rmc(point))),
    "nextbase 512gw": in_blocks(lambda point: bytes(36) + b"20250505120000".ljust(29, b"\0") + encode_rmc(point)),
    "nextbase 512g": in_blocks(encode_big_endian),
    "dod stream": in_stream(encode_big_endian),
    "nextbase 322gw": in_track(encode_nextbase, "subtitle_samples", b"tx3g"),
    "nextbase 622gw": in_track(lambda point: encode_nextbase(point, 1046), "subtitle_samples", b"tx3g"),
    "nextbase of another size": in_track(lambda point: encode_nextbase(point, 512), "subtitle_samples", b"tx3g"),
    "nextbase box": lambda points: Telemetry(box(b"nbmt", b"".join(map(encode_rmc, points)))),
    "nmea subtitles": in_track(lambda point: add_length(encode_rmc(point)), "subtitle_samples", b"tx3g"),
    "nextbase export": encode_nextbase_export,
    "garmin": in_track(encode_garmin, "subtitle_samples", b"text"),
    "garmin with length": in_track(lambda point: add_length(encode_garmin(point)), "subtitle_samples", b"text"),
    "garmin table": encode_garmin_table,
    "ligo scale 1": in_blocks(lambda point: encode_packed(point, 1.524855137)),
    "ligo scale 2": in_blocks(lambda point: bytes(32) + encode_packed(point, 1.456027985)),
    "ligo scale 3": in_stream(lambda point: encode_packed(point, 1.15368)),
    "ligo unscrambled": in_track(lambda point: encode_packed(point, flag=0x14), sample_entry=b"ssmd"),
    "ligo trailer": encode_ligo_trailer,
    "ligo paired trailer": lambda points: encode_ligo_trailer(points, has_packed_copy=True, padding=5000),
    "ligo json": encode_ligo_json,
    "insta360": encode_insta360,
    "insta360 directory": lambda points: encode_insta360(points, has_directory=True),
    "dji": encode_dji,
    "dji radians": lambda points: encode_dji(points, is_in_radians=True),
    "tesla": in_track(encode_tesla, "sei_messages"),
}


def get_record_rate(name):
    """Return the records per second that the camera `name` gives its decoder."""
    return 10 if name.startswith(("nextbase 322", "nextbase 622", "dji", "tesla", "insta360")) else 1
