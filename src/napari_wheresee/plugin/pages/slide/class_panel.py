"""What each class of an imported region file was taken for, which the user can change."""

from functools import partial

from qtpy.QtWidgets import QGridLayout, QWidget

from napari_wheresee.exchange.region_classes import Use
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text

_WORDS = {Use.INCLUDE: "Score", Use.EXCLUDE: "Exclude", Use.IGNORE: "Do not use"}
_MOST_LISTED = 20


class ClassPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._grid = state, QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self._grid.setColumnStretch(0, 1)
        self.choices: dict[str, Choices] = {}

    def refresh(self) -> None:
        session = self._state.session
        last = session and session.last_import
        every = [*last.imported.uses.items()] if last else []
        unanswered = [(label, use) for label, use in every if use is None]
        uses = dict(every[:_MOST_LISTED] + unanswered[:_MOST_LISTED])
        if [*uses] != [*self.choices]:
            self._list([*uses])
        for label, use in uses.items():
            self.choices[label].setCurrentIndex([*_WORDS].index(use) if use else -1)
        self.setVisible(bool(uses))

    def _list(self, labels: list[str]) -> None:
        while item := self._grid.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.choices = {label: Choices() for label in labels}
        for line, (label, choices) in enumerate(self.choices.items()):
            choices.setPlaceholderText("Choose a use")
            choices.addItems([*_WORDS.values()])
            choices.setFixedWidth(125)
            choices.activated.connect(partial(self._chosen, label))
            self._grid.addWidget(Text(f"Imported: {label}", SMALL_STYLE), line, 0)
            self._grid.addWidget(choices, line, 1)

    def _chosen(self, label: str, index: int) -> None:
        self._state.class_chosen.emit(label, [*_WORDS][index])
