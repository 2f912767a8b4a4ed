"""Which whole frames prove each defect, and which are held in reserve for the next."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta

from wayside.change.thresholds import THRESHOLDS
from wayside.core.progress import Progress
from wayside.inventory.contract import Contract
from wayside.inventory.defects import Defect
from wayside.inventory.drives import Drives, Run
from wayside.inventory.ledger import Ledger
from wayside.inventory.store import Survey
from wayside.inventory.vacancies import look_at_vacancies
from wayside.inventory.whole_frames import WholeFrame, Wish

RENEWED_AFTER = timedelta(weeks=13)  # Renewing means decoding the drive again. A season is recent enough.
Held = Mapping[str, list[WholeFrame]]


def gather_proof(survey: Survey, progress: Progress, arrived: Container[int] = ()) -> Contract:
    """All that the contract needs of the digests, which may be freed afterwards. Within a transaction.

    Reserves are taken only from the drives that have just `arrived`, whose footage is at hand. If any have,
    reduced frames are also replaced where their footage is back.
    """
    if look_at_vacancies(ledger := Ledger.of(survey, only_assets=True), THRESHOLDS, progress):
        ledger = replace(ledger)  # Without the looks that it has cached.
    _keep_whole_frames(contract := Contract(ledger), arrived, progress)
    return contract


def _keep_whole_frames(contract: Contract, arrived: Container[int], progress: Progress) -> None:
    store, wishes = contract.survey.whole_frames, {}
    held = store.by_owner()
    for defect in contract.defects:
        owner, have = defect.holding.owners[0], {each.run for each in _held(defect, held)}
        for run in (run for run in _runs(defect).values() if run not in have):
            if (seen := contract.seen_in(defect.holding, run)) and seen.evidence:
                wishes[owner, run] = Wish(owner, run, seen.evidence, is_proof=True)
        for owner in defect.holding.owners:
            for frame in frames_of(defect, {owner: held.get(owner, [])}, contract.survey.drives).values():
                store.pin(owner, frame.run)
    repairs = store.find_repairs(include_reduced=bool(arrived))  # After `pin`, which turns reserves into proofs.
    wishes = {(each.owner, each.run): each for each in (*repairs, *_reserves(contract, held, arrived))} | wishes
    for done, _ in enumerate(store.capture(wishes.values()), 1):
        progress("Keeping whole frames", done, len(wishes))


def frames_of(defect: Defect, held: Held, drives: Drives) -> dict[str, WholeFrame]:
    """By role. If the last sound sighting's footage was gone, the reserve is `before`, and that one `last-seen`."""
    own, before = _held(defect, held), defect.spell.before
    by_run = {each.run: each for each in own}
    frames = {role: by_run[run] for role, run in _runs(defect).items() if run in by_run}
    if before and ("before" not in frames or frames["before"].is_reduced):
        faulty = {run for spell in defect.holding.timeline.spells for run, _ in spell.seen}
        sound = [each for each in own if not each.is_reduced and each.run not in faulty]
        if earlier := [each for each in sound if drives.order(each.run) < drives.order(before)]:
            frames |= {"last-seen": frames["before"]} if "before" in frames else {}
            frames["before"] = earlier[-1]
    return frames


def _held(defect: Defect, held: Held) -> list[WholeFrame]:
    return [frame for owner in reversed(defect.holding.owners) for frame in held.get(owner, ())]


def _runs(defect: Defect) -> dict[str, Run]:
    return {role: run for role, run in defect.runs.items() if run}


def _reserves(contract: Contract, held: Held, arrived: Container[int]) -> Iterator[Wish]:
    day_of = contract.survey.drives.day_of
    for holding in contract.holdings:
        run, spells, owner = holding.timeline.last_sound, holding.timeline.spells, holding.owners[0]
        if not run or run[0] not in arrived or (spells and not spells[-1].after):
            continue
        faulty = {each for spell in spells for each, _ in spell.seen}
        frames = [each for each in held.get(owner, ()) if (contract.survey.folder / each.file).exists()]
        kept = [each.run for each in frames if not each.is_reduced and each.run not in faulty]
        then, now = day_of(kept[-1]) if kept else None, day_of(run)
        is_due = not kept or (then and now and now - then > RENEWED_AFTER)
        if is_due and (seen := contract.seen_in(holding, run)) and seen.evidence:
            yield Wish(owner, run, seen.evidence, is_proof=False)
