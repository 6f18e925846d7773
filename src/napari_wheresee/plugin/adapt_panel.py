"""Adapt model: training on reviewed tiles in the background, and offering the result."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtWidgets import QWidget
from superqt.utils import ensure_main_thread

from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin.background import Background
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.findings import Findings

if TYPE_CHECKING:
    from napari_wheresee.training.from_reviews import Offer


class AdaptPanel(QWidget):
    def __init__(
        self,
        desk: Desk,
        worklist: Callable[[], Worklist | None],
        use_model: Callable[[ChosenModel], object],
    ) -> None:
        super().__init__()
        self._desk, self._worklist, self._use_model = desk, worklist, use_model
        self._background, self._cancelled = Background(), threading.Event()
        self._offered: Path | None = None
        self.start = button("Adapt model", "Train on the tiles accepted or corrected in this tray.")
        self.use = button("Use the new model")
        self.progress, self.outcome = ProgressRow(), Text(style=SMALL_STYLE)
        self.setLayout(column(row(self.start, self.use), self.progress, self.outcome))
        self.use.hide()
        on_click(self.start, self._start)
        on_click(self.use, self._accept_offer)
        on_click(self.progress.cancel, self._cancelled.set)

    def detach(self) -> None:
        self._cancelled.set()
        self._background.stop()

    def _start(self) -> None:
        session = self._desk.session
        path = session and session.slide.path
        open_now = {path: session.findings} if session and path else {}
        self._cancelled.clear()
        self.start.setEnabled(False)
        self.use.hide()
        self.outcome.say(None)
        self.progress.begin("Gathering reviewed tiles…")
        job = partial(self._adapt, self._desk.model, self._worklist(), open_now)
        self._background.run(job, self._finished, self._finished)

    def _adapt(
        self, model: ChosenModel, worklist: Worklist | None, reviewed: dict[Path, Findings]
    ) -> "Offer":
        """Off the main thread."""
        from napari_wheresee.training.from_reviews import adapt_to_reviews  # brings torch

        @ensure_main_thread
        def show(stage: str, done: int, total: int) -> None:
            if not self._cancelled.is_set():
                self.outcome.say(f"{stage.capitalize()}…")
                self.progress.advance(done, total, "steps")

        def report(stage: str, done: int, total: int, _figures: object) -> None:
            if self._cancelled.is_set():
                raise WhereSeeError("Cancelled. The model is as it was.")
            show(stage, done, total)

        for path in worklist.slides if worklist else ():
            # The tray says which slides cannot be read.
            with suppress(WhereSeeError):
                if worklist and path not in reviewed and (findings := worklist.findings(path)):
                    reviewed[path] = findings
        return adapt_to_reviews(model.loaded, reviewed, report)

    def _finished(self, answer: "Offer | str") -> None:
        self.progress.hide()
        self.start.setEnabled(True)
        if isinstance(answer, str):
            self.outcome.say(answer)
            return
        self._offered = answer.folder
        self.outcome.say(f"{answer.verdict}\nSaved in {answer.folder}")
        self.use.show()

    def _accept_offer(self) -> None:
        with self._desk.acting():
            self._use_model(ChosenModel(self._offered))
            self.use.hide()
