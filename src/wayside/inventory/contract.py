"""The survey as a maintenance contract sees it: defects, changes and indicators. The survey must stay open."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import chain

from wayside.core.findings import Asset, Observation, Verdict
from wayside.core.labels import AssetType
from wayside.inventory.agency.descriptions import describe_row
from wayside.inventory.agency.indicators import Indicator, Periods, compute_indicators, format_month, list_periods
from wayside.inventory.agency.records import Register, RegisterRow
from wayside.inventory.agency.row_ids import get_row_names
from wayside.inventory.changes import Change, changes_of
from wayside.inventory.corrections import OF_A_ROW
from wayside.inventory.defects import Defect, DefectBook
from wayside.inventory.drives import Run
from wayside.inventory.holdings import Holding, holdings_of
from wayside.inventory.ledger import Ledger
from wayside.inventory.periods import Period, create_period, merge_defects
from wayside.inventory.row_statements import add_stated_months
from wayside.inventory.timeline import timeline_of


class Contract:
    def __init__(
        self,
        ledger: Ledger,
        chosen: Callable[[Asset | RegisterRow], bool] = lambda _: True,
        as_of: date | None = None,
        *,
        keep_false_faults: bool = False,
    ) -> None:
        """See `DefectBook` for `as_of`, and `holdings_of` for `keep_false_faults`."""
        self.ledger, self.survey, self._chosen = ledger, ledger.survey, chosen
        self.book, self.sections = DefectBook(ledger, as_of), ledger.survey.agency.sections(ledger.last_day)
        self._as_of, self._keep_false_faults = as_of, keep_false_faults

    @cached_property
    def _all(self) -> list[Holding]:
        return holdings_of(self.ledger, keep_false_faults=self._keep_false_faults)

    @cached_property
    def holdings(self) -> list[Holding]:
        return [each for each in self._all if self._chosen(each.asset)]

    @cached_property
    def defects(self) -> list[Defect]:
        """Of all periods: see `merge_defects`."""
        if not self._earlier_contracts:
            return [defect for each in self.holdings for defect in self.book.of(each)]
        merged = merge_defects([each._period for each in (*self._earlier_contracts, self)], self.book.as_of)
        ranks = {id(holding): rank for rank, holding in enumerate(self._all)}
        chosen = (defect for defect in merged if self._chosen(defect.holding.asset))
        return sorted(chosen, key=lambda defect: ranks.get(id(defect.holding), len(ranks)))

    @cached_property
    def _earlier_contracts(self) -> list[Contract]:
        return [
            Contract(ledger, self._chosen, self._as_of, keep_false_faults=self._keep_false_faults)
            for ledger in self.ledger.earlier_ledgers
        ]

    @cached_property
    def _period(self) -> Period:
        return create_period(self.ledger, [defect for each in self._all for defect in self.book.of(each)])

    def get_period(self, day: date) -> Contract:
        """Return the contract whose `ledger`, `holdings` and `sections` are those in force on `day`."""
        return next((each for each in self._earlier_contracts if day <= each.ledger.last_day), self)

    def get_holding(self, defect: Defect, day: date) -> Holding:
        """Return the holding of `defect` under the register of `day`, or its origin if that register lacks it."""
        if not self._earlier_contracts:
            return defect.holding
        view = self.get_period(day)._period.find_defect(defect)
        return view.holding if view and (view.holding.row or not defect.origin.row) else defect.origin

    def compute_indicators(self, last_month: str | None = None) -> list[Indicator]:
        """Return the rows from the first drive's month up to `last_month`, by default the last drive's.

        A month counts by the register, sections and types that are in force on its last day.
        """
        months = list_periods(self.survey.drives, self.book, last_month)
        if not self._earlier_contracts:
            return self._count_months(months, self.defects)
        rows = []
        for contract in (*self._earlier_contracts, self):
            if own_months := {month: days for month, days in months.items() if self.get_period(days[1]) is contract}:
                day = contract.ledger.last_day
                defects = [replace(each, holding=self.get_holding(each, day)) for each in self.defects]
                rows += contract._count_months(own_months, defects)
        ranks = {section: rank for rank, section in enumerate(dict.fromkeys(row.section for row in rows))}
        return sorted(rows, key=lambda row: (ranks[row.section], row.month, row.type))

    def _count_months(self, periods: Periods, defects: Sequence[Defect]) -> list[Indicator]:
        covered = [each for each in self.holdings if each.row or not self.ledger.reconciliation.rows]
        covered_months = (
            (holding, add_stated_months(months, holding.statements, self.book.cutoff))
            for holding, months in zip(covered, self._get_settled_months(covered), strict=True)
        )
        # A row that was dropped during a month is no longer required, but its defect may have been overdue.
        covered_ids = set(map(id, covered))
        dropped = [each for each in defects if each.holding.row and id(each.holding) not in covered_ids]
        dropped = [replace(each, holding=replace(each.holding, retired=date.min)) for each in dropped]
        items, defects = chain(covered_months, ((each.holding, {}) for each in dropped)), [*defects, *dropped]
        return compute_indicators(items, defects, self.sections, periods, self.survey.drives)

    def _get_settled_months(self, holdings: Sequence[Holding]) -> Iterator[Mapping[str, bool]]:
        """Yield each holding's `Timeline.months`, without the passes after a cutoff that lies inside a driven month."""
        drives, cutoff = self.survey.drives, self.book.cutoff
        month = format_month(cutoff)
        if not any(day and day > cutoff and format_month(day) == month for day in drives.days.values()):
            yield from (holding.timeline.months for holding in holdings)
            return
        for holding in holdings:
            asset_id = holding.asset.asset_id
            observations = holding.observations or self.survey.observations([asset_id], evidence=False).get(
                asset_id, ()
            )
            past = [each for each in observations if (drives.days[each.drive] or date.max) <= cutoff]
            months = timeline_of(past, drives).months if any(each.verdict == Verdict.PRESENT for each in past) else {}
            yield {key: value for key, value in holding.timeline.months.items() if key != month} | months

    def get_description(self, holding: Holding) -> str | None:
        """Return the register's own wording for `holding`: see `describe_row`."""
        if not holding.row or holding.row.type not in (None, AssetType.SIGN):
            return None
        register, indexes = self._indexed_register
        key = holding.owners[-1].removeprefix(OF_A_ROW)
        return describe_row(register, indexes[key]) if key in indexes else None

    @cached_property
    def _indexed_register(self) -> tuple[Register, dict[str, int]]:
        register = self.survey.agency.as_written()
        return register, {name: index for index, name in enumerate(get_row_names(register.rows))}

    def create_view(self, as_of: date, *, unfiltered: bool = False) -> Contract:
        """Return this contract as of another day. The holdings, which take longest to build, are shared."""
        chosen = (lambda _: True) if unfiltered else self._chosen
        view = Contract(self.ledger, chosen, as_of, keep_false_faults=self._keep_false_faults)
        view._all = self._all
        view._earlier_contracts = [each.create_view(as_of, unfiltered=unfiltered) for each in self._earlier_contracts]
        return view

    def changes(self, since: date | None = None) -> list[Change]:
        return list(changes_of(self.holdings, self.survey, since))

    def seen_in(self, holding: Holding, run: Run | None, known: Sequence[Observation] = ()) -> Observation | None:
        """With its evidence."""
        if not run:
            return None
        key, name = (self.survey.drives.by_id[run[0]].name, run[1]), holding.asset.asset_id
        at_hand = chain(holding.looks, reversed(known or self.ledger.corrected.get(name, ())))
        found = next((seen for seen in at_hand if seen.key == key), None)
        return found or next(iter(self.survey.observations([name], run).get(name, ())), None)

    def picture_of(self, asset: Asset, known: Sequence[Observation] = ()) -> str | None:
        """As it is now. Its observations need not be read again if they are `known`."""
        if not asset.asset_id:
            return None
        holding = self._by_id[asset.asset_id]
        seen = self.seen_in(holding, holding.timeline.last_shown, known)
        return seen.picture if seen else None

    @cached_property
    def _by_id(self) -> dict[str, Holding]:
        return {each.asset.asset_id: each for each in self._all}

    def pictured(self, defect: Defect) -> dict[str, Observation]:
        """The observations from before it, of its finding and from after it, of those that have a picture."""
        seen = {role: self.seen_in(defect.holding, run) for role, run in defect.runs.items()}
        return {role: each for role, each in seen.items() if each and each.evidence}
