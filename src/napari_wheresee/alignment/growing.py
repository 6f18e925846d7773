"""Testing a guess: small squares are matched outwards from it, for as long as they agree."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from napari_wheresee.alignment.low_power import Mask, Picture, Points, View
from napari_wheresee.alignment.warp import Matrices, Warp

REDUCTIONS = (8, 6, 4, 3, 2, 1)
# In the pixels of a reduction: a square's side, and how far from its expected place it is sought.
SIDE, _SOUGHT = 16, 9
_OFFSETS = np.indices((2 * _SOUGHT + 1,) * 2)[::-1].reshape(2, -1).T - _SOUGHT
# The chance of each offset if the guess is right: mostly small, but the tissue may be torn.
_EXPECTED = sum(
    share * np.exp(-np.square(_OFFSETS).sum(axis=1) / (2 * spread**2)) / (2 * np.pi * spread**2)
    for share, spread in ((0.5, 1.1), (0.4, 2.5))
) + 0.1 / len(_OFFSETS)
# How much a correlation counts for its offset, in natural logarithms.
_SHARPNESS = 7
# In sides: how far from a matched square the next are tried.
_REACH = 2.3
# In the view's pixels, beyond a side.
_SMOOTHING = 16
_LEAST_TISSUE = 0.35
# With less evidence, a reduction's squares may all agree by chance.
_LEAST_EVIDENCE = 3.0


class Grown(NamedTuple):
    warp: Warp
    # Of each pair: its square's side in the view's pixels, and the mean evidence around it.
    sides: NDArray[np.float64]
    support: NDArray[np.float64]
    # The logarithm of how much likelier these matches are within one block than by chance. The
    # reductions overlap in their detail, so it is compared only with what unrelated tissues reach.
    evidence: float

    @classmethod
    def guessed(cls, warp: Warp) -> "Grown":
        return cls(warp, np.zeros(0), np.zeros(0), 0)


class Squares:
    """The first section in squares that do not overlap, so that each is evidence of its own."""

    def __init__(self, first: View, second: View, reduction: int) -> None:
        self._side, self._reduction = SIDE * reduction, reduction
        texture, self._second = first.texture(reduction), second.texture(reduction)
        texture = np.pad(texture, [(0, -length % SIDE) for length in texture.shape])
        whole = texture.reshape(-1, SIDE, texture.shape[1] // SIDE, SIDE)
        is_used = (whole != 0).mean(axis=(1, 3)) > _LEAST_TISSUE
        self._squares = np.ascontiguousarray(whole.swapaxes(1, 2)[is_used])
        self._centres = (np.argwhere(is_used)[:, ::-1] + 0.5) * self._side - 0.5
        self._apart = cdist(self._centres, self._centres) / self._side
        pieces = first.piece_at(self._centres)
        # A piece's neighbour says nothing of whether the piece has moved.
        self._nearness = np.exp(-np.square(self._apart) / 2) * (pieces[:, None] == pieces) + 1e-9

    def grow(self, start: Grown, is_wanted: Callable[[Points, Points], Mask]) -> Grown:
        """Return `start` with the squares that match outwards from it.

        Each square is sought where earlier ones put it, so that it cannot be its own evidence.
        """
        centres, warp, known = self._centres, start.warp, len(start.sides)
        places, worth = np.zeros_like(centres), np.zeros(len(centres))
        is_tried = is_kept = np.zeros(len(centres), bool)
        is_next = cdist(centres, warp.first).min(axis=1, initial=np.inf) < 1.3 * self._side
        support, evidence = worth, 0.0
        while is_next.any():
            expected, turns = warp.local(centres[is_next])
            wanted = is_wanted(centres[is_next], expected)
            if len(numbers := np.flatnonzero(is_next)[wanted]):
                found = self._seek(self._squares[numbers], expected[wanted], turns[wanted])
                places[numbers], worth[numbers] = found
            is_tried, evidence = is_tried | is_next, max(evidence, worth.sum())
            around = self._nearness[:, is_tried]
            support = around @ worth[is_tried] / around.sum(axis=1)
            is_kept = is_tried & (worth != 0) & (support > max(0, 0.1 * support[is_tried].max()))
            if not is_kept.any():
                break
            warp = replace(start.warp, smoothing=_SMOOTHING + self._side).with_pairs(
                np.vstack([start.warp.first[:known], centres[is_kept]]),
                np.vstack([start.warp.second[:known], places[is_kept]]),
            )
            is_next = ~is_tried & (self._apart[:, is_kept] < _REACH).any(axis=1)
        if evidence < _LEAST_EVIDENCE or not is_kept.any():
            return start
        sides = np.append(start.sides, np.full(is_kept.sum(), self._side))
        return Grown(
            warp, sides, np.append(start.support, support[is_kept]), start.evidence + evidence
        )

    def _seek(self, squares: Picture, expected: Points, turns: Matrices) -> tuple[Points, Points]:
        """Return where the squares lie, and the evidence that each does lie near `expected`."""
        size, flags = SIDE + 2 * _SOUGHT, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        corners = (expected + 0.5) / self._reduction - 0.5 - turns @ np.full(2, (size - 1) / 2)
        windows = np.empty((len(squares), size, size), np.float32)
        products = np.empty((len(squares), size + 1 - SIDE, size + 1 - SIDE), np.float32)
        for at, matrix in enumerate(np.dstack([turns, corners])):
            window = cv2.warpAffine(self._second, matrix, (size, size), windows[at], flags)
            cv2.matchTemplate(window, squares[at], cv2.TM_CCORR, products[at])
        middles = windows[:, _SOUGHT:-_SOUGHT, _SOUGHT:-_SOUGHT]
        is_seen = (middles != 0).mean(axis=(1, 2)) >= _LEAST_TISSUE
        energy = cv2.sqrBoxFilter(
            windows.reshape(-1, size), -1, (SIDE, SIDE), anchor=(0, 0), normalize=False
        ).reshape(windows.shape)[is_seen]
        energy = energy[:, : 1 - SIDE, : 1 - SIDE] + 0.1 * energy[:, _SOUGHT, _SOUGHT, None, None]
        norms = np.linalg.norm(squares[is_seen], axis=(1, 2), keepdims=True) * np.sqrt(energy)
        weights = np.exp(_SHARPNESS * products[is_seen] / norms).reshape(-1, len(_OFFSETS))
        chances = weights * _EXPECTED
        offsets = chances**2 @ _OFFSETS / (chances**2).sum(axis=1, keepdims=True)
        places, evidence = expected.copy(), np.zeros(len(squares))
        places[is_seen] += np.einsum("nij,nj->ni", turns[is_seen], offsets) * self._reduction
        # Between unrelated tissues every offset is alike, and this ratio is 1 on average.
        evidence[is_seen] = np.log(chances.sum(axis=1) / weights.mean(axis=1))
        return places, evidence
