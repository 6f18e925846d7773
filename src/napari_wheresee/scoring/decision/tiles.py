"""One tile's result, from what was measured in it."""

from dataclasses import fields, replace
from typing import Any

from napari_wheresee.scoring.decision.deciding import decide, with_score
from napari_wheresee.scoring.decision.evidence import Correction, at_grade, read_evidence
from napari_wheresee.scoring.decision.rescoring import with_grade
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import TileResult, Verdict
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.wording import explain_count

_MEASURED = (*(each.name for each in fields(MeasuredTile)), "cell_table")


def decide_tile(tile: MeasuredTile, basis: Basis) -> TileResult:
    """Return the tile's result. It is worked out once for each tile."""
    known = tile.worked_out.get("result")
    if known is None or (known[0] is not basis and known[0] != basis):
        result = decide_corrected(tile, basis, None)
        if (score := tile.recorded_score) and result.plausible:
            if score != result.score:
                # Or the slide would be decided against its own tiles.
                evidence = with_grade(result, basis.scores.index(score), basis.assay)
                result = replace(result, evidence=evidence)
            result = _with_area(with_score(result, score, basis), basis)
        known = tile.worked_out["result"] = basis, result
    found: TileResult = known[1]
    return found


def decide_corrected(tile: MeasuredTile, basis: Basis, correction: Correction | None) -> TileResult:
    """Return the result of a tile whose cells may have been counted again."""
    evidence, agent, count = read_evidence(tile, basis, correction), tile.agent, tile.cells
    doubt = agent and agent.doubt
    if reason := tile.refusal or (None if count else doubt):
        verdict, warnings = Verdict(reason=reason), []
    else:
        verdict = decide(evidence, count, basis)
        warnings = [Caution.AGENT_UNSURE(doubt)] * bool(doubt and verdict.plausible)
        warnings += [Caution.MARKS_LEFT_OUT()] * bool(tile.marked_cells)
        warnings += [Caution.OTHER_PIECE()] * bool(tile.piece.outline)
    found = {name: getattr(tile, name) for name in _MEASURED} | vars(verdict)
    if agent and verdict.plausible and (basis.is_graded or not doubt):
        found["probabilities"] = dict(zip(basis.model.classes, agent.chances, strict=True))
    if agent and count and basis.is_graded and not reason:
        found["agent_score"] = basis.model.classes[agent.grade]
    if verdict.lacks_score_for(Code.NO_TUMOUR, Code.NOT_NUCLEAR):
        found |= {"caption": None, "caption_source": None, "phrases": ()}
    elif verdict.score and count and basis.assay and not basis.is_graded:
        found |= {"caption": explain_count(count, basis.assay), "caption_source": "measurements"}
    found["warnings"] = (*verdict.warnings, *warnings)
    return _with_area(TileResult(**found, evidence=evidence), basis)


def give_score(tile: TileResult, score: str, basis: Basis) -> TileResult:
    """Return the tile as it counts with a person's score. Its measurements stay as they are."""
    if score == tile.score:
        return tile
    evidence = with_grade(tile, basis.scores.index(score), basis.assay)
    certain = {name: float(name == score) for name in basis.scores}
    category = basis.assay.category(score) if basis.assay else None
    given: dict[str, Any] = {"score": score, "plausible": (score,), "category": category}
    cleared: dict[str, Any] = dict.fromkeys(("reason", "confidence", "to_settle", "ultralow"))
    scored = replace(tile, **given | cleared, score_probabilities=certain, evidence=evidence)
    return _with_area(scored, basis)


def _with_area(tile: TileResult, basis: Basis) -> TileResult:
    """Enter its tissue under its score. The tile is new, so nobody sees it change."""
    tissue, scores = tile.tissue * bool(tile.score), basis.scores
    chances = tile.score_probabilities or dict.fromkeys(scores, 0.0)
    vars(tile)["evidence"] = tile.evidence._replace(
        areas=at_grade(tissue, scores.index(tile.score or scores[0]), len(scores)),
        chances=tuple(tissue * each for each in chances.values()),
    )
    return tile
