"""Keeps a view of another section on the place, turn and zoom of napari's canvas."""

from contextlib import suppress

import numpy as np

from napari_wheresee.alignment.alignment import Alignment
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import rectangle
from napari_wheresee.plugin.beside.section_view import Pointer, SectionView, Vector
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.napari_private import canvas_widget
from napari_wheresee.plugin.state import DockState


class LinkedView(SectionView):
    """A section that follows the canvas, or moves by itself if it has no alignment."""

    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self.pointer_on_canvas = state, Pointer(canvas_widget(state.viewer))
        self.alignment: Alignment | None = None
        # One move of the camera sends several events.
        self._later = one_shot(self.follow)
        self.dragged.connect(lambda step: self._move(-step, 1))
        self.zoomed.connect(lambda factor, at: self._move(at * (1 - 1 / factor), factor))
        self.pointed.connect(self._point_on_canvas)
        state.mouse.moved.connect(self._point_here)
        state.place_shown.connect(self._mark)
        state.viewer.scene.camera.events.connect(self._schedule_follow)
        state.closing.connect(self._detach)

    def _detach(self) -> None:
        self._state.viewer.scene.camera.events.disconnect(self._schedule_follow)
        self._later.stop()
        # The canvas may have taken it along already.
        with suppress(RuntimeError):
            self.pointer_on_canvas.deleteLater()

    def link(self, alignment: Alignment | None) -> None:
        self.alignment, self.is_dimmed = alignment, False
        self.pointer.put(None)
        self.pointer_on_canvas.put(None)
        self.follow()

    def follow(self) -> None:
        session, alignment = self._state.session, self.alignment
        if session and alignment and session.view.is_drawable:
            centre = session.view.centre
            self.is_dimmed = not alignment.is_matched(centre) and self._is_close_up(alignment)
            turn = alignment.turn_at(centre) @ session.view.from_screen()
            self.look(alignment.to_second(centre), turn)
        self.update()

    def _is_close_up(self, alignment: Alignment) -> bool:
        assert self._state.session is not None
        seen = rectangle(self._state.session.view.visible(0.5))
        return not alignment.first.matched.intersects(seen)

    def _schedule_follow(self, _event: object) -> None:
        if self.alignment and not self._later.isActive():
            self._later.start(0)

    def _move(self, step: Vector, factor: float) -> None:
        if self.alignment and (session := self._state.session):
            view = session.view
            centre = view.centre + view.from_screen() @ step
            self._state.camera.jump(*view.centring(centre, view.screen_pixel / factor))
        else:
            self.look(self.centre + self.turn @ step, self.turn / factor)

    def _point_here(self, point: tuple[float, float]) -> None:
        if alignment := self.alignment:
            is_known = alignment.is_matched(point)
            self.pointer.put(self.offset_of(alignment.to_second(point)) if is_known else None)

    def _point_on_canvas(self, point: Vector | None) -> None:
        alignment, session, offset = self.alignment, self._state.session, None
        if alignment and session and point is not None:
            own = alignment.to_first(point)
            if alignment.is_matched(own) and alignment.covers_second(point):
                offset = np.linalg.solve(session.view.from_screen(), own - session.view.centre)
        self.pointer.put(None)
        self.pointer_on_canvas.put(offset)

    def _mark(self, box: Box) -> None:
        """Outline a glimpse or a focus where it lies on this section."""
        self.place = None
        if (alignment := self.alignment) and alignment.is_matched(box.centre):
            corners = np.subtract(box.corners, box.centre) @ alignment.turn_at(box.centre).T
            self.place = alignment.to_second(box.centre) + corners
        self.update()
