"""Windows' restrictions, faked where the tests run on another system."""

import ntpath
import os
import re
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest
import typer
from samples import greys, write_video
from staging import post

import wayside
from wayside.cli.main import app
from wayside.core import files, windows
from wayside.core.errors import InputError
from wayside.outputs.layers import Target

LONG_NAME = "d" * 200


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(windows, "IS_WINDOWS", True)
    monkeypatch.setattr(windows, "RETRY_DELAYS_S", (0, 0, 0))


@pytest.fixture
def survey(tmp_path, staged_drives):
    wayside.audit(staged_drives([post(4, 30), post(4, 50)], [post(4, 30)]), tmp_path / "survey")
    return tmp_path / "survey"


def hold_open(monkeypatch, path, attempt_count):
    """Make the next `attempt_count` attempts to replace or delete `path` fail with a sharing violation."""
    attempts = iter(range(attempt_count))

    def wrap(operation):
        def refuse(*arguments):
            if path in arguments and next(attempts, None) is not None:
                raise PermissionError(13, "The file is being used by another process")
            return operation(*arguments)

        return refuse

    monkeypatch.setattr(os, "replace", wrap(os.replace))
    monkeypatch.setattr(os, "unlink", wrap(os.unlink))


def test_briefly_open_file_is_replaced_and_deleted(on_windows, tmp_path, monkeypatch):
    (path := tmp_path / "assets.csv").write_bytes(b"old")
    hold_open(monkeypatch, path, 3)
    files.write_bytes(path, b"new")
    assert path.read_bytes() == b"new"
    hold_open(monkeypatch, path, 3)
    files.delete_file(path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("operation", [files.delete_file, lambda path: files.write_bytes(path, b"new")])
def test_file_that_stays_open_is_kept_and_named(on_windows, tmp_path, monkeypatch, operation):
    (path := tmp_path / "assets.csv").write_bytes(b"old")
    hold_open(monkeypatch, path, 4)
    with pytest.raises(InputError, match=r"assets\.csv.*close any program"):
        operation(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.skipif(sys.platform == "win32", reason="Reads POSIX modes.")
def test_no_output_is_moved_out_of_an_owner_only_directory(survey, tmp_path, monkeypatch):
    (output_directory := tmp_path / "exports").mkdir()
    modes, replace = [], os.replace

    def record_mode(source, target):
        modes.append(Path(source).parent.stat().st_mode)
        replace(source, target)

    monkeypatch.setattr(os, "replace", record_mode)
    for name in ("assets.shp", "assets.gpkg", "assets.xlsx"):
        wayside.export(survey, output_directory / name)
    wayside.backup(survey, output_directory / "survey.zip")
    assert set(modes) == {output_directory.stat().st_mode}
    assert not list(output_directory.glob(".*"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"C:\surveys\north", r"C:\surveys\north"),
        (f"C:/{LONG_NAME}/old/../north", rf"\\?\C:\{LONG_NAME}\north"),
        (rf"\\server\share\{LONG_NAME}", rf"\\?\UNC\server\share\{LONG_NAME}"),
        (rf"\\?\C:\{LONG_NAME}", rf"\\?\C:\{LONG_NAME}"),
    ],
    ids=["short", "drive", "UNC", "extended"],
)
def test_long_path_is_extended(on_windows, monkeypatch, path, expected):
    monkeypatch.setattr(windows, "Path", PureWindowsPath)
    monkeypatch.setattr(ntpath, "abspath", ntpath.normpath)
    assert str(windows.extend_path(path)) == expected


def test_export_and_survey_paths_have_the_same_form(on_windows, monkeypatch):
    """Otherwise an export would not be recognised as one of the survey's own files."""
    monkeypatch.setattr(windows, "Path", PureWindowsPath)
    survey = PureWindowsPath("C:/", "d" * (windows.MAX_PATH_LENGTH - windows.MAX_RELATIVE_LENGTH - 3))
    target = Target(survey / "assets.csv", survey)
    assert not windows.needs_extended_form(survey) and windows.needs_extended_form(target.path)
    assert target.path.parent == target.survey


def test_survey_files_are_within_the_reserved_length(survey):
    longest_asset_id, temporary_affixes = "x" * 60, "..part"
    length = max(len(str(path.relative_to(survey))) for path in survey.rglob("*"))
    assert any(survey.glob("proof/*/*.jpg"))
    assert length + len(longest_asset_id + temporary_affixes) < windows.MAX_RELATIVE_LENGTH


@pytest.mark.parametrize("command", ["audit", "segment"])
def test_missing_cpp_runtime_is_named(on_windows, monkeypatch, run, tmp_path, command):
    def fail_import(_):
        raise ImportError("DLL load failed while importing onnxruntime_pybind11_state: Das Modul wurde nicht gefunden.")

    monkeypatch.setattr(windows, "import_module", fail_import)
    monkeypatch.setattr(windows, "MAX_PATH_LENGTH", 32_767)
    status, message = run(command, write_video(tmp_path / "a.mp4", greys(5)), "-o", tmp_path / "output")
    assert status == 2 and re.search(r"Visual C\+\+ runtime.*vc_redist\.x64\.exe", message)


def list_commands(command, words=()):
    yield words
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_commands(subcommand, (*words, name))


def test_output_in_a_legacy_code_page(survey):
    wayside.change_drives(survey, rename={"day0": "道路 é"})
    commands = [[*words, "--help"] for words in list_commands(typer.main.get_command(app))]
    commands += [["drives", str(survey)], ["explain", str(survey), "A00002"], ["check", "道路"], ["道路"]]
    program = (
        "import contextlib, sys; from wayside.cli.main import main\n"
        f"for sys.argv[1:] in {commands!a}:\n"
        "    with contextlib.suppress(SystemExit): main()"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp437"}
    result = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, encoding="cp437")
    assert result.returncode == 0, result.stderr
    assert "?? é" in result.stdout and "??: is not a survey" in result.stderr


def test_installer_uses_only_local_files_that_exist():
    root = Path(__file__).parents[2]
    script = (root / "install-windows.cmd").read_bytes().decode("ascii")
    assert script.count("\n") == script.count("\r\n")
    assert set(re.findall(r"goto (\w+)", script)) == set(re.findall(r"^:(\w+)", script, re.MULTILINE))
    assert re.findall(r"pip install .* (\S+)\r", script) == ["."]
    for name in re.findall(r"(?:--constraints |=<|if not exist )([\w.\\-]+)", script):
        assert (root / name.replace("\\", "/")).is_file()
