"""Every parser that this project wrote, with a sound sample for test_damage.py and benchmarks/fuzz.py to damage."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
from camera_files import Telemetry, make_source
from camera_formats import CAMERAS, encode_line, make_points
from samples import gpx_text, nmea_text
from telemetry import (
    GPS9,
    LOGS,
    blackvue_box,
    box,
    camm_fix,
    cues,
    fit_file,
    gpmf,
    gps5,
    mai70_log,
    make_camera_fit,
    make_tar,
    novatek_block,
    novatek_record,
    stream_packet,
)

from wayside import InputError, read_calibration
from wayside.core.tables import as_text
from wayside.inputs.clocks import start_of
from wayside.inputs.gps import camm, gopro
from wayside.inputs.gps.embedded import read_embedded_gps
from wayside.inputs.gps.finding import log_named_like
from wayside.inputs.gps.logs import parse_log, read_log
from wayside.inputs.gps.protobuf_records import find_tesla_message
from wayside.inputs.gps.track import Payload, trusted
from wayside.inputs.gravity import read_gravity
from wayside.inputs.scans import read_scan
from wayside.inventory.agency.register import read_register


def _read_file_gps(data):
    return _sound(read_embedded_gps(make_source(Telemetry(data), 4)).track)


def _make_camera_parser(telemetry):
    """Return a parser and a sample: the whole file, or one of the samples of the camera's track."""
    if not telemetry.samples:
        return _read_file_gps, make_source(telemetry, 4).file.read()

    def parse(data):
        samples = *telemetry.samples[:-2], data, data
        return _sound(read_embedded_gps(make_source(telemetry._replace(samples=samples), 4)).track)

    return parse, telemetry.samples[-2]


def _find_tesla_fixes(data):
    message = find_tesla_message(memoryview(data))
    return message and _make_camera_parser(CAMERAS["tesla"](POINTS))[0](message)


def _read_ddpai_archive(path):
    clip = path.parent.parent / "200video/front/20250505140000_0004.mp4"
    return _sound((log := log_named_like(clip)) and log.readings[0])


def _sound(track):
    if track is not None:
        assert (np.diff(track.time_s) > 0).all() and (np.abs(track.lat_lon) <= (90, 180)).all()
        assert track.started is None or track.started.year > 1900
        assert track.at(track.time_s[:1]).shape == (1, 2)
    return track


def _log(data):
    return [_sound(track) for track in parse_log([as_text(data)], Path("a.log")).readings]


def _through_a_file(name, read):
    def parse(data):
        with TemporaryDirectory() as folder:
            (Path(folder) / name).parent.mkdir(exist_ok=True)
            (Path(folder) / name).write_bytes(data)
            return read(Path(folder) / name)

    return parse


def _as_ods(path):
    content = path.read_bytes()
    with ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
    return path


ODS = b"""<o:document xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">
<t:table t:name="A"><t:table-row><t:table-cell><p>id</p></t:table-cell><t:table-cell><p>km</p></t:table-cell>
</t:table-row><t:table-row t:number-rows-repeated="2"><t:table-cell t:number-rows-spanned="2"><p>H<s/>1</p>
</t:table-cell><t:table-cell o:value-type="float" o:value="1.5" t:number-columns-repeated="1"/></t:table-row>
</t:table></o:document>"""


def _calibration(path):
    rig = read_calibration(path).for_size((64, 48))
    return rig.camera((64, 48)), rig.in_picture(np.ones((3, 4)), (64, 48))


POINTS = make_points(4)
TESLA_UNIT = b"\6\5\x26BBBi" + CAMERAS["tesla"](POINTS).samples[0] + b"\x80"
PARSERS = {
    "gpx": (_log, gpx_text(range(4)).encode()),
    "nmea": (_log, nmea_text(range(4)).encode()),
    "unchecked nmea": (_log, b"$GPZDA,120000,05,05,2025,,\n$GPGGA,120000,5000.1,N,00800.1,E,1,5,1.6,,,,,,\n"),
    "csv": (_log, b"DATE,TIME,VALID,LATITUDE,N/S,LONGITUDE,HDOP\n" + b"05/06/25,120001,SPS,50.1234,N,8 15.5W,1\n" * 2),
    "iso csv": (_log, b"time;lat;lon\n2025-05-05T12:00:00+02:00;50,1234;8,1\n1746439201;50,1235;8,1\n"),
    "gps5": (lambda data: _sound(trusted(gopro.read_fixes([Payload(0, 1, data)]))), gpmf(b"DEVC", gps5())),
    "gps9": (lambda data: _sound(trusted(gopro.read_fixes([Payload(0, 1, data)]))), gpmf(b"DEVC", GPS9)),
    "gravity": (
        lambda data: read_gravity([Payload(0, 1, data)]).tolist(),
        gpmf(b"DEVC", gpmf(b"STRM", gpmf(b"ORIN", b"zxY") + gpmf(b"ACCL", struct.pack(">3h", -960, 0, 280)))),
    ),
    "camm": (lambda data: _sound(trusted(camm.read_fixes([Payload(0, 1, data)]))), camm_fix(50, 8)),
    "blackvue": (
        _read_file_gps,
        box(b"ftyp", b"isom") + blackvue_box(nmea_text(range(3), camera_ms=1746446400000)),
    ),
    **{name: (_log, text(range(4)).encode()) for name, text in LOGS.items()},
    "other subtitles": (
        _log,
        (
            cues("GPS(8.0000,50.0001,9)", [0])
            + cues("N50.00010 E8.00000", [1])
            + cues("gsensori,4;GPRMC,120002,A,5000.01,N,00800.0,E,,,050525", [2])
        ).encode(),
    ),
    "70mai": (_log, mai70_log(range(4), "NO20250505-140000-1F.MP4").encode()),
    "fit": (_through_a_file("a.fit", lambda path: _sound(read_log(path).readings[0])), fit_file(range(4))),
    "novatek": (
        _read_file_gps,
        box(b"moov", box(b"gps ", struct.pack(">6I", 1, 2, 40, 140, 172, 140))) + novatek_block(0) + novatek_block(1),
    ),
    "novatek stream": (
        _read_file_gps,
        b"".join(stream_packet(novatek_record(n)) + 2 * b"\x47".ljust(188, b"\0") for n in range(2)),
    ),
    **{name: _make_camera_parser(encode(POINTS)) for name, encode in CAMERAS.items()},
    "tesla packet": (_find_tesla_fixes, struct.pack(">I", len(TESLA_UNIT)) + TESLA_UNIT),
    "gll and gns": (_log, b"$GPGLL,5000.1,N,00800.1,E,120000,A,A\n$GNGNS,120001,5000.1,N,00800.1,E,AN,5,1.6,,,,\n"),
    "ligo log": (_log, b"\n".join(map(encode_line, POINTS))),
    "ddpai archive": (
        _through_a_file("203gps/20250505140000_0004.git", _read_ddpai_archive),
        make_tar({"20250505140000_0004.gpx": b"$GPSCAMTIME 20250505140000\n" + nmea_text(range(4)).encode()}),
    ),
    "fit from power-on": (
        _through_a_file("a.fit", lambda path: _sound(read_log(path).readings[0])),
        make_camera_fit(range(4), "correlation"),
    ),
    "time in a name": (
        lambda data: start_of({"creation_time": as_text(data[:20])}, as_text(data[20:]), 60),
        b"2025-05-05T12:01:00ZVID_20250505_140000",
    ),
    "register": (
        _through_a_file("a.csv", lambda path: read_register(path, None, {}).rows),
        b'id;type;PK;Metros;lat;lon;notes\nH1;Hito;12;32;47 30 1.5N;9.25 W;"a\nb"\nH2;R1-1;12+050;;;;"\n',
    ),
    "wkt register": (
        _through_a_file("a.csv", lambda path: read_register(path, None, {}).rows),
        b'id,WKT,Chainage (m)\nH1,POINT (9.25 47.5),"12,032"\n',
    ),
    "ods register": (_through_a_file("a.ods", lambda path: read_register(_as_ods(path), None, {}).rows), ODS),
    "calibration": (
        _through_a_file("a.yaml", _calibration),
        b"camera_matrix: [50, 0, 32, 0, 50, 24, 0, 0, 1]\nlaser_to_camera: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
        b"distortion_coefficients: {data: [-0.1, 0, 0, 0]}\nimage_width: 64\nimage_height: 48\n",
    ),
    "kitti calibration": (
        _through_a_file("calib.txt", _calibration),
        b"P2: 50 0 32 4 0 50 24 0 0 0 1 0\nTr: 0 -1 0 0 0 0 -1 0 1 0 0 0\n",
    ),
    "scan": (_through_a_file("a.bin", lambda path: read_scan(path) is not None), bytes(32)),
}


def survives(name, data):
    """The parser's result, or None if it refused clearly. Anything else that it raises is a fault."""
    try:
        return PARSERS[name][0](data)
    except InputError as error:
        assert error.cause and error.remedy
        return None
