"""Asking whether a separate piece of tissue is a control, where the category hangs on that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.decision.deciding import with_plausible
from napari_wheresee.scoring.decision.groups import Scope, Weights, at_least_once, decide_group
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import (
    PossibleControl,
    SlideResult,
    TileResult,
    with_warnings,
    withhold_score,
)
from napari_wheresee.scoring.results.reasons import Code

# With more such islands the slide is an array, or its tumour is patchy.
_MOST_CONTROLS = 4
# No control is more than so many times as large as the rest of the tissue.
_LARGEST_CONTROL = 50


class _Candidate(NamedTuple):
    control: PossibleControl
    plausible_without: tuple[str, ...]
    # Whether leaving it out changes the category.
    matters: bool


def with_control_question(
    result: SlideResult, tiles: Sequence[TileResult], scope: Scope, weights: Weights | None
) -> SlideResult:
    """Withhold the score of `tiles` if leaving out their strongest or weakest tissue changes it."""
    islands, scores = defaultdict[int, list[TileResult]](list), scope.basis.scores
    for tile in tiles:
        if tile.tissue and not tile.lacks_score_for(Code.NO_TISSUE, Code.MARKED):
            islands[tile.piece.on_island].append(tile)
    if not (result.score and scope.basis.assay and len(islands.keys() - {0}) > 1):
        return result
    own = {n: _decide_part(held, scope, weights) for n, held in islands.items() if n}
    found = [*_candidates(result, islands, own, scope, weights)]
    if not any(each.matters for each in found):
        return result
    answers = [_answer(each.control) for each in found if each.matters]
    question = Code.CONTROL_QUESTION(
        f"With all the tissue, the result is {result.score}. {' '.join(answers)}"
    )
    possible = {*result.plausible, *(each.score for each in own.values() if each.score)}
    grades = [*map(scores.index, possible.union(*(each.plausible_without for each in found)))]
    plausible = scores[min(grades) : max(grades) + 1]
    if any(tile.recorded_score for tile in tiles):
        # A stored result keeps its score, and loses only its certainty.
        result = with_warnings(
            with_plausible(result, plausible, scope.basis), Caution.CONTROL_QUESTION(question)
        )
    else:
        result = replace(withhold_score(result, question), plausible=plausible)
    return replace(
        result,
        to_settle="To settle it, mark the control, or say that there is none (--no-control).",
        possible_controls=tuple(each.control for each in found),
    )


def _answer(control: PossibleControl) -> str:
    parts, without = len(control.islands), control.score_without
    which = f"{parts} pieces that read" if parts > 1 else "piece that reads"
    left = f"it is {without}" if without else "no tumour can be scored"
    return f"Without the {which} {control.score}, {left}."


def _candidates(
    result: SlideResult,
    islands: dict[int, list[TileResult]],
    own: dict[int, SlideResult],
    scope: Scope,
    weights: Weights | None,
) -> Iterator[_Candidate]:
    """Yield the strongest tissue and then the weakest, if either could be a control."""
    assay = scope.basis.assay
    assert assay is not None and result.score is not None
    by_category = defaultdict[str, list[int]](list)
    for score in assay.scores:
        for number in (number for number, each in own.items() if each.score == score):
            by_category[assay.category(score)].append(number)
    ranked = [*by_category.values()]
    for numbers in ranked[-1:] + ranked[:-1][:1]:
        held = [tile for number in numbers for tile in islands[number]]
        others = [tile for number in islands.keys() - numbers for tile in islands[number]]
        if len(numbers) > _MOST_CONTROLS or own.keys() <= {*numbers}:
            continue
        piece, rest = _decide_part(held, scope, weights), _decide_part(others, scope, weights)
        if rest.score:
            matters = assay.category(rest.score) != assay.category(result.score)
        else:
            # A small stained piece beside tissue without a score is how a control looks too.
            is_strong = result.score in assay.scores[assay.strong_grade :]
            matters = is_strong and (piece.area_mm2 or 0) < (rest.area_mm2 or 0)
        if (piece.area_mm2 or 0) <= _LARGEST_CONTROL * (rest.area_mm2 or 0):
            control = PossibleControl(
                *Box.holding(tile.box for tile in held),
                own[numbers[-1]].score,
                piece.area_mm2 or 0,
                score_without=rest.score,
                islands=tuple(sorted(numbers)),
            )
            yield _Candidate(control, rest.plausible, matters)


def _decide_part(tiles: Sequence[TileResult], scope: Scope, weights: Weights | None) -> SlideResult:
    return decide_group(tiles, scope, at_least_once(tiles, weights))
