"""The shapes of the parts of a tile, as soft maps the size of its context."""

import numpy as np

from napari_wheresee.training.data.synthetic.swatch import Map, blobs, noise, soften

_EDGE = 0.7


def islands(rng: np.random.Generator, size: int, share: float, edge: float = _EDGE) -> Map:
    return soften(blobs(rng, size, size * rng.uniform(0.2, 0.55), share), edge)


def spot(rng: np.random.Generator, size: int, radius: float) -> Map:
    rows, columns = np.indices((size, size))
    x, y = rng.uniform(0.1, 0.9, 2) * size
    return soften(np.hypot(columns - x, rows - y) < radius, _EDGE)


def band(rng: np.random.Generator, size: int, half_width: float) -> Map:
    rows, columns = np.indices((size, size)) - size * rng.uniform(0.2, 0.8, (2, 1, 1))
    angle = rng.uniform(0, np.pi)
    across = rows * np.cos(angle) + columns * np.sin(angle) + 3 * noise(rng, size, 40)
    return soften(np.abs(across) < half_width, _EDGE)
