"""A case's slides or cores together, for each assay."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.review.signing import score_at
from napari_wheresee.scoring.decision.cases import case_result
from napari_wheresee.scoring.decision.doubt import best_grade, count_grade
from napari_wheresee.scoring.decision.evidence import Evidence, pool, reach_of, with_grade
from napari_wheresee.scoring.results.decided import CaseResult
from napari_wheresee.study.specimens import Answer, Specimen


class Case(NamedTuple):
    name: str
    assay: str
    specimens: list[Specimen]

    @property
    def machine(self) -> CaseResult:
        basis = self.specimens[0].basis
        assert basis is not None
        parts = {each.name: each.machine for each in self.specimens}
        return case_result(self.name, parts, basis)

    def pooled(self, answers: Sequence[Answer | None]) -> Answer | None:
        """`answers` go with the specimens. There is none until each has one.

        Each weighs by its tumour cells. Without cells or percentages to pool, the highest stands.
        """
        if None in answers:
            return None
        given = [(s, a) for s, a in zip(self.specimens, answers, strict=True) if a and a.score]
        basis = self.specimens[0].basis
        if not (given and basis):
            return Answer(None)
        counts = [each.reviewed.cells for each, _ in given]
        weights = [count.tumour if count else 0 for count in counts]
        percents = [answer.percent for _, answer in given if answer.percent is not None]
        percent = percents[0] if len(given) == len(percents) == 1 else None
        if len(percents) == len(given) and all(weights):
            percent = float(np.average(percents, weights=weights))
        highest = max((a for _, a in given), key=lambda a: basis.scores.index(a.score or ""))
        if len({answer.score for _, answer in given}) == 1:
            return Answer(highest.score, percent, any(a.ultralow for _, a in given) or None)
        if not ((assay := basis.assay) and assay.tile_scores and all(weights)):
            return Answer(score_at(percent, basis) or highest.score, percent)
        as_signed = pool([_as_signed(each, answer, assay) for each, answer in given])
        grade = best_grade(as_signed, assay)
        ultralow = (
            None if grade else assay.is_ultralow(reach_of(as_signed.counted, as_signed.clusters))
        )
        return Answer(assay.scores[grade], percent, ultralow)


def _as_signed(specimen: Specimen, answer: Answer, assay: Assay) -> Evidence:
    evidence: Evidence = specimen.reviewed.evidence
    if answer.score == specimen.reviewed.score:
        return evidence
    return with_grade(
        evidence, assay.scores.index(answer.score or ""), count_grade(evidence, assay), 0
    )


def cases_of(specimens: Sequence[Specimen]) -> list[Case]:
    """A slide without a case is a case of its own. A core without one is in none."""
    grouped = defaultdict[tuple[str, str], list[Specimen]](list)
    for each in specimens:
        is_there = each.core is None or (each.case and not each.core.is_missing)
        if each.basis and is_there:
            grouped[each.case or each.slide, each.assay_name].append(each)
    return [Case(*key, members) for key, members in grouped.items()]
