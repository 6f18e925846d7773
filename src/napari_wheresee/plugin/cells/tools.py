"""The foot of the dock: the overlays' opacity, and the Cells button with its tools."""

from dataclasses import dataclass
from functools import partial

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.cells.cut_off_panel import CutOffPanel
from napari_wheresee.plugin.cells.deciding_panel import DecidingPanel
from napari_wheresee.plugin.cells.tumour_panel import TumourPanel
from napari_wheresee.plugin.keys import Action
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, form_field
from napari_wheresee.plugin.widgets.layouts import column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.counted_cells import has_cells
from napari_wheresee.review.to_do import Step

_NOT_STORED = "No cells are stored here. Score a tile or the slide to see and correct them."


@dataclass
class Look:
    opacity: int = form_field(
        "Overlays", "Their opacity.", widget_type="Slider", max=100, readout=False
    )


class CellTools(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self.look = state, Form(Look)
        self.look.show_values(opacity=100)
        self.cells = toggle("Cells", "Show the cells, and correct them.")
        self.deciding, self.tumour = DecidingPanel(state), TumourPanel(state)
        self.cut_offs, self._tools = CutOffPanel(state), QWidget()
        self.advice = Text(style=SMALL_STYLE)
        self._tools.setLayout(column(self.deciding, self.tumour, self.cut_offs))
        self.setLayout(column(self.advice, self._tools, row((self.cells, 1), (self.look, 2))))
        on_click(self.cells, lambda: state.show_cells(self.cells.isChecked()))
        self.look.changed.connect(lambda _: state.set_opacity(self.look.value.opacity / 100))
        state.step_wanted.connect(self._take_step)

    def keys(self) -> keys.Actions:
        actions: keys.Actions = {
            keys.PREVIOUS_CELL: partial(self.deciding.step, -1),
            keys.NEXT_CELL: partial(self.deciding.step, 1),
            keys.BRUSH_TUMOUR: partial(self.tumour.take_brush, True),
            keys.BRUSH_OTHER: partial(self.tumour.take_brush, False),
            keys.LEARN: self.tumour.learn_from_strokes,
        }
        return {key: partial(self._open_and_run, action) for key, action in actions.items()}

    def refresh(self, is_offered: bool) -> None:
        session, is_open = self._state.session, self._state.shows_cells
        self.setVisible(is_offered and bool(session and session.findings.basis))
        is_ready = bool(is_offered and is_open and session and has_cells(session.findings))
        self.cells.setChecked(is_open)
        self.advice.display(_NOT_STORED * (is_open and not is_ready))
        self._tools.setVisible(is_ready)
        if is_ready:
            self.tumour.refresh()
            self.cut_offs.refresh()

    def _open_and_run(self, action: Action) -> None:
        if not self._state.shows_cells:
            self._state.show_cells(True)
        action()

    def _take_step(self, step: Step) -> None:
        if step is Step.CHECK_CELLS:
            self._state.show_cells(True)
            if self._state.session and not self._state.session.shown:
                self.deciding.step(1)
