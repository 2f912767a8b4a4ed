"""Assets that a person has marked in the pictures."""

from math import hypot, inf

from msgspec import structs

from wayside.change.evidence import Settled, Spot
from wayside.change.history import decide_history
from wayside.change.measure import of_sighting
from wayside.change.thresholds import Thresholds
from wayside.core.digest import Sighting
from wayside.core.errors import InputError
from wayside.core.findings import Reason, Verdict
from wayside.core.labels import Kind
from wayside.inventory.pictures import draw_pictures, named
from wayside.inventory.record import record, withdraw
from wayside.inventory.store import Survey
from wayside.inventory.stretches import StoredStretch


def add_marked(survey: Survey, stretch: StoredStretch, sighting: Sighting, limits: Thresholds) -> str:
    """Lists it at once. The next audit looks for it in the other passes."""
    asset, number = survey.evidence.new_asset(), survey.stretches.add_sighting(stretch.id, sighting)
    digest, sighted = survey.stretches.digest(stretch.id), survey.evidence.sighted_in(stretch.id)
    evidence, frame = of_sighting(number, digest, limits, sighted)
    evidence = structs.replace(evidence, settled=Settled(Verdict.PRESENT, Reason.CORRECTED, 1))
    day = survey.drives.by_id[stretch.drive].day
    survey.evidence.keep(asset, stretch.id, stretch.drive, evidence, frame and named(frame, day))
    record(survey, [(asset, decide_history(survey.evidence.visits(asset), limits))], limits)
    draw_pictures(survey, stretch.id)
    ((name,),) = survey.database.execute("UPDATE assets SET unjudged = 1 WHERE id = ? RETURNING asset_id", [asset])
    return name


def undo_marked(survey: Survey, name: str) -> None:
    """It must be the last that was marked in its stretch, and no audit may have built on it."""
    marked = survey.database.execute(
        "SELECT id, stretch, sighting FROM assets JOIN evidence ON asset = id WHERE asset_id = ? AND unjudged", [name]
    ).fetchone()
    if not marked or marked[2] != len(survey.stretches.outline(marked[1]).sightings) - 1:
        raise InputError(name, "can no longer be taken back", "Reject it instead.")
    asset, stretch, _ = marked
    withdraw(survey, name, "Its addition was undone in review.")
    survey.evidence.delete_asset(asset)
    survey.stretches.set_sightings(stretch, survey.stretches.outline(stretch).sightings[:-1])


def unjudged(survey: Survey) -> list[tuple[int, StoredStretch]]:
    """Each with the stretch in which it was marked."""
    stored = survey.database.execute("SELECT id, first_stretch FROM assets WHERE unjudged").fetchall()
    return [(asset, survey.stretches[stretch]) for asset, stretch in stored]


def adopt(survey: Survey, asset: int, home: StoredStretch, limits: Thresholds) -> list[int]:
    """It takes the place of a candidate that stands there. Gives the stretches to look for it in."""
    survey.database.execute("UPDATE assets SET unjudged = 0 WHERE id = ?", [asset])
    if home.id not in survey.index:
        return []
    candidates = survey.database.execute(
        "SELECT DISTINCT asset FROM evidence JOIN assets ON id = asset WHERE stretch = ? AND asset_id IS NULL",
        [home.id],
    )
    marked, is_sign = _spot_in(survey, asset, home.id)
    for (candidate,) in candidates.fetchall():
        spot, also_a_sign = _spot_in(survey, candidate, home.id)
        apart_m = hypot(spot.along_m - marked.along_m, spot.offset_m - marked.offset_m) if spot and marked else inf
        if is_sign == also_a_sign and apart_m < limits.stand_in_m:
            survey.evidence.delete_asset(candidate)
    return survey.index.neighbours(home.id)


def _spot_in(survey: Survey, asset: int, stretch: int) -> tuple[Spot | None, bool]:
    """And whether it is a sign."""
    records = {visit.stretch: visit.evidence for visit in survey.evidence.visits(asset)}
    return records[stretch].spot, any(each.sighted and each.sighted.kind == Kind.SIGN for each in records.values())
