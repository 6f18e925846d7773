"""Undo and Redo, which say what they would take back and what they did."""

from functools import partial

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, on_click, row


class UndoButtons(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.undo, self.redo = button("Undo"), button("Redo")
        self.setLayout(row(self.undo, self.redo))
        for each, action in zip((self.undo, self.redo), self.keys().values(), strict=True):
            on_click(each, action)
        state.changed.connect(self._refresh)

    def keys(self) -> keys.Actions:
        return {keys.UNDO: partial(self._go, True), keys.REDO: partial(self._go, False)}

    def _refresh(self) -> None:
        history = self._state.session.editor.history if self._state.session else None
        commands = (history.to_undo, history.to_redo) if history else (None, None)
        for each, key, command in zip((self.undo, self.redo), self.keys(), commands, strict=True):
            each.setEnabled(command is not None)
            each.setToolTip(f"{each.text()}: {command.name}. Key: {key}" if command else "")

    def _go(self, back: bool) -> None:
        state = self._state
        if (session := state.session) is None:
            return
        state.leaving.emit()
        editor = session.editor
        with state.acting():
            coming = editor.history.to_undo if back else editor.history.to_redo
            if coming and coming.owns_map:
                state.scoring_must_stop.emit()
            command = editor.undo() if back else editor.redo()
            session.show(session.shown)
            if (tile := command.tile) and tile != session.shown and session.findings.entry_of(tile):
                state.show(tile, fly=True)
            state.tell(f"{'Undone' if back else 'Redone'}: {command.name}.")
