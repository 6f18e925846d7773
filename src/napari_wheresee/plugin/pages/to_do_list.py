"""A short list of things to do, each a click that goes to its place."""

from collections.abc import Sequence
from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QMouseEvent
from qtpy.QtWidgets import QWidget

from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import column
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text, as_tooltip
from napari_wheresee.review.to_do import Step, ToDo

_MOST_ROWS = 3


class ToDoRow(Text):
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(style=WARNING_STYLE + SMALL_STYLE)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.clicked.emit()


class ToDoList(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._layout = state, column()
        self._layout.setSpacing(2)
        self.setLayout(self._layout)
        self.items: list[ToDo] = []
        self.rows: list[ToDoRow] = []
        self._shown = 0

    def show_items(self, items: Sequence[ToDo], at_least: int = 0) -> None:
        """Show the first few items, or `at_least` if that is more. A last row reveals the rest."""
        session = self._state.session
        sizes = session.slide.size_warnings if session and not session.editor.review.signed else ()
        listed = [*items, *(ToDo(each, Step.CHECK_DETAILS) for each in sizes)]
        is_open = listed == self.items and self._shown == len(listed)
        is_short = is_open or len(listed) <= max(_MOST_ROWS, at_least)
        self.items, self._shown = listed, len(listed) if is_short else max(_MOST_ROWS - 1, at_least)
        self._draw()

    def _draw(self) -> None:
        shown, more = self.items[: self._shown], len(self.items) - self._shown
        shown += [ToDo(f"{more} more to do…")] * bool(more)
        while len(self.rows) < len(shown):
            self.rows.append(row := ToDoRow())
            row.clicked.connect(partial(self._do, len(self.rows) - 1))
            self._layout.addWidget(row)
        for place, row in enumerate(self.rows):
            row.display(f"▸ {shown[place].text}" if shown[place:] else None)
            row.setToolTip(as_tooltip(shown[place].fact) if shown[place:] else None)

    def _do(self, place: int) -> None:
        if place == self._shown:
            self._shown = len(self.items)
            self._draw()
            return
        state, item = self._state, self.items[place]
        if isinstance(item.place, TileId):
            state.show(item.place, fly=True)
        elif isinstance(item.place, Box):
            state.glide_to(item.place)
        elif item.step is Step.LOOK and state.session:
            shown = state.session.shown
            state.glide_to(shown.box if shown else state.session.slide.bounds, 1.15)
        state.step_wanted.emit(item.step)
