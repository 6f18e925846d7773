"""The laboratory's spreadsheet of cases: a list of cores, or a picture of the grid."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.spreadsheets import (
    CASE,
    Cells,
    Column,
    Row,
    has_headings,
    read_cells,
    read_table,
    sheets_of,
)
from napari_wheresee.microarray.cores import CaseMap
from napari_wheresee.microarray.names import MOST_LINES, Place, column_of, name_of, place_of, row_of

_CORE = Column("core", ("position", "core id", "core name", "tma core", "spot", "name"))
_BY_NAME = (_CORE, CASE, Column("order", required=False))
_BY_PLACE = (Column("row"), Column("column", ("col",)), CASE)
_ORDERS = ("rows", "columns", "snake rows", "snake columns")
_NO_CASE = {"", "-", "–", "—", "empty", "blank", "n/a", "na", "nan", "none"}

Key = TypeVar("Key")
_Sectors = tuple[tuple[int, ...], tuple[int, ...]]


class SerialMap(NamedTuple):
    """A list that numbers the places of the grid from 1."""

    order: str
    places: int
    cases: dict[int, str]

    def over(self, rows: int, columns: int) -> CaseMap:
        """Return the map for this grid. Raises ValueError unless the grid has as many places."""
        if self.places != rows * columns:
            raise ValueError(
                f"the map numbers {self.places} places, and the slide's grid has {rows} × "
                f"{columns}. List the empty places too, or correct the grid on the Array page."
            )
        by_rows, cases = self.order.endswith("rows"), {}
        for number, case in self.cases.items():
            line, at = divmod(number - 1, length := columns if by_rows else rows)
            at = length - 1 - at if self.order.startswith("snake") and line % 2 else at
            cases[name_of((line, at) if by_rows else (at, line))] = case
        return CaseMap(rows, columns, cases)


def read_case_maps(path: Path) -> dict[str | None, CaseMap | SerialMap]:
    """Return the map on each sheet that has one, by the sheet's name."""
    maps: dict[str | None, CaseMap | SerialMap] = {}
    errors = []
    for sheet in sheets_of(path):
        columns = next((c for c in (_BY_NAME, _BY_PLACE) if has_headings(path, c, sheet)), None)
        try:
            if columns:
                maps[sheet] = _read_list(read_table(path, columns, True, sheet))
            else:
                maps[sheet] = _read_grid(read_cells(path, sheet))
        except ValueError as error:
            errors.append(WhereSeeError(f"Cannot use {path}: {error}."))
            # Another sheet may be of notes, but a list with a fault must not be passed over.
            if columns:
                raise errors[-1] from error
    if not maps:
        raise errors[0]
    return maps


def _read_list(rows: Sequence[Row]) -> CaseMap | SerialMap:
    numbers = [re.fullmatch(r"0*([1-9][0-9]{0,3})(\.0)?", r.cells.get("core", "")) for r in rows]
    if rows and all(numbers):
        serials = [int(each[1]) for each in numbers if each]
        cases = _cases(
            zip(serials, (row.cells["case"] for row in rows), strict=True), "core {}".format
        )
        return SerialMap(_order_of(rows), max(serials), cases)
    return _map_of([(_place_in(row), row.cells["case"]) for row in rows])


def _order_of(rows: Sequence[Row]) -> str:
    stated = {" ".join(row.cells["order"].casefold().split()) for row in rows} - {""}
    if len(stated) != 1 or not stated <= {*_ORDERS}:
        raise ValueError(
            "its cores are numbered, but it does not say in which order. Add a column named order, "
            f"and write in its first row how the numbers run from A1: {', '.join(_ORDERS)}"
        )
    return stated.pop()


def _place_in(row: Row) -> Place:
    cells = row.cells
    if place := place_of(cells.get("core", "")):
        return place
    lines = (
        re.split(r"\s*[-–_/,:;]\s*", cells["core"])
        if "core" in cells
        else (cells["row"], cells["column"])
    )
    down, across = (_line_of(lines[0]), column_of(lines[1])) if len(lines) == 2 else (None, None)
    if down is None or across is None:
        raise ValueError(f"its row {row.number} names no core by row and column, as in B3 or 2-3")
    return down, across


def _map_of(entries: Sequence[tuple[Place, str]], sectors: _Sectors = ((), ())) -> CaseMap:
    cases = {name_of(place): case for place, case in _cases(entries, name_of).items()}
    rows, columns = (max(lines) + 1 for lines in zip(*dict(entries), strict=True))
    return CaseMap(rows, columns, cases, sectors)


def _cases(entries: Iterable[tuple[Key, str]], name: Callable[[Key], str]) -> dict[Key, str]:
    cases: dict[Key, str] = {}
    for key, case in entries:
        if case_key(cases.setdefault(key, case)) != case_key(case):
            raise ValueError(f"it gives {name(key)} to both {cases[key]} and {case}")
    if named := {key: case for key, case in cases.items() if case.casefold() not in _NO_CASE}:
        return named
    raise ValueError("it names no case")


def _line_of(text: str) -> int | None:
    return row_of(text) if text.isalpha() else column_of(text)


def _read_grid(cells: Cells) -> CaseMap:
    cells = _trim(cells)
    if max(len(cells), len(cells[0]) if cells else 0) > 2 * MOST_LINES:
        raise ValueError("it is too large for a grid, and lacks a list's headings core and case")
    # An empty line only sets sectors apart.
    dense = _drop_empty(_drop_empty(cells))
    if any(_corners(dense)) or _numbering([row[0] for row in dense], row_of):
        cells = dense
    top, left = next(_corners(cells), (None, None))
    across = None if top is None else _numbering(cells[top][0 if left is None else 1 :])
    body = _drop_title(cells) if top is None else cells[top + 1 :]
    down = None
    if left is not None or _numbering([row[0] for row in body], row_of):
        # Notes under the grid have no row's name.
        names = _row_names(body)
        down, body = _numbering(names), [row[1:] for row in body[: len(names)]]
    sectors: _Sectors = ((), ())
    if not (across or down):
        body = _trim(body)
        sectors = _sector_starts(body), _sector_starts([*zip(*body, strict=True)])
        body = _drop_empty(_drop_empty(body))
    entries = [
        ((down[row] if down else row, across[column] if across else column), case)
        for row, line in enumerate(body)
        for column, case in enumerate(line[: len(across) if across else None])
    ]
    return _map_of(entries, sectors)


def _sector_starts(lines: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """Return which of the lines that hold anything follow an empty one."""
    filled = [index for index, line in enumerate(lines) if any(line)]
    return tuple(at for at, index in enumerate(filled) if at and not any(lines[index - 1]))


def _corners(cells: Cells) -> Iterator[tuple[int, int | None]]:
    """Yield each row that numbers the columns, with 0 if the first column names the rows."""
    for top, row in enumerate(cells[:-1]):
        side = _row_names(cells[top + 1 :])
        # Cases may be numbers too, so numbers both ways need an empty or a worded corner.
        if _numbering(row[1:]) and _numbering(side) and _line_of(row[0]) is None:
            yield top, 0
        elif _numbering(row) and not any(c.isdecimal() for r in cells[top + 1 :] for c in r):
            yield top, None


def _row_names(cells: Cells) -> list[str]:
    return [*takewhile(lambda text: _line_of(text) is not None, (row[0] for row in cells))]


def _numbering(
    texts: Sequence[str], line_of: Callable[[str], int | None] = _line_of
) -> list[int] | None:
    """Return the lines that the texts name before any blank, if in order from or to A or 1."""
    lines = [line_of(text) for text in takewhile(bool, texts)]
    order = [*range(len(lines))]
    return next((each for each in (order, order[::-1]) if each and each == lines), None)


def _drop_title(cells: Cells) -> Cells:
    """Drop any title: one text above an empty row. Without that row it might be a core's case."""
    is_title = len(cells) > 2 and len(set(filter(None, cells[0]))) == 1 and not any(cells[1])
    return _trim(cells[1:]) if is_title else cells


def _drop_empty(cells: Cells) -> Cells:
    """Drop the empty rows and transpose the rest, so that a second call does the columns."""
    return [[*column] for column in zip(*filter(any, cells), strict=True)]


def _trim(cells: Cells) -> Cells:
    rows = [index for index, row in enumerate(cells) if any(row)]
    columns = [index for index, column in enumerate(zip(*cells, strict=True)) if any(column)]
    if not rows:
        return []
    return [row[columns[0] : columns[-1] + 1] for row in cells[rows[0] : rows[-1] + 1]]
