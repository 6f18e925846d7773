"""Smooth noise, cut from stored fields, which is many times faster than drawing it."""

from functools import cache

import numpy as np

from napari_wheresee.cells.inputs import Plane
from napari_wheresee.training.data.synthetic.swatch import noise

Rng = np.random.Generator

_SIDE = 1536


def noise_like(plane: np.ndarray, grain: int, rng: Rng) -> Plane:
    height, width = plane.shape
    top, left = rng.integers(_SIDE - max(plane.shape), size=2)
    return _field(grain)[top : top + height, left : left + width]


@cache
def _field(grain: int) -> Plane:
    return noise(np.random.default_rng(grain), _SIDE, grain)
