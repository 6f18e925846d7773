"""Which tile is current: the one in the middle of the view, or one placed with a click."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from psygnal import Signal

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.outline import Outline
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.scoring.tile.field import tile_around

Point = tuple[float, float]

_REDRAW_MILLISECONDS = 30
_CLICK_SLACK_PIXELS = 4


class TilePicker:
    clicked = Signal(tuple)
    following = Signal(bool)

    def __init__(self, viewer: Any, config: AgentConfig) -> None:
        self._viewer, self.config = viewer, config
        self.outline = Outline(viewer)
        self._session: SlideSession | None = None
        self._placed: Point | None = None
        # While the brush has the mouse.
        self.ignores_clicks = False
        # A drag moves the camera far more often than the outline needs drawing.
        self._redraw = one_shot(self._view_settled)
        viewer.scene.camera.events.connect(self._view_moved)
        viewer.mouse_drag_callbacks.append(self._pressed)

    def detach(self) -> None:
        self._viewer.scene.camera.events.disconnect(self._view_moved)
        self._viewer.mouse_drag_callbacks.remove(self._pressed)
        self._redraw.stop()
        self.outline.remove()

    def use(self, session: SlideSession | None) -> None:
        self._redraw.stop()
        self._session = session
        self.outline.remove()
        self.place(None)

    def place(self, point: Point | None) -> None:
        """None goes back to following the view."""
        self._placed = point
        self.following.emit(point is None)
        self.outline.restore()
        self._draw()

    def current(self) -> Box | None:
        """Worked out afresh, since the outline may lag the camera."""
        session = self._session
        if session is None or session.slide.pixel_size is None:
            return None
        box = self._tile(session, self._placed or session.view.centre)
        # A tile left behind off the screen must not be the one that gets scored.
        if self._placed and not session.view.shows(box.corners):
            self.place(None)
            return self.current()
        return box

    def _tile(self, session: SlideSession, point: Point) -> Box:
        x, y = np.clip(point, 0, (session.slide.width, session.slide.height)).tolist()
        return tile_around(x, y, session.slide.pixel_size, self.config)

    def _draw(self) -> None:
        if (box := self.current()) and self._session:
            width = styles.edge_width(self._session.view.screen_pixel)
            self.outline.show(box, self._session.layer, width)
            self._session.zoomed(box.width, width)

    def _view_moved(self, _event: object) -> None:
        if not self._redraw.isActive():
            self._redraw.start(_REDRAW_MILLISECONDS)

    def _view_settled(self) -> None:
        if self._session and self._session.layer in self._viewer.layers:
            self._draw()

    def _pressed(self, _viewer: object, event: Any) -> Iterator[None]:
        active = self._viewer.layers.selection.active
        drawing = active is not None and active.mode != "pan_zoom"
        if event.button != 1 or drawing or self.ignores_clicks:
            return
        start, dragged = np.array(event.pos), False
        yield
        while event.type == "mouse_move":
            dragged |= np.abs(event.pos - start).max() > _CLICK_SLACK_PIXELS
            yield
        if self._session and not dragged:
            point = self._session.view.point_at(event.position)
            self.place(point)
            self.clicked.emit(point)
