"""How wide a laboratory's ranges must be, and which slides they hold for."""

import math
from collections.abc import Sequence

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.calibration import Trait
from napari_wheresee.calibration.offsets import Examples, Fit
from napari_wheresee.calibration.response import Response
from napari_wheresee.scoring.decision import doubt

# The multiples of the readers' default errors that are tried.
_DOUBTS = (0.5, 0.6, 0.7, 0.85, 1, 1.25, 1.5, 2)
# The share of the labels that a range should hold, and of those that no firm category may deny.
_HELD, _NOT_DENIED = 0.9, 0.98
# The default errors count as much as so many cases of the laboratory.
_CASES_OF_DEFAULT = 12
# How far a trait may lie beyond those that were seen: at least this, on a log scale, and as far
# as their spread divided by their number and multiplied by this.
_LEAST_BEYOND = {Trait.PIXEL_SIZE: 0.03, Trait.COUNTERSTAIN: 0.5, Trait.HUE: 0.3}
_BEYOND_FEW = 4


def fit_doubt(examples: Examples, responses: Sequence[Response], fit: Fit, assay: Assay) -> float:
    """Return the multiple of the default errors with which the ranges hold the cases left out.

    A narrower one must also hold for one more case that is as bad as any, as in conformal
    prediction. It therefore takes nine blind cases to narrow anything.
    """
    rows = zip(responses, fit.left_out.tolist(), examples.grades.tolist(), strict=True)
    needed = np.array([_min_doubts(*row, assay) for row in rows])
    cases = examples.weights.sum()
    least = math.sqrt(_CASES_OF_DEFAULT / (_CASES_OF_DEFAULT + cases))
    for each in (each for each in _DOUBTS if each >= least):
        held, not_denied = examples.weights @ (needed <= each) + 1e-9
        if each < 1 and held >= _HELD * (cases + 1) and not_denied >= _NOT_DENIED * cases:
            return each
        if each >= 1 and held >= _HELD * cases:
            return each
    return _DOUBTS[-1]


def _min_doubts(response: Response, offsets: list[float], grade: int, assay: Assay) -> list[float]:
    """Return the least doubts at which the range holds the label, and allows its category."""
    if response.is_left_open(grade, offsets):
        return [0, 0]
    margins, ends = response.at(offsets), {assay.category(assay.scores[end]) for end in (0, -1)}
    held = not_denied = math.inf
    for each in reversed(_DOUBTS):
        errors = doubt.errors_for(assay, each)
        odds = doubt.odds_of_grades(margins, response.imaging, response.cells, assay, errors)
        if odds[grade] >= doubt.PLAUSIBLE_ODDS:
            held = not_denied = each
            continue
        likely = [assay.scores[at] for at, odd in enumerate(odds) if odd >= doubt.PLAUSIBLE_ODDS]
        if assay.category_of(likely) in ends - {assay.category(assay.scores[grade])}:
            break
        not_denied = each
    return [held, not_denied]


def usual_traits(responses: Sequence[Response]) -> dict[Trait, tuple[float, float]]:
    """Return the least and the most of each trait that a slide of this laboratory may show."""
    usual = {}
    for trait, least in _LEAST_BEYOND.items():
        seen = np.log([e.traits[trait] for e in responses if e.traits.get(trait, 0) > 0])
        if 2 * len(seen) > len(responses):
            # Of hundreds of slides, the few oddest say nothing of the laboratory.
            low = np.percentile(seen, 1, method="lower")
            high = np.percentile(seen, 99, method="higher")
            beyond = max(least, (high - low) * _BEYOND_FEW / len(seen))
            usual[trait] = round(math.exp(low - beyond), 4), round(math.exp(high + beyond), 4)
    return usual
