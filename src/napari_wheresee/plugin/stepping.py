"""Going through a tile's glimpses one by one, and guiding the agent to others."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QTimer

from napari_wheresee.geometry import Box
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.tile_review import outdated
from napari_wheresee.plugin.widgets.layouts import on_click
from napari_wheresee.plugin.widgets.result_panel import ResultPanel
from napari_wheresee.review.findings import Entry
from napari_wheresee.scoring.results import TileResult

if TYPE_CHECKING:
    from napari_wheresee.scoring.guided import Guide

_PLAY_MILLISECONDS = 1200
# While stepping, the view shows this much of the tile: enough to see the mask grow.
_STEP_VIEW = 0.6
_GLIMPSE_MARGIN = 1.5


class Stepping:
    def __init__(self, desk: Desk, panel: ResultPanel) -> None:
        self._desk, self._panel = desk, panel
        self._player = QTimer()
        self._player.timeout.connect(partial(self._advance, 1))
        # A tile, and its maps of where to look next once they have come.
        self._maps: tuple[TileResult | None, NDArray[np.float32] | None] = (None, None)
        self.busy = False
        desk.on_change.append(self._show_map)
        desk.on_leaving.append(self._leave)
        panel.strip.chosen.connect(self._fly_to_glimpse)
        panel.strip.struck.connect(self.strike_out)
        on_click(panel.back, partial(self.step, -1))
        on_click(panel.forward, partial(self.step, 1))
        on_click(panel.play, self.play)
        on_click(panel.whole_tile, self._show_whole_tile)
        on_click(panel.unguide, self._unguide)

    def detach(self) -> None:
        self._player.stop()

    def step(self, by: int) -> None:
        self._pause()
        self._advance(by)

    def play(self) -> None:
        if self._player.isActive():
            self._pause()
        elif (entry := self._desk.entry) and entry.shown.glimpses:
            self._player.start(_PLAY_MILLISECONDS)
            self._panel.play.setText("Pause")
            self._advance(1)

    def look_at(self, point: tuple[float, float]) -> None:
        self._panel.look.setChecked(False)
        self._guide(lambda guide: guide.look_at(*point))

    def strike_out(self, index: int | None = None) -> None:
        """Without `index`, the glimpse that has been stepped to."""
        session = self._desk.session
        if index is None and not (session and session.step):
            self._desk.say("Step to a glimpse first, or click the × in its corner.")
        elif session:
            chosen = (session.step or 0) - 1 if index is None else index
            self._guide(lambda guide: guide.strike_out(chosen))

    def _leave(self) -> None:
        self._pause()
        self._panel.look.setChecked(False)

    def _pause(self) -> None:
        self._player.stop()
        self._panel.play.setText("Play")

    def _advance(self, by: int) -> None:
        session, entry = self._desk.session, self._desk.entry
        if not (session and entry and (glimpses := entry.shown.glimpses)):
            self._pause()
            return
        # Both ends lead back to the whole tile.
        order = [*range(len(glimpses) + 1), None]
        step = order[
            (order.index(session.step if session.step in order else None) + by) % len(order)
        ]
        if step is None:
            self._show_whole_tile()
            return
        session.step, view = step, entry.box
        session.overlays.lift_mask(False)
        if step:
            x, y = glimpses[step - 1].boxes[0].centre
            view = Box.around(x, y, _STEP_VIEW * view.width, _STEP_VIEW * view.height)
        self._desk.changed()
        self._desk.fly_to(view)

    def _show_whole_tile(self) -> None:
        if session := self._desk.session:
            self._desk.show(session.shown, fly=True)

    def _fly_to_glimpse(self, index: int) -> None:
        if (session := self._desk.session) and (entry := self._desk.entry):
            self._pause()
            session.overlays.lift_mask(True)
            if session.step is not None:
                session.step = None
                self._desk.changed()
            self._desk.fly_to(entry.shown.glimpses[index].boxes[-1], _GLIMPSE_MARGIN)

    def _show_map(self) -> None:
        session, entry = self._desk.session, self._desk.entry
        if session is None:
            return
        stepping = entry and session.step is not None and not outdated(self._desk, entry)
        if entry and stepping and self._maps[0] is not entry.shown:
            self._maps = entry.shown, None
            arrived = partial(self._maps_arrived, entry.shown)
            self._in_background(session, entry, lambda guide: guide.maps(), arrived)
        if entry and stepping and (maps := self._maps[1]) is not None:
            session.evidence.show_next_look(entry.box, maps[session.step])
        else:
            session.evidence.clear_next_look()

    def _maps_arrived(self, tile: TileResult, maps: NDArray[np.float32] | str) -> None:
        if self._maps[0] is tile and not isinstance(maps, str):
            self._maps = tile, maps
            self._show_map()

    def _guide(self, action: "Callable[[Guide], TileResult]") -> None:
        session, entry = self._desk.session, self._desk.entry
        if self.busy or not (session and entry and entry.shown.glimpses):
            return
        problem = session.editor.barred or outdated(self._desk, entry)
        self._desk.say(problem)
        if not problem:
            self.busy = True
            self._in_background(session, entry, action, partial(self._guided, session, entry))

    def _guided(self, session: SlideSession, entry: Entry, answer: TileResult | str) -> None:
        self.busy = False
        if isinstance(answer, str):
            self._desk.say(answer)
        elif session is self._desk.session:
            self._keep(session, entry, answer)

    def _unguide(self) -> None:
        if (session := self._desk.session) and (entry := self._desk.entry):
            self._keep(session, entry, None)

    def _keep(self, session: SlideSession, entry: Entry, result: TileResult | None) -> None:
        self._desk.leave()
        with self._desk.acting():
            session.editor.guide(entry, result)
            session.step = None

    def _in_background(
        self,
        session: SlideSession,
        entry: Entry,
        action: "Callable[[Guide], Any]",
        answered: Callable[[Any], object],
    ) -> None:
        part, model = session.findings.part_of(entry), self._desk.model

        def job() -> Any:
            from napari_wheresee.scoring.guided import Guide  # brings torch

            return action(Guide(session.slide, entry.shown, part, model.loaded))

        self._desk.background.run(job, answered, answered)
