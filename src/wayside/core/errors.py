"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """Input that the user can mend. The message names the file, the cause and the remedy."""

    def __init__(self, source: Path | str, cause: str, remedy: str) -> None:
        super().__init__(source, cause, remedy)
        self.source, self.cause, self.remedy = source, cause, remedy

    def __str__(self) -> str:
        return f"{self.source}: {self.cause.rstrip('.')}. {self.remedy}"


class FootageError(InputError):
    """A fault of one drive, found while reading it, which need not stop the others."""


class NotALogError(InputError):
    """A file that was read as a GPS log may be something else altogether."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the system's refusal of a file that the user named into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the name and the folder.") from error
