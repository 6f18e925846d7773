"""Black that is no stain: carbon, dust, and the rim of an unscanned area."""

import cv2
import numpy as np

from napari_wheresee.slides.source import GLASS, RGB
from napari_wheresee.tissue.stains import Colour, optical_density

# Densities: from where a pixel is black, beyond which it has no hue, and what is plainly brown.
_BLACK, _HUELESS, _BROWN = 0.6, 1.5, 0.12
# µm: the pixels that are judged, and how far the blur of a grain reaches.
_MPP, _BLUR = 1, 2.5
# Of a patch's rim: the share that may be brown, and its greatest mean density.
_MOST_BROWN, _DARKEST_RIM = 0.02, 0.4
# How far the colours of its black may differ, as a share of their mean, and how warm its rim is.
_NEUTRAL, _WARMEST = 0.11, 0.01


def without_pigment(pixels: RGB, glass: Colour, mpp: float) -> RGB:
    """Return the pixels with glass in place of grey-black patches in pale surroundings.

    DAB can be as black, but it pales through brown at its rim.
    """
    darkest = np.multiply(glass, 10**-_BLACK)
    step = max(1, round(_MPP / mpp))
    sample = cv2.resize(pixels, None, None, 1 / step, 1 / step, cv2.INTER_NEAREST)
    black = cv2.inRange(sample, np.zeros(3), darkest)
    if not cv2.countNonZero(black):
        return pixels
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_BLUR / step / mpp) + 1,) * 2)
    near = cv2.dilate(black, disc)
    count, patches = cv2.connectedComponents(near)
    places = np.flatnonzero(near > 0)
    patch, is_black = patches.ravel()[places], black.ravel()[places] > 0
    density = optical_density(np.asarray(sample, np.uint8).reshape(-1, 1, 3)[places], glass)[:, 0]
    red, green, blue = np.minimum(density, _HUELESS).T
    # Each patch's rim, and then its black.
    parts = 2 * patch + is_black
    sizes = np.bincount(parts, minlength=2 * count).clip(1)

    def means(values: np.ndarray) -> np.ndarray:
        return (np.bincount(parts, values, 2 * count) / sizes).reshape(-1, 2).T

    is_pigment = means(blue - red > _BROWN)[0] <= _MOST_BROWN
    if not is_pigment[1:].any():
        return pixels
    rim, colour = np.stack([means(each) for each in (red, green, blue)], axis=1)
    is_pigment &= np.ptp(colour, axis=0) < _NEUTRAL * colour.mean(axis=0)
    is_pigment &= (rim[2] - rim[0] < _WARMEST) & (rim[1] < _DARKEST_RIM)
    if not is_pigment.any():
        return pixels
    gone = cv2.resize(is_pigment[patches].view(np.uint8), pixels.shape[1::-1])
    return np.where(gone[..., None], np.uint8(GLASS), pixels)
