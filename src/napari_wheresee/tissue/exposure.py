"""Whether an image was exposed so long that its paler tissue is lost in white."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_wheresee.tissue.stains import Colour, Density, darkness

_WHITE, _STAINED = 254, 0.03
_BESIDE = np.ones((7, 7), np.uint8)
# Real cores pass this share at about 1.15 times their exposure, before any score falls.
_MOST_CLIPPED = 0.07


def is_clipped(crops: Sequence[Density], glass: Colour) -> bool:
    """White glass alone does no harm, so only pixels in and beside stained tissue count."""
    return glass[2] >= _WHITE and clipped_share(crops) > _MOST_CLIPPED


def clipped_share(crops: Sequence[Density]) -> float:
    """In blue, which DAB absorbs most."""
    tissue = clipped = 0
    for crop in crops:
        stained = (darkness(crop) > _STAINED).view(np.uint8)
        near = cv2.morphologyEx(stained, cv2.MORPH_CLOSE, _BESIDE) > 0
        tissue += int(near.sum())
        clipped += int((near & (crop[..., 2] == 0)).sum())
    return clipped / max(1, tissue)
