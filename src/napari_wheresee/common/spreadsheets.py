"""Tables as people save them: xlsx, or text with any separator, under title rows."""

import csv
import io
import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import charset_normalizer

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.logs import NOTICE, explain_error, warn_left_out

_log = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
# A few accents fit many code pages equally well, so only Excel's Western one is offered.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
# At the default of 0.2 a run of accents is taken for noise.
_ODDEST = 0.5
_MOST_TITLE_ROWS = 50
_LARGEST_BYTES, _MOST_CELLS = 200 * 2**20, 2_000_000
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_UNCALCULATED = "\0formula"
_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}

Cells = list[list[str]]
Places = dict[str, int | None]


class Column(NamedTuple):
    name: str
    # Other headings for it, the likeliest first.
    aliases: tuple[str, ...] = ()
    required: bool = True
    # Whether a value could be one of its own. A column without any such value is another thing.
    fits: Callable[[str], object] | None = None


CASE = Column("case", ("case id", "case number", "patient", "patient id", "accession", "unique id"))


class Row(NamedTuple):
    # The row's number as a spreadsheet shows it, with its sheet if there are several.
    number: str
    # By column name. A column that the table lacks is empty.
    cells: dict[str, str]


def read_table(
    path: Path, columns: Sequence[Column], spread: bool = False, sheet: str | None = None
) -> list[Row]:
    """Return the rows under the first one that names the required columns, in `sheet` or else in
    each visible one. With `spread`, a merged cell gives its value to every row that it spans."""
    with _open_table(path, spread, sheet) as (is_workbook, readings):
        tables: list[tuple[str, Cells, int, Places]] = []
        others = []
        for name, cells in readings:
            if header := _header(cells, columns):
                tables.append((name, cells, *header))
            elif is_workbook and _count_filled(cells):
                others.append(name)
            if tables and not is_workbook:
                break
        rows = []
        for name, cells, index, places in tables:
            where = f"the sheet {name} of {path}" if is_workbook else str(path)
            places = _drop_unfitting(places, columns, cells[index + 1 :])
            _announce(where, cells[index], columns, places)
            rows += _rows(path, cells, index, places, f" of sheet {name}" * bool(tables[1:]))
        if tables:
            used = ", ".join(name for name, *_ in tables)
            why = f"only {used} of {path} has the headings that are needed"
            warn_left_out(_log, others, "sheet", why)
            return rows
    wanted = " and ".join(column.name for column in columns if column.required)
    raise WhereSeeError(f"Cannot use {path}: no row in it has the heading {wanted}.")


def _drop_unfitting(places: Places, columns: Sequence[Column], rows: Cells) -> Places:
    """Return the places without columns that have a wanted heading but no fitting value."""
    usable = dict(places)
    for column in columns:
        if column.fits and (place := places[column.name]) is not None:
            values = [row[place].strip() for row in rows if row[place:] and row[place].strip()]
            usable[column.name] = place if not values or any(map(column.fits, values)) else None
    return usable


def _announce(where: str, header: list[str], columns: Sequence[Column], places: Places) -> None:
    used = {name: header[place].strip() for name, place in places.items() if place is not None}
    _log.log(
        NOTICE, "Read %s, with %s.", where, ", ".join(f"{a} from {b!r}" for a, b in used.items())
    )
    for column in (each for each in columns if each.required):
        names = set(map(_fold, (column.name, *column.aliases)))
        rivals = [
            each for each in header if _fold(each) in names and each.strip() not in used.values()
        ]
        warn_left_out(
            _log, rivals, "column", f"the {column.name} is taken from {used[column.name]}"
        )


def sheets_of(path: Path) -> list[str | None]:
    """Return the names of a workbook's visible sheets that hold anything, or else [None]."""
    with _open_table(path) as (is_workbook, readings):
        names = (name for name, cells in readings if is_workbook and _count_filled(cells))
        return [*names] or [None]


def has_headings(path: Path, columns: Sequence[Column], sheet: str | None = None) -> bool:
    with _open_table(path, sheet=sheet) as (_, readings):
        return any(_has_header(cells, columns) for _, cells in readings)


def read_cells(path: Path, sheet: str | None = None) -> Cells:
    """Return all of a table that has no headings, in rows of one length."""
    with _open_table(path, True, sheet) as (_, readings):
        # Text splits into the most cells at its own separator.
        cells = max((each for _, each in readings), key=_count_filled, default=[])
        for number, row in enumerate(cells, 1):
            _check_values(map(str.strip, row), number)
    width = max(map(len, cells), default=0)
    return [[*map(str.strip, row), *[""] * (width - len(row))] for row in cells]


def _check_values(cells: Iterable[str], row: object) -> None:
    """Raise ValueError for a formula that gave no value, which must pass for no name or blank."""
    for cell in cells:
        if cell == _UNCALCULATED:
            raise ValueError(
                f"its row {row} has a formula that was never calculated; open the workbook in "
                "Excel or LibreOffice, and save it"
            )
        if cell in _ERRORS:
            raise ValueError(f"its row {row} has the error {cell} where a value should be")


def _count_filled(cells: Cells) -> int:
    return sum(bool(cell.strip(f"{_SEPARATORS} ")) for row in cells for cell in row)


@contextmanager
def _open_table(
    path: Path, spread: bool = False, sheet: str | None = None
) -> Iterator[tuple[bool, Iterator[tuple[str, Cells]]]]:
    """Yield whether it is a workbook, and each way of reading it. `spread` fills merged cells."""
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ValueError("it is too large to be a table")
        content = path.read_bytes()
        is_workbook = content.startswith(b"PK\x03\x04")
        yield is_workbook, _sheets(content, spread, sheet) if is_workbook else _split_text(content)
    except (OSError, ValueError, csv.Error, BadZipFile) as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    except Exception as error:  # a parser can fail in any way, and so can we
        raise WhereSeeError(explain_error(error, f"read {path}")) from error


def _sheets(content: bytes, spread: bool, only: str | None) -> Iterator[tuple[str, Cells]]:
    book, formulas = _workbook(content, True), _workbook(content, False)
    # Programs that cannot calculate store nothing or 0, and ask Excel to do it.
    with ZipFile(io.BytesIO(content)) as archive:
        is_uncalculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and only in (None, sheet.title):
            _check_cells(sheet.max_row * sheet.max_column)
            cells = [[_format_cell(cell) for cell in row] for row in sheet.rows]
            for formula in (
                c for row in formulas[sheet.title].rows for c in row if c.data_type == "f"
            ):
                cell = sheet[formula.coordinate]
                if cell.data_type == "n" and cell.value in (None, 0 if is_uncalculated else None):
                    cells[cell.row - 1][cell.column - 1] = _UNCALCULATED
            # A merged cell keeps its value in its first place only.
            for merged in sheet.merged_cells.ranges if spread else ():
                for row, column in merged.cells:
                    cells[row - 1][column - 1] = cells[merged.min_row - 1][merged.min_col - 1]
            yield sheet.title, cells


def _workbook(content: bytes, values: bool) -> Any:
    import openpyxl

    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > _LARGEST_BYTES:
                raise ValueError("it is too large to be a table")
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            # openpyxl makes every cell of a merged range as it loads.
            for merged in (found for sheet in sheets for found in _MERGED.findall(sheet)):
                left, top, right, bottom = openpyxl.utils.range_boundaries(merged.decode())
                _check_cells((right - left + 1) * (bottom - top + 1))
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(content), data_only=values)
    except (MemoryError, ValueError):
        raise
    except Exception as error:  # openpyxl passes on the errors of zlib and XML, and its own slips
        raise ValueError(f"it is a damaged workbook, or none ({cause_of(error)})") from error


def _check_cells(count: int) -> None:
    if count > _MOST_CELLS:
        raise ValueError(f"a sheet spans over {_MOST_CELLS:,} cells; copy the table to a new sheet")


def _split_text(content: bytes) -> Iterator[tuple[str, Cells]]:
    """Yield the text, split at each separator in turn."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or encrypted Excel file; save it as xlsx or CSV")
    text = _decode(content)
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline=None)
        yield separator, list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _format_cell(cell: Any) -> str:
    if isinstance(cell.value, int | float) and "%" in cell.number_format:
        return f"{100 * cell.value:g}%"
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)


def _decode(content: bytes) -> str:
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=_ODDEST)
    # Other text is hardly ever valid UTF-8, but an invisible character makes that look the odder.
    text = min(readings, key=lambda each: each.encoding != "utf_8", default=None)
    if text is None:
        raise ValueError(
            "it is not text in UTF-8, UTF-16 or Windows-1252; save it as xlsx or CSV UTF-8"
        )
    return str(text)


def _header(cells: Cells, columns: Sequence[Column]) -> tuple[int, Places] | None:
    for index, row in enumerate(cells[:_MOST_TITLE_ROWS]):
        if places := _places(row, columns):
            return index, places
    return None


def _has_header(cells: Cells, columns: Sequence[Column]) -> bool:
    """Return whether a row names the required columns, even if it names one twice."""
    try:
        return _header(cells, columns) is not None
    except ValueError:
        return True


def _places(header: list[str], columns: Sequence[Column]) -> Places | None:
    headings = [_fold(cell) for cell in header]
    places: Places = {}
    for column in columns:
        names = map(_fold, (column.name, *column.aliases))
        name = next((name for name in names if name in headings), None)
        if name is None and column.required:
            return None
        if name is not None and headings.count(name) > 1:
            raise ValueError(f"two columns are headed {header[headings.index(name)].strip()!r}")
        places[column.name] = None if name is None else headings.index(name)
    return places


def _fold(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def _rows(path: Path, cells: Cells, header: int, places: Places, sheet: str) -> list[Row]:
    rows, unused = [], []
    for number, row in enumerate(cells[header + 1 :], header + 2):
        found = {
            name: row[place].strip() if place is not None and place < len(row) else ""
            for name, place in places.items()
        }
        _check_values(found.values(), f"{number}{sheet}")
        if any(found.values()) and row != cells[header]:
            rows.append(Row(f"{number}{sheet}", found))
        elif row != cells[header] and any(map(str.strip, row)):
            unused.append(f"{number}{sheet}")
    warn_left_out(_log, unused, "row", f"the columns that are read from {path} are empty there")
    return rows
