"""Running a user's own caption model on the current tile or on a region."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from superqt.utils import ensure_main_thread

from napari_wheresee.captions.bags.config import read_config
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.background import Background
from napari_wheresee.plugin.layers.evidence import Captioned
from napari_wheresee.plugin.region_picker import RegionPicker
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.widgets.own_panel import OwnPanel, description
from napari_wheresee.slides import Slide

if TYPE_CHECKING:
    from napari_wheresee.captions.bags.model import BagModel


class OwnCaptions:
    """`current` gives the slide and the tile once the dock has caught up; `taking_over` makes
    room for a caption; `say` shows a problem."""

    def __init__(
        self,
        viewer: Any,
        panel: OwnPanel,
        current: Callable[[], tuple[SlideSession, Box] | None],
        taking_over: Callable[[], object],
        say: Callable[[str | None], object],
    ) -> None:
        self._panel, self._current, self._taking_over, self._say = panel, current, taking_over, say
        # A thread of its own, so that a long region does not hold up Score tile.
        self._background = Background()
        self._picker = RegionPicker(viewer, self._caption)
        self._model: BagModel | None = None
        self._session: SlideSession | None = None
        self._request = 0
        self.busy = False
        self.shown: Captioned | None = None
        panel.tile_button.clicked.connect(self._caption_tile)
        panel.region_button.clicked.connect(self._caption_region)
        panel.stop_button.clicked.connect(self.stop)
        panel.caption.pointed.connect(self._point)
        panel.caption.edited.connect(self._edit)

    def choose(self, folder: Path) -> None:
        name = read_config(folder).name
        self._start(f"Loading {name}…")
        self._panel.show()
        self._background.run(partial(_load, folder), self._loaded, self._not_loaded)

    def use(self, session: SlideSession | None) -> None:
        if self._model:
            self.stop()
        self.show(None)
        self._session = session

    def stop(self) -> None:
        self._request += 1
        self.busy = False
        self._picker.stop()
        self._panel.show_work(None)

    def detach(self) -> None:
        """The widgets may be gone already."""
        self._request += 1
        self._background.stop()
        self._picker.stop()

    def show(self, region: Captioned | None) -> None:
        self._panel.caption.finish_editing()
        if self.shown and self._session and not region:
            self._session.evidence.show_attention(None)
        self.shown = region
        if region:
            self._taking_over()
        self._panel.show_region(region)

    def show_at(self, x: float, y: float) -> None:
        for region in reversed(self._session.captioned if self._session else []):
            if cv2.pointPolygonTest(region.outline.astype(np.float32), (x, y), False) >= 0:
                self.show(region)
                return

    def _make_room(self) -> None:
        self.show(None)
        self._taking_over()

    def _start(self, status: str) -> None:
        self.stop()
        self.busy = True
        self._say(None)
        self._panel.show_work(status)

    def _loaded(self, model: "BagModel") -> None:
        self._model = model
        self.stop()
        self.show(None)
        self._panel.about.say(description(model.config))

    def _not_loaded(self, problem: str) -> None:
        self.stop()
        self._panel.setVisible(self._model is not None)
        self._say(problem)

    def _caption_tile(self) -> None:
        if current := self._current():
            self._caption(np.array(current[1].corners, float))

    def _caption_region(self) -> None:
        if current := self._current():
            self._make_room()
            self._start("Drag a rectangle on the slide, or choose another of napari's shapes.")
            self._picker.pick(current[0])

    def _caption(self, outline: NDArray) -> None:
        if not (self._session and self._model):
            self.stop()
            return
        self._make_room()
        self._start("Finding tissue…")
        answered = partial(self._answered, self._request)
        job = partial(self._run, self._request, self._model, self._session.slide, outline)
        self._background.run(job, answered, answered)

    def _run(self, request: int, model: "BagModel", slide: Slide, outline: NDArray) -> Captioned:
        """Off the main thread."""

        @ensure_main_thread
        def show(status: str) -> None:
            if request == self._request:
                self._panel.show_work(status)

        def progress(_stage: str, done: int, total: int) -> None:
            if request != self._request:
                raise WhereSeeError("Stopped.")
            show(f"Reading patch {done} of {total}…")

        box = Box.around(*(outline.min(axis=0) + outline.max(axis=0)) / 2, *np.ptp(outline, axis=0))
        phrases, patches = model.caption_region(slide, box, outline, progress)
        return Captioned(outline, patches, phrases, model.config)

    def _answered(self, request: int, answer: Captioned | str) -> None:
        self._current()
        if request != self._request or self._session is None:
            return
        self.stop()
        if isinstance(answer, str):
            self._say(answer)
        else:
            self.show(self._session.keep_captioned(answer))

    def _point(self, phrase: Phrase | None) -> None:
        if self._session and self.shown:
            self._session.evidence.show_attention(self.shown, phrase)

    def _edit(self, text: str | None) -> None:
        if self._session and self.shown:
            self._session.edit_captioned(self.shown, text)


def _load(folder: Path) -> "BagModel":
    from napari_wheresee.captions.bags.model import load_bag_model  # torch and timm are slow

    return load_bag_model(folder)
