"""Pictures as a player shows them, and what photos say of themselves."""

import struct
from datetime import timedelta
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from samples import NOON, greys, write_video
from telemetry import box

from wayside import InputError
from wayside.inputs.opening import open_drive, open_drives
from wayside.inputs.scans import read_scan

CORNER = np.pad(np.full((16, 16, 3), 255, np.uint8), ((0, 32), (0, 48), (0, 0)))  # White at the top left.


def first_picture(path):
    frame = next(open_drive(path).footage.frames())
    return frame.picture(frame.size).astype(int)


def encoded(path, picture, options=None, **context):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", 10, {"crf": "8"} | (options or {}))
        for name, value in ({"height": len(picture), "width": picture.shape[1]} | context).items():
            setattr(stream.codec_context, name, value)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")), *stream.encode()])
    return path


def with_matrix(path, a, b, c, d):
    data = bytearray(path.read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), CORNER[:, ::-1]),
        ((1, 0, 0, -1), CORNER[::-1]),
        ((0, 1, 1, 0), CORNER.swapaxes(0, 1)),
        ((0, -1, -1, 0), CORNER[::-1, ::-1].swapaxes(0, 1)),
    ],
)
def test_a_mirrored_video(tmp_path, matrix, shown):
    assert np.abs(first_picture(with_matrix(encoded(tmp_path / "a.mp4", CORNER), *matrix)) - shown).mean() < 3


def test_pixels_that_are_not_square(tmp_path):
    assert first_picture(encoded(tmp_path / "a.mp4", CORNER, sample_aspect_ratio=Fraction(3, 2))).shape == (48, 96, 3)


def test_an_interlaced_video_is_not_combed(tmp_path):
    woven = np.zeros((96, 64, 3), np.uint8)
    woven[::2] = 200
    assert np.ptp(first_picture(encoded(tmp_path / "a.ts", woven, {"flags": "+ildct+ilme"}))) < 10


@pytest.mark.parametrize(("transfer", "grey", "white"), [(18, 0.38, 0.75), (16, 0.38, 0.58)], ids=["HLG", "PQ"])
def test_high_dynamic_range_gets_ordinary_levels(tmp_path, transfer, grey, white):
    """BT.2408 gives both signals for a grey card and for white paper."""
    levels = np.repeat(np.rint(255 * np.array([0, grey, white, 1])).astype(np.uint8), 16)
    picture = first_picture(encoded(tmp_path / "a.mp4", np.tile(levels[:, None], (48, 1, 3)), color_trc=transfer))
    assert picture[0, 8::16, 1] == pytest.approx([0, 109, 242, 255], abs=6)


def test_360_degree_video_is_refused(tmp_path):
    data = (path := write_video(tmp_path / "a.mp4", greys(3))).read_bytes()
    fields = "Spherical>true", "Stitched>true", "StitchingSoftware>x", "ProjectionType>equirectangular"
    words = "<GSpherical:".join(("<rdf:SphericalVideo>", *fields))
    tag = box(b"uuid", bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + words.encode())
    moov, trak = data.rindex(b"moov") - 4, data.rindex(b"trak") - 4
    end = trak + int.from_bytes(data[trak : trak + 4])
    path.write_bytes(
        data[:moov] + box(b"moov", data[moov + 8 : trak] + box(b"trak", data[trak + 8 : end] + tag) + data[end:])
    )
    drives, (error,) = open_drives([path])
    assert not drives and error.cause == "is 360-degree footage"
    with pytest.raises(InputError, match="flat view"):
        open_drive(path)


def test_sixteen_bits_keep_their_shades(tmp_path):
    Image.fromarray(np.tile(np.arange(0, 65536, 1024, np.uint16), (48, 1))).save(tmp_path / "a.png")
    assert first_picture(tmp_path)[0, :, 0].tolist() == list(range(0, 256, 4))


def photograph(folder, seconds, *, clock=None, focal=28):
    for second in seconds:
        time, exif = NOON + timedelta(seconds=second), Image.Exif()
        taken = clock + timedelta(seconds=second - seconds[0]) if clock else time
        exif[IFD.Exif] = {Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}", Base.FocalLengthIn35mmFilm: focal}
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitude: (50, 0, 0.36 * (second % 100)), GPS.GPSLongitude: (8, 0, 0),
            GPS.GPSDateStamp: f"{time:%Y:%m:%d}", GPS.GPSTimeStamp: (time.hour, time.minute, time.second),
        }  # fmt: skip
        Image.fromarray(CORNER).save(folder / f"{second}.jpg", exif=exif)


def test_two_days_in_one_folder_by_a_clock_that_is_reset_each_day(tmp_path):
    (folder := tmp_path / "road.1").mkdir()
    for first in (0, 7 * 86400):
        photograph(folder, range(first, first + 5), clock=NOON.replace(year=2016))
    drives, _ = open_drives([folder])
    assert [(each.name, each.recorded, each.track.time_s.tolist()) for each in drives] == [
        ("road.1-2025-05-05", NOON, [0, 1, 2, 3, 4]),
        ("road.1-2025-05-12", NOON + timedelta(7), [0, 1, 2, 3, 4]),
    ]
    assert len(open_drive(folder).footage.files) == 10  # `segment` takes any folder of pictures.


@pytest.mark.parametrize(("focal", "is_believed"), [(1, False), (15, True), (9999, False)])
def test_an_absurd_focal_length_is_not_believed(tmp_path, focal, is_believed):
    photograph(tmp_path, range(2), focal=focal)
    assert bool(open_drive(tmp_path).camera) == is_believed


def test_a_scan_as_pcl_writes_it(tmp_path):
    fields = "".join(f"property float {name}\n" for name in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 1\n{fields}element face 0\nend_header\n"
    (tmp_path / "a.ply").write_bytes(header.encode() + struct.pack("<3f", 1, 2, 3))
    assert read_scan(tmp_path / "a.ply").tolist() == [[1, 2, 3]]


def test_an_iphones_photos(tmp_path):
    """A HEIF file by ISO 23008-12: one HEVC picture, with its decoder's settings and its size as properties."""
    with av.open(str(tmp_path / "picture.mp4"), "w") as container:
        stream = container.add_stream("libx265", 1, {"x265-params": "log-level=none"})
        stream.codec_context.width, stream.codec_context.height = 64, 64
        frame = av.VideoFrame.from_ndarray(np.pad(CORNER, ((0, 16), (0, 0), (0, 0))), "bgr24")
        container.mux([*stream.encode(frame), *stream.encode()])
    with av.open(str(tmp_path / "picture.mp4")) as container:
        settings, coded = container.streams.video[0].codec_context.extradata, bytes(next(container.demux()))
    start = box(b"ftyp", b"heic\0\0\0\0mif1heic") + box(b"mdat", coded)
    properties = box(b"ipco", box(b"hvcC", settings) + box(b"ispe", struct.pack(">3I", 0, 64, 64)))
    parts = (
        box(b"hdlr", bytes(8) + b"pict" + bytes(13)),
        box(b"pitm", struct.pack(">IH", 0, 1)),
        box(b"iloc", struct.pack(">I2B4H2I", 0, 0x44, 0, 1, 1, 0, 1, len(start) - len(coded), len(coded))),
        box(b"iinf", struct.pack(">IH", 0, 1) + box(b"infe", struct.pack(">I2H4sx", 2 << 24, 1, 0, b"hvc1"))),
        box(b"iprp", properties + box(b"ipma", struct.pack(">2IH3B", 0, 1, 1, 2, 0x81, 2))),
    )
    (folder := tmp_path / "photos").mkdir()
    (folder / "IMG_1.HEIC").write_bytes(start + box(b"meta", bytes(4) + b"".join(parts)))
    assert np.abs(first_picture(folder)[:48] - CORNER).mean() < 5
