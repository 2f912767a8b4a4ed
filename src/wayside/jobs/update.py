"""One update of the inventory: which assets to look for in which stretches, and what they are compared with."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

from wayside.change.association import is_new, is_owned, pair
from wayside.change.evidence import Visit
from wayside.change.measure import Measured
from wayside.change.references import Expected, Reference, by_preference
from wayside.change.thresholds import THRESHOLDS, Thresholds
from wayside.core.digest import FEATURES_VERSION, Digest, Sighting
from wayside.core.progress import Progress, counted, silent
from wayside.core.settings import Settings
from wayside.inventory.drives import Reading
from wayside.inventory.pictures import named
from wayside.inventory.removal import replace_reading
from wayside.inventory.retention import KEPT_DRIVES
from wayside.inventory.store import Survey
from wayside.inventory.stretches import StoredStretch
from wayside.jobs.mapper import place_model
from wayside.mapping.assets.marks import sighting_at
from wayside.mapping.observe import renewed
from wayside.registration.registrar import Registrar
from wayside.registration.transfer import goes_the_same_way
from wayside.segmentation.network import Network


class Task(NamedTuple):
    stretch: StoredStretch
    digest: Digest
    assets: list[int]
    is_new: bool  # Only a new stretch founds assets.


@dataclass(frozen=True)
class Tools:
    registrar: Registrar
    network: Callable[[], Network]  # Only for the digests of older releases.
    progress: Progress = silent
    limits: Thresholds = THRESHOLDS

    @classmethod
    def of(cls, settings: Settings, progress: Progress) -> Tools:
        registrar, network = Registrar(place_model(settings)), cache(lambda: Network(settings.weights, settings.device))
        return cls(registrar, network, progress)


class Update:
    def __init__(self, survey: Survey, cause: int, tools: Tools, replaced: Sequence[int] = ()) -> None:
        """`cause` is the drive that arrives, in place of the earlier readings of it that are `replaced`."""
        self.survey, self.cause, self.tools, self.replaced, self.limits = survey, cause, tools, replaced, tools.limits
        self.touched: set[int] = set()  # The assets with new evidence.
        self.neighbours: set[int] = set()  # The stretches that the drive has gone along again.
        self._visits = lru_cache(256)(survey.evidence.visits)
        self._digest = lru_cache(48)(self._comparable)
        self._leads: set[int] = set()

    @classmethod
    def of_reading(cls, survey: Survey, reading: Reading, tools: Tools) -> Update:
        replaced = [drive for drive, clips in survey.drives.sharing(reading.clips).items() if clips <= reading.clips]
        drive = survey.drives.add(reading, replaced)
        survey.drives.note_arrival(drive, reading)
        for number, keys in enumerate(reading.passes, 1):
            survey.stretches.add_pass(drive, number, keys)
        for earlier in replaced:
            for stretch in survey.stretches.where("drive = ? AND has_frames", earlier):
                if survey.digests.holds(stretch.key):
                    survey.index.add(stretch.id, trust_gps=False)
        return cls(survey, drive, tools, replaced)

    def finish(self) -> list[int]:
        """Lets the earlier readings go. Gives the assets to decide."""
        for earlier in self.replaced:
            self.touched |= replace_reading(self.survey, earlier, self.cause, self.limits)
        self.neighbours = {
            *filter(self.survey.index.__contains__, self.neighbours),
            *self.survey.index.all(located=False),
        }
        return sorted(asset for asset in self.touched if self.survey.evidence.holds(asset))

    def tasks(self) -> Iterator[Task]:
        """Each new stretch with the assets around it, then the other passes there that it has news for."""
        survey = self.survey
        for stretch in counted(survey.stretches.where("drive = ?", self.cause), "Comparing", self.tools.progress):
            survey.index.add(stretch.id)
            near, self._leads = survey.index.neighbours(stretch.id, self._leads), set()
            self.neighbours |= {stretch.id, *near}
            assets = sorted({asset for each in near for asset in survey.evidence.sighted_in(each)})
            yield Task(stretch, self._digest(stretch.id), assets, is_new=True)
            yield from self.revisits(stretch, near, survey.evidence.sighted_in(stretch.id))

    def revisits(self, home: StoredStretch, near: Iterable[int], assets: Iterable[int]) -> Iterator[Task]:
        """For assets that `home` has sighted: the passes nearest in time for which that is the better reference."""
        drives = self.survey.drives
        others = [each for each in map(self.survey.stretches.__getitem__, near) if each.has_frames]
        others = sorted((each for each in others if drives.by_id[each.drive].name), key=self._when)
        ranks = sorted({drives.ranks[each.drive] for each in (home, *others)})
        at = ranks.index(drives.ranks[home.drive])
        for other in others:
            if drives.ranks[other.drive] in ranks[max(at - KEPT_DRIVES, 0) : at + KEPT_DRIVES + 1]:
                news = [asset for asset in assets if self._is_news(asset, home, other)]
                if news and (digest := self._digest(other.id)).keyframes:
                    yield Task(other, digest, news, is_new=False)

    def register(self, task: Task) -> list[Expected]:
        """Stage 2: each asset's place in the stretch. One that is not sighted there gets a second opinion."""
        firsts = {asset: next(self._references(asset, task.stretch), None) for asset in task.assets}
        places = {asset: self._expect(asset, first, task) for asset, first in firsts.items() if first}
        known = self.survey.evidence.sighted_in(task.stretch.id)
        sighted = pair([each for each in places.values() if each], task.digest, known, self.limits)
        for asset, each in places.items():
            is_elsewhere = not each and task.digest.origin and (first := firsts[asset]) and first.digest.origin
            if not is_elsewhere and not (asset in sighted and each and each.place.registered):
                references = self._strongest_next(asset, task.stretch)
                each = self._second_opinion(asset, each, references[1], task, sighted) if references[1:] else each
                places[asset] = each and replace(each, alternatives=tuple(references))
        return [each for each in places.values() if each]

    def _expect(self, asset: int, reference: Reference, task: Task, *, anywhere: bool = True) -> Expected | None:
        when, then = self._when(task.stretch), reference.visit[:3]
        place = self.tools.registrar.transfer(
            reference.sighting.shape, reference.digest, task.digest, forwards=then < when, anywhere=anywhere
        )
        return Expected(asset, reference, place, then[:2] < when[:2]) if place else None

    def _second_opinion(
        self, asset: int, first: Expected | None, reference: Reference, task: Task, sighted: Mapping[int, int]
    ) -> Expected | None:
        """The reference by which it is sighted after all, or else the one that registers better."""
        registered = bool(first and first.place.registered)
        if (
            first
            and registered
            and not (reference.is_sound and self.survey.drives.by_rank[first.reference.visit.drive].name)
        ):
            return first
        second = self._expect(asset, reference, task, anywhere=not registered)
        if first and second and asset not in pair([second], task.digest, sighted, self.limits):
            return max(first, second, key=lambda each: each.place.score)
        return second or first

    def associate(self, task: Task, expected: Sequence[Expected]) -> tuple[Task, dict[int, int]]:
        """The task with the assets that it founds, and each sighted asset's number among the stretch's sightings."""
        digest, assets = task.digest, list(task.assets)
        sighted = pair(expected, digest, self.survey.evidence.sighted_in(task.stretch.id), self.limits)
        self._leads |= {each.reference.visit.stretch for each in expected if each.place.registered and task.is_new}
        for number, sighting in enumerate(digest.sightings if task.is_new else ()):
            if number not in sighted.values() and is_new(sighting, expected, digest, self.limits):
                assets.append(self.survey.evidence.new_asset())
                sighted[assets[-1]] = number
        for each in expected if task.is_new else ():
            if each.asset not in sighted and (kept := self._as_first_read(each, digest)):
                sighted[each.asset] = self.survey.stretches.add_sighting(task.stretch.id, kept)
                digest = replace(digest, sightings=(*digest.sightings, kept))
                self._digest.cache_clear()
        return task._replace(digest=digest, assets=assets), sighted

    def keep(self, stretch: StoredStretch, measured: Mapping[int, Measured]) -> None:
        day = self.survey.drives.by_id[stretch.drive].day
        for asset, (evidence, frame) in measured.items():
            before = next((each.evidence for each in self._visits(asset) if each.stretch == stretch.id), None)
            if not before or (evidence.spot and evidence != before):
                self.survey.evidence.keep(asset, stretch.id, self.cause, evidence, frame and named(frame, day))
                visit = Visit(*self._when(stretch), self.cause, evidence)
                visits = self._visits(asset)
                visits[:] = sorted([visit, *(each for each in visits if each.stretch != visit.stretch)])
                self.touched.add(asset)

    def _as_first_read(self, expected: Expected, digest: Digest) -> Sighting | None:
        """What an earlier reading sighted in these very frames is still in them, whatever the detector says now."""
        old, place = expected.reference, expected.place
        if self.survey.drives.by_rank[old.visit.drive].name or not (place.registered and place.by_pictures):
            return None
        kept = sighting_at(place.shape, old.sighting.kind, old.sighting.strength, digest.scene)
        if not kept or not is_owned(kept, digest, self.limits.seam_m):
            return None
        then, now = (
            [where.keyframes[view].frame for view in each.views]
            for where, each in ((old.digest, old.sighting), (digest, kept))
        )
        return kept if min(then) <= max(now) and min(now) <= max(then) else None

    def _when(self, stretch: StoredStretch) -> tuple[int, int, int]:
        return self.survey.drives.ranks[stretch.drive], stretch.pass_number, stretch.id

    def _is_news(self, asset: int, home: StoredStretch, other: StoredStretch) -> bool:
        when = self._when(other)[:2]
        known = [each.evidence for each in self._visits(asset) if each[:2] == when]
        is_earlier = self._when(home)[:2] < when
        if any(each.settled or (each.sighted and not is_earlier) for each in known):
            return False
        second_counts = is_earlier or not any(each.spot for each in known)
        return home.id in [each.visit.stretch for each in self._strongest_next(asset, other)[: 1 + second_counts]]

    def _strongest_next(self, asset: int, target: StoredStretch) -> list[Reference]:
        """The first reference, and then the others by their strength, which tells of a good day."""
        references = list(self._references(asset, target))
        return references[:1] + sorted(references[1:], key=lambda each: (not each.is_sound, -each.sighting.strength))

    def _references(self, asset: int, target: StoredStretch) -> Iterator[Reference]:
        """One for each pass: from the same direction if there are any, and of those the ones that have keyframes."""
        visits, outline = {each.stretch: each for each in self._visits(asset)}, self.survey.stretches.outline(target.id)
        passes, without_frames, other_way = set(), [], []
        for home, is_sound in by_preference(self._visits(asset), *self._when(target)[:2], self.limits).items():
            visit, sighted = visits[home], visits[home].evidence.sighted
            if home != target.id and visit[:2] not in passes and home in self.survey.index:
                assert sighted and sighted.number is not None
                reference = Reference(visit, is_sound, digest := self._digest(home), digest.sightings[sighted.number])
                if not goes_the_same_way(reference.sighting.shape, digest, outline):
                    other_way.append(reference)
                elif not digest.keyframes:
                    without_frames.append(reference)
                else:
                    passes.add(visit[:2])
                    yield reference
        yield from () if passes else without_frames + other_way

    def _comparable(self, stretch: int) -> Digest:
        """Return the digest with current descriptors, which an older one gets from its stored images."""
        digest = self.survey.stretches.digest(stretch)
        if digest.keyframes and digest.features_version < FEATURES_VERSION:
            network, stored = self.tools.network(), self.survey.digests.digest(digest.key)
            keyframes = [renewed(each, network) for each in stored.keyframes]
            self.survey.digests.keep(replace(stored, keyframes=keyframes, features_version=FEATURES_VERSION))
            self.survey.stretches.digest.cache_clear()
            digest = self.survey.stretches.digest(stretch)
        # An earlier reading of the same footage is known by its pictures, since its GPS may be what was wrong.
        is_read_again = not self.survey.drives.by_id[self.survey.stretches[stretch].drive].name
        return replace(digest, origin=None) if is_read_again and digest.keyframes else digest
