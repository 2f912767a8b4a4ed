import av
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from samples import NOON, gpx_text, greys, write_video

from wayside import InputError
from wayside.inputs.opening import open_drive
from wayside.mapping.stretches import LEAD_IN_M, cut


def test_frames_keep_their_numbers_after_a_seek(tmp_path):
    footage = open_drive(write_video(tmp_path / "a.mp4", greys(50))).footage
    whole = [(each.index, each.time_s, each.picture((64, 48)).mean()) for each in footage.frames()]
    assert [(each.index, each.time_s, each.picture((64, 48)).mean()) for each in footage.frames(29, 32)] == whole[29:32]
    assert whole[30][:2] == (30, pytest.approx(3.0))


@pytest.mark.parametrize("every", [2, 3, 5])
def test_frames_that_are_passed_over_change_none_that_are_wanted(tmp_path, every):
    wide = np.random.default_rng(0).integers(0, 255, (6, 30, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    for number in (1, 2):
        write_video(tmp_path / f"GH0{number}0001.MP4", [wide[:, n : n + 64].copy() for n in range(number, 80, 2)])
    footage, wanted = open_drive(tmp_path).footage, range(0, 70, every)
    whole = [frame.picture(frame.size).tobytes() for frame in footage.frames()]
    read = {frame.index: frame.picture(frame.size).tobytes() for frame in footage.frames(7, 60, wanted)}
    assert read == {index: whole[index] for index in wanted if 7 <= index < 60}


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_camera_gives_upright_frames(tmp_path, turns):
    upright = np.zeros((48, 64, 3), np.uint8)
    upright[:16, :32] = 255
    stored = np.ascontiguousarray(np.rot90(upright, -turns))
    frame = next(open_drive(write_video(tmp_path / "a.mp4", [stored] * 2, rotation=90 * turns)).footage.frames())
    assert frame.size == (64, 48)
    assert np.abs(frame.picture(frame.size).astype(int) - upright).mean() < 5


def test_a_video_cut_short_is_used_and_said_to_be(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), np.uint8))
    path = write_video(tmp_path / "a.mp4", noise, index_first=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    drive = open_drive(path)
    assert 20 < len(list(drive.footage.frames())) < 35
    assert "cut short" in drive.notes[0]


def test_frames_that_damage_has_smeared_are_left_out(tmp_path):
    wide = np.random.default_rng(0).integers(0, 255, (48, 200, 3), np.uint8)
    path = write_video(tmp_path / "a.mp4", [wide[:, 2 * n : 2 * n + 64].copy() for n in range(48)], index_first=True)
    whole = [frame.picture(frame.size) for frame in open_drive(path).footage.frames()]
    with av.open(str(path)) as container, path.open("r+b") as file:
        for packet in list(container.demux(video=0))[15:18]:
            file.seek(packet.pos)
            file.write(bytes(packet.size))
    read = {frame.index: frame.picture(frame.size) for frame in open_drive(path).footage.frames()}
    assert set(range(24, 48)) < set(read) and all((picture == whole[index]).all() for index, picture in read.items())


def test_a_log_beside_the_video_is_picked_up(tmp_path):
    (tmp_path / "a.b.gpx").write_text(gpx_text(range(-100, 100)))
    drive = open_drive(write_video(tmp_path / "a.b.mp4", greys(31), created=NOON))
    assert (drive.name, drive.recorded, drive.track.time_s.tolist()) == ("a.b", NOON, [0, 1, 2, 3])


def test_stretches_cover_every_frame_once_and_lead_in(tmp_path):
    (tmp_path / "a.gpx").write_text(gpx_text(range(120)))
    (stretches,) = cut(open_drive(write_video(tmp_path / "a.mp4", greys(60) * 2, rate=1, created=NOON)))
    assert [(each.start, each.stop, each.is_last) for each in stretches] == [
        (0, 40, False),
        (40, 80, False),
        (80, 120, True),
    ]
    lead_in = stretches[1].places[stretches[1].start - stretches[1].lead_in]
    assert lead_in == pytest.approx([0, LEAD_IN_M], abs=11)


def photo(path, taken=None, fraction=None, orientation=1, south=None):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    if taken:
        exif.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: taken, Base.SubsecTimeOriginal: fraction or ""})
    if south:
        place = {
            GPS.GPSLatitudeRef: "S",
            GPS.GPSLatitude: south,
            GPS.GPSLongitudeRef: "W",
            GPS.GPSLongitude: (70, 0, 0),
        }
        exif.get_ifd(IFD.GPSInfo).update(place)
    Image.new("RGB", (64, 48)).save(path, exif=exif)


def test_photos_without_times_go_in_natural_order(tmp_path):
    for name in ("p10.jpg", "p2.JPG"):
        photo(tmp_path / name, orientation=6, south=(33, 30, 0))
    (tmp_path / "._p2.JPG").write_bytes(b"resource fork")
    drive = open_drive(tmp_path)
    assert [path.name for path in drive.footage.files] == ["p2.JPG", "p10.jpg"]
    assert (drive.footage.size, drive.track.lat_lon[0].tolist()) == ((48, 64), [-33.5, -70])


def test_photos_go_by_time_and_share_out_a_second(tmp_path):
    for name, second, fraction in (("a", 1, "5"), ("b", 0, None), ("c", 0, None), ("d", 1, None)):
        photo(tmp_path / f"{name}.jpg", f"2025:05:05 12:00:0{second}", fraction)
    footage = open_drive(tmp_path).footage
    assert ([path.stem for path in footage.files], footage.time_s.tolist()) == (list("bcda"), [0, 0.5, 1, 1.5])


def test_one_photo_without_a_time_or_without_content_does_not_upset_the_rest(tmp_path):
    for number, second in enumerate(("00", "05", None, "15")):
        photo(tmp_path / f"{number}.jpg", second and f"2025:05:05 12:00:{second}")
    (tmp_path / "4.jpg").touch()
    drive = open_drive(tmp_path)
    assert (drive.recorded, drive.footage.time_s.tolist()) == (NOON, [0, 5, 10, 15])
    assert "4.jpg: cannot be read" in drive.notes[0] and "1 photos have no time" in drive.notes[1]


def test_a_short_kitti_table_is_named(tmp_path):
    (tmp_path / "image_2").mkdir()
    for number in range(3):
        photo(tmp_path / "image_2" / f"{number:06}.png")
    (tmp_path / "times.txt").write_text("0\n0.1\n")
    with pytest.raises(InputError, match=r"times\.txt: is missing, short or damaged"):
        open_drive(tmp_path)
