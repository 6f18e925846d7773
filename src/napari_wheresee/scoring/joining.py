"""One answer from the two readers. The count gives the score, and the agent can stop it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.scoring.results import TileResult

GRADES_APART = 2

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


def joined(count: Count, agent: int | None, assay: Assay) -> Joined:
    classes, grade = assay.classes, grade_of(count, assay)
    strays = tuple(_of_strays(count, grade, assay))
    if grade is None:
        if agent is not None and agent >= assay.strong_grade:
            return Joined(None, Code.READERS_DISAGREE(classes[agent], "finds no tumour"), None)
        return Joined(None, Code.NO_TUMOUR(f"{count.total:,}"), None, None, strays)
    own = classes[grade]
    if agent is not None and abs(agent - grade) >= GRADES_APART:
        return Joined(None, Code.READERS_DISAGREE(classes[agent], own), own, None, strays)
    warnings = list(strays)
    if agent is not None and agent != grade:
        warnings.insert(
            0, f"The readers differ: the agent reads {classes[agent]}, and the count {own}."
        )
    if count.unsure:
        warnings.append("The count is unsure that these cells are tumour: check that they are.")
    if count.tumour < assay.enough_cells:
        warnings.append(
            f"Only {count.tumour} tumour cells were counted; a score should rest on at least "
            f"{assay.enough_cells}."
        )
    ultralow = assay.is_ultralow(count.at_least, count.clustered) if grade == 0 else None
    return Joined(own, None, own, ultralow, tuple(warnings))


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
