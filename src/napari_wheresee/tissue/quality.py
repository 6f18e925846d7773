"""Signs that a tile should get no score."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.tissue.stains import UNMIX, Density, darkness

# Haematoxylin and DAB leave a positive residual; eosin, which absorbs green, a negative one.
_EOSIN_SHARE = -0.02
_EOSIN_DENSITY = -0.01
# A reddish DAB can leave a negative residual too, but it absorbs blue as much as green.
_BLUE_OVER_GREEN = 0.85
# Tissue in focus gives 0.3 to 1.2, and under 0.19 once blurred by about 2 µm.
_SHARP_ENOUGH = 0.19


def has_eosin(density: Density, tissue: NDArray[np.bool_]) -> bool:
    mean = np.array(cv2.mean(density, tissue.astype(np.uint8)))[:3]
    pink = mean @ UNMIX[:, 2] < min(_EOSIN_DENSITY, _EOSIN_SHARE * np.linalg.norm(mean))
    return bool(pink and mean[2] < _BLUE_OVER_GREEN * mean[1])


def is_blurred(crops: list[Density]) -> bool:
    """From 20× crops: the strength of fine detail against that of cell-sized shapes."""
    ratios = []
    for crop in crops:
        grey = darkness(crop)
        fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 6))
        ratios.append((fine - middle).std() / ((middle - coarse).std() + 1e-4))
    return bool(np.median(ratios) < _SHARP_ENOUGH)
