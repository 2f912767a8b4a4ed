"""Taking a drive out of a survey: for good, or to make way for a new reading of it."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from wayside.change.decide import Decision
from wayside.change.evidence import Settled, Sighted, Visit
from wayside.change.history import decide_history, is_borne_out
from wayside.change.references import by_preference
from wayside.change.thresholds import Thresholds
from wayside.core.digest import AssetShape, Sighting
from wayside.core.findings import Condition, Reason, Verdict
from wayside.inventory.corrections import Action
from wayside.inventory.evidence import decode_evidence, decode_frame
from wayside.inventory.record import record, withdraw
from wayside.inventory.store import Survey
from wayside.mapping.assets.marks import sighting_at
from wayside.registration.transfer import by_gps

OF_DRIVE = "stretch IN (SELECT id FROM stretches WHERE drive = ?)"
PRESENT_VALUES = (Verdict.PRESENT, *Condition)  # Of a verdict, or of its correction.


def remove_drive(survey: Survey, drive: int, limits: Thresholds) -> list[str]:
    """Also undoes what its arrival changed in other passes. Gives the ids of the assets that leave with it."""
    name, affected = survey.drives.by_id[drive].name, _assets_of(survey, drive)
    rank, confirmed_by = survey.drives.ranks[drive], {}
    for asset in affected:
        removed_visits = [visit for visit in survey.evidence.visits(asset) if visit.drive == rank]
        # A row stays if a later drive would have had it measured too, and there is no earlier one to go back to.
        survey.evidence.delete(
            "asset = ?1 AND cause = ?2 AND (stretch IN (SELECT stretch FROM evidence WHERE asset = ?1 AND cause < ?2)"
            " OR NOT EXISTS (SELECT 1 FROM evidence JOIN stretches ON id = stretch"
            " WHERE asset = ?1 AND drive > ?2 AND sighting >= 0))",
            asset,
            drive,
        )
        confirmed_by[asset] = _keep_if_confirmed(survey, asset, drive, removed_visits, limits)
    survey.corrections.let_go_of(name, [(run.drive, run.number) for run in survey.passes()])
    _delete(survey, drive)
    histories, withdrawn = [], []
    for asset in affected:
        history = decide_history(visits := survey.evidence.visits(asset), limits)
        asset_id, listed_by = survey.database.execute(
            "SELECT asset_id, listed_by FROM assets WHERE id = ?", [asset]
        ).fetchone()
        if listed_by == drive and confirmed_by[asset]:
            listed_by = confirmed_by[asset]
            survey.database.execute("UPDATE assets SET listed_by = ? WHERE id = ?", [listed_by, asset])
        stays = listed_by != drive or is_borne_out(history, limits) or (asset_id and survey.corrections.all(asset_id))
        is_sighted = any(visit.evidence.sighted for visit, _ in history)
        if asset_id and not (stays and is_sighted):  # It may be a candidate again.
            withdraw(survey, asset_id, f"It left with the drive {name}.")
            withdrawn.append(asset_id)
        if not is_sighted:
            survey.evidence.delete_asset(asset)
            continue
        histories.append((asset, history))
        references = list(by_preference(visits, len(survey.drives.ranks), 0, limits))
        if references and not any(stretch in survey.index for stretch in references):
            survey.index.add(references[0])  # Its outline will know the asset again.
    record(survey, histories, limits)
    return withdrawn


def _keep_if_confirmed(
    survey: Survey, asset: int, drive: int, removed_visits: list[Visit], limits: Thresholds
) -> int | None:
    """Return the id of another drive that found the listed `asset` present after `drive` had listed it, if any.

    If only `drive` has sightings of it, the strongest moves into such a pass, so that later drives have a reference.
    """
    query = "SELECT asset_id, listed_by FROM assets WHERE id = ?"
    asset_id, listed_by = survey.database.execute(query, [asset]).fetchone()
    drives, rank = survey.drives, survey.drives.ranks[drive]
    visits = sorted([*removed_visits, *(visit for visit in survey.evidence.visits(asset) if visit.drive != rank)])
    is_sighted_elsewhere = any(visit.evidence.sighted for visit in visits if visit.drive != rank)
    if not asset_id or (is_sighted_elsewhere and listed_by != drive):
        return None
    corrected = {each.run: each.value for each in survey.corrections.all(asset_id) if each.action == Action.VERDICT}
    confirmations = [
        (visit, decision)
        for visit, decision in decide_history(visits, limits)
        if visit.drive != rank and (visit.cause > drive or not is_sighted_elsewhere)
        if corrected.get((drives.by_rank[visit.drive].name, visit.pass_number), decision.verdict) in PRESENT_VALUES
    ]
    if not confirmations:
        return None
    visit, decision = max(confirmations, key=lambda each: (survey.stretches[each[0].stretch].has_frames, each[0][:3]))
    sightings = [each.evidence.sighted for each in visits if each.evidence.sighted]
    if sightings and not is_sighted_elsewhere:
        _add_sighting(survey, asset, visit, decision, max(sightings, key=lambda each: each.strength))
    return drives.by_rank[visit.drive].id


def _add_sighting(survey: Survey, asset: int, visit: Visit, decision: Decision, sighted: Sighted) -> None:
    """Record `sighted` at the position where `visit` measured the asset. The visit keeps its `decision`."""
    query = "SELECT frame FROM evidence WHERE (asset, stretch, cause) = (?, ?, ?)"
    (text,) = survey.database.execute(query, [asset, visit.stretch, visit.cause]).fetchone()
    frame, number = text and decode_frame(text), None
    has_outline = survey.stretches.has_outline(visit.stretch)
    if frame and frame.spot and has_outline and frame.stretch == survey.stretches[visit.stretch].key:
        shape, digest = AssetShape.at(frame.spot), survey.stretches.digest(visit.stretch)
        sighting = sighting_at(shape, sighted.kind, sighted.strength, digest.scene) if digest.keyframes else None
        sighting = sighting or Sighting(sighted.kind, shape, np.zeros(0, int), np.zeros((0, 4)), sighted.strength)
        number = survey.stretches.add_sighting(visit.stretch, sighting)
    evidence = structs.replace(
        visit.evidence,
        sighted=structs.replace(sighted, number=number, lean=None),
        settled=Settled(decision.verdict, decision.reason, decision.confidence, decision.condition),
    )
    survey.evidence.keep(asset, visit.stretch, visit.cause, evidence, frame)


def replace_reading(survey: Survey, old: int, new: int, limits: Thresholds) -> set[int]:
    """A verdict stays where the new reading could not look. Gives the assets that have to be decided again."""
    database, rank = survey.database, survey.drives.ranks[new]
    stretches, affected = survey.stretches.where("drive = ?", new), _assets_of(survey, old)
    settled = database.execute(
        "SELECT asset, stretch, measured, frame FROM evidence JOIN observations USING (asset, stretch, cause)"
        f" JOIN assets ON assets.id = asset WHERE {OF_DRIVE} AND verdict != ? AND asset_id NOT NULL",
        [old, Verdict.UNSEEN.value],
    )
    for asset, stretch, measured, frame in settled.fetchall():
        history = decide_history(survey.evidence.visits(asset), limits)
        evidence, was = decode_evidence(measured), survey.stretches[stretch]
        looked = [said for visit, said in history if visit.drive == rank and said.reason != Reason.NOT_REGISTERED]
        sighted = any(visit.evidence.sighted for visit, _ in history if survey.drives.by_rank[visit.drive].name)
        if not looked or (evidence.sighted and not sighted):
            heir = min(
                stretches, key=lambda each: (each.pass_number != was.pass_number, abs(each.start_m - was.start_m))
            )
            if before := evidence.sighted:
                number = None if sighted else _carried_over(survey, before.number, stretch, heir.id)
                evidence = structs.replace(evidence, sighted=structs.replace(before, number=number))
            survey.evidence.keep(asset, heir.id, new, evidence, frame and decode_frame(frame))
    for asset in affected:
        passes = [visit.pass_number for visit in survey.evidence.visits(asset) if visit.drive == rank]
        survey.corrections.renumber(asset, survey.drives.by_id[new].name, passes)
        database.execute("UPDATE OR IGNORE evidence SET cause = ? WHERE asset = ? AND cause = ?", [new, asset, old])
    database.execute("UPDATE assets SET listed_by = ? WHERE listed_by = ?", [new, old])
    _delete(survey, old)
    unsighted = {
        asset for asset in affected if not any(each.evidence.sighted for each in survey.evidence.visits(asset))
    }
    for candidate in unsighted:
        survey.evidence.delete_asset(candidate)
    return set(affected)


def _carried_over(survey: Survey, number: int | None, old: int, new: int) -> int | None:
    """An asset's only sighting, moved into the new reading by GPS so that later drives have a reference."""
    if number is None or not survey.stretches.has_outline(old):
        return None
    source, target = survey.stretches.outline(old), survey.stretches.digest(new)
    sighting = source.sightings[number]
    foot = by_gps(sighting.shape.foot, source, target) if source.origin and target.origin else sighting.shape.foot
    kept = sighting_at(replace(sighting.shape, foot=foot), sighting.kind, sighting.strength, target.scene)
    return survey.stretches.add_sighting(new, kept) if kept else None


def _assets_of(survey: Survey, drive: int) -> list[int]:
    """Those that it went by, and those whose chainage runs along it."""
    stored = survey.database.execute(
        f"SELECT asset FROM evidence WHERE {OF_DRIVE} UNION SELECT id FROM assets WHERE road_drive = ?", [drive, drive]
    )
    return [asset for (asset,) in stored]


def _delete(survey: Survey, drive: int) -> None:
    database = survey.database
    survey.evidence.delete(OF_DRIVE, drive)
    survey.looks.delete_drive(drive)
    survey.whole_frames.delete("drive = ?", drive)
    for stretch in survey.stretches.where("drive = ?", drive):
        survey.stretches.free(stretch.id)
        survey.index.remove(stretch.id)
    database.execute(f"DELETE FROM outlines WHERE {OF_DRIVE}", [drive])
    database.execute("DELETE FROM stretches WHERE drive = ?", [drive])
    database.execute("UPDATE stretches SET displaced_by = NULL WHERE displaced_by = ?", [drive])
    database.execute("UPDATE assets SET inherited = 0 WHERE road_drive = ?", [drive])
    survey.drives.delete(drive)
