"""A person's corrections of the count."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from napari_wheresee.cells.table import Cells, no_cells
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import box_around
from napari_wheresee.review.editor.base import OpenReview
from napari_wheresee.review.history import Command
from napari_wheresee.scoring.decision.cell_edits import SAME_CELL, CellEdit, nearest_cell
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.decision.tallying import in_area


class CellCommands(OpenReview):
    def correct(self, name: str, corrections: Corrections) -> None:
        """Replace the corrections. `name` says what was done, for Undo."""
        self._edit(Command(name), corrections=corrections)

    def clear_cells(self) -> None:
        cleared = replace(self.review.corrections, strokes=(), classifier=None, cells=())
        self.correct("Clear the corrections of cells", cleared)

    def known_cells(self, box: Box) -> Cells:
        """Return the cells found or added near the box, including those that were removed."""
        tiles = self.findings.tiles
        near = (tiles.counting[each].machine for each in tiles.ids_in(box))
        added = (each.row for each in self.review.corrections.for_assay(self.findings.assay).cells)
        return np.concatenate([no_cells(), *(t.cell_table for t in near if t.tumour_map), *added])

    def brush(self, stroke: Stroke, missed: Cells | None = None) -> int:
        """Add a stroke and the `missed` cells found under it. Return how many of those stay."""
        present = self.review.corrections
        added = self._make_additions(() if missed is None else missed)
        if not (added or in_area(self.known_cells(box_around(stroke.shape)), stroke.shape).any()):
            raise WhereSeeError("No counted cell lies under that stroke, so it was not kept.")
        edits = (
            replace(e, tumour=stroke.tumour) if shapely.contains_xy(stroke.shape, e.x, e.y) else e
            for e in present.cells
        )
        changed = replace(present, strokes=(*present.strokes, stroke), cells=(*edits, *added))
        self.correct("Brush tumour" if stroke.tumour else "Brush not tumour", changed)
        return len(added)

    def add_cell(self, cell: np.void) -> None:
        if not (added := self._make_additions([cell])):
            raise WhereSeeError("No cells are counted there. Score that place first.")
        self._replace_edit("Add a cell", cell, added[0])

    def class_cell(self, cell: np.void, grade: int | None) -> None:
        """Give a cell a grade. None says that it is no tumour cell."""
        classes = self._basis().cell_classes
        name = f"Take a cell for {'no tumour' if grade is None else classes[grade]}"
        edit = replace(self._edit_of(cell), tumour=grade is not None, grade=grade)
        self._replace_edit(name, cell, edit)

    def remove_cell(self, cell: np.void) -> None:
        edit = self._edit_of(cell)
        removal = None if edit.measured else replace(edit, is_removed=True)
        self._replace_edit("Remove a cell", cell, removal)

    def _make_additions(self, cells: Iterable[np.void]) -> list[CellEdit]:
        edits = (CellEdit.adding(cell, self._basis().marker) for cell in cells)
        return [each for each in edits if self._is_counted(each.x, each.y)]

    def _is_counted(self, x: float, y: float) -> bool:
        tiles = self.findings.tiles
        for entry in (tiles.counting[each] for each in tiles.ids_in(Box.around(x, y, 2, 2))):
            tile, part = entry.machine, tiles.part_of(entry)
            is_inside = tile.box.holds(x, y) and (not part or shapely.contains_xy(part, x, y))
            if tile.is_counted and tile.tumour_map and is_inside:
                return self.review.bounds.holds(x, y)
        return False

    def _edit_of(self, cell: np.void) -> CellEdit:
        """Return the cell's edit, or else one that changes nothing."""
        basis, x, y = self._basis(), float(cell["x"]), float(cell["y"])
        edits = self.review.corrections.for_assay(basis.assay).cells
        places = np.reshape([(each.x, each.y) for each in edits], (-1, 2))
        place = nearest_cell(places, x, y, basis.pixel_size or (1, 1), SAME_CELL)
        return CellEdit(x, y, basis.marker) if place is None else edits[place]

    def _replace_edit(self, name: str, cell: np.void, edit: CellEdit | None) -> None:
        present, before = self.review.corrections, self._edit_of(cell)
        others = (each for each in present.cells if each != before)
        self.correct(name, replace(present, cells=(*others, *filter(None, [edit]))))
