"""Score tile, and getting everything slow done before its first click."""

from functools import partial

import numpy as np
from napari.layers import Image
from qtpy.QtWidgets import QPushButton

from napari_wheresee.exchange.layers import NO_TUMOUR_SIGN, NOT_SCORED
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.background import one_shot
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.desk import TILE_MARGIN, Desk
from napari_wheresee.plugin.layers.styles import LEGIBLE_TILE
from napari_wheresee.plugin.tile_picker import TilePicker
from napari_wheresee.regions import Area
from napari_wheresee.review.record import Spot
from napari_wheresee.samples import DEMO_POINT, synthetic_slide
from napari_wheresee.scoring.score_map import Basis
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.tissue.survey import survey

# Lets the slide be drawn before importing torch competes for the interpreter.
_WARM_UP_MILLISECONDS = 400
# A quicker answer is not worth a flicker of the button, nor the redraw.
_SLOW_MILLISECONDS = 150

_rehearsed: set[str] = set()


class TileScoring:
    def __init__(self, desk: Desk, picker: TilePicker, button: QPushButton) -> None:
        self._desk, self._picker, self._button = desk, picker, button
        # Counts requests and changes of slide; an answer to an older number is dropped.
        self._request = 0
        self.busy = False
        self._warm_up, self._slow = one_shot(self._prepare), one_shot(self._show_busy)

    def detach(self) -> None:
        self._warm_up.stop()
        self._slow.stop()

    def start_over(self) -> None:
        self._request += 1
        self._set_busy(False)
        self._warm_up.start(_WARM_UP_MILLISECONDS)

    def score(self) -> None:
        desk = self._desk
        desk.catch_up()
        if self.busy or not (session := desk.session) or not (tile := self._picker.current()):
            return
        self._request += 1
        self._set_busy(True)
        desk.say(None)
        area = session.findings.area_for(tile) if session.editor.review.regions else None
        answered = partial(self._answered, self._request)
        work = partial(spot_at, session.slide, tile, area, desk.model, session.findings.all_tumour)
        desk.background.run(work, answered, answered)

    def _answered(self, request: int, answer: Spot | str) -> None:
        desk = self._desk
        desk.catch_up()
        if request != self._request or (session := desk.session) is None:
            return
        self._set_busy(False)
        if isinstance(answer, str):
            desk.show(None)
            desk.say(answer)
            return
        desk.leave()
        view, tile = session.view, answer.tile
        mapped = session.findings.entry_of(tile.box)
        if not (mapped and mapped.on_grid):
            session.editor.keep_spot(answer)
        elif mapped.basis != answer.basis:
            desk.say("This tile is part of the map: Score region or Score slide scores it anew.")
        desk.show(tile.box)
        too_small = tile.width / view.screen_pixel < LEGIBLE_TILE
        if too_small and tile.glimpses and self._picker.current() == tile.box:
            desk.flight.to(*view.framing(tile.box.corners, TILE_MARGIN))

    def _prepare(self) -> None:
        """A little at a time."""
        self._desk.catch_up()
        session = self._desk.session
        if session is None:
            # napari's first layer loads its table of units, which takes half a second.
            Image(np.zeros((2, 2), np.uint8), units=("um", "um"))
        elif session.slide.pixel_size and session.overlays.prepare():
            self._warm_up.start(0)
        else:
            self._picker.outline.preload(f"0123456+{NOT_SCORED}{NO_TUMOUR_SIGN}")
            self._desk.background.run(partial(_load_ahead, session.slide, self._desk.model))

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        if busy:
            self._slow.start(_SLOW_MILLISECONDS)
        else:
            self._slow.stop()
            self._show_busy()

    def _show_busy(self) -> None:
        # Not disabled, which would pass the keyboard's focus on to another control.
        self._button.setText("Scoring…" if self.busy else "Score tile")


def spot_at(
    slide: Slide, tile: Box, area: Area | None, model: ChosenModel, all_tumour: Area | None = None
) -> Spot:
    """Runs off the main thread, which is also where torch gets imported."""
    from napari_wheresee.scoring.tile import score_tile_in

    loaded = model.loaded
    basis = Basis.of(slide, model.config, loaded.hash, loaded.method)
    return Spot(score_tile_in(slide, *tile.centre, loaded, area, all_tumour), basis)


def _load_ahead(slide: Slide, model: ChosenModel) -> None:
    """Loads the model, and has its runtime choose its kernels."""
    from napari_wheresee.scoring.tile import score_tile

    survey(slide)
    if model.hash not in _rehearsed:
        _rehearsed.add(model.hash)
        with open_slide(synthetic_slide()) as sample:
            score_tile(sample, *DEMO_POINT, model.loaded)
