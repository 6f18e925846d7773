"""The state of a slide's controls."""

from qtpy.QtCore import Signal

from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.review.record import Controls

_CONTROLS = list(Controls)


class ControlsChoice(Choices):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.addItems([f"Controls {each}" for each in _CONTROLS])
        self.activated.connect(lambda index: self.chosen.emit(_CONTROLS[index]))

    def show_state(self, controls: Controls) -> None:
        self.setCurrentIndex(_CONTROLS.index(controls))
