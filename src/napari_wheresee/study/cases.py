"""A case's slides or cores together, for each assay."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_wheresee.review.signing import score_at
from napari_wheresee.scoring.decision.cases import case_result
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

    def final(self, answers: Sequence[Answer | None]) -> Answer | None:
        """Return the highest of the specimens' `answers`. There is none until each has one."""
        if None in answers:
            return None
        given, basis = [each for each in answers if each and each.score], self.specimens[0].basis
        if not (given and basis):
            return Answer(None)
        percent = self.pooled_percent(answers)
        if basis.assay and basis.assay.is_pooled and percent is not None:
            return Answer(score_at(percent, basis), percent)
        return max(
            given,
            key=lambda a: (basis.scores.index(a.score or ""), bool(a.ultralow), a.percent or 0),
        )

    def pooled_percent(self, answers: Sequence[Answer | None]) -> float | None:
        """Weigh the answers' percentages by their tumour cells, if each answer has both."""
        given = [(s, a) for s, a in zip(self.specimens, answers, strict=True) if a and a.score]
        percents = [answer.percent for _, answer in given if answer.percent is not None]
        weights = [s.reviewed.cells.tumour if s.reviewed.cells else 0 for s, _ in given]
        if None in answers or not percents or len(percents) < len(given) or not all(weights):
            return None
        return float(np.average(percents, weights=weights))


def cases_of(specimens: Sequence[Specimen]) -> list[Case]:
    """A slide without a case is a case of its own. A core without one is in none."""
    grouped = defaultdict[tuple[str, str], list[Specimen]](list)
    for each in specimens:
        is_there = each.core is None or (each.case and not each.core.is_missing)
        if each.basis and is_there:
            grouped[each.case or each.slide, each.assay_name].append(each)
    return [Case(*key, members) for key, members in grouped.items()]
