"""`export`: part of a survey as a file for another program, or as a crew's work list."""

from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from wayside.core.errors import InputError
from wayside.core.findings import Job, Status
from wayside.core.progress import silent
from wayside.core.selection import Layer, Selection
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.crew import Entry, Event
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import DATABASE, OUTPUTS, open_survey, read_survey
from wayside.outputs.contract_layers import CONTRACT_LAYERS
from wayside.outputs.formats import WRITERS
from wayside.outputs.gis import SHAPEFILE_PARTS
from wayside.outputs.jobs import in_driving_order, list_tasks
from wayside.outputs.layers import WGS84, Table, Target, table_of
from wayside.outputs.report.monthly import write_monthly_report
from wayside.outputs.report.work_list import write_work_list
from wayside.outputs.selecting import Chooser
from wayside.outputs.writing import catch_up, write_outputs

PAGE, MANY_LAYERS, SPREADSHEETS = ".html", (".gpkg", ".xlsx"), (".csv", ".xlsx")
OF_JOBS = (None, Layer.ASSETS, Layer.JOBS, Layer.DEFECTS)
OF_THE_WHOLE_LEDGER = (Layer.COVERAGE, Layer.GAPS, Layer.REGISTER, Layer.MASTER)


class ExportCounts(NamedTuple):
    row_count: int
    ordered_count: int = 0
    already_ordered_count: int = 0


def export(
    survey: str | PathLike[str],
    output: str | PathLike[str],
    selection: Selection | None = None,
    *,
    order: bool = False,
    overwrite: bool = False,
    to_crs: str | None = None,
) -> int:
    """The format goes by the extension. With `order`, the faults among the assets are marked as ordered.

    Gives the number of rows or jobs; for a format of several layers, those of the first.
    """
    target, selection = Target(Path(output), Path(survey), to_crs), selection or Selection()
    require_exportable(target, selection, order=order, overwrite=overwrite)
    catch_up(target.survey)
    return write_export(target, selection, order=order).row_count


def require_exportable(target: Target, selection: Selection, *, order: bool, overwrite: bool) -> None:
    _require_room(target, overwrite=overwrite)
    _require_sense(target, selection.layer, order=order)


def write_export(target: Target, selection: Selection, *, order: bool, order_sound: bool = False) -> ExportCounts:
    """With `order_sound`, `order` also applies to the selected assets that have no open defect."""
    suffix, layer = target.path.suffix.lower(), selection.layer
    with open_survey(target.survey, existing=True) if order else read_survey(target.survey) as store:
        is_whole = layer in OF_THE_WHOLE_LEDGER or (not layer and suffix in MANY_LAYERS)
        chooser = Chooser(ledger := Ledger.of(store, only_assets=not is_whole), selection)
        # Jobs are always the current ones, so that a past date cannot order what has been repaired since.
        is_dated = layer in (Layer.DEFECTS, Layer.INDICATORS) or (not layer and suffix in MANY_LAYERS)
        cutoff = selection.get_cutoff() if is_dated else None
        contract = Contract(ledger) if layer == Layer.MASTER else Contract(ledger, chooser, cutoff)
        if suffix == PAGE and layer == Layer.INDICATORS:
            count = write_monthly_report(contract, selection, target.path)
        elif suffix == PAGE:
            write_work_list(contract, tasks := list_tasks(contract, selection), selection, target.path)
            count = len(tasks)
        else:
            WRITERS[suffix](tables := _tables(contract, chooser.selected(ledger), selection, suffix), target)
            count = len(tables[0].rows)
        if not order:
            return ExportCounts(count)
        contract = Contract(ledger, chooser) if cutoff else contract
        return ExportCounts(count, *_order(contract, selection, include_sound=order_sound))


def _require_room(target: Target, *, overwrite: bool) -> None:
    path = target.path
    if (suffix := path.suffix.lower()) not in (*WRITERS, PAGE):
        raise InputError(path, "is not of a type that can be written", f"End it in {', '.join(WRITERS)} or {PAGE}.")
    if path.resolve() in {(target.survey / name).resolve() for name in (DATABASE, *OUTPUTS)}:
        raise InputError(path, "is one of the survey's own files", "Choose another name.")
    # It may be a register or a GPS log, or last week's list with the crew's remarks.
    for file in (path, *map(path.with_suffix, SHAPEFILE_PARTS if suffix == ".shp" else ())):
        if file.exists() and not overwrite:
            raise InputError(file, "exists", "Choose another name, or add --overwrite.")


def _require_sense(target: Target, layer: Layer | None, *, order: bool) -> None:
    path, suffix = target.path, target.path.suffix.lower()
    if layer not in OF_JOBS and (order or (suffix == PAGE and layer != Layer.INDICATORS)):
        raise InputError(path, "can list or order jobs only if it holds the assets", "Leave out --layer.")
    placeless = {Layer.OBSERVATIONS: SPREADSHEETS, Layer.INDICATORS: (*SPREADSHEETS, ".gpkg", PAGE)}
    placeless[Layer.ADJUSTMENTS] = (*SPREADSHEETS, ".gpkg")
    if layer in placeless and suffix not in placeless[layer]:
        raise InputError(path, f"cannot hold {layer}, which have no place", "Export them as .csv or .xlsx.")
    if target.system != WGS84 and suffix in (".kml", ".gpx", PAGE):
        raise InputError(path, "is always in WGS 84", "Leave out --to-crs.")


def _tables(contract: Contract, ledger: Ledger, selection: Selection, suffix: str) -> list[Table]:
    """`ledger` is cut down to the selection."""
    if suffix == ".gpx":
        ledger = replace(ledger, assets=tuple(in_driving_order(ledger.assets, lambda asset: asset)))

    def table(layer: Layer) -> Table:
        if layer in CONTRACT_LAYERS:
            return CONTRACT_LAYERS[layer](contract, selection)
        if layer == Layer.ASSETS and suffix in (*MANY_LAYERS, ".shp"):
            return table_of(ledger, layer).with_column("picture", map(contract.picture_of, ledger.assets))
        return table_of(ledger, layer)

    if selection.layer or suffix not in MANY_LAYERS:
        return [table(selection.layer or Layer.ASSETS)]
    left_out = (Layer.JOBS, Layer.MASTER, None if suffix in SPREADSHEETS else Layer.OBSERVATIONS)
    first, *others = (table(layer) for layer in Layer if layer not in left_out)
    return [first, *(each for each in others if each.rows)]


def _order(contract: Contract, selection: Selection, *, include_sound: bool) -> tuple[int, int]:
    """Return how many of the selected jobs were ordered now, and how many had been before."""
    survey, now, ordered_count, earlier_count = contract.survey, datetime.now(UTC), 0, 0
    with survey.changing():
        for holding, defect, _ in list_tasks(contract, selection):
            asset = holding.asset
            is_crew_entry = defect and (defect.is_reported or not asset.asset_id)
            if defect.ordered if defect and is_crew_entry else asset.job == Job.ORDERED:
                earlier_count += 1
            elif defect and is_crew_entry:
                survey.crew.keep(Entry(holding.owners[0], defect.since, Event.ORDERED, now.date(), ""))
                ordered_count += 1
            elif defect or (include_sound and asset.asset_id and asset.status != Status.RETIRED):
                name = asset.asset_id
                own = contract.ledger.corrected.get(name) or survey.observations([name], evidence=False)[name]
                survey.corrections.keep(Correction(name, Action.ORDER, "", own[-1].key, now))
                ordered_count += 1
    write_outputs(survey, silent)
    return ordered_count, earlier_count
