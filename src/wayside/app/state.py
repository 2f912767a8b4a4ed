"""A survey under review: what it says of some assets now, and the corrections that change that.

Nothing here reads the whole survey, so a correction takes as long in its tenth year as in its first week.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from wayside.app.board import Board
from wayside.change.thresholds import THRESHOLDS
from wayside.core.digest import Sighting
from wayside.core.errors import InputError
from wayside.core.findings import Asset, Condition, Findings, Job, Observation, Pass, PassKey, Status, Verdict
from wayside.core.labels import AssetType, Kind
from wayside.core.tables import legible
from wayside.inventory.additions import add_marked, undo_marked
from wayside.inventory.agency.accepting import require_acceptable
from wayside.inventory.amend import RESTORABLE, amended, in_force, needs_observations, why_unlisted
from wayside.inventory.corrections import BEFORE_ALL, OF_A_ROW, Action, Correction, Lesson, get_next_timestamp
from wayside.inventory.status import by_asset, by_key, by_stretch, find_decisive_observation
from wayside.inventory.store import Survey
from wayside.inventory.whole_frames import box_in_picture

CHOICES = {Action.VERDICT: (*Verdict, *Condition), Action.KIND: tuple(Kind), Action.TYPE: tuple(AssetType)}
WITH_TEXT = (Action.SIGN, Action.MERGE, Action.NOTE, Action.ACCEPT)
IN_BULK = (Action.CONFIRM, Action.ORDER, Action.REJECT)
REVIEWING_ACTIONS = (*IN_BULK, Action.MERGE, Action.RETIRE)  # These take an asset off the queue.
MAX_BULK_LESSON_COUNT = 50
BUILDING_ON_OTHERS = {Action.MERGE, Action.RESTORE, Action.ADD}


class State(NamedTuple):
    asset: Asset
    unlisted: str | None  # Why it is not listed.
    observations: list[Observation]


class ReviewState:
    """It holds while the record stays as it is. Only adding an asset, and undoing that, need the survey's lock."""

    def __init__(self, survey: Survey, board: Board | None = None) -> None:
        self.survey, self.board = survey, board or Board(survey.folder)

    @cached_property
    def passes(self) -> dict[PassKey, Pass]:
        return by_key(self.survey.passes())

    @cached_property
    def held(self) -> dict[str, Pass]:
        return by_stretch(self.passes.values())

    def family(self, names: Collection[str]) -> set[str]:
        """The assets, and all that a merge has ever tied to them."""
        family, merges = (
            set(names),
            [{each.asset_id, each.value} for each in self.survey.corrections.of_action(Action.MERGE)],
        )
        while kin := [pair for pair in merges if len(pair - family) == 1]:
            family.update(*kin)
        return family

    def states(
        self, family: Collection[str], corrections: Sequence[Correction], observed: Collection[str]
    ) -> dict[str, State]:
        """Of those that the survey has. Only the `observed` come with their evidence."""
        found = {asset.asset_id: asset for asset in self.survey.assets(family)}
        stored = self.survey.observations(needs_observations(corrections) - set(observed), evidence=False)
        stored |= self.survey.observations(observed)
        findings = amended(
            Findings((*self.passes.values(),), (*found.values(),), (*chain(*stored.values()),)), corrections
        )
        rows, standing = by_asset(findings.observations), in_force(corrections)
        listed = {each.asset_id: State(each, None, rows[each.asset_id]) for each in findings.assets}
        return {
            name: listed.get(name) or State(asset, why_unlisted(standing[name]), stored.get(name, []))
            for name, asset in found.items()
        }

    def state(self, name: str, *pending: Correction) -> State:
        family = self.family([name, *(each.value for each in pending if each.action == Action.MERGE)])
        if not (state := self.states(family, [*self.survey.corrections.of(family), *pending], family).get(name)):
            raise InputError(name, "is not in this survey", "Load the page again.")
        return state

    def correct(
        self, name: str, action: Action, value: str, run: PassKey | None, shown_as: Status | None = None
    ) -> list[Correction]:
        """`shown_as` is the status that the reviewer saw."""
        state, earlier = self.state(name), self.survey.corrections.of(self.family([name]))
        if shown_as not in (None, state.asset.status) and action in IN_BULK:
            raise InputError(name, f"has just become {state.asset.status}", "Look at it again.")
        value = legible(value).strip() if action in (*CHOICES, *WITH_TEXT) else ""
        self._require_sense(state, earlier, action, value, run)
        run = run if run and action == Action.VERDICT else state.observations[-1].key
        correction = Correction(name, action, value, run, get_next_timestamp(earlier))
        if action in (*REVIEWING_ACTIONS, Action.VERDICT):
            status, decisive = (
                self.state(name, correction).asset.status,
                find_decisive_observation(state.observations, state.asset.status),
            )
            if action != Action.VERDICT or run == decisive.key or status != state.asset.status:
                correction = replace(correction, status=status)
        lessons = {name: self._lessons(state.observations)} if action == Action.REJECT else None
        self.survey.corrections.send([correction], lessons)
        return [correction]

    def _require_sense(
        self, state: State, earlier: list[Correction], action: Action, value: str, run: PassKey | None
    ) -> None:
        (asset, unlisted, rows), name = state, state.asset.asset_id
        if action in (Action.ADD, Action.STATE) or (action in CHOICES and value not in CHOICES[action]):
            raise InputError(action, f"cannot be {value!r}", "Load the page again.")
        if action == Action.SIGN and asset.type != AssetType.SIGN:
            raise InputError(name, "is not a sign", "Change its type first.")
        if action == Action.SIGN and not re.fullmatch(r"([a-z]+--[a-z0-9]+(-[a-z0-9]+)*)?", value):
            raise InputError(value, "is not a sign's name", "Write it like regulatory--yield, or leave it empty.")
        if action == Action.RESTORE and not in_force(earlier)[name].keys() & RESTORABLE:
            raise InputError(name, "is not rejected, merged, retired or ordered", "There is nothing to restore.")
        if action == Action.ORDER and asset.status == Status.RETIRED:
            raise InputError(name, "has been retired", "Restore it first.")
        if unlisted and action != Action.RESTORE:
            raise InputError(name, f"has been {unlisted}", "Restore it first.")
        if action == Action.VERDICT and run not in [seen.key for seen in rows]:
            raise InputError(name, "was not gone by in that pass", "Choose one of its pictures.")
        if action == Action.MERGE:
            self._require_mergeable(asset, self.state(value))
        if action == Action.ACCEPT:
            places = self.board.places  # A row whose place was taken for empty is free to be had.
            listed = {name: None} | {key: places[key].register_id for key in places if not key.startswith(OF_A_ROW)}
            accepted = self.survey.corrections.of_action(Action.ACCEPT)
            require_acceptable({name: value}, listed, accepted, has_register=self.survey.agency.has_register())

    @staticmethod
    def _require_mergeable(asset: Asset, target: State) -> None:
        name = target.asset.asset_id
        if name == asset.asset_id or target.unlisted:
            raise InputError(name, "cannot take another asset in", "Choose another that is listed.")
        if target.asset.kind != asset.kind:
            cause = f"is a {target.asset.kind}, and {asset.asset_id} is a {asset.kind}"
            raise InputError(name, cause, "Only like kinds can be merged. If one is wrong, change it first.")
        if name == asset.support_id or target.asset.support_id == asset.asset_id:
            raise InputError(name, f"and {asset.asset_id} are a sign and its support", "Choose another.")

    def correct_all(
        self,
        shown_as: Mapping[str, Status],
        action: Action,
        row_corrections: Sequence[Correction] = (),
        rejected: Collection[str] = (),
    ) -> list[Correction]:
        """Apply `action` in one step with `row_corrections`. An asset that is no longer as `shown_as` is skipped.

        The assets of `shown_as` that are in `rejected` are rejected instead.
        """
        if action not in IN_BULK:
            raise InputError(action, "is done to one asset at a time", "Choose the asset.")
        earlier = self.survey.corrections.of(family := self.family(shown_as))
        actions = {
            name: Action.REJECT if name in rejected else action
            for name, (asset, unlisted, _) in self.states(family, earlier, ()).items()
            if not unlisted and asset.status == shown_as.get(name)
            if action != Action.ORDER or (asset.status != Status.RETIRED and asset.job != Job.ORDERED)
        }
        # An order counts from a pass, and the other actions do not.
        rows = self.survey.observations(actions if action == Action.ORDER else (), evidence=False)
        made = get_next_timestamp(earlier)
        corrections = [
            Correction(name, own_action, "", rows[name][-1].key if name in rows else BEFORE_ALL, made, shown_as[name])
            for name, own_action in actions.items()
        ]
        corrections += row_corrections
        taught_names = [name for name in actions if actions[name] == Action.REJECT][-MAX_BULK_LESSON_COUNT:]
        lessons = {name: self._lessons(each) for name, each in self.survey.observations(taught_names).items()}
        if corrections:
            self.survey.corrections.send(corrections, lessons)
        return corrections

    def add(self, key: str, sighting: Sighting, lessons: Sequence[Lesson]) -> list[Correction]:
        """`key` is that of the digest in which it was marked."""
        (stretch,), run = self.survey.stretches.where("digest = ? AND has_frames", key), self.held[key]
        with self.survey.changing():
            name = add_marked(self.survey, stretch, sighting, THRESHOLDS)
            correction = Correction(
                name, Action.ADD, sighting.kind, (run.drive, run.number), get_next_timestamp([]), Status.NEW
            )
            self.survey.corrections.keep(correction, lessons)
        self.survey.corrections.send([correction])  # So that the pages hear of it.
        return [correction]

    def _lessons(self, rows: list[Observation]) -> list[Lesson]:
        shown = [
            seen.evidence
            for seen in rows
            if seen.verdict == Verdict.PRESENT and seen.evidence and seen.evidence.stretch in self.held
        ]
        lessons = []
        for frame in shown[-2:]:
            with suppress(InputError):  # A damaged digest must not prevent the rejection.
                digest = self.survey.digests.digest(frame.stretch)
                keyframe = digest.keyframes[frame.view]
                box = box_in_picture(frame, keyframe, digest.scene.camera)
                lessons.append(Lesson(keyframe.jpeg, keyframe.packed_maps, box, None))
        return lessons

    def undo(self, corrections: list[Correction]) -> None:
        """Those of one step."""
        first = corrections[0]
        since = self.survey.corrections.of(self.family([each.asset_id for each in corrections]))
        if (later := {each.action for each in since if each.made > first.made}) and BUILDING_ON_OTHERS & {
            *later,
            first.action,
        }:
            raise InputError(first.asset_id, "has been corrected again elsewhere", "Undo that first, or restore it.")
        if first.action == Action.ADD:
            with self.survey.changing():
                undo_marked(self.survey, first.asset_id)
        self.survey.corrections.send(corrections, undone=True)
