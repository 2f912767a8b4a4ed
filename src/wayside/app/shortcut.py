"""A file on the desktop that starts the app."""

import re
import shlex
import sys
from pathlib import Path

from platformdirs import user_desktop_path

from wayside.core.files import write_bytes
from wayside.inventory.opening import require_a_survey


def make_shortcut(survey: Path | None = None, platform: str = sys.platform) -> Path:
    if survey:
        require_a_survey(survey)
    name = f"wayside {survey.resolve().name}" if survey else "wayside"
    command = [sys.executable, "-m", "wayside", "app", *([str(survey.resolve())] if survey else [])]
    if platform == "win32":
        command[0] = command[0].replace("python.exe", "pythonw.exe")  # It opens no console.
        words = " ".join(f'"{word}"'.replace("%", "%%") for word in command)
        suffix, text = ".cmd", f'@chcp 65001 >nul\r\n@start "" {words}\r\n'
    elif platform == "darwin":
        suffix, text = ".command", f"#!/bin/sh\nexec {shlex.join(command)}\n"
    else:
        words = " ".join(map(_desktop_word, command))
        suffix, text = (
            ".desktop",
            f"[Desktop Entry]\nType=Application\nName={_escaped(name)}\nExec={words}\nTerminal=false\n",
        )
    write_bytes(path := user_desktop_path() / f"{name}{suffix}", text.encode(errors="surrogateescape"))
    path.chmod(0o755)
    return path


def _desktop_word(word: str) -> str:
    """It is quoted as for a shell, and then escaped as any text of a desktop entry is."""
    return _escaped('"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") + '"')


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")
