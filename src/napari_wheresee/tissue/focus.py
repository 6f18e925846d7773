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
# From this at half the size, blurred Ki-67 fields keep their percentage to within four points.
_COUNTABLE_HALVED = 2
# The density from which next to no light has come through.
_UNLIT = 1.5
_FLAT, _BESIDE_FLAT = np.ones((5, 5), np.uint8), np.ones((25, 25), np.uint8)


class Focus(Enum):
    SHARP = auto()
    # Usual for many scanners. Membranes seem a little paler to the count, but seldom to the agent.
    FAIR = auto()
    # Membranes seem paler than they are.
    SOFT = auto()
    # Membranes cannot be judged, but nuclei can be counted.
    NUCLEI_ONLY = auto()
    BLURRED = auto()


def focus_of(crops: Sequence[Density], mpp: float) -> Focus:
    # Each crop is a channel. Every call into OpenCV passes the GIL on, which slows other threads.
    greys: np.ndarray = cv2.merge([darkness(crop) for crop in crops])
    if mpp < 0.9 * _MPP:
        greys = _resize(greys, mpp / _MPP)
    # The edge of the image, of a region or of an eyepiece's field says nothing of the focus.
    flat = cv2.erode(((greys == 0) | (greys > _UNLIT)).view(np.uint8), _FLAT)
    masks = 1 - cv2.dilate(flat, _BESIDE_FLAT) if flat.any() else None
    full = _sharpness(greys, masks)
    halved = _sharpness(_resize(greys, 0.5), None if masks is None else _resize(masks, 0.5))
    if full < _READABLE or halved < _READABLE_HALVED:
        return Focus.BLURRED if halved < _COUNTABLE_HALVED else Focus.NUCLEI_ONLY
    return Focus.SOFT if full < _FAIR else Focus.FAIR if full < _SHARP else Focus.SHARP


def _sharpness(greys: np.ndarray, masks: np.ndarray | None) -> float:
    """Return fine over coarse steepness, or infinity if the masks leave nothing to judge by."""
    fine, coarse = (_steepness(greys, masks, scale) for scale in (_FINE, _COARSE))
    return float(np.sqrt(fine / coarse)) if coarse else np.inf


def _steepness(greys: np.ndarray, masks: np.ndarray | None, scale: float) -> float:
    """Measure slopes by their fourth power, so that nuclear rims and membranes outweigh noise."""
    smooth = cv2.GaussianBlur(greys, (0, 0), scale)
    across, down = cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    slopes = cv2.magnitude(across, down)
    if masks is not None:
        slopes *= masks
    powers = np.square(np.square(slopes, out=slopes), out=slopes).sum(axis=0).sum(axis=0)
    return float(np.sqrt(powers).sum())


def _resize(planes: np.ndarray, factor: float) -> np.ndarray:
    if planes.ndim > 2:
        # OpenCV shrinks at most four channels at once.
        return cv2.merge([_resize(each, factor) for each in cv2.split(planes)])
    return cv2.resize(planes, None, None, factor, factor, cv2.INTER_AREA)
