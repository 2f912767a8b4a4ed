"""The stored looks at the places of register rows that have no asset."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import json

from wayside.core.findings import EvidenceFrame, Observation, Reason, Verdict
from wayside.core.geodesy import in_space
from wayside.inventory.agency.records import RegisterRow
from wayside.inventory.drives import Drives
from wayside.inventory.evidence import decode_frame

SAME_PLACE_M = 10  # A row that a new register or route has moved further is looked for anew.


class Looks:
    def __init__(self, database: sqlite3.Connection, drives: Drives) -> None:
        self.database, self.drives = database, drives

    def keep(
        self, row: RegisterRow, stretch: int, verdict: Verdict, reason: Reason, frame: EvidenceFrame | None
    ) -> None:
        values = [row.register_id, row.lat, row.lon, stretch, verdict, reason, frame and json.encode(frame).decode()]
        self.database.execute("INSERT OR REPLACE INTO looks VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def exist(self) -> bool:
        return bool(self.database.execute("SELECT 1 FROM looks").fetchone())

    def by_row(self, rows: Sequence[RegisterRow]) -> dict[int, list[Observation]]:
        """By the row's number, in the order of recording."""
        stored = self.database.execute(
            "SELECT register_id, lat, lon, drive, pass, verdict, reason, frame"
            " FROM looks JOIN stretches ON id = stretch WHERE register_id IN (SELECT value FROM json_each(?))",
            [json.encode([row.register_id for row in rows]).decode()],
        ).fetchall()
        stored.sort(key=lambda look: self.drives.order(look[3:5]))
        names, numbers, found = {look[0] for look in stored}, defaultdict(list), defaultdict(list)
        for number, row in enumerate(rows):
            if row.register_id in names and row.lat is not None:
                numbers[row.register_id].append(number)
        pairs = [(number, look) for look in stored for number in numbers[look[0]]]
        places = np.reshape([(rows[number].lat, rows[number].lon, *look[1:3]) for number, look in pairs], (-1, 4))
        apart_m = np.linalg.norm(in_space(places[:, :2]) - in_space(places[:, 2:]), axis=1)
        for at in np.flatnonzero(apart_m < SAME_PLACE_M).tolist():
            number, (*_, drive_id, run, verdict, reason, text) = pairs[at]
            drive, frame = self.drives.by_id[drive_id], text and decode_frame(text)
            found[number].append(
                Observation(
                    "", drive.name, run, Verdict(verdict), Reason(reason), 0, frame, recorded=drive.time_of(frame)
                )
            )
        return dict(found)

    def delete_drive(self, drive: int) -> None:
        of_drive = "stretch IN (SELECT id FROM stretches WHERE drive = ?)"
        self.database.execute(
            "INSERT OR IGNORE INTO discards SELECT json_extract(frame, '$.picture') FROM looks"
            f" WHERE frame NOT NULL AND {of_drive}",
            [drive],
        )
        for table in ("looks", "looked"):
            self.database.execute(f"DELETE FROM {table} WHERE {of_drive}", [drive])
