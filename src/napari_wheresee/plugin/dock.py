"""The dock's widgets. What they do is in `controller` and its helpers."""

from contextlib import suppress
from functools import partial

import napari
from magicgui.widgets import CheckBox, ComboBox, LineEdit
from qtpy.QtCore import QEvent, Qt
from qtpy.QtGui import QCloseEvent, QHideEvent, QKeyEvent
from qtpy.QtWidgets import QLabel, QSizePolicy, QTabWidget, QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.adapt_panel import AdaptPanel
from napari_wheresee.plugin.assay_choice import AssayChoice
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.controller import Controller
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.review_state import ReviewState
from napari_wheresee.plugin.sign_off import SignOffPanel
from napari_wheresee.plugin.tray import Tray
from napari_wheresee.plugin.widgets.layouts import button, column, row, scrolled
from napari_wheresee.plugin.widgets.own_panel import OwnPanel
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.plugin.widgets.result_panel import ResultPanel
from napari_wheresee.plugin.widgets.summary_panel import SummaryPanel
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.plugin.widgets.tile_table import TileTable

_WIDTH = 350
_STYLE = """
QTabWidget::pane { border: none; padding: 3px 0 0 0; margin: 0; }
QTabBar::tab { min-width: 56px; padding: 2px 8px; }
QPushButton { padding: 3px; min-height: 16px; min-width: 18px; }
QHeaderView::section { padding: 1px 3px; border: none; }
"""


class Dock(QWidget):
    def __init__(self, napari_viewer: "napari.viewer.Viewer") -> None:
        super().__init__()
        # Layers keep their identity only outside the proxy that napari wraps the viewer in.
        viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.problem = Text(style=WARNING_STYLE + SMALL_STYLE)
        desk = Desk(viewer, ChosenModel(), self.problem.say)
        self._make_controls(desk)
        self._make_pages(desk)
        self.review_state, self.progress = ReviewState(desk), ProgressRow()
        layout = column(
            Text("Research use only. Not for diagnosis.", "font-weight: bold;"),
            row(self.open_button, self.folder_button, self.model_button, self.export_button),
            self.slide_choice.native,
            self.settings,
            self.profile.native,
            row(self.score_button, self.region_button, self.slide_button),
            self.progress,
            self.review_state,
            self.problem,
            (self.tabs, 1),
        )
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        self.setStyleSheet(_STYLE)
        self.setMinimumWidth(_WIDTH)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.controller = Controller(desk, self)
        # Closing the window deletes the dock without any event.
        self.destroyed.connect(partial(_detach_at_the_end, self.controller))

    def _make_controls(self, desk: Desk) -> None:
        self.open_button = button("Slide…", "Open a slide.")
        self.folder_button = button("Folder…", "Open a folder of slides as a tray.")
        self.model_button = button("Model…", "Another scoring model, or a caption model of yours.")
        self.export_button = button("Export…", "A report, annotations, tables or layers.")
        self.slide_choice = ComboBox(visible=False)
        self.slide_choice.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.mpp = LineEdit(tooltip="Micrometres per pixel. Type a size and press Enter.")
        self.mpp.native.setPlaceholderText("unknown")
        self.mpp.native.setFixedWidth(62)
        self.assay, self.settings = AssayChoice(desk), QWidget()
        self.settings.setLayout(row(self.assay, None, self.mpp.native, QLabel("µm/px")))
        self.profile = CheckBox(text="Apply the slide's colour profile")
        self.score_button = button("Score tile", f"Key: {keys.SCORE_TILE}")
        self.region_button = button("Score region", f"The drawn regions. Key: {keys.SCORE_REGION}")
        self.slide_button = button(
            "Score slide", f"All that is not excluded. Key: {keys.SCORE_SLIDE}"
        )
        for each in (self.score_button, self.region_button, self.slide_button):
            each.setStyleSheet("font-weight: bold; padding: 5px;")

    def _make_pages(self, desk: Desk) -> None:
        self.follow = CheckBox(
            value=True, text="Tile follows the view", tooltip="Click the slide to place the tile."
        )
        self.advice, self.about_model = Text(), Text(desk.model.description, SMALL_STYLE)
        self.own, self.result = OwnPanel(), ResultPanel()
        self.summary, self.sign_off = SummaryPanel(), SignOffPanel(desk)
        self.tile_table, self.tray = TileTable(), Tray(desk)
        self.adapt = AdaptPanel(
            desk, lambda: self.tray.worklist, lambda model: self.controller.use_model(model)
        )
        about_tile = (self.own, self.advice, self.result, None, self.follow.native)
        self.tile_page = scrolled(column(*about_tile, self.about_model))
        self.slide_page, self.tray_page = QWidget(), QWidget()
        self.slide_page.setLayout(column((scrolled(column(self.summary, None)), 1), self.sign_off))
        self.tray_page.setLayout(column((self.tray, 1), self.adapt))
        self.tabs = QTabWidget()
        pages = (self.tile_page, self.slide_page, self.tile_table, self.tray_page)
        for page, name in zip(pages, ("Tile", "Slide", "Table", "Tray"), strict=True):
            self.tabs.addTab(page, name)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if not (event and self.controller.keys.handle(event)):
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.controller.detach()
        super().closeEvent(event)

    def hideEvent(self, event: QHideEvent | None) -> None:
        # The last moment, when the window closes, at which typing can still be read.
        # When Python exits with the window open, Qt has deleted the timers already.
        with suppress(RuntimeError):
            self.controller.desk.leave()
        super().hideEvent(event)

    def changeEvent(self, event: QEvent | None) -> None:
        # napari removes a dock by orphaning its widget, without closing it.
        if event and event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.controller.detach()
        super().changeEvent(event)


def _detach_at_the_end(controller: Controller, _dock: object = None) -> None:
    # When Python itself is exiting, Qt has deleted the timers already.
    with suppress(RuntimeError):
        controller.detach()
