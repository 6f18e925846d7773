"""Painting on the slide with the mouse."""

from collections.abc import Iterator
from typing import Any

import shapely

from napari_wheresee.plugin.state import DockState
from napari_wheresee.scoring.decision.corrections import Stroke

# The radius in screen pixels, and the least in µm, which is about that of a cell.
_ON_SCREEN, _LEAST = 16, 6


class Brush:
    def __init__(self, state: DockState) -> None:
        self._state = state
        # What it marks, or None while it is put down.
        self.tumour: bool | None = None
        self._layer: Any = None
        state.viewer.mouse_drag_callbacks.append(self._pressed)
        state.closing.connect(self._detach)

    def take(self, tumour: bool | None) -> None:
        state = self._state
        if tumour is not None and state.session:
            state.session.editor.check_open()
            state.session.overlays.hide(False)
            state.session.region_layers.stop_drawing()
        if tumour != self.tumour:
            self.tumour, state.picker.ignores_clicks = tumour, tumour is not None
            if tumour is not None and state.session:
                self._layer = state.viewer.layers.selection.active = state.session.layer
            # napari copies it from the selected layer whenever a layer is added.
            self._layer.mouse_pan = tumour is None
            state.viewer.scene.camera.mouse_pan = tumour is None
            state.viewer.cursor.style = "standard" if tumour is None else "crosshair"

    def _detach(self) -> None:
        self._state.viewer.mouse_drag_callbacks.remove(self._pressed)
        self.take(None)

    def _pressed(self, _viewer: object, event: Any) -> Iterator[None]:
        session, tumour = self._state.session, self.tumour
        # napari gives the drag back to panning when another layer or tool is chosen.
        if self._state.viewer.scene.camera.mouse_pan:
            return
        if event.button != 1 or session is None or tumour is None or not session.slide.mpp:
            return
        pixel, points = session.view.screen_pixel, [session.view.point_at(event.position)]
        radius = round(max(_ON_SCREEN * pixel, _LEAST / session.slide.mpp), 1)
        made = session.editor.review.corrections.strokes
        yield
        while event.type == "mouse_move":
            points.append(session.view.point_at(event.position))
            session.strokes.show((*made, Stroke(tuple(points), radius, tumour)))
            yield
        path = shapely.LineString([points[0], *points]).simplify(pixel)
        stroke = Stroke(tuple((round(x, 1), round(y, 1)) for x, y in path.coords), radius, tumour)
        self._state.leaving.emit()
        self._state.edit(lambda editor: editor.brush(stroke))
