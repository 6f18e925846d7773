"""Tables as people save them: xlsx, or text in any encoding and separator, under title rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from napari_wheresee.errors import WhereSeeError, cause_of

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_LARGEST_BYTES = 200 * 2**20

Cells = list[list[str]]


class Column(NamedTuple):
    name: str
    # Other headings for it, the likeliest first.
    aliases: tuple[str, ...] = ()
    required: bool = True


class Row(NamedTuple):
    # As a spreadsheet shows it.
    number: int
    # By column name. A column that the table lacks is empty.
    cells: dict[str, str]


def read_table(path: Path, columns: Sequence[Column]) -> list[Row]:
    """The rows under the first one that names the required columns."""
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ValueError("it is too large to be a table")
        for cells in _readings(path.read_bytes()):
            for index, header in enumerate(cells[:_MOST_TITLE_ROWS]):
                if places := _places(header, columns):
                    return list(_rows(cells, index, places))
    except Exception as error:  # openpyxl passes on the errors of zip and XML
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    wanted = " and ".join(column.name for column in columns if column.required)
    raise WhereSeeError(f"Cannot use {path}: no row in it has the heading {wanted}.")


def _readings(content: bytes) -> Iterator[Cells]:
    """Each sheet of a workbook, or the text split at each separator."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or encrypted Excel file; save it as xlsx or CSV")
    if content.startswith(b"PK\x03\x04"):
        import openpyxl

        for sheet in openpyxl.load_workbook(io.BytesIO(content), data_only=True).worksheets:
            yield [[_shown(cell) for cell in row] for row in sheet.rows]
        return
    text = _text(content)
    for separator in _SEPARATORS:
        yield list(
            csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        )


def _shown(cell: Any) -> str:
    if isinstance(cell.value, int | float) and "%" in cell.number_format:
        return f"{100 * cell.value:g}%"
    return "" if cell.value is None else str(cell.value)


def _text(content: bytes) -> str:
    with suppress(UnicodeDecodeError):
        # UTF-16 of plain letters is valid UTF-8 too, but for its zeros.
        if b"\0" not in content[:100]:
            return content.decode("utf-8-sig")
    guesses = charset_normalizer.from_bytes(content)
    best = guesses.best()
    if best is None:
        raise ValueError("it is neither text nor an xlsx workbook")
    # A few accents fit many code pages equally well, and Excel's is the likeliest.
    western = (g for g in guesses if "cp1252" in g.could_be_from_charset and g.chaos <= best.chaos)
    return str(best if best.encoding.startswith("utf") else next(western, best)).lstrip("\ufeff")


def _places(header: list[str], columns: Sequence[Column]) -> dict[str, int | None] | None:
    headings = [_plain(cell) for cell in header]
    places: dict[str, int | None] = {}
    for column in columns:
        names = map(_plain, (column.name, *column.aliases))
        name = next((name for name in names if name in headings), None)
        if name is None and column.required:
            return None
        if name is not None and headings.count(name) > 1:
            raise ValueError(f"two columns are headed {header[headings.index(name)].strip()!r}")
        places[column.name] = None if name is None else headings.index(name)
    return places


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def _rows(cells: Cells, header: int, places: dict[str, int | None]) -> Iterator[Row]:
    for number, row in enumerate(cells[header + 1 :], header + 2):
        found = {
            name: row[place].strip() if place is not None and place < len(row) else ""
            for name, place in places.items()
        }
        if any(found.values()) and row != cells[header]:
            yield Row(number, found)
