"""What removing drives does to a survey's defects, orders and crews' reports, and the account of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from wayside.change.thresholds import THRESHOLDS
from wayside.core.progress import silent
from wayside.inventory.amend import unrevoked
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.crew import Entry, Event
from wayside.inventory.defects import Defect
from wayside.inventory.ledger import Ledger
from wayside.inventory.removal import remove_drive
from wayside.inventory.store import Survey
from wayside.inventory.vacancies import look_at_vacancies


@dataclass(frozen=True)
class RemovalPreview:
    """All that a survey loses with some of its drives."""

    drives: tuple[str, ...]
    observation_count: int  # Rows of `observations.csv` in those drives.
    assets: tuple[str, ...]  # The ids of the assets that leave.
    defects: tuple[str, ...]  # The ids of the defects that no other drive shows.
    orders: tuple[str, ...]  # Those of `defects` whose order is withdrawn.
    crew_reports: tuple[str, ...]  # Those of `defects` for which a crew has reported.
    corrected_verdicts: tuple[str, ...]  # The ids of the assets with a corrected verdict in those drives.

    def describe(self) -> list[str]:
        """Return one line of text for each kind of loss."""
        lists = {
            "Assets that leave": self.assets,
            "Defects that leave": self.defects,
            "Orders that are withdrawn": self.orders,
            "Crews' reports that leave": self.crew_reports,
            "Corrected verdicts that lapse": self.corrected_verdicts,
        }
        return [
            f"Verdicts that are deleted, with their pictures: {self.observation_count}.",
            *(f"{title}: {len(ids)}" + (f" ({', '.join(ids)})." if ids else ".") for title, ids in lists.items()),
        ]


def remove_drives(survey: Survey, drive_ids: Collection[int]) -> RemovalPreview:
    """Remove the drives, and withdraw the orders for the defects that leave with them. Call it within a transaction."""
    names = tuple(drive.name for drive in survey.drives.by_rank if drive.id in drive_ids)
    before = Contract(ledger := Ledger.of(survey, only_assets=True))
    observation_count = sum(row.drive in names for row in ledger.observations())
    corrections = unrevoked(ledger.corrections)
    corrected_ids = {each.asset_id for each in corrections if each.action == Action.VERDICT and each.run[0] in names}
    orders = [each for each in corrections if each.action == Action.ORDER]
    defects = [
        (defect, _select_orders(survey, defect, orders), any(each.event != Event.ORDERED for each in entries))
        for defect in before.defects
        for entries in [before.book.get_entries(defect)]
    ]
    # The latest arrival first, which undoes them in order.
    asset_ids = {name for drive in sorted(drive_ids, reverse=True) for name in remove_drive(survey, drive, THRESHOLDS)}
    _transfer_to_register_rows(survey, before, asset_ids)

    remaining = {key for defect in Contract(Ledger.of(survey, only_assets=True)).defects for key in _get_keys(defect)}
    removed = [each for each in defects if remaining.isdisjoint(_get_keys(each[0]))]
    survey.corrections.delete([order for _, defect_orders, _ in removed for order in defect_orders])
    return RemovalPreview(
        names,
        observation_count,
        tuple(sorted(asset_ids)),
        tuple(defect.defect_id for defect, _, _ in removed),
        tuple(defect.defect_id for defect, _, _ in removed if defect.ordered),
        tuple(defect.defect_id for defect, _, is_reported in removed if is_reported),
        tuple(sorted(corrected_ids)),
    )


def _get_keys(defect: Defect) -> list[tuple[str, tuple[int, int]] | int | None]:
    """Return what identifies `defect` although its id may change: its reports, and its passes with each owner."""
    passes = [(owner, run) for owner in defect.holding.owners for run, _ in defect.spell.seen]
    return [*passes, *(report.number for report in defect.reports)]


def _select_orders(survey: Survey, defect: Defect, orders: Sequence[Correction]) -> list[Correction]:
    """Return those of `orders` that no sound pass separates from `defect`."""
    drives, spell = survey.drives, defect.spell
    return [
        order
        for order in (orders if defect.ordered else ())
        if order.asset_id in defect.holding.owners
        if not spell.before or drives.order(spell.before) <= drives.order_of(order.run)
        if not spell.after or drives.order_of(order.run) < drives.order(spell.after)
    ]


def _transfer_to_register_rows(survey: Survey, before: Contract, asset_ids: Collection[str]) -> None:
    """Give the orders and reports of each leaving asset to its row, whose place the other drives may show empty."""
    defects = [each for each in before.defects if each.holding.row and each.holding.asset.asset_id in asset_ids]
    for defect in defects:
        *asset_owners, row_owner = defect.holding.owners
        for table in ("crew", "events"):
            survey.database.executemany(
                f"UPDATE {table} SET owner = ? WHERE owner = ?", [(row_owner, owner) for owner in asset_owners]
            )
        if defect.ordered:
            survey.crew.keep(Entry(row_owner, defect.since, Event.ORDERED, defect.ordered, ""))
    if defects:
        survey.database.execute("DELETE FROM looked")
        look_at_vacancies(Ledger.of(survey, only_assets=True), THRESHOLDS, silent)
