"""The colour of a slide's own empty glass, which every density is measured against."""

from functools import reduce

import cv2
import numpy as np

from napari_wheresee.slides.source import GLASS, RGB
from napari_wheresee.tissue.stains import Colour, brown, optical_density

_FLAT_RANGE = 5
_ENOUGH_GLASS = 0.01
_PLENTY_OF_GLASS = 0.05
_DARKEST_GLASS = 140
# With little or no glass the brightest pixels may be stained, so they are trusted this far only.
_DARKEST_GUESS = 190
_STRONGEST_GUESSED_TINT = 0.95
# If that leaves this share of the image with so much brown, the tint is the lamp's.
_UNDER_A_CAST, _BROWN = 0.5, 0.08


def glass_colour(overview: RGB) -> Colour:
    grey = cv2.cvtColor(overview, cv2.COLOR_RGB2GRAY)
    window = np.ones((5, 5), np.uint8)
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, window) <= _FLAT_RANGE
    # Pure white is padding or an unscanned area, unless it is all the glass there is.
    scanned = cv2.dilate(reduce(np.minimum, cv2.split(overview)), window) < GLASS
    for region in (scanned, np.ones_like(scanned)):
        if not region.any():
            continue
        brightest = percentile(grey[region], 99)
        glass = region & flat & (grey >= max(brightest - 8, _DARKEST_GLASS))
        if glass.sum() >= _ENOUGH_GLASS * grey.size:
            found = np.array([percentile(plane[glass], 50) for plane in cv2.split(overview)])
            plenty = glass.sum() >= _PLENTY_OF_GLASS * grey.size
            return _clip_colour(found, 1) if plenty else _guess_glass(found, 1, overview)
    clearest = np.percentile(overview.reshape(-1, 3), 99.8, axis=0)
    return _guess_glass(clearest, _DARKEST_GUESS, overview)


def _guess_glass(clearest: np.ndarray, darkest: float, overview: RGB) -> Colour:
    cautious = _clip_colour(clearest, max(darkest, _STRONGEST_GUESSED_TINT * clearest.max()))
    is_cast = np.mean(brown(optical_density(overview, cautious)) > _BROWN) >= _UNDER_A_CAST
    return _clip_colour(clearest, 1) if is_cast and clearest.max() >= darkest else cautious


def percentile(values: np.ndarray, percent: float) -> float:
    """Return NumPy's percentile of bytes, but from a histogram, which is much faster."""
    below = np.bincount(values.ravel()).cumsum()
    rank, between = divmod((values.size - 1) * percent / 100, 1)
    lower, upper = below.searchsorted([rank, min(rank + 1, values.size - 1)], "right")
    return float(lower + between * (upper - lower))


def _clip_colour(colour: np.ndarray, floor: float) -> Colour:
    red, green, blue = colour.clip(floor).tolist()
    return red, green, blue
