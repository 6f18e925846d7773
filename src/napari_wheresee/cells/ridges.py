"""Where DAB lies in a thin line, as it does on a membrane. Densities are in log10 units."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.inputs import map_red_and_blue
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import (
    DAB,
    HAEMATOXYLIN,
    Colour,
    Density,
    grey_densities,
    to_pixels,
)

Bytes = NDArray[np.uint8]

# Planes are kept as bytes, on which OpenCV is several times as fast. This is a density of 1.
UNIT = 125

_DIRECTIONS = 6
# In pixels: how far a line must run each way, and where it must have paled on both sides.
_ALONG, _ACROSS = 2, (2, 4, 6)
# The sides of a thick line count so much darker, since a band of cytoplasm is as wide.
_THICK_SIDES = 1.5
# A file keeps colour at half its resolution, so a thin line may show half its brown, or less.
_HUE_ALLOWANCE = 4
# The most blue that a counterstain absorbs, and how fast all absorbance counts as DAB beyond it.
_BLUEST, _BLACKENING = 0.5, 3
# The density of a plain line, and how many times as many such lines must be blue as are brown.
_LINE, _MORE_LINES = 0.1, 3


class Stain(NamedTuple):
    dab: Bytes
    # How far a line of DAB stands above the darker of its two sides.
    ridge: Bytes
    # The density of everything, to tell tissue from bare glass.
    tissue: Bytes


def stain_of(pixels: RGB, glass: Colour) -> Stain:
    levels = np.rint(grey_densities(*glass)[:, 0].T * UNIT).clip(0, 255).astype(np.uint8)
    red, blue = map_red_and_blue(pixels, levels)
    of_red, of_blue = np.linalg.inv(np.stack([HAEMATOXYLIN, DAB])[:, ::2])[:, 1].tolist()
    # Once DAB has absorbed nearly all blue it darkens in red, which would unmix as haematoxylin.
    both = cv2.addWeighted(red, 1, blue, 1, 0)
    black = cv2.min(
        both, cv2.addWeighted(blue, _BLACKENING, blue, 0, -_BLACKENING * _BLUEST * UNIT)
    )
    dab = np.maximum(cv2.addWeighted(red, of_red, blue, of_blue, 0), black)
    # Grey fibres unmix into DAB too, but they absorb no more blue than red.
    warmth = cv2.addWeighted(blue, _HUE_ALLOWANCE, red, -_HUE_ALLOWANCE, 0)
    return Stain(dab, np.minimum(_ridges(dab), np.maximum(warmth, black)), np.maximum(red, blue))


def lines_are_blue(crops: Sequence[Density]) -> bool:
    """Whether most thin lines are blue, as membranes are once red and blue are exchanged."""
    pixels = to_pixels(np.vstack(crops), glass := (240.0, 240.0, 240.0))
    brown, blue = (
        np.count_nonzero(stain_of(np.ascontiguousarray(each), glass).ridge > _LINE * UNIT)
        for each in (pixels, pixels[..., ::-1])
    )
    return bool(blue > _MORE_LINES * brown)


def _ridges(dab: Bytes) -> Bytes:
    """Return how far lines stand above both sides. A granule has no length, and the edge of brown
    cytoplasm is pale on one side only."""
    best, darker = np.zeros_like(dab), cv2.convertScaleAbs(dab, alpha=_THICK_SIDES)
    line, sides, further = (np.empty_like(dab) for _ in range(3))
    for direction in range(_DIRECTIONS):
        along = np.pi * direction / _DIRECTIONS
        near, far, widest = (_offsets(along + np.pi / 2, -by, by) for by in _ACROSS)
        cv2.erode(dab, _offsets(along, *range(-_ALONG, _ALONG + 1)), line)
        cv2.dilate(dab, near, sides)
        cv2.min(sides, cv2.dilate(dab, far, further), sides)
        cv2.min(sides, cv2.dilate(darker, widest, further), sides)
        cv2.max(best, cv2.subtract(line, sides, line), best)
    return best


@cache
def _offsets(angle: float, *distances: int) -> Bytes:
    reach = max(distances)
    kernel = np.zeros((2 * reach + 1,) * 2, np.uint8)
    for each in distances:
        kernel[reach + round(each * np.sin(angle)), reach + round(each * np.cos(angle))] = 1
    return kernel
