"""A crew's jobs: what to do, to what, and in which order it will drive by them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wayside.core.findings import Asset, Job, Status
from wayside.core.selection import Selection
from wayside.inventory.agency.descriptions import format_item_name
from wayside.inventory.contract import Contract
from wayside.inventory.defects import TO_DO, Defect, DefectState
from wayside.inventory.holdings import Holding

VERBS = {
    Status.MISSING: "Replace the missing",
    Status.DAMAGED: "Replace the damaged",
    Status.LEANING: "Straighten the",
    Status.OVERGROWN: "Cut back the plants at the",
}


class Task(NamedTuple):
    holding: Holding
    defect: Defect | None  # A sound asset can be ordered too.
    description: str | None = None  # The register's own wording.

    @property
    def status(self) -> Status:
        """The defect's fault has precedence, since a reported fault does not change the asset's status."""
        return self.defect.fault if self.defect else self.holding.asset.status

    @property
    def item_name(self) -> str:
        return format_item_name(self.holding.asset, self.description)

    @property
    def text(self) -> str:
        asset = self.holding.asset
        is_new = self.status == Status.MISSING and not asset.asset_id
        verb = "Put up the missing" if is_new else VERBS.get(self.status, "Check the")
        return f"{verb} {self.item_name}" + (f", {asset.height_m:g} m high" if asset.height_m else "")


def list_tasks(contract: Contract, selection: Selection) -> list[Task]:
    """Return the jobs of the work list, the crew's list and `--order`, in driving order.

    These are the open defects and the ordered assets, or else what has one of `selection.statuses`. A defect that a
    crew has reported done is left out, and so is a type outside the contract unless it was ordered.
    """
    unverified = {id(each.holding): each for each in contract.defects if each.state in (*TO_DO, DefectState.DONE)}
    tasks = []
    for holding in contract.holdings:
        task = Task(holding, defect := unverified.get(id(holding)))
        if (defect and defect.state == DefectState.DONE) or (selection.overdue and not (defect and defect.days_late)):
            continue
        if holding.is_excluded and holding.asset.job != Job.ORDERED:
            continue
        if task.status in selection.statuses if selection.statuses else defect or holding.asset.job == Job.ORDERED:
            tasks.append(task._replace(description=contract.get_description(holding)))
    return in_driving_order(tasks, lambda task: task.holding.asset)


def in_driving_order[Item](items: Sequence[Item], asset_of: Callable[[Item], Asset]) -> list[Item]:
    """Out along each road's right side and back along its left, so that the crew never has to cross."""
    roads = {road: rank for rank, road in enumerate(dict.fromkeys(asset_of(item).road for item in items))}

    def turn(numbered: tuple[int, Item]) -> tuple[int, bool, float]:
        at, asset = numbered[0], asset_of(numbered[1])
        along = at if asset.chainage_m is None else asset.chainage_m
        return roads[asset.road], asset.side == "left", -along if asset.side == "left" else along

    return [item for _, item in sorted(enumerate(items), key=turn)]
