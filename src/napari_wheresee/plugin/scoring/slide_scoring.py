"""Score region and Score slide: the work in the background, its progress, and its regions."""

import time
from functools import partial

from qtpy.QtCore import QTimer

from napari_wheresee.geometry.regions import Region, RegionClass
from napari_wheresee.plugin.calibrated_profile import prepare_scoring
from napari_wheresee.plugin.scoring.slide_run import SlideRun
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.outdated import lacks_more

_TICK_MILLISECONDS, _BAR_SECONDS = 100, 1
_REGIONS_HOLD = "Only the drawn tumour counts. Delete its regions to score all the tissue."


class SlideScoring:
    def __init__(self, state: DockState, progress: ProgressRow) -> None:
        progress.cancel.setText("Stop")
        progress.cancel.setToolTip(
            "What has been scored is kept, and Score slide goes on from there."
        )
        self._state, self._progress = state, progress
        self._job = state.job("score the slide")
        self._run: SlideRun | None = None
        self._followed: Findings | None = None
        self._ticker, self._advanced_at = QTimer(), 0.0
        self._ticker.timeout.connect(self._tick)
        progress.cancel.clicked.connect(self._cancel)
        state.scoring_must_stop.connect(self._stop)
        state.scoring_wanted.connect(self._start)
        state.slide_changed.connect(self._use_slide)
        state.changed.connect(self._follow_regions)
        # So that a tile that is on the map can be clicked or exported.
        state.leaving.connect(self._keep)
        state.mouse.clicked.connect(self._keep, priority=1)

    def score(self, whole_slide: bool) -> None:
        state = self._state
        if (session := state.session) is None or session.slide.pixel_size is None:
            return
        state.leaving.emit()
        state.mouse.take(None)
        session.regions.stop_drawing()
        state.scoring_began.emit()
        with state.acting():
            has_region = any(region.limits_score for region in session.editor.review.regions)
            if whole_slide or has_region:
                self._begin(session, whole_slide)
                is_limited = whole_slide and has_region and not session.editor.review.whole_slide
                state.show_news(_REGIONS_HOLD if is_limited else None)
            else:
                state.start_drawing(RegionClass.INVASIVE)

    def _begin(self, session: SlideSession, whole: bool, drawn: list[Region] | None = None) -> None:
        self._stop()
        prepare_scoring(session.editor, self._state.model.assay)
        session.editor.begin_scoring(whole, drawn)
        self._start(session)

    def _use_slide(self) -> None:
        self._followed = None
        if session := self._state.session:
            session.regions.edited.connect(self._keep_drawn_regions, unique=True)

    def _keep_drawn_regions(self, regions: list[Region]) -> None:
        if session := self._state.session:
            with self._state.acting():
                earlier = session.editor.review.regions
                if self._state.starts_scoring(each for each in regions if each not in earlier):
                    self._begin(session, False, regions)
                else:
                    session.editor.set_regions(regions)

    def _follow_regions(self) -> None:
        """Score what a change of regions leaves unscored, unless scoring had been cancelled."""
        if (session := self._state.session) is None:
            return
        before, now = self._followed, session.editor.findings
        self._followed = now
        if self._run:
            if self._run.is_stale:
                self._start(session)
            return
        self._progress.hide()
        if before is None or before.review.score_map is not now.review.score_map:
            return
        is_other = before.tiles is not now.tiles
        if is_other and lacks_more(now, before) and now.basis == self._state.basis:
            self._start(session)

    def _start(self, session: SlideSession) -> None:
        self._stop()
        state, editor, run = self._state, session.editor, SlideRun(session)
        assert state.basis is not None
        self._run, state.is_scoring_slide = run, True
        work = partial(run.work, state.model, editor.review, editor.earlier_map(state.basis))
        self._job.start(work, self._finish, self._fail)
        self._progress.begin("Finding tissue…")
        self._ticker.start(_TICK_MILLISECONDS)

    def _keep(self) -> None:
        if self._run:
            self._run.keep()

    def _stop(self) -> None:
        """End the run and keep its tiles. Touch no widget, since they may be gone already."""
        if self._run:
            self._job.cancel()
            self._keep()
            self._run, self._state.is_scoring_slide = None, False
            self._ticker.stop()

    def _cancel(self) -> None:
        self._stop()
        self._followed = None
        if self._state.session:
            self._state.session.editor.follow_controls()
        self._state.refresh()

    def _finish(self, _answer: None) -> None:
        if self._run and self._run.is_stale:
            self._start(self._run.session)
        else:
            self._cancel()

    def _fail(self, problem: str) -> None:
        self._cancel()
        self._state.show_problem(problem)

    def _tick(self) -> None:
        if (run := self._run) is None or run.map is None:
            return
        is_new, now = run.take_update(), time.monotonic()
        # Without a graphics card, each change of the bar has the whole window composed again.
        if is_new or now > self._advanced_at + _BAR_SECONDS:
            self._advanced_at = now
            self._progress.advance(run.done, run.total, "tiles")
        if is_new:
            self._state.refresh()
