"""GPS as cameras and loggers store it."""

import io
import struct
import tarfile
from datetime import timedelta

from samples import NOON


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def blackvue_box(text):
    return box(b"free", box(b"cprt", b"camera") + box(b"gps ", text.encode()))


def camm_fix(lat, lon, kind=3):
    return struct.pack("<2Hdi2d7f", 0, 6, 1.4e9, kind, lat, lon, *[0] * 7)


def gpmf(key, value):
    return struct.pack(">4scBH", key, b"?", 1, len(value)) + value + bytes(-len(value) % 4)


def gps5(fix=3, dop=150):
    return gpmf(
        b"STRM",
        gpmf(b"GPSF", struct.pack(">I", fix))
        + gpmf(b"GPSU", b"250505120000.000")
        + gpmf(b"GPSP", struct.pack(">H", dop))
        + gpmf(b"SCAL", struct.pack(">5i", 10**7, 10**7, 1000, 1000, 100))
        + gpmf(b"GPS5", struct.pack(">10i", 500000000, -80000000, 0, 0, 0, 500000500, -80000000, 0, 0, 0)),
    )


GPS9 = gpmf(
    b"STRM",
    gpmf(b"SCAL", struct.pack(">9i", 10**7, 10**7, 1000, 1000, 100, 1, 1000, 100, 1))
    + gpmf(b"GPS9", struct.pack(">7i2H", 510000000, 90000000, 0, 0, 0, 9256, 43_200_000, 120, 3)),
)


def novatek_record(second, *, lock=b"A", scrambled=False):
    """Of the samples' drive, but in the south and west."""
    lat = 5000 + 60 * second * 1e-4 * (3 if scrambled else 1)
    return struct.pack("<6I4s4f", 12, second // 60, second % 60, 25, 5, 5, lock + b"SW", lat, 830, 21.6, 180)


def novatek_block(second, **options):
    return box(b"free", b"GPS " + bytes(36) + novatek_record(second, **options) + bytes(40))


def stream_packet(payload, *, starts=True):
    return bytes([0x47, 0x03 | 0x40 * starts, 0, 0x10]) + payload.ljust(184, b"\0")


def fit_file(seconds):
    """A definition of records with a time and a position, and then the records."""
    first = int(NOON.timestamp()) - 631_065_600
    body = struct.pack("<3BH10B", 0x40, 0, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    for second in seconds:
        body += struct.pack(
            "<BI2i", 0, first + second, round((50 + second * 1e-4) * 2**31 / 180), round(8 * 2**31 / 180)
        )
    return struct.pack("<2BHI4s", 12, 0x10, 2100, len(body), b".FIT") + body + bytes(2)


def make_camera_fit(seconds, time_source):
    """Return a FIT file whose times count from power-on, 68.25 s before noon.

    `time_source` relates them to UTC: `"correlation"`, `"utc_timestamp"` or None.
    """
    noon = int(NOON.timestamp()) - 631_065_600
    body = struct.pack("<3BH16B", 0x40, 0, 0, 160, 5, 253, 4, 0x86, 0, 2, 0x84, 1, 4, 0x85, 2, 4, 0x85, 6, 4, 0x86)
    for second in seconds:
        angles = round((50 + second * 1e-4) * 2**31 / 180), round(8 * 2**31 / 180)
        utc = noon + second if time_source == "utc_timestamp" else 0xFFFFFFFF
        body += struct.pack("<BIH2iI", 0, 68 + second, 250, *angles, utc)
    if time_source == "correlation":
        body += struct.pack("<3BH10B", 0x41, 0, 0, 162, 3, 253, 4, 0x86, 1, 4, 0x86, 5, 2, 0x84)
        body += struct.pack("<B2IH", 1, noon + 5, 73, 250)
    return struct.pack("<2BHI4s", 12, 0x10, 2100, len(body), b".FIT") + body + bytes(2)


def make_tar(members):
    """Return an archive of `members`, a mapping from names to contents, without its end-of-archive padding."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
        return file.getvalue()


def rows(form, seconds, head="", tail=""):
    """The samples' drive, with a row for each second."""
    times = ((second, NOON + timedelta(seconds=second)) for second in seconds)
    return (
        head
        + "".join(form.format(s=s, lat=50 + s * 1e-4, iso=t.isoformat(), unix=int(t.timestamp())) for s, t in times)
        + tail
    )


def cues(words, seconds):
    return rows("{s}\n00:00:{s:02},000 --> 00:00:{s:02},900\n" + words + "\n\n", seconds)


KML = '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">'
KML_POINT = "<TimeStamp><when>{iso}</when></TimeStamp><Point><coordinates>8,{lat:.5f}</coordinates></Point>"
TCX_POSITION = "<Position><LatitudeDegrees>{lat:.5f}</LatitudeDegrees><LongitudeDegrees>8</LongitudeDegrees></Position>"
LOGS = {
    "kml track": lambda s: (
        rows("<when>{iso}</when>", s, f"{KML}<Placemark><gx:Track>")
        + rows("<gx:coord>8 {lat:.5f} 3</gx:coord>", s, "", "</gx:Track></Placemark></kml>")
    ),
    "kml placemarks": lambda s: rows(f"<Placemark>{KML_POINT}</Placemark>", s, KML, "</kml>"),
    "tcx": lambda s: rows(
        f"<Trackpoint><Time>{{iso}}</Time>{TCX_POSITION}</Trackpoint>",
        s,
        '<TrainingCenterDatabase xmlns="x"><Track>',
        "</Track></TrainingCenterDatabase>",
    ),
    "gnss logger": lambda s: rows(
        "Raw,1,2\nFix,FLP,{lat:.5f},8.0001,4,{unix}300\nFix,GPS,{lat:.5f},8,4,{unix}000\nNMEA,$GPGGA,120000,,,,,0\n",
        s,
        "# Raw,a,b\n# Fix,Provider,LatitudeDegrees,LongitudeDegrees,AccuracyMeters,UnixTimeMillis\n",
    ),
    "providers": lambda s: rows(
        "{iso},{lat:.5f},8.001,30,network\n{iso},{lat:.5f},8.001,90,fused\n{iso},{lat:.5f},8,4,gps\n",
        s,
        "time,lat,lon,accuracy,provider\n",
    ),
    "subtitles": lambda s: cues("<font>[iso : 100] [latitude: {lat:.6f}] [longtitude: 8.000000]</font>", s),
}


def mai70_log(seconds, clip):
    behind = [second - 8 * 3600 for second in seconds]
    return "$V02\n" + "".join(
        rows(f"{{unix}},A,{50 + s * 1e-4:.6f},8.000000,0,1100,1,99,2,{clip},0,0,0\n", [b])
        for s, b in zip(seconds, behind, strict=True)
    )
