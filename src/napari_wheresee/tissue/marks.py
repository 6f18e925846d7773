"""Pen marks and black unscanned areas, seen at about 3.7 µm per pixel. Neither is tissue."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.tissue.stains import Density

Bytes = NDArray[np.uint8]

MPP = 3.7
# A mark is solid over 33 µm, which few stains are, and fades over half of that.
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
# Pixels around a place that are needed to judge it.
REACH = 16

# The least density of ink in the colour that it absorbs most, and that of its darker parts.
_FAINTEST, _DARK = 0.25, 0.45
# As shares of that density: every stain absorbs this much green, and this much red and blue.
_LEAST_GREEN, _LEAST_OTHER = 0.5, 0.08
# Ink of a stain's colour is told by being even: this is the spread of its density over the mean.
_EVEN = 0.12
# Blue over red absorbance. Whatever is browner may be DAB, and is never left out.
_WARMEST, _TINT = 1.15, 0.03
# Of a patch that might be ink, the share that must surely be.
_SURE_SHARE = 0.2


def may_hold_marks(density: Density) -> bool:
    """Look quickly for possible marks, including the rim of one that lies mostly outside."""
    possible, _ = _find_ink(density)
    sides = np.stack([possible[0], possible[-1], possible[:, 0], possible[:, -1]])
    along = np.ones((1, len(_DISC)), np.uint8)
    return bool(cv2.erode(possible, _DISC).any() or cv2.erode(sides, along).any())


def marks_in(density: Density) -> NDArray[np.bool_]:
    possible, sure = (cv2.morphologyEx(each, cv2.MORPH_OPEN, _DISC) for each in _find_ink(density))
    patches = cv2.connectedComponents(possible)[1].astype(np.int64)
    sizes = np.bincount(patches.ravel())
    is_mark = np.bincount(patches.ravel(), sure.ravel()) > _SURE_SHARE * sizes
    return np.greater(cv2.dilate(np.maximum(is_mark[patches], sure), _DISC), 0)


def _find_ink(density: Density) -> tuple[Bytes, Bytes]:
    """Return which pixels might be ink, and which of those could hardly be a stain."""
    red, green, blue = cv2.split(cv2.blur(density, (3, 3)))
    most = np.maximum(np.maximum(red, green), blue)
    vivid = (green < _LEAST_GREEN * most) | (np.minimum(red, blue) < _LEAST_OTHER * most)
    possible = (most > _FAINTEST) & (vivid | (blue < _WARMEST * red + _TINT))
    spread = cv2.blur(np.square(density[..., 1]), (3, 3)) - np.square(green)
    even = (most > _DARK) & (spread < np.square(_EVEN * green))
    return possible.view(np.uint8), (possible & (vivid | even)).view(np.uint8)
