"""A slide's result from some of its tiles, and whether the rest could still change its category."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from napari_wheresee.assays.assay import at_least
from napari_wheresee.geometry import Box
from napari_wheresee.scoring import wording
from napari_wheresee.scoring.count import Count, SampledCount
from napari_wheresee.scoring.intervals import Figures, share_bounds
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import Sample, SlideResult, TileResult, labelled, withheld
from napari_wheresee.scoring.sampling import Lottery, weights_of
from napari_wheresee.scoring.verdict import MOST_UNSCORED

_FEWEST_TILES = 12
# A tile that is too pale for a cluster of the top class can have such cells only here and there.
_MOST_SCATTERED = 0.2
# About the cells of a tile that is all tissue, to bring areas to the scale of chances.
_CELLS_A_TILE = 500


class Estimate:
    def __init__(self, lottery: Lottery, read: Sequence[TileResult], unread: Sequence[Box]) -> None:
        self._read, self._assay, boxes = read, lottery.assay, [tile.box for tile in read]
        self._groups = lottery.groups(boxes, unread)
        self._tiles = len(read), len(read) + len(unread)
        self._share_read = lottery.share_read(boxes, unread)
        self._may_hide_focus = lottery.may_hold_focus(unread)
        self.weights = dict(zip(boxes, weights_of(self._groups, len(read)).tolist(), strict=True))

    def qualified(self, result: SlideResult) -> SlideResult:
        """`result` is that of the tiles as they are weighted. It keeps its score only if that is
        in the one category that the intervals leave."""
        assay, unfinished = self._assay, Code.UNFINISHED(*self._tiles)
        if not (count := result.cells) or not count.represented.any():
            return withheld(result, unfinished)
        count, reaching = self._bounded(count)
        lowest, highest = self._grades(count, reaching)
        is_settled = self._is_settled(result, count, lowest, highest)
        sample = Sample(*self._tiles, assay.scores[lowest], assay.scores[highest], is_settled)
        result = replace(result, cells=count, sample=sample, ultralow=None)
        assert result.method is not None
        result = labelled(result, result.method) if is_settled else withheld(result, unfinished)
        return replace(
            result,
            comment=result.comment if lowest == highest else None,
            warnings=(*wording.of_sample(result), *result.warnings),
        )

    def _bounded(self, count: Count) -> tuple[SampledCount, Figures]:
        """Also the bounds of the share that reaches each class."""
        classes = len(count.by_class)
        cells = np.array(
            [t.cells.represented if t.cells and t.is_counted else [0] * classes for t in self._read]
        )
        reaching = at_least(cells)
        most = np.ones(classes)
        most[-1] = 1 if self._assay.is_nuclear else _MOST_SCATTERED
        bounds = share_bounds(
            np.hstack([cells, reaching]), reaching[:, 0], self._groups, np.tile(most, 2)
        )
        bounds[:, classes] = 1
        counted = min(round(count.counted * self._share_read, 4), 0.9999)
        of_classes, of_positive = bounds[:, :classes].T.tolist(), bounds[:, classes + 1].tolist()
        sampled = SampledCount.of(count, count.represented, [*of_classes, of_positive])
        return replace(sampled, counted=counted), bounds[:, classes:]

    def _grades(self, count: Count, reaching: Figures) -> tuple[int, int]:
        """An unread tile can hold any cluster, but one of the top class only if it is brown."""
        possible = [True] * len(count.clustered[1:]) + [count.clustered[-1] or self._may_hide_focus]
        return self._assay.grade(reaching[0], count.clustered), self._assay.grade(
            reaching[1], possible
        )

    def _is_settled(self, result: SlideResult, count: Count, lowest: int, highest: int) -> bool:
        assay, scores = self._assay, self._assay.scores
        # No focus can outrank the top score.
        is_top = result.score == scores[lowest] == scores[-1]
        if len(self._read) < _FEWEST_TILES or (self._may_hide_focus and not is_top):
            return False
        least, most = self._unscored()
        if result.lacks_score_for(Code.MOSTLY_UNSCORED):
            return least > MOST_UNSCORED
        if not result.score or result.rule != "guideline" or count.tumour < assay.enough_cells:
            return False
        categories = {
            assay.category(each) for each in (scores[lowest], scores[highest], result.score)
        }
        return len(categories) == 1 and most <= MOST_UNSCORED

    def _unscored(self) -> tuple[float, float]:
        """The bounds of the larger of two shares: of the tissue, and of the tumour."""
        tiles = self._read
        is_tissue = [not tile.lacks_score_for(Code.NO_TISSUE, Code.MARKED) for tile in tiles]
        missed = np.array([not (tile.score or tile.is_counted) for tile in tiles])
        tissue = np.multiply([_CELLS_A_TILE * tile.tissue for tile in tiles], is_tissue)
        tumour = np.array([tile.cells.tumour if tile.cells else 0 for tile in tiles], float)
        least, most = np.maximum(
            *(
                share_bounds((each * missed)[:, None], each, self._groups)
                for each in (tissue, tumour)
            )
        )
        return float(least[0]), float(most[0])
