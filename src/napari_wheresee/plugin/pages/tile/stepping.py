"""Going through a tile's glimpses one by one, and guiding the agent to others."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QTimer

from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.mouse import Tool
from napari_wheresee.plugin.pages.tile.strip import GlimpseStrip
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.outdated import why_tile_is_outdated
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.tile.guided import Guide

_PLAY_MILLISECONDS = 1200
# While stepping, the view shows this much of the tile: enough to see the mask grow.
_STEP_VIEW = 0.6
_GLIMPSE_MARGIN = 1.5


class Stepping:
    def __init__(self, state: DockState, strip: GlimpseStrip) -> None:
        self._state = state
        # The glimpse that has been clicked.
        self._close_up: int | None = None
        self.player = QTimer()
        self.player.timeout.connect(partial(self._advance, 1))
        # A tile, and its maps of where to look next once they have come.
        self._maps: tuple[TileResult | None, NDArray[np.float32] | None] = (None, None)
        self._mapping = state.job("map where to look next", on_tile_thread=True)
        self._guiding = state.job("guide the agent", on_tile_thread=True)
        state.slide_changed.connect(self._guiding.cancel)
        state.closing.connect(self._leave)
        state.changed.connect(self._show_map)
        state.leaving.connect(self._leave)
        strip.chosen.connect(self._fly_to_glimpse)
        strip.struck.connect(self.strike_out)

    def step(self, by: int) -> None:
        self.player.stop()
        self._advance(by)

    def play(self) -> None:
        if self.player.isActive():
            self.player.stop()
        elif (entry := self._state.entry) and entry.shown.glimpses:
            self.player.start(_PLAY_MILLISECONDS)
            self._advance(1)

    def look_at(self, point: tuple[float, float]) -> None:
        self._guide(lambda guide: guide.look_at(*point))

    def await_place(self) -> None:
        self._state.mouse.take(Tool("Look here", lambda p: self.look_at(p[0]), is_used_once=True))
        self._state.show_news("Click where the agent is to look.")

    def look_at_pointer(self) -> None:
        if session := self._state.session:
            self.look_at(session.view.point_at(self._state.viewer.cursor.position))

    def strike_out(self, index: int | None = None) -> None:
        """Strike out the glimpse at `index`, or else the one that has been stepped to."""
        session = self._state.session
        if index is None and not (session and session.step):
            self._state.show_problem("Step to a glimpse first, or click the × in its corner.")
        elif session:
            chosen = (session.step or 0) - 1 if index is None else index
            self._guide(lambda guide: guide.strike_out(chosen))

    def _leave(self) -> None:
        self.player.stop()
        self._close_up = None

    def _advance(self, by: int) -> None:
        session, entry = self._state.session, self._state.entry
        if not (session and entry and (glimpses := entry.shown.glimpses)):
            self.player.stop()
            return
        # Both ends lead back to the whole tile.
        order = [*range(len(glimpses) + 1), None]
        place = order.index(session.step if session.step in order else None)
        step = order[(place + by) % len(order)]
        if step is None:
            self._show_whole_tile()
            return
        session.step, view, self._close_up = step, entry.box, None
        session.overlays.lift_mask(False)
        if step:
            x, y = glimpses[step - 1].boxes[0].centre
            view = Box.around(x, y, _STEP_VIEW * view.width, _STEP_VIEW * view.height)
        self._state.refresh()
        self._state.fly_to(view)
        if step:
            self._state.place_shown.emit(glimpses[step - 1].boxes[-1])

    def _show_whole_tile(self) -> None:
        if session := self._state.session:
            entry = session.entry
            unkept = entry if entry and not entry.number else None
            self._state.show(session.shown, fly=True, unkept=unkept)

    def _fly_to_glimpse(self, index: int) -> None:
        """Go to the glimpse, or back to the whole tile if the view is on that glimpse already."""
        if index == self._close_up:
            self._show_whole_tile()
        elif (session := self._state.session) and (entry := self._state.entry):
            self.player.stop()
            self._close_up = index
            session.overlays.lift_mask(True)
            if session.step is not None:
                session.step = None
                self._state.refresh()
            self._state.fly_to(entry.shown.glimpses[index].boxes[-1], _GLIMPSE_MARGIN)

    def _show_map(self) -> None:
        session, entry = self._state.session, self._state.entry
        if session is None:
            return
        stepping = (
            session.step is not None
            and entry
            and not why_tile_is_outdated(entry, session.findings, self._state.basis)
        )
        if entry and stepping and self._maps[0] is not entry.shown:
            self._maps = entry.shown, None
            arrived = partial(self._take_maps, entry.shown)
            self._mapping.start(self._work(session, entry, lambda guide: guide.maps()), arrived)
        if entry and stepping and (maps := self._maps[1]) is not None:
            session.evidence.show_next_look(entry.box, maps[session.step])
        else:
            session.evidence.clear_next_look()

    def _take_maps(self, tile: TileResult, maps: NDArray[np.float32]) -> None:
        if self._maps[0] is tile:
            self._maps = tile, maps
            self._show_map()

    def _guide(self, action: "Callable[[Guide], MeasuredTile]") -> None:
        session, entry = self._state.session, self._state.entry
        if self._guiding.busy or not (session and entry and entry.shown.glimpses):
            return
        problem = session.editor.obstacle or why_tile_is_outdated(
            entry, session.findings, self._state.basis
        )
        self._state.show_problem(problem)
        if not problem:
            work, keep = self._work(session, entry, action), partial(self._keep, session, entry)
            self._guiding.start(work, keep, self._state.show_problem)

    def unguide(self) -> None:
        if (session := self._state.session) and (entry := self._state.entry):
            self._keep(session, entry, None)

    def _keep(self, session: SlideSession, entry: Entry, result: TileResult | None) -> None:
        self._state.leaving.emit()
        with self._state.acting():
            session.editor.guide(entry, result)
            session.step = None

    def _work(
        self, session: SlideSession, entry: Entry, action: "Callable[[Guide], Any]"
    ) -> Callable[[Progress], Any]:
        part, model = session.findings.tiles.part_of(entry), self._state.model

        def work(_progress: Progress) -> Any:
            return action(Guide(session.slide, entry.shown, part, model.loaded))

        return work
