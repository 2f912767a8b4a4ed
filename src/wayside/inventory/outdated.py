"""The sign that a survey's report and tables are behind its record. It outlives a kill."""

from pathlib import Path

from wayside.core.files import delete_file, write_bytes
from wayside.inventory.inbox import Inbox

NAME = "OUTDATED.txt"
TEXT = b"The report and the tables here are behind the survey. The next wayside command on it writes them again.\r\n"


def mark_outdated(folder: Path) -> None:
    """Before the record changes."""
    if not (folder / NAME).exists():
        write_bytes(folder / NAME, TEXT)


def is_outdated(folder: Path) -> bool:
    return (folder / NAME).exists() or bool(Inbox(folder).names())


def mark_current(folder: Path) -> None:
    """Unless corrections have come since the outputs were begun."""
    if not Inbox(folder).names():
        delete_file(folder / NAME)
