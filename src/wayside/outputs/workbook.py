"""Tables as an Excel workbook, with real dates and numbers, filters, and links to the pictures."""

from collections.abc import Sequence
from datetime import date, datetime
from io import BytesIO
from typing import Any

from wayside.core.errors import InputError
from wayside.core.files import write_bytes
from wayside.core.selection import Layer
from wayside.outputs.layers import LINKS, Table, Target

EXCEL_ROWS, EXCEL_LINKS = 1_048_575, 65_530
FORMATS = {"recorded": "yyyy-mm-dd hh:mm:ss", **dict.fromkeys(("share_in_place", "share_low", "share_high"), "0.0%")}
TO_FILL_IN = ("done", "date", "remark")
WIDTHS = {"task": 46, "remark": 30, "note": 30, "defect_id": 22, "recorded": 19, "section": 20}


def write_excel(sheets: Sequence[Table], target: Target) -> None:
    """Text is written as text, so that a note which starts with `=` is not worked out."""
    from xlsxwriter import Workbook

    if long := [table.name for table in sheets if len(table.rows) > EXCEL_ROWS]:
        remedy = "Export a stretch, or one --layer."
        raise InputError(target.path, f"would have more {long[0]} than Excel has rows", remedy)
    with Workbook(data := BytesIO(), {"in_memory": True}) as book:
        for table in sheets:
            _write_sheet(book, table.projected(target).with_coordinates(target), target)
    write_bytes(target.path, data.getvalue())


def _write_sheet(book: Any, table: Table, target: Target) -> None:
    sheet, links = book.add_worksheet(table.name.value), 0
    bold, dated = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
    for column, (name, cells) in enumerate(_columns(table)):
        is_asked = table.name == Layer.JOBS and name in TO_FILL_IN
        style = {"num_format": FORMATS.get(name, "yyyy-mm-dd" if table.columns[name] is date else "General")}
        form = book.add_format(style | ({"bg_color": "#FFF8DC", "border": 4} if is_asked else {}))
        sheet.set_column(column, column, WIDTHS.get(name, max(len(name) + 3, 12)))
        sheet.write_string(0, column, name, bold)
        for row, cell in enumerate(cells, 1):
            if cell is None:
                is_asked and sheet.write_blank(row, column, None, form)
            elif isinstance(cell, date):
                sheet.write_datetime(row, column, cell, form if table.columns[name] is date else dated)
            elif not isinstance(cell, str):
                sheet.write_number(row, column, cell, form)
            elif table.name == Layer.OBSERVATIONS and name == "recorded":
                sheet.write_datetime(row, column, datetime.fromisoformat(cell).replace(tzinfo=None), form)
            elif name in LINKS and table.name != Layer.MASTER and (links := links + 1) <= EXCEL_LINKS:
                sheet.write_url(row, column, f"external:{target.to_survey}/{cell}", None, cell)
            else:
                sheet.write_string(row, column, cell)
        if is_asked and name == "done" and cells:
            sheet.data_validation(1, column, len(cells), column, {"validate": "list", "source": ["yes", "no"]})
    sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    sheet.freeze_panes(1, 1)


def _columns(table: Table) -> list[tuple[str, list[Any]]]:
    """The register's id leads, where there is one."""
    columns = [(name, [row[at] for row in table.rows]) for at, name in enumerate(table.columns)]
    leads = table.name != Layer.MASTER
    return sorted(columns, key=lambda column: not (leads and column[0] == "register_id" and any(column[1])))
