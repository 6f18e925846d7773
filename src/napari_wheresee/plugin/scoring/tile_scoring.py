"""Score tile, and getting everything slow done before its first click."""

from dataclasses import replace
from functools import partial

import numpy as np
from napari.layers import Image
from qtpy.QtWidgets import QPushButton

from napari_wheresee.common.progress import Progress
from napari_wheresee.exporting.layers.tile_layers import NO_TUMOUR_SIGN, NOT_SCORED
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.models.method import AGENT_ALONE
from napari_wheresee.plugin.calibrated_profile import prepare_scoring
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers.styles import CELLS_FROM
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import TILE_MARGIN, DockState
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.entry import Entry
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.score import read_tile_at, score_tile
from napari_wheresee.scoring.tile.field import tile_around
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.samples import DEMO_POINT, synthetic_slide
from napari_wheresee.tissue.appearance import appearance_of

# Lets the slide be drawn before loading the model competes for the interpreter.
_WARM_UP_MILLISECONDS = 400
# A quicker answer is not worth a flicker of the button, nor the redraw.
_SLOW_MILLISECONDS = 150

_rehearsed: set[str] = set()


class TileScoring:
    def __init__(self, state: DockState, button: QPushButton) -> None:
        self._state, self._button = state, button
        self._job = state.job("score the tile", on_tile_thread=True)
        self._loading = state.job("load the model", on_tile_thread=True)
        self._warm_up, self._slow = one_shot(self._prepare), one_shot(self._show_busy)
        state.slide_changed.connect(self._start_over)
        state.closing.connect(self._stop_timers)

    def score(self) -> None:
        state = self._state
        tile, session, model = state.current_tile(), state.session, state.model
        if self._job.busy or not (session and tile):
            return
        state.show_problem(None)
        prepare_scoring(session.editor, state.model.assay)
        tiles = session.findings.tiles
        area = tiles.area_for(tile) if session.editor.review.regions else None
        glimpsed: list[Spot] = []

        def work(progress: Progress) -> Spot:
            slide, loaded = session.slide, model.loaded
            basis = Basis.of(slide, model.config, loaded.hash, loaded.method).with_appearance(slide)
            alone = replace(basis, method=AGENT_ALONE.method_of(model.config))

            def note(seen: MeasuredTile) -> None:
                glimpsed.append(Spot(seen, alone))
                progress("Counting", 0, 1)

            read = read_tile_at(slide, *tile.centre, loaded, area, tiles.all_tumour, note)
            return Spot(read, basis)

        def show_glimpses(*_: object) -> None:
            # The state hears of a closed slide a moment after its layer has gone.
            is_open = session is state.session and session.view.is_drawable
            if is_open and not state.is_hidden:
                session.counting = Entry(0, glimpsed[0].result, glimpsed[0].basis, False)
                session.draw_glimpses()

        done, failed = partial(self._take_answer, session), partial(self._show_failure, session)
        self._job.start(work, done, failed, show_glimpses, partial(self._drop_glimpses, session))
        self._slow.start(_SLOW_MILLISECONDS)

    def _stop_timers(self) -> None:
        self._warm_up.stop()
        self._slow.stop()

    def _start_over(self) -> None:
        self._job.cancel()
        self._show_busy()
        self._warm_up.start(_WARM_UP_MILLISECONDS)

    def _drop_glimpses(self, session: SlideSession) -> None:
        if session.counting:
            session.counting = None
            if session.view.is_drawable:
                session.draw_glimpses()

    def _show_failure(self, session: SlideSession, problem: str) -> None:
        self._drop_glimpses(session)
        self._show_busy()
        self._state.show(None)
        self._state.show_problem(problem)

    def _take_answer(self, session: SlideSession, spot: Spot) -> None:
        state, tile = self._state, spot.result
        self._show_busy()
        # The layer list may have changed a moment ago.
        current = state.current_tile()
        if session is not state.session or spot.basis != state.basis or state.is_hidden:
            self._drop_glimpses(session)
            return
        session.counting = None
        state.leaving.emit()
        signed = session.editor.review.signed
        if not signed:
            session.editor.keep_spot(spot)
        listed = session.findings.entry_of(tile.id)
        tile = session.findings.tiles.recount(spot.basis).tile(tile)
        is_listed = listed and (listed.on_grid or listed.machine == tile)
        if listed and listed.on_grid and listed.basis != spot.basis:
            state.show_problem("This tile is part of the map: Score slide scores it anew.")
        elif signed and not is_listed:
            state.show_news("The slide is signed off, so this tile is shown but not kept.")
        state.show(tile.id, unkept=None if is_listed else Entry(0, tile, spot.basis, False))
        too_small = tile.width / session.view.screen_pixel < CELLS_FROM
        if too_small and (tile.glimpses or tile.cells) and current == tile.box:
            state.glide_to(tile.box, TILE_MARGIN)

    def _prepare(self) -> None:
        """Prepare the layers, one at each call so that the window responds, and then the model."""
        self._state.slides.catch_up()
        session = self._state.session
        if session is None:
            # napari's first layer loads its table of units, which takes half a second.
            Image(np.zeros((2, 2), np.uint8), units=("um", "um"))
        elif (size := session.slide.pixel_size) and session.prepare(
            tile_around(0, 0, size, self._state.model.config.agent)
        ):
            self._warm_up.start(0)
        else:
            if session.slide.pixel_size and self._state.model.method.finder:
                session.cells.prepare()
            self._state.picker.outline.preload(f"0123456789.%+{NOT_SCORED}{NO_TUMOUR_SIGN}")
            self._loading.start(partial(load_ahead, session.slide, self._state.model))

    def _show_busy(self) -> None:
        # Not disabled, which would pass the keyboard's focus on to another control.
        self._button.setText("Scoring…" if self._job.busy else "Score tile")


def load_ahead(slide: Slide, model: ChosenModel, _progress: Progress) -> None:
    """Load the model, and score a sample tile so that its runtime chooses its kernels."""
    appearance_of(slide)
    if model.hash not in _rehearsed:
        _rehearsed.add(model.hash)
        with open_slide(synthetic_slide()) as sample:
            score_tile(sample, *DEMO_POINT, model.loaded)
