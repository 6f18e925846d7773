"""How a slide's reading moves as the stain is read weaker and stronger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.assays.calibration import PROVING_CASES, Calibration, Trait
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.calibration.scored_slide import ScoredSlide
from napari_wheresee.scoring.decision import doubt
from napari_wheresee.scoring.decision.calibrated import traits_of
from napari_wheresee.scoring.decision.doubt import Imaging
from napari_wheresee.scoring.results.basis import Basis

Floats = NDArray[np.float64]

# The offsets at which a slide is really decided. Between them its margins are interpolated.
TRIED = (-1.75, -1.25, -0.8, -0.4, 0, 0.4, 0.8, 1.25, 1.75)


@dataclass(frozen=True)
class Response:
    # The margins of both readers together, as `TRIED` × boundaries.
    margins: Floats
    # At each of `TRIED`: the grades that stay plausible however small the readers' errors are.
    left_open: list[set[int]]
    imaging: Imaging
    cells: float
    traits: dict[Trait, float]
    antibody: str

    @classmethod
    def of(cls, slide: ScoredSlide) -> Self | None:
        """Return a slide's response, or None if no profile can score it, as without tumour."""
        basis, few = slide.scope.basis, slide.thinned()
        assay, default = basis.assay, slide.result()
        if not (assay and default.plausible and default.cells and default.cells.tumour):
            return None
        if default.possible_controls:
            return None
        results = [few.result(_trial(basis, assay, each)) for each in TRIED]
        left_open = [{*map(assay.scores.index, each.plausible)} for each in results]
        margins = np.array([doubt.join_margins(each.evidence, assay) for each in results])
        imaging, cells = Imaging.of(default.evidence, basis), default.evidence.counted[0]
        return cls(margins, left_open, imaging, cells, traits_of(basis), slide.antibody)

    def along(self, offsets: ArrayLike) -> Floats:
        """Return margins as boundaries × offsets. Each hardly depends on the others' offsets."""
        return np.array([np.interp(offsets, TRIED, each) for each in self.margins.T])  # type: ignore[arg-type]

    def at(self, offsets: Sequence[float]) -> list[float]:
        """Return the margins with an offset for each boundary, or one for all."""
        each = np.broadcast_to(offsets, self.margins.shape[1:])
        # No score is reached without those below it.
        return [*np.maximum.accumulate(self.along(each).diagonal()[::-1])[::-1].tolist()]

    def is_left_open(self, grade: int, offsets: Sequence[float]) -> bool:
        return grade in self.left_open[np.abs(np.subtract(TRIED, np.mean(offsets))).argmin()]


def profile_of(name: str, assay: Assay, calibration: Calibration) -> Profile:
    cut_offs = assay.cut_offs.shifted(calibration.offsets)
    return Profile(name, assay.marker, cut_offs.model_dump(), calibration)


def _trial(basis: Basis, assay: Assay, offset: float) -> Profile:
    offsets = (offset,) * assay.cut_offs.freedoms
    surest = Calibration(assay.name, basis.readers, PROVING_CASES, offsets, 0.25, {})
    return profile_of("", assay, surest)
