"""Score tile and Score slide, with the progress of the second."""

from collections.abc import Callable
from functools import partial

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.scoring.slide_scoring import SlideScoring
from napari_wheresee.plugin.scoring.tile_scoring import TileScoring
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.review.to_do import Step


class ScoreButtons(QWidget):
    """The scoring buttons. `apply_settings` applies what was typed, or else returns False."""

    def __init__(self, state: DockState, apply_settings: Callable[[], bool]) -> None:
        super().__init__()
        self._state, self._apply_settings = state, apply_settings
        self.tile = button("Score tile", f"Key: {keys.SCORE_TILE}")
        self.slide = button(
            "Score slide",
            f"All the tissue, or the regions if any are drawn. Key: {keys.SCORE_SLIDE}",
        )
        self.progress = ProgressRow()
        self._tile_scoring = TileScoring(state, self.tile)
        self._slide_scoring = SlideScoring(state, self.progress)
        on_click(self.tile, self._score_tile)
        on_click(self.slide, partial(self._score_area, True))
        self.setLayout(column(row(self.tile, self.slide), self.progress))
        self.setStyleSheet("ScoreButtons > QPushButton { font-weight: bold; padding: 5px; }")
        state.step_wanted.connect(self._take_step)

    def keys(self) -> keys.Actions:
        return {
            keys.SCORE_TILE: self._score_tile,
            keys.SCORE_REGION: partial(self._score_area, False),
            keys.SCORE_SLIDE: partial(self._score_area, True),
        }

    def _take_step(self, step: Step) -> None:
        if step in (Step.SCORE, Step.DRAW_TUMOUR):
            self._score_area(step is Step.SCORE)

    def _can_score(self) -> bool:
        if self._state.is_guide:
            self._state.show_problem("The sheet lists this slide as a stain that is not scored.")
        return not self._state.is_guide and self._apply_settings()

    def _score_tile(self) -> None:
        if self._state.is_hidden:
            self._state.show_problem("In a blind read the machine's answers stay hidden.")
        elif self._can_score():
            self._tile_scoring.score()

    def _score_area(self, whole_slide: bool) -> None:
        if self._can_score() and self._state.current_tile():
            self._slide_scoring.score(whole_slide)
