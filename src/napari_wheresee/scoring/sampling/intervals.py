"""95% intervals for shares of a whole slide, from a sample that is looked at again and again.

An ordinary interval would miss sooner or later. These are confidence sequences by betting
(Waudby-Smith and Ramdas 2024), with each tile weighted by the cells that it stands for.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.scoring.sampling.sampler import Group

Figures = NDArray[np.float64]

_MISS = 0.05
# The shares of its wealth that each bet stakes on a tile, and how wealth is split between them.
# Bold bets soon settle an even slide, and careful ones narrow the interval of a large sample.
_STAKES = np.array([0.99, 0.85, 0.6, 0.35, 0.18, 0.08, 0.03, 0.01])
_SPLIT = np.array([0.55, 0.12, 0.1, 0.08, 0.06, 0.04, 0.03, 0.02])
_LEVELS, _HALVINGS = np.linspace(0, 1, 101), 14
# Until tiles say otherwise, their wholes are taken to vary as much as so many erratic ones would.
_ERRATIC_TILES = 2
# Without a sample, a group may hold so many times what was foreseen.
_UNFORESEEN = 10


def share_bounds(
    parts: Figures, wholes: Figures, groups: Sequence[Group], most_if_pale: Figures | float = 1
) -> Figures:
    """Return (low, high) × shares. `parts` are tiles × shares, and `wholes` are numbers of cells.

    A tile that is not brown is taken to have at most `most_if_pale`, unless one is seen with more.
    """
    known = np.concatenate([group.places for group in groups])
    open_groups = [group for group in groups if group.others]
    shares = [
        _bound_others(parts[g.places], wholes[g.places], g, 1 if g.is_brown else most_if_pale)
        for g in open_groups
    ]
    ends = []
    for sizes in itertools.product(*(_size_of_others(wholes[g.places], g) for g in open_groups)):
        others = sum(size * share for size, share in zip(sizes, shares, strict=True))
        whole = wholes[known].sum() + sum(sizes)
        ends.append((parts[known].sum(axis=0) + others + np.zeros((2, 1))) / (whole or 1))
    return np.stack([np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]])


def _bound_others(parts: Figures, wholes: Figures, group: Group, most: Figures | float) -> Figures:
    weights = _weigh_as_tiles(wholes, group)
    shares = np.divide(parts.T, wholes, out=np.zeros(parts.T.shape), where=wholes > 0)
    most = np.maximum(most, shares.max(axis=1, initial=0))
    # Each tile is split between the two nearest levels, so the time does not grow with the tiles.
    lower, above = np.divmod((shares / most[:, None]).clip(0, 1 - 1e-12) * (len(_LEVELS) - 1), 1)
    tiles = np.zeros((len(shares), len(_LEVELS)))
    for step, part in enumerate((1 - above, above)):
        np.add.at(
            tiles, (np.arange(len(shares))[:, None], lower.astype(int) + step), part * weights
        )
    return most * np.stack([1 - _find_upper_bounds(tiles[:, ::-1]), _find_upper_bounds(tiles)])


def _find_upper_bounds(tiles: Figures) -> Figures:
    """From shares × levels, return the mean from which a bet on less would have won too much."""
    low, high = np.zeros(len(tiles)), np.ones(len(tiles))
    for _ in range(_HALVINGS):
        mean = ((low + high) / 2)[:, None, None]
        gains = np.log1p(_STAKES[:, None] * (mean - _LEVELS) / (1 - mean))
        wealth = np.logaddexp.reduce((gains * tiles[:, None]).sum(axis=2) + np.log(_SPLIT), axis=1)
        is_too_high = wealth >= np.log(2 / _MISS)
        low, high = np.where(is_too_high, (low, mean.ravel()), (mean.ravel(), high))
    return high


def _size_of_others(wholes: Figures, group: Group) -> tuple[float, float]:
    """Return the least and the most that the group's other tiles hold between them."""
    weights = _weigh_as_tiles(group.chances, group)
    if not (tiles := weights.sum()):
        return 0, _UNFORESEEN * group.others
    ratios = wholes / group.chances
    mean = weights @ ratios / tiles
    dispersion = (weights @ np.square(ratios - mean) + _ERRATIC_TILES) / (
        tiles * mean + _ERRATIC_TILES
    )
    # Robbins's boundary for a normal mean, in a score interval, which has width even around 0.
    pull = (1 + 1 / tiles) * np.log((1 + tiles) / _MISS**2) * dispersion / tiles
    half = np.sqrt(pull * mean + pull**2 / 4)
    return max(0, mean + pull / 2 - half) * group.others, (mean + pull / 2 + half) * group.others


def _weigh_as_tiles(sizes: Figures, group: Group) -> Figures:
    """Return weights that add up to the number of equal tiles that tell as much about the rest."""
    weights = group.stands_for * sizes
    return np.asarray(weights * weights.sum() / (weights @ (weights + sizes) or 1))
