"""Lays out the Cells page."""

from functools import partial

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.keys import Action
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.cells.cut_off_panel import CutOffPanel
from napari_wheresee.plugin.pages.cells.deciding_panel import DecidingPanel
from napari_wheresee.plugin.pages.cells.pointing import Pointing
from napari_wheresee.plugin.pages.cells.tumour_panel import TumourPanel
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.count_panel import CountPanel
from napari_wheresee.plugin.widgets.layouts import column, scrolled
from napari_wheresee.plugin.widgets.text import Text
from napari_wheresee.review.counted_cells import has_cells
from napari_wheresee.scoring.results.wording import explanation, score_range

_NO_CELLS = "Score a tile or the slide to see its cells here, and to correct them."
_NOT_STORED = "This result was stored without its cells. Score it again to see and correct them."


class CellsPage(Page):
    title = "Cells"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.advice, self.reason, self.count = Text(), Text(), CountPanel()
        self.deciding, self.tumour = DecidingPanel(state), TumourPanel(state)
        self.cut_offs, self._pointing = CutOffPanel(state), Pointing(state)
        self._parts, below = QWidget(), scrolled(column(self.tumour, self.cut_offs, None))
        self._parts.setLayout(column(self.reason, self.count, self.deciding, (below, 1)))
        layout = column(self.advice, (self._parts, 1000), None)
        self.setLayout(layout)
        self.count.shares.picked.connect(state.show_only)

    def keys(self) -> keys.Actions:
        actions: keys.Actions = {
            keys.PREVIOUS_CELL: partial(self.deciding.step, -1),
            keys.NEXT_CELL: partial(self.deciding.step, 1),
            keys.BRUSH_TUMOUR: partial(self.tumour.take_brush, True),
            keys.BRUSH_OTHER: partial(self.tumour.take_brush, False),
            keys.LEARN: self.tumour.learn_from_strokes,
        }
        return {key: partial(self._here, action) for key, action in actions.items()}

    def refresh(self) -> None:
        session = self.state.session
        is_ready = bool(session and has_cells(session.findings))
        was_counted = session and session.findings.brief.cells
        self.advice.say(None if is_ready else _NOT_STORED if was_counted else _NO_CELLS)
        self._parts.setVisible(is_ready)
        if session and is_ready:
            findings = session.preview or session.findings
            result, assay = findings.reviewed, findings.assay
            if core := session.core:
                result = findings.result_of(core)
            name = score_range(result, assay) or "No score"
            whose, name = f"{core.name}: " if core else "", name[0].upper() + name[1:]
            why = explanation(result) or result.reason or ""
            self.reason.say(f"{'Preview: ' * bool(session.preview)}{whose}{name}. {why}")
            self.count.show_result(result, assay, session.cells.only)
            self.tumour.refresh()
            self.cut_offs.refresh()

    def _here(self, action: Action) -> None:
        self.come_forward()
        action()
