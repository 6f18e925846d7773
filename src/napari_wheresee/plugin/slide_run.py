"""Score region and Score slide: the work in the background, its progress, and its regions."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from qtpy.QtCore import QTimer

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.region_files import placed, read_annotations
from napari_wheresee.plugin.background import Background
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.layers.region_layers import Purpose
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.regions import Region, outside_warning
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.score_map import ScoreMap

_TICK_MILLISECONDS = 500
# Tiles enter the review, and so the file, this often or at no more than this share of the time.
_KEEP_SECONDS, _KEEPING_SHARE = 3, 0.02
# Fewer new tiles than this are not worth the time that a redraw takes from scoring.
_VISIBLE_SHARE = 0.005
_DRAW_FIRST = "Draw around the invasive tumour; scoring starts when the shape is closed."


@dataclass(eq=False)
class _Job:
    """The background thread sets `start` and `total`, and then appends to `arrived`."""

    session: SlideSession
    cancelled: threading.Event = field(default_factory=threading.Event)
    start: ScoreMap | None = None
    total: int = 0
    arrived: deque[TileResult] = field(default_factory=deque)
    unkept: list[TileResult] = field(default_factory=list)
    done: int = 0
    keep_at: float = 0

    def work(
        self, model: ChosenModel, earlier: ScoreMap | None, regions: tuple[Region, ...]
    ) -> None:
        from napari_wheresee.scoring.slide import start_map  # these bring torch
        from napari_wheresee.scoring.threads import on_threads, thread_count

        slide = self.session.slide
        start = start_map(slide, model.loaded, earlier)
        tasks = start.coverage(regions).pending
        self.total, self.start = len(tasks), start
        with closing(on_threads(slide, tasks, model.loaded, thread_count(spare=1))) as batches:
            for batch in batches:
                # The dock shows the counts only, and a large slide's cells would take 200 MB.
                self.arrived.extend(replace(tile, cell_table=None) for tile in batch)
                if self.cancelled.is_set():
                    break


class SlideRun:
    def __init__(self, desk: Desk, progress: ProgressRow) -> None:
        self._desk, self._progress = desk, progress
        # A thread of its own, so that it does not hold up Score tile.
        self._background = Background()
        self._job: _Job | None = None
        self._awaiting_region = False
        self._ticker = QTimer()
        self._ticker.timeout.connect(self._tick)
        progress.cancel.clicked.connect(self.cancel)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def use(self, session: SlideSession | None) -> None:
        self._stop()
        self._awaiting_region = False
        self._progress.hide()
        if session:
            session.region_layers.edited = self._regions_drawn

    def detach(self) -> None:
        """The widgets may be gone already."""
        self._stop()
        self._background.stop()

    def cancel(self) -> None:
        self._stop()
        self._progress.hide()
        self._desk.changed()

    def catch_up(self) -> None:
        """So that a tile that is on the map can be clicked."""
        if self._job:
            self._keep(self._job)

    def score(self, whole_slide: bool) -> None:
        if (session := self._desk.session) is None or session.slide.pixel_size is None:
            return
        self._awaiting_region = False
        session.region_layers.stop_drawing()
        with self._desk.acting():
            if whole_slide or any(region.include for region in session.editor.review.regions):
                session.editor.set_whole_slide(whole_slide)
                self._start(session)
            else:
                session.editor.check_open()
                session.region_layers.start_drawing(Purpose.INCLUDE)
                self._awaiting_region = True
                self._desk.say(_DRAW_FIRST)

    def import_regions(self, path: Path) -> None:
        with self._desk.acting():
            if (session := self._desk.session) is None:
                raise WhereSeeError("Open the slide first, and then its regions.")
            regions, warnings = placed(read_annotations(path), session.slide.source.bounds_offset)
            outside = outside_warning(regions, session.slide.bounds)
            both = dict.fromkeys((*session.editor.review.regions, *regions))
            with self.following_regions():
                session.editor.set_regions(list(both))
            self._desk.say(" ".join(filter(None, (outside, *warnings))))

    @contextmanager
    def following_regions(self) -> Iterator[None]:
        """Scores what a change of regions leaves unscored, unless scoring had been cancelled."""
        session = self._desk.session
        assert session is not None
        before = session.findings
        live = before.review.score_map and before.basis == self._desk.basis
        wanted = self._awaiting_region or self.busy or (live and not before.coverage.pending)
        yield
        if wanted and session.editor.review.regions_in_force != before.review.regions_in_force:
            self._awaiting_region = False
            self._start(session)

    def _regions_drawn(self, regions: list[Region]) -> None:
        if session := self._desk.session:
            with self._desk.acting(), self.following_regions():
                session.editor.set_regions(regions)

    def _start(self, session: SlideSession) -> None:
        self._stop()
        job = self._job = _Job(session)
        session.on_closing.append(self._stop)
        review, finish = session.editor.review, partial(self._finish, job)
        work = partial(job.work, self._desk.model, review.score_map, review.regions_in_force)
        self._background.run(work, finish, finish)
        self._progress.begin("Finding tissue…")
        self._ticker.start(_TICK_MILLISECONDS)

    def _stop(self) -> None:
        job, self._job = self._job, None
        if job:
            job.cancelled.set()
            job.session.on_closing.remove(self._stop)
            self._keep(job)
            self._ticker.stop()

    def _finish(self, job: _Job, problem: str | None) -> None:
        if job is self._job:
            self.cancel()
            if problem:
                self._desk.say(problem)

    def _tick(self) -> None:
        if (job := self._job) is None or job.start is None:
            return
        began = time.monotonic()
        if began >= job.keep_at:
            self._keep(job)
            self._desk.changed()
            ended = time.monotonic()
            job.keep_at = ended + max(_KEEP_SECONDS, (ended - began) / _KEEPING_SHARE)
        elif len(job.arrived) >= _VISIBLE_SHARE * job.total:
            job.session.map.add(self._collect(job))
        self._progress.advance(job.done + len(job.arrived), job.total, "tiles")

    def _collect(self, job: _Job) -> list[TileResult]:
        fresh = [job.arrived.popleft() for _ in range(len(job.arrived))]
        job.unkept += fresh
        job.done += len(fresh)
        return fresh

    def _keep(self, job: _Job) -> None:
        if job.start:
            self._collect(job)
            if job.unkept:
                job.start, job.unkept = job.start.with_tiles(job.unkept), []
            job.session.editor.keep_map(job.start)
