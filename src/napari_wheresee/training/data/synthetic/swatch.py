"""Drawn tissue as unstained structure maps. Staining one is a matrix product."""

from collections.abc import Mapping
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

Map = NDArray[np.float32]

_TOP = 2.0


class Part(IntEnum):
    COVER = 0
    CHROMATIN = 1
    CYTOPLASM = 2
    # Nuclei or granules that take up DAB when the stain is off target.
    SPOTS = 3
    # A thin outline comes in two parts, so that it can be left incomplete.
    ARCS = 4
    GAPS = 5
    HALO = 6
    # Unstained edges that show grey by refraction.
    REFRACTILE = 7


class Swatch:
    """Maps of the parts. `halves` is 2 × size × size × 4 bytes: OpenCV is fast on 4 channels."""

    def __init__(self, halves: NDArray[np.uint8]) -> None:
        self.halves, self.size = halves, halves.shape[1]
        self._levels = {1: list(np.asarray(halves))}
        for step, finer in ((2, 1), (4, 2), (16, 4)):
            side = (self.size // step,) * 2
            self._levels[step] = [
                np.asarray(cv2.resize(half, side, interpolation=cv2.INTER_AREA))
                for half in self._levels[finer]
            ]

    @classmethod
    def of(cls, parts: Mapping[Part, Map]) -> "Swatch":
        blank = np.zeros_like(parts[Part.COVER])
        stack = np.dstack([parts.get(part, blank) for part in Part])
        stored = np.rint(stack.clip(0, _TOP) * (255 / _TOP)).astype(np.uint8)
        return cls(np.stack(np.dsplit(stored, 2)))

    def sample(self, to_swatch: NDArray[np.float64], size: int) -> Map:
        """Return the parts under a crop, given its 2 × 3 transform, mirroring at the edges."""
        pitch = np.hypot(*to_swatch[0, :2])
        step = max(step for step in self._levels if step <= max(1, 1.3 * pitch))
        # OpenCV mirrors slowly, so the crop is first brought onto the swatch itself.
        copy = np.floor(to_swatch @ (size / 2, size / 2, 1) / self.size)
        to_swatch = to_swatch - np.outer(copy * self.size, (0, 0, 1))
        to_swatch = np.where(copy[:, None] % 2, (0, 0, self.size) - to_swatch, to_swatch)
        to_level = to_swatch / step - (0, 0, 0.5)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        halves = [
            cv2.warpAffine(half, to_level, (size, size), None, flags, cv2.BORDER_REFLECT)
            for half in self._levels[step]
        ]
        return np.multiply(cv2.merge(halves), np.float32(_TOP / 255), dtype=np.float32)


def noise(rng: np.random.Generator, size: int, grain: float) -> Map:
    """Return smooth noise of unit variance, with features about `grain` pixels across."""
    side = max(3, round(size / grain))
    coarse = rng.standard_normal((side, side), np.float32)
    smooth = cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)
    return np.asarray((smooth - smooth.mean()) / smooth.std(), np.float32)


def blobs(rng: np.random.Generator, size: int, grain: float, share: float) -> NDArray[np.bool_]:
    """Return irregular islands that cover `share` of the square."""
    height = noise(rng, size, grain) + 0.3 * noise(rng, size, grain / 2.5)
    return height >= np.quantile(height[::2, ::2], 1 - share)


def soften(image: NDArray[np.generic], sigma: float) -> Map:
    return np.asarray(cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma), np.float32)


def depth(mask: NDArray[np.bool_]) -> Map:
    """Return the distance from each pixel of the mask to its outside."""
    return np.asarray(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5), np.float32)


def ellipses(size: int, centres: NDArray, radii: NDArray, angles: NDArray, shades: NDArray) -> Map:
    canvas = np.zeros((size, size), np.float32)
    for centre, pair, angle, shade in zip(centres, radii, angles, shades, strict=True):
        outline = (tuple(centre.tolist()), tuple((2 * pair).tolist()), float(np.degrees(angle)))
        cv2.ellipse(canvas, outline, float(shade), -1)
    return canvas


def warp_edges(rng: np.random.Generator, image: NDArray, grain: float, reach: float) -> Map:
    """Bend straight edges, as fixation does."""
    size = len(image)
    rows, columns = np.indices((size, size), np.float32)
    x, y = (axis + np.float32(reach) * noise(rng, size, grain) for axis in (columns, rows))
    bent = cv2.remap(image.astype(np.float32), x, y, cv2.INTER_NEAREST, None, cv2.BORDER_REFLECT)
    return np.asarray(bent, np.float32)
