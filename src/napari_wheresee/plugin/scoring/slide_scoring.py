"""Score region and Score slide: the work in the background, its progress, and its regions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from qtpy.QtCore import QTimer

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.annotations import Annotation
from napari_wheresee.exchange.imported_cores import imported_cores
from napari_wheresee.exchange.region_classes import Use, Uses
from napari_wheresee.exchange.region_files import placed, read_annotations
from napari_wheresee.plugin.calibrated_profile import prepare_scoring
from napari_wheresee.plugin.layers.region_layers import Purpose
from napari_wheresee.plugin.scoring.slide_run import SlideRun
from napari_wheresee.plugin.session import RegionImport, SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.regions import Region, outside_warning
from napari_wheresee.review.findings import Findings

_TICK_MILLISECONDS = 100
_REGIONS_HOLD = "Only the drawn regions are scored. Delete them to score all the tissue."
_DRAW_FIRST = "Draw around the invasive tumour; scoring starts when the shape is closed."


class SlideScoring:
    def __init__(self, state: DockState, progress: ProgressRow) -> None:
        progress.cancel.setText("Stop")
        progress.cancel.setToolTip(
            "What has been scored is kept, and Score slide goes on from there."
        )
        self._state, self._progress = state, progress
        self._job = state.job("score the slide")
        self._run: SlideRun | None = None
        self._awaiting_region = False
        self._followed: Findings | None = None
        self._ticker = QTimer()
        self._ticker.timeout.connect(self._tick)
        progress.cancel.clicked.connect(self._cancel)
        state.scoring_must_stop.connect(self._stop)
        state.scoring_wanted.connect(self._start)
        state.slide_changed.connect(self._use_slide)
        state.changed.connect(self._follow_regions)
        state.regions_chosen.connect(self._import_regions)
        state.class_chosen.connect(self._take_class_for)
        # So that a tile that is on the map can be clicked or exported.
        state.leaving.connect(self._keep)
        state.picker.clicked.connect(self._keep, priority=1)

    def score(self, whole_slide: bool) -> None:
        state, self._awaiting_region = self._state, False
        if (session := state.session) is None or session.slide.pixel_size is None:
            return
        state.leaving.emit()
        session.region_layers.stop_drawing()
        state.scoring_began.emit()
        with state.acting():
            if whole_slide or any(region.include for region in session.editor.review.regions):
                self._stop()
                prepare_scoring(session.editor, self._state.model.assay)
                session.editor.begin_scoring(whole_slide)
                self._start(session)
                review = session.editor.review
                if (
                    whole_slide
                    and not review.whole_slide
                    and any(r.include for r in review.regions)
                ):
                    state.tell(_REGIONS_HOLD)
            else:
                session.editor.check_open()
                session.region_layers.start_drawing(Purpose.INCLUDE)
                self._awaiting_region = True
                state.tell(_DRAW_FIRST)

    def _use_slide(self) -> None:
        self._awaiting_region, self._followed = False, None
        if session := self._state.session:
            session.region_layers.edited.connect(self._regions_drawn, unique=True)

    def _import_regions(self, path: Path) -> None:
        with self._state.acting():
            if (session := self._state.session) is None:
                raise WhereSeeError("Open the slide first, and then its regions.")
            annotations = read_annotations(path)
            if cores := imported_cores(annotations, session.slide):
                self._state.change_array("Import the cores", cores)
                annotations = [each for each in annotations if not each.core]
            self._place(session, annotations, {}, session.editor.review.regions)

    def _take_class_for(self, label: str, use: Use) -> None:
        if (session := self._state.session) and (last := session.last_import):
            with self._state.acting():
                self._place(session, last.annotations, {**last.said, label: use}, last.before)

    def _place(
        self,
        session: SlideSession,
        annotations: list[Annotation],
        said: Uses,
        before: tuple[Region, ...],
    ) -> None:
        imported = placed(annotations, session.slide, said, can_ask=True)
        regions = tuple(dict.fromkeys((*before, *imported.regions)))
        self._set_regions(session, regions)
        session.imports.append(RegionImport(annotations, said, imported, before, regions))
        outside = outside_warning(imported.regions, session.slide.bounds)
        self._state.say(" ".join(filter(None, (outside, *imported.warnings))))

    def _regions_drawn(self, regions: list[Region]) -> None:
        if session := self._state.session:
            with self._state.acting():
                self._set_regions(session, regions)

    def _set_regions(self, session: SlideSession, regions: Sequence[Region]) -> None:
        if self._awaiting_region and any(region.include for region in regions):
            self._awaiting_region = False
            self._stop()
            prepare_scoring(session.editor, self._state.model.assay)
            session.editor.begin_scoring(False, regions)
            self._start(session)
        else:
            session.editor.set_regions(regions)

    def _follow_regions(self) -> None:
        """Scores what a change of regions leaves unscored, unless scoring had been cancelled."""
        if (session := self._state.session) is None:
            return
        before, now = self._followed, session.editor.findings
        self._followed = now
        if self._run:
            if self._run.is_stale:
                self._start(session)
            return
        self._progress.hide()
        same_map = before and before.review.score_map is now.review.score_map
        unscored = before and now.coverage.pending and not before.coverage.pending
        if same_map and unscored and now.basis == self._state.basis:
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
        """It touches no widget, since they may be gone already."""
        if self._run:
            self._job.cancel()
            self._keep()
            self._run, self._state.is_scoring_slide = None, False
            self._ticker.stop()

    def _cancel(self) -> None:
        self._stop()
        self._followed = None
        self._state.refresh()

    def _finish(self, _answer: None) -> None:
        if self._run and self._run.is_stale:
            self._start(self._run.session)
        else:
            self._cancel()

    def _fail(self, problem: str) -> None:
        self._cancel()
        self._state.say(problem)

    def _tick(self) -> None:
        if (run := self._run) is None or run.map is None:
            return
        self._progress.advance(run.done, run.total, "tiles")
        if run.take_update():
            self._state.refresh()
