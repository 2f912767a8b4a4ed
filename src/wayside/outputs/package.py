"""The client's package of a closed month: one ZIP archive whose links are all relative."""

import hashlib
from collections.abc import Mapping
from datetime import date
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from wayside.contract.records import Statement
from wayside.core.errors import InputError
from wayside.core.jpeg import is_intact_jpeg
from wayside.core.progress import Progress, counted
from wayside.core.selection import Layer
from wayside.inventory.contract import Contract
from wayside.inventory.defects import Defect
from wayside.outputs.contract_layers import build_adjustment_table, build_indicator_table
from wayside.outputs.formats import write_csv
from wayside.outputs.layers import Table, Target
from wayside.outputs.proofs import list_proof_files, proof_folder
from wayside.outputs.report.monthly import render_monthly_report
from wayside.outputs.report.templates import rendered
from wayside.outputs.workbook import write_excel

CHECKSUM_FILE, WORKBOOK_FILE = "SHA256SUMS.txt", "tables.xlsx"
DEFECT_COLUMNS = {
    "defect_id": str, "register_id": str, "asset_id": str, "fault": str, "section": str, "type": str,
    **dict.fromkeys(("found", "due", "ordered", "done", "verified", "reopened", "mended", "retired"), date),
    "stopped_days": int, "days_late": int, "road": str, "chainage_m": float, "side": str, "lat": float, "lon": float,
    "source": str, "verified_by": str, "remark": str,
}  # fmt: skip


def write_package(statement: Statement, contract: Contract, path: Path, progress: Progress) -> None:
    """Write the archive to `path`. `contract` must be as of `statement.last_day`, with its proof stamped."""
    defects, pages = {defect.defect_id: defect for defect in contract.defects}, {}
    with ZipFile(path, "w") as archive:
        writer = _PackageWriter(archive, statement.issued)
        for record in counted(statement.defects, "Packing defects", progress):
            defect = defects[record.defect_id]
            directory = f"defects/{Path(proof_folder(defect)).name}"
            images = _add_images(writer, directory, contract, defect)
            pages[record.defect_id] = f"{directory}/history.html"
            page = rendered("defect.html", statement=statement, defect=record, images=images)
            writer.add(pages[record.defect_id], page.encode())
        files = _add_tables(writer, statement, pages)
        report = render_monthly_report(statement, pages=pages, files=files, checksum_file=CHECKSUM_FILE)
        writer.add("report.html", report.encode())
        writer.add(CHECKSUM_FILE, "".join(writer.checksum_lines).encode())


class _PackageWriter:
    def __init__(self, archive: ZipFile, day: date) -> None:
        self._archive, self._date_time = archive, (day.year, day.month, day.day, 0, 0, 0)
        self.checksum_lines: list[str] = []  # In the format of `sha256sum`.

    def add(self, name: str, data: bytes) -> None:
        info = ZipInfo(name, self._date_time)
        info.external_attr = 0o644 << 16
        self._archive.writestr(info, data, ZIP_STORED if name.endswith(".jpg") else ZIP_DEFLATED)
        self.checksum_lines.append(f"{hashlib.sha256(data).hexdigest()}  {name}\n")


def _add_images(
    writer: _PackageWriter, directory: str, contract: Contract, defect: Defect
) -> list[tuple[str, list[str]]]:
    """Return each caption with its file names. A damaged picture raises `InputError`, since a package is final."""
    images = []
    photos = {each.file: f"Crew's photo of {each.day}. {each.remark}".strip() for each in defect.photos if each.file}
    for caption, files in (
        *list_proof_files(contract.survey, defect),
        *((text, (file,)) for file, text in photos.items()),
    ):
        paths = [contract.survey.folder / file for file in files]
        for path in paths:
            if not is_intact_jpeg(path):
                remedy = "The month is not closed. `wayside check` says how to restore the picture."
                raise InputError(path, "is missing or damaged", remedy)
            writer.add(f"{directory}/{path.name}", path.read_bytes())
        images.append((caption, [path.name for path in paths]))
    return images


def _add_tables(writer: _PackageWriter, statement: Statement, pages: Mapping[str, str]) -> list[str]:
    """Return the file names."""
    get_cells = attrgetter(*DEFECT_COLUMNS)
    defect_rows = [(*get_cells(each), int(each.is_overdue), pages[each.defect_id]) for each in statement.defects]
    tables = [
        build_indicator_table(statement.indicators),
        Table(Layer.DEFECTS, DEFECT_COLUMNS | {"overdue": int, "page": str}, defect_rows),
        build_adjustment_table(statement.adjustments),
    ]
    with TemporaryDirectory() as name:
        directory = Path(name)
        write_excel(tables, Target(directory / WORKBOOK_FILE, directory))
        for table in tables:
            write_csv([table], Target(directory / f"{table.name}.csv", directory))
        names = [WORKBOOK_FILE, *(f"{table.name}.csv" for table in tables)]
        for file_name in names:
            writer.add(file_name, (directory / file_name).read_bytes())
    return names
