"""Testing a guess: small squares are matched outwards from it, for as long as they agree."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from napari_wheresee.alignment.low_power import Mask, Points, View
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
        """Each square is sought where earlier ones put it, so that it cannot vouch for itself."""
        centres, warp, known = self._centres, start.warp, len(start.sides)
        places, worth = np.zeros_like(centres), np.zeros(len(centres))
        is_tried = is_kept = np.zeros(len(centres), bool)
        is_next = cdist(centres, warp.first).min(axis=1, initial=np.inf) < 1.3 * self._side
        support, evidence = worth, 0.0
        while is_next.any():
            expected, turns = warp.local(centres[is_next])
            numbers = np.flatnonzero(is_next)
            for at in np.flatnonzero(is_wanted(centres[is_next], expected)):
                square = numbers[at]
                places[square], worth[square] = self._sought(square, expected[at], turns[at])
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

    def _sought(self, index: int, expected: Points, turn: Matrices) -> tuple[Points, float]:
        """Return where the square lies, and the evidence that it does lie near `expected`."""
        size, square = SIDE + 2 * _SOUGHT, self._squares[index]
        corner = (expected + 0.5) / self._reduction - 0.5 - turn @ np.full(2, (size - 1) / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(self._second, np.c_[turn, corner], (size, size), flags=flags)
        if np.count_nonzero(window[_SOUGHT:-_SOUGHT, _SOUGHT:-_SOUGHT]) < _LEAST_TISSUE * SIDE**2:
            return expected, 0
        energy = cv2.sqrBoxFilter(window, -1, (SIDE, SIDE), anchor=(0, 0), normalize=False)
        energy = energy[: 1 - SIDE, : 1 - SIDE] + 0.1 * energy[_SOUGHT, _SOUGHT]
        products = cv2.matchTemplate(window, square, cv2.TM_CCORR)
        weights = np.exp(_SHARPNESS * products / (cv2.norm(square) * np.sqrt(energy))).ravel()
        chances = weights * _EXPECTED
        offset = np.average(_OFFSETS, axis=0, weights=np.square(chances))
        # Between unrelated tissues every offset is alike, and this ratio is 1 on average.
        return expected + turn @ offset * self._reduction, np.log(chances.sum() / weights.mean())
