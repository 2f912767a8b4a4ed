"""`survey.sqlite`: the record from which every output is written."""

import json
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from wayside.core.findings import Asset, Condition, Findings, Observation, Pass, Reason, Status, Verdict, pass_name
from wayside.core.labels import AssetType, Kind
from wayside.inventory.agency.looks import Looks
from wayside.inventory.agency.records import Driven
from wayside.inventory.agency.store import Agency
from wayside.inventory.correction_log import Corrections
from wayside.inventory.crew import CrewLog
from wayside.inventory.drives import Drives, Run
from wayside.inventory.events import EventLog
from wayside.inventory.evidence import EvidenceStore, decode_frame
from wayside.inventory.inbox import Inbox
from wayside.inventory.index import StretchIndex
from wayside.inventory.integrity import update_checksums
from wayside.inventory.outdated import mark_outdated
from wayside.inventory.snapshots import save_snapshot
from wayside.inventory.stretches import Stretches
from wayside.inventory.timeline import Timelines
from wayside.inventory.transactions import write_transaction
from wayside.inventory.whole_frames import WholeFrames
from wayside.mapping.store import DigestStore

VERDICTS, REASONS = {each.value: each for each in Verdict}, {each.value: each for each in Reason}  # Calls are slow.
CHOSEN = "asset_id IN (SELECT value FROM json_each(?))"


def _days(texts: list[str | None]) -> list[Any]:
    return [text and date.fromisoformat(text) for text in texts]


class Survey:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self.database = folder, database
        self.is_dry_run = False
        self.digests, self.drives = DigestStore(folder / "digests"), Drives(database)
        self.stretches = Stretches(database, self.digests)
        self.index, self.evidence = StretchIndex(database, self.stretches), EvidenceStore(database, self.drives)
        self.corrections, self.agency = Corrections(database, Inbox(folder), self.drives), Agency(database)
        self.timelines, self.crew, self.looks = Timelines(database), CrewLog(database), Looks(database, self.drives)
        self.events = EventLog(database)
        self.whole_frames = WholeFrames(folder, database, self.drives, self.stretches)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction. Every change is made within one."""
        with self._transaction():
            mark_outdated(self.folder)
            yield
        self.sweep()

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """A transaction that is always rolled back, and draws no pictures. Close the survey afterwards."""
        self.is_dry_run = True
        try:
            yield
        finally:
            self.database.rollback()

    @contextmanager
    def _transaction(self, *, include_history: bool = False) -> Iterator[None]:
        with write_transaction(self.database, self.folder):
            yield
            update_checksums(self.database, include_history=include_history)

    def save_snapshot(self) -> None:
        """Bring all checksums up to date, and add a rotating copy of the database."""
        with self._transaction(include_history=True):
            pass
        save_snapshot(self.database, self.folder)

    def file_corrections(self) -> list[str]:
        """Gives the names of the inbox's entries that the record now holds."""
        if not self.corrections.inbox.names():
            return []
        with self.changing():
            return self.corrections.file_inbox()

    def sweep(self) -> None:
        """Deletes the files that the record has let go of."""
        if not (discards := self.database.execute("SELECT path FROM discards").fetchall()):
            return
        with self._transaction():
            for (name,) in discards:
                with suppress(OSError):  # One that is open elsewhere waits for the next command.
                    if (path := self.folder / name).resolve().is_relative_to(self.folder.resolve()):
                        path.unlink(missing_ok=True)
                        if name.startswith("proof/") and not any(path.parent.glob("*")):
                            shutil.rmtree(path.parent, ignore_errors=True)
                    for table in ("discards", "pictures", "blur_queue"):
                        self.database.execute(f"DELETE FROM {table} WHERE path = ?", [name])

    def findings(self, observed: Collection[str] | None = None, bare: Collection[str] = ()) -> Findings:
        """The machine's, without corrections. With the observations of all assets, or only of those `observed`.

        Those of the `bare` assets come without their evidence.
        """
        assets = self.assets()
        rows = self.observations(bare, evidence=False) | self.observations(observed)
        return Findings(self.passes(), assets, tuple(seen for each in assets for seen in rows.get(each.asset_id, ())))

    def passes(self) -> tuple[Pass, ...]:
        stored = self.database.execute(
            "SELECT drive, pass, group_concat(iif(has_frames, digest, NULL))"
            " FROM (SELECT * FROM stretches ORDER BY id) GROUP BY drive, pass"
        )
        drives, ranks = self.drives.by_id, self.drives.ranks
        return tuple(
            Pass(each.name, number, each.recorded, tuple(keys.split(",") if keys else ()), each.notes * (number == 1))
            for drive, number, keys in sorted(stored, key=lambda row: (ranks[row[0]], row[1]))
            for each in [drives[drive]]
        )

    def assets(self, chosen: Collection[str] | None = None) -> tuple[Asset, ...]:
        """Those that are listed, along each road."""
        stored = self.database.execute(
            "SELECT road_drive, road_pass, chainage_m, asset_id, offset_m, metric,"
            " iif(id IN (SELECT support FROM assets WHERE support NOT NULL AND asset_id NOT NULL), 'pole', kind),"
            " status, lat, lon, position_error_m, height_m,"
            " (SELECT asset_id FROM assets pole WHERE pole.id = assets.support),"
            " type, sign, first_seen, last_seen, last_checked, missing_since"
            f" FROM assets WHERE {'asset_id NOT NULL' if chosen is None else CHOSEN}",
            [] if chosen is None else [json.dumps(list(chosen))],
        ).fetchall()
        drives, ranks = self.drives.by_id, self.drives.ranks
        stored.sort(key=lambda row: (ranks[row[0]], *row[1:4]))
        return tuple(
            Asset(
                name, Kind(kind), Status(status), lat, lon, error_m,
                pass_name(drives[drive].name, run), round(along, 1) if metric else None,
                "right" if aside >= 0 else "left", round(abs(aside), 1) if metric else None, top_m, support,
                first_seen, last_seen, last_checked, missing_since, type=sort and AssetType(sort), sign=sign,
            )
            for drive, run, along, name, aside, metric, kind, status, lat, lon, error_m, top_m, support, sort, sign,
            *days in stored
            for first_seen, last_seen, last_checked, missing_since in [_days(days)]
        )  # fmt: skip

    def observations(
        self, chosen: Collection[str] | None = None, run: Run | None = None, *, evidence: bool = True
    ) -> dict[str, list[Observation]]:
        """By asset, in the order of recording: of all passes, or of one `run`. Their `evidence` is most of the work."""
        frames = "(SELECT frame FROM evidence WHERE (asset, stretch, cause) = (seen.asset, seen.stretch, seen.cause))"
        stored = self.database.execute(
            f"SELECT asset_id, drive, pass, verdict, reason, condition, confidence, {frames if evidence else 'NULL'}"
            " FROM assets CROSS JOIN observations seen ON asset = assets.id"
            " CROSS JOIN stretches ON stretches.id = stretch"
            f" WHERE {'asset_id NOT NULL' if chosen is None else CHOSEN} {'AND (drive, pass) = (?, ?)' if run else ''}",
            [*([] if chosen is None else [json.dumps(list(chosen))]), *(run or ())],
        )
        drives, rows = self.drives.by_id, defaultdict(list)
        for name, drive, number, verdict, reason, condition, confidence, text in stored:
            frame, state = text and decode_frame(text), condition and Condition(condition)
            said = VERDICTS[verdict], REASONS[reason], confidence, frame, state
            recorded = drives[drive].time_of(frame) if evidence else None
            rows[name].append(Observation(name, drives[drive].name, number, *said, None, recorded))
        return {name: sorted(own, key=lambda seen: self.drives.order_of(seen.key)) for name, own in rows.items()}

    def driven(self) -> tuple[Driven, ...]:
        """A stretch that a later drive has displaced comes without its path."""
        stored = self.database.execute(
            "SELECT digest, drive, pass, length_m, has_frames,"
            " iif(displaced_by IS NULL, (SELECT line FROM outlines WHERE stretch = id), '[]') FROM stretches"
        )
        drives, ranks = self.drives.by_id, self.drives.ranks
        return tuple(
            Driven(key, (drives[drive].name, run), length_m, np.reshape(json.loads(line), (-1, 2)), not has_frames)
            for key, drive, run, length_m, has_frames, line in sorted(stored, key=lambda row: ranks[row[1]])
        )
