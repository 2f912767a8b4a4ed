"""Corrections on their way into the record, so that a reviewer never waits for an audit or an export.

Each entry is a file. It counts from the moment it is written, is filed by the survey's next writer, and is deleted once
the outputs show it. Filing it twice changes nothing.
"""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

from wayside.core.errors import InputError
from wayside.core.files import delete_file, write_bytes
from wayside.inventory.corrections import Correction, Lesson

FOLDER = "corrections"


class InboxEntry(Struct, dict=True):
    corrections: list[Correction]
    is_undone: bool = False  # If so, they are taken back.
    lessons: list[Lesson] = []  # Of the only correction, in an entry from before format 6.
    drives: dict[str, int] = {}  # The ids of those that they name, which may be renamed meanwhile.
    lessons_by_asset: dict[str, list[Lesson]] = {}

    @cached_property
    def by_asset(self) -> dict[str, Correction]:
        """They are one step, with one correction for each asset. A merge or an acceptance is a step of its own."""
        return {each.asset_id: each for each in self.corrections}


class Inbox:
    def __init__(self, survey: Path) -> None:
        self.folder, self._read = survey / FOLDER, dict[str, InboxEntry]()

    def names(self) -> list[str]:
        """In the order of arrival."""
        return sorted(path.name for path in self.folder.glob("[0-9]*.msgpack"))

    def entries(self) -> dict[str, InboxEntry]:
        found = ((name, self._read.get(name) or self._entry(name)) for name in self.names())
        self._read = {name: entry for name, entry in found if entry}
        return self._read

    def find_damaged_entries(self) -> Iterator[InputError]:
        for name in self.names():
            try:
                self._entry(name)
            except InputError as error:
                yield error

    def put(self, entry: InboxEntry) -> None:
        number = max([time.time_ns(), *(int(Path(name).stem) + 1 for name in self.names()[-1:])])
        write_bytes(self.folder / f"{number:020}.msgpack", msgpack.encode(entry))

    def delete(self, names: Iterable[str]) -> None:
        for name in sorted(names):  # An undoing must outlast what it undoes.
            delete_file(self.folder / name)

    def _entry(self, name: str) -> InboxEntry | None:
        try:
            return msgpack.decode((self.folder / name).read_bytes(), type=InboxEntry)
        except FileNotFoundError:  # The record has it by now.
            return None
        except DecodeError as error:
            raise InputError(self.folder / name, "is damaged", "Delete it, and make that correction again.") from error
