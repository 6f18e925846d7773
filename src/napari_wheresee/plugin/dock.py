"""The dock's widgets. What they do is in `controller`."""

from contextlib import suppress
from functools import partial

import napari
from magicgui.widgets import CheckBox, ComboBox, Container, LineEdit, PushButton
from qtpy.QtCore import QEvent, Qt
from qtpy.QtGui import QCloseEvent
from qtpy.QtWidgets import QFrame, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.controller import SCORE_KEY, Controller
from napari_wheresee.plugin.own_panel import OwnPanel
from napari_wheresee.plugin.result_panel import ResultPanel
from napari_wheresee.plugin.text import SMALL_STYLE, WARNING_STYLE, Text

_WIDTH = 330


class Dock(QWidget):
    def __init__(self, napari_viewer: "napari.viewer.Viewer") -> None:
        super().__init__()
        model = ChosenModel()
        self.slide_choice = ComboBox(label="Slide")
        self.slide_choice.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.mpp = LineEdit(label="µm per pixel", tooltip="Type a size and press Enter.")
        self.mpp.native.setPlaceholderText("unknown: type it here")
        self.follow = CheckBox(
            value=True, text="Tile follows the view", tooltip="Click the slide to place the tile."
        )
        self.profile = CheckBox(text="Apply the slide's colour profile")
        self.score_button = PushButton(text="Score tile", tooltip=f"Key: {SCORE_KEY}")
        self.score_button.native.setStyleSheet("font-weight: bold; padding: 7px;")
        self.open_button = PushButton(text="Open slide…")
        self.save_button = PushButton(text="Save overlays…")
        self.model_button = PushButton(
            text="Model…", tooltip="Choose another scoring model, or a caption model of your own."
        )
        self.advice = Text()
        self.problem = Text(style=WARNING_STYLE)
        self.own = OwnPanel()
        self.result = ResultPanel(model.config.classes)
        self.about_model = Text(model.description, SMALL_STYLE)

        buttons = [self.open_button, self.model_button, self.save_button]
        self._files = Container(widgets=buttons, layout="horizontal")
        self.settings = Container(widgets=[self.slide_choice, self.mpp])
        self._files.margins = self.settings.margins = (0, 0, 0, 0)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(6, 2, 6, 2)
        column.setSpacing(5)
        column.addWidget(Text("Research use only. Not for diagnosis.", "font-weight: bold;"))
        for control in (self._files, self.settings, self.profile, self.follow, self.score_button):
            column.addWidget(control.native)
        for part in (self.own, self.problem, self.advice, self.result):
            column.addWidget(part)
        column.addStretch(1)
        column.addWidget(self.about_model)

        scroll = QScrollArea()
        scroll.setWidget(page)
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addWidget(scroll, 1)
        self.setMinimumWidth(_WIDTH)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

        # Layers keep their identity only outside the proxy that napari wraps the viewer in.
        viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.controller = Controller(viewer, self, model)
        # Closing the window deletes the dock without any event.
        self.destroyed.connect(partial(_detach_at_the_end, self.controller))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.controller.detach()
        super().closeEvent(event)

    def changeEvent(self, event: QEvent | None) -> None:
        # napari removes a dock by orphaning its widget, without closing it.
        if event and event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.controller.detach()
        super().changeEvent(event)


def _detach_at_the_end(controller: Controller, _dock: object = None) -> None:
    # When Python itself is exiting, Qt has deleted the timers already.
    with suppress(RuntimeError):
        controller.detach()
