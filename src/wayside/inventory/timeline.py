"""An asset's observations, boiled down to what a contract asks about. Stage 5 stores it, so that years read quickly."""

import sqlite3
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct, json

from wayside.core.findings import FAULTS, Observation, Status, Verdict
from wayside.inventory.drives import Drives, Run
from wayside.inventory.status import statuses


class Spell(Struct, array_like=True, gc=False):
    """From when a fault is found until the asset is seen sound again."""

    before: Run | None
    seen: list[tuple[Run, Status]]  # One for each day on which the fault showed.
    after: Run | None = None


class Timeline(Struct, array_like=True, gc=False):
    changes: list[tuple[Run, Status]] = []
    spells: list[Spell] = []
    months: dict[str, bool] = {}  # Whether it stood sound when it was last settled in each.
    last_sound: Run | None = None

    @property
    def last_shown(self) -> Run | None:
        """The pass that shows it as it is now."""
        return self.spells[-1].seen[-1][0] if self.spells and not self.spells[-1].after else self.last_sound


def timeline_of(observations: Sequence[Observation], drives: Drives) -> Timeline:
    """From its first sighting on. A day counts by how it ends, so that the way out and the way back are one."""
    first = next((at for at, each in enumerate(observations) if each.verdict == Verdict.PRESENT), 0)
    rows, days, line = observations[first:], drives.days, Timeline()
    for when, group in groupby(
        zip(rows, statuses(rows, days), strict=True), lambda at: days[at[0].drive] or at[0].drive
    ):
        faulty = None
        for seen, status in group:
            run = drives.by_name[seen.drive].id, seen.pass_number
            line.last_sound = run if seen.is_sound else line.last_sound
            faulty = run if seen.fault == status else faulty
            if seen.verdict in (Verdict.PRESENT, Verdict.MISSING) and not isinstance(when, str):
                line.months[when.isoformat()[:7]] = seen.is_sound
        if not line.changes or line.changes[-1][1] != status:
            line.changes.append((run, status))
        is_open = bool(line.spells) and not line.spells[-1].after
        if status in FAULTS and faulty:
            line.spells += [] if is_open else [Spell(line.last_sound, [])]
            line.spells[-1].seen.append((faulty, status))
        elif status not in FAULTS and is_open:
            line.spells[-1].after = line.last_sound
    return line


def continued(vacant: Timeline, line: Timeline) -> Timeline:
    """A register row's empty place, and then the asset that was put there."""
    (first, _), (spell,) = line.changes[0], vacant.spells
    if line.spells and line.spells[0].seen[0][0][0] == first[0]:  # It was faulty from the start.
        spells = [Spell(None, spell.seen + line.spells[0].seen, line.spells[0].after), *line.spells[1:]]
    else:
        spells = [Spell(None, spell.seen, first), *line.spells]
    return Timeline(vacant.changes + line.changes, spells, vacant.months | line.months, line.last_sound)


class Timelines:
    """The machine's, without corrections."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def keep(self, asset: int, timeline: Timeline) -> None:
        self.database.execute("INSERT OR REPLACE INTO timelines VALUES (?, ?)", [asset, json.encode(timeline).decode()])

    def of(self, names: Sequence[str]) -> dict[str, Timeline]:
        decode = json.Decoder(Timeline).decode
        stored = self.database.execute(
            "SELECT asset_id, timeline FROM timelines JOIN assets ON id = asset"
            " WHERE asset_id IN (SELECT value FROM json_each(?))",
            [json.encode(names).decode()],
        )
        return {name: decode(text) for name, text in stored}
