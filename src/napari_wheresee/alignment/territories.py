"""Which of a section's tissue follows which motion, and where that has been borne out."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from napari_wheresee.alignment.low_power import Mask, Picture, Points, View
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, area_under

# In the view's pixels: the grain of the outlines, and the largest piece that is too small to test
# and so goes with its neighbours.
STEP, _CRUMB = 4, 1200
# Shares of a motion's usual support.
_BORNE_OUT, _LEAST_OF_PIECE = 0.1, 0.1
# Of the best motion's support there. Several levels of one piece can share a place.
_AS_GOOD = 0.6


class Matches(NamedTuple):
    points: Points
    sides: NDArray[np.float64]
    support: NDArray[np.float64]


class Territories(NamedTuple):
    # For each motion, its tissue with the glass around it. A lost piece is in none.
    own: list[Mask]
    tissue: Mask
    matched: Mask


def territories_of(view: View, motions: Sequence[Matches]) -> Territories:
    """Return the tissue that follows each motion, in masks of every `STEP`th pixel of the view."""
    pieces = view.pieces[STEP // 2 :: STEP, STEP // 2 :: STEP]
    sizes = np.bincount(pieces.ravel(), minlength=view.pieces.max() + 1)
    strengths, owners = [], []
    for matches in motions:
        strength = _strength(matches, pieces.shape)
        counts = np.bincount(view.piece_at(matches.points), minlength=len(sizes))
        mean = np.bincount(pieces.ravel(), strength.ravel(), len(sizes)) / np.maximum(sizes, 1)
        owners.append((counts > 0) & (mean > _LEAST_OF_PIECE) | (counts > 8))
        # Beyond all support, the nearest motion on that piece holds.
        nearness = 1e-3 * np.exp(-distance_transform_edt(strength < strength.max() / 4) / 2)
        strengths.append((strength + nearness) * owners[-1][pieces])
    best, tissue = np.max(strengths, axis=0), pieces > 0
    is_judged = tissue & (np.any(owners, axis=0) | (sizes * STEP**2 > _CRUMB))[pieces]
    nearest = tuple(distance_transform_edt(~is_judged, return_distances=False, return_indices=True))
    own = [((each > 0) & (each >= _AS_GOOD * best))[nearest] for each in strengths]
    return Territories(own, tissue, tissue & (best > _BORNE_OUT)[nearest])


def outline_of(mask: Mask, view: View, margin: int = 0) -> Area:
    """Return a mask's area in level-0 pixels, continued `margin` steps beyond the view."""
    corner = view.corner - margin * STEP * view.pixel
    mask = np.pad(mask, margin, "edge")
    size = np.multiply(mask.shape[::-1], STEP * view.pixel)
    return area_under(mask, Box(*np.rint([*corner, *size]).astype(int).tolist()))


def _strength(matches: Matches, shape: tuple[int, ...]) -> Picture:
    """Return a picture of the matches' support: about 1 amid them, and 0 far from them."""
    x, y = np.clip(matches.points / STEP, 0, np.subtract(shape[::-1], 1)).astype(int).T
    total = np.zeros(shape, np.float32)
    for side in np.unique(matches.sides):
        level, is_of_level = np.zeros_like(total), matches.sides == side
        support = matches.support[is_of_level]
        np.add.at(level, (y[is_of_level], x[is_of_level]), np.sqrt(support / support.mean()))
        total += cv2.GaussianBlur(level, (0, 0), 0.6 * side / STEP) * (side / STEP) ** 2
    return np.asarray(total / np.quantile(total[y, x], 0.5), np.float32)
