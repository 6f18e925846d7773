"""How sharp tissue is, from how much steeper its edges are at a fine scale than a coarse one."""

from collections.abc import Sequence
from enum import Enum, auto

import cv2
import numpy as np

from napari_wheresee.tissue.stains import Density, darkness

# The scales are Gaussians of 1 and 3 pixels of this size, in µm.
_MPP, _FINE, _COARSE = 0.46, 1, 3
# Real scans give 1.6 to 4.3. The sharpest give about 1.8 once blurred by 1 µm, and 1.3 by 2 µm.
_SHARP, _FAIR, _READABLE = 2.75, 1.9, 1.5
# Noise steepens the fine scale, so it is asked again at half the size. Real scans give over 2.1.
_READABLE_HALVED = 1.6
_FLAT, _BESIDE_FLAT = np.ones((5, 5), np.uint8), np.ones((25, 25), np.uint8)


class Focus(Enum):
    SHARP = auto()
    # As many scanners give. The count's membranes are a little paler, but seldom the agent's.
    FAIR = auto()
    # Membranes seem paler than they are.
    SOFT = auto()
    BLURRED = auto()


def focus_of(crops: Sequence[Density], mpp: float) -> Focus:
    greys = [darkness(crop) for crop in crops]
    if mpp < 0.9 * _MPP:
        greys = [_resized(grey, mpp / _MPP) for grey in greys]
    # Where the image or a region ends there is a sharp edge, whatever the focus.
    masks = [
        1 - cv2.dilate(cv2.erode((grey == 0).view(np.uint8), _FLAT), _BESIDE_FLAT) for grey in greys
    ]
    full = sharpness(greys, masks)
    halved = sharpness(*([_resized(each, 0.5) for each in planes] for planes in (greys, masks)))
    if full < _READABLE or halved < _READABLE_HALVED:
        return Focus.BLURRED
    return Focus.SOFT if full < _FAIR else Focus.FAIR if full < _SHARP else Focus.SHARP


def sharpness(greys: Sequence[np.ndarray], masks: Sequence[np.ndarray]) -> float:
    """Infinite where the masks leave nothing to judge by."""
    fine, coarse = (
        sum(_steepness(grey, mask, scale) for grey, mask in zip(greys, masks, strict=True))
        for scale in (_FINE, _COARSE)
    )
    return float(np.sqrt(fine / coarse)) if coarse else np.inf


def _steepness(grey: np.ndarray, mask: np.ndarray, scale: float) -> float:
    """By the fourth power of the slope, so that the rims of nuclei and membranes outweigh noise."""
    smooth = cv2.GaussianBlur(grey, (0, 0), scale)
    across, down = cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    return cv2.norm(across * across + down * down, cv2.NORM_L2, mask)


def _resized(plane: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(plane, None, None, factor, factor, cv2.INTER_AREA)
