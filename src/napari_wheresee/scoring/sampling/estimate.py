"""A slide's result from some of its tiles, and whether the rest could still change its category."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from napari_wheresee.scoring.decision.deciding import MOST_UNSCORED, with_plausible
from napari_wheresee.scoring.decision.doubt import best_grade
from napari_wheresee.scoring.decision.evidence import Evidence
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.results import wording
from napari_wheresee.scoring.results.count import Count, SampledCount
from napari_wheresee.scoring.results.decided import (
    Sample,
    SlideResult,
    TileResult,
    label_result,
    with_warnings,
    withhold_score,
)
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.sampling.intervals import Figures, share_bounds
from napari_wheresee.scoring.sampling.sampler import PrioritySampler, weights_of
from napari_wheresee.scoring.tile.task import Task

_FEWEST_TILES = 12
# A tile that is too pale for a cluster of the top class can have such cells only here and there.
_MOST_SCATTERED = 0.1
# About the cells of a tile that is all tissue, to bring areas to the scale of chances.
_CELLS_A_TILE = 500


class Estimate:
    def __init__(
        self,
        sampler: PrioritySampler,
        read: Sequence[TileResult],
        unread: Sequence[Task],
        scope: Scope,
    ) -> None:
        self._read, self._unread, self._scope, self._assay = read, unread, scope, sampler.assay
        self._ids, left = [tile.id for tile in read], [task.id for task in unread]
        self._groups = sampler.groups(self._ids, left)
        self._share_read = sampler.share_read(self._ids, left)
        self._may_hide_focus = sampler.may_hold_focus(left)

    def result(self) -> SlideResult:
        """Return the estimate. It has a score only if the unread tiles leave one category."""
        weights = weights_of(self._groups, len(self._read)).tolist()
        by_tile = dict(zip(self._ids, weights, strict=True))
        pieces = {task.piece.number for task in self._unread}
        result = summarise(self._read, self._scope, by_tile, pieces)
        tiles = len(self._read), len(self._read) + len(self._unread)
        if not (count := result.cells) or not count.represented.any():
            return withhold_score(result, Code.UNFINISHED(*tiles))
        ends = [self._assay.scores[best_grade(e, self._assay)] for e in self._ends(result.evidence)]
        sample = Sample(*tiles, ends[0], ends[1], self._is_settled(result, count, *ends))
        result = replace(result, cells=self._add_bounds(count), sample=sample, ultralow=None)
        if sample.settled:
            assert result.method is not None
            result = label_result(with_plausible(result, ends, self._scope.basis), result.method)
        else:
            result = withhold_score(result, Code.UNFINISHED(*tiles))
        result = replace(result, comment=result.comment if ends[0] == ends[1] else None)
        return with_warnings(result, *wording.of_sample(result))

    def _bounds(self, parts: Figures, wholes: Figures) -> Figures:
        """Return the low and high bounds of each part's share. The last part is the top class."""
        most = np.ones(parts.shape[1])
        most[-1] = _MOST_SCATTERED if np.isfinite(self._assay.least_dab_of_focus) else 1
        return share_bounds(parts, wholes, self._groups, most)

    def _add_bounds(self, count: Count) -> SampledCount:
        none = [0] * len(count.by_class)
        cells = np.array(
            [t.cells.represented if t.cells and t.is_counted else none for t in self._read]
        )
        stained = cells[:, 1:].sum(axis=1, keepdims=True)
        of_stained, *of_classes = self._bounds(
            np.hstack([stained, cells]), cells.sum(axis=1)
        ).T.tolist()
        sampled = SampledCount.of(count, count.represented, [*of_classes, of_stained])
        return replace(sampled, counted=min(round(count.counted * self._share_read, 4), 0.9999))

    def _ends(self, evidence: Evidence) -> list[Evidence]:
        """Return the evidence of both readers at the low and the high end of their intervals."""
        ends = [evidence, evidence]
        for reader in ("counted", "agent"):
            if whole := getattr(evidence, reader)[0]:
                reach = np.array([getattr(tile.evidence, reader) for tile in self._read])
                bounds = (whole * self._bounds(reach[:, 1:], reach[:, 0])).tolist()
                ends = [
                    e._replace(**{reader: (whole, *b)}) for e, b in zip(ends, bounds, strict=True)
                ]
        # An unread tile can hold any cluster, but one of the top class only if it is brown.
        clusters = (*[1] * len(evidence.clusters[1:]), evidence.clusters[-1] + self._may_hide_focus)
        return [ends[0], ends[1]._replace(clusters=clusters, agent_clusters=clusters)]

    def _is_settled(self, result: SlideResult, count: Count, lowest: str, highest: str) -> bool:
        assay, seen = self._assay, {None, 0, *(tile.piece.island for tile in self._read)}
        # No focus can outrank the top score.
        is_top = result.score == lowest == assay.scores[-1]
        if len(self._read) < _FEWEST_TILES or (self._may_hide_focus and not is_top):
            return False
        if any(task.piece.island not in seen for task in self._unread):
            return False
        least, most = self._bound_unscored()
        if result.lacks_score_for(Code.MOSTLY_UNSCORED):
            return least > MOST_UNSCORED
        if not result.score or result.rule != "guideline" or count.tumour < assay.enough_cells:
            return False
        categories = {assay.category(each) for each in (lowest, highest, result.score)}
        return len(categories) == 1 and most <= MOST_UNSCORED

    def _bound_unscored(self) -> tuple[float, float]:
        """Return the bounds of the larger of two unscored shares: of tissue, and of tumour."""
        tiles = self._read
        is_tissue = [not tile.lacks_score_for(Code.NO_TISSUE, Code.MARKED) for tile in tiles]
        missed = np.array([not (tile.score or tile.is_counted) for tile in tiles])
        tissue = np.multiply([_CELLS_A_TILE * tile.tissue for tile in tiles], is_tissue)
        tumour = np.array([tile.cells.tumour if tile.cells else 0 for tile in tiles], float)
        of_tissue = share_bounds((tissue * missed)[:, None], tissue, self._groups)
        of_tumour = share_bounds((tumour * missed)[:, None], tumour, self._groups)
        least, most = np.maximum(of_tissue, of_tumour)
        return float(least[0]), float(most[0])
