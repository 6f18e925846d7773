"""Single cells that a person has added, removed or classed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat

from napari_wheresee.cells.table import CELL, Cells, no_cells, places_of
from napari_wheresee.slides.source import PixelSize

# In µm. An edit finds its cell by place, so that it outlasts scoring the slide again.
SAME_CELL = 3
_CLASSES = 4


@dataclass(frozen=True)
class CellEdit:
    x: FiniteFloat
    y: FiniteFloat
    # Classes and measures hold for this marker only.
    marker: str
    # An added cell's row of the table, in hexadecimal.
    measured: Annotated[str, Field(pattern=f"^([0-9a-f]{{{2 * CELL.itemsize}}})?$")] = ""
    # None leaves it to the machine.
    tumour: bool | None = None
    grade: Annotated[int, Field(ge=0, lt=_CLASSES)] | None = None
    is_removed: bool = False

    @classmethod
    def adding(cls, cell: np.void, marker: str) -> Self:
        return cls(float(cell["x"]), float(cell["y"]), marker, cell.tobytes().hex(), True)

    @cached_property
    def row(self) -> Cells:
        """Return a table of the added cell, or an empty one."""
        cells = np.frombuffer(bytes.fromhex(self.measured), CELL).copy()
        cells["x"], cells["y"], cells["grade"] = self.x, self.y, cells["grade"] % _CLASSES
        return cells


class Edited(NamedTuple):
    cells: Cells
    # Each edit that has a cell, by that cell's place in the table.
    edits: dict[int, CellEdit]


def with_edits(found: Cells, edits: Sequence[CellEdit], size: PixelSize) -> Edited:
    """Return the cells that there are after additions and removals. Their classes are unchanged."""
    if not edits:
        return Edited(found, {})
    places, added, by_place = places_of(found), [no_cells()], {}
    for edit in edits:
        if (place := nearest_cell(places, edit.x, edit.y, size, SAME_CELL)) is not None:
            by_place[place] = edit
        elif edit.measured:
            by_place[len(found) + len(added) - 1] = edit
            added.append(edit.row)
    cells = np.concatenate([found, *added])
    kept = np.ones(len(cells), bool)
    kept[[place for place, edit in by_place.items() if edit.is_removed]] = False
    moved_to = kept.cumsum() - 1
    return Edited(cells[kept], {int(moved_to[at]): e for at, e in by_place.items() if kept[at]})


def nearest_cell(
    places: NDArray[np.float64], x: float, y: float, size: PixelSize, microns: float
) -> int | None:
    distances = np.hypot(*((places - (x, y)) * size).T)
    return int(distances.argmin()) if (distances < microns).any() else None
