"""People's corrections in `survey.sqlite`."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime

from wayside.core.findings import PassKey, Status
from wayside.core.labels import Kind
from wayside.inventory.amend import in_force
from wayside.inventory.corrections import BEFORE_ALL, OF_A_ROW, Action, Correction, Lesson
from wayside.inventory.drives import Drives
from wayside.inventory.inbox import Inbox, InboxEntry
from wayside.inventory.outdated import mark_outdated


class Corrections:
    def __init__(self, database: sqlite3.Connection, inbox: Inbox, drives: Drives) -> None:
        self.database, self.inbox, self.drives = database, inbox, drives

    def all(self, asset_id: str | None = None) -> list[Correction]:
        """In the order in which they were made, with those in the inbox."""
        return self.of([asset_id]) if asset_id else self._where("TRUE", [], lambda entry: entry.corrections)

    def of(self, names: Collection[str]) -> list[Correction]:
        condition, chosen = "asset_id IN (SELECT value FROM json_each(?))", [json.dumps(list(names))]
        return self._where(
            condition, chosen, lambda entry: map(entry.by_asset.__getitem__, entry.by_asset.keys() & names)
        )

    def of_action(self, action: Action) -> list[Correction]:
        return self._where(
            "action = ?", [action], lambda entry: entry.corrections * (entry.corrections[0].action == action)
        )

    def _where(
        self, condition: str, values: list[str], among: Callable[[InboxEntry], Iterable[Correction]]
    ) -> list[Correction]:
        entries = self.inbox.entries()  # First, since one that is deleted meanwhile is in the record by then.
        stored = self.database.execute(
            "SELECT asset_id, action, value, drive, pass, made, corrections.status, day FROM corrections"
            f" LEFT JOIN assets USING (asset_id) WHERE {condition} AND (id NOT NULL OR asset_id GLOB '{OF_A_ROW}*')"
            " ORDER BY number",
            values,
        )
        filed = [
            Correction(
                name, Action(action), value, (drive, run), datetime.fromisoformat(made), status and Status(status),
                day and date.fromisoformat(day),
            )
            for name, action, value, drive, run, made, status, day in stored
        ]  # fmt: skip
        known, undone = {each.key for each in filed} if entries else set(), set[tuple[str, datetime]]()
        for entry in entries.values():
            own = among(entry)
            if entry.is_undone:
                undone.update(each.key for each in own)
            else:
                filed += [self._renamed(each, entry) for each in own if each.key not in known]
        return [each for each in filed if each.key not in undone] if undone else filed

    def send(
        self, corrections: list[Correction], lessons: dict[str, list[Lesson]] | None = None, *, undone: bool = False
    ) -> None:
        """To the inbox. It needs no lock. `lessons` are by asset id."""
        mark_outdated(self.inbox.folder.parent)
        names = {each.run[0] for each in corrections} & self.drives.by_name.keys()
        drive_ids = {name: self.drives.by_name[name].id for name in names}
        self.inbox.put(InboxEntry(corrections, undone, drives=drive_ids, lessons_by_asset=lessons or {}))

    def file_inbox(self) -> list[str]:
        """Within a transaction. Gives the names of the entries."""
        for entry in (entries := self.inbox.entries()).values():
            for each in entry.corrections:
                query = "SELECT number FROM corrections WHERE asset_id = ? AND made = ?"
                number = self.database.execute(query, [each.asset_id, each.made.isoformat()]).fetchone()
                if number and entry.is_undone:
                    for table in ("lessons", "corrections"):
                        self.database.execute(f"DELETE FROM {table} WHERE number = ?", number)
                elif not number and not entry.is_undone:
                    self.keep(self._renamed(each, entry), entry.lessons_by_asset.get(each.asset_id, entry.lessons))
        return list(entries)

    def _renamed(self, each: Correction, entry: InboxEntry) -> Correction:
        drive = self.drives.by_id.get(entry.drives.get(each.run[0], -1))
        is_renamed = drive and drive.name not in ("", each.run[0])
        return replace(each, run=(drive.name, each.run[1])) if drive and is_renamed else each

    def keep(self, each: Correction, lessons: Sequence[Lesson] = ()) -> None:
        day = each.day and each.day.isoformat()
        number = self.database.execute(
            "INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            [each.asset_id, each.action, each.value, *each.run, each.made.isoformat(), each.status, day],
        ).lastrowid
        self.database.executemany(
            "INSERT INTO lessons VALUES (?, ?, ?, ?, ?)",
            [(number, lesson.jpeg, lesson.packed_maps, json.dumps(lesson.box), lesson.kind) for lesson in lessons],
        )

    def delete(self, corrections: Iterable[Correction]) -> None:
        """Delete filed corrections that have no lessons, and are no longer in the inbox."""
        keys = [(each.asset_id, each.made.isoformat()) for each in corrections]
        self.database.executemany("DELETE FROM corrections WHERE asset_id = ? AND made = ?", keys)

    def unmerge_from(self, heir: str) -> None:
        """Restores the assets that were merged into one that is leaving."""
        merged = self.database.execute("SELECT DISTINCT asset_id FROM corrections WHERE value = ?", [heir])
        for (name,) in merged.fetchall():
            if (merge := in_force(self.all(name))[name].get(Action.MERGE)) and merge.value == heir:
                self.keep(Correction(name, Action.RESTORE, "", merge.run, datetime.now(UTC)))

    def renumber(self, asset: int, drive: str, passes: list[int]) -> None:
        """A new reading of the drive goes by the asset in these passes."""
        self.database.execute(
            "UPDATE corrections SET pass = coalesce(?, pass) WHERE drive = ? AND pass NOT IN"
            " (SELECT value FROM json_each(?)) AND asset_id = (SELECT asset_id FROM assets WHERE id = ?)",
            [min(passes, default=None), drive, json.dumps(passes), asset],
        )

    def let_go_of(self, drive: str, passes: list[PassKey]) -> None:
        """Its corrected verdicts lapse. What was ordered or retired after it counts from the pass before it."""
        before = passes[: passes.index((drive, 1))][-1:] or [BEFORE_ALL]
        for run, action in ((BEFORE_ALL, "= 'verdict'"), (before[0], "!= 'verdict'")):
            self.database.execute(
                f"UPDATE corrections SET (drive, pass) = (?, ?) WHERE drive = ? AND action {action}", [*run, drive]
            )

    def lessons(self) -> list[tuple[str, Lesson]]:
        """Each with its asset's id."""
        stored = self.database.execute(
            "SELECT asset_id, picture, maps, box, kind FROM lessons JOIN corrections USING (number)"
            " ORDER BY lessons.rowid"
        )
        return [
            (name, Lesson(jpeg, maps, tuple(json.loads(box)), kind and Kind(kind)))
            for name, jpeg, maps, box, kind in stored
        ]
