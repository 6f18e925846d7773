"""A case's slides or cores together, for each assay."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_wheresee.cases.her2_status import BlockStatus, Her2Slide, block_statuses
from napari_wheresee.review.signing import score_at
from napari_wheresee.scoring.decision.cases import case_result
from napari_wheresee.scoring.results.decided import CaseResult
from napari_wheresee.study.specimens import Answer, Specimen


class Case(NamedTuple):
    name: str
    assay: str
    specimens: list[Specimen]
    # Its slides that have no result for this assay.
    lost: Sequence[Specimen] = ()

    @property
    def why_no_final(self) -> list[str]:
        lost = [
            f"{each.name} has no result. {each.problems[-1] if each.basis else each.machine.reason}"
            for each in self.lost
        ]
        waiting = (each for each in self.specimens if each.final is None)
        return [*lost, *(f"{each.name}: {each.source}." for each in waiting)]

    @property
    def machine(self) -> CaseResult:
        basis = self.specimens[0].basis
        assert basis is not None
        parts = {each.name: each.machine for each in self.specimens}
        return case_result(self.name, parts, basis)

    @property
    def her2_blocks(self) -> list[BlockStatus]:
        slides = [
            Her2Slide(each.block, bool(each.final), each.final and each.final.score, each.ish)
            for each in self.specimens
        ]
        return block_statuses(
            [*slides, *(Her2Slide(e.block, False, None, None) for e in self.lost)]
        )

    def final(self, answers: Sequence[Answer | None]) -> Answer | None:
        """Return the highest of the specimens' `answers`. There is none until each has one."""
        if None in answers or self.lost:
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
        is_whole = not (None in answers or self.lost) and len(percents) == len(given)
        if not (is_whole and percents and all(weights)):
            return None
        return float(np.average(percents, weights=weights))


def cases_of(specimens: Sequence[Specimen]) -> list[Case]:
    """Group by case and assay. A slide with no case stands alone, and such a core is left out."""
    grouped = defaultdict[tuple[str, str], list[Specimen]](list)
    lost = defaultdict[str, list[Specimen]](list)
    for each in specimens:
        name = each.case or each.slide
        if each.core and (each.core.is_missing or not each.case):
            continue
        if each.basis:
            grouped[name, each.assay_name].append(each)
        if not each.basis or each.expected_assay:
            lost[name].append(each)
    for name, own in lost.items():
        assays = {assay for case, assay in grouped if case == name}
        for each in own:
            if each.expected_assay or not assays:
                grouped.setdefault((name, each.expected_assay), [])
    # A slide whose assay is not known may be missing from any.
    return [
        Case(name, assay, members, [e for e in lost[name] if e.expected_assay in ("", assay)])
        for (name, assay), members in grouped.items()
    ]
