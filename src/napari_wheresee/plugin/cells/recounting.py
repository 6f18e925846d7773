"""Corrections that reach every tile, worked out in the background before they enter the review."""

from collections.abc import Callable
from functools import partial

from napari_wheresee.common.progress import Progress
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.review.counted_cells import recount_findings
from napari_wheresee.scoring.decision.corrections import Corrections

Change = Callable[[Corrections], Corrections]


class Recounting:
    def __init__(self, state: DockState) -> None:
        self._state, self._job = state, state.job("count the cells again")
        self._waiting: tuple[SlideSession, str, Change] | None = None
        # So that nothing is signed or exported without a change that is on the screen.
        state.leaving.connect(self._enter)

    def start(self, name: str, change: Change, progressed: Progress) -> None:
        """Recount with a change, in place of any that is still waiting. `name` is for Undo."""
        if session := self._state.session:
            self._waiting, findings = (session, name, change), session.findings
            work = partial(recount_findings, findings, change(findings.review.corrections))
            self._job.start(work, lambda _: self._enter(), self._report_failure, progressed)

    def cancel(self) -> None:
        self._job.cancel()
        self._waiting = None

    def _enter(self) -> None:
        if self._waiting:
            session, name, change = self._waiting
            self.cancel()
            session.cells.trial = None
            with self._state.acting():
                session.editor.correct(name, change(session.editor.review.corrections))

    def _report_failure(self, problem: str) -> None:
        if self._waiting:
            self._waiting[0].cells.trial = None
        self.cancel()
        self._state.show_failure(problem)
