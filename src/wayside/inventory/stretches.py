"""A survey's stretches: their digests while they last, and their outlines for good."""

import json
import logging
import sqlite3
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely

from wayside.core.digest import Digest, Sighting
from wayside.core.geodesy import to_lat_lon
from wayside.mapping.store import DigestStore, packed_outline, unpacked_outline

PATH_TOLERANCE_M = 0.3
log = logging.getLogger("wayside")


class StoredStretch(NamedTuple):
    id: int
    drive: int
    pass_number: int
    number: int
    key: str
    start_m: float
    length_m: float | None
    has_frames: bool
    displaced_by: int | None


class Stretches:
    def __init__(self, database: sqlite3.Connection, digests: DigestStore) -> None:
        self.database, self.digests = database, digests
        self.outline = lru_cache(128)(self._outline)
        self.digest = lru_cache(48)(self._digest)

    def __getitem__(self, stretch: int) -> StoredStretch:
        return self.where("id = ?", stretch)[0]

    def where(self, condition: str, *values: Any) -> list[StoredStretch]:
        stored = self.database.execute(f"SELECT * FROM stretches WHERE {condition} ORDER BY id", values)
        return [StoredStretch(*row) for row in stored]

    def holds_frames(self, key: str) -> bool:
        """Whether the record counts on a digest."""
        return bool(self.where("digest = ? AND has_frames", key))

    def add_pass(self, drive: int, pass_number: int, keys: list[str]) -> None:
        start_m = 0.0
        for number, key in enumerate(keys):
            digest = self.digests.digest(key)
            length_m = digest.scene.path.length - digest.lead_in_m
            stretch = StoredStretch(0, drive, pass_number, number, key, start_m, length_m, True, None)
            self.add(stretch if digest.metric else stretch._replace(length_m=None), line_of(digest), digest)
            start_m += length_m

    def add(self, stretch: StoredStretch, line: str, digest: Digest | None) -> int:
        ((number,),) = self.database.execute(
            "INSERT INTO stretches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", stretch[1:]
        )
        self.database.execute(
            "INSERT INTO outlines VALUES (?, ?, ?)", [number, line, digest and packed_outline(digest)]
        )
        return number

    def add_sighting(self, stretch: int, sighting: Sighting) -> int:
        """One that the detector did not make. Gives its number."""
        before = self.outline(stretch).sightings
        self.set_sightings(stretch, (*before, sighting))
        return len(before)

    def set_sightings(self, stretch: int, sightings: tuple[Sighting, ...]) -> None:
        packed = packed_outline(replace(self.outline(stretch), sightings=sightings))
        self.database.execute("UPDATE outlines SET outline = ? WHERE stretch = ?", [packed, stretch])
        self.outline.cache_clear()
        self.digest.cache_clear()

    def free(self, stretch: int) -> None:
        """Lets go of its digest, unless a new reading of the drive has the same."""
        key = self[stretch].key
        self.database.execute("UPDATE stretches SET has_frames = 0 WHERE id = ?", [stretch])
        if not self.holds_frames(key):
            path = self.digests.path(key).relative_to(self.digests.folder.parent)
            self.database.execute("INSERT OR IGNORE INTO discards VALUES (?)", [path.as_posix()])
        self.digest.cache_clear()

    def has_outline(self, stretch: int) -> bool:
        """Return False for a stretch that a release before format 4 freed."""
        query = "SELECT 1 FROM outlines WHERE stretch = ? AND outline NOT NULL"
        return bool(self.database.execute(query, [stretch]).fetchone())

    def _outline(self, stretch: int) -> Digest:
        (packed,) = self.database.execute("SELECT outline FROM outlines WHERE stretch = ?", [stretch]).fetchone()
        return unpacked_outline(self[stretch].key, packed)

    def _digest(self, stretch: int) -> Digest:
        """The outline alone, if the keyframes have been freed or lost."""
        outline = self.outline(stretch)
        if not self[stretch].has_frames:
            return outline
        whole = self.digests.digest(outline.key) if self.digests.holds(outline.key) else None
        if whole and len(whole.keyframes) == len(outline.scene.centres):
            return replace(whole, sightings=outline.sightings)
        log.warning("%s is missing or damaged, so its frames are not used.", self.digests.path(outline.key))
        return outline


def line_of(digest: Digest) -> str:
    """The stretch's own part of the path, as JSON."""
    path = digest.scene.path
    own = path.points[min(np.searchsorted(path.along, digest.lead_in_m), len(path.along) - 2) :, :2]
    corners = shapely.get_coordinates(shapely.LineString(own).simplify(PATH_TOLERANCE_M))
    return json.dumps(to_lat_lon(corners, digest.origin).round(7).tolist() if digest.origin else [])
