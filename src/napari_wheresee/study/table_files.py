"""A study's tables as one workbook, or as two CSV files."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import APP_NAME, make_printable, replacing
from napari_wheresee.exporting.shapes import FORMAT_VERSION
from napari_wheresee.exporting.tables import has_heading, write_table
from napari_wheresee.study import rows
from napari_wheresee.study.specimens import Specimen

SUFFIXES = (".xlsx", ".csv")
_WIDEST_COLUMN = 32


def check_target(path: Path, confirmed: bool = False) -> list[Path]:
    """Check and return the files to write. `confirmed` says a dialog asked to replace `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise WhereSeeError(f"Cannot write {path}: its name must end in {' or '.join(SUFFIXES)}.")
    paths = [path] if path.suffix.lower() == ".xlsx" else [path, path.with_suffix(".cases.csv")]
    for each in paths[confirmed:]:
        if each.exists() and not _is_own(each):
            raise WhereSeeError(
                f"Cannot write {each}: it holds something else, which would be lost."
            )
    return paths


def write_study(path: Path, specimens: Sequence[Specimen], confirmed: bool = False) -> list[Path]:
    paths = check_target(path, confirmed)
    tables = {
        "Slides and cores": rows.specimen_table(specimens),
        "Cases": rows.case_table(specimens),
    }
    if paths[1:]:
        for each, table in zip(paths, tables.values(), strict=True):
            write_table(each, *table)
        return paths
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = book.properties.lastModifiedBy = APP_NAME
    for title, table in tables.items():
        _fill(book.create_sheet(title), table)
    # By way of memory, or a full disk would leave an open archive that prints a traceback.
    with replacing(path) as scratch:
        book.save(content := io.BytesIO())
        scratch.write_bytes(content.getvalue())
    return paths


def _fill(sheet: Worksheet, table: rows.Table) -> None:
    versioned = [row | {"format_version": FORMAT_VERSION} for row in table.rows]
    for column, name in enumerate([*table.columns, "format_version"], 1):
        values = [name, *(row.get(name) for row in versioned)]
        for line, value in enumerate(values, 1):
            if isinstance(value, str):
                cell = sheet.cell(
                    line, column, ILLEGAL_CHARACTERS_RE.sub("?", make_printable(value))
                )
                # Or text that starts with = would be a formula.
                cell.data_type, cell.number_format = "s", "@" if len(value) < 255 else "General"
            elif value is not None:
                sheet.cell(line, column, value)
        sheet.cell(1, column).font = Font(bold=True)
        widest = max(len(str(value)) for value in values if value is not None)
        sheet.column_dimensions[get_column_letter(column)].width = min(widest, _WIDEST_COLUMN) + 3
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions


def _is_own(path: Path) -> bool:
    """Return whether WhereSee wrote the file. A workbook that a person saved since is theirs."""
    with suppress(OSError, BadZipFile, KeyError, ValueError), path.open("rb") as file:
        if path.suffix.lower() == ".xlsx":
            return bool(openpyxl.load_workbook(file, True).properties.lastModifiedBy == APP_NAME)
        head = file.readline(2**20)
        return any(has_heading(head, each) for each in (rows.FIRST_OF_SPECIMEN, rows.FIRST_OF_CASE))
    return False
