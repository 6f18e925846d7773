"""Running a user's own caption model on the current tile or on a region."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from napari.layers import Shapes
from numpy.typing import NDArray

from napari_wheresee.captions.bags.captioned import Captioned
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.layers.coordinates import outline_of
from napari_wheresee.plugin.mouse import Point, Tool
from napari_wheresee.plugin.pages.tile.own_panel import OwnPanel
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState

if TYPE_CHECKING:
    from napari_wheresee.captions.bags.model import BagModel


_TOOL = "Caption region"


class OwnCaptions:
    def __init__(self, state: DockState, panel: OwnPanel) -> None:
        self._state, self._panel = state, panel
        self._loading, self._job = state.job("load the caption model"), state.job("write a caption")
        self._model: BagModel | None = None
        self._session: SlideSession | None = None
        self._is_working = False
        self.shown: Captioned | None = None
        panel.tile_button.clicked.connect(self._caption_tile)
        panel.region_button.clicked.connect(self._caption_region)
        panel.stop_button.clicked.connect(self._stop)
        panel.caption.pointed.connect(self._point)
        panel.caption.edited.connect(self._edit)
        state.caption_model_chosen.connect(self._choose)
        state.slide_changed.connect(self._use_slide)
        state.tile_shown.connect(self._hide)
        state.leaving.connect(panel.caption.finish_editing)

    @property
    def is_in_use(self) -> bool:
        return self._is_working or self.shown is not None

    def _choose(self, folder: Path) -> None:
        self._start("Loading the caption model…")
        self._panel.show()
        self._loading.start(partial(_load, folder), self._take_model, self._show_load_failure)

    def _use_slide(self) -> None:
        if not self._loading.busy:
            self._stop()
        self._hide()
        self._session = self._state.session

    def _stop(self) -> None:
        self._loading.cancel()
        self._job.cancel()
        self._is_working = False
        if self._state.mouse.tool == _TOOL:
            self._state.mouse.take(None)
        self._panel.show_work(None)

    def _hide(self) -> None:
        self._show(None)

    def _show(self, region: Captioned | None) -> None:
        self._panel.caption.finish_editing()
        if self.shown and self._session and not region:
            self._session.evidence.show_attention(None)
        self.shown = region
        if region:
            self._state.show(None)
        self._panel.show_region(region)

    def show_at(self, x: float, y: float) -> None:
        for region in reversed(self._session.captioned if self._session else []):
            if region.holds(x, y):
                self._show(region)
                return

    def _make_room(self) -> None:
        self._hide()
        self._state.show(None)

    def _start(self, status: str) -> None:
        self._stop()
        self._is_working = True
        self._state.show_problem(None)
        self._panel.show_work(status)

    def _take_model(self, model: "BagModel") -> None:
        self._model = model
        self._stop()
        self._hide()
        self._panel.about.display(model.config.description)

    def _show_load_failure(self, problem: str) -> None:
        self._stop()
        self._panel.setVisible(self._model is not None)
        self._state.show_problem(problem)

    def _caption_tile(self) -> None:
        if tile := self._state.current_tile():
            self._caption(np.array(tile.corners, float))

    def _caption_region(self) -> None:
        if self._state.current_tile() and (session := self._state.session):
            viewer, mouse = self._state.viewer, self._state.mouse
            active = viewer.layers.selection.active
            if isinstance(active, Shapes) and active.ndim == 2 and len(active.selected_data) == 1:
                self._caption(outline_of(active, min(active.selected_data), viewer, session.view))
                return
            self._start("Drag a rectangle on the slide.")
            self._make_room()
            mouse.take(
                Tool(_TOOL, self._caption_rectangle, self._sketch_rectangle, is_used_once=True)
            )

    def _sketch_rectangle(self, path: list[Point]) -> None:
        if self._session:
            corners = _corners(path)
            self._session.sketch([*corners, corners[0]])

    def _caption_rectangle(self, path: list[Point]) -> None:
        if self._session:
            self._session.sketch([])
        self._caption(_corners(path))

    def _caption(self, outline: NDArray) -> None:
        if not (self._session and self._model):
            self._stop()
            return
        self._start("Finding tissue…")
        self._make_room()
        work = partial(self._model.caption_outline, self._session.slide, outline)
        self._job.start(
            work, partial(self._take_answer, self._session), self._show_failure, self._advance
        )

    def _advance(self, _stage: str, done: int, total: int, _figures: object = None) -> None:
        self._panel.show_work(f"Reading patch {done} of {total}…")

    def _show_failure(self, problem: str) -> None:
        self._stop()
        self._state.show_problem(problem)

    def _take_answer(self, session: SlideSession, answer: Captioned) -> None:
        self._stop()
        self._state.slides.catch_up()
        if session is self._state.session:
            self._show(session.keep_captioned(answer))

    def _point(self, phrase: Phrase | None) -> None:
        if self._session and self.shown:
            self._session.evidence.show_attention(self.shown, phrase)

    def _edit(self, text: str | None) -> None:
        if self._session and self.shown:
            self._session.edit_captioned(self.shown, text)


def _corners(path: list[Point]) -> NDArray:
    ends = np.array([path[0], path[-1]])
    return np.array(Box.around(*ends.mean(axis=0), *np.ptp(ends, axis=0).clip(2)).corners, float)


def _load(folder: Path, _progress: Progress) -> "BagModel":
    from napari_wheresee.captions.bags.model import load_bag_model  # torch and timm are slow

    return load_bag_model(folder)
