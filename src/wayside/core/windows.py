"""Windows' limit on path length, its sharing violations, and its C++ runtime. On other systems these do nothing."""

import ntpath
import sys
import time
from collections.abc import Callable
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path

from wayside.core.errors import InputError

IS_WINDOWS = sys.platform == "win32"

MAX_PATH_LENGTH = 259  # MAX_PATH without its terminating null.
MAX_RELATIVE_LENGTH = 120  # Exceeds the length of every path that wayside creates within a survey.
EXTENDED_PREFIX, EXTENDED_UNC_PREFIX = "\\\\?\\", "\\\\?\\UNC\\"

RETRY_DELAYS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)

CPP_RUNTIME_URL = "https://aka.ms/vc14/vc_redist.x64.exe"


def needs_extended_form(path: str | PathLike[str]) -> bool:
    """Return whether `path`, or a file that wayside creates below it, could exceed MAX_PATH."""
    return IS_WINDOWS and len(ntpath.abspath(path)) + MAX_RELATIVE_LENGTH > MAX_PATH_LENGTH


def extend_path(path: str | PathLike[str], *, force: bool = False) -> Path:
    """Return `path` in extended-length form if it needs that or `force` is set, and otherwise unchanged."""
    if not (force or needs_extended_form(path)) or fspath(path).startswith(EXTENDED_PREFIX):
        return Path(path)
    absolute = ntpath.abspath(path)  # Windows does not normalise an extended-length path.
    return Path(EXTENDED_UNC_PREFIX + absolute[2:] if absolute.startswith("\\\\") else EXTENDED_PREFIX + absolute)


def resolve_path(path: Path) -> Path:
    """Return `path` resolved and without an extended-length prefix, for comparison or display."""
    resolved = str(path.resolve())
    if resolved.startswith(EXTENDED_UNC_PREFIX):
        return Path("\\\\" + resolved.removeprefix(EXTENDED_UNC_PREFIX))
    return Path(resolved.removeprefix(EXTENDED_PREFIX))


def retry_while_open(operation: Callable[[], object]) -> None:
    """Run `operation`, which replaces or deletes a file, and repeat it for about 3 s while Windows refuses it.

    Windows refuses while any process has the file open, as a virus scanner, the indexer or the app's server briefly do.
    """
    for delay_s in RETRY_DELAYS_S if IS_WINDOWS else ():
        try:
            operation()
        except PermissionError:
            time.sleep(delay_s)
        else:
            return
    operation()


def require_cpp_runtime() -> None:
    """Raise `InputError` if ONNX Runtime cannot load. It is the only dependency that ships without msvcp140.dll."""
    if not IS_WINDOWS:
        return
    try:
        import_module("onnxruntime")
    except ImportError as error:
        if "DLL load failed" not in str(error):
            raise
        cause = f"is missing or outdated, so ONNX Runtime cannot start ({str(error).rstrip('. ')})"
        remedy = f"Install it from {CPP_RUNTIME_URL}, and run the same command again."
        raise InputError("The Microsoft Visual C++ runtime", cause, remedy) from error
