"""`wayside.open`: a survey's tables in Python."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import shapely

from wayside.contract.closed_months import load_closed_months
from wayside.core.selection import Layer, Selection
from wayside.inventory.contract import Contract
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import read_survey, require_a_survey
from wayside.inventory.store import Survey
from wayside.outputs.contract_layers import CONTRACT_LAYERS
from wayside.outputs.drive_rows import DriveRow, drive_rows
from wayside.outputs.layers import table_of


class Rows(list[dict[str, Any]]):
    """A dict for each row. `pandas.DataFrame` takes it as it is, and so does `GeoDataFrame.from_features`."""

    def __init__(
        self, columns: Iterable[str], rows: Iterable[Iterable[Any]], shapes: Sequence[shapely.Geometry | None] = ()
    ) -> None:
        self.columns, self._shapes = tuple(columns), shapes
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """In WGS 84."""
        features = [
            {"type": "Feature", "properties": row, "geometry": shape and shape.__geo_interface__}
            for row, shape in zip(self, self._shapes or [None] * len(self), strict=True)
        ]
        return {"type": "FeatureCollection", "features": features}


class SurveyTables:
    """Each table is read when it is first asked for, with its corrections. Nothing is locked or changed."""

    def __init__(self, survey: str | PathLike[str], as_of: date | None = None) -> None:
        self.folder, self._as_of = Path(survey).absolute(), Selection(as_of=as_of).as_of
        require_a_survey(Path(survey))

    @cached_property
    def assets(self) -> Rows:
        return _rows(self._ledger, Layer.ASSETS)

    @cached_property
    def observations(self) -> Rows:
        with self._read_survey() as survey:
            return _rows(Ledger.of(survey, only_assets=True), Layer.OBSERVATIONS)

    @cached_property
    def coverage(self) -> Rows:
        return _rows(self._ledger, Layer.COVERAGE)

    @cached_property
    def gaps(self) -> Rows:
        return _rows(self._ledger, Layer.GAPS)

    @cached_property
    def register(self) -> Rows:
        return _rows(self._ledger, Layer.REGISTER)

    @cached_property
    def defects(self) -> Rows:
        return self._of_contract(Selection(layer=Layer.DEFECTS))

    @cached_property
    def indicators(self) -> Rows:
        return self._of_contract(Selection(layer=Layer.INDICATORS))

    @cached_property
    def adjustments(self) -> Rows:
        """To closed months, for the next month that is closed."""
        return self._of_contract(Selection(layer=Layer.ADJUSTMENTS))

    @cached_property
    def closed_months(self) -> Rows:
        with self._read_survey() as survey:
            rows = [(month, statement.issued) for month, statement in load_closed_months(survey).items()]
        return Rows(("month", "issued"), rows)

    def changes(self, since: date | None = None) -> Rows:
        """By default, those of the last audit."""
        return self._of_contract(Selection(layer=Layer.CHANGES, since=since))

    def _read_survey(self) -> AbstractContextManager[Survey]:
        return read_survey(self.folder, reuse_verification=True)

    def _of_contract(self, selection: Selection) -> Rows:
        assert selection.layer
        with self._read_survey() as survey:
            contract = Contract(Ledger.of(survey, only_assets=True), as_of=self._as_of)
            table = CONTRACT_LAYERS[selection.layer](contract, selection)
        return Rows(table.columns, table.rows, table.geometries)

    @cached_property
    def drives(self) -> Rows:
        """In the order of recording."""
        with self._read_survey() as survey:
            return Rows(DriveRow._fields, drive_rows(survey))

    @cached_property
    def withdrawn(self) -> Rows:
        """The ids that have left the survey."""
        with self._read_survey() as survey:
            query = "SELECT printf('A%05d', number), withdrawn, reason FROM ids WHERE reason NOT NULL"
            return Rows(("asset_id", "withdrawn", "reason"), survey.database.execute(query))

    @cached_property
    def _ledger(self) -> Ledger:
        with self._read_survey() as survey:
            return Ledger.of(survey)  # Only its observations need the survey to stay open.


def open(survey: str | PathLike[str], *, as_of: date | None = None) -> SurveyTables:
    """Works beside an audit, and on a survey of any format. Defects and indicators count up to `as_of`, or today."""
    return SurveyTables(survey, as_of)


def _rows(ledger: Ledger, layer: Layer) -> Rows:
    table = table_of(ledger, layer)
    return Rows(table.columns, table.rows, table.geometries)
