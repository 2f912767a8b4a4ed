"""Dashcams' own GPS, their logs, and their clocks. The drive passes 50 N at noon, and goes 0.0001 degrees a second."""

import struct
from datetime import timedelta

import av
import numpy as np
import pytest
from samples import NOON, gpx_text, greys, nmea_text, write_video
from telemetry import blackvue_box, box, cues, mai70_log, novatek_block, novatek_record, stream_packet

from wayside import InputError, Settings
from wayside.inputs.clocks import start_of
from wayside.inputs.opening import open_drive, open_drives

LOCAL = NOON + timedelta(hours=2)


def clip(path, created=None, **options):
    """Of twenty seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, greys(20), rate=1, created=created, **options)


def seconds_passed(drive, *times):
    """By where it is at these times of its own."""
    return ((np.abs(drive.track.at(np.array(times, float))[:, 0]) - 50) * 1e4).round(1).tolist()


@pytest.mark.parametrize("is_listed", [True, False])
def test_novatek_blocks_keep_their_seconds_when_the_lock_comes_late(tmp_path, is_listed):
    data = (path := clip(tmp_path / "a.mp4", LOCAL)).read_bytes()
    blocks = [novatek_block(second, lock=b"V" if second < 3 else b"A") for second in range(20)]
    if is_listed:
        moov, size = data.rindex(b"moov") - 4, len(blocks[0])
        entries = b"".join(struct.pack(">II", len(data) + 176 + size * at, size) for at in range(20))
        data = data[:moov] + box(b"moov", data[moov + 8 :] + box(b"gps ", bytes(8) + entries))
    path.write_bytes(data + b"".join(blocks))
    drive = open_drive(path)
    assert (drive.recorded, drive.track.time_s[0], seconds_passed(drive, 3, 19)) == (NOON, 3, [3, 19])
    assert drive.track.lat_lon[0] == pytest.approx((-50.0003, -8.5), abs=1e-5) and "left out: 3" in drive.notes[0]


def test_scrambled_novatek_positions_are_not_believed(tmp_path):
    path = clip(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes() + b"".join(novatek_block(second, scrambled=True) for second in range(20)))
    assert (drive := open_drive(path)).track is None and "as if they were scrambled" in drive.notes[0]


@pytest.mark.parametrize("lead", [0, 164], ids=["in one packet", "across two"])
def test_novatek_records_in_a_transport_stream(tmp_path, lead):
    records = [bytes(lead) + novatek_record(second) for second in range(20)]
    packets = (stream_packet(each[at : at + 184], starts=not at) for each in records for at in range(0, len(each), 184))
    path = clip(tmp_path / "a.ts")
    path.write_bytes(path.read_bytes() + b"".join(packets))
    assert seconds_passed(drive := open_drive(path), 0, 19) == [0, 19] and drive.recorded == NOON


def test_novatek_records_that_begin_with_the_lock_are_timed_by_the_frames_around_them(tmp_path):
    data = (path := clip(tmp_path / "a.ts")).read_bytes()
    with av.open(str(path)) as container:
        places = [each.pos for each in container.demux() if each.size]
    for second in range(19, 7, -1):
        data = data[: places[second]] + stream_packet(novatek_record(second)) + data[places[second] :]
    path.write_bytes(data)
    assert seconds_passed(open_drive(path), 11, 17) == pytest.approx([11, 17], abs=1)


def test_positions_in_a_videos_own_subtitles(tmp_path):
    with av.open(str(clip(tmp_path / "plain.mp4"))) as source, av.open(str(tmp_path / "a.mkv"), "w") as target:
        (srt := tmp_path / "cues.txt").write_text(cues("N{lat:.5f} E8.00000 40 km/h", range(20)))
        with av.open(str(srt), format="srt") as words:
            streams = {each: target.add_stream_from_template(each.streams[0]) for each in (source, words)}
            for packet, stream in [
                (each, stream) for file, stream in streams.items() for each in file.demux() if each.size
            ]:
                packet.stream = stream
                target.mux(packet)
    srt.unlink()
    assert seconds_passed(open_drive(tmp_path / "a.mkv"), 0, 19) == [0, 19]


def test_each_clip_has_its_own_log_and_one_without_a_lock_borrows_none(tmp_path):
    for second, status in ((0, "V"), (20, "A"), (40, "A"), (3600, "V")):
        start = LOCAL + timedelta(seconds=second)
        clip(tmp_path / f"{start:%Y%m%d_%H%M%S}_NF.mp4", start)
        text = nmea_text(range(second, second + 20), status=status, camera_ms=1746453600000)
        (tmp_path / f"{start:%Y%m%d_%H%M%S}_N.gps").write_text(text)
    (first, second), errors = open_drives([tmp_path])
    assert (first.recorded, first.track.time_s[0], seconds_passed(first, 20, 59)) == (NOON, 20, [20, 59])
    assert not errors and second.track is None and "holds no fix" in second.notes[0]
    with pytest.raises(InputError, match="log of another clip"):
        open_drive(second.path, Settings(gps=tmp_path / "20250505_140020_N.gps"))


def test_a_clip_without_a_lock_is_joined_to_one_that_has_gps_time(tmp_path):
    clip(tmp_path / "1F.mp4", LOCAL)
    path = clip(tmp_path / "2F.mp4", LOCAL + timedelta(seconds=20))
    path.write_bytes(path.read_bytes() + blackvue_box(nmea_text(range(20, 40), camera_ms=1746453600000)))
    assert (drive := open_drive(tmp_path)).recorded == NOON and seconds_passed(drive, 20, 39) == [20, 39]


def test_a_70mai_card_has_one_log_at_its_root(tmp_path):
    names = "NO20250505-140000-000001F.MP4", "NO20250505-140020-000002F.MP4"
    clips = [clip(tmp_path / "Normal/Front" / name) for name in names]
    (tmp_path / "GPSData000001.txt").write_text(mai70_log(range(7, 20), names[0]) + mai70_log(range(20, 40), names[1]))
    assert (drive := open_drive(tmp_path)).recorded == NOON and seconds_passed(drive, 7, 39) == [7, 39]
    assert seconds_passed(open_drive(clips[1], Settings(gps=tmp_path / "GPSData000001.txt")), 0) == [20]


@pytest.mark.parametrize("overlap_s", [0, 3, 5])
def test_loop_clips_that_overlap_and_have_their_time_only_in_their_names(tmp_path, overlap_s):
    for number in range(3):
        clip(tmp_path / f"card/FILE{LOCAL + timedelta(seconds=number * (20 - overlap_s)):%y%m%d-%H%M%S}F.MP4")
    (tmp_path / "phone.gpx").write_text(gpx_text(range(-100, 200)))
    drive = open_drive(tmp_path / "card", Settings(gps=tmp_path / "phone.gpx"))
    assert drive.footage.time_s.tolist() == list(range(60 - 2 * overlap_s)) and seconds_passed(drive, 0, 45) == [0, 45]


@pytest.mark.parametrize(
    ("name", "tags", "start_s"),
    [
        ("VID_20250505_140000", {"creation_time": "2025-05-05T12:01:00Z"}, 0),
        ("PXL_20250505_120000123", {"creation_time": "2025-05-05T12:01:01Z"}, 1),
        ("20250505_174500", {"creation_time": "2025-05-05T12:00:00Z", "com.android.version": "14"}, 0),
        ("renamed", {"creation_time": "2025-05-05T12:01:00Z", "com.android.version": "14"}, 0),
        (
            "IMG_1",
            {"creation_time": "2025-06-01T09:00:00Z", "com.apple.quicktime.creationdate": "2025-05-05T14:00:00+0200"},
            0,
        ),
        ("REC_2025_05_05_12_00_07_F", {"creation_time": "1970-01-01T00:00:00Z"}, 7),
        ("2025-05-05 12.00.00", {"creation_time": "2025-06-01T09:00:00Z"}, 0),
        ("GX012025_0505", {}, None),
    ],
)
def test_when_a_clip_of_a_minute_began(name, tags, start_s):
    assert start_of(tags, name, 60)[0] == (None if start_s is None else NOON + timedelta(seconds=start_s))


@pytest.mark.parametrize("is_embedded", [True, False])
def test_gps_dates_that_are_1024_weeks_early_are_put_right(tmp_path, is_embedded):
    path, early = clip(tmp_path / "a.mp4", NOON), NOON - timedelta(weeks=1024)
    if is_embedded:
        path.write_bytes(path.read_bytes() + blackvue_box(nmea_text(range(20), start=early, camera_ms=1746446400000)))
    (tmp_path / "a.gpx").write_text(gpx_text(range(-30, 90), start=early))
    assert (
        (drive := open_drive(path)).recorded == NOON and seconds_passed(drive, 5) == [5] and "1,024" in drive.notes[0]
    )


def test_a_phones_time_lapse_runs_through_its_log_at_its_pace(tmp_path):
    (tmp_path / "a.gpx").write_text(gpx_text(range(-30, 300)))
    drive = open_drive(clip(tmp_path / "a.mp4", NOON, tags={"com.android.capture.fps": "0.1"}))
    assert drive.recorded == NOON and seconds_passed(drive, 0, 19) == [0, 190]


def test_a_loggers_elapsed_seconds_need_the_offset(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Time (s),Lat,Lon\n" + "".join(f"{n},{50 + (n - 30) * 1e-4:.5f},8\n" for n in range(4, 90))
    )
    with pytest.raises(InputError, match="seconds at the first frame"):
        open_drive(path := clip(tmp_path / "a.mp4", NOON))
    assert seconds_passed(open_drive(path, Settings(clock_offset_s=30)), 0, 19) == [0, 19]
