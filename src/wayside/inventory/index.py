"""Which stretches a new one is compared with: by a spatial index, or without GPS by place descriptors."""

import sqlite3
from collections import Counter
from collections.abc import Iterable

import numpy as np

from wayside.core.arrays import Array
from wayside.core.geodesy import in_space, to_lat_lon
from wayside.inventory.stretches import Stretches
from wayside.registration.sequence import stretch_descriptor

MARGIN_M = 60  # The GPS's error, and how far beyond its end a stretch sees.
ALIKE_PER_DRIVE, MOST_ALIKE = 3, 15


class StretchIndex:
    def __init__(self, database: sqlite3.Connection, stretches: Stretches) -> None:
        self.database, self.stretches = database, stretches

    def __contains__(self, stretch: int) -> bool:
        return bool(self.database.execute("SELECT 1 FROM indexed WHERE stretch = ?", [stretch]).fetchone())

    def all(self, *, located: bool = True) -> list[int]:
        """With those that have GPS, or without them."""
        stored = self.database.execute(f"SELECT stretch FROM indexed {'' if located else 'WHERE NOT located'}")
        return [stretch for (stretch,) in stored]

    def add(self, stretch: int, *, trust_gps: bool = True) -> None:
        self.remove(stretch)
        box = self._box(stretch) if trust_gps else None
        self.database.execute("INSERT INTO indexed VALUES (?, ?, NULL)", [stretch, bool(box)])
        if box:
            self.database.execute("INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?, ?)", [stretch, *box])

    def remove(self, stretch: int) -> None:
        for table in ("indexed", "boxes"):
            self.database.execute(f"DELETE FROM {table} WHERE stretch = ?", [stretch])

    def neighbours(self, stretch: int, leads: Iterable[int] = ()) -> list[int]:
        """Those that may show the same road. Without GPS, the stretches next to these `leads` are tried too."""
        box, found = self._box(stretch), set()
        if box:
            overlap = "x1 >= ? AND x0 <= ? AND y1 >= ? AND y0 <= ? AND z1 >= ? AND z0 <= ?"
            found = {each for (each,) in self.database.execute(f"SELECT stretch FROM boxes WHERE {overlap}", box)}
        for lead in (stretch, *leads):
            beside = self.database.execute(
                "SELECT stretch FROM stretches lead, stretches other JOIN indexed ON stretch = other.id"
                " WHERE lead.id = ?1 AND other.id BETWEEN ?1 - 1 AND ?1 + 1 AND other.drive = lead.drive"
                " AND NOT (located AND ?2)",
                [lead, bool(box)],
            )
            found |= {each for (each,) in beside}
        return sorted((found | self._alike(stretch, among="NOT located" if box else "TRUE")) - {stretch})

    def _box(self, stretch: int) -> list[float] | None:
        outline = self.stretches.outline(stretch)
        if not outline.origin:
            return None
        points = in_space(to_lat_lon(outline.scene.centres, outline.origin))
        return np.c_[points.min(0) - MARGIN_M, points.max(0) + MARGIN_M].ravel().tolist()

    def _alike(self, stretch: int, among: str) -> set[int]:
        stored = self.database.execute(
            f"SELECT stretch, drive, descriptor FROM indexed CROSS JOIN stretches ON id = stretch WHERE {among}"
            " AND has_frames AND stretch != ?",
            [stretch],
        ).fetchall()
        own = self._descriptor(stretch) if stored else np.zeros(0)
        described = (
            (other, drive, np.frombuffer(packed, np.float16) if packed else self._descriptor(other))
            for other, drive, packed in stored
        )
        ranked = sorted(
            (-float(own @ theirs), other, drive) for other, drive, theirs in described if len(own) == len(theirs) > 0
        )
        alike: list[int] = []
        drives = Counter[int]()
        for _, other, drive in ranked:
            drives[drive] += 1
            alike += [other] * (drives[drive] <= ALIKE_PER_DRIVE)
        return set(alike[:MOST_ALIKE])

    def _descriptor(self, stretch: int) -> Array:
        """Empty if its keyframes are lost."""
        keyframes = self.stretches.digest(stretch).keyframes
        descriptor = (stretch_descriptor(keyframes) if keyframes else np.zeros(0)).astype(np.float16)
        self.database.execute("UPDATE indexed SET descriptor = ? WHERE stretch = ?", [descriptor.tobytes(), stretch])
        return descriptor.astype(np.float32)
