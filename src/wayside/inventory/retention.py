"""Freeing the digests that later drives have made needless, so that a survey stays bounded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from wayside.change.evidence import Visit
from wayside.change.references import by_preference
from wayside.change.thresholds import Thresholds
from wayside.core.arrays import Mask
from wayside.core.findings import Findings, Status
from wayside.inventory.amend import amended
from wayside.inventory.corrections import Action
from wayside.inventory.pictures import draw_pictures
from wayside.inventory.store import Survey
from wayside.registration.register import allowed_by_gps
from wayside.registration.transfer import goes_the_same_way

KEPT_DRIVES = 5  # Of each road. An asset that is found late is looked for in these.
MOSTLY, WHOLLY = 0.5, 0.95  # Shares of a stretch that a later drive covers.


class Need(Enum):
    NOTHING = auto()
    OUTLINE = auto()  # To know a rejected or retired asset again.
    FRAMES = auto()


class Needless(NamedTuple):
    stretch: int
    need: Need
    displaced_by: int | None


def needless(survey: Survey, stretches: Iterable[int], keep: int, limits: Thresholds) -> Iterator[Needless]:
    """Those that `keep` later drives have covered, and that no asset has for its reference."""
    for stretch in stretches:
        covered = _covered(survey, stretch, keep)
        if sum(share >= MOSTLY for share in covered.values()) >= keep:
            needs = [_need(survey, stretch, asset, keep, limits) for asset in survey.evidence.sighted_in(stretch)]
            if Need.FRAMES not in needs:
                whole = [drive for drive, share in covered.items() if share >= WHOLLY]
                yield Needless(
                    stretch, Need.OUTLINE if Need.OUTLINE in needs else Need.NOTHING, min(whole, default=None)
                )


def free(survey: Survey, stretches: Iterable[Needless]) -> None:
    """Every verdict, correction and picture stays. A candidate goes with its last sighting."""
    for stretch, need, displaced_by in list(stretches):
        draw_pictures(survey, stretch, candidates=True)
        survey.stretches.free(stretch)
        survey.database.execute("UPDATE stretches SET displaced_by = ? WHERE id = ?", [displaced_by, stretch])
        if need == Need.NOTHING:
            survey.index.remove(stretch)
            for asset in survey.evidence.sighted_in(stretch):
                if not _id_of(asset, survey) and not any(map(survey.index.__contains__, _sighted(survey, asset))):
                    survey.evidence.delete_asset(asset)


def _sighted(survey: Survey, asset: int) -> list[int]:
    return [visit.stretch for visit in survey.evidence.visits(asset) if visit.evidence.sighted]


def _id_of(asset: int, survey: Survey) -> str | None:
    return survey.database.execute("SELECT asset_id FROM assets WHERE id = ?", [asset]).fetchone()[0]


def _covered(survey: Survey, stretch: int, keep: int) -> dict[int, float]:
    """For each later drive, the share of the stretch that it went along in the same direction."""
    drives, outline = survey.drives, survey.stretches.outline(stretch)
    rank, assets = drives.ranks[survey.stretches[stretch].drive], survey.evidence.sighted_in(stretch)
    if len(drives.ranks) - rank <= keep:
        return {}
    if not outline.origin and not assets:
        return {each.id: MOSTLY for each in drives.by_rank[rank + 1 :]}
    near = map(survey.stretches.__getitem__, survey.index.neighbours(stretch) if outline.origin else ())
    later = [each for each in near if drives.ranks[each.drive] > rank]
    if outline.origin and len({each.drive for each in later}) < keep:
        return {}
    along: dict[int, Mask] = defaultdict(lambda: np.zeros(len(outline.scene.centres), bool))
    for other in later:
        if (theirs := survey.stretches.outline(other.id)).origin:
            along[other.drive] |= allowed_by_gps(theirs, outline).any(1)
    covered = {drive: float(mask.mean()) for drive, mask in along.items()}
    if not outline.origin or any(each.drive not in along for each in later):  # Without GPS, only the assets tell.
        for visit in (visit for asset in assets for visit in survey.evidence.visits(asset) if visit.drive > rank):
            if visit.evidence.spot and not (outline.origin and visit.evidence.spot.lat_lon):
                covered[drives.by_rank[visit.drive].id] = MOSTLY
    return covered


def _need(survey: Survey, stretch: int, asset: int, keep: int, limits: Thresholds) -> Need:
    """A reference also outlasts the one drive that renews it, in case that card is removed again."""
    name, unjudged = survey.database.execute("SELECT asset_id, unjudged FROM assets WHERE id = ?", [asset]).fetchone()
    if not name or unjudged:
        return Need.FRAMES if unjudged else Need.NOTHING
    visits, outline = survey.evidence.visits(asset), survey.stretches.outline(stretch)
    shape = outline.sightings[survey.evidence.sighted_in(stretch)[asset]].shape

    has_frames = survey.stretches[stretch].has_frames

    def is_the_reference(among: list[Visit]) -> bool:
        for home in by_preference(among, len(survey.drives.ranks), 0, limits):
            if home == stretch:
                return True
            other = survey.stretches.digest(home) if home in survey.index else None
            if other and (other.keyframes or not has_frames) and goes_the_same_way(shape, outline, other):
                return False
        return False

    latest = max(visit.cause for visit in visits) if keep > 1 else None
    if not is_the_reference(visits) and not is_the_reference([each for each in visits if each.cause != latest]):
        return Need.NOTHING
    corrections = [each for each in survey.corrections.all(name) if each.action != Action.MERGE]
    if not any(each.action in (Action.REJECT, Action.RETIRE) for each in corrections):
        return Need.FRAMES
    rows = tuple(survey.observations([name]).get(name, ()))
    shown = amended(Findings(survey.passes(), survey.assets([name]), rows), corrections).assets
    return Need.FRAMES if shown and shown[0].status != Status.RETIRED else Need.OUTLINE
