"""Where there is tissue, seen at about 2.5×."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.tissue.stains import Density, darkness

# Pale stroma barely darkens the glass, but it has texture; dust shadows and haze have none.
_DARKER_THAN_GLASS = 0.008
_TEXTURE = 0.0016
_SURELY_STAINED = 0.25


def tissue_mask(density: Density) -> NDArray[np.bool_]:
    grey = darkness(density)
    detail = np.abs(grey - cv2.blur(grey, (3, 3)))
    around = cv2.blur(grey, (5, 5))
    textured = cv2.blur(detail, (5, 5)) > _TEXTURE
    return (textured & (around > _DARKER_THAN_GLASS)) | (around > _SURELY_STAINED)
