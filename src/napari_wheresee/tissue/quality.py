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
# Dense H&E is purple rather than pink. Green leads by this much in about half of such tissue,
# and in none of the real haematoxylin and DAB at hand.
_PURPLE_GREEN, _PURPLE_SHARE = 1.1, 0.35
# Tissue in focus gives 0.3 to 1.2, and under 0.19 once blurred by about 2 µm.
_SHARP_ENOUGH = 0.19


def has_eosin(density: Density, tissue: NDArray[np.bool_]) -> bool:
    mean = np.array(cv2.mean(density, tissue.astype(np.uint8)))[:3]
    pink = mean @ UNMIX[:, 2] < min(_EOSIN_DENSITY, _EOSIN_SHARE * np.linalg.norm(mean))
    if pink and mean[2] < _BLUE_OVER_GREEN * mean[1]:
        return True
    red, green, blue = density[tissue].T
    purple = green > _PURPLE_GREEN * np.maximum(red, blue) - _EOSIN_DENSITY
    return bool(purple.sum() > _PURPLE_SHARE * len(purple))


def is_blurred(crops: list[Density]) -> bool:
    """From 20× crops: the strength of fine detail against that of cell-sized shapes."""
    ratios = []
    for crop in crops:
        grey = darkness(crop)
        fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 6))
        ratios.append((fine - middle).std() / ((middle - coarse).std() + 1e-4))
    return bool(np.median(ratios) < _SHARP_ENOUGH)
