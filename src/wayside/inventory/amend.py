"""The machine's findings with people's corrections laid over them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from wayside.change.history import PRECEDENCE
from wayside.core.findings import (
    FAULTS,
    Asset,
    Condition,
    Findings,
    Job,
    Observation,
    PassKey,
    Reason,
    Review,
    Status,
    Verdict,
)
from wayside.core.labels import KINDS_OF, AssetType, Kind
from wayside.inventory import status
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.status import by_asset, by_key, dated_from_installation

RESTORABLE = (Action.REJECT, Action.MERGE, Action.RETIRE, Action.ORDER)
Standing = dict[Action, Correction]


def unrevoked(corrections: Sequence[Correction]) -> list[Correction]:
    """As if what has been restored had never been done. A `RESTORE` stays only to cancel an inherited order."""
    kept: dict[int, Correction] = {}
    made: dict[tuple[str, Action], list[int]] = defaultdict(list)
    for at, each in enumerate(corrections):
        kept[at] = each
        made[each.asset_id, each.action].append(at)
        if each.action == Action.RESTORE:
            undone = next((action for action in RESTORABLE if made[each.asset_id, action]), Action.ORDER)
            numbers = made.pop((each.asset_id, undone))
            if undone == Action.ORDER:  # Those for earlier failures stay on record.
                numbers = [number for number in numbers if kept[number].run == kept[numbers[-1]].run]
            for number in numbers + [at] * (undone != Action.ORDER):
                del kept[number]
    return list(kept.values())


def in_force(corrections: Sequence[Correction]) -> dict[str, Standing]:
    """For each asset, its latest correction of each sort that has not been taken back."""
    standing: dict[str, Standing] = defaultdict(dict)
    for each in unrevoked(corrections):
        own = standing[each.asset_id]
        if each.action == Action.RESTORE:
            own.pop(Action.ORDER, None)
        if each.action == Action.MERGE:  # The job and the note go with it.
            heir = standing[each.value]
            notes = [held[Action.NOTE] for held in (heir, own) if Action.NOTE in held]
            heir |= {Action.ORDER: own[Action.ORDER]} if Action.ORDER in own and Action.ORDER not in heir else {}
            heir |= (
                {Action.NOTE: replace(notes[0], value="\n".join(note.value for note in notes).strip())} if notes else {}
            )
        own[each.action] = each
    return standing


def heirs(standing: Mapping[str, Standing]) -> dict[str, str]:
    """For each asset that was merged, the one that it ended up in."""
    into = {name: own[Action.MERGE].value for name, own in standing.items() if Action.MERGE in own}
    for name in into:
        for _ in into:
            if into[name] not in into:
                break
            into[name] = into[into[name]]
    return into


def why_unlisted(own: Standing) -> str | None:
    return "rejected" if Action.REJECT in own else "merged" if Action.MERGE in own else None


def reviewed_as(corrections: Sequence[Correction]) -> dict[str, Status]:
    """Each asset's status when it was last reviewed."""
    return {each.asset_id: each.status for each in unrevoked(corrections) if each.status}


def is_news(now: Status, reviewed_as: Status | None) -> bool:
    """Whether it differs from what was last reviewed. A sound asset is no news until it has been something else."""
    sound = (Status.NEW, Status.OK)
    return now != (reviewed_as or Status.OK) and not (now in sound and reviewed_as in sound)


def needs_observations(corrections: Sequence[Correction]) -> set[str]:
    """The assets whose observations `amended` must be given. A note or a confirmation changes none."""
    return {each.asset_id for each in corrections if each.action in RESTORABLE} | rewritten(corrections)


def rewritten(corrections: Sequence[Correction]) -> set[str]:
    """Those whose observations it may change."""
    names = {each.asset_id for each in corrections if each.action in (Action.VERDICT, Action.MERGE)}
    return names | {each.value for each in corrections if each.action == Action.MERGE}


def amended(findings: Findings, corrections: Sequence[Correction]) -> Findings:
    """Rejected assets are left out, and merged ones live on in their heirs."""
    standing, ranks = in_force(corrections), {key: rank for rank, key in enumerate(by_key(findings.passes))}
    into, rows, days = heirs(standing), by_asset(findings.observations), {run.drive: run.day for run in findings.passes}
    for merged, heir in into.items():
        rows[heir] += [replace(seen, asset_id=heir) for seen in rows.pop(merged, ())]
    for each in (each for each in corrections if each.action == Action.VERDICT):
        own = rows[into.get(each.asset_id, each.asset_id)]
        own[:] = [override_verdict(seen, each.value) if seen.key == each.run else seen for seen in own]
    gone, touched = (
        {name for name, own in standing.items() if Action.REJECT in own} | set(into),
        {*standing, *into.values()},
    )
    kept = []
    for asset in (asset for asset in findings.assets if asset.asset_id not in gone):
        if asset.asset_id in touched:
            if rows[asset.asset_id]:
                rows[asset.asset_id] = _one_per_pass(rows[asset.asset_id], ranks)
                asset = asset.but(**status.standing(rows[asset.asset_id], days)._asdict())
            asset = _asset(asset, rows[asset.asset_id], standing.get(asset.asset_id, {}), ranks)
        if asset.support_id in gone:
            support_id = into.get(asset.support_id or "")
            asset = replace(asset, support_id=None if support_id == asset.asset_id else support_id)
        kept.append(asset)
    return replace(
        findings, assets=tuple(kept), observations=tuple(seen for each in kept for seen in rows[each.asset_id])
    )


def override_verdict(seen: Observation, value: str) -> Observation:
    condition = Condition(value) if value in list(Condition) else None
    verdict, found_as = Verdict.PRESENT if condition else Verdict(value), seen.found_as or seen.verdict
    confidence = float(verdict != Verdict.UNSEEN)
    return replace(
        seen, verdict=verdict, reason=Reason.CORRECTED, confidence=confidence, condition=condition, found_as=found_as,
        overruled_fault=seen.overruled_fault if seen.found_as else seen.fault,
    )  # fmt: skip


def _one_per_pass(rows: list[Observation], ranks: Mapping[PassKey, int]) -> list[Observation]:
    ranked = sorted(rows, key=lambda seen: -PRECEDENCE.index(seen.verdict))
    best = {seen.key: seen for seen in reversed(ranked)}
    return dated_from_installation([best[key] for key in sorted(best, key=ranks.__getitem__)])


def _asset(asset: Asset, rows: list[Observation], own: Standing, ranks: Mapping[PassKey, int]) -> Asset:
    def since(action: Action) -> list[Observation]:
        drive, number = run = own[action].run  # A new reading of the drive may have fewer passes.
        rank = ranks.get(run) or max((ranks.get((drive, each), -1) for each in range(1, number + 1)), default=-1)
        return [seen for seen in rows if ranks[seen.key] > rank]

    if Action.RETIRE in own and not _is_back(rows, since(Action.RETIRE)):
        asset = replace(asset, status=Status.RETIRED)
    elif Action.ORDER in own:
        asset = replace(asset, job=_get_job(asset, rows, since(Action.ORDER), own))
    review = None
    if Action.ADD in own:
        review = Review.ADDED
    elif own.keys() & {Action.KIND, Action.TYPE, Action.SIGN} or any(seen.found_as for seen in rows[-1:]):
        review = Review.CORRECTED
    elif Action.CONFIRM in own and not is_news(asset.status, own[Action.CONFIRM].status):
        review = Review.CONFIRMED
    note, accepted_as = (
        own[action].value or None if action in own else None for action in (Action.NOTE, Action.ACCEPT)
    )
    return _as_called(asset, own).but(review=review, note=note, register_id=accepted_as)


def _get_job(
    asset: Asset, observations: list[Observation], after_order: list[Observation], standing: Standing
) -> Job | None:
    """Return the state of the order in `standing`. If a person overrules its fault, it ends without a repair."""
    correction, before_order = standing.get(Action.VERDICT), observations[: len(observations) - len(after_order)]
    is_corrected_since = correction and correction.made > standing[Action.ORDER].made
    if is_corrected_since and any(each.is_sound and each.overruled_fault for each in before_order[-1:]):
        return None
    if not (first_sound := next((each for each in after_order if each.is_sound), None)):
        return Job.ORDERED
    return None if asset.status in FAULTS or first_sound.overruled_fault else Job.REPAIRED


def _as_called(asset: Asset, own: Standing) -> Asset:
    """Where a corrected kind and type do not go together, the later one holds."""
    kind, sort = asset.kind, asset.type
    for each in sorted((own[action] for action in own.keys() & {Action.KIND, Action.TYPE}), key=lambda each: each.made):
        if each.action == Action.TYPE:
            sort = AssetType(each.value)
            kind = kind if kind in KINDS_OF[sort] else KINDS_OF[sort][0]
        elif (kind := Kind(each.value)) not in (KINDS_OF[sort] if sort else ()):
            sort = AssetType.SIGN if kind == Kind.SIGN else None
    sign = own[Action.SIGN].value or None if Action.SIGN in own else asset.sign
    return asset.but(kind=kind, type=sort, sign=sign if sort == AssetType.SIGN else None)


def _is_back(rows: list[Observation], later: list[Observation]) -> bool:
    """Seen after it was retired, and after it had gone. One that is retired before the crew comes stays so."""
    gone = next((at for at, seen in enumerate(rows) if seen.is_a_loss), len(rows))
    return any(seen.verdict == Verdict.PRESENT and seen in later for seen in rows[gone:])
