"""The contract's records as tables."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from operator import attrgetter
from typing import Any

from wayside.contract.closed_months import overlay_closed_months
from wayside.contract.records import Adjustment
from wayside.contract.statement import list_pending_adjustments, load_selected_months
from wayside.core.errors import InputError
from wayside.core.findings import Asset
from wayside.core.selection import Layer, Selection
from wayside.inventory.agency.indicators import Indicator, section_of
from wayside.inventory.agency.master import OURS, own_columns, own_rows
from wayside.inventory.contract import Contract
from wayside.inventory.defects import TO_DO, Defect, DefectState
from wayside.outputs.jobs import list_tasks
from wayside.outputs.layers import Table, plain, points_of
from wayside.outputs.proofs import proof_folder
from wayside.outputs.selecting import Chooser

PLACE = {"lat": float, "lon": float, "road": str, "chainage_m": float, "side": str, "offset_m": float}
WHAT = {"register_id": str, "kind": str, "type": str, "sign": str, "height_m": float}
DATES = dict.fromkeys(("found", "due", "ordered", "done", "verified"), date)
PICTURES = {"before": "picture_before", "found": "picture", "after": "picture_after"}
_described = attrgetter(*PLACE, *WHAT)


def _mapped(layer: Layer, columns: dict[str, type], rows: Sequence[Sequence[Any]], assets: Sequence[Asset]) -> Table:
    return Table(layer, columns, list(map(plain, rows)), "Point", points_of(assets))


def _pictures(contract: Contract, defect: Defect) -> list[str | None]:
    """The small ones, and the folder of the stamped ones."""
    shown, proof = contract.pictured(defect), proof_folder(defect)
    is_there = (contract.survey.folder / proof).is_dir()
    return [*(shown[role].picture if role in shown else None for role in PICTURES), proof if is_there else None]


def _defects(contract: Contract, selection: Selection) -> Table:
    defects = [each for each in contract.defects if not selection.statuses or each.fault in selection.statuses]
    rest = {"state": str, "days_late": int, "reopened": date, "remark": str}
    columns = {"defect_id": str, "asset_id": str, "fault": str, **DATES, "days_open": int, **PLACE, **WHAT}
    columns |= {"section": str, **rest, **dict.fromkeys((*PICTURES.values(), "proof", "source", "verified_by"), str)}
    rows = [
        (
            each.defect_id, each.holding.asset.asset_id or None, *attrgetter("fault", *DATES, "days_open")(each),
            *_described(each.origin.asset),
            section_of(each.origin, contract.get_period(each.found or date.max).sections).name,
            *attrgetter(*rest)(each), *_pictures(contract, each), each.source, each.verified_by,
        )
        for each in defects
    ]  # fmt: skip
    return _mapped(Layer.DEFECTS, columns, rows, [each.holding.asset for each in defects])


def _indicators(contract: Contract, selection: Selection) -> Table:
    closed = load_selected_months(contract, Chooser(contract.ledger, selection).overlaps)
    rows = overlay_closed_months(contract.compute_indicators(selection.month), closed)
    return build_indicator_table(row for row in rows if selection.month in (None, row.month))


def build_indicator_table(rows: Iterable[Indicator]) -> Table:
    columns = {"section": str, "month": str, "type": str, "required": int, "in_place": int, "not_seen": int}
    columns |= {"share_in_place": float, "defects_overdue": int, "share_low": float, "share_high": float}
    return Table(Layer.INDICATORS, columns, list(map(attrgetter(*columns), rows)))


def _adjustments(contract: Contract, selection: Selection) -> Table:
    return build_adjustment_table(list_pending_adjustments(contract, Chooser(contract.ledger, selection).overlaps))


def build_adjustment_table(adjustments: Iterable[Adjustment]) -> Table:
    columns = {"month": str, "section": str, "type": str, "defect_id": str, "figure": str, "before": int, "after": int}
    return Table(Layer.ADJUSTMENTS, columns, list(map(attrgetter(*columns), adjustments)))


def _changes(contract: Contract, selection: Selection) -> Table:
    changes = [
        each for each in contract.changes(selection.since) if not selection.statuses or each.after in selection.statuses
    ]
    columns = {"asset_id": str, "date": date, "before": str, "after": str, **PLACE, **WHAT}
    rows, last, described = [], None, ()
    for asset, day, before, after in changes:  # A year has some ten for each asset.
        last, described = asset, described if asset is last else plain(_described(asset))
        rows.append((asset.asset_id or None, day, before and str(before), str(after), *described))
    return Table(Layer.CHANGES, columns, rows, "Point", points_of([each.asset for each in changes]))


def _jobs(contract: Contract, selection: Selection) -> Table:
    """The columns to fill in come early, so that they are on the screen beside the job."""
    tasks = [(task, task.defect) for task in list_tasks(contract, selection)]
    columns = {"defect_id": str, "task": str, "due": date, "done": str, "date": date, "remark": str, **PLACE, **WHAT}
    columns |= {"asset_id": str, "found": date, "state": str, "note": str, "picture_before": str, "picture": str}
    rows = [
        (
            defect and defect.defect_id, task.text, defect and defect.due, None, None, None,
            *_described(asset := task.holding.asset), asset.asset_id or None, defect and defect.found,
            defect.state if defect else asset.job,
            "\n".join(filter(None, (asset.note, defect.remark if defect else None))) or None,
            *(_pictures(contract, defect)[:2] if defect else (None, contract.picture_of(asset))),
        )
        for task, defect in tasks
    ]  # fmt: skip
    return _mapped(Layer.JOBS, columns, rows, [task.holding.asset for task, _ in tasks])


def _master(contract: Contract, _: Selection) -> Table:
    """Always whole, since it may take the register's place."""
    ledger, register = contract.ledger, contract.survey.agency.as_written()
    if not register.rows:
        raise InputError(contract.survey.folder, "has no register", "Give one with `wayside audit --register FILE`.")
    lines, matches = ledger.register[: len(ledger.reconciliation.rows)], ledger.reconciliation.matches
    unmended = (each for each in contract.defects if each.state in (*TO_DO, DefectState.DONE))
    defects = {id(each.holding.row): each for each in unmended}
    ours = {"asset_id": str, "outcome": str, "status": str, "verdict": str, "type": str, "lat": float, "lon": float}
    rows = []
    for number, (cells, line) in enumerate(
        zip(own_rows(register, ledger.reconciliation.rows[len(register.rows) :]), lines, strict=True)
    ):
        seen = matches[number][0].last_seen if number in matches else None
        defect = defects.get(id(ledger.reconciliation.rows[number]))
        rows.append((*cells, *plain(attrgetter(*ours)(line)), seen, defect and defect.defect_id, defect and defect.due))
    columns = {title: _type_of([row[at] for row in rows]) for at, title in enumerate(own_columns(register))}
    columns |= {
        f"{OURS}_{name}": kind for name, kind in (ours | {"last_seen": date, "defect_id": str, "due": date}).items()
    }
    return Table(Layer.MASTER, columns, rows, "Point", points_of(lines))


def _type_of(cells: list[Any]) -> type:
    kinds = {type(cell) for cell in cells if cell is not None}
    return kinds.pop() if len(kinds) == 1 else float if kinds == {int, float} else str


CONTRACT_LAYERS: dict[Layer, Callable[[Contract, Selection], Table]] = {
    Layer.DEFECTS: _defects,
    Layer.INDICATORS: _indicators,
    Layer.CHANGES: _changes,
    Layer.JOBS: _jobs,
    Layer.MASTER: _master,
    Layer.ADJUSTMENTS: _adjustments,
}
