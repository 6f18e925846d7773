"""The one decision: from the evidence of a tile, a piece, a core, a sample or a slide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from napari_wheresee.assays import Assay
from napari_wheresee.scoring.decision import doubt, open_questions
from napari_wheresee.scoring.decision.doubt import Imaging, ReaderErrors
from napari_wheresee.scoring.decision.evidence import Conditions, Evidence, ends_of, reach_of
from napari_wheresee.scoring.decision.open_questions import Question
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.decided import Result, Verdict, with_warnings
from napari_wheresee.scoring.results.reasons import Code, Reason

# No score is given where more of the tumour than this could not be judged.
MOST_UNSCORED = 1 / 3
# The odds against the best score of one that hangs on an open question.
_OPEN_ODDS = 0.5
# Another marker's stain shows in so many cells, and in this share of all. A few brown plasma cells
# or granules do not make one.
_FEWEST_ELSEWHERE, _LEAST_SHARE_ELSEWHERE = 15, 0.02
# Black cytoplasm passes for stained nuclei, so it needs only this many for each of those. Real
# nuclear stains gave at most a quarter.
_ELSEWHERE_FOR_EACH_STAINED = 0.5

# The step that settles each warning, from the most pressing.
_SETTLED_BY = {
    Caution.CONTROL_OUTSIDE_BAND: "check the staining run",
    Caution.MAY_BE_IN_SITU: "draw a region around the invasive tumour",
    Caution.NUCLEAR_SIZE: "check the pixel size",
    Caution.DEPENDS_ON_TUMOUR: "brush the cells that are tumour",
    Caution.STRAY_NUCLEI: "brush the stained nuclei that are tumour",
    Caution.FEW_CELLS: "score more of the tumour",
    Caution.DARK: "compare the stain with a control from the same run",
    Caution.CLIPPED: "scan it again with less light",
    Caution.SOFT: "scan it again in focus",
    Caution.COARSE: "scan it at 0.5 µm per pixel or finer",
    Caution.READERS_DIFFER: "judge the glimpses and the cells by eye",
}
_BY_EYE = "judge the cells nearest the cut-off by eye"


def decide(
    evidence: Evidence,
    count: Count | None,
    basis: Basis,
    has_region: bool = False,
    errors: ReaderErrors | None = None,
) -> Verdict:
    """Return the best score, the plausible ones and their probabilities, or why there is none.

    `count` holds the measured figures behind the evidence. `has_region` tells that a person has
    said where the invasive tumour is. Without `errors`, the bundled ones are used.
    """
    if (assay := basis.assay) is None:
        return decide_by_area(evidence, basis)
    if count and _is_another_stain(count):
        return Verdict(reason=Code.NOT_NUCLEAR(assay.marker))
    if any(evidence.leeway):
        fewest, most = (
            decide(each, count, basis, has_region, errors) for each in ends_of(evidence)
        )
        return _join_ends(fewest, most, basis)
    margins, imaging = doubt.join_margins(evidence, assay), Imaging.of(evidence, basis)
    best = sum(margin > 0 for margin in margins)
    questions = [*open_questions.of_cells(count, best, assay)] if count else []
    questions += open_questions.of_pixel_size(count, basis) if count else ()
    questions += open_questions.of_imaging(imaging, best, basis)
    verdict = _own_scores(evidence, count, basis, assay)
    if not margins:
        reason = Code.NO_TUMOUR(f"{count.total:,}") if count else Code.NOTHING_SCORED()
        return replace(verdict, reason=reason, warnings=_warnings(questions))
    questions = [*open_questions.of_readers(evidence, assay), *questions]
    questions += () if has_region else open_questions.of_nests(evidence, best, assay)
    met = Conditions(*evidence.conditions)
    errors = errors or doubt.errors_for(assay, 1 + met.more_doubt / (met.whole or 1))
    odds = doubt.odds_of_grades(margins, imaging, evidence.counted[0], assay, errors)
    grades = [each.grade for each in questions if each.grade is not None]
    verdict = _with_odds(verdict, odds, best, grades, basis)
    if dispute := _dispute(evidence, verdict):
        cleared = replace(verdict, score=None, confidence=None, category=None)
        return replace(cleared, reason=dispute, warnings=_warnings(questions))
    warnings = (*_differences(verdict, basis), *_warnings(questions))
    verdict = replace(verdict, warnings=warnings)
    return _with_advice(_with_ultralow(verdict, evidence, assay) if best == 0 else verdict, assay)


def decide_by_area(evidence: Evidence, basis: Basis) -> Verdict:
    """Return the score that covers the largest area, with the mean probabilities of the tiles."""
    if not any(evidence.areas):
        return Verdict(reason=Code.NOTHING_SCORED())
    best = evidence.areas.index(max(evidence.areas))
    odds = [min(1, each / (evidence.chances[best] or 1)) for each in evidence.chances]
    return _with_advice(_with_odds(Verdict(), odds, best, [], basis), basis.assay)


def with_score(result: Result, score: str, basis: Basis) -> Result:
    """Return the result with a score that is on record, and which must therefore lead."""
    if score == result.score:
        return result
    chances = [(result.score_probabilities or {}).get(each, 0) for each in basis.scores]
    odds = [each / (max(chances) or 1) for each in chances]
    grades = [*map(basis.scores.index, result.plausible)]
    result = _with_odds(result, odds, basis.scores.index(score), grades, basis)
    return _with_advice(replace(result, reason=None, ultralow=None), basis.assay)


def with_plausible(result: Result, scores: Sequence[str], basis: Basis) -> Result:
    """Return a scored result in which these scores are plausible too."""
    if not (result.score and result.score_probabilities) or {*scores} <= {*result.plausible}:
        return result
    odds = [each / (result.confidence or 1) for each in result.score_probabilities.values()]
    best, *grades = map(basis.scores.index, (result.score, *scores))
    return _with_advice(_with_odds(result, odds, best, grades, basis), basis.assay)


def _join_ends(fewest: Verdict, most: Verdict, basis: Basis) -> Verdict:
    """Join the verdicts of the fewest and most cells that people's scores allow. The fewest give
    the best score."""
    if fewest.score != most.score:
        return with_plausible(fewest, most.plausible, basis)
    if fewest.ultralow and not (most.ultralow or most.warns_of(Caution.MAY_BE_ULTRALOW)):
        is_open = Caution.MAY_BE_ULTRALOW((basis.assay and basis.assay.ultralow_name) or "0+")
        return _with_advice(with_warnings(most, is_open), basis.assay)
    # The fewest cells lie at a cut-off only because they were put there.
    return most


def _with_odds(
    verdict: Result, odds: Sequence[float], best: int, open_grades: Sequence[int], basis: Basis
) -> Result:
    scores, odds = basis.scores, [*odds]
    odds[best] = 1
    for grade in open_grades:
        odds[grade] = max(odds[grade], _OPEN_ODDS)
    likely = [grade for grade, each in enumerate(odds) if each >= doubt.PLAUSIBLE_ODDS]
    for grade in range(likely[0], likely[-1]):
        # A score that lies between two others is no less likely than both.
        odds[grade] = max(odds[grade], min(max(odds[: grade + 1]), max(odds[grade:])))
    plausible, total = scores[likely[0] : likely[-1] + 1], sum(odds)
    return replace(
        verdict,
        score=scores[best],
        plausible=plausible,
        score_probabilities={name: each / total for name, each in zip(scores, odds, strict=True)},
        confidence=1 / total,
        category=basis.assay.category_of(plausible) if basis.assay else None,
    )


def _own_scores(evidence: Evidence, count: Count | None, basis: Basis, assay: Assay) -> Verdict:
    """Return what each reader says by itself, whatever a person has said since."""
    reach, agent = evidence.agent_own, None
    if assay.is_graded:
        agent = doubt.grade_of_tiles(reach, evidence.agent_own_clusters, assay)
    elif reach[0]:
        cells = [each - above for each, above in zip(reach, (*reach[1:], 0), strict=True)]
        agent = cells.index(max(cells))
    return Verdict(
        agent_score=None if agent is None else basis.model.classes[agent],
        count_score=assay.scores[assay.grade(count.reach)] if count and count.tumour else None,
    )


def _is_another_stain(count: Count) -> bool:
    least = _ELSEWHERE_FOR_EACH_STAINED * (count.strays + sum([*count.by_class.values()][1:]))
    return count.elsewhere >= max(_FEWEST_ELSEWHERE, _LEAST_SHARE_ELSEWHERE * count.total, least)


def _dispute(evidence: Evidence, verdict: Verdict) -> Reason | None:
    met = Conditions(*evidence.conditions)
    if met.disputed <= MOST_UNSCORED * met.whole:
        return None
    return Code.READERS_DISAGREE(verdict.agent_score, verdict.count_score or "finds no tumour")


def _differences(verdict: Verdict, basis: Basis) -> Iterator[CodedWarning]:
    agent, count = both = verdict.agent_score, verdict.count_score
    classes, scores = basis.model.classes, basis.scores
    # An agent for a percentage has its maker's own classes, so only opposite ends can differ.
    opposite = both in ((classes[0], scores[-1]), (classes[-1], scores[0]))
    if agent and count and (agent != count if basis.is_graded else opposite):
        yield Caution.READERS_DIFFER(agent, count)


def _warnings(questions: Sequence[Question]) -> tuple[CodedWarning, ...]:
    return tuple(each.warning for each in questions if each.warning)


def _with_ultralow(verdict: Verdict, evidence: Evidence, assay: Assay) -> Verdict:
    if not evidence.counted[0]:
        unassessed = Caution.ULTRALOW_UNASSESSED(assay.ultralow_name or "0+")
        return replace(verdict, warnings=(*verdict.warnings, unassessed))
    ultralow = assay.is_ultralow(reach_of(evidence.counted, evidence.clusters))
    is_open = assay.ultralow_name and not ultralow and evidence.counted[1]
    warnings = [Caution.MAY_BE_ULTRALOW(assay.ultralow_name)] * bool(is_open)
    return replace(verdict, ultralow=ultralow, warnings=(*verdict.warnings, *warnings))


def _with_advice(verdict: Result, assay: Assay | None) -> Result:
    if not verdict.plausible[1:]:
        is_open = verdict.warns_of(Caution.MAY_BE_ULTRALOW)
        return replace(
            verdict, to_settle="To settle it, judge the stained cells by eye." if is_open else None
        )
    step = next((step for code, step in _SETTLED_BY.items() if verdict.warns_of(code)), _BY_EYE)
    test = assay and assay.further_test(verdict.plausible)
    return replace(verdict, to_settle=f"To settle it, {step}{f', or {test}' if test else ''}.")
