"""The score that some tiles come to together: a slide, a region or one piece of tissue."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_wheresee.assays import assay_for
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.scoring.decision.deciding import MOST_UNSCORED, decide, decide_by_area
from napari_wheresee.scoring.decision.evidence import Evidence, pool
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import Count, SampledCount, pool_counts
from napari_wheresee.scoring.results.decided import (
    Rule,
    SlideResult,
    TileResult,
    verdict_fields,
    withhold_score,
)
from napari_wheresee.scoring.results.reasons import Code, Reason

# How many tiles each one of a sample stands for.
Weights = Mapping[TileId, float]


@dataclass(frozen=True)
class Scope:
    """What a group of tiles is, and what is asked of it."""

    basis: Basis
    path: str = ""
    # None for the marker's default.
    rule: Rule | None = None
    # Whether a person has said where the invasive tumour is, and that no piece is a control.
    has_region: bool = False
    no_control: bool = False
    is_core: bool = False
    # Pieces and foci are found only among the tiles of one grid.
    on_grid: bool = True
    # A brief result has the verdict and its figures, but no caption, pieces or foci.
    brief: bool = False


def rule_for(model: ModelConfig, chosen: Rule | None, assay_name: str | None = None) -> Rule:
    if chosen not in (None, "guideline", "dominant"):
        raise WhereSeeError(f"The rule is guideline or dominant, not {chosen!r}.")
    assay = assay_for(model.marker, model.classes, assay_name)
    if chosen and assay and chosen not in assay.rules:
        raise WhereSeeError(f"{assay.marker} is a share of nuclei, and has no score by area.")
    if chosen == "guideline" and not assay:
        raise WhereSeeError(f"No guideline's rule is known for {model.marker}.")
    return chosen or ("guideline" if assay else "dominant")


def decide_group(
    tiles: Sequence[TileResult], scope: Scope, weights: Weights | None = None
) -> SlideResult:
    """Return the result of tiles that hold some tissue. It lists no tiles."""
    tiles = [tile for tile in tiles if not tile.lacks_score_for(Code.NO_TISSUE, Code.MARKED)]
    basis, factors = scope.basis, [weights[tile.id] if weights else 1 for tile in tiles]
    evidence = pool([tile.evidence for tile in tiles], factors)
    # A tile that was read out of its turn stands for no other, but its clusters are there.
    if weights:
        evidence = evidence._replace(clusters=pool([tile.evidence for tile in tiles]).clusters)
    count = _pooled_count(tiles, weights)
    # Slivers of a region are too many to list, but they are tissue.
    missed = [tile for tile in tiles if not (tile.score or tile.is_counted)]
    unscored = _tissue(missed, weights) / (_tissue(tiles, weights) or 1)
    result = SlideResult(
        scope.path,
        unscored=round(unscored, 12),
        area_mm2=area_mm2(tiles, basis, weights),
        cells=count,
        evidence=evidence,
    )
    result = _with_shares(result, evidence, basis)
    if reason := _too_much_missed(missed, unscored, sum(evidence.counted[:1]), weights):
        return withhold_score(result, reason)
    verdict = decide(evidence, count, basis, scope.has_region)
    if verdict.lacks_score_for(Code.NOTHING_SCORED) or (verdict.score and not result.shares):
        return withhold_score(result, commonest_reason(tiles))
    result = replace(result, **verdict_fields(verdict))
    if verdict.reason:
        return result
    by_area = decide_by_area(evidence, basis)
    result = replace(
        result,
        guideline_score=verdict.score if basis.assay else None,
        dominant_score=by_area.score if "dominant" in basis.rules else None,
    )
    if scope.rule != "dominant":
        return result
    kept = {name: getattr(verdict, name) for name in ("agent_score", "count_score", "warnings")}
    kept["ultralow"] = verdict.ultralow if by_area.score == verdict.score else None
    return replace(result, **verdict_fields(by_area) | kept)


def area_mm2(tiles: Sequence[TileResult], basis: Basis, weights: Weights | None = None) -> float:
    agent = basis.model.agent
    return _tissue(tiles, weights) * (agent.tile_size * agent.mpp / 1000) ** 2


def at_least_once(tiles: Sequence[TileResult], weights: Weights | None) -> Weights | None:
    """Return the weights for a part of a sample, in which every tile counts at least for itself."""
    return weights and {tile.id: max(1, weights[tile.id]) for tile in tiles}


def commonest_reason(tiles: Sequence[TileResult]) -> Reason:
    areas: Counter[Code] = Counter()
    examples: dict[Code, Reason] = {}
    for tile in tiles:
        if tile.reason:
            areas[tile.reason.code] += tile.tissue  # type: ignore[assignment]
            examples.setdefault(tile.reason.code, tile.reason)
    # In a sample, every tile with a score may have been read out of its turn.
    return examples[areas.most_common(1)[0][0]] if areas else Code.NOTHING_SCORED()


def _tissue(tiles: Sequence[TileResult], weights: Weights | None) -> float:
    return sum(tile.tissue * (weights[tile.id] if weights else 1) for tile in tiles)


def _pooled_count(tiles: Sequence[TileResult], weights: Weights | None) -> Count | None:
    counted = [(tile, tile.cells) for tile in tiles if tile.cells and tile.is_counted]
    if not counted:
        return None
    share = sum(tile.tissue for tile, _ in counted) / sum(tile.tissue for tile in tiles)
    count = pool_counts([cells for _, cells in counted], round(share, 12))
    if not weights:
        return count
    count = SampledCount.of(count, sum(cells.represented * weights[t.id] for t, cells in counted))
    return None if count.tumour and not count.represented.any() else count


def _with_shares(result: SlideResult, evidence: Evidence, basis: Basis) -> SlideResult:
    if not any(evidence.areas):
        return result
    shares, assay = np.divide(evidence.areas, sum(evidence.areas)), basis.assay
    result = replace(result, shares=dict(zip(basis.scores, shares.tolist(), strict=True)))
    if "dominant" not in basis.rules:
        return result
    return replace(
        result,
        complete_membrane=float(shares[assay.strong_grade :].sum()) if assay else None,
        # The chance that two places picked at random have different scores.
        heterogeneity=float(1 - shares @ shares),
    )


def _too_much_missed(
    missed: Sequence[TileResult], unscored: float, tumour: float, weights: Weights | None
) -> Reason | None:
    """Return a reason if too much tissue or tumour went unjudged for the rest to give the score."""
    lost = sum(t.cells.tumour * (weights[t.id] if weights else 1) for t in missed if t.cells)
    for share, of in ((unscored, "tissue"), (lost / max(1, lost + tumour), "tumour")):
        if share > MOST_UNSCORED:
            return Code.MOSTLY_UNSCORED(f"{share:.0%}", of, commonest_reason(missed))
    return None
