"""Giving each of some points its row and column, in a grid that may be turned, bent or uneven."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Points = NDArray[np.float64]
_GUIDES = 4
# In steps of the grid: what one step more to reach a point counts for, beside its misfit.
_COST_OF_A_STEP = 0.1
# A point that fits so badly, and lies so near to another, is a part of that one's core.
_ASTRAY, _TOO_NEAR = 0.3, 0.7


class Lattice(NamedTuple):
    # Of the points that got a place: where they are, and their column and row from 0.
    points: Points
    places: NDArray[np.int64]
    # One step to the right and one down, each as a row.
    steps: Points

    def point_of(self, place: tuple[int, int]) -> Points:
        """Return where the points nearest to this column and row expect it to lie."""
        offsets = place - self.places
        nearest = np.argsort(np.hypot(*offsets.T), kind="stable")[:_GUIDES]
        weights = 1 / (np.square(offsets[nearest]).sum(axis=1) + 1e-9)
        return np.average(self.points[nearest] + offsets[nearest] @ self.steps, 0, weights)

    def kept(self, which: NDArray[np.bool_]) -> "Lattice":
        """Return it with only these points, counted from their own first row and column."""
        return Lattice(
            self.points[which], self.places[which] - self.places[which].min(0), self.steps
        )

    @property
    def misfits(self) -> Points:
        """How far, in steps, each point lies from where the best fitting neighbour expects it."""
        drift = self.points @ np.linalg.inv(self.steps) - self.places
        are_near = np.abs(self.places[:, None] - self.places).max(axis=2) == 1
        apart = np.abs(drift[:, None] - drift).max(axis=2)
        return np.where(are_near.any(axis=1), np.where(are_near, apart, np.inf).min(axis=1), 0)

    @property
    def degrees(self) -> float:
        return float(np.degrees(np.arctan2(self.steps[0, 1], self.steps[0, 0])))


def lattice_of(points: Points, diameter: float) -> Lattice:
    """Return the grid that the points form. A point whose place is taken is left out.

    It grows from the middle by the best fitting point, to follow a bend and judge strays last.
    """
    steps = _steps(points, diameter)
    in_steps = points @ np.linalg.inv(steps)
    first = int(np.hypot(*(points - np.median(points, axis=0)).T).argmin())
    placed, places = [first], [(0, 0)]
    waiting = [index for index in range(len(points)) if index != first]
    while waiting:
        guides = range(1, min(_GUIDES, len(placed)) + 1)
        distances, nearest = KDTree(in_steps[placed]).query(in_steps[waiting], guides)
        drift = (np.array(places) - in_steps[placed])[nearest]
        weights = (distances + 0.1)[..., None] ** -3.0
        expected = in_steps[waiting] + (drift * weights).sum(axis=1) / weights.sum(axis=1)
        misfit = np.abs(expected - expected.round()).max(axis=1)
        best = int((misfit + _COST_OF_A_STEP * distances[:, 0]).argmin())
        index, (column, row) = waiting.pop(best), expected[best].round().astype(int).tolist()
        is_fragment = misfit[best] > _ASTRAY and distances[best, 0] < _TOO_NEAR
        if not (is_fragment or (column, row) in places):
            placed.append(index)
            places.append((column, row))
    return Lattice(points[placed], places - np.min(places, axis=0), steps)


def _steps(points: Points, diameter: float) -> Points:
    if len(points) < 2:
        return np.eye(2) * 1.25 * diameter
    _, nearest = KDTree(points).query(points, range(2, min(9, len(points)) + 1))
    links = points[nearest] - points[:, None]
    shortest = links[:, 0] @ (1, 1j)
    # Four times the angle is the same for all four neighbours. Diagonals are left out by length.
    near = (links @ (1, 1j))[np.linalg.norm(links, axis=2) < 1.25 * np.median(abs(shortest))]
    angle = np.angle(np.sum((near / abs(near)) ** 4)) / 4
    turned = links @ (1, 1j) * np.exp(-1j * angle)
    found: list[complex | None] = []
    for direction in (1, 1j):
        along = turned / direction
        is_ahead = np.abs(np.angle(along)) < np.pi / 8
        # Each point's next in this direction, without those that are beyond a missing one.
        next_ones = along[np.arange(len(along)), is_ahead.argmax(axis=1)][is_ahead.any(axis=1)]
        if not len(next_ones):
            found.append(None)
            continue
        single = next_ones[abs(next_ones) < 1.5 * np.percentile(abs(next_ones), 25)]
        found.append(single.mean() * direction * np.exp(1j * angle))
    across = found[0] or (found[1] or abs(shortest).mean() * 1j) / 1j
    down = found[1] or across * 1j
    return np.array([[across.real, across.imag], [down.real, down.imag]])
