"""Score region and Score slide: the work in the background, its progress, and its regions."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from qtpy.QtCore import QTimer

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.imported_cores import imported_cores
from napari_wheresee.exchange.region_files import placed, read_annotations
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.layers.region_layers import Purpose
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.progress import Progress
from napari_wheresee.regions import Region, outside_warning
from napari_wheresee.review.exclusions import regions_for
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.recounting import Recount
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.score_map import ScoreMap
from napari_wheresee.scoring.slide import fill, start_array, start_map
from napari_wheresee.scoring.threads import on_threads, thread_count

_TICK_MILLISECONDS = 500
# Tiles enter the review, and so its files, this often or at no more than this share of the time.
_KEEP_SECONDS, _KEEPING_SHARE = 3, 0.02
# Fewer new tiles than this are not worth the time that a redraw takes from scoring.
_VISIBLE_SHARE = 0.005
_DRAW_FIRST = "Draw around the invasive tumour; scoring starts when the shape is closed."


@dataclass(eq=False)
class _Run:
    """The background thread sets `regions`, `total` and `map`, and then appends to `arrived`."""

    session: SlideSession
    regions: tuple[Region, ...] = ()
    total: int = 0
    map: ScoreMap | None = None
    arrived: deque[TileResult] = field(default_factory=deque)
    unkept: list[TileResult] = field(default_factory=list)
    done: int = 0
    keep_at: float = 0

    def work(
        self, model: ChosenModel, review: Review, earlier: ScoreMap | None, progress: Progress
    ) -> None:
        slide, loaded = self.session.slide, model.loaded
        if review.array:
            start = start_array(slide, loaded, earlier, review.array)
        else:
            start = start_map(slide, loaded, earlier)
        if start.refusal and review.array:
            # Its map would take the cores' place.
            raise WhereSeeError(start.refusal)
        self.regions = regions_for(review, start)
        self.total, self.map = len(start.coverage(self.regions).pending), start
        threads = partial(on_threads, threads=thread_count(spare=1))
        fill(start, slide, loaded, self.regions, progress, threads, self._take)

    def _take(self, batch: list[TileResult]) -> list[TileResult]:
        assert self.map is not None
        recount = Recount(self.session.editor.review.corrections, self.map.basis, self.map.bounds)
        for tile in batch:
            # It is remembered, which saves the window's thread the work.
            recount.tile(tile)
        self.arrived.extend(batch)
        return batch

    @property
    def is_stale(self) -> bool:
        """Whether the regions have changed under it."""
        review = self.session.editor.review
        return self.map is not None and regions_for(review, self.map) != self.regions

    def collect(self) -> list[TileResult]:
        fresh = [self.arrived.popleft() for _ in range(len(self.arrived))]
        self.unkept += fresh
        self.done += len(fresh)
        return fresh

    def keep(self) -> None:
        if self.map:
            self.collect()
            if self.unkept:
                self.map, self.unkept = self.map.with_tiles(self.unkept), []
            self.session.editor.keep_map(self.map)


class SlideScoring:
    def __init__(self, state: DockState, progress: ProgressRow) -> None:
        self._state, self._progress = state, progress
        self._job = state.job("score the slide")
        self._run: _Run | None = None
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
                session.editor.begin_scoring(whole_slide)
                self._start(session)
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
            regions, warnings = placed(annotations, session.slide.source.bounds_offset)
            outside = outside_warning(regions, session.slide.bounds)
            self._set_regions(session, [*dict.fromkeys((*session.editor.review.regions, *regions))])
            self._state.say(" ".join(filter(None, (outside, *warnings))))

    def _regions_drawn(self, regions: list[Region]) -> None:
        if session := self._state.session:
            with self._state.acting():
                self._set_regions(session, regions)

    def _set_regions(self, session: SlideSession, regions: Sequence[Region]) -> None:
        if self._awaiting_region and any(region.include for region in regions):
            self._awaiting_region = False
            self._stop()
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
        state, editor, run = self._state, session.editor, _Run(session)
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
        self._progress.advance(run.done + len(run.arrived), run.total, "tiles")
        began, findings = time.monotonic(), run.session.findings
        if began >= run.keep_at:
            run.keep()
            self._state.refresh()
            ended = time.monotonic()
            run.keep_at = ended + max(_KEEP_SECONDS, (ended - began) / _KEEPING_SHARE)
        elif len(run.arrived) >= _VISIBLE_SHARE * run.total and findings.basis == run.map.basis:
            run.session.map.add([*map(findings.tiles.recount(run.map.basis).tile, run.collect())])
