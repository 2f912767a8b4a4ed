"""What the contract covers: each asset, and each row of the register that has no asset."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from operator import attrgetter

from wayside.core.errors import InputError
from wayside.core.findings import Asset, Observation, Review, Status
from wayside.core.labels import Kind
from wayside.inventory.agency.records import RegisterRow
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.amend import heirs, in_force
from wayside.inventory.corrections import OF_A_ROW, Action, Correction
from wayside.inventory.drives import Drives, Run
from wayside.inventory.false_faults import withdraw_false_faults
from wayside.inventory.ledger import Ledger
from wayside.inventory.row_statements import (
    Statements,
    apply_statements,
    collect_statements,
    get_retirement_day,
    get_row_status,
)
from wayside.inventory.scope import ContractScope
from wayside.inventory.store import Survey
from wayside.inventory.timeline import Spell, Timeline, continued, timeline_of


@dataclass(frozen=True, slots=True)
class Holding:
    asset: Asset  # For a row without an asset, a stand-in without an `asset_id`.
    name: str  # The register's id if it has one.
    owners: tuple[str, ...]  # Its own id, those that were merged into it, and its row's.
    timeline: Timeline
    row: RegisterRow | None = None
    looks: Sequence[Observation] = ()  # At its row's position. With an asset, only the losses before it.
    retired: date | None = None
    observations: Sequence[Observation] = ()  # Those behind `timeline`, if a correction has changed them.
    person_runs: frozenset[Run] = frozenset()  # The passes whose verdict a person set, or in which one added it.
    statements: Statements = field(default_factory=dict)  # About its row, while that had no asset.
    is_excluded: bool = False  # By the types of the contract: see `ContractScope`.


def holdings_of(ledger: Ledger, *, keep_false_faults: bool = False) -> list[Holding]:
    """With `keep_false_faults`, a correction changes only its own pass: see `withdraw_false_faults`."""
    survey, register, merged = ledger.survey, ledger.reconciliation, defaultdict(list)
    standing, drives = in_force(ledger.corrections), survey.drives
    stored = survey.timelines.of([asset.asset_id for asset in ledger.assets])
    for name, heir in heirs(standing).items():
        merged[heir].append(name)
    corrections = defaultdict(list)
    for correction in ledger.corrections:
        corrections[correction.asset_id].append(correction)
    numbers = {asset.asset_id: number for number, (asset, _) in register.matches.items()}
    names, looks, holdings = get_row_names(register.rows), ledger.looks, []
    for asset in ledger.assets:
        observations, number = ledger.corrected.get(name := asset.asset_id, []), numbers.get(asset.asset_id)
        owners = name, *merged.get(name, ()), *(() if number is None else [OF_A_ROW + names[number]])
        asset_corrections = [each for owner in owners for each in corrections.get(owner, ())]
        if not keep_false_faults and any(each.overruled_fault for each in observations):
            observations = withdraw_false_faults(
                observations, asset_corrections, survey.crew.get_done_days(owners), drives
            )
        line, retired = timeline_of(observations, drives) if observations else stored.get(name) or Timeline(), None
        if asset.status == Status.RETIRED:
            retirement = standing[name][Action.RETIRE]
            line, retired = _until(line, drives.order_of(retirement.run), drives), retirement.made.date()
        person_runs = _get_person_runs(observations, asset_corrections, drives)
        if number is None:
            holdings.append(Holding(asset, name, owners, line, None, (), retired, observations, person_runs))
            continue
        row, row_looks, statements = register.rows[number], looks.get(number, []), {}
        if row_corrections := corrections.get(owners[-1]):
            statements, done_days = collect_statements(row_corrections), survey.crew.get_done_days(owners)
            row_looks = apply_statements(
                row_looks, row_corrections, done_days, drives, keep_false_faults=keep_false_faults
            )
        empty = _before(row_looks, line, drives)
        line = continued(timeline_of(empty, drives), line) if empty else line
        asset = asset.but(type=row.type) if row.type and row.type != asset.type else asset
        holdings.append(
            Holding(asset, names[number], owners, line, row, empty, retired, observations, person_runs, statements)
        )
    for number, row in enumerate(register.placed):
        if number not in register.matches and not row.other_kind:
            row_looks, row_corrections = looks.get(number, []), corrections.get(OF_A_ROW + names[number], [])
            holdings.append(
                create_row_holding(
                    survey, row, names[number], row_looks, row_corrections, keep_false_faults=keep_false_faults
                )
            )
    scope = ContractScope(ledger)
    return [replace(each, is_excluded=True) if scope.is_excluded(each.asset, each.row) else each for each in holdings]


def require_in_contract(label: str, holding: Holding) -> None:
    if holding.is_excluded:
        cause = f"{holding.name} is of the type {holding.asset.type}, which is not in the contract"
        raise InputError(label, cause, "Correct its type, or add that type with --types.")


def _get_person_runs(
    observations: Sequence[Observation], corrections: Sequence[Correction], drives: Drives
) -> frozenset[Run]:
    keys = [each.key for each in observations if each.found_as]
    keys += [each.run for each in corrections if each.action == Action.ADD]
    return frozenset((drives.by_name[drive].id, number) for drive, number in keys if drive in drives.by_name)


def create_row_holding(
    survey: Survey,
    row: RegisterRow,
    name: str,
    looks: Sequence[Observation],
    corrections: Sequence[Correction],
    *,
    keep_false_faults: bool = False,
) -> Holding:
    """Return the holding of a register `row` without an asset, from its stored `looks` and its `corrections`."""
    drives, owners, statements = survey.drives, (OF_A_ROW + name,), collect_statements(corrections)
    looks_by_pass = groupby(looks, attrgetter("key"))
    looks = [max(group, key=attrgetter("is_a_loss")) for _, group in looks_by_pass]
    if statements:
        done_days = survey.crew.get_done_days(owners)
        looks = apply_statements(looks, corrections, done_days, drives, keep_false_faults=keep_false_faults)
    losses, status = [look for look in looks if look.is_a_loss], get_row_status(looks, statements, drives)
    first, last = (drives.days[losses[index].drive] if losses else None for index in (0, -1))
    stand_in = Asset(
        "", row.kind or Kind.POST, status, row.lat, row.lon, None, row.road or "", row.chainage_m, row.side or "", None,
        None, None, None, None, last, first if status == Status.MISSING else None, register_id=row.register_id,
        type=row.type,
    )  # fmt: skip
    if corrections:
        standing = in_force(corrections)[owners[0]]
        is_confirmed = Action.CONFIRM in standing and standing[Action.CONFIRM].status == status
        review = Review.CORRECTED if statements else Review.CONFIRMED if is_confirmed else None
        stand_in = stand_in.but(
            review=review, note=standing[Action.NOTE].value or None if Action.NOTE in standing else None
        )
    return Holding(
        stand_in, name, owners, timeline_of(losses, drives), row, looks, get_retirement_day(statements), (),
        _get_person_runs(losses, (), drives), statements,
    )  # fmt: skip


def _before(looks: Sequence[Observation], line: Timeline, drives: Drives) -> list[Observation]:
    """Those that found the place empty on a day before the asset's first."""
    if not looks or not line.changes:
        return []
    first = drives.by_id[line.changes[0][0][0]]
    return [
        seen
        for seen in looks
        if seen.is_a_loss and drives.order_of(seen.key)[0] < drives.ranks[first.id]
        if not first.day or drives.days[seen.drive] != first.day
    ]


def _until(line: Timeline, last: Run, drives: Drives) -> Timeline:
    """What is seen of an asset after it was retired is no fault."""

    def kept(steps: list[tuple[Run, Status]]) -> list[tuple[Run, Status]]:
        return [step for step in steps if drives.order(step[0]) <= last]

    spells = [Spell(each.before, seen, each.after) for each in line.spells if (seen := kept(each.seen))]
    return Timeline(kept(line.changes), spells, line.months, line.last_sound)
