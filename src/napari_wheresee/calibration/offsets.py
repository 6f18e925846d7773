"""The offsets that best explain some labels, with no more freedom than the cases bear out."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from napari_wheresee.assays import Assay
from napari_wheresee.calibration.response import TRIED, Floats, Response
from napari_wheresee.calibration.scored_slide import KnownSlide
from napari_wheresee.scoring.decision.evidence import share_margin

Mask = NDArray[np.bool_]

GRID = np.linspace(TRIED[0], TRIED[-1], 29)
_NONE = len(GRID) // 2
# In grades: how far past a boundary a label becomes likely.
_SOFTNESS = 0.15
# The chance that a label is on the wrong side of a boundary, however far from it the slide lies.
_MISLABELLED = 0.02
# The expected size of a laboratory's offset, and of its slope and its bend over the boundaries.
_EXPECTED = (1, 0.35, 0.35)
_MOST_FOLDS = 20


class Freedom(StrEnum):
    NONE = "nothing"
    OFFSET = "one offset"
    SLOPE = "an offset and a slope"
    EACH = "each boundary"


# The fewest cases with which each freedom is tried.
_FROM_CASES = {Freedom.OFFSET: 0, Freedom.SLOPE: 12, Freedom.EACH: 24}
# By how much a freer fit must raise the log likelihood of the cases left out.
_LEAST_GAIN = 1


class Examples(NamedTuple):
    """The labelled images to fit offsets to, with one row for each."""

    # Boundaries × `GRID`: the margins, and the label's negative log likelihood.
    margins: Floats
    losses: Floats
    # The label's own margins if it is a percentage, and otherwise NaN.
    wanted: Floats
    grades: NDArray[np.int64]
    cases: NDArray[np.int64]
    # The images of a case share its weight.
    weights: Floats

    def only(self, kept: Mask) -> "Examples":
        return Examples(*(each[kept] for each in self))  # type: ignore[arg-type]


class Fit(NamedTuple):
    freedom: Freedom
    offsets: tuple[float, ...]
    # For each example, the offsets that were fitted without its case.
    left_out: Floats


def examples_of(known: Sequence[tuple[KnownSlide, Response]], assay: Assay) -> Examples:
    margins = np.array([response.along(GRID) for _, response in known])
    grades = np.array([assay.scores.index(slide.score) for slide, _ in known])
    wanted = np.array([_wanted_margins(slide, assay) for slide, _ in known])
    sides = np.where(np.arange(margins.shape[1]) < grades[:, None], 1, -1)[..., None]
    by_score = -np.log(_MISLABELLED + (1 - 2 * _MISLABELLED) * expit(sides * margins / _SOFTNESS))
    by_share = -np.log(_MISLABELLED + np.exp(-np.abs(margins - wanted[..., None]) / _SOFTNESS))
    losses = np.where(np.isnan(by_share), by_score, by_share / margins.shape[1])
    _, cases, sizes = np.unique([s.case for s, _ in known], return_inverse=True, return_counts=True)
    weights = np.array([slide.weight for slide, _ in known]) / sizes[cases]
    return Examples(margins, losses, wanted, grades, cases, weights)


def _wanted_margins(slide: KnownSlide, assay: Assay) -> list[float]:
    cut_offs, percent = [each.share for each in assay.boundaries(np.inf)], slide.percent
    if percent is None or assay.is_graded:
        return [np.nan] * len(cut_offs)
    return [share_margin(min(max(percent / 100, 0.002), 0.99), each) for each in cut_offs]


def fit_offsets(examples: Examples, freedoms: int) -> Fit:
    """Return the simplest fit that does clearly better than the one before, on cases left out."""
    count, boundaries = examples.margins.shape[:2]
    cases = np.unique(examples.cases, return_inverse=True)[1]
    examples, folds = _without_gross_errors(examples), cases % _MOST_FOLDS
    losses = examples.losses * examples.weights[:, None, None]
    total = losses.sum(axis=0)
    without = [total - losses[folds == fold].sum(axis=0) for fold in range(folds.max() + 1)]
    best = default = Fit(Freedom.NONE, (0.0,) * freedoms, np.zeros((count, boundaries)))
    for freedom, fewest in [*_FROM_CASES.items()][:freedoms]:
        if cases.max() + 1 >= fewest:
            left_out = np.array([_mean_offsets(each, freedom) for each in without])[folds]
            offsets = _mean_offsets(total, freedom)[:freedoms].round(2) + 0.0
            tried = Fit(freedom, tuple(offsets.tolist()), left_out)
            if _loss(examples, tried) < _loss(examples, best) - _LEAST_GAIN:
                best = tried
    return best if _error(examples, best) <= _error(examples, default) + 1e-9 else default


def _without_gross_errors(examples: Examples) -> Examples:
    """Give no weight to labels that one offset leaves two grades off, as they are likely wrong."""
    offsets = _mean_offsets(np.tensordot(examples.weights, examples.losses, 1), Freedom.OFFSET)
    grades = (_at(examples.margins, np.tile(offsets, (len(examples.grades), 1))) > 0).sum(axis=1)
    return examples._replace(weights=examples.weights * (np.abs(grades - examples.grades) < 2))


def offsets_that_fit(examples: Examples, count: int) -> Floats:
    """Return `count` single offsets, spread over those that the labels leave likely."""
    total = np.tensordot(examples.weights, examples.losses, 1)
    chances = softmax(-total.sum(axis=0) - _candidates(Freedom.OFFSET, len(total))[1])
    return np.asarray(GRID[np.searchsorted(chances.cumsum(), (np.arange(count) + 0.5) / count)])


def _mean_offsets(losses: Floats, freedom: Freedom) -> Floats:
    """Return the mean of the posterior, which lies midway in any gap between the labels."""
    places, prior = _candidates(freedom, len(losses))
    chances = softmax(-losses[np.arange(len(losses)), places].sum(axis=1) - prior)
    return np.asarray(chances @ GRID[places])


@cache
def _candidates(freedom: Freedom, boundaries: int) -> tuple[NDArray[np.int64], Floats]:
    """Return each candidate's places on the grid, and its negative log prior."""
    places = np.repeat(np.arange(len(GRID))[:, None], boundaries, axis=1)
    if freedom is not Freedom.OFFSET:
        places = np.indices((len(GRID),) * boundaries).reshape(boundaries, -1).T
    if freedom is Freedom.SLOPE:
        places = places[~np.diff(places, 2).any(axis=1)]
    parts = (np.diff(GRID[places], order).mean(axis=1) for order in range(boundaries))
    prior = sum(np.square(part / size) / 2 for part, size in zip(parts, _EXPECTED, strict=False))
    return places, np.asarray(prior)


def _at(table: Floats, offsets: Floats) -> Floats:
    places = _NONE + np.rint(offsets / (GRID[1] - GRID[0])).astype(int)
    return np.take_along_axis(table, places[..., None], 2)[..., 0]


def _loss(examples: Examples, fit: Fit) -> float:
    return float(examples.weights @ _at(examples.losses, fit.left_out).sum(axis=1))


def _error(examples: Examples, fit: Fit) -> float:
    """Return the weight of the wrong scores, or the distance from labels that are percentages."""
    margins = _at(examples.margins, fit.left_out)
    wrong, apart = (margins > 0).sum(axis=1) != examples.grades, np.abs(margins - examples.wanted)
    return float(examples.weights @ np.where(np.isnan(apart[:, 0]), wrong, apart[:, 0]))
