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
    red, green, blue = cv2.split(density)
    purple = green > _PURPLE_GREEN * np.maximum(red, blue) - _EOSIN_DENSITY
    return bool(np.count_nonzero(purple & tissue) > _PURPLE_SHARE * np.count_nonzero(tissue))


def is_blurred(crops: list[Density]) -> bool:
    """From 20× crops: the strength of fine detail against that of cell-sized shapes."""
    ratios: list[float] = []
    for crop in crops:
        grey = darkness(crop)
        fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 6))
        ratios.append(_spread(fine - middle) / (_spread(middle - coarse) + 1e-4))
        # Once most are sharp, so is the median.
        if 2 * sum(ratio >= _SHARP_ENOUGH for ratio in ratios) > len(crops):
            return False
    return bool(np.median(ratios) < _SHARP_ENOUGH)


def _spread(values: np.ndarray) -> float:
    return float(cv2.meanStdDev(values)[1][0, 0])
