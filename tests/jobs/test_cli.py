import subprocess
import sys

import pytest
from samples import NOON, gpx_text, greys, read_table, write_video

from wayside.core.extras import MODULES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "does not exist"),
        ("empty.mp4", b"", "is empty"),
        ("[red]notes.mp4", b"not a video at all", "cannot be read as a video"),
        ("log.gpx", b"<gpx/>", "is a GPS log"),
        ("photos/1.jpg", b"not a photo", "cannot be read as a picture"),
        ("papers/readme.txt", b"", "holds no photos"),
    ],
)
def test_a_bad_drive_gets_one_message_and_leaves_nothing(run, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    status, message = run("audit", name.split("/")[0], "-o", "survey")
    assert (status, len(message.splitlines())) == (2, 1)
    assert message.startswith(name.split("/")[0]) and cause in message
    assert not (tmp_path / "survey").exists()


def test_a_camera_that_never_moves_is_told_so(run, tmp_path):
    status, message = run("audit", write_video(tmp_path / "parked.mp4", greys(1) * 20), "-o", "survey")
    assert status == 2 and "too little travel" in message


def test_a_setting_out_of_range_is_named(run):
    assert run("audit", "a.mp4", "-o", "survey", "--fov", "nan") == (
        2,
        "field of view: nan is out of range. Give a value from 20 to 160.\n",
    )


def test_track_is_timed_from_the_first_frame(run, tmp_path):
    write_video(tmp_path / "a.mp4", greys(21), created=NOON)
    (tmp_path / "a.gpx").write_text(gpx_text(range(-50, 50)))
    assert run("track", "a.mp4", "-o", "a.csv") == (0, "")
    assert read_table(tmp_path / "a.csv") == [
        {"time_s": f"{n}.0", "lat": f"{50 + n / 1e4}", "lon": "8.0"} for n in range(3)
    ]


@pytest.mark.parametrize(("name", "text"), [("a.gpx", gpx_text(range(5))), ("a.csv", "time,lat,lon\n1746446400,50,8")])
def test_track_will_not_overwrite_a_log(run, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert run("track", name, "-o", name)[0] == 2
    assert (tmp_path / name).read_text() == text


@pytest.mark.parametrize("command", ["simulate", "demo"])
def test_simulated_drives_keep_clear_of_real_work(run, tmp_path, command):
    before = write_video(tmp_path / "day1.mp4", greys(3)).read_bytes()
    assert run(command, "-o", tmp_path)[0] == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_help_does_not_wait_for_torch():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wayside", "--help"], capture_output=True, text=True
    )
    assert "audit" in done.stdout and "torch" not in done.stderr


@pytest.mark.parametrize(
    ("command", "extras"),
    [
        ("audit a.mp4 -o s --device reference", "torch"),
        ("audit a.mp4 -o s --device cuda", "torch"),
        ("audit a.mp4 -o s --matcher microsoft/resnet-50", "torch"),
        ("audit a.mp4 -o s --cluster tcp://127.0.0.1:1", "cluster"),
        ("audit a.mp4 a.bag -o s", "laser"),
        ("align a.mp4 a.mp4 -o a.csv --method resnet-gem", "torch"),
        ("align a.mp4 a.mp4 -o a.csv --method hessian-sift", "hessian"),
        ("segment a.mp4 -o s --method ccrf", "laser"),
        ("train segmenter data -o a.safetensors", "torch,laser"),
        ("train matcher a.mp4 -o a.safetensors", "torch"),
        ("evaluate matching a.mp4 -o s", "plots"),
        ("evaluate segmentation data -o s", "plots,laser"),
    ],
)
def test_a_command_that_lacks_an_extra_gives_the_line_that_installs_it(run, tmp_path, monkeypatch, command, extras):
    write_video(tmp_path / "a.mp4", greys(3))
    (tmp_path / "a.bag").touch()
    for module in {module for modules in MODULES.values() for module in modules}:
        monkeypatch.setitem(sys.modules, module, None)
    status, message = run(*command.split())
    assert status == 2 and message.endswith(f' -m pip install "wayside[{extras}]"\n')


def test_the_plain_commands_import_no_extra():
    blocked = {module for modules in MODULES.values() for module in modules}
    script = f"""import sys; sys.modules.update(dict.fromkeys({blocked}))
import wayside, wayside.cli.main, wayside.app.server, wayside.lab.simulation.film, wayside.lab.evaluation.audits
[getattr(wayside, name) for name in wayside.__all__]"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_tag_in_another_code_page_does_no_harm(run, tmp_path):
    video = write_video(tmp_path / "a.mp4", greys(21), created=NOON)
    video.write_bytes(video.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    (tmp_path / "a.gpx").write_text(gpx_text(range(-50, 50)))
    assert b"\xe9oHandler" in video.read_bytes() and run("track", "a.mp4", "-o", "a.csv") == (0, "")
