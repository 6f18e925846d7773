"""Which tile is current: the one in the middle of the view, or one placed with a click."""

from typing import Any

import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.outline import Outline
from napari_wheresee.plugin.mouse import Point
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.scoring.tile.field import tile_around

_REDRAW_MILLISECONDS = 30
# A tile within this share of its width from the one on show counts as that tile.
_SAME_TILE = 0.03


class TilePicker:
    def __init__(self, viewer: Any, config: AgentConfig) -> None:
        self._viewer, self.config = viewer, config
        self.outline = Outline(viewer)
        self._session: SlideSession | None = None
        self._placed: Point | None = None
        self._is_choosing = False
        # A drag moves the camera far more often than the outline needs drawing.
        self._redraw = one_shot(self._draw)
        viewer.scene.camera.events.connect(self._schedule_redraw)

    def detach(self) -> None:
        self._viewer.scene.camera.events.disconnect(self._schedule_redraw)
        self._redraw.stop()
        self.outline.remove()

    def use(self, session: SlideSession | None) -> None:
        self._redraw.stop()
        self._session = session
        self.outline.remove()
        self.place(None)

    def place(self, point: Point | None) -> None:
        """Put the current tile at `point`. With None it follows the view again."""
        self._placed = point
        self.outline.restore()
        self._draw()

    def show_outline(self, is_choosing: bool) -> None:
        """Show the outline while a tile is being chosen, but not over the tile on show."""
        self._is_choosing, session = is_choosing, self._session
        if is_choosing and session and session.shown and (box := self._box(session)):
            apart = np.abs(np.subtract(box.centre, session.shown.box.centre)).max()
            is_choosing = apart > _SAME_TILE * box.width
        self.outline.hide(not is_choosing)

    def current(self) -> Box | None:
        """Return the current tile, worked out afresh since the outline may lag the camera."""
        session = self._session
        if session is None or (box := self._box(session)) is None:
            return None
        # A tile left behind off the screen must not be the one that gets scored.
        if self._placed and not session.view.shows(box.corners):
            self.place(None)
            return self.current()
        return box

    def _box(self, session: SlideSession) -> Box | None:
        if session.slide.pixel_size is None:
            return None
        point = self._placed or session.view.centre
        x, y = np.clip(point, 0, (session.slide.width, session.slide.height)).tolist()
        return tile_around(x, y, session.slide.pixel_size, self.config)

    def _draw(self) -> None:
        if self._session and self._session.view.is_drawable and (box := self.current()):
            width = styles.edge_width(self._session.view.screen_pixel)
            self.outline.show(box, self._session.layer, width)
            self.show_outline(self._is_choosing)
            self._session.zoomed(box.width, width)

    def _schedule_redraw(self, _event: object) -> None:
        if not self._redraw.isActive():
            self._redraw.start(_REDRAW_MILLISECONDS)
