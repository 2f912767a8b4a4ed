import struct
import zlib
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from samples import NOON, gpx_text, greys, nmea_text, write_video
from telemetry import blackvue_box, camm_fix

from wayside import InputError
from wayside.inputs.gps import camm
from wayside.inputs.gps.track import Payload, trusted
from wayside.inputs.opening import open_drive, open_drives
from wayside.inputs.views import looking_forwards
from wayside.mapping.stretches import cut


def fill(folder, names, seconds=None):
    """Clips of six seconds, which begin so many seconds after noon."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, second in zip(names.split(), seconds or [0] * 9, strict=False):
        write_video(folder / "clip.mp4", greys(12), rate=2, created=NOON + timedelta(seconds=second)).rename(
            folder / name
        )
    return folder


def grouped(*paths):
    drives, errors = open_drives(paths)
    return {drive.name: [path.stem for path in drive.footage.files] for drive in drives}, [str(each) for each in errors]


def test_a_card_is_split_into_its_recordings(tmp_path):
    names = "GH011552.MP4 GH011553.MP4 GH021552.MP4 GL011552.LRV GL011553.MP4 GOPR0007.MP4 GP010007.MP4 ._GH011552.MP4"
    folder = fill(tmp_path / "DCIM/100GOPRO", names)
    for name in ("GH011552.THM", "GOPR0008.JPG"):
        (folder / name).write_bytes(b"picture")
    recordings = {"GH011552": ["GH011552", "GH021552"], "GH011553": ["GH011553"], "GOPR0007": ["GOPR0007", "GP010007"]}
    assert grouped(tmp_path) == grouped(folder) == (recordings, [])
    assert grouped(folder / "GH*", folder / "*.LRV", folder / "G[OP]*")[0] == dict(list(recordings.items())[:2])
    with pytest.raises(InputError, match="holds 3 recordings"):
        open_drive(folder)


def test_a_folder_of_one_recording_gives_it_its_name_and_a_bad_clip_is_named(tmp_path):
    (fill(tmp_path / "week1", "GX010001.MP4") / "GX020001.MP4").touch()
    recordings, (error,) = grouped(tmp_path / "week1", fill(tmp_path / "week2", "GX010001.MP4"))
    assert list(recordings) == ["week1", "week2"] and "GX020001.MP4: is empty" in error


def test_frames_run_on_through_chapters_and_keep_their_own_numbers(tmp_path):
    frames = list(open_drive(fill(tmp_path, "GH010001.MP4 GH020001.MP4")).footage.frames(11, 14))
    assert [(each.index, each.time_s, each.source.stem, each.in_chapter) for each in frames] == [
        (11, 5.5, "GH010001", (11, 5.5)),
        (12, 6, "GH020001", (0, 0)),
        (13, 6.5, "GH020001", (1, 0.5)),
    ]


def test_a_missing_chapter_is_a_gap_that_a_log_is_not_carried_over(tmp_path):
    (tmp_path / "day.gpx").write_text(gpx_text(range(-50, 50)))
    drive = open_drive(fill(tmp_path, "GH010001.MP4 GH030001.MP4"))
    assert [(each.lead_in, each.stop, bool(each.origin)) for (each,) in cut(drive)] == [(0, 12, True), (12, 24, False)]
    assert drive.notes[0] == "A chapter is missing before GH030001.MP4."
    assert open_drive(tmp_path / "GH030001.MP4").track is None


def test_a_dashcams_clips_are_joined_by_their_clocks_without_the_rear_view(tmp_path):
    fill(tmp_path, "20250505_1_NF.mp4 20250505_1_NR.mp4 20250505_2_EF.mp4 20250505_3_NF.mp4", [0, 0, 5, 90])
    (first, second), _ = open_drives([tmp_path])
    assert [path.stem[-4:] for drive in (first, second) for path in drive.footage.files] == ["1_NF", "2_EF", "3_NF"]
    assert first.footage.time_s.tolist() == [n / 2 for n in range(22)]
    assert next(first.footage.frames(12)).in_chapter == (2, 1)


@pytest.mark.parametrize(
    "names",
    [
        "2025_0505_120000_001F.MP4 2025_0505_120000_002R.MP4",
        "REC_2025_05_05_12_00_00_F.MP4 REC_2025_05_05_12_00_00_R.MP4",
        "NO20250505-120000-000001F.MP4 NO20250505-120000-000001B.MP4",
        "20250505_120000_0001_N_A.MP4 20250505_120000_0001_N_B.MP4",
        "2025-05-05_12-00-00-front.mp4 2025-05-05_12-00-00-back.mp4 2025-05-05_12-00-00-left_repeater.mp4",
        "2025_0505_120000_0001F.MP4 2025_0505_120000_0003T.MP4 2025_0505_120000_0002I.MP4",
        "20250505_120000_NF.mp4 20250505_120000_NO.mp4 20250505_120100_ERS.mp4",
        "20250505120000_0060.mp4 20250505120000_0060_A.mp4",
        "20250505_0001_CAM1_VID.MOV 20250505_0001_CAM2_VID.MOV",
        "250505_120000_001_FH.MP4 250505_120000_001_RH.MP4",
        "FILE0001F.MP4 FILE0001R.MP4",
    ],
)
def test_only_the_front_view_is_a_drive(tmp_path, names):
    assert list(grouped(fill(tmp_path, names))[0].values()) == [[names.split()[0][:-4]]]


@pytest.mark.parametrize(
    ("names", "kept"),
    [
        ("Front/a1.mp4 Rear/a1.mp4 Cabin/a2.mp4", 1),
        ("out/a.mp4 back/a.mp4", 2),
        ("20250505.mp4 20250505_back.mp4", 2),
        ("rear/20250505_120000_R.mp4", 1),
    ],
)
def test_a_view_is_told_by_its_folder_but_the_way_back_is_no_view(names, kept):
    assert looking_forwards(clips := [Path(name) for name in names.split()]) == clips[:kept]


def test_a_surveys_own_pictures_are_no_drive(tmp_path):
    (folder := tmp_path / "proof/A00001").mkdir(parents=True)
    for path in (folder / "found.jpg", tmp_path / "survey.sqlite"):
        path.touch()
    assert "holds no photos or videos" in grouped(tmp_path)[1][0]


def test_a_recording_goes_on_in_the_next_folder(tmp_path):
    fill(tmp_path / "100GOPRO", "GX010001.MP4")
    fill(tmp_path / "101GOPRO", "GX020001.MP4")
    assert list(grouped(tmp_path)[0].values()) == [["GX010001", "GX020001"]]


def test_blackvue_time_keeps_its_origin_when_the_lock_comes_late(tmp_path):
    path, start_ms = write_video(tmp_path / "a.mp4", greys(60)), 1746453600123
    text = nmea_text(range(2), status="V", camera_ms=start_ms) + nmea_text(range(2, 6), camera_ms=start_ms)
    path.write_bytes(path.read_bytes() + blackvue_box(text))
    drive = open_drive(path)
    assert (drive.recorded, drive.track.time_s.tolist(), drive.track.lat_lon[0, 0]) == (
        NOON,
        [2, 3, 4, 5],
        pytest.approx(50.0002),
    )


def test_camm_fixes_without_a_lock_and_other_sensors_are_passed_over():
    packets = camm_fix(50, 8, kind=0), struct.pack("<2H3f", 0, 2, 1, 1, 1), camm_fix(50, -8), camm_fix(50.0001, -8)
    track = trusted(camm.read_fixes([Payload(second, 1, data) for second, data in enumerate(packets)]))
    np.testing.assert_equal((track.time_s, track.lat_lon), ([2, 3], [[50, -8], [50.0001, -8]]))


@pytest.mark.parametrize("size", [(13_000, 13_000), (40_000, 40_000), (30_000, 2)])
def test_a_picture_beyond_the_limit_is_refused_by_its_header(tmp_path, size):
    chunks = b"IHDR" + struct.pack(">2I5B", *size, 8, 2, 0, 0, 0), b"IDAT"
    png = b"".join(struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + png)
    with pytest.raises(InputError, match="over 160 megapixels"):
        open_drive(tmp_path)
