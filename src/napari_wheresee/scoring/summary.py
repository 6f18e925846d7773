"""From scored tiles to a slide's result: its score, caption, pieces, foci and warnings."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from napari_wheresee.assays import assay_for
from napari_wheresee.assays.assay import Assay, at_least
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.method import Method, scores_of
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.flaws import MARKS_LEFT_OUT, warnings_of
from napari_wheresee.scoring.joining import GRADES_APART
from napari_wheresee.scoring.pieces import pieces_of, touching
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import (
    Patch,
    Rule,
    SlideResult,
    TileResult,
    close_call,
    labelled,
)
from napari_wheresee.scoring.synopsis import synopsis
from napari_wheresee.scoring.verdict import (
    Weights,
    area_mm2,
    commonest_reason,
    verdict_of,
)
from napari_wheresee.scoring.wording import why

PROVISIONAL = (
    "Provisional: no tumour region is drawn, so shares are of all tissue area, "
    "not of invasive tumour cells."
)
PROVISIONAL_COUNT = (
    "Provisional: no region is drawn, and the count does not tell invasive carcinoma from "
    "in-situ carcinoma, normal glands or a control."
)
OF_AREA = "Shares are of area, not of cells."

# Shares this near a cut-off could fall either side of it.
_NEAR = 0.05


def rule_for(model: ModelConfig, chosen: Rule | None, assay_name: str | None = None) -> Rule:
    if chosen not in (None, "guideline", "dominant"):
        raise WhereSeeError(f"The rule is guideline or dominant, not {chosen!r}.")
    assay = assay_for(model.marker, model.classes, assay_name)
    if chosen == "dominant" and assay and assay.is_nuclear:
        raise WhereSeeError(f"{assay.marker} is a share of nuclei, and has no score by area.")
    if chosen == "guideline" and not assay:
        raise WhereSeeError(f"No guideline's rule is known for {model.marker}.")
    return chosen or ("guideline" if assay else "dominant")


def summarise(
    path: str,
    tiles: Sequence[TileResult],
    model: ModelConfig,
    rule: Rule | None = None,
    in_region: bool = False,
    on_grid: bool = True,
    method: Method | None = None,
    brief: bool = False,
    weights: Weights | None = None,
    unfinished: Collection[int] = (),
) -> SlideResult:
    """Pieces and foci are found among tiles `on_grid` only. A `brief` result has the score and
    its figures, but no confidence, caption, pieces, foci or cautions. A sample has `weights`, and
    the numbers of the pieces that are `unfinished`."""
    method = method or Method()
    rule = rule_for(model, rule, method.assay)
    assay = assay_for(model.marker, model.classes, method.assay)
    is_nuclear = bool(assay and assay.is_nuclear)
    listed = tuple(tile for tile in tiles if not tile.lacks_score_for(*refusals.EMPTY))
    if any(tile.tissue for tile in listed):
        result = verdict_of(tiles, model, assay, rule, weights)
    else:
        too_small = any(tile.lacks_score_for(Code.TOO_SMALL) and tile.tissue for tile in tiles)
        result = SlideResult("", reason=(Code.TOO_SMALL if too_small else Code.NO_TISSUE)())
    result = replace(result, path=path, tiles=listed, rule=rule, provisional=not in_region)
    method = replace(method, assay=assay.name if assay else None)
    if brief:
        return labelled(result, method)
    if result.score and assay and result.cells and is_nuclear:
        result = replace(result, caption=why(result.cells, assay))
    elif result.score:
        result = _with_evidence(result, model.classes, assay)
    if on_grid and result.area_mm2:
        pieces = []
        for box, held in pieces_of(listed, unfinished):
            own = weights and {tile.box: max(1, weights[tile.box]) for tile in held}
            piece = verdict_of(held, model, assay, rule, own)
            pieces.append(Patch(*box, piece.score, area_mm2(held, model, own), piece.cells))
        foci = () if is_nuclear else _foci(listed, result.score, model)
        result = replace(result, pieces=_largest_first(pieces), foci=foci)
    marked = [MARKS_LEFT_OUT] * any(tile.marked_cells for tile in tiles)
    cautions = _cautions(result, scores_of(model, assay))
    result = replace(result, warnings=(*result.warnings, *marked, *cautions))
    return labelled(result, method)


def _with_evidence(result: SlideResult, classes: Sequence[str], assay: Assay | None) -> SlideResult:
    score = result.score or ""
    grade, scored = classes.index(score), [tile for tile in result.tiles if tile.score]
    counted = classes[grade:] if result.rule == "guideline" else (score,)
    deciding = [tile for tile in scored if tile.score in counted] or scored

    chances = np.average(
        [[(tile.probabilities or {})[name] for name in classes] for tile in deciding],
        axis=0,
        weights=[tile.tissue for tile in deciding],
    )
    alone = result.cells is None
    warnings = (
        *result.warnings,
        close_call(dict(zip(classes, chances, strict=True))) if alone else None,
        *(_near_cut_off(result, assay) if assay and result.rule == "guideline" else _tie(result)),
        assay.absence_unproven if assay and alone and grade == 0 else None,
    )
    return replace(
        result,
        confidence=float(chances[grade]),
        caption=(
            synopsis(result, result.cells, assay)
            if result.cells and assay
            else _typical_caption(deciding, score, classes)
        ),
        warnings=tuple(filter(None, warnings)),
    )


def _typical_caption(tiles: Sequence[TileResult], score: str, classes: Sequence[str]) -> str | None:
    typical = max(tiles, key=lambda t: (t.score == score, bool(t.caption), t.confidence))
    if typical.caption and classes.index(typical.score or "") > classes.index(score):
        return f"In part of the tissue only: {typical.caption}"
    return typical.caption


def _tie(result: SlideResult) -> Iterator[str]:
    shares = result.shares or {}
    second, first = sorted(shares, key=shares.__getitem__)[-2:]
    if shares[first] - shares[second] < 2 * _NEAR:
        yield f"Near a tie: {first} and {second} cover about the same area."


def _near_cut_off(result: SlideResult, assay: Assay) -> Iterator[str]:
    """Only of shares that would change the score by crossing it."""
    if (cut_off := assay.deciding_share) is None:
        return
    if count := result.cells:
        reached, clustered, of = count.at_least, count.clustered, "the tumour cells reach"
    else:
        reached = at_least(np.array([*(result.shares or {}).values()]))
        clustered, of = tuple((reached > 0).tolist()), "the scored area reaches"
    for grade, share in enumerate(reached):
        if grade and abs(share - cut_off) <= _NEAR:
            either_side = (
                np.where(np.arange(len(reached)) == grade, cut_off + by, reached)
                for by in (-_NEAR, _NEAR)
            )
            if len({assay.grade(each, clustered) for each in either_side}) > 1:
                yield f"Near the {cut_off:.0%} cut-off: {share:.1%} of {of} {assay.classes[grade]}."


def _strongest_in(tile: TileResult, classes: Sequence[str]) -> int:
    """The highest grade that either reader saw here, even if it did not make the tile's score."""
    # Where the count has scored a tile, it has also answered what the agent saw.
    named = (tile.score,) if tile.score else (tile.agent_score, tile.count_score)
    grades = [classes.index(name) for name in named if name]
    if count := tile.cells:
        grades += [grade for grade, found in enumerate(count.clustered) if found]
        grades += [len(classes) // 2] * bool(count.strays)
    return max(grades, default=0)


def _foci(tiles: Sequence[TileResult], score: str | None, model: ModelConfig) -> tuple[Patch, ...]:
    """Touching tiles with one strong grade, above the slide's. The strongest come first."""
    classes = model.classes
    lowest = max(len(classes) // 2, classes.index(score) + 1 if score else 0)
    graded = [(tile, _strongest_in(tile, classes)) for tile in tiles]
    return tuple(
        focus
        for grade in reversed(range(lowest, len(classes)))
        for focus in _largest_first(
            [
                Patch(*group.box, classes[grade], area_mm2(group.tiles, model))
                for group in touching([tile for tile, seen in graded if seen == grade])
            ]
        )
    )


def _largest_first(patches: Sequence[Patch]) -> tuple[Patch, ...]:
    return tuple(sorted(patches, key=lambda patch: -patch.area_mm2))


def _cautions(result: SlideResult, scores: Sequence[str]) -> Iterator[str]:
    if result.foci:
        count = f"{len(result.foci)} foci reach" if result.foci[1:] else "1 focus reaches"
        yield f"{count} up to {result.foci[0].score}."
    grades = [scores.index(piece.score) for piece in result.pieces if piece.score]
    if grades and max(grades) - min(grades) >= GRADES_APART:
        span = f"{scores[min(grades)]} to {scores[max(grades)]}"
        yield f"Separate pieces of tissue score from {span}: check whether one is a control."
    if result.score in scores[:-1] or result.lacks_score_for(Code.NO_TUMOUR):
        yield from warnings_of([(tile.tissue, tile.flaws) for tile in result.tiles])
    if not result.score:
        return
    if disputed := sum(tile.lacks_score_for(Code.READERS_DISAGREE) for tile in result.tiles):
        tiles = "1 tile" if disputed == 1 else f"{disputed} tiles"
        yield f"The readers disagree on {tiles}, whose cells are counted all the same."
    if result.cells and any(tile.score and not tile.cells for tile in result.tiles):
        yield "Tiles that you scored, where no cells could be counted, are not in the count."
    if result.unscored and result.unscored >= 0.01:
        missed = [tile for tile in result.tiles if not (tile.score or tile.is_counted)]
        cause = f" {commonest_reason(missed)}" if missed else ""
        yield f"{result.unscored:.0%} of the tissue could not be scored.{cause}"
    if result.cells is None:
        yield PROVISIONAL if result.provisional else OF_AREA
    elif result.provisional:
        yield PROVISIONAL_COUNT
