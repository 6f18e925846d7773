"""Which rows and columns of a grid are real. Dust, bubbles and stray pieces must add none."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_wheresee.microarray.lattice import Lattice
from napari_wheresee.microarray.spots import Spots, mean_within

# A line without a whole core needs fragments in this share of its places.
_LEAST_FILLED = 0.25
# In steps: how far from its place a lone core may lie, in a grid with lines of so many.
_ASTRAY, _LONG_LINE = 0.25, 6
# An inner line that has so many places with this much tissue is no gap.
_FEWEST_REMNANTS, _REMNANT = 2, 0.15


def prune_spots(lattice: Lattice, spots: Spots) -> Lattice:
    """Return the lattice without the stray spots that would have a row or column of their own."""
    while True:
        are_whole = spots.are_whole[KDTree(spots.centres).query(lattice.points)[1]]
        are_false = _in_false_line(lattice, are_whole, 0) | _in_false_line(lattice, are_whole, 1)
        if not are_false.any() or are_false.all():
            return lattice
        lattice = lattice.kept(~are_false)


def real_lines(lattice: Lattice, spots: Spots) -> tuple[list[int], list[int]]:
    """Return the lattice's columns and rows, without the gaps between sectors."""
    fullness, size = mean_within(spots.tissue, 0.7 * spots.radius), lattice.places.max(axis=0) + 1
    points = np.array([lattice.point_of((column, row)) for column, row in np.ndindex(*size)])
    x, y = points.round().astype(int).clip(0, np.subtract(fullness.shape[::-1], 1)).T
    remnants = (fullness[y, x] > _REMNANT).reshape(size)
    columns, rows = (
        np.union1d(
            lattice.places[:, axis], np.flatnonzero(remnants.sum(1 - axis) >= _FEWEST_REMNANTS)
        )
        for axis in (0, 1)
    )
    return columns.tolist(), rows.tolist()


def _in_false_line(lattice: Lattice, are_whole: NDArray[np.bool_], axis: int) -> NDArray[np.bool_]:
    lines, length = lattice.places[:, axis], len(np.unique(lattice.places[:, 1 - axis]))
    counts, whole = np.bincount(lines), np.bincount(lines, are_whole)
    is_false = (whole == 0) & (counts < _LEAST_FILLED * length)
    for end, inner in ((0, 1), (len(counts) - 1, -2)) if len(counts) > 2 else ():
        # One piece beyond a gap, or off its place, is dust, a marker or a core that has floated.
        if counts[end] == 1 and counts.max() > 2:
            is_astray = length >= _LONG_LINE and _offset(lattice, lines == end) > _ASTRAY
            is_false[end] |= is_astray or not counts[inner]
    return np.asarray(is_false[lines])


def _offset(lattice: Lattice, which: NDArray[np.bool_]) -> float:
    """Return how far, in steps, one point lies from where the others expect it."""
    rest = Lattice(lattice.points[~which], lattice.places[~which], lattice.steps)
    away = lattice.points[which] - rest.point_of(tuple(lattice.places[which][0]))
    return float(np.abs(away @ np.linalg.inv(lattice.steps)).max())
