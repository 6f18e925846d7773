"""Optical density, and its separation into haematoxylin and DAB."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.slides.source import RGB

Density = NDArray[np.float32]
Colour = tuple[float, float, float]

# Ruifrok and Johnston's unit vectors of absorbance in red, green and blue.
HAEMATOXYLIN = np.array([0.65, 0.70, 0.29], np.float32)
DAB = np.array([0.27, 0.57, 0.78], np.float32)
_RESIDUAL = np.cross(HAEMATOXYLIN, DAB) / np.linalg.norm(np.cross(HAEMATOXYLIN, DAB))
UNMIX = np.linalg.inv(np.stack([HAEMATOXYLIN, DAB, _RESIDUAL])).astype(np.float32)


def optical_density(pixels: RGB, glass: Colour, out: Density | None = None) -> Density:
    """Return −log10 of the light let through. Nothing is clearer than glass, padding included."""
    return np.asarray(cv2.LUT(pixels, grey_densities(*glass), out), np.float32)


@lru_cache(maxsize=16)
def grey_densities(*glass: float) -> Density:
    """Return each channel value's density, as 256 × 1 × 3. It is shared, so do not change it."""
    levels = np.arange(256, dtype=np.float32).clip(1)[:, None, None]
    return np.log10(np.array(glass, np.float32) / levels).clip(0)


def to_pixels(density: Density, glass: Colour, flare: float = 0) -> RGB:
    """Convert density to pixels. `flare` is the share of the light that no stain can absorb."""
    light = np.exp(density * np.float32(-np.log(10)))
    tint = np.column_stack([np.diag(glass) * (1 - flare), np.multiply(glass, flare)])
    return np.asarray(cv2.convertScaleAbs(cv2.transform(light, tint)), np.uint8)


def darkness(density: Density) -> Density:
    """Return the mean density over colours, many times faster than NumPy does."""
    return np.asarray(cv2.transform(density, np.full((1, 3), 1 / 3)), np.float32)


def brown(density: Density) -> Density:
    """Return DAB density from blue-over-red absorbance, so that grey and blue do not count."""
    return ((density[..., 2] - density[..., 0]) / (DAB[2] - DAB[0])).clip(0)
