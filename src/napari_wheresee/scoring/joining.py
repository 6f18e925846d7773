"""One answer from the two readers. The count gives the score, and the agent can stop it. In a
coarse image the agent can also raise a negative one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.scoring import nuclear
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.flaws import warnings_of
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.wording import why

GRADES_APART = 2

_RAISED = "The higher score is given, because the count misses faint membranes in coarse images."
# The agent alone would give no score for these, but the tissue itself is sound.
_AGENT_UNSURE = (Code.DIVIDED, Code.TOO_PALE)


class Joined(NamedTuple):
    score: str | None
    reason: Reason | None
    # Of the count alone.
    count_score: str | None
    ultralow: bool | None = None
    warnings: tuple[str, ...] = ()


def grade_of(count: Count, assay: Assay) -> int | None:
    return assay.grade(count.at_least, count.clustered) if count.tumour else None


def with_score(count: Count, score: str, assay: Assay) -> Count:
    """As it must be pooled with others, if it has been given this score."""
    grade, own = assay.classes.index(score), grade_of(count, assay)
    return count if grade == own else count.overruled(grade, own)


def joined(count: Count, agent: int | None, assay: Assay) -> Joined:
    if isinstance(assay, Nuclear):
        return _of_nuclei(count, assay)
    classes, grade = assay.classes, grade_of(count, assay)
    strays = tuple(_of_strays(count, grade, assay))
    if grade is None:
        if agent is not None and agent >= assay.strong_grade:
            return Joined(None, Code.READERS_DISAGREE(classes[agent], "finds no tumour"), None)
        return Joined(None, Code.NO_TUMOUR(f"{count.total:,}"), None, None, strays)
    own = classes[grade]
    if agent is not None and abs(agent - grade) >= GRADES_APART:
        return Joined(None, Code.READERS_DISAGREE(classes[agent], own), own, None, strays)
    warnings = [*strays, *_of_tumour(count, assay)]
    if agent is not None and agent != grade:
        differ = f"The readers differ: the agent reads {classes[agent]}, and the count {own}."
        # Never to the top score, which can lead to treatment with no further test.
        if count.coarse and grade < agent <= assay.strong_grade:
            return Joined(classes[agent], None, own, None, (f"{differ} {_RAISED}", *warnings))
        warnings.insert(0, differ)
    ultralow = assay.is_ultralow(count.at_least, count.clustered) if grade == 0 else None
    return Joined(own, None, own, ultralow, tuple(warnings))


def _of_nuclei(count: Count, assay: Nuclear) -> Joined:
    if reason := nuclear.other_stain(count, assay):
        return Joined(None, reason, None)
    cautions = tuple(nuclear.cautions(count, assay))
    if (grade := grade_of(count, assay)) is None:
        return Joined(None, Code.NO_TUMOUR(f"{count.total:,}"), None, None, cautions)
    score = assay.scores[grade]
    return Joined(score, None, score, None, (*_of_tumour(count, assay), *cautions))


def _of_tumour(count: Count, assay: Assay) -> Iterator[str]:
    if count.unsure:
        yield "The count is unsure that these cells are tumour: check that they are."
    if count.tumour < assay.enough_cells:
        yield (
            f"Only {count.tumour} tumour cells were counted; a score should rest on at least "
            f"{assay.enough_cells}."
        )


def _of_strays(count: Count, grade: int | None, assay: Assay) -> Iterator[str]:
    if count.strays and (grade or 0) < assay.strong_grade:
        cells = "1 cell" if count.strays == 1 else f"{count.strays:,} cells"
        yield f"Strong membrane staining was found in {cells} not taken for tumour."


def with_count(tile: TileResult, count: Count, assay: Assay) -> TileResult:
    """`tile` is the agent's own result."""
    if tile.reason and not tile.lacks_score_for(*_AGENT_UNSURE):
        return replace(tile, cells=replace(count, counted=0.0))
    count = replace(count, counted=1.0)
    chances = tile.glimpses[-1].chances
    agent = int(np.argmax(chances))
    answer = joined(count, agent, assay)
    both = replace(
        tile,
        score=answer.score,
        reason=answer.reason,
        agent_score=assay.classes[agent],
        count_score=answer.count_score,
        ultralow=answer.ultralow,
        cells=count,
        warnings=answer.warnings,
    )
    if both.lacks_score_for(Code.NO_TUMOUR):
        return replace(both, probabilities=None)
    kept = [each for each in tile.warnings if each != assay.absence_unproven]
    if tile.reason:
        kept.append(f"The agent is unsure. {tile.reason}")
    probabilities = dict(zip(assay.classes, chances, strict=True))
    return replace(both, probabilities=probabilities, warnings=(*answer.warnings, *kept))


def with_nuclei(tile: TileResult, count: Count, assay: Nuclear) -> TileResult:
    """Of a tile whose pixels are sound, for the first count or a corrected one."""

    def said(of: Count) -> list[str]:
        score, classes = (answer := _of_nuclei(of, assay)).score, [*(tile.probabilities or ())]
        differs = nuclear.difference(tile.agent_score, classes, score or "", assay)
        flaws = [*warnings_of([(1, tile.flaws)])] * (score in assay.scores[:-1])
        return [*differs, *answer.warnings, *flaws]

    answer, outdated = _of_nuclei(count, assay), said(tile.cells) if tile.cells else []
    return replace(
        tile,
        score=answer.score,
        reason=answer.reason,
        count_score=answer.count_score,
        cells=count,
        caption=why(count, assay) if answer.score else None,
        caption_source="measurements" if answer.score else None,
        warnings=(*said(count), *(each for each in tile.warnings if each not in outdated)),
    )
