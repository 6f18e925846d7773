"""The laboratory's spreadsheet of cases: a list of cores, or a picture of the grid."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.microarray.cores import CaseMap
from napari_wheresee.microarray.names import MOST_LINES, Place, column_of, name_of, place_of, row_of
from napari_wheresee.spreadsheets import CASE, Cells, Column, has_headings, read_cells, read_table

_CORE = Column("core", ("position", "core id", "core name", "tma core", "spot", "name"))
_BY_NAME, _BY_PLACE = (_CORE, CASE), (Column("row"), Column("column", ("col",)), CASE)
_NO_CASE = {"", "-", "–", "—", "empty", "blank", "n/a", "na", "none"}


def read_case_map(path: Path) -> CaseMap:
    columns = next((each for each in (_BY_NAME, _BY_PLACE) if has_headings(path, each)), None)
    cases: dict[Place, str] = {}
    try:
        for place, case in _listed(path, columns) if columns else _pictured(read_cells(path)):
            if cases.setdefault(place, case) != case:
                raise ValueError(f"it gives {name_of(place)} to both {cases[place]} and {case}")
        named = {name_of(at): case for at, case in cases.items() if case.casefold() not in _NO_CASE}
        if not named:
            raise ValueError("it names no case")
    except ValueError as error:
        raise WhereSeeError(f"Cannot use {path}: {error}.") from error
    rows, across = (max(lines) + 1 for lines in zip(*cases, strict=True))
    return CaseMap(rows, across, named)


def _listed(path: Path, columns: Sequence[Column]) -> Iterator[tuple[Place, str]]:
    for number, cells in read_table(path, columns, spread=True, every_sheet=False):
        if "core" in cells:
            place = place_of(cells["core"])
        else:
            row, column = _line_of(cells["row"]), column_of(cells["column"])
            place = None if row is None or column is None else (row, column)
        if place is None:
            raise ValueError(f"its row {number} names no core by a letter and a number, as in B3")
        yield place, cells["case"]


def _line_of(text: str) -> int | None:
    return row_of(text) if text.isalpha() else column_of(text)


def _pictured(cells: Cells) -> Iterator[tuple[Place, str]]:
    cells = _trimmed(cells)
    if max(len(cells), len(cells[0]) if cells else 0) > 2 * MOST_LINES:
        raise ValueError("it is too large for a grid, and lacks a list's headings core and case")
    # Under headings an empty line only sets sectors apart. Without any, it is a line of the grid.
    dense = _without_empty(_without_empty(cells))
    if any(_corners(dense)) or _numbering([row[0] for row in dense], row_of):
        cells = dense
    top, left = next(_corners(cells), (None, None))
    across = None if top is None else _numbering(cells[top][0 if left is None else 1 :])
    body = _under_title(cells) if top is None else cells[top + 1 :]
    down = None
    if left is not None or _numbering([row[0] for row in body], row_of):
        # Notes under the grid have no row's name.
        named = [*(_line_of(row[0]) is not None for row in body), False].index(False)
        down, body = _numbering([row[0] for row in body[:named]]), [r[1:] for r in body[:named]]
    if not (across or down):
        body = _trimmed(body)
    for row, line in enumerate(body):
        for column, case in enumerate(line[: len(across) if across else None]):
            yield (down[row] if down else row, across[column] if across else column), case


def _corners(cells: Cells) -> Iterator[tuple[int, int | None]]:
    """A row that numbers the columns, and 0 if the first column names the rows under it."""
    for top, row in enumerate(cells[:-1]):
        side = [each[0] for each in cells[top + 1 :]]
        side = side[: [*(_line_of(each) is not None for each in side), False].index(False)]
        # Cases may be numbers too, so numbers both ways need an empty or a worded corner.
        if _numbering(row[1:]) and _numbering(side) and _line_of(row[0]) is None:
            yield top, 0
        elif _numbering(row) and not any(c.isdecimal() for r in cells[top + 1 :] for c in r):
            yield top, None


def _numbering(
    texts: Sequence[str], line_of: Callable[[str], int | None] = _line_of
) -> list[int] | None:
    """If they are A, B, C or 1, 2, 3, forwards or backwards, up to the first empty one."""
    lines = [line_of(text) for text in texts[: [*texts, ""].index("")]]
    order = [*range(len(lines))]
    return next((each for each in (order, order[::-1]) if each and each == lines), None)


def _under_title(cells: Cells) -> Cells:
    """A single text with an empty row under it. Without that row it might be a core's case."""
    is_title = len(cells) > 2 and len(set(filter(None, cells[0]))) == 1 and not any(cells[1])
    return _trimmed(cells[1:]) if is_title else cells


def _without_empty(cells: Cells) -> Cells:
    """Rows. What is left is transposed, so that a second call does the columns."""
    return [[*column] for column in zip(*filter(any, cells), strict=True)]


def _trimmed(cells: Cells) -> Cells:
    rows = [index for index, row in enumerate(cells) if any(row)]
    columns = [index for index, column in enumerate(zip(*cells, strict=True)) if any(column)]
    if not rows:
        return []
    return [row[columns[0] : columns[-1] + 1] for row in cells[rows[0] : rows[-1] + 1]]
