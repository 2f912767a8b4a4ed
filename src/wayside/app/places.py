"""Where things are on this machine. A browser tells a page no paths, so the app shows the folders itself."""

import os
import string
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import DecodeError, json
from natsort import os_sorted
from platformdirs import user_config_path, user_desktop_path, user_documents_path, user_downloads_path

from wayside.app.paths import decode_path, encode_path
from wayside.core.errors import InputError, reading
from wayside.core.files import write_bytes
from wayside.core.windows import extend_path, resolve_path
from wayside.inputs.footage import printable
from wayside.inventory.opening import DATABASE

MOST_RECENT = 8
LAUNCH_TIMEOUT_S = 2
MOUNTS = ("/media/*/*/", "/media/*/", "/run/media/*/*/", "/mnt/*/", "/Volumes/*/")


def own_folder() -> Path:
    return user_config_path("wayside", appauthor=False)


def get_default_parent_directory() -> Path:
    """Return the parent of new surveys. OneDrive and iCloud take over Documents, but not the home directory."""
    return Path.home() / "wayside-surveys"


def recent_surveys() -> list[Path]:
    return [folder for folder in _remembered() if (folder / DATABASE).is_file()]


def remember_survey(folder: Path) -> None:
    recent = list(dict.fromkeys([folder, *_remembered()]))[:MOST_RECENT]
    with suppress(InputError):  # The app works without.
        write_bytes(own_folder() / "recent.json", json.encode(list(map(encode_path, recent))))


def _remembered() -> list[Path]:
    try:
        return list(map(decode_path, json.decode((own_folder() / "recent.json").read_bytes(), type=list[str])))
    except OSError, DecodeError:
        return []


def open_in_file_manager(directory: Path) -> None:
    try:
        if sys.platform == "win32":
            os.startfile(resolve_path(directory))
        else:
            program = "open" if sys.platform == "darwin" else "xdg-open"
            process = subprocess.Popen([program, directory], stdin=subprocess.DEVNULL, start_new_session=True)
            with suppress(subprocess.TimeoutExpired):  # Some file managers run until their window is closed.
                if process.wait(LAUNCH_TIMEOUT_S):
                    raise OSError(f"{program} exited with status {process.returncode}")
    except OSError as error:
        raise InputError(directory, f"could not be opened ({error})", "Open it in your file manager.") from error


def listing(given: str) -> dict[str, Any]:
    """A folder's content, or that of the folder which holds a file. Explorer puts a copied path in quotes."""
    path = decode_path(given.strip().strip('"')).expanduser().absolute() if given else Path.home()
    path = extend_path(path)
    with reading(path):
        folder = path.parent if path.is_file() else path
        entries = os_sorted(
            (each for each in os.scandir(folder) if each.name[0] not in ".$"), key=lambda each: each.name
        )
        rows = [{"name": printable(each.name), "path": Path(each.path), "sort": _sort_of(each)} for each in entries]
    return {
        "path": folder,
        "file": path if path != folder else None,
        "parent": folder.parent if folder.parent != folder else None,
        "entries": sorted(rows, key=lambda row: row["sort"] == "file"),
        "places": [(name, place) for name, place in _places() if os.path.isdir(place)],  # noqa: PTH112
    }


def _sort_of(entry: os.DirEntry[str]) -> str:
    # Unlike pathlib's, these tests say no where they may not look.
    is_survey = os.path.isfile(Path(entry.path, DATABASE))  # noqa: PTH113
    return "survey" if is_survey else "folder" if os.path.isdir(entry) else "file"  # noqa: PTH112


def _places() -> Iterator[tuple[str, Path]]:
    yield from (("Home", Path.home()), ("Desktop", user_desktop_path()))
    yield from (("Documents", user_documents_path()), ("Downloads", user_downloads_path()))
    if os.name == "nt":
        yield from ((f"{letter}:", Path(f"{letter}:/")) for letter in string.ascii_uppercase)
    else:
        mounts = (each for pattern in MOUNTS for each in Path("/").glob(pattern[1:]))
        yield from ((printable(each.name), each) for each in mounts if each.is_mount())
