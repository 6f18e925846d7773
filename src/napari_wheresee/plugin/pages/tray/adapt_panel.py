"""Adapt model: training on reviewed tiles in the background, and offering the result."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.progress import Progress
from napari_wheresee.review.findings import Findings

log = logging.getLogger(__name__)


class AdaptPanel(QWidget):
    def __init__(self, state: DockState, worklist: Callable[[], Worklist | None]) -> None:
        super().__init__()
        self._state, self._worklist, self._job = state, worklist, state.job("adapt the model")
        self._offered: Path | None = None
        self.start = button("Adapt model", "Train on the tiles accepted or corrected in this tray.")
        self.use = button("Use the new model")
        self.progress, self.outcome = ProgressRow(), Text(style=SMALL_STYLE)
        self.setLayout(column(row(self.start, self.use), self.progress, self.outcome))
        self.use.hide()
        on_click(self.start, self._start)
        on_click(self.use, self._accept_offer)
        on_click(self.progress.cancel, self._job.cancel)

    def _start(self) -> None:
        session = self._state.session
        path = session and session.slide.path
        open_now = {path: session.findings} if session and path else {}
        self.start.setEnabled(False)
        self.use.hide()
        self.outcome.say(None)
        self.progress.begin("Gathering reviewed tiles…")
        work = partial(_adapt, self._state.model, self._worklist(), open_now)
        cancelled = partial(self._end, "Cancelled. The model is as it was.")
        self._job.start(work, self._offer, self._end, self._advance, cancelled)

    def _advance(self, stage: str, done: int, total: int, _figures: object = None) -> None:
        self.outcome.say(f"{stage.capitalize()}…")
        self.progress.advance(done, total, "steps")

    def _offer(self, answer: tuple[Path, str]) -> None:
        self._offered, verdict = answer
        self._end(f"{verdict}\nSaved in {self._offered}")
        self.use.show()

    def _end(self, words: str) -> None:
        self.progress.hide()
        self.start.setEnabled(True)
        self.outcome.say(words)

    def _accept_offer(self) -> None:
        with self._state.acting():
            self._state.use_model(ChosenModel(self._offered))
            self.use.hide()


def _adapt(
    model: ChosenModel, tray: Worklist | None, reviewed: dict[Path, Findings], progress: Progress
) -> tuple[Path, str]:
    from napari_wheresee.training.agent.from_reviews import adapt_to_reviews  # brings torch

    unread = 0
    for path in tray.slides if tray else ():
        try:
            if tray and path not in reviewed and (findings := tray.findings(path)):
                reviewed[path] = findings
        except WhereSeeError as error:
            log.warning("Left out of training: %s", error)
            unread += 1
    folder, verdict = adapt_to_reviews(model.loaded, reviewed, progress)
    return folder, verdict + f" Slides that could not be read: {unread}." * bool(unread)
