"""Pixels as the cell finder and the low-power network take them."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import Colour, grey_densities

Plane = NDArray[np.float32]

# The side of the squares of pixels that the finder takes as channels, and its bytes in a unit.
BLOCK, INPUT_STEPS = 4, 62
# Under a logarithm a paler stain is an offset; below this density it would only show noise.
_FAINTEST = 0.04


def network_input(pixels: RGB, glass: Colour) -> Plane:
    """Return the logarithm of absorbance in red and in blue, which together hold both stains."""
    return np.stack(map_red_and_blue(pixels, _levels(glass)))


def finder_input(pixels: RGB, glass: Colour) -> NDArray[np.uint8]:
    """Return `network_input` in bytes, with each square of pixels as the channels of one place."""
    levels = np.rint((_levels(glass) + 1) * INPUT_STEPS).astype(np.uint8)
    stains = cv2.merge(map_red_and_blue(pixels, levels))
    border = BLOCK // 2
    padded = cv2.copyMakeBorder(
        stains, border, border, border, border, cv2.BORDER_CONSTANT, None, [INPUT_STEPS] * 2
    )
    # A square's row is moved as one number, which is several times as fast.
    lines = padded.reshape(len(padded) // BLOCK, BLOCK, -1).view(np.uint64)
    return np.ascontiguousarray(lines.transpose(0, 2, 1)).view(np.uint8)


def map_red_and_blue(pixels: RGB, levels: np.ndarray) -> list[np.ndarray]:
    """Return those two planes, each looked up in its row of `levels`, which is 3 × 256."""
    planes = cv2.split(pixels)
    return [cv2.LUT(planes[channel], levels[channel]) for channel in (0, 2)]


@lru_cache(maxsize=16)
def _levels(glass: Colour) -> Plane:
    return np.ascontiguousarray(lift_faint_stain(grey_densities(*glass)[:, 0].T))


def lift_faint_stain(density: Plane) -> Plane:
    return np.log(density * np.float32(1 / _FAINTEST) + 1) - 1
