"""From scored tiles to a slide's result: its score, caption, pieces, foci and warnings."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from napari_wheresee.scoring.decision.controls import with_control_question
from napari_wheresee.scoring.decision.deciding import with_score
from napari_wheresee.scoring.decision.foci import foci_of
from napari_wheresee.scoring.decision.groups import (
    Scope,
    Weights,
    at_least_once,
    commonest_reason,
    decide_group,
    rule_for,
)
from napari_wheresee.scoring.decision.pieces import pieces_of
from napari_wheresee.scoring.decision.synopsis import write_caption
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.decided import (
    Patch,
    SlideResult,
    TileResult,
    label_result,
    withhold_score,
)
from napari_wheresee.scoring.results.reasons import EMPTY, Code

Summary = TypeVar("Summary", bound=SlideResult)
_NO_REGION = {
    False: "tumour region is drawn, so shares are of all tissue area, not of invasive tumour cells",
    True: "region is drawn, and the count does not tell invasive carcinoma from in-situ carcinoma "
    "or normal glands",
}


def summarise(
    tiles: Sequence[TileResult],
    scope: Scope,
    weights: Weights | None = None,
    unfinished: Collection[int] = (),
) -> SlideResult:
    """Return the result of the tiles. A sample has `weights`, and pieces that are `unfinished`."""
    basis = scope.basis
    rule = rule_for(basis.model, scope.rule, basis.method.assay)
    listed = tuple(tile for tile in tiles if not tile.lacks_score_for(*EMPTY))
    if not any(tile.tissue for tile in listed):
        too_small = any(tile.lacks_score_for(Code.TOO_SMALL) and tile.tissue for tile in tiles)
        result = SlideResult(scope.path, reason=(Code.TOO_SMALL if too_small else Code.NO_TISSUE)())
    else:
        result = decide_group(tiles, scope, weights)
    if scope.on_grid and not (scope.has_region or scope.no_control):
        result = with_control_question(result, tiles, scope, weights)
    provisional = not (scope.has_region or scope.is_core)
    result = replace(result, tiles=listed, rule=rule, provisional=provisional)
    if not scope.brief:
        result = replace(result, caption=write_caption(result, basis))
        if scope.on_grid and result.area_mm2:
            pieces = _pieces(listed, scope, weights, unfinished)
            result = replace(result, pieces=pieces, foci=foci_of(result, basis))
        marked = [Caution.MARKS_LEFT_OUT()] * any(tile.marked_cells for tile in tiles)
        result = replace(result, warnings=(*result.warnings, *marked, *_cautions(result)))
    return label_result(
        result, replace(basis.method, assay=basis.assay.name if basis.assay else None)
    )


def as_recorded(result: Summary, score: str | None, basis: Basis) -> Summary:
    """Return the result with the score that stood when it was signed, whatever is decided now."""
    if result.score and not score:
        return withhold_score(result, Code.OTHER("It had no score when it was signed."))
    if not (result.plausible and result.method and score in basis.scores) or score == result.score:
        return result
    result = replace(with_score(result, score or "", basis), possible_controls=())
    if result.rule == "guideline":
        result = replace(result, guideline_score=score)
    assert result.method is not None
    return label_result(replace(result, caption=write_caption(result, basis)), result.method)


def _pieces(
    tiles: Sequence[TileResult], scope: Scope, weights: Weights | None, unfinished: Collection[int]
) -> tuple[Patch, ...]:
    found = []
    for box, held in pieces_of(tiles, unfinished):
        own = decide_group(held, scope, at_least_once(held, weights))
        found.append(
            Patch(*box, own.score, own.area_mm2 or 0, own.cells, own.category, own.plausible)
        )
    return tuple(sorted(found, key=lambda piece: -piece.area_mm2))


def _cautions(result: SlideResult) -> Iterator[CodedWarning]:
    if result.foci:
        count = f"{len(result.foci)} foci reach" if result.foci[1:] else "1 focus reaches"
        yield Caution.FOCI(count, result.foci[0].score)
    if not result.score:
        return
    if disputed := sum(tile.lacks_score_for(Code.READERS_DISAGREE) for tile in result.tiles):
        yield Caution.DISPUTED_TILES("1 tile" if disputed == 1 else f"{disputed} tiles")
    if result.cells and any(tile.score and not tile.is_counted for tile in result.tiles):
        yield Caution.NOT_IN_COUNT()
    if result.unscored and result.unscored >= 0.01:
        missed = [tile for tile in result.tiles if not (tile.score or tile.is_counted)]
        cause = f" {commonest_reason(missed)}" if missed else ""
        yield Caution.UNSCORED_TISSUE(f"{result.unscored:.0%}", cause)
    if result.provisional:
        yield Caution.PROVISIONAL(_NO_REGION[result.cells is not None])
    elif result.cells is None:
        yield Caution.OF_AREA()
