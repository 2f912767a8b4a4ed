"""Writing a file so that a failure leaves the old one whole."""

import glob
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from wayside.core.errors import InputError
from wayside.core.windows import retry_while_open


def replace_file(source: Path, target: Path) -> None:
    retry_while_open(lambda: source.replace(target))


def delete_file(path: Path) -> None:
    """Delete `path` if it exists. Raise `InputError` if that is refused."""
    try:
        retry_while_open(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise unwritable(path, error) from error


@contextmanager
def staging_directory(target: Path) -> Iterator[Path]:
    """Yield a temporary directory beside `target`, whose files inherit the permissions of `target.parent`.

    `TemporaryDirectory` is owner-only, and on Windows a file keeps that ACL when it is moved out.
    """
    directory = target.with_name(f".{target.stem}.{secrets.token_hex(4)}")
    directory.mkdir(parents=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def utf8_alias(path: Path) -> Iterator[Path]:
    """Yield an absolute path to `path` that is valid UTF-8, as GDAL requires. `path` need not exist.

    If `path` is not, the alias is a temporary symbolic link, beside links to its sidecar files, such as `.dbf`.
    """
    path = path.resolve()
    if str(path).encode(errors="ignore").decode() == str(path):
        yield path
        return
    with TemporaryDirectory(prefix="wayside-") as directory:
        stem = path.stem.encode(errors="ignore").decode() or "file"
        for file in {path, *path.parent.glob(f"{glob.escape(path.stem)}.*")}:
            if file.stem == path.stem:
                Path(directory, stem + file.suffix).symlink_to(file)
        yield Path(directory, stem + path.suffix)


@contextmanager
def replacing(path: Path, put: Callable[[Path, Path], object] = replace_file) -> Iterator[Path]:
    """Gives a path beside `path` to write to, and `put`s it in place once the block has ended well."""
    draft = path.parent / f".{path.stem}.part{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        retry_while_open(lambda: draft.unlink(missing_ok=True))
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # Else a power cut can leave the new name on an empty file.
        put(draft, path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def replace_files(sources: Mapping[Path, Path], backup_directory: Path) -> None:
    """Move each value of `sources` to its key, or delete the key if the value does not exist: all of them or none."""
    backups = {
        path: Path(shutil.copy2(path, backup_directory / f"{index}.old"))
        for index, path in enumerate(sources)
        if path.exists()
    }
    with ExitStack() as rollback:
        for path, source in sources.items():
            if source.exists():
                replace_file(source, path)
            else:
                delete_file(path)
            if path in backups:
                rollback.callback(replace_file, backups[path], path)
            else:
                rollback.callback(delete_file, path)
        rollback.pop_all()


def unwritable(path: Path, error: Exception) -> InputError:
    return InputError(
        path,
        f"cannot be written ({getattr(error, 'strerror', None) or error})",
        "Check the path and the free space, close any program that has it open, and run the same command again.",
    )
