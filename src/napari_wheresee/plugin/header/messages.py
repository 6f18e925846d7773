"""What the dock has just done or refused, and whether the slide's review is safe."""

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.storage.saving import Access


class Messages(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.trouble, self.message = Text(style=WARNING_STYLE + SMALL_STYLE), Text()
        self.retry = button("Try again")
        self.afresh = button("Set it aside and start afresh", "The file is renamed, not deleted.")
        self.setLayout(column(self.trouble, row(self.retry, self.afresh), self.message))
        on_click(self.retry, self._retry)
        on_click(self.afresh, lambda: state.edit(Editor.start_afresh))
        state.changed.connect(self._refresh)
        state.message_shown.connect(self._display)

    def _display(self, text: str | None, is_problem: bool) -> None:
        if text:
            self.message.setStyleSheet(WARNING_STYLE * is_problem + SMALL_STYLE)
        self.message.display(text)

    def _refresh(self) -> None:
        saving = self._state.session.editor.saving if self._state.session else None
        self.trouble.display(saving.problem or saving.warning if saving else None)
        self.retry.setVisible(
            bool(saving and (saving.access is not Access.OPEN or saving.is_behind))
        )
        self.afresh.setVisible(bool(saving and saving.access is Access.UNUSABLE))

    def _retry(self) -> None:
        session = self._state.session
        if session and session.editor.saving.access is Access.OPEN:
            self._state.edit(Editor.save)
        else:
            self._state.scoring_must_stop.emit()
            self._state.edit(Editor.reload)
