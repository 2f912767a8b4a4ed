"""The stored evidence: a record for each asset and each stretch that went by it."""

import sqlite3
from typing import Any

from msgspec import json

from wayside.change.evidence import Evidence, Visit
from wayside.core.findings import EvidenceFrame
from wayside.inventory.drives import Drives

decode_evidence, decode_frame = json.Decoder(Evidence).decode, json.Decoder(EvidenceFrame).decode


class EvidenceStore:
    def __init__(self, database: sqlite3.Connection, drives: Drives) -> None:
        self.database, self.drives = database, drives

    def new_asset(self) -> int:
        """A candidate, until its evidence bears it out."""
        ((asset,),) = self.database.execute("INSERT INTO assets DEFAULT VALUES RETURNING id")
        return asset

    def assets(self) -> list[int]:
        return [asset for (asset,) in self.database.execute("SELECT id FROM assets")]

    def holds(self, asset: int) -> bool:
        return bool(self.database.execute("SELECT 1 FROM assets WHERE id = ?", [asset]).fetchone())

    def visits(self, asset: int) -> list[Visit]:
        """In the order of recording."""
        stored = self.database.execute(
            "SELECT drive, pass, stretch, max(cause), measured FROM evidence JOIN stretches ON id = stretch"
            " WHERE asset = ? GROUP BY stretch",
            [asset],
        )
        ranks = self.drives.ranks
        return sorted(
            Visit(ranks[drive], run, stretch, cause, decode_evidence(text))
            for drive, run, stretch, cause, text in stored
        )

    def read_first_asset_scores(self) -> dict[str, float]:
        """Return, by asset id, how much its first sighting looked like an asset, from 0 to 1."""
        rows = self.database.execute(
            "SELECT asset_id, measured FROM assets CROSS JOIN evidence ON (asset, stretch) = (id, first_stretch)"
            " WHERE asset_id NOT NULL ORDER BY id, cause"
        )
        return {name: sighted.worth for name, text in rows if (sighted := decode_evidence(text).sighted)}

    def sighted_in(self, stretch: int) -> dict[int, int]:
        """For each asset, its sighting's number."""
        return dict(
            self.database.execute("SELECT asset, sighting FROM evidence WHERE stretch = ? AND sighting >= 0", [stretch])
        )

    def keep(self, asset: int, stretch: int, cause: int, evidence: Evidence, frame: EvidenceFrame | None) -> None:
        texts = json.encode(evidence).decode(), frame and json.encode(frame).decode()
        self.database.execute(
            "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?)",
            [asset, stretch, cause, evidence.sighted and evidence.sighted.number, *texts],
        )

    def delete(self, condition: str, *values: Any) -> None:
        """With the pictures that no other row of the asset shows."""
        picture = "json_extract(frame, '$.picture')"
        gone = self.database.execute(f"DELETE FROM evidence WHERE {condition} RETURNING asset, {picture}", values)
        self.database.executemany(
            "INSERT OR IGNORE INTO discards SELECT ?2 WHERE ?2 NOT NULL AND NOT EXISTS"
            f" (SELECT 1 FROM evidence WHERE asset = ?1 AND {picture} = ?2)",
            gone.fetchall(),
        )

    def delete_asset(self, asset: int) -> None:
        self.delete("asset = ?", asset)
        for table in ("observations", "timelines"):
            self.database.execute(f"DELETE FROM {table} WHERE asset = ?", [asset])
        self.database.execute("DELETE FROM assets WHERE id = ?", [asset])
