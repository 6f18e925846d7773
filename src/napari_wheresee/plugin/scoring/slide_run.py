"""One run of Score slide or Score region, and what it hands to the window's thread."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.exporting.map_picture import MapPicture
from napari_wheresee.geometry.regions import Region
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.review.exclusions import with_map
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.own_scores import scoring_plan
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.slide.filling import fill, start_map, with_overviews
from napari_wheresee.scoring.slide.score_map import ScoreMap
from napari_wheresee.scoring.tile.task import Task

# The window gets new figures often at first, when they change most. Working them out and drawing
# them takes time from the scoring, and so gets no more than this share of it.
_FIRST_UPDATE_SECONDS, LATER_UPDATE_SECONDS, UPDATING_SHARE = 0.5, 2.0, 0.1
_SAVE_SECONDS = 3


class _Update(NamedTuple):
    """A run's latest results, worked out in the background so as not to freeze the window."""

    # The review that it follows on from.
    after: Review
    score_map: ScoreMap
    findings: Findings
    picture: MapPicture | None


class SlideRun:
    """A run whose thread replaces `map` as tiles arrive. The window's thread edits the review."""

    def __init__(self, session: SlideSession) -> None:
        self.session = session
        self.map: ScoreMap | None = None
        self.done = self.total = 0
        self._plan: list[tuple[Region, ...]] = []
        self._update: _Update | None = None
        self._taken: _Update | None = None
        self._update_at = self._save_at = 0.0
        self._began = time.monotonic()

    def work(
        self, model: ChosenModel, review: Review, earlier: ScoreMap | None, progress: Progress
    ) -> None:
        slide, loaded = self.session.slide, model.loaded
        start = with_overviews(
            start_map(slide, loaded, earlier, review.array or False), slide, progress
        )
        if start.refusal and review.array:
            # The refused map would replace that of the cores.
            raise WhereSeeError(start.refusal)
        self._plan = scoring_plan(review, start)
        assay = Recount(review.corrections, start.basis, start.bounds, review.case.antibody).assay
        with _without_full_collections():
            for regions in self._plan:
                begun = self.map or start
                if self.map is None or begun.coverage(regions).pending:
                    note = partial(self._note, begun)
                    fill(begun, slide, loaded, regions, progress, assay=assay, is_enough=note)

    def _note(self, start: ScoreMap, added: list[MeasuredTile], pending: Sequence[Task]) -> bool:
        self.done, self.total = len(added), len(added) + len(pending)
        self.map = start.with_tiles(added) if added else start
        if (began := time.monotonic()) >= self._update_at or not pending:
            self._update = self._work_out_update(self.map)
            ended = time.monotonic()
            wait = np.clip((ended - self._began) / 6, _FIRST_UPDATE_SECONDS, LATER_UPDATE_SECONDS)
            self._update_at = ended + max(wait, (ended - began) / UPDATING_SHARE)
        return False

    def _work_out_update(self, score_map: ScoreMap) -> _Update:
        before = self.session.editor.findings
        findings = Findings(with_map(before.review, score_map), before.name, before)
        findings.work_out()
        is_shown = findings.review.score_map is score_map and score_map.grid
        return _Update(
            before.review, score_map, findings, MapPicture(findings) if is_shown else None
        )

    @property
    def is_stale(self) -> bool:
        """Whether the regions have changed since the run was planned."""
        review = self.session.editor.review
        return self.map is not None and scoring_plan(review, self.map) != self._plan

    def take_update(self) -> bool:
        """Apply the latest update, unless a decision overtook it. Return True if it was applied."""
        update, self._update, editor = self._update, None, self.session.editor
        if update is None or not self._follows_on(update):
            return False
        self._taken = update
        if saving := (now := time.monotonic()) >= self._save_at:
            self._save_at = now + _SAVE_SECONDS
        editor.keep_map(update.score_map, update.findings, saving)
        self.session.map.offer(update.findings, update.picture)
        return True

    def _follows_on(self, update: _Update) -> bool:
        """Return whether only an earlier update, if anything, has changed the review meanwhile."""
        review, taken = self.session.editor.review, self._taken
        if taken and review is taken.findings.review and update.after is taken.after:
            return True
        return update.after is review

    def keep(self) -> None:
        """Enter every tile that has arrived in the review, without waiting for an update."""
        self.take_update()
        if self.map:
            self.session.editor.keep_map(self.map)


@contextmanager
def _without_full_collections() -> Iterator[None]:
    """Put off full collections: on a large slide, walking every tile stalls the window 0.4 s."""
    young, middle, oldest = gc.get_threshold()
    gc.set_threshold(young, middle, 2**30)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, oldest)
