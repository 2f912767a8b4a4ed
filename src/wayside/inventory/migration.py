"""Migration to the current format. It needs no video, and changes no verdict. Format 3 stored no measurements."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from wayside.change.evidence import Evidence, Settled, Sighted, Spot
from wayside.change.measure import spot_of
from wayside.change.thresholds import THRESHOLDS
from wayside.core.camera import Camera
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.errors import InputError
from wayside.core.findings import Condition, EvidenceFrame, Reason, Verdict, pass_name
from wayside.core.geodesy import resampled, to_metres
from wayside.core.keyframes import Scene
from wayside.core.labels import AssetType, Kind
from wayside.inventory.drives import Clock, Reading, by_date
from wayside.inventory.store import Survey
from wayside.inventory.stretches import StoredStretch, line_of
from wayside.inventory.timeline import timeline_of
from wayside.mapping.store import sighting_from

Row = dict[str, Any]
GUESSED_SPACING_M = 10  # Without GPS, format 3 kept only the assets' order.


def copy_tables(source_path: Path, database: sqlite3.Connection) -> None:
    """Copy every row at `source_path` into the empty `database`, by column name. New columns get their defaults."""
    query = "SELECT name, type = 'table' AND NOT wr FROM pragma_table_list WHERE schema = ? AND type != 'shadow'"
    with closing(sqlite3.connect(source_path)) as source, database:
        source.execute("BEGIN")
        source_tables = dict(source.execute(query, ["main"]))
        for table, has_rowid in database.execute(query, ["main"]).fetchall():
            if table in source_tables and not table.startswith("sqlite_"):
                columns = _get_shared_columns(source, database, table)
                names, order = ", ".join(columns), "ORDER BY rowid" if has_rowid and source_tables[table] else ""
                database.executemany(
                    f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})",
                    source.execute(f"SELECT {names} FROM {table} {order}"),
                )
        database.execute("DELETE FROM sqlite_sequence")  # The ids of deleted rows must not be reused.
        database.executemany(
            "INSERT INTO sqlite_sequence VALUES (?, ?)", source.execute("SELECT * FROM sqlite_sequence")
        )


def _get_shared_columns(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> list[str]:
    query = "SELECT name FROM pragma_table_info(?)"
    source_columns = set(source.execute(query, [table]))
    return [f'"{column[0]}"' for column in target.execute(query, [table]) if column in source_columns]


def migrate(old: sqlite3.Connection, survey: Survey) -> None:
    """Fills an empty survey, whose folder holds the old one's digests."""
    for table in ("lessons", "route", "register", "corrections"):
        columns = _get_shared_columns(old, survey.database, table)
        survey.database.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
            old.execute(f"SELECT {', '.join(columns)} FROM {table} ORDER BY rowid"),
        )
    # A drive that was replaced by a longer reading of it no longer tells when its jobs were ordered.
    survey.database.executemany(
        "UPDATE corrections SET (drive, pass) = (?2, ?3) WHERE number = ?1 AND action != 'verdict'",
        old.execute(
            "SELECT number, seen.drive, seen.pass FROM corrections JOIN observations seen USING (asset_id)"
            " WHERE corrections.drive NOT IN (SELECT name FROM drives) ORDER BY seen.rowid"
        ),
    )
    marks = _settle_additions(old)
    assets = {row["asset_id"]: row | {"id": at} for at, row in enumerate(_rows(old, "assets ORDER BY rowid"), 1)}
    old.execute("CREATE INDEX by_drive ON observations (drive)")
    old.execute("CREATE INDEX by_stretch ON pins (drive, first_frame)")
    drives = _rows(old, "drives ORDER BY rowid")
    for drive in by_date(drives, [_time(each) for each in drives]):
        _migrate_drive(old, survey, drive, assets, marks)
    _migrate_assets(old, survey, assets)


def add_timelines(survey: Survey) -> None:
    for asset, name in survey.database.execute("SELECT id, asset_id FROM assets WHERE asset_id NOT NULL").fetchall():
        own = survey.observations([name], evidence=False).get(name, [])
        survey.timelines.keep(asset, timeline_of(own, survey.drives))


def queue_old_pictures(survey: Survey) -> None:
    """Queue for blurring the pictures directly in `evidence/`, which only releases before 0.4.0 wrote."""
    paths = [[path.relative_to(survey.folder).as_posix()] for path in survey.folder.glob("evidence/*.jpg")]
    survey.database.executemany("INSERT OR IGNORE INTO blur_queue VALUES (?)", paths)


def _rows(old: sqlite3.Connection, source: str, *values: Any) -> list[Row]:
    stored = old.execute(f"SELECT * FROM {source}", values)
    return [dict(zip([column[0] for column in stored.description], row, strict=True)) for row in stored]


def _time(drive: Row) -> datetime | None:
    return datetime.fromisoformat(drive["recorded"]) if drive["recorded"] else None


def _settle_additions(old: sqlite3.Connection) -> dict[str, list[tuple[str, Row]]]:
    """Lists the added assets that no audit has judged yet. Gives, by digest, each mark's asset and sighting."""
    marks = defaultdict(list)
    old.execute("ALTER TABLE assets ADD COLUMN unjudged DEFAULT 0")
    for name, text in old.execute("SELECT asset_id, addition FROM corrections WHERE addition NOT NULL").fetchall():
        asset, seen, sighting = json.loads(text)
        marks[seen[14]].append((name, sighting))
        if not _rows(old, "assets WHERE asset_id = ?", name) and _rows(
            old, "stretches WHERE drive = ? AND pass = ?", *seen[1:3]
        ):
            for table, row in (("assets", [*asset, 1]), ("observations", seen)):
                old.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    return marks


def _migrate_drive(
    old: sqlite3.Connection, survey: Survey, drive: Row, assets: dict[str, Row], marks: dict[str, list[tuple[str, Row]]]
) -> None:
    name, time = drive["name"], _time(drive)
    clips = frozenset(row["content"] for row in _rows(old, "clips WHERE drive = ?", name))
    number = survey.drives.add(
        Reading(name, None, clips, time, drive["has_gps"], [], tuple(json.loads(drive["notes"])))
    )
    observations = defaultdict(list)
    for seen in _rows(old, "observations WHERE drive = ?", name):
        observations[seen["pass"], seen["digest"]].append(seen)
    times: list[tuple[str, float]] = []
    stored = _rows(old, "stretches LEFT JOIN paths USING (digest) WHERE drive = ? ORDER BY pass, number", name)
    for run, rows in groupby(stored, lambda row: row["pass"]):
        start_m, own = 0.0, list(rows)
        strays = [key for key in observations if key[0] == run and key[1] not in {row["digest"] for row in own}]
        for row in own:
            digest = _digest(survey, row, marks)
            length_m = digest.scene.path.length - digest.lead_in_m if digest else row["freed_m"] or row["length_m"] or 0
            stretch = StoredStretch(
                0, number, run, row["number"], row["digest"], start_m,
                length_m if digest and digest.metric else row["length_m"], bool(digest), row["freed_m"] and 0,
            )  # fmt: skip
            shown = [each for key in ((run, row["digest"]), *strays) for each in observations.pop(key, ())]
            outline, owners = (digest, _owners(old, name, digest, marks)) if digest else _sketch(row, shown, assets)
            line = line_of(digest) if digest else row["line"] or "[]"
            stretch = stretch._replace(id=survey.stretches.add(stretch, line, outline))
            if outline:
                survey.index.add(stretch.id)
            _migrate_stretch(survey, stretch, shown, assets, owners)
            times += (
                survey.digests.times(digest.key)
                if digest
                else sorted((each["source_file"], each["time_s"]) for each in shown if each["digest"])
            )
            start_m += length_m
    if len(clips) > 1:
        survey.database.execute("UPDATE drives SET clock = ? WHERE id = ?", [json.dumps(vars(_clock(times))), number])


def _digest(survey: Survey, row: Row, marks: dict[str, list[tuple[str, Row]]]) -> Digest | None:
    try:
        digest = None if row["freed_m"] else survey.digests.digest(row["digest"])
    except InputError:
        return None
    marked = (sighting_from(**each) for _, each in marks[row["digest"]])
    return digest and replace(digest, sightings=(*digest.sightings, *marked))


def _sketch(row: Row, shown: list[Row], assets: dict[str, Row]) -> tuple[Digest | None, dict[str, int]]:
    """For a lost digest, an outline from its path and its assets' places, by which they are known again."""
    line = np.reshape(json.loads(row["line"] or "[]"), (-1, 2))
    if row["freed_m"] or not len(line):
        return None, {}
    origin, sightings, owners = tuple(line[0]), list[Sighting](), {}
    for seen in (each for each in shown if each["verdict"] == Verdict.PRESENT and assets[each["asset_id"]]["lat"]):
        asset, (*_, height, width) = assets[seen["asset_id"]], json.loads(seen["spot"] or "[1, 0.1]")
        foot = np.r_[to_metres(np.array([(asset["lat"], asset["lon"])]), origin)[0], (asset["height_m"] or 0) - height]
        owners[seen["asset_id"]], shape = len(sightings), AssetShape(foot, height, width, np.eye(2) / 4)
        sightings.append(Sighting(Kind(asset["kind"]), shape, np.zeros(0), np.zeros(0), THRESHOLDS.firm_strength))
    centres, nothing = np.insert(to_metres(resampled(line, 3), origin), 2, 0, axis=1), np.zeros(0)
    scene = Scene(Camera(1, 1, 1, 0, 0), nothing, centres, nothing, nothing, 0)
    return Digest(row["digest"], (), scene, tuple(sightings), origin, True, 0, nothing, 0, True), owners


def _owners(
    old: sqlite3.Connection, drive: str, digest: Digest, marks: dict[str, list[tuple[str, Row]]]
) -> dict[str, int]:
    """For each asset that the stretch sighted, the sighting's number. A pin lay at the middle of one."""
    middles = np.reshape([each.shape.middle for each in digest.sightings], (-1, 3))
    return {
        pin["asset_id"]: int(number)
        for pin in _rows(old, "pins WHERE drive = ? AND first_frame = ?", drive, digest.first_frame)
        for number in np.flatnonzero(np.abs(middles - (pin["x"], pin["y"], pin["z"])).max(1) < 1e-3)[-1:]
    }


def _migrate_stretch(
    survey: Survey, stretch: StoredStretch, rows: list[Row], assets: dict[str, Row], owners: dict[str, int]
) -> None:
    for seen in rows:
        asset, frame = assets[seen["asset_id"]], _frame(seen)
        verdict, reason = Verdict(seen["verdict"]), Reason(seen["reason"])
        number, sighted = owners.get(seen["asset_id"]), None
        if verdict == Verdict.PRESENT:
            strength = THRESHOLDS.firm_strength
            if number is not None:
                strength = survey.stretches.outline(stretch.id).sightings[number].strength
            sighted = Sighted(
                number, Kind(asset["kind"]), strength,
                height_m=asset["height_m"], support=asset["support_id"] and assets[asset["support_id"]]["id"],
            )  # fmt: skip
        along, offset = _station(asset)
        place = None if asset["lat"] is None else (asset["lat"], asset["lon"])
        spot = Spot(
            along - stretch.start_m,
            offset,
            asset["chainage_m"] is not None,
            lat_lon=place,
            stated_error_m=asset["position_error_m"],
        )
        settled = Settled(verdict, reason, seen["confidence"], seen["condition"] and Condition(seen["condition"]))
        evidence = Evidence(spot if frame else None, sighted)
        if asset["unjudged"] and number is not None:
            spot = spot_of(
                (outline := survey.stretches.outline(stretch.id)).sightings[number].shape, outline, THRESHOLDS
            )
            evidence = Evidence(spot, sighted)
        survey.evidence.keep(asset["id"], stretch.id, stretch.drive, structs.replace(evidence, settled=settled), frame)
        survey.database.execute(
            "INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                asset["id"],
                stretch.id,
                stretch.drive,
                *(seen[key] for key in ("verdict", "reason", "condition", "confidence")),
            ],
        )
        asset.setdefault("first_stretch", stretch.id)


def _station(asset: Row) -> tuple[float, float]:
    along = GUESSED_SPACING_M * asset["id"] if asset["chainage_m"] is None else asset["chainage_m"]
    return along, (asset["offset_m"] or 0.01) * (1 if asset["side"] == "right" else -1)


def _frame(seen: Row) -> EvidenceFrame | None:
    """Format 3 named a picture by this text."""
    if not seen["digest"]:
        return None
    shown = [seen[key] for key in ("digest", "view", "source_file", "frame", "time_s")]
    box = seen["x0"], seen["y0"], seen["x1"], seen["y1"]
    text = "{}Evidence(stretch={!r}, view={}, source_file={!r}, frame={}, time_s={}, box={})".format(
        seen["verdict"], *shown, box
    )
    picture = f"evidence/{hashlib.sha256(text.encode()).hexdigest()[:20]}.jpg"
    return EvidenceFrame(*shown, box, seen["spot"] and tuple(json.loads(seen["spot"])), picture)  # type: ignore[call-arg]


def _clock(times: list[tuple[str, float]]) -> Clock:
    """Format 3 did not keep the chapters' lengths, so each is taken to end with the last frame that is known of it."""
    lengths: dict[str, float] = {}
    for file, time_s in times:
        lengths[file] = max(lengths.get(file, 0), time_s)
    return Clock(dict(zip(lengths, np.cumsum([0, *lengths.values()]).tolist(), strict=False)))


def _migrate_assets(old: sqlite3.Connection, survey: Survey, assets: dict[str, Row]) -> None:
    roads = {
        pass_name(survey.drives.by_id[each.drive].name, each.pass_number): each[1:3]
        for each in survey.stretches.where("TRUE")
    }
    plain = "kind", "status", "lat", "lon", "position_error_m", "height_m"
    dates = "first_seen", "last_seen", "last_checked", "missing_since"
    for name, asset in assets.items():
        first = asset.get("first_stretch", 1)
        survey.database.execute(
            f"INSERT INTO assets VALUES ({', '.join('?' * 25)})",
            [
                asset["id"], name, None, asset["unjudged"], not asset["unjudged"], *(asset[key] for key in plain),
                asset["support_id"] and assets[asset["support_id"]]["id"], *(asset[key] for key in dates),
                first, *roads.get(asset["road"], survey.stretches[first][1:3]),
                *_station(asset), asset["chainage_m"] is not None,
                AssetType.SIGN if asset["kind"] == Kind.SIGN else None, None, None,
            ],
        )  # fmt: skip
    for name in {*assets, *(name for (name,) in old.execute("SELECT asset_id FROM pins"))}:
        reason = None if name in assets else "An earlier release withdrew it."
        survey.database.execute("INSERT INTO ids VALUES (?, NULL, ?)", [int(name[1:]), reason])
