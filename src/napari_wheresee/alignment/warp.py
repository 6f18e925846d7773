"""A smooth map through pairs of points, by moving least squares."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from napari_wheresee.alignment.low_power import Points

Matrices = NDArray[np.float64]

_CHUNK, _STIFF = 2000, 500


@dataclass(frozen=True, eq=False)
class Warp:
    first: Points
    second: Points
    # The turn, mirror and scale that hold wherever the pairs do not say otherwise.
    turn: Matrices
    # The distance in `first` over which neighbouring pairs are averaged.
    smoothing: float = 48

    def local(self, points: Points, leaving_out: bool = False) -> tuple[Points, Matrices]:
        """Return where the points go, and the linear map at each. With `leaving_out`, they are
        `first` itself, and each is placed by the other pairs alone."""
        origin = self.first.mean(axis=0)
        own, wanted = ((each - origin) / self.smoothing for each in (self.first, points))
        shifts = self.second - self.first @ self.turn.T
        weights = (1 + cdist(wanted, own, "sqeuclidean")) ** -3
        if leaving_out:
            np.fill_diagonal(weights, 0)
        weights /= weights.sum(axis=1, keepdims=True)
        centre, shift = weights @ own, weights @ shifts

        def covariance(values: Points, mean: Points) -> Matrices:
            products = weights @ (own[:, :, None] * values[:, None]).reshape(-1, 4)
            return products.reshape(-1, 2, 2) - centre[:, :, None] * mean[:, None]

        # Pairs that are few or in a line keep to `turn`.
        slope = np.linalg.solve(
            covariance(own, centre) + 0.3 * np.eye(2), covariance(shifts, shift)
        )
        placed = points @ self.turn.T + shift + np.einsum("ni,nij->nj", wanted - centre, slope)
        return placed, self.turn + slope.transpose(0, 2, 1) / self.smoothing

    def forward(self, points: Points) -> Points:
        chunks = np.array_split(points, 1 + len(points) // _CHUNK)
        return np.concatenate([self.local(each)[0] for each in chunks])

    def stiffened(self) -> Self:
        """Return a warp that follows only the broad bends of the tissue."""
        return replace(self, smoothing=_STIFF)

    def distance_to(self, point: Points) -> float:
        return float(np.linalg.norm(self.first - point, axis=1).min())

    def misfits(self) -> NDArray[np.float64]:
        """Return how far each pair lies from where the others put it, in `second`."""
        if len(self.first) < 2:
            return np.zeros(len(self.first))
        return np.linalg.norm(self.local(self.first, True)[0] - self.second, axis=1)

    def with_pairs(self, first: Points, second: Points) -> Self:
        """Return a warp through these pairs instead, with `turn` fitted as far as they allow."""
        own, other = (each - each.mean(axis=0) for each in (first, second))
        doubt = 4 * self.smoothing**2
        turn = np.linalg.solve(own.T @ own + doubt * np.eye(2), own.T @ other + doubt * self.turn.T)
        return replace(self, first=first, second=second, turn=turn.T)


def rotation_matrix(angle: float, is_mirrored: bool) -> Matrices:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin], [sin, cos]]) * (1, -1 if is_mirrored else 1)
