"""From what a survey stores to what it shows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise

from wayside.core.findings import Asset, Findings, Observation, Pass
from wayside.inputs.footage import printable
from wayside.inventory.agency.chainage import on_route
from wayside.inventory.agency.coverage import Swath, coverage
from wayside.inventory.agency.gaps import find_gaps
from wayside.inventory.agency.reconcile import Reconciliation
from wayside.inventory.agency.records import CentreLine, Driven, Gap, Piece, Reconciled
from wayside.inventory.agency.renumbering import NamedRow
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.agency.versions import Part
from wayside.inventory.amend import amended, needs_observations, rewritten
from wayside.inventory.corrections import OF_A_ROW, Action, Correction
from wayside.inventory.row_statements import collect_statements, correct_register_line, get_row_status
from wayside.inventory.status import by_asset
from wayside.inventory.store import Survey
from wayside.inventory.warnings import with_warnings

ASSETS_AT_ONCE = 200
PERIOD_PARTS = Part.REGISTER, Part.SECTIONS, Part.ROUTE_SECTIONS, Part.TYPES


@dataclass(frozen=True)
class Ledger:
    """The findings as corrected, and as the agency names and places them."""

    name: str
    passes: tuple[Pass, ...]
    assets: tuple[Asset, ...]
    driven: tuple[Driven, ...]
    coverage: tuple[Piece, ...]
    gaps: tuple[Gap, ...]
    register: tuple[Reconciled, ...]
    survey: Survey
    corrected: Mapping[str, list[Observation]]  # Of the assets whose observations a correction may have changed.
    corrections: Sequence[Correction]
    route: Sequence[CentreLine]
    reconciliation: Reconciliation
    # The period in which its register, sections and types apply.
    first_day: date = date.min
    last_day: date = date.max
    unnamed_assets: Sequence[Asset] = ()  # Before any register has named them.
    renamed_rows: Mapping[str, NamedRow] = field(default_factory=dict)  # As written, by key: see `RegisterHistory`.

    @classmethod
    def of(cls, survey: Survey, *, only_assets: bool = False) -> Ledger:
        """With `only_assets`, coverage, gaps, the register and the warnings are left out, which is far quicker."""
        corrections, route = survey.corrections.all(), survey.agency.route()
        changed = rewritten(corrections)
        findings = amended(survey.findings(changed, needs_observations(corrections) - changed), corrections)
        assets = on_route(findings.assets, route)
        named = _name_assets(assets, register := Reconciliation(survey.agency.register(), assets, route))
        corrected = by_asset(seen for seen in findings.observations if seen.asset_id in changed)
        name = printable(survey.folder.resolve().name)
        ledger = cls(name, findings.passes, named, (), (), (), (), survey, corrected, corrections, route, register)
        ledger = replace(ledger, first_day=survey.agency.versions.list_dates(*PERIOD_PARTS)[-1], unnamed_assets=assets)
        return ledger if only_assets else ledger.completed()

    @cached_property
    def earlier_ledgers(self) -> list[Ledger]:
        """One for each period before this one, in order. Only the latest period has any."""
        if self.first_day == date.min or self.last_day != date.max:
            return []
        agency, ledgers = self.survey.agency, list[Ledger]()
        register_days = agency.versions.list_dates(Part.REGISTER)
        for first_day, next_day in pairwise(agency.versions.list_dates(*PERIOD_PARTS)):
            if first_day >= register_days[-1]:
                ledger = self
            else:
                ledger = self._apply_register(first_day) if first_day in register_days else ledgers[-1]
            ledgers.append(replace(ledger, first_day=first_day, last_day=next_day - timedelta(1)))
        return ledgers

    def _apply_register(self, day: date) -> Ledger:
        """Return the ledger under the register of `day`. Its rows go by their keys, as the stored records do."""
        version = self.survey.agency.register_history.read_version(day)
        renamed = {key: named for key, named in version.items() if key != named.row.register_id}
        rows = [row._replace(register_id=key) if key in renamed else row for key, (_, row) in version.items()]
        register = Reconciliation(rows, self.unnamed_assets, self.route)
        return replace(
            self, assets=_name_assets(self.unnamed_assets, register), reconciliation=register, renamed_rows=renamed
        )

    def completed(self) -> Ledger:
        swath = Swath(driven := self.survey.driven(), findings := Findings(self.passes, self.assets, ()))
        return replace(
            self,
            passes=with_warnings(self.passes, self.survey),
            driven=driven,
            coverage=tuple(coverage(swath, findings, self.route)),
            gaps=tuple(find_gaps(self.assets)),
            register=tuple(self._list_register_lines(swath)),
        )

    def _list_register_lines(self, swath: Swath) -> list[Reconciled]:
        """Return the reconciliation's lines, with people's statements about the rows that have no asset."""
        lines, drives, corrections = self.reconciliation.lines(swath, self.looks), self.survey.drives, defaultdict(list)
        for correction in (each for each in self.corrections if each.action == Action.STATE):
            corrections[correction.asset_id].append(correction)
        for index, name in enumerate(get_row_names(self.reconciliation.rows) if corrections else ()):
            if not lines[index].asset_id and (statements := collect_statements(corrections[OF_A_ROW + name])):
                status = get_row_status(self.looks.get(index, ()), statements, drives)
                lines[index] = correct_register_line(lines[index], statements, status)
        return lines

    @cached_property
    def looks(self) -> dict[int, list[Observation]]:
        """At the places of rows without an asset, by the row's number. None is from before its row was listed."""
        looks = self.survey.looks.by_row(self.reconciliation.placed) if self.survey.looks.exist() else {}
        if not looks or self.first_day == date.min:
            return looks
        keys, days = get_row_names(self.reconciliation.rows), self.survey.drives.days
        history = self.survey.agency.register_history
        entry_days = history.get_entry_days(self.first_day, (keys[index] for index in looks))
        return {
            index: listed
            for index, row_looks in looks.items()
            for entry_day in [entry_days.get(keys[index], date.min)]
            if (listed := [look for look in row_looks if (days[look.drive] or date.max) >= entry_day])
        }

    def histories(self) -> Iterator[tuple[Asset, list[Observation]]]:
        """A few assets at a time, while the survey is open: years of observations do not fit in a laptop's memory."""
        for first in range(0, len(self.assets), ASSETS_AT_ONCE):
            some = self.assets[first : first + ASSETS_AT_ONCE]
            stored = self.survey.observations([each.asset_id for each in some])
            yield from ((each, self.corrected.get(each.asset_id) or stored.get(each.asset_id, [])) for each in some)

    def observations(self) -> Iterator[Observation]:
        return (seen for _, own in self.histories() for seen in own)


def _name_assets(assets: Sequence[Asset], register: Reconciliation) -> tuple[Asset, ...]:
    names = register.register_ids()
    return tuple(each.but(register_id=names[each.asset_id]) if each.asset_id in names else each for each in assets)
