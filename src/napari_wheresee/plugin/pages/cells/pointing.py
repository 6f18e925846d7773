"""Following the pointer from cell to cell."""

from typing import Any

from napari_wheresee.plugin.state import DockState


class Pointing:
    def __init__(self, state: DockState) -> None:
        self._state = state
        state.viewer.mouse_move_callbacks.append(self._moved)
        state.closing.connect(self._detach)

    def _detach(self) -> None:
        self._state.viewer.mouse_move_callbacks.remove(self._moved)

    def _moved(self, _viewer: object, event: Any) -> None:
        session = self._state.session
        if event.is_dragging or not (session and len(session.cells.cells)):
            return
        if session.cells.point_at(*session.view.point_at(event.position)):
            self._state.cell_pointed.emit()
