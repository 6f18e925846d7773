"""What a click or a drag on the slide does."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from psygnal import Signal

from napari_wheresee.plugin.session import SlideSession

Point = tuple[float, float]

_CLICK_SLACK_PIXELS = 4


class Tool(NamedTuple):
    name: str
    # Both are given the pointer's path. Without `dragged` it takes clicks, and a drag still pans.
    done: Callable[[list[Point]], object]
    dragged: Callable[[list[Point]], object] | None = None
    is_used_once: bool = False


class Mouse:
    # Sent only while no tool is in hand.
    clicked = Signal(tuple)
    moved = Signal(tuple)
    tool_changed = Signal()

    def __init__(self, viewer: Any) -> None:
        self._viewer = viewer
        self._session: SlideSession | None = None
        self._tool: Tool | None = None
        viewer.mouse_drag_callbacks.append(self._handle_press)
        viewer.mouse_move_callbacks.append(self._handle_move)

    def detach(self) -> None:
        self.tool_changed.disconnect()
        self.take(None)
        self._viewer.mouse_drag_callbacks.remove(self._handle_press)
        self._viewer.mouse_move_callbacks.remove(self._handle_move)

    def use(self, session: SlideSession | None) -> None:
        self.take(None)
        self._session = session

    @property
    def tool(self) -> str | None:
        return self._tool.name if self._tool else None

    def toggle(self, tool: Tool) -> None:
        self.take(None if tool.name == self.tool else tool)

    def take(self, tool: Tool | None) -> None:
        viewer, session = self._viewer, self._session
        if session is None or not (tool or self._tool):
            return
        if tool:
            session.overlays.hide(False)
            session.regions.stop_drawing()
            viewer.layers.selection.active = session.layer
        self._tool = tool
        # napari copies it from the selected layer whenever a layer is added.
        session.layer.mouse_pan = viewer.scene.camera.mouse_pan = not (tool and tool.dragged)
        viewer.cursor.style = "crosshair" if tool else "standard"
        self.tool_changed.emit()

    def _handle_move(self, _viewer: object, event: Any) -> None:
        if self._session and not event.is_dragging:
            self.moved.emit(self._session.view.point_at(event.position))

    def _handle_press(self, viewer: Any, event: Any) -> Iterator[None]:
        active, session, tool = viewer.layers.selection.active, self._session, self._tool
        is_drawing = active is not None and active.mode != "pan_zoom"
        if event.button != 1 or is_drawing or session is None or viewer.dims.ndisplay != 2:
            return
        # napari gives the drag back to panning when another layer is selected.
        dragged = tool.dragged if tool and not viewer.scene.camera.mouse_pan else None
        start, has_panned = np.array(event.pos), False
        path = [session.view.point_at(event.position)]
        yield
        while event.type == "mouse_move":
            has_panned |= not dragged and np.abs(event.pos - start).max() > _CLICK_SLACK_PIXELS
            if dragged:
                path.append(session.view.point_at(event.position))
                dragged(path)
            yield
        if has_panned or session is not self._session:
            return
        if tool is None:
            self.clicked.emit(path[0])
            return
        if tool.is_used_once:
            self.take(None)
        tool.done(path)
