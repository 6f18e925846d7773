"""Telling H&E from immunohistochemistry."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.tissue.stains import UNMIX, Density

# Haematoxylin and DAB leave a positive residual; eosin, which absorbs green, a negative one.
_EOSIN_SHARE = -0.02
_EOSIN_DENSITY = -0.01
# A reddish DAB can leave a negative residual too, but it absorbs blue as much as green.
_BLUE_OVER_GREEN = 0.85
# Dense H&E is purple rather than pink. Green leads by this much in about half of such tissue,
# and in none of the real haematoxylin and DAB at hand.
_PURPLE_GREEN, _PURPLE_SHARE = 1.1, 0.35


def has_eosin(density: Density, tissue: NDArray[np.bool_]) -> bool:
    mean = np.array(cv2.mean(density, tissue.astype(np.uint8)))[:3]
    pink = mean @ UNMIX[:, 2] < min(_EOSIN_DENSITY, _EOSIN_SHARE * np.linalg.norm(mean))
    if pink and mean[2] < _BLUE_OVER_GREEN * mean[1]:
        return True
    red, green, blue = cv2.split(density)
    purple = green > _PURPLE_GREEN * np.maximum(red, blue) - _EOSIN_DENSITY
    return bool(np.count_nonzero(purple & tissue) > _PURPLE_SHARE * np.count_nonzero(tissue))
