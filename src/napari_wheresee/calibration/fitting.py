"""A calibration from slides of known score, and the same without each of their cases."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.calibration import Calibration
from napari_wheresee.calibration.offsets import Fit, Mask, examples_of, fit_offsets
from napari_wheresee.calibration.ranges import fit_doubt, usual_traits
from napari_wheresee.calibration.response import Response
from napari_wheresee.calibration.scored_slide import KnownSlide
from napari_wheresee.common.case_names import plain_name
from napari_wheresee.common.errors import WhereSeeError

FEWEST_CASES = 5
# Up to so many cases, each is left out by itself. More are left out in ten parts.
_ONE_BY_ONE, _PARTS = 40, 10
# Percentages of one category will do if they are so many points apart.
_LEAST_SPAN = 10


def check_enough(slides: Sequence[KnownSlide], which: str = "") -> None:
    """Refuse too few or too similar cases. `which` describes them, if they are only a part."""
    if (cases := len({slide.case for slide in slides})) < FEWEST_CASES:
        raise WhereSeeError(
            f"Calibrating needs {FEWEST_CASES} or more cases{which}, and found {cases}. "
            "No profile was made."
        )
    percents = [slide.percent for slide in slides if slide.percent is not None] or [0]
    if len({slide.score for slide in slides}) < 2 and max(percents) - min(percents) < _LEAST_SPAN:
        raise WhereSeeError(
            f"All {cases} cases{which} have the score {slides[0].score}, which cannot show where "
            "a score ends. Add cases with other scores. No profile was made."
        )


class Fitting:
    def __init__(
        self, known: Sequence[tuple[KnownSlide, Response]], assay: Assay, readers: str
    ) -> None:
        self._known, self._assay, self._readers = known, assay, readers
        self.examples = examples_of(known, assay)
        # By score, so that each part has some of every score.
        cases = [*Counter(s.case for s, _ in sorted(known, key=lambda e: (e[0].score, e[0].case)))]
        parts = len(cases) if len(cases) <= _ONE_BY_ONE else _PARTS
        self._part_of = {case: place % parts for place, case in enumerate(cases)}
        self._without: dict[int, Calibration] = {}

    @cached_property
    def whole(self) -> tuple[Fit, Calibration]:
        return self._fit(np.ones(len(self._known), bool))

    def without(self, case: str) -> Calibration:
        """Return a calibration in which this case had no part at all."""
        if (part := self._part_of.get(case)) is None:
            return self.whole[1]
        if part not in self._without:
            kept = np.array([self._part_of[slide.case] != part for slide, _ in self._known])
            self._without[part] = self._fit(kept)[1]
        return self._without[part]

    def _fit(self, kept: Mask) -> tuple[Fit, Calibration]:
        examples, assay = self.examples.only(kept), self._assay
        responses = [response for _, response in compress(self._known, kept)]
        fit = fit_offsets(examples, assay.cut_offs.freedoms)
        return fit, Calibration(
            assay.name,
            self._readers,
            len(np.unique(examples.cases)),
            fit.offsets,
            fit_doubt(examples, responses, fit, assay),
            usual_traits(responses),
            tuple(sorted({plain_name(each.antibody) for each in responses} - {""})),
        )
