"""A slide's stored evidence, which any profile can be tried on without a pixel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.groups import Scope, Weights
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.results.decided import SlideResult, TileResult
from napari_wheresee.scoring.sampling.sampler import weights_of
from napari_wheresee.training.data.labels import Use

SAMPLED_TILES = 12
# A score that was signed with the machine's answer in view counts for this share of a blind one.
_IN_VIEW = 0.5


@dataclass(frozen=True)
class ScoredSlide:
    """The patient's tiles as they were measured. No score that a person gave a tile is in them."""

    tiles: list[TileResult]
    # None unless the tiles are a sample.
    weights: Weights | None
    scope: Scope
    bounds: Box
    # What a person has said of which cells are tumour.
    corrections: Corrections
    antibody: str = ""

    @classmethod
    def of(cls, findings: Findings, core: Core | None = None) -> Self:
        assert findings.basis is not None
        review, (done, pending) = findings.review, findings.tiles.measured
        kept = {each.id for each in findings.of_patient}
        kept |= {each.id for each in findings.tiles.slivers}
        tiles = [t for t in done if t.id in kept and (not core or t.piece.number == core.number)]
        weights, ids = None, [tile.id for tile in tiles]
        if pending and (sampler := findings.tiles.sampler):
            groups = sampler.groups(ids, [task.id for task in pending])
            weights = dict(zip(ids, weights_of(groups, len(ids)).tolist(), strict=True))
        has_region = not (core or findings.brief.provisional)
        scope = Scope(findings.basis, "", None, has_region, review.no_control, on_grid=not core)
        corrections = replace(review.corrections, profile=None)
        return cls(tiles, weights, scope, findings.bounds, corrections, review.case.antibody)

    def result(self, profile: Profile | None = None) -> SlideResult:
        corrections = replace(self.corrections, profile=profile)
        recount = Recount(corrections, self.scope.basis, self.bounds, self.antibody)
        tiles, scope = [*map(recount.tile, self.tiles)], replace(self.scope, brief=True)
        return recount.labelled(summarise(tiles, scope, self.weights))

    def thinned(self) -> Self:
        """Return a few tiles that stand for the tumour, from its palest to its darkest."""
        counted = [t for t in self.tiles if t.is_counted and t.cells and t.cells.tumour]
        scope = replace(self.scope, no_control=True)
        if len(counted) <= SAMPLED_TILES:
            return replace(self, scope=scope)
        counted.sort(key=lambda tile: sum(tile.evidence.counted) / tile.evidence.counted[0])
        cells = np.array([tile.evidence.counted[0] for tile in counted])
        ends = np.cumsum(cells * [self.weights[t.id] if self.weights else 1 for t in counted])
        step = ends[-1] / SAMPLED_TILES
        picks = np.bincount(
            np.searchsorted(ends, np.arange(step / 2, ends[-1], step)), None, len(ends)
        )
        # The darkest tile is kept for its clusters, even where it stands for no other.
        places = sorted({*picks.nonzero()[0].tolist(), len(counted) - 1})
        weights = {counted[at].id: max(1, picks[at] * step / cells[at]) for at in places}
        return replace(self, tiles=[counted[at] for at in places], weights=weights, scope=scope)


# Loads a slide's evidence, scoring the slide first if need be.
Loader = Callable[[Progress], ScoredSlide]


@dataclass(frozen=True)
class KnownSlide:
    """A slide or a core whose result is known. Thousands can be held, since none holds cells."""

    name: str
    path: Path
    case: str
    score: str
    load: Loader
    # The share of tumour nuclei that stain, where a person has estimated or counted it.
    percent: float | None = None
    is_blind: bool = True
    use: Use = "both"

    @property
    def weight(self) -> float:
        return 1 if self.is_blind else _IN_VIEW
