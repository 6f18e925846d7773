"""Cut-offs with which some slides get the scores that they are known to have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays.assay import Assay, Reach, Shares, at_least
from napari_wheresee.assays.cut_offs import CutOffs, Profile
from napari_wheresee.cells.table import Cells
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.progress import Progress, unreported

FEWEST_SLIDES = 3
_ROUNDS, _STEPS = 3, 30
# A score that is too low costs so many times as much as one that is too high.
_TOO_LOW = 2
# A slide is asked to keep its score with this much more and less stain, or the fit would put a
# cut-off right beside it.
_STRENGTHS = (0.9, 1, 1.1)
# The cost of moving a cut-off over its whole range, in grades of one slide.
_MOVING = 0.5
# A sample has no clusters, so this share stands for one.
_CLUSTER_SHARE = 0.01


class KnownSlide(NamedTuple):
    # A sample of its tumour cells.
    cells: Cells
    grade: int


def fit(slides: Sequence[KnownSlide], assay: Assay, progress: Progress = unreported) -> CutOffs:
    """As near to the assay's own as the slides allow."""
    if len(slides) < FEWEST_SLIDES or len({slide.grade for slide in slides}) < 2:
        raise WhereSeeError(
            f"Fitting needs {FEWEST_SLIDES} or more signed slides with counted tumour cells, and "
            f"two different scores among them. Slides found: {len(slides)}."
        )
    varied = [
        KnownSlide(assay.rescaled(cells, strength), grade)
        for cells, grade in slides
        for strength in _STRENGTHS
    ]
    default = best = assay.cut_offs
    limits = {name: default.limits(name) for name in default.model_dump()}

    def cost(cut_offs: CutOffs) -> float:
        tried = assay.with_profile(Profile("", assay.marker, cut_offs.model_dump()))
        errors = np.array([grade_of(cells, tried) - grade for cells, grade in varied])
        moved = (abs(value - getattr(default, n)) / np.ptp(limits[n]) for n, value in cut_offs)
        wrong = np.maximum(errors, -_TOO_LOW * errors).sum() / len(_STRENGTHS)
        return float(wrong + _MOVING * sum(moved))

    for done, name in enumerate([*limits] * _ROUNDS):
        progress("Fitting", done, _ROUNDS * len(limits))
        low, high = limits[name]
        # Finer at the pale end, where the classes lie close together.
        values = low + (high - low) * np.linspace(0, 1, _STEPS) ** 2
        best = min([best, *(best.moved(name, each) for each in values.round(2).tolist())], key=cost)
    return best


def grade_of(cells: Cells, assay: Assay) -> int:
    """Of a sample of tumour cells."""
    reached = at_least(shares_of(cells, assay))
    return assay.grade(Reach(reached.tolist(), (reached >= _CLUSTER_SHARE).tolist()))


def shares_of(cells: Cells, assay: Assay) -> Shares:
    return np.bincount(assay.cell_grades(cells), minlength=len(assay.classes)) / len(cells)
