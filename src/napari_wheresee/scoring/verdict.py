"""The score that some tiles come to together: a slide, a region or one piece of tissue."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from napari_wheresee.assays.assay import Assay, at_least
from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.geometry import Box
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.method import scores_of
from napari_wheresee.scoring import nuclear
from napari_wheresee.scoring.count import SampledCount, pooled
from napari_wheresee.scoring.joining import joined
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult, withheld

MOST_UNSCORED = 1 / 3

# How many tiles each one of a sample stands for.
Weights = Mapping[Box, float]


def verdict_of(
    tiles: Sequence[TileResult],
    model: ModelConfig,
    assay: Assay | None,
    rule: Rule,
    weights: Weights | None = None,
) -> SlideResult:
    """Of tiles that hold some tissue. It has no path, and lists no tiles."""
    tiles = [tile for tile in tiles if not tile.lacks_score_for(Code.NO_TISSUE, Code.MARKED)]
    # Slivers of a region are too many to list, but they are tissue.
    missed = [tile for tile in tiles if not (tile.score or tile.is_counted)]
    unscored = _tissue(missed, weights) / (_tissue(tiles, weights) or 1)
    area = area_mm2(tiles, model, weights)
    result = SlideResult("", rule=rule, unscored=round(unscored, 12), area_mm2=area)
    result = _by_area(result, tiles, scores_of(model, assay), assay, weights)
    if assay and any(tile.cells for tile in tiles):
        result = _by_cells(result, tiles, assay, weights)
    tumour = result.cells.represented.sum() if result.cells else 0
    if reason := _too_much_missed(missed, unscored, tumour, weights):
        return withheld(result, reason)
    if result.reason:
        return replace(result, dominant_score=None)
    if result.shares is None:
        return replace(result, reason=commonest_reason(tiles), guideline_score=None)
    score = result.guideline_score if rule == "guideline" else result.dominant_score
    return replace(
        result, score=score, ultralow=result.ultralow if score == result.count_score else None
    )


def area_mm2(
    tiles: Sequence[TileResult], model: ModelConfig, weights: Weights | None = None
) -> float:
    return _tissue(tiles, weights) * (model.agent.tile_size * model.agent.mpp / 1000) ** 2


def _weight(tile: TileResult, weights: Weights | None) -> float:
    return weights[tile.box] if weights else 1


def _tissue(tiles: Sequence[TileResult], weights: Weights | None) -> float:
    return sum(tile.tissue * _weight(tile, weights) for tile in tiles)


def _by_area(
    result: SlideResult,
    tiles: Sequence[TileResult],
    classes: Sequence[str],
    assay: Assay | None,
    weights: Weights | None,
) -> SlideResult:
    areas = dict.fromkeys((*classes, None), 0.0)
    for tile in tiles:
        areas[tile.score] += tile.tissue * _weight(tile, weights)
    scored = np.array([areas[name] for name in classes])
    if not scored.any():
        return result
    shares = scored / scored.sum()
    reached = at_least(shares)
    if assay and assay.is_nuclear:
        return replace(result, shares=dict(zip(classes, shares.tolist(), strict=True)))
    return replace(
        result,
        shares=dict(zip(classes, shares.tolist(), strict=True)),
        guideline_score=classes[assay.grade(reached, (reached > 0).tolist())] if assay else None,
        dominant_score=classes[shares.argmax()],
        complete_membrane=float(reached[assay.strong_grade]) if assay else None,
        # The chance that two places picked at random have different scores.
        heterogeneity=float(1 - shares @ shares),
    )


def _by_cells(
    result: SlideResult, tiles: Sequence[TileResult], assay: Assay, weights: Weights | None
) -> SlideResult:
    counted = [tile for tile in tiles if tile.is_counted]
    if not counted:
        return result
    share = sum(tile.tissue for tile in counted) / sum(tile.tissue for tile in tiles)
    count = pooled([tile.cells for tile in counted if tile.cells], round(share, 12))
    if weights:
        cells = (tile.cells.represented * weights[tile.box] for tile in counted if tile.cells)
        count = SampledCount.of(count, sum(cells))
        if count.tumour and not count.represented.any():
            return result
    agent = None if assay.is_nuclear else _agents_grade(counted, assay, weights)
    answer, reading = joined(count, agent, assay), None if agent is None else assay.classes[agent]
    if isinstance(assay, Nuclear) and (reading := nuclear.agents_reading(counted)):
        classes = next([*tile.probabilities] for tile in counted if tile.probabilities)
        differs = nuclear.difference(reading, classes, answer.score or "", assay)
        answer = answer._replace(warnings=(*differs, *answer.warnings))
    return replace(
        result,
        cells=count,
        guideline_score=answer.score,
        reason=answer.reason,
        agent_score=reading,
        count_score=answer.count_score,
        ultralow=answer.ultralow,
        warnings=answer.warnings,
    )


def _agents_grade(tiles: Sequence[TileResult], assay: Assay, weights: Weights | None) -> int | None:
    """By the same rule, as if each tile's tumour cells were all as the agent reads the tile."""
    cells, clustered = np.zeros(len(assay.classes)), np.zeros(len(assay.classes), bool)
    for tile in tiles:
        if tile.agent_score and tile.cells:
            grade = assay.classes.index(tile.agent_score)
            # Strong staining that was not taken for tumour may be a tumour that was missed.
            missed = tile.cells.strays if tile.cells.tumour else tile.cells.total
            read = tile.cells.tumour + missed * (grade >= assay.strong_grade)
            cells[grade] += read * _weight(tile, weights)
            # One tile can stand for a cluster only if the count bears it out.
            borne_out = tile.score or tile.cells.clustered[grade]
            clustered[: grade + 1] |= bool(borne_out)
    if not cells.any():
        return None
    reached = at_least(cells / cells.sum())
    return assay.grade(reached, (clustered | (reached > MOST_UNSCORED)).tolist())


def _too_much_missed(
    missed: Sequence[TileResult], unscored: float, tumour: float, weights: Weights | None
) -> Reason | None:
    """A tumour that could not be judged must not leave the score to the rest."""
    lost = sum(tile.cells.tumour * _weight(tile, weights) for tile in missed if tile.cells)
    for share, of in ((unscored, "tissue"), (lost / max(1, lost + tumour), "tumour")):
        if share > MOST_UNSCORED:
            return Code.MOSTLY_UNSCORED(f"{share:.0%}", of, commonest_reason(missed))
    return None


def commonest_reason(tiles: Sequence[TileResult]) -> Reason:
    areas: Counter[Code] = Counter()
    examples: dict[Code, Reason] = {}
    for tile in tiles:
        if tile.reason:
            areas[tile.reason.code] += tile.tissue  # type: ignore[assignment]
            examples.setdefault(tile.reason.code, tile.reason)
    # In a sample, every tile with a score may have been read out of its turn.
    return examples[areas.most_common(1)[0][0]] if areas else Code.NOTHING_SCORED()
