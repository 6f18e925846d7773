"""The cells that are in view, and the arcs of the one that is pointed at."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Image, Points

from napari_wheresee.assays import Assay
from napari_wheresee.cells.arcs import arcs_of
from napari_wheresee.cells.table import Cells, no_cells, places_of
from napari_wheresee.drawing.palette import score_colour
from napari_wheresee.exporting.layers.cell_layers import (
    CELL_LAYER,
    cell_colours,
    cell_features,
    cell_sizes,
    cell_symbols,
)
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import View, placement_of, to_data
from napari_wheresee.plugin.layers.lines import Lines
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.plugin.napari_private import changing_at_once
from napari_wheresee.review.counted_cells import cells_of
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.decision.cell_edits import nearest_cell
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.tallying import in_box

ARCS = "Stained arcs"
# Cells are drawn a little beyond the view, so that a short pan changes nothing.
_MARGIN = 1.1
_ON_SCREEN = (2, 11)
# µm from a nucleus's centre within which the pointer is on its cell.
_POINTING = 8


class _Drawn(NamedTuple):
    findings: Findings
    shown: Box | None
    corrections: Corrections
    only: int | None


class CellLayer:
    def __init__(self, overlays: Overlays, image: Image, view: View) -> None:
        self._overlays, self._image, self._view = overlays, image, view
        self._arcs = Lines(overlays, image, ARCS)
        self._drawn: _Drawn | None = None
        self._area: Box | None = None
        self._classes: tuple[str, ...] = ()
        self._assay: Assay | None = None
        self._pixel_size = (1.0, 1.0)
        self.cells, self._touches = no_cells(), np.zeros(0, object)
        # The grade whose tumour cells alone are shown, and corrections that are being tried out.
        self.only: int | None = None
        self.trial: Corrections | None = None
        self.pointed: np.void | None = None

    def prepare(self) -> None:
        if self._overlays.get(CELL_LAYER) is None:
            layer = Points(
                ndim=2,
                name=CELL_LAYER,
                border_width=0,
                antialiasing=0.5,
                canvas_size_limits=_ON_SCREEN,
                metadata={styles.ROLE: CELL_LAYER},
                **placement_of(self._image),
            )
            layer.editable = False
            self._overlays.adopt(CELL_LAYER, layer, lowest=True)

    def show(self, findings: Findings, shown: Entry | None, is_quiet: bool) -> None:
        """Draw the cells in view: the map's, and over them those of a single tile on show."""
        corrections = findings.review.corrections if self.trial is None else self.trial
        wanted = _Drawn(findings, shown.box if shown else None, corrections, self.only)
        basis, view = shown.basis if shown else findings.basis, self._view.visible()
        size = basis and basis.pixel_size
        tile = (
            basis.model.agent.tile_size * basis.model.agent.mpp / size[0] if basis and size else 0
        )
        if is_quiet or not (basis and size and tile / self._view.screen_pixel >= styles.CELLS_FROM):
            self._drawn = None
            self._draw(no_cells(), np.zeros(0, object))
        elif wanted != self._drawn or not self._fits(view):
            self._drawn, self._area = wanted, self._view.visible(_MARGIN)
            self._classes, self._assay, self._pixel_size = basis.cell_classes, basis.assay, size
            self._draw(*self._gather_cells(wanted, shown, self._area))

    def _fits(self, view: Box) -> bool:
        area = self._area
        return bool(area and view.clipped(area) == view and area.width < 2 * view.width)

    def point_at(self, x: float, y: float) -> bool:
        """Point to the cell at (x, y), and return whether that changes which one is pointed at."""
        nearest = self.cell_near(x, y, _POINTING)
        return self.point_to(None if self._overlays.hidden else nearest)

    def cell_near(self, x: float, y: float, microns: float) -> np.void | None:
        place = nearest_cell(places_of(self.cells), x, y, self._pixel_size, microns)
        return None if place is None else self.cells[place]

    @property
    def is_drawn(self) -> bool:
        return self._drawn is not None

    @property
    def pointed_in_words(self) -> str | None:
        if (cell := self.pointed) is None or self._assay is None:
            return None
        kind = f"Tumour, {self._classes[cell['grade']]}" if cell["tumour"] else "Not tumour"
        return f"{kind}. {self._assay.measures_in_words(cell)}"

    def point_to(self, cell: np.void | None) -> bool:
        before, self.pointed = self.pointed, cell
        if cell is None or before is None:
            changed = cell is not before
        else:
            changed = cell.tobytes() != before.tobytes()
        if changed and cell is not None and self._classes:
            colour = score_colour(self._classes[cell["grade"]], self._classes)
            width = max(0.5 / self._pixel_size[0], 1.5 * self._view.screen_pixel)
            self._arcs.show(arcs_of(cell, self._pixel_size), colour, width)
        elif changed:
            self._arcs.show([])
        return changed

    def _gather_cells(
        self, wanted: _Drawn, shown: Entry | None, area: Box
    ) -> tuple[Cells, np.ndarray]:
        """Return the cells in `area`, and what a person did to each."""
        findings, tables = wanted.findings, [(no_cells(), np.zeros(0, object))]
        entries = [findings.entry_of(each) for each in findings.tiles.ids_in(area)]
        single = shown if shown and not shown.on_grid else None
        # Single tiles can overlap, and a later one hides an earlier one's cells.
        for entry in (*filter(None, entries), *filter(None, [single])):
            recount = findings.tiles.recount(entry.basis, wanted.corrections)
            if entry.basis.assay is self._assay and len(cells := cells_of(entry, recount)):
                if not entry.on_grid:
                    for at, (earlier, touches) in enumerate(tables):
                        outside = ~in_box(earlier, entry.box)
                        tables[at] = earlier[outside], touches[outside]
                kept = in_box(cells, area) & (not entry.is_excluded)
                if wanted.only is not None:
                    kept &= cells["tumour"] & (cells["grade"] == wanted.only)
                tables.append((cells[kept], recount.touches(entry.machine)[kept]))
        cells, touches = map(np.concatenate, zip(*tables, strict=True))
        return cells, touches

    def _draw(self, cells: Cells, touches: np.ndarray) -> None:
        if cells.tobytes() == self.cells.tobytes() and np.array_equal(touches, self._touches):
            return
        had_edits, self.cells, self._touches = self._touches.any(), cells, touches
        if (pointed := self.pointed) is not None:
            same = cells[(cells["x"] == pointed["x"]) & (cells["y"] == pointed["y"])]
            self.point_to(next(iter(same), None))
        self.prepare()
        layer = self._overlays.get(CELL_LAYER)
        assert layer is not None
        with changing_at_once(layer):
            layer.data = to_data(places_of(cells))
            if len(cells):
                layer.size = cell_sizes(cells, self._pixel_size[0])
                layer.face_color = cell_colours(cells, self._classes)
                layer.features = pd.DataFrame(cell_features(cells, self._classes, touches))
                if had_edits or touches.any():
                    layer.symbol = cell_symbols(touches)
