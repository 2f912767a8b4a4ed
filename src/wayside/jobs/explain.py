"""`explain`: for each pass by an asset, what was measured, and which rule gave the verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wayside.change.thresholds import THRESHOLDS
from wayside.core.errors import InputError
from wayside.core.findings import Asset, Observation, pass_name
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.amend import in_force
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import read_survey
from wayside.inventory.status import find_decisive_observation
from wayside.inventory.store import Survey
from wayside.outputs.explanation import (
    get_lean_deg,
    measurements,
    read_evidence_by_pass,
    reasoning,
    summarize_observation,
)

VACANT_REASONING = "The verge around the row's position was in clear view, and nothing was detected there."
UNSETTLED_REASONING = "This pass does not show that the row's position is empty."


@dataclass(frozen=True)
class Explained:
    observation: Observation  # The machine's, without corrections.
    measurements: tuple[str, ...]
    rule: str
    reasoning: str
    corrected_to: str | None
    summary: str = ""  # One plain sentence.
    lean_deg: int | None = None
    side: str | None = None  # Of the camera's path, which tells the two directions of a road apart.


@dataclass(frozen=True)
class Explanation:
    asset_id: str
    asset: Asset | None  # As the tables show it, if they do.
    unlisted: str | None  # Why they do not.
    passes: tuple[Explained, ...] = ()
    corrections: tuple[Correction, ...] = ()
    summary: str = ""  # One plain sentence that says why the asset has its status.


def explain(survey: str | PathLike[str], asset_id: str) -> Explanation:
    """`asset_id` may also be the register's id, also of a row that has no asset."""
    with read_survey(Path(survey), reuse_verification=True) as store:
        ledger, query = Ledger.of(store, only_assets=True), asset_id.strip()
        listed, matches = ledger.assets, ledger.reconciliation.matches
        number = re.fullmatch(r"A?(\d{1,9})", query, re.I)
        name = f"A{int(number[1]):05}" if number else query
        is_asset_id = name == query and bool(store.assets([name]))
        if not is_asset_id and (row_index := _find_register_row(ledger, query)) is not None:
            if row_index not in matches:
                return _explain_register_row(ledger, row_index)
            name = matches[row_index][0].asset_id
        if not store.assets([name]):
            return _withdrawn(store, name)
        corrections = tuple(store.corrections.all(name))
        standing, asset = in_force(corrections)[name], next((each for each in listed if each.asset_id == name), None)
        merged = f"It was merged into {standing[Action.MERGE].value} in review." if Action.MERGE in standing else None
        unlisted = None if asset else merged or "It was rejected in review."
        passes, summary = explain_passes(store, name, corrections), ""
        if asset and (observations := ledger.corrected.get(name) or [each.observation for each in passes]):
            decisive = find_decisive_observation(observations, asset.status)
            summary = get_summary(
                decisive, next((each for each in passes if each.observation.key == decisive.key), None)
            )
        return Explanation(name, asset, unlisted, passes, corrections, summary)


def get_summary(observation: Observation, explained: Explained | None) -> str:
    """`observation` has its corrections. `explained` is the same pass without them, if it has stored evidence."""
    if explained and not observation.found_as:
        return explained.summary
    return summarize_observation(observation, None, THRESHOLDS)


def _find_register_row(ledger: Ledger, query: str) -> int | None:
    """Return the index of the row that is named `query`, as in a defect's id. An exact match precedes other cases."""
    names = get_row_names(ledger.reconciliation.rows)
    if query in names:
        return names.index(query)
    return next((index for index, name in enumerate(names) if name.casefold() == query.casefold()), None)


def _explain_register_row(ledger: Ledger, row_index: int) -> Explanation:
    row, looks = ledger.reconciliation.placed[row_index], ledger.looks.get(row_index, [])
    if row.other_kind:
        cause = "that is not a post, a pole or a sign"
    elif row.lat is None:
        cause = "that has no position"
    else:
        cause = "that no asset is paired with" + ("" if looks else ", and no pass has checked its position")
    passes = tuple(
        Explained(
            look,
            (),
            "register_row",
            VACANT_REASONING if look.is_a_loss else UNSETTLED_REASONING,
            None,
            get_summary(look, None),
        )
        for look in looks
    )
    return Explanation(row.register_id, None, f"It is a row of the register {cause}.", passes)


def _withdrawn(survey: Survey, name: str) -> Explanation:
    query = "SELECT reason, withdrawn FROM ids WHERE printf('A%05d', number) = ?"
    if not (row := survey.database.execute(query, [name]).fetchone()):
        raise InputError(name, "is not an asset of this survey", "Give an asset_id or a register_id from assets.csv.")
    return Explanation(name, None, f"{row[0]} ({row[1]})" if row[1] else row[0])


def explain_passes(survey: Survey, name: str, corrections: Sequence[Correction]) -> tuple[Explained, ...]:
    overruled = {each.run: each.value for each in corrections if each.action == Action.VERDICT}
    decided = read_evidence_by_pass(survey, name)
    explained = []
    for seen in (seen for seen in survey.observations([name]).get(name, ()) if seen.key in decided):
        evidence, decision = decided[seen.key]
        homes = survey.stretches.where("id = ?", evidence.reference)
        names = [pass_name(survey.drives.by_id[home.drive].name, home.pass_number) for home in homes]
        reference = (names or ["a drive that is no longer in the survey"])[0] if evidence.reference else None
        why = reasoning(decision)
        if decision.verdict != seen.verdict:
            why += f" Today's rules say {decision.verdict}; `wayside audit -o SURVEY` applies them."
        lines = tuple(measurements(evidence, reference, THRESHOLDS))
        summary, lean_deg = summarize_observation(seen, evidence, THRESHOLDS), get_lean_deg(evidence)
        rule = decision.rule.name.lower()
        side = ("left" if evidence.spot.offset_m < 0 else "right") if evidence.spot else None
        explained.append(Explained(seen, lines, rule, why, overruled.get(seen.key), summary, lean_deg, side))
    return tuple(explained)
