"""Going from one to the next of the cells that decide the score."""

from functools import partial

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.cores import Core
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.counted_cells import deciding_of
from napari_wheresee.review.deciding_cells import Deciding
from napari_wheresee.review.findings import Findings

_MOST = 50
# µm of tissue in view around a cell.
_FIELD = 110
_INVITATION = "Step through the cells that decide the score."


class DecidingPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._of: Findings | None = None
        self._deciding: Deciding | None = None
        self._core: Core | None = None
        self._place: int | None = None
        self.back = button("◀", f"The cell before. Key: {keys.PREVIOUS_CELL}")
        self.forward = button("▶", f"The next cell. Key: {keys.NEXT_CELL}")
        self.about = Text(_INVITATION, SMALL_STYLE)
        self.setLayout(row(self.back, self.forward, (self.about, 1)))
        on_click(self.back, partial(self.step, -1))
        on_click(self.forward, partial(self.step, 1))
        state.changed.connect(self._forget_if_changed)

    def step(self, by: int) -> None:
        state, session = self._state, self._state.session
        if not (session and (basis := session.findings.basis) and basis.pixel_size):
            return
        if session.findings.review.array and session.core is None:
            self.about.display("Click a core first.")
            return
        if self._of is None:
            self._of, self._core = session.findings, session.core
            self._deciding = deciding_of(session.findings, _MOST, self._core)
        if self._deciding is None:
            self.about.display("No tumour cell is stained.")
            return
        title, cells = self._deciding
        self._place = (min(by, 0) if self._place is None else self._place + by) % len(cells)
        self.about.display(f"{title}: {self._place + 1} of {len(cells)}.")
        cell, session.cells.only = cells[self._place], None
        session.overlays.lift_mask(True)
        field = Box.around(cell["x"], cell["y"], *np.divide(_FIELD, basis.pixel_size))
        state.camera.jump(*session.view.framing(field.corners, 1))
        session.draw_cells()
        session.cells.point_to(cell)
        state.refresh()

    def _forget_if_changed(self) -> None:
        session = self._state.session
        if self._of and not (
            session and session.findings is self._of and session.core == self._core
        ):
            self._of = self._deciding = self._place = None
            self.about.display(_INVITATION)
