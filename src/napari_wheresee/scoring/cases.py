"""One result for a case that has several cores or slides."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from napari_wheresee.assays import Assay
from napari_wheresee.scoring.count import Count, pooled
from napari_wheresee.scoring.joining import joined, with_score
from napari_wheresee.scoring.results import CaseResult, SlideResult


def case_result(
    case: str, parts: Mapping[str, SlideResult], scores: Sequence[str], assay: Assay | None
) -> CaseResult:
    """`parts` are by name. One without a score adds no cells. Where no cells were counted there is
    nothing to pool, and the case has a score only if its parts agree."""
    scored = {name: part for name, part in parts.items() if part.score}
    if not scored:
        return CaseResult(case, tuple(parts))

    def strength(name: str) -> tuple[int, float]:
        part = scored[name]
        return scores.index(part.score or ""), (part.cells.positive or 0) if part.cells else 0

    top, discordant = max(scored, key=strength), len({p.score for p in scored.values()}) > 1
    counts = [part.cells for part in scored.values() if part.cells]
    score, ultralow, count = None if discordant else scored[top].score, None, None
    if assay and len(counts) == len(scored):
        count = pooled(counts, min(each.counted for each in counts))
        answer = joined(pooled([*_as_scored(scored.values(), assay)], 1), None, assay)
        score, ultralow = answer.score if discordant else score, answer.ultralow
    category = assay.category(score) if assay and score else None
    highest = scored[top].score
    return CaseResult(
        case, tuple(parts), top, highest, score, ultralow, category, count, discordant
    )


def _as_scored(parts: Iterable[SlideResult], assay: Assay) -> Iterator[Count]:
    """Where the agent has raised a score, pooling must not take it back."""
    for part in parts:
        if count := part.cells:
            score = part.guideline_score
            yield with_score(count, score, assay) if score and score != part.count_score else count
