"""One result for a case that has several cores or slides."""

from collections.abc import Mapping
from dataclasses import replace

from napari_wheresee.scoring.decision.deciding import decide, with_plausible, with_score
from napari_wheresee.scoring.decision.evidence import pool
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import pool_counts
from napari_wheresee.scoring.results.decided import CaseResult, SlideResult, verdict_fields


def case_result(case: str, parts: Mapping[str, SlideResult], basis: Basis) -> CaseResult:
    """Pool the `parts`, which are by name. One without a score adds nothing. Where no cells were
    counted, the case has a score only if its parts agree."""
    scored = {name: part for name, part in parts.items() if part.score}
    if not scored:
        return CaseResult(case, tuple(parts))

    def strength(name: str) -> tuple[int, float]:
        part = scored[name]
        return basis.scores.index(part.score or ""), (part.cells and part.cells.positive) or 0

    top, discordant = max(scored, key=strength), len({p.score for p in scored.values()}) > 1
    counts, highest = [part.cells for part in scored.values() if part.cells], scored[top].score
    count = (
        pool_counts(counts, min(c.counted for c in counts)) if len(counts) == len(scored) else None
    )
    result = CaseResult(case, tuple(parts), top, highest, count, discordant)
    if discordant and count is None:
        return result
    verdict = decide(pool([part.evidence for part in scored.values()]), count, basis, True)
    result = replace(result, **verdict_fields(verdict))
    result = result if discordant else with_score(result, highest or "", basis)
    # What no part can rule out, they cannot together.
    open_in_all = set.intersection(*({*part.plausible} for part in scored.values()))
    return with_plausible(result, [*open_in_all], basis)
