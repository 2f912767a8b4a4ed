"""Stage 5: from the decided histories to the rows of assets and observations."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from wayside.change.history import History, is_borne_out
from wayside.change.identity import estimate_type_probabilities, name_of, type_of
from wayside.change.thresholds import Thresholds
from wayside.core.findings import Observation
from wayside.core.labels import Kind
from wayside.inventory.positions import height_m, on_map
from wayside.inventory.stations import restation
from wayside.inventory.status import dated_from_installation, standing
from wayside.inventory.store import Survey
from wayside.inventory.timeline import timeline_of


def record(
    survey: Survey, histories: Iterable[tuple[int, History]], limits: Thresholds, cause: int | None = None
) -> None:
    """A candidate that is borne out gets an id. `cause` is the drive that has just arrived."""
    database, drives, days = survey.database, survey.drives.by_rank, survey.drives.days
    listed, moved = [], set()
    for asset, history in histories:
        (name,) = database.execute("SELECT asset_id FROM assets WHERE id = ?", [asset]).fetchone()
        rows = dated_from_installation(
            [
                Observation("", drives[visit.drive].name, visit.pass_number, *said[:3], None, said.condition)
                for visit, said in history
            ]
        )
        database.execute("DELETE FROM observations WHERE asset = ?", [asset])
        database.executemany(
            "INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    asset,
                    visit.stretch,
                    visit.cause,
                    seen.verdict.value,
                    seen.reason.value,
                    seen.condition,
                    seen.confidence,
                )
                for (visit, _), seen in zip(history, rows, strict=True)
            ],
        )
        if not (any(visit.evidence.sighted for visit, _ in history) if name else is_borne_out(history, limits)):
            continue
        survey.timelines.keep(asset, timeline_of(rows, survey.drives))
        status, *dates = standing(rows, days)
        located = [visit for visit, _ in history if visit.evidence.spot]
        first = min(located, key=lambda visit: bool(visit.evidence.spot and visit.evidence.spot.past_the_end)).stretch
        values = status, first, *on_map(located), *_description(history, limits), *(day and str(day) for day in dates)
        database.execute(
            "UPDATE assets SET (status, first_stretch, lat, lon, position_error_m, kind, support, height_m, type, sign,"
            " possible_types,"
            f" first_seen, last_seen, last_checked, missing_since) = ({', '.join('?' * len(values))}) WHERE id = ?",
            [*values, asset],
        )
        listed += [] if name else [asset]
        moved |= {first}
    restation(survey, moved, set(listed))
    _give_ids(survey, listed, cause)


def _description(
    history: History, limits: Thresholds
) -> tuple[str, int | None, float | None, str | None, str | None, str]:
    """Its kind, pole, height, type, name and possible types, by the votes of its sightings."""
    sightings = [visit.evidence.sighted for visit, _ in history if visit.evidence.sighted]
    kind = Counter(each.kind for each in sightings).most_common(1)[0][0]
    poles = Counter(each.support for each in sightings if each.support)
    pole, top_m = max(poles, key=poles.__getitem__, default=None), height_m(sightings, kind)
    name = name_of(sightings, limits) if kind == Kind.SIGN else None
    probabilities = estimate_type_probabilities(sightings, kind, top_m, limits)
    possible_types = " ".join(each for each, value in probabilities.items() if value >= limits.possible_type)
    return kind, pole, top_m, type_of(sightings, kind, top_m, limits), name, possible_types


def _give_ids(survey: Survey, assets: list[int], cause: int | None) -> None:
    """Along the roads."""

    def place(asset: int) -> tuple[int, int, float]:
        query = "SELECT road_drive, road_pass, chainage_m FROM assets WHERE id = ?"
        drive, run, chainage_m = survey.database.execute(query, [asset]).fetchone()
        return survey.drives.ranks[drive], run, chainage_m

    for asset in sorted(assets, key=place):
        number = survey.database.execute("INSERT INTO ids DEFAULT VALUES").lastrowid
        survey.database.execute(
            "UPDATE assets SET asset_id = ?, listed_by = ? WHERE id = ?", [f"A{number:05}", cause, asset]
        )


def withdraw(survey: Survey, name: str, reason: str) -> None:
    """The only way for a listed asset to leave. Its id stays on record, with the time and the reason."""
    database, now = survey.database, datetime.now(UTC).isoformat(timespec="seconds")
    survey.corrections.unmerge_from(name)
    survey.whole_frames.delete("owner = ?", name)
    database.execute("DELETE FROM lessons WHERE number IN (SELECT number FROM corrections WHERE asset_id = ?)", [name])
    database.execute("UPDATE ids SET withdrawn = ?, reason = ? WHERE number = ?", [now, reason, name[1:]])
    database.execute("UPDATE assets SET asset_id = NULL, listed_by = NULL WHERE asset_id = ?", [name])
