"""From scored tiles to a slide's score. Every share is of tissue area."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.pieces import Group, pieces_of, touching
from napari_wheresee.scoring.results import (
    ULTRALOW,
    Patch,
    Rule,
    SlideResult,
    TileResult,
    close_call,
)

PROVISIONAL = (
    "Provisional: no tumour region is drawn, so shares are of all tissue area, "
    "not of invasive tumour cells."
)
OF_AREA = "Shares are of area, not of cells."
# ASCO/CAP 2018.
CATEGORIES = {
    "0": "Negative",
    "1+": "Negative (HER2-low)",
    "2+": "Equivocal: needs in-situ hybridisation (ISH)",
    "3+": "Positive",
}

_GUIDELINE_SHARE = 0.1
# Shares this near a cut-off could fall either side of it.
_NEAR = 0.05
_MOST_UNSCORED = 1 / 3
_GRADES_APART = 2


def as_percent(share: float) -> str:
    """With a decimal where it matters: near nothing, and near the guideline's cut-off."""
    return f"{share:.1%}" if 0 < share < _GUIDELINE_SHARE + _NEAR else f"{share:.0%}"


def rule_for(model: ModelConfig, chosen: Rule | None) -> Rule:
    if chosen not in (None, "guideline", "dominant"):
        raise WhereSeeError(f"The rule is guideline or dominant, not {chosen!r}.")
    if chosen == "guideline" and not model.is_her2:
        raise WhereSeeError(f"The guideline's rule is for HER2, not for {model.marker}.")
    return chosen or ("guideline" if model.is_her2 else "dominant")


def summarise(
    path: str,
    tiles: Sequence[TileResult],
    model: ModelConfig,
    rule: Rule | None = None,
    in_region: bool = False,
    on_grid: bool = True,
) -> SlideResult:
    """Pieces and foci are found among tiles `on_grid` only."""
    rule = rule_for(model, rule)
    listed = tuple(tile for tile in tiles if tile.reason not in refusals.EMPTY)
    result = SlideResult(path, tiles=listed, rule=rule, provisional=not in_region)
    if not any(tile.tissue for tile in listed):
        too_small = any(tile.reason == refusals.TOO_SMALL and tile.tissue for tile in tiles)
        return replace(result, reason=refusals.TOO_SMALL if too_small else refusals.NO_TISSUE)
    scored = _areas(listed, model)
    # Slivers of a region are too many to list, but they are tissue that got no score.
    total = sum(tile.tissue for tile in tiles if tile.reason != refusals.NO_TISSUE)
    unscored = max(0.0, 1 - float(scored.sum()) / total)
    result = replace(result, unscored=round(unscored, 12), area_mm2=total * _tile_mm2(model))
    if scored.any():
        result = _with_shares(result, scored / scored.sum(), model)
    if unscored > _MOST_UNSCORED:
        reason = f"{unscored:.0%} of the tissue could not be scored. {_commonest_reason(tiles)}"
        result = replace(result, reason=reason, guideline_score=None, dominant_score=None)
    else:
        result = _with_score(result, model)
    if on_grid:
        pieces = [_piece(group, model, rule) for group in pieces_of(listed)]
        foci = _foci(listed, result.score, model)
        result = replace(result, pieces=_largest_first(pieces), foci=foci)
    return replace(result, warnings=(*result.warnings, *_cautions(result, model)))


def _tile_mm2(model: ModelConfig) -> float:
    return (model.agent.tile_size * model.agent.mpp / 1000) ** 2


def _areas(tiles: Sequence[TileResult], model: ModelConfig) -> NDArray[np.float64]:
    areas = dict.fromkeys((*model.classes, None), 0.0)
    for tile in tiles:
        areas[tile.score] += tile.tissue
    return np.array([areas[name] for name in model.classes])


def _commonest_reason(tiles: Sequence[TileResult]) -> str | None:
    areas: Counter[str | None] = Counter()
    for tile in tiles:
        if tile.reason not in (None, refusals.NO_TISSUE):
            areas[tile.reason] += tile.tissue  # type: ignore[assignment]
    return areas.most_common(1)[0][0]


def _at_least(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    return shares[::-1].cumsum()[::-1]


def _grade(shares: NDArray[np.float64], rule: Rule | None) -> int:
    if rule == "dominant":
        return int(shares.argmax())
    grade = int(np.flatnonzero(_at_least(shares) > _GUIDELINE_SHARE + 1e-9)[-1])
    # Intense staining of 10% or less is equivocal, never negative.
    return max(grade, 2) if shares[3] else grade


def _with_shares(
    result: SlideResult, shares: NDArray[np.float64], model: ModelConfig
) -> SlideResult:
    her2 = model.is_her2
    return replace(
        result,
        shares=dict(zip(model.classes, shares.tolist(), strict=True)),
        guideline_score=model.classes[_grade(shares, "guideline")] if her2 else None,
        dominant_score=model.classes[_grade(shares, "dominant")],
        complete_membrane=float(shares[2:].sum()) if her2 else None,
        # The chance that two places picked at random have different scores.
        heterogeneity=float(1 - shares @ shares),
    )


def _with_score(result: SlideResult, model: ModelConfig) -> SlideResult:
    classes, shares = model.classes, np.array([*(result.shares or {}).values()])
    grade = _grade(shares, result.rule)
    score = classes[grade]
    counted = classes[grade:] if result.rule == "guideline" else (score,)
    deciding = [tile for tile in result.tiles if tile.score in counted]
    typical = max(deciding, key=lambda t: (t.score == score, bool(t.caption), t.confidence))
    caption = typical.caption
    if caption and not shares[grade]:
        caption = f"In part of the tissue only: {caption}"
    chances = np.average(
        [[(tile.probabilities or {})[name] for name in classes] for tile in deciding],
        axis=0,
        weights=[tile.tissue for tile in deciding],
    )
    warnings = (
        close_call(dict(zip(classes, chances, strict=True))),
        *_near_cut_offs(shares, result.rule, classes),
        ULTRALOW if model.is_her2 and grade == 0 else None,
    )
    return replace(
        result,
        score=score,
        confidence=float(chances[grade]),
        caption=caption,
        warnings=tuple(filter(None, warnings)),
    )


def _near_cut_offs(
    shares: NDArray[np.float64], rule: Rule | None, classes: Sequence[str]
) -> Iterator[str]:
    if rule == "dominant":
        second, first = np.argsort(shares)[-2:]
        if shares[first] - shares[second] < 2 * _NEAR:
            yield f"Near a tie: {classes[first]} and {classes[second]} cover about the same area."
        return
    # Strong staining holds the score at 2+, whatever the lower shares are.
    lowest = 3 if shares[3] else max(1, _grade(shares, rule))
    for name, share in zip(classes[lowest:], _at_least(shares)[lowest:], strict=True):
        if abs(share - _GUIDELINE_SHARE) <= _NEAR:
            yield f"Near the 10% cut-off: {share:.1%} of the scored area reaches {name}."


def _piece(group: Group, model: ModelConfig, rule: Rule) -> Patch:
    scored, total = _areas(group.tiles, model), sum(tile.tissue for tile in group.tiles)
    enough = scored.any() and 1 - scored.sum() / total <= _MOST_UNSCORED
    score = model.classes[_grade(scored / scored.sum(), rule)] if enough else None
    return Patch(*group.box, score, total * _tile_mm2(model))


def _foci(tiles: Sequence[TileResult], score: str | None, model: ModelConfig) -> tuple[Patch, ...]:
    """Touching tiles of one strong score, above the slide's. The strongest come first."""
    classes = model.classes
    lowest = max(len(classes) // 2, classes.index(score) + 1 if score else 0)
    return tuple(
        focus
        for name in reversed(classes[lowest:])
        for focus in _largest_first(
            [
                Patch(*group.box, name, sum(t.tissue for t in group.tiles) * _tile_mm2(model))
                for group in touching([tile for tile in tiles if tile.score == name])
            ]
        )
    )


def _largest_first(patches: Sequence[Patch]) -> tuple[Patch, ...]:
    return tuple(sorted(patches, key=lambda patch: -patch.area_mm2))


def _cautions(result: SlideResult, model: ModelConfig) -> Iterator[str]:
    if result.foci:
        count = f"{len(result.foci)} foci reach" if result.foci[1:] else "1 focus reaches"
        yield f"{count} up to {result.foci[0].score}."
    grades = [model.classes.index(piece.score) for piece in result.pieces if piece.score]
    if grades and max(grades) - min(grades) >= _GRADES_APART:
        span = f"{model.classes[min(grades)]} to {model.classes[max(grades)]}"
        yield f"Separate pieces of tissue score from {span}: exclude any that is a control."
    if result.score:
        if result.unscored and result.unscored >= 0.01:
            yield f"{result.unscored:.0%} of the tissue could not be scored."
        yield PROVISIONAL if result.provisional else OF_AREA
