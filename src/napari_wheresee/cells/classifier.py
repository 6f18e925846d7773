"""A light classifier that learns from a few marked cells where the finder is wrong about tumour.

It is a Gaussian process whose mean is the finder's own logit. So it changes the finder's mind about
cells that look like marked ones, most of all near them, and leaves the others as they were.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from napari_wheresee.cells.groups import Mask
from napari_wheresee.cells.table import TRAIT_GROUPS, TRAITS, Cells, places_of

Floats = NDArray[np.float32]

_MOST_MARKED, _UNMARKED = 240, 100
# Unmarked cells vote for the finder's answer, each with this weight against a marked cell's 1.
_UNMARKED_WEIGHT = 0.03
# The variance of the change of a logit, and how many times as much is added close to a stroke.
_VARIANCE, _NEARBY = 5, 3
# µm over which that addition fades, and how many times as far it is worked out.
_REACH, _REACHES = 120, 8
_GROUP_WEIGHTS = (1, 1, 0.6)
# The least logit of the finder's answer, which its grouping of cells can give against their own.
_LEAST_CONVICTION = 0.3
_NEWTON_STEPS, _LEAST_CURVATURE = 8, 0.02
# Far beyond any figure that is learnt, and far below what would overflow.
_LARGEST = 1e12


@dataclass(frozen=True)
class Classifier:
    # The SHA-256 of the finder whose traits it knows.
    finder: str
    # Of its example cells: their traits in hexadecimal, and their weights.
    examples: Annotated[str, Field(pattern="^([0-9a-f]{2})+$")]
    weights: tuple[FiniteFloat, ...]
    # What each trait is multiplied by.
    scales: tuple[FiniteFloat, ...]
    # In µm. Empty on any other slide than the one that it was taught on.
    places: tuple[tuple[FiniteFloat, FiniteFloat], ...] = ()

    def __post_init__(self) -> None:
        count = len(self.weights)
        lengths = len(self.examples), len(self.scales), len(self.places) or count
        largest = np.abs([*self.weights, *self.scales, *np.ravel(self.places)]).max(initial=0)
        if lengths != (2 * TRAITS * count, TRAITS, count) or largest > _LARGEST:
            raise ValueError("its classifier is damaged")

    @property
    def for_other_slides(self) -> Self:
        return replace(self, places=())

    def tumour(self, cells: Cells, pixel_size: tuple[float, float]) -> Mask:
        """Return which of a tile's cells are tumour, given them as the finder left them."""
        if not len(cells):
            return np.zeros(0, bool)
        change = self.kernel(cells, pixel_size) @ np.array(self.weights, np.float32)
        return np.asarray(_conviction(cells) + change > 0)

    def kernel(self, cells: Cells, pixel_size: tuple[float, float]) -> Floats:
        """Return how alike each cell is to each example, as cells × examples."""
        scales, examples, places = self._arrays
        traits = cells["traits"] * scales
        alike = traits @ (2 * examples.T)
        alike -= np.square(traits).sum(axis=1, keepdims=True)
        alike -= np.square(examples).sum(axis=1) - np.float32(np.log(_VARIANCE))
        np.exp(alike, out=alike)
        microns, reach = places_of(cells) * pixel_size, _REACH * _REACHES
        near = (
            (places > microns.min(axis=0) - reach) & (places < microns.max(axis=0) + reach)
        ).all(1)
        if near.any():
            alike[:, near] *= 1 + _NEARBY * np.exp(-cdist(microns, places[near]) / _REACH)
        return np.asarray(alike, np.float32)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        scales = np.array(self.scales, np.float32)
        examples = np.frombuffer(bytes.fromhex(self.examples), np.int8).reshape(-1, TRAITS)
        return scales, examples * scales, np.array(self.places, np.float32).reshape(-1, 2)


def learn(
    marked: Cells, marks: Mask, others: Cells, pixel_size: tuple[float, float], finder: str
) -> Classifier:
    """Fit a classifier. `marks` say which marked cells are tumour; `others` sample the slide."""
    # In turn from each kind, so that a small stroke is not lost beside a large one.
    rng = np.random.default_rng(0)
    turns = np.zeros(len(marks))
    for kind in (marks, ~marks):
        turns[kind] = rng.permutation(kind.sum())
    kept = np.argsort(turns, kind="stable")[:_MOST_MARKED]
    unmarked = others[rng.permutation(len(others))[:_UNMARKED]]
    cells = np.concatenate([marked[kept], unmarked])
    wanted = np.concatenate([marks[kept], unmarked["tumour"]])
    votes = np.where(np.arange(len(cells)) < len(kept), 1, _UNMARKED_WEIGHT)
    untaught = Classifier(
        finder,
        np.ascontiguousarray(cells["traits"]).tobytes().hex(),
        (0,) * len(cells),
        _scales(np.concatenate([others, marked[kept]])),
        tuple(map(tuple, (places_of(cells) * pixel_size).round(1).tolist())),
    )
    kernel, weights = untaught.kernel(cells, pixel_size).astype(float), np.zeros(len(cells))
    for _ in range(_NEWTON_STEPS):
        change = kernel @ weights
        chances = expit(_conviction(cells) + change)
        curvature = votes * np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
        target = change + votes * (wanted - chances) / curvature
        weights = np.linalg.solve(kernel + np.diag(1 / curvature), target)
    return replace(untaught, weights=tuple(weights.round(4).tolist()))


def _conviction(cells: Cells) -> Floats:
    sign = np.where(cells["tumour"], 1, -1)
    own = (sign * logit(cells["chance"].astype(np.float32))).clip(0)
    return np.asarray(sign * (_LEAST_CONVICTION + own), np.float32)


def _scales(cells: Cells) -> tuple[float, ...]:
    """Return scales by which each group of traits varies by its weight, and all together by 1."""
    variances = np.split(cells["traits"].var(axis=0), np.cumsum(TRAIT_GROUPS)[:-1])
    # At least two stored steps, or the rounding of an unstained slide would count as a difference.
    spreads = np.sqrt([max(each.sum(), 4 * len(each)) for each in variances])
    scales = _GROUP_WEIGHTS / spreads / np.linalg.norm(_GROUP_WEIGHTS)
    return tuple(np.repeat(scales, TRAIT_GROUPS).round(6).tolist())
