"""How an image was exposed: whether its highlights are clipped, and how dark its nuclei are."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_wheresee.tissue.stains import Colour, Density, darkness

_WHITE, _STAINED = 254, 0.03
_BESIDE = np.ones((7, 7), np.uint8)
# Real cores pass this share at about 1.15 times their exposure, before any score falls.
_MOST_CLIPPED = 0.07
# By how much a pixel's red density passes its blue one to be counterstain, and how many must.
_BLUISH, _LEAST_BLUISH = 0.02, 0.005
# DAB that is darker than this has no hue.
_BLACK = 0.7


def is_clipped(crops: Sequence[Density], glass: Colour) -> bool:
    """Whether too much in and beside stained tissue is clipped. White glass alone is harmless."""
    return glass[2] >= _WHITE and clipped_share(crops) > _MOST_CLIPPED


def clipped_share(crops: Sequence[Density]) -> float:
    """Return the share of the tissue that is clipped in blue, which DAB absorbs most."""
    tissue = clipped = 0
    for crop in crops:
        stained = (darkness(crop) > _STAINED).view(np.uint8)
        near = cv2.morphologyEx(stained, cv2.MORPH_CLOSE, _BESIDE) > 0
        tissue += int(near.sum())
        clipped += int((near & (crop[..., 2] == 0)).sum())
    return clipped / max(1, tissue)


def counterstain_density(crops: Sequence[Density]) -> float | None:
    """Return the red density of the darker nuclei, or None if too little is blue to tell."""
    red, _, blue = np.concatenate([crop[::4, ::4].reshape(-1, 3) for crop in crops]).T
    bluish = red[(red - blue > _BLUISH) & (blue < _BLACK)]
    if len(bluish) < _LEAST_BLUISH * len(red):
        return None
    place = len(bluish) * 95 // 100
    return round(float(np.partition(bluish, place)[place]), 3)
